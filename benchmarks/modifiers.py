"""What modifiers add to a W1 frame, beside the NumPy yardstick, Y."""

from collections.abc import Callable, Iterator

import numpy as np

import amble
from benchmarks.harness import Result, best_times
from benchmarks.workloads import frame_of, w1
from benchmarks.yardstick import COUNT, numpy_frame

# Joints of the W1 rig. They lie 10 to 40 deep, where those of a human rig lie 3 to 10.
LIMBS = [(18, 20, 21), (36, 39, 41)]
HEAD, DANGLING = [43, 46, 48], [61, 62, 63, 65]


def reaching() -> Callable[[], object]:
    """Two limbs, each with a pole and a target within reach."""
    animator = w1(COUNT)
    joints, random = animator.evaluate().world_positions, np.random.default_rng(2)
    for start, middle, end in LIMBS:
        limb = animator.add(amble.TwoBoneIK(start, middle, end))
        limb.target = (joints[:, start] + 3 * joints[:, end]) / 4
        limb.pole = joints[:, middle] + random.normal(0, 0.1, (COUNT, 3))
    return frame_of(animator)


def lively() -> Callable[[], object]:
    """Feet on a slope, a look-at over three joints, and four springs."""
    animator = w1(COUNT)
    animator.add(amble.FootPlacement(amble.Plane(normal=(0.2, 1, 0.1)), LIMBS))
    look = animator.add(amble.LookAt(HEAD[-1], (0, 0, 1), chain=HEAD, max_angle=70))
    look.target = np.random.default_rng(2).normal(0, 3, (COUNT, 3))
    animator.add(amble.Jiggle(DANGLING))
    return frame_of(animator)


def run() -> Iterator[Result]:
    y, plain, limbs, several = best_times(
        numpy_frame(), frame_of(w1(COUNT)), reaching(), lively(), rounds=25
    )
    yield Result("A two-bone solve", (limbs - plain) / COUNT / len(LIMBS) * 1e9, "ns")
    yield Result("Two two-bone solves add", (limbs - plain) / y, "Y", at_most=1 / 8)
    yield Result("Feet, a look-at and four springs add", (several - plain) / y, "Y", at_most=0.6)
