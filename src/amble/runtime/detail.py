"""How finely, and how often, each character is posed."""

import math
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from amble.assets.lod import LAST_LEVEL
from amble.errors import InvalidValueError
from amble.runtime.population import Population
from amble.support.arrays import Floats, checked, number

# Each time a character's share of the image's height falls below one of these, it goes one step on.
# Halving the size and the rate together keeps a limb's lag at about the same number of pixels.
_SHARES = (0.2, 0.1, 0.05, 0.025, 0.0125)
_LEVELS = np.array([0, 1, 2, 3, 3, 3], np.uint8)
_INTERVALS = np.array([1, 1, 2, 4, 8, 16], np.uint8)


class _Camera(Protocol):
    """`amble.render.Camera` is one."""

    @property
    def eye(self) -> Floats: ...
    def clip_matrix(self, width: int, height: int) -> Floats: ...


class Detail:
    """For `Animator.evaluate`. Each argument is one number, or (N,).

    `levels` go from 0, with every joint, to 3; see `Skeleton.lod`. With `out=`, a character is
    posed on every `intervals`-th call, or at 0 not at all.
    """

    def __init__(self, levels: ArrayLike = 0, intervals: ArrayLike = 1) -> None:
        self.levels = checked(levels, "levels", dtype=np.uint8)
        self.intervals = checked(intervals, "intervals", dtype=np.uint8)
        if self.levels.max(initial=0) > LAST_LEVEL:
            raise InvalidValueError(f"levels go from 0 to {LAST_LEVEL}, not {self.levels.max()}")

    @classmethod
    def from_camera(
        cls, animator: Population, camera: _Camera, width: int, height: int, *, quality: float = 1.0
    ) -> Self:
        """Levels and intervals for an image of that size. See `from_matrix`."""
        from_eye = camera.clip_matrix(width, height).copy()
        from_eye[:, 3] -= from_eye[:, :3] @ camera.eye
        return cls.from_matrix(animator, from_eye, quality=quality)

    @classmethod
    def from_matrix(cls, animator: Population, to_clip: ArrayLike, *, quality: float = 1.0) -> Self:
        """Levels and intervals by how large each character looks; 0 where it is out of view.

        `to_clip` (4, 4) is any engine's projection times its view. A `quality` of 2 keeps each
        level to twice the distance.
        """
        x, y, _, w = checked(to_clip, "to_clip", (4, 4))
        quality = number(quality, "quality", minimum=0, above=True)
        sides = np.array([w + x, w - x, w + y, w - y])
        lengths = np.linalg.norm(sides[:, :3], axis=1, keepdims=True)
        if not lengths.all():
            raise InvalidValueError("to_clip is no camera's matrix: it flattens the world")
        rows = np.vstack([sides / lengths, w])
        state = animator._state
        measured = rows[:, :3] @ state["positions"].T
        measured += rows[:, 3:]
        sizes = animator._binding.model._size * abs(state["scales"])
        # The margin is wide, for poses that reach out and for shadows that fall into view.
        seen = measured[:4].min(0) > -1.5 * sizes
        heights = sizes * (quality * math.hypot(*y[:3]) / 2)
        steps = sum((heights < share * measured[4]).view(np.uint8) for share in _SHARES)
        return cls(_LEVELS.take(steps), _INTERVALS.take(steps) * seen)


class Schedule:
    """Which rows of one `Poses` are due, and at what level each was last posed."""

    def __init__(self, count: int) -> None:
        self._turns = np.arange(count, dtype=np.uint32)
        self._ages = np.zeros(count, np.uint32)
        self._cuts: NDArray[np.uint32] | None = None
        self._levels = np.zeros(count, np.uint8)

    def due(self, detail: Detail, cuts: NDArray[np.uint32]) -> list[NDArray[np.intp]]:
        """The rows to pose in this frame, by level."""
        count, intervals = len(self._ages), detail.intervals
        for what, values in (("levels", detail.levels), ("intervals", intervals)):
            if values.shape not in ((), (count,)):
                raise InvalidValueError(
                    f"{what} must have shape () or ({count},), not {values.shape}"
                )
        self._turns += 1
        self._ages += 1
        # Rows take turns, so that the cost is even. One that comes into view does not wait for its.
        due = (self._turns % np.maximum(intervals, 1) == 0) | (self._ages >= intervals)
        due &= intervals > 0
        due |= True if self._cuts is None else cuts != self._cuts
        rows = np.flatnonzero(due)
        self._cuts = cuts.copy()
        self._ages[rows] = 0
        self._levels[rows] = levels = np.broadcast_to(detail.levels, count)[rows]
        return [rows[levels == level] for level in range(LAST_LEVEL + 1)]

    def everyone(self) -> list[NDArray[np.intp]]:
        """Every row, by the level at which it was last posed."""
        return [np.flatnonzero(self._levels == level) for level in range(LAST_LEVEL + 1)]
