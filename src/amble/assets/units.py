"""What `scale=`, `up=` and `forward=` mean."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from amble.assets.tracks import Track
from amble.errors import InvalidValueError
from amble.geometry import quat_from_axis_angle, quat_multiply, quat_rotate
from amble.support.arrays import Bools, Floats, Ints, number

_Value = TypeVar("_Value")

# The axis and the degrees of the turn that brings each up axis onto +Y.
_TURNS = {"y": (0, 0), "-y": (2, 180), "z": (0, -90), "-z": (0, 90), "x": (2, 90), "-x": (2, -90)}
# The degrees about Y that then bring each facing onto +Z.
_HEADINGS = {"z": 0, "-z": 180, "x": -90, "-x": 90}


class Units:
    """A change of units and of axes.

    Every length is multiplied by `scale`. The turn goes into the roots alone, so that each joint
    keeps its own axes, and rotations that were made for the rig still suit it.
    """

    def __init__(self, scale: float | None, up: str | None, forward: str | None = None) -> None:
        self.scale = 1.0 if scale is None else number(scale, "scale", minimum=0, above=True)
        axis, degrees = _named(up, "y", "up", _TURNS)
        heading = _named(forward, "z", "forward", _HEADINGS)
        upright = quat_from_axis_angle(np.eye(3)[axis], degrees)
        self.turn = quat_multiply(quat_from_axis_angle((0, 1, 0), heading), upright)
        self.turns = bool(degrees or heading)
        self.changes = self.turns or self.scale != 1

    def points(self, points: Floats) -> Floats:
        """Model-space points (..., 3)."""
        return quat_rotate(self.turn, points) * self.scale

    def rest(self, translations: Floats, rotations: Floats, roots: Bools) -> tuple[Floats, Floats]:
        """Local translations (J, 3) and rotations (J, 4), given which joints (J,) are roots."""
        return (
            np.where(roots[:, None], self.points(translations), translations * self.scale),
            np.where(roots[:, None], quat_multiply(self.turn, rotations), rotations),
        )

    def binds(self, inverse_binds: Floats) -> Floats:
        """Inverse binds (K, 4, 4), for vertices that have been scaled."""
        scaled = inverse_binds.copy()
        scaled[:, :3, 3] *= self.scale
        return scaled

    def tracks(self, tracks: list[Track], parents: Ints) -> list[Track]:
        """The tracks of a skeleton with these `parents`: their keys, and their tangents."""
        roots = set(np.flatnonzero(parents < 0).tolist())
        return [each._replace(values=self._values(each, each.joint in roots)) for each in tracks]

    def _values(self, track: Track, root: bool) -> Floats:
        if track.channel == "translation":
            return self.points(track.values) if root else track.values * np.float64(self.scale)
        if track.channel == "rotation" and root:
            return quat_multiply(self.turn, track.values)
        return track.values


def _named(axis: str | None, default: str, what: str, table: Mapping[str, _Value]) -> _Value:
    name = default if axis is None else str(axis).lower().removeprefix("+")
    if name not in table:
        raise InvalidValueError(f"{what} must be one of {', '.join(table)}, not {axis!r:.60}")
    return table[name]
