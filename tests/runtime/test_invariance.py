"""Results do not depend on joint order, bone roll, units, distance from the origin or step size."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import amble
from tests.rigs import Y, turn
from tests.runtime.stage import MODEL, controller, fire, run, x_of

PARENTS = np.array([-1, 0, 1, 2, 3, 1, 5, 6, 0, 8])
NAMES, FRAMES = np.array([f"j{i}" for i in range(10)]), 11


def body(seed, order=range(10), rolled=False, unit=1.0):
    """One moving body, with its joints listed in `order`, in their own frames and units."""
    rng, order = np.random.default_rng(seed), list(order)
    offsets, swings = rng.uniform(-0.3, 0.3, (10, 3)), rng.normal(0, 0.08, (4, FRAMES, 10, 3))
    paths = rng.normal(0, 0.1, (4, FRAMES, 3)).cumsum(1)
    # The last roll, which stays none, is that of the root's parent.
    rolls = Rotation.from_rotvec(np.r_[rng.normal(size=(10, 3)) * rolled, [0 * Y]])
    inward = rolls[PARENTS].inv()
    rest = inward.apply(offsets) * unit
    parents = [order.index(parent) if parent >= 0 else -1 for parent in PARENTS[order]]
    turns = (inward * rolls[:10]).as_quat()
    rig = amble.Skeleton(NAMES[order].tolist(), parents, rest[order], turns[order])
    clips = []
    for name, swing, path in zip("abcd", swings.cumsum(1), paths, strict=True):
        rotations = [(inward * Rotation.from_rotvec(each) * rolls[:10]).as_quat() for each in swing]
        translations = np.tile(rest, (FRAMES, 1, 1))
        translations[:, 0] += path * unit
        arrays = {
            "rotations": np.array(rotations)[:, order],
            "translations": translations[:, order],
        }
        clips.append(amble.Clip.from_arrays(rig, name, 10, **arrays))
    return amble.Model(rig, clips)


def world_positions(model, unit=1.0, origin=0.0):
    """By name, after a tree, a fade, masked and additive layers, root motion and IK."""
    made = amble.Controller()
    made.add_float("x")
    made.add_state("Move", amble.Blend1D("x", {0: "a", 1: "b"}))
    made.add_state("Other", "c")
    made.add_transition("Move", "Other", exit_time=1.2, duration=0.8)
    made.add_layer("Arm", mask=amble.Mask.below("j5"), weight=0.6).add_state("Aim", "d")
    made.add_layer("Add", mask=amble.Mask.below("j1"), additive=True).add_state("Sway", "c")
    animator = amble.Animator(model, made, root_motion="apply")
    animator.positions, animator.rotations = np.full(3, origin), turn(Y, 40)
    animator.set("x", 0.3)
    reach = animator.add(amble.TwoBoneIK("j2", "j3", "j4"))
    reach.target, reach.pole = origin + 0.2 * unit * Y, np.full(3, origin + unit)
    run(animator, 1.55, 31)
    joints = [model.skeleton.index(name) for name in NAMES.tolist()]
    return (animator.evaluate().world_positions[0, joints] - origin) / unit


@pytest.mark.parametrize("seed", range(3))
def test_joint_order_bone_roll_units_and_distance_change_nothing(seed):
    wanted = world_positions(body(seed))
    for found in (
        world_positions(body(seed, order=[0, 8, 1, 5, 9, 2, 6, 3, 7, 4])),
        world_positions(body(seed, rolled=True)),
        world_positions(body(seed, unit=100), unit=100),
        world_positions(body(seed), origin=1e7),
    ):
        assert_allclose(found, wanted, atol=1e-4)


@pytest.mark.parametrize("steps", [1, 3, 50])
def test_an_offset_starts_the_destination_at_any_step_size(steps):
    made = controller("A", "slow", triggers="go")
    made.add_transition("A", "slow", when="go", duration=1, offset=0.25)
    animator = amble.Animator(MODEL, made)
    fire(animator, "go")
    run(animator, 0.5, steps)
    assert x_of(animator) == pytest.approx(0.5 * (0.5 + 0.5), abs=1e-6)
