"""Large crowds: 100,000 characters, and 10,000 seen from the street."""

import resource
import subprocess
import sys
from collections.abc import Iterator

import numpy as np

import amble
from amble.render import Camera
from benchmarks.harness import Result, best_times
from benchmarks.workloads import frame_of, w1


def _street_frame(count: int):
    """A square with a character to every 4 square metres, seen from the middle of its edge."""
    animator = w1(count)
    side = 2 * count**0.5
    x, z = np.random.default_rng(2).uniform(0, side, (2, count))
    animator.positions = np.stack([x - side / 2, 0 * x, z], 1)
    # The workload's rig is a tangle of short bones; this makes it as tall as a person.
    animator.scales = 1.8 / np.linalg.norm(animator.model.pose().positions, axis=1).max()
    camera, poses = Camera.look_at((0, 1.7, 0), (0, 1.7, 10), fov=60), animator.evaluate()

    def frame():
        animator.step(1 / 60)
        detail = amble.Detail.from_camera(animator, camera, 1920, 1080)
        return animator.evaluate(out=poses, detail=detail).palette

    # Sixteen frames are one round of the longest interval.
    return lambda: [frame() for _ in range(16)]


def run() -> Iterator[Result]:
    small, huge = best_times(frame_of(w1(1000)), frame_of(w1(100_000)))
    yield Result("A character among 100,000", huge / small / 100, "times in 1,000", at_most=1.5)
    peak = float(subprocess.check_output([sys.executable, "-m", "benchmarks.scaling"]))
    yield Result("Peak memory of a process with 100,000", peak, "GB", at_most=2)
    # Both jobs last about as long, so that other processes disturb them alike.
    frame = frame_of(w1(10_000))
    full, street = best_times(lambda: [frame() for _ in range(4)], _street_frame(10_000), rounds=15)
    yield Result("10,000 from the street", street / 4 / full, "of a full frame", at_most=0.25)


if __name__ == "__main__":
    frame = frame_of(w1(100_000))
    for _ in range(3):
        frame()
    unit = 1 if sys.platform == "darwin" else 1024
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9)
