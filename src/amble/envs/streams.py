"""Random numbers for many worlds, each from a stream of its own."""

import math
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from amble.support.arrays import Floats, Ints

_STEP = np.uint64(0x9E3779B97F4A7C15)


def _mix(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser (Steele and others 2014, https://doi.org/10.1145/2714064.2660195)."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words = (words ^ (words >> np.uint64(shift))) * np.uint64(factor)
    return words ^ (words >> np.uint64(31))


class Streams:
    """What a world draws depends only on its seed, and on what it has drawn before."""

    def __init__(self, count: int) -> None:
        self.states = np.zeros(count, np.uint64)

    def seed(self, worlds: Ints, seeds: list[int]) -> None:
        self.states[worlds] = _mix(np.array([seed % 2**64 for seed in seeds], np.uint64) + _STEP)

    def uniform(self, worlds: Ints, *shape: int) -> Floats:
        """(len(worlds), *shape) from 0 up to 1."""
        steps = _STEP * np.arange(math.prod(shape) + 1, dtype=np.uint64)
        words = self.states[worlds, None] + steps
        self.states[worlds] = words[:, -1]
        return ((_mix(words[:, 1:]) >> np.uint64(11)) / 2.0**53).reshape(len(worlds), *shape)

    def several(self, worlds: Ints, *shapes: tuple[int, ...]) -> list[Floats]:
        """What `uniform` gives for each shape in turn, in less time."""
        ends = [0, *accumulate(map(math.prod, shapes))]
        draws = self.uniform(worlds, ends[-1])
        parts = zip(pairwise(ends), shapes, strict=True)
        return [draws[:, start:end].reshape(len(worlds), *shape) for (start, end), shape in parts]
