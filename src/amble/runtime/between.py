"""Poses part of the way from one tick to the next, for display."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from amble import _native
from amble.geometry import lerp, nlerp
from amble.runtime.poses import Poses
from amble.support.arrays import Floats


class PosesBetween(Poses):
    """Two evaluations of one animator, mixed. Each array is mixed when it is first read."""

    def __init__(self, before: Poses, after: Poses, shares: Floats) -> None:
        """`shares` (N,) says how far each character is towards `after`."""
        self._binding, self._state, self._arrays = after._binding, after._state, {}
        self._before, self._after, self._shares = before, after, np.asarray(shares, np.float64)
        self.palette = self._arrays["palette"] = self._mixed(before.palette, after.palette)

    @cached_property
    def _placement(self) -> Mapping[str, Floats]:  # type: ignore[override]
        before, after, shares = self._before._placement, self._after._placement, self._shares
        return {
            "positions": lerp(before["positions"], after["positions"], shares),
            "rotations": nlerp(before["rotations"], after["rotations"], shares),
            "scales": after["scales"] + (before["scales"] - after["scales"]) * (1 - shares),
        }

    def _mixed(self, before: Floats, after: Floats) -> Floats:
        out = np.empty(after.shape, np.float32)
        _native.mix_rows(before.ravel(), after.ravel(), self._shares, out.ravel())
        return out

    def _derived(self, *names: str) -> Floats:
        for name in (each for each in names if each not in self._arrays):
            before, after = self._before._derived(name), self._after._derived(name)
            self._arrays[name] = (
                nlerp(before, after, self._shares[:, None]).astype(np.float32)
                if name == "local_rotations"
                else self._mixed(before, after)
            )
        return self._arrays[names[0]]
