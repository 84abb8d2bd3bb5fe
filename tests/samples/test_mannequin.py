"""The mannequin is what its description says, and its feet keep to the ground."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import amble
from amble.samples import mannequin

MODEL = mannequin()


def positions(clip, times, *joints):
    places = [MODEL.skeleton.index(joint) for joint in joints]
    return np.array([MODEL.pose(clip, time).positions[places] for time in times])


def test_it_stands_in_a_t_pose_facing_z():
    assert mannequin() is MODEL
    vertices = MODEL.vertices()
    assert 1500 <= len(vertices) <= 2500
    assert_allclose([vertices[:, 1].min(), vertices[:, 1].max()], [0, 1.75], atol=1e-5)
    arm, hand, foot, toes = positions(None, [0], "upperarm.l", "hand.l", "foot.l", "toes.l")[0]
    assert hand[1] == pytest.approx(arm[1])
    assert hand[0] > arm[0] > 0
    assert toes[2] > foot[2]
    assert amble.humanoid_map(MODEL)["rightToes"] == "toes.r"


def test_its_triangles_and_normals_face_outward():
    for mesh in MODEL.parts[0].meshes:
        a, b, c = mesh.positions[mesh.triangles].swapaxes(0, 1)
        faces = np.cross(b - a, c - a)
        assert ((faces * mesh.normals[mesh.triangles].sum(1)).sum(1) > 0).mean() > 0.99
        # By the divergence theorem, this is six times the volume inside.
        assert (faces * (a - a.mean(0))).sum() > 0


@pytest.mark.parametrize(("clip", "speed"), [("Walk", 1.4), ("Run", 4.0)])
def test_whatever_touches_the_ground_moves_back_at_the_gaits_speed(clip, speed):
    times = MODEL.clips[clip].times
    frames = np.array([MODEL.vertices(MODEL.pose(clip, time)) for time in times])
    touching = frames[..., 1] < 0.002
    planted = touching[1:] & touching[:-1]
    velocities = (np.diff(frames, axis=0) / np.diff(times)[:, None, None])[planted]
    assert_allclose(np.median(velocities, axis=0), [0, 0, -speed], atol=1e-3)
    assert np.percentile(np.linalg.norm(velocities - [0, 0, -speed], axis=1), 90) < 0.1 * speed
    # A walk always has a foot down, and a run does not.
    assert (frames[..., 1].min(1) < 0.005).all() == (clip == "Walk")


@pytest.mark.parametrize("clip", ["Walk", "Run"])
def test_footfalls_are_marked_where_a_foot_comes_down_ahead(clip):
    markers, events = MODEL.clips[clip].markers, MODEL.clips[clip].events
    assert [each.name for each in markers] == ["left", "right"]
    assert events == tuple((each.time, "step") for each in markers)
    for time, side in markers:
        foot = positions(clip, [time], f"foot.{side[0]}")[0, 0]
        assert foot[1] < 0.1
        assert foot[2] > 0.2


@pytest.mark.parametrize("clip", MODEL.clips, ids=lambda clip: clip.name)
def test_a_clip_ends_as_it_began_and_never_jerks_or_sinks(clip):
    frames = np.array([MODEL.vertices(MODEL.pose(clip, time)) for time in clip.times])
    assert_allclose(frames[0], frames[-1], atol=1e-4)
    assert frames[..., 1].min() > -0.008
    looped = np.concatenate([frames, frames[1:2]])
    assert np.linalg.norm(np.diff(looped, 2, axis=0), axis=-1).max() < 0.05


def test_a_jump_falls_under_gravity():
    takeoff, land = (each.time for each in MODEL.clips["Jump"].events)
    times = np.linspace(takeoff, land, 11)
    heights = positions("Jump", times, "hips")[:, 0, 1]
    assert 2 * np.polyfit(times, heights, 2)[0] == pytest.approx(-9.81, rel=1e-2)


@pytest.mark.parametrize(
    ("target", "sides"), [("jawOpen", {-1, 1}), ("eyeBlinkLeft", {1}), ("eyeBlinkRight", {-1})]
)
def test_morphs_move_their_own_part_of_the_face(target, sides):
    pose = MODEL.pose()
    pose.morphs[MODEL.morph_names.index(target)] = 1
    moved = MODEL.vertices()[(MODEL.vertices(pose) != MODEL.vertices()).any(1)]
    assert moved[:, 1].min() > 1.5
    assert set(np.sign(moved[:, 0])) - {0} == sides
