"""Layers, masks, overrides, mirrored states, and morph and float tracks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import amble
from amble.assets import Mesh, MorphTarget, Part, Track
from amble.samples import mannequin
from tests.rigs import X, Y, Z, chain, degrees_apart, hold, slide, turn
from tests.runtime.stage import MODEL, RIG, controller, fire, x_of


def layered(model, base, over, count=1, **options):
    made = amble.Controller()
    made.add_float("w", 0.25)
    made.add_state("Base", base)
    made.add_layer("Over", **options).add_state("Over", over)
    return amble.Animator(model, made, count)


def test_an_additive_delta_goes_on_the_right():
    rig = amble.Skeleton(["a", "b"], [-1, 0], [[0, 0, 0], [0, 1, 0]])
    model = amble.Model(rig, [hold(rig, "base", turn(Y, 90)), hold(rig, "over", turn(X, 90))])
    positions = layered(model, "base", "over", additive=True).evaluate().positions
    assert_allclose(positions[0, 1], [1, 0, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("options", "x"),
    [
        ({}, 7.5),
        ({"weight": 0.5}, 4.25),
        ({"weight": "w"}, 2.625),
        ({"additive": True}, 1 + 7.5 - 2),
        ({"additive": True, "weight": 0.5, "reference": "first_frame"}, 1.25),
        ({"additive": True, "reference": "base"}, 7.5),
        ({"additive": True, "reference": "over", "reference_time": 1.0}, 0.5),
    ],
)
def test_weights_and_references(options, x):
    rig = chain(1, (2, 0, 0))
    animator = layered(
        amble.Model(rig, [slide(rig, "base", 1), slide(rig, "over", 7, 8)]),
        "base",
        "over",
        **options,
    )
    animator.step(0.5)
    assert x_of(animator) == approx(x)


def test_an_additive_layer_at_its_reference_changes_nothing():
    animator = layered(mannequin(), "Walk", "Wave", additive=True, reference="first_frame")
    assert_allclose(animator.evaluate().matrices[0], mannequin().pose("Walk").matrices, atol=1e-5)


def test_override_layers_nlerp():
    model = amble.Model(RIG, [hold(RIG, "a", turn(Z, 0)), hold(RIG, "b", turn(Z, 120))])
    mixed = 0.75 * turn(Z, 0) + 0.25 * turn(Z, 120)
    got = layered(model, "a", "b", weight=0.25).evaluate().local_rotations[0, 0]
    assert degrees_apart(got, mixed) < 1e-4


@pytest.mark.parametrize(
    ("mask", "weights"),
    [
        (amble.Mask.below("j9"), [0] * 9 + [1, 1, 1]),
        (
            amble.Mask({"j0": 0.5, "j10": 0}, {"j8": 0.25, "j10": 1}),
            [0.5] + [0] * 7 + [0.25, 0.25, 0, 1],
        ),
    ],
)
def test_a_mask_weighs_each_joint(mask, weights):
    rig = chain(12)
    clips = [
        amble.Clip.from_arrays(rig, name=name, translations=np.full((2, 12, 3), x))
        for name, x in (("a", 1.0), ("b", 3.0))
    ]
    poses = layered(amble.Model(rig, clips), "a", "b", mask=mask).evaluate()
    assert_allclose(poses.local_translations[0, :, 0], 1 + 2 * np.array(weights))


def test_a_masks_unknown_joints_are_named():
    with pytest.raises(amble.AmbleError, match="did you mean 'spine'"):
        layered(mannequin(), "Walk", "Wave", mask=amble.Mask.below("Spin"))
    with pytest.warns(amble.AmbleWarning, match="'tail'"):
        layered(mannequin(), "Walk", "Wave", mask=amble.Mask.below("spine", "tail"))


def test_an_empty_state_lets_the_layers_below_show():
    made = controller("B", triggers="go")
    upper = made.add_layer("Upper")
    upper.add_state("Empty")
    upper.add_state("D", "D")
    upper.add_transition("Empty", "D", when="go", duration=1)
    animator = amble.Animator(MODEL, made)
    assert x_of(animator) == 1
    fire(animator, "go", 0.25)
    assert x_of(animator) == approx(1.5)
    animator.crossfade("Empty", 1.0)
    animator.step(0.5)
    assert x_of(animator) == approx(1.25)


def test_a_synced_layer_shares_the_machine_and_has_its_own_motions():
    made = controller("A", "B", triggers="go")
    made.add_transition("A", "B", when="go", duration=1)
    made.add_layer("Hurt", sync="Base", motions={"A": "slow", "B": "E"})
    animator = amble.Animator(MODEL, made)
    animator.step(0.25)
    assert x_of(animator) == approx(0.5)
    fire(animator, "go", 0.5)
    assert animator.status("Hurt").fades[0] == 0.5
    animator.crossfade("A", 1.0)
    assert x_of(animator) == approx(0.5 * 1.5 + 0.5 * 4)


def test_an_override_swaps_clips_and_keeps_the_state():
    animator, other = amble.Animator(MODEL, "ramp"), amble.Animator(MODEL, "ramp")
    animator.step(0.25)
    before, poses = animator.snapshot(), animator.evaluate()
    animator.override({"ramp": slide(RIG, "far", 10, 14)})
    assert animator.snapshot() == before
    assert (x_of(animator), x_of(other), poses.positions[0, 0, 0]) == (11, 0, 0.25)
    animator.override({"ramp": None})
    assert x_of(animator) == 0.25


def test_a_mirrored_state_swaps_sides():
    model, made = mannequin(), amble.Controller()
    made.add_state("Mirrored", "Wave", mirror=True)
    made.add_state("Twice", amble.Play("Wave", mirror=True), mirror=True)
    animator = amble.Animator(model, made)
    left, right = (model.skeleton.index(f"hand.{side}") for side in "lr")
    plain = model.pose("Wave", model.clips["Wave"].duration / 2).positions
    assert_allclose(
        animator.scrub("Mirrored", 0.5).positions[left], plain[right] * [-1, 1, 1], atol=1e-4
    )
    assert_allclose(animator.scrub("Twice", 0.5).positions, plain, atol=1e-6)


def face():
    """Two parts that both have "smile", and clips of curves alone."""
    rig, corners = chain(2), np.eye(3)

    def part(joint, names, weights):
        targets = [MorphTarget(name, np.tile(X, (3, 1))) for name in names]
        return Part(f"p{joint}", joint, [Mesh(corners, [[0, 1, 2]], morphs=targets)], None, weights)

    def clip(name, *curves):
        tracks = [
            Track(kind, joint, [0, 1], [0, end], name=key) for kind, joint, key, end in curves
        ]
        return amble.Clip(rig, tracks, name=name)

    clips = [
        clip("both", ("morph", None, "smile", 1), ("float", None, "glow", 8)),
        clip("one", ("morph", 1, "smile", 2), ("morph", None, "absent", 1)),
        clip("blink", ("morph", None, "blink", 1)),
    ]
    parts = [part(0, ["blink", "smile"], [0.2, 0]), part(1, ["smile"], [0])]
    return amble.Model(rig, clips, parts=parts)


@pytest.mark.parametrize(
    ("over", "options", "morphs", "glow"),
    [
        (None, {}, [0.2, 0.5, 0.5], 4),
        ("one", {}, [0.2, 0, 1], 0),
        ("one", {"weight": 0.5}, [0.2, 0.25, 0.75], 2),
        ("one", {"additive": True}, [0.2, 0.5, 1.5], 4),
        ("blink", {"additive": True}, [0.5, 0.5, 0.5], 4),
        ("blink", {"mask": amble.Mask()}, [0.5, 0.5, 0.5], 4),
        ("blink", {"mask": amble.Mask({"blink": 0.5, "glow": 0.25})}, [0.35, 0.5, 0.5], 3),
    ],
)
def test_morphs_and_floats_fold_as_joints_do(over, options, morphs, glow):
    animator, heard = layered(face(), "both", over, 2, **options), []
    animator.bind("glow", heard.append)
    animator.step(0.5)
    poses = animator.evaluate()
    assert_allclose(poses.morphs, [morphs] * 2, atol=1e-6)
    assert_allclose([poses.floats["glow"], *heard], [[glow] * 2] * 2)
    assert_allclose(animator.model.vertices(poses[1])[0, 0], 1 + morphs[0] + morphs[1], atol=1e-6)
    animator.unbind("glow")
    animator.evaluate()
    assert len(heard) == 1
