"""Loading a long BVH, against `numpy.loadtxt` on its numbers alone."""

import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import amble
from amble.motion import smpl_skeleton
from benchmarks.harness import Result, best_times

FRAMES, RATE = 3000, 120


def _files(frames: int, folder: Path) -> tuple[Path, Path]:
    """A BVH in which all 24 joints wander, and a file of just its numbers."""
    rng, rig = np.random.default_rng(0), smpl_skeleton()
    rotations = np.cumsum(rng.normal(0, 0.01, (frames, len(rig), 3)), axis=0)
    root = np.cumsum(rng.normal(0, 0.01, (frames, 3)), axis=0)
    bvh, numbers = folder / f"{frames}.bvh", folder / f"{frames}.txt"
    amble.save(amble.Clip.from_arrays(rig, rate=RATE, rotations=rotations, translations=root), bvh)
    numbers.write_text(bvh.read_text().split("Frame Time:")[1].split("\n", 1)[1])
    return bvh, numbers


def _peak(path: Path) -> int:
    tracemalloc.start()
    amble.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        (short, numbers), (long, more) = (_files(n, Path(folder)) for n in (FRAMES, 10 * FRAMES))
        parse, once, parse_more, tenfold = best_times(
            lambda: np.loadtxt(numbers),
            lambda: amble.load(short),
            lambda: np.loadtxt(more),
            lambda: amble.load(long),
        )
        memory = _peak(long) / _peak(short)
    yield Result(f"load a BVH of {FRAMES:,} frames", once * 1e3, "ms")
    yield Result(f"load a BVH of {FRAMES:,} frames", once / parse, "x loadtxt", at_most=3)
    yield Result(
        f"load a BVH of {10 * FRAMES:,} frames", tenfold / parse_more, "x loadtxt", at_most=3
    )
    yield Result("ten times the frames: time", tenfold / once, "x", at_most=12)
    yield Result("ten times the frames: memory", memory, "x", at_most=12)
