import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import amble
from tests import corpus
from tests.rigs import X, Y, chain, degrees_apart, random_clip, random_rig, slide, turn
from tests.runtime.stage import MODEL, controller, fire, run, x_of


def arc():
    """A quarter of a left-hand circle of radius 1 in a second, which climbs by 0.5."""
    rig, angles = chain(2, (0, 1, 0)), np.linspace(0, np.pi / 2, 91)
    translations = np.tile(rig.translations, (91, 1, 1))
    translations[:, 0] += np.stack([1 - np.cos(angles), angles / np.pi, np.sin(angles)], 1)
    rotations = np.stack([turn(Y, np.degrees(angles)), turn(Y, 0 * angles)], 1)
    clip = amble.Clip.from_arrays(rig, "arc", 90, rotations=rotations, translations=translations)
    return amble.Model(rig, [clip])


@pytest.mark.parametrize("steps", [1, 4, 11, 600])
@pytest.mark.parametrize(
    ("seconds", "position", "degrees"), [(2, (2, 1, 0), 180), (11, (1, 5.5, -1), 270)]
)
def test_a_curved_walk_ends_in_the_same_place_at_any_step_size(seconds, position, degrees, steps):
    animator = amble.Animator(arc(), "arc", root_motion="apply")
    run(animator, seconds, steps)
    assert_allclose(animator.positions[0], position, atol=1e-5)
    assert degrees_apart(animator.rotations[0], turn(Y, degrees)) < 1e-3
    animator.step(0.4)
    assert_allclose(animator.evaluate().matrices[0], animator.model.pose().matrices, atol=1e-6)


def test_a_play_once_turn_in_steps_that_overshoot():
    animator = amble.Animator(arc(), controller("arc", loop=False), root_motion="apply")
    run(animator, 1.8, 6)
    assert degrees_apart(animator.rotations[0], turn(Y, 90)) < 1e-4


@pytest.mark.parametrize("loop", [True, False])
def test_forward_and_then_backward_ends_where_it_began(loop):
    made = controller("arc", speed="pace", loop=loop)
    made.add_float("pace", 1)
    animator = amble.Animator(arc(), made, root_motion="apply")
    run(animator, 2.5, 4)
    animator.set("pace", -1)
    run(animator, 2.5, 7)
    assert_allclose(animator.positions, 0, atol=1e-9)


@pytest.mark.parametrize(
    ("mode", "state_mode", "in_pose", "reported", "moved"),
    [
        ("keep", None, 0.25, 0, 0),
        ("extract", None, 0, 0.25, 0),
        ("apply", None, 0, 0.25, 0.25),
        ("apply", "keep", 0.25, 0, 0),
        ("keep", "apply", 0, 0.25, 0.25),
    ],
)
def test_modes_in_the_characters_own_frame_and_scale(mode, state_mode, in_pose, reported, moved):
    animator = amble.Animator(MODEL, controller("ramp", root_motion=state_mode), root_motion=mode)
    animator.positions, animator.rotations, animator.scales = (1e7, 0, 0), turn(Y, -90), 2
    animator.step(0.25)
    assert x_of(animator) == in_pose
    assert_allclose(animator.root_translations[0], [0, 0, 2 * reported], atol=1e-9)
    assert_allclose(animator.positions[0], [1e7, 0, 2 * moved], rtol=0, atol=1e-8)


def test_extract_reports_the_turn():
    animator = amble.Animator(arc(), "arc", root_motion="extract")
    animator.step(0.5)
    assert degrees_apart(animator.root_rotations[0], turn(Y, 45)) < 1e-4
    assert animator.rotations.tolist() == [[0, 0, 0, 1]]


@pytest.mark.parametrize(
    ("left", "position", "degrees"),
    [("turn", (1, 0.5, 1), 0), ("height", (1, 0, 1), 90), ("ground", (0, 0.5, 0), 90)],
)
def test_each_part_can_be_left_in_the_pose(left, position, degrees):
    made, root = controller("arc", loop=False), amble.Root(**{left: False})
    animator = amble.Animator(arc(), made, root_motion="apply", root=root)
    run(animator, 1, 3)
    assert_allclose(animator.positions[0], position, atol=1e-6)
    assert degrees_apart(animator.rotations[0], turn(Y, degrees)) < 1e-4
    wanted = animator.model.pose("arc", 1).positions
    assert_allclose(animator.evaluate().world_positions[0], wanted, atol=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_applied_motion_and_the_pose_left_make_the_clip_as_authored(seed):
    rng = np.random.default_rng(seed)
    body = random_rig(rng, 6)
    scales = np.ones((7, 3))
    scales[0] = [0.01, 100, 1][seed % 3] * np.array([(-1) ** seed, 1, 1])
    rig = amble.Skeleton(
        ["armature", *body.names],
        [-1, *body.parents + 1],
        [rng.normal(size=3), *body.translations],
        [Rotation.random(None, rng).as_quat(), *body.rotations],
        scales,
    )
    model = amble.Model(rig, [random_clip(rng, body, "wander")])
    animator = amble.Animator(model, "wander", root_motion="apply")
    run(animator, 0.83, 5)
    wanted = model.pose("wander", 0.83).positions[1:]
    assert_allclose(
        animator.evaluate().world_positions[0, 1:], wanted, atol=1e-5 * max(1, abs(wanted).max())
    )


def test_a_real_walk_under_a_scaled_armature_travels():
    model = amble.load(corpus.path("models/pab_arnaud_locomotion.glb"))
    clip = model.clips[0]
    animator = amble.Animator(model, clip, root_motion="apply")
    run(animator, 0.9 * clip.duration, 20)
    wanted = model.pose(clip, 0.9 * clip.duration).positions[model.skeleton.subtree("Pelvis")]
    got = animator.evaluate().world_positions[0, model.skeleton.subtree("Pelvis")]
    assert_allclose(got, wanted, atol=1e-4)
    assert np.linalg.norm(animator.positions) > 0.5


@pytest.mark.parametrize("steps", [1, 10])
def test_a_fade_gives_root_motion_by_weight(steps):
    made = controller("A", "ramp", triggers="go")
    made.add_transition("A", "ramp", when="go", duration=1)
    animator = amble.Animator(MODEL, made, root_motion="apply")
    fire(animator, "go")
    run(animator, 1.5, steps)
    assert_allclose(animator.positions[0], X * (0.5 + 0.5), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "root", "x"),
    [
        ({"weight": 0.25}, None, 0.75 * 0.5 + 0.25 * 2.5),
        ({"mask": amble.Mask.below("j1")}, None, 0.5),
        ({"additive": True}, None, 0.5),
        ({}, "j1", 0),
    ],
)
def test_layers_fold_root_motion_as_they_fold_the_root(options, root, x):
    rig, made = chain(2), controller("walk")
    model = amble.Model(rig, [slide(rig, "walk", 0, 1), slide(rig, "dash", 0, 5)])
    made.add_layer("Upper", **options).add_state("dash", "dash")
    animator = amble.Animator(model, made, root_motion="apply", root=amble.Root(root))
    animator.step(0.5)
    assert_allclose(animator.positions[0], X * x)
