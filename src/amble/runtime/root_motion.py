"""Which joint root motion comes from, and the clips from which it is taken beforehand.

The kernel takes travel and turn out of the controller's root as it poses, from that instant alone.
That cannot tell which way a body faces while it is upside down, nor serve a clip with another root.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from amble.assets import Clip, Skeleton, Track
from amble.assets.clip import clip_keys, with_tracks
from amble.geometry import (
    quat_from_axis_angle,
    quat_inverse,
    quat_multiply,
    quat_rotate,
    transform_points,
)
from amble.geometry.rotations import quat_continuous
from amble.support.arrays import Floats
from amble.support.caching import cached_per_object

_FLATTENED = 1e-60  # the determinant of a parent that is scaled to nothing
# Degrees by which the root leans from its first frame.
_UPRIGHT, _TUMBLING = 60.0, 100.0
# What a root may do in a clip and still be in place, level and straight: metres, degrees.
_IN_PLACE, _LEVEL, _STRAIGHT = 0.05, 0.15, 25.0
_FRAMES_TRIED = 512


@dataclass(frozen=True)
class Root:
    """Which joint root motion comes from, and what is taken. What is not stays in the pose."""

    joint: str | int | None = None
    """By default, the highest joint that the controller's clips move."""
    turn: bool = True
    """The turn about Y."""
    height: bool = True
    """The travel along Y."""
    ground: bool = True
    """The travel along X and Z."""


class Split(NamedTuple):
    """A clip in place, and one in which the root does only what was taken out."""

    in_place: Clip
    motion: Clip


def highest_moving_joint(skeleton: Skeleton, clips: Iterable[Clip]) -> int:
    """The root that `clips` imply; 0 if nothing moves."""
    moving = {joint for clip in set(clips) for joint in clip_keys(clip).moving_joints()}
    sizes = np.ones(len(skeleton) + 1, int)
    for joint in reversed(range(len(skeleton))):
        sizes[skeleton.parents[joint]] += sizes[joint]
    # A joint has more below it than any of its descendants, and than a stray control has.
    return max(sorted(moving), key=lambda joint: sizes[joint], default=0)


class _Path:
    """A joint at T times, with those above it at rest. Turns are about +Y, as its parent has it."""

    def __init__(self, clip: Clip, joint: int, times: Floats) -> None:
        above = clip.skeleton.parents[joint]
        parent = clip.skeleton.rest_matrices[above] if above >= 0 else np.eye(4)
        self.parent = parent if abs(np.linalg.det(parent)) > _FLATTENED else np.eye(4)
        self.inverse = np.linalg.inv(self.parent)
        self.up = self.inverse[:3, 1] / np.linalg.norm(self.inverse[:3, 1])
        local = clip.sample(times)
        self.points = transform_points(self.parent, local.translations[:, joint].astype(float))
        self.rotations = quat_continuous(local.rotations[:, joint].astype(float))
        change = quat_multiply(self.rotations, quat_inverse(self.rotations[0]))
        sine, cosine = change[:, :3] @ self.up, change[:, 3]
        self.leans = np.degrees(2 * np.arccos(np.hypot(sine, cosine).clip(0, 1)))
        # Between the moments at which it is upright, it turns evenly and the short way.
        known = self.leans < _UPRIGHT
        known[0] = True
        turns = np.degrees(np.unwrap(2 * np.arctan2(sine, cosine)[known]))
        self.turns: Floats = np.interp(times, times[known], turns)


@cached_per_object
def _known(_: Clip) -> dict[object, object]:
    return {}


def _coarse(clip: Clip, joint: int) -> _Path:
    if not isinstance(path := _known(clip).get(joint), _Path):
        times = np.linspace(0, clip.duration, int(min(clip.duration * 30, _FRAMES_TRIED)) + 2)
        path = _known(clip)[joint] = _Path(clip, joint, times)
    return path


def tumbles(clip: Clip, joint: int) -> bool:
    """Whether the joint turns over, as in a roll or a flip."""
    return bool(_coarse(clip, joint).leans.max() > _TUMBLING)


def own_root(clip: Clip, usual: int) -> int:
    """The joint that carries a clip along: `usual`, unless that is one above or below it."""
    joint = highest_moving_joint(clip.skeleton, [clip])
    points = _coarse(clip, joint).points
    travels = np.linalg.norm(points[-1] - points[0]) > _IN_PLACE
    subtree = clip.skeleton.subtree
    is_trunk = 2 * len(subtree(joint)) > len(subtree(usual))
    return joint if usual in subtree(joint) or (travels and is_trunk) else usual


def lasting_parts(clip: Clip, joint: int, root: Root) -> Root:
    """`root`, less a bob or a swing that the clip has undone by its end."""
    path = _coarse(clip, joint)
    climbs = abs(path.points[-1, 1] - path.points[0, 1]) > _LEVEL
    turns = abs((path.turns[-1] + 180) % 360 - 180) > _STRAIGHT
    return Root(joint, bool(root.turn and turns), bool(root.height and climbs), root.ground)


def split(clip: Clip, joint: int, root: Root) -> Split:
    """Take what `root` says out of `joint`, as `RootTrack::remove` in `root.rs` does."""
    key = joint, root.turn, root.height, root.ground
    if isinstance(found := _known(clip).get(key), Split):
        return found
    times = np.linspace(0, clip.duration, 2 * len(clip.times) - 1)
    path = _Path(clip, joint, times)
    degrees, taken = path.turns * bool(root.turn), np.array([root.ground, root.height, root.ground])
    turns = quat_from_axis_angle(path.up, degrees)
    back = quat_from_axis_angle((0, 1, 0), -degrees * np.sign(np.linalg.det(path.parent)))
    left = path.points[0] * taken + quat_rotate(back, np.where(taken, 0, path.points))

    def tracks(points: Floats, rotations: Floats) -> list[Track]:
        translations = Track("translation", joint, times, transform_points(path.inverse, points))
        return [translations, Track("rotation", joint, times, rotations)]

    others = [t for t in clip.tracks if t.joint != joint or t[0] not in ("translation", "rotation")]
    in_place = others + tracks(left, quat_multiply(quat_inverse(turns), path.rotations))
    motion = tracks(np.where(taken, path.points, path.points[0]), turns)
    made = _known(clip)[key] = Split(with_tracks(clip, in_place), with_tracks(clip, motion))
    return made
