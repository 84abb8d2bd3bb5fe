"""Poses part of the way from one tick to the next, for display."""

import numpy as np

from amble.geometry import nlerp
from amble.runtime.poses import Poses
from amble.support.arrays import Floats


class PosesBetween(Poses):
    """Two evaluations of one animator, mixed. Each array is mixed when it is first read."""

    def __init__(self, before: Poses, after: Poses, shares: Floats) -> None:
        """`shares` (N,) says how far each character is towards `after`."""
        vars(self).update(vars(after), _arrays={})
        self._ends, self._shares = (before, after), shares
        self._placement = {
            name: self._mixed(name, before._placement[name], after._placement[name])
            for name in ("positions", "rotations", "scales")
        }
        self.palette = self._derived("palette")

    def _mixed(self, name: str, before: Floats, after: Floats) -> Floats:
        shares = self._shares.astype(after.dtype).reshape(-1, *[1] * (after.ndim - 1))
        if name.endswith("rotations"):
            return nlerp(before, after, shares[..., 0]).astype(after.dtype)
        return np.asarray(after + (before - after) * (1 - shares))

    def _derived(self, *names: str) -> Floats:
        for name in names:
            if name not in self._arrays:
                before, after = (each._derived(name) for each in self._ends)
                self._arrays[name] = self._mixed(name, before, after)
        return self._arrays[names[0]]
