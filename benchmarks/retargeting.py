"""Retargeting a long capture, against `numpy.loadtxt` on the numbers of its BVH."""

import io
import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import amble
from benchmarks.harness import Result, best_times
from tests.motion.humans import Human

FRAMES, RATE = 3000, 120


def _capture(frames: int, folder: Path) -> tuple[amble.Clip, str]:
    """A walk on a rig with CMU's names, with noise on every joint, and the numbers of its BVH."""
    human = Human("cmu", unit=17)
    t, q = human.walk(steps=2 * frames // RATE, rate=RATE).sample()[:2]
    q = q + np.random.default_rng(0).normal(0, 1e-3, q.shape)
    q[:, 0] = (0, 0, 0, 1)
    path = folder / f"{frames}.bvh"
    amble.save(amble.Clip.from_arrays(human.skeleton, rate=RATE, rotations=q, translations=t), path)
    return amble.load(path).clips[0], path.read_text().split("Frame Time:")[1].split("\n", 1)[1]


def _peak(clip: amble.Clip, onto: amble.Skeleton) -> int:
    tracemalloc.start()
    amble.retarget(clip, onto)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def run() -> Iterator[Result]:
    onto = Human("unreal", seed=0, a_pose=True, shin=0.3).skeleton
    with tempfile.TemporaryDirectory() as folder:
        (short, numbers), (long, more) = (_capture(n, Path(folder)) for n in (FRAMES, 10 * FRAMES))
    parse, once, parse_more, tenfold = best_times(
        lambda: np.loadtxt(io.StringIO(numbers)),
        lambda: amble.retarget(short, onto),
        lambda: np.loadtxt(io.StringIO(more)),
        lambda: amble.retarget(long, onto),
        rounds=5,
    )
    yield Result(f"retarget {FRAMES:,} frames", once * 1e3, "ms")
    yield Result(f"retarget {FRAMES:,} frames", once / parse, "x loadtxt", at_most=15)
    yield Result(f"retarget {10 * FRAMES:,} frames", tenfold / parse_more, "x loadtxt", at_most=15)
    yield Result("ten times the frames: time", tenfold / once, "x", at_most=12)
    yield Result(
        "ten times the frames: memory", _peak(long, onto) / _peak(short, onto), "x", at_most=12
    )
