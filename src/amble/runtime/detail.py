"""How finely, and how often, each character is posed."""

from typing import TYPE_CHECKING, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from amble import _native
from amble.assets.detail.bone_levels import LAST_LEVEL
from amble.assets.model import model_size
from amble.errors import InvalidValueError
from amble.runtime.core import core_of
from amble.support.arrays import Floats, checked, number
from amble.support.attributes import strict

if TYPE_CHECKING:
    from amble.runtime.animator import Animator

# Each time a character's share of the image's height falls below one of these, it goes one step on.
# Halving the size and the rate together keeps a limb's lag at about the same number of pixels.
_SCREEN_SIZES = (0.2, 0.1, 0.05, 0.025, 0.0125)
_CHOICES = ((0, 1), (1, 1), (2, 2), (3, 4), (3, 8), (3, 16))
"""The level and the interval at each step."""


class _Camera(Protocol):
    """`amble.render.Camera` is one."""

    @property
    def eye(self) -> Floats: ...
    def clip_matrix(self, width: int, height: int) -> Floats: ...


@strict("levels", "intervals")
class Detail:
    """For `Animator.evaluate`. Each argument is one number, or (N,).

    `levels` go from 0, with every joint, to 3; see `Skeleton.lod`. With `out=`, a character is
    posed on every `intervals`-th call, or at 0 not at all.
    """

    levels: NDArray[np.uint8]
    """() or (N,)."""
    intervals: NDArray[np.uint8]
    """() or (N,)."""

    def __init__(self, levels: ArrayLike = 0, intervals: ArrayLike = 1) -> None:
        self.levels = checked(levels, "levels", dtype=np.uint8)
        self.intervals = checked(intervals, "intervals", dtype=np.uint8)
        if self.levels.max(initial=0) > LAST_LEVEL:
            raise InvalidValueError(f"levels go from 0 to {LAST_LEVEL}, not {self.levels.max()}")

    @classmethod
    def from_camera(
        cls, animator: "Animator", camera: _Camera, width: int, height: int, *, quality: float = 1.0
    ) -> Self:
        """Levels and intervals for an image of that size. See `from_matrix`."""
        if not hasattr(camera, "clip_matrix"):
            raise InvalidValueError(f"expected a Camera, not {camera!r:.60}; or use from_matrix")
        from_eye = camera.clip_matrix(width, height).copy()
        from_eye[:, 3] -= from_eye[:, :3] @ camera.eye
        return cls.from_matrix(animator, from_eye, quality=quality)

    @classmethod
    def from_matrix(cls, animator: "Animator", to_clip: ArrayLike, *, quality: float = 1.0) -> Self:
        """Levels and intervals by how large each character looks; 0 where it is out of view.

        `to_clip` (4, 4) is any engine's projection times its view. A `quality` of 2 keeps each
        level to twice the distance.
        """
        matrix = checked(to_clip, "to_clip", (4, 4)).ravel().tolist()
        quality = number(quality, "quality", minimum=0, above=True)
        state, size = core_of(animator).state.native, model_size(animator.model)
        return cls(*_native.choose_detail(state, matrix, size, quality, _SCREEN_SIZES, _CHOICES))


def detail_columns(detail: Detail, count: int) -> list[NDArray[np.uint8]]:
    """The levels and the intervals, each () or (count,)."""
    if type(detail) is not Detail:
        raise InvalidValueError(f"detail= takes an amble.Detail, not {detail!r:.60}")
    return [
        checked(values, what, (count,) if np.ndim(values) else (), np.uint8)
        for what, values in (("levels", detail.levels), ("intervals", detail.intervals))
    ]
