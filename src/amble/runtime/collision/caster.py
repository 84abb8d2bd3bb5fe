"""Rays for many environments at once, against a level and each one's own people."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from amble import _native
from amble.assets.triangles import Level
from amble.errors import InvalidValueError
from amble.geometry import normalize, quat_rotate
from amble.geometry.quaternions import IDENTITY
from amble.runtime.animator import Animator
from amble.runtime.collision.hitboxes import Hitboxes, layout_of
from amble.runtime.collision.rays import Surface, TriangleMesh, direction, native_ground
from amble.runtime.core import core_of
from amble.runtime.state.columns import as_bytes
from amble.support.arrays import Bools, Floats, Ints, bounded, checked, whole_number
from amble.support.attributes import strict
from amble.support.memory import check_fits

_EVERYWHERE = -1  # as in scan.rs
_RAY_BYTES = 96


class People(Protocol):
    """A `Crowd` is one."""

    @property
    def animators(self) -> tuple[Animator, ...]: ...
    @property
    def environment(self) -> Ints: ...
    def rows(self, animator: Animator) -> Ints: ...


class _Sensors(NamedTuple):
    origins: Floats
    rotations: Floats
    ranges: Floats
    environments: Ints
    ignored: Ints


class _Hits(NamedTuple):
    distances: Floats
    details: tuple[Ints, Ints, Floats] | None
    """Characters, parts and normals."""


@dataclass(frozen=True, eq=False)
class Scan:
    """The first thing that each of R rays of B sensors met, in world space."""

    distances: Floats
    """(B, R) along the ray; infinite for a miss."""
    characters: Ints
    """(B, R) the agent whose hitbox it met; -1 for the level or a miss."""
    parts: Ints
    """(B, R) which of its hitboxes, or which triangle of the level; -1 for a miss."""
    normals: Floats
    """(B, R, 3) unit vectors on the side from which the ray came; zero for a miss."""
    _sensors: _Sensors = field(repr=False)
    _directions: Floats = field(repr=False)

    @property
    def hit(self) -> Bools:
        """(B, R) which rays met something."""
        return np.asarray(np.isfinite(self.distances))

    @cached_property
    def points(self) -> Floats:
        """(B, R, 3) on the surface; zero for a miss."""
        ways = quat_rotate(self._sensors.rotations[:, None], normalize(self._directions))
        hit = self.hit[..., None]
        ends = self._sensors.origins[:, None] + ways * np.where(hit, self.distances[..., None], 0)
        return np.where(hit, ends, 0)


@strict()
class RayCaster:
    """Casts rays at a level, and at the hitboxes of a `Crowd` or an `Animator`. Either may be None.

    `hitboxes` lists those that can be hit. By default capsules are fitted to every animator.
    """

    people: People | Animator | None
    level: Surface | None
    hitboxes: tuple[Hitboxes, ...]

    def __init__(
        self,
        people: People | Animator | None,
        level: Level | Surface | None = None,
        *,
        hitboxes: Hitboxes | Iterable[Hitboxes] | None = None,
    ) -> None:
        if not (people is None or isinstance(people, Animator) or hasattr(people, "animators")):
            raise InvalidValueError(
                f"RayCaster takes a Crowd, an Animator or None, then a level, not {people!r:.60}"
            )
        animators = (
            (people,) if isinstance(people, Animator) else people.animators if people else ()
        )
        if people is not None and not animators:
            raise InvalidValueError("this crowd has no characters to hit; give it an animator")
        if hitboxes is None:
            hitboxes = map(Hitboxes, animators)
        self.hitboxes = tuple(hitboxes) if isinstance(hitboxes, Iterable) else (hitboxes,)
        for each in self.hitboxes:
            if not isinstance(each, Hitboxes) or each.animator not in animators:
                raise InvalidValueError(f"{each!r:.60} are not the hitboxes of these people")
        self.people = people
        self.level = level if isinstance(level, Surface | None) else TriangleMesh(level)
        self._frames: dict[Hitboxes, tuple[NDArray[np.float32], _native.Outputs]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_frames": {}}

    def cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = math.inf,
        *,
        environments: ArrayLike | None = None,
        rotations: ArrayLike = IDENTITY,
        ignore: ArrayLike | None = None,
    ) -> Scan:
        """Cast R rays from each of B sensors, at `origins` (B, 3). It changes no state.

        `directions` are (B, R, 3), or (R, 3) for all, and are turned by the sensors' `rotations`.
        A sensor meets the level, and the people of its own environment but for the agent in
        `ignore`; with no `environments`, it meets them all. These and `max_distance` are one value,
        or one for each sensor. Only the characters that a ray passes near are posed.
        """
        sensors = _checked_sensors(origins, rotations, max_distance, environments, ignore)
        ways, shape = _checked_directions(directions, len(sensors.origins))
        characters, parts = np.empty(shape, np.int32), np.empty(shape, np.int32)
        distances, details = np.empty(shape), (characters, parts, np.empty((*shape, 3), np.float32))
        self._scan(sensors, ways, _Hits(distances, details))
        return Scan(distances, *details, sensors, ways)

    def ranges(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = math.inf,
        *,
        environments: ArrayLike | None = None,
        rotations: ArrayLike = IDENTITY,
        ignore: ArrayLike | None = None,
    ) -> NDArray[np.float32]:
        """(B, R) the distances of `cast` alone, which is quicker. A miss reads `max_distance`."""
        sensors = _checked_sensors(origins, rotations, max_distance, environments, ignore)
        ways, shape = _checked_directions(directions, len(sensors.origins))
        distances, ranges = np.empty(shape), np.empty(shape, np.float32)
        self._scan(sensors, ways, _Hits(distances, None)).write_ranges(distances, ranges)
        return ranges

    def _scan(self, sensors: _Sensors, ways: NDArray[np.float64], hits: _Hits) -> _native.Scan:
        ground = None if self.level is None else native_ground(self.level)
        scan = _native.Scan(sensors, ways, ground, hits)
        crowd = None if isinstance(self.people, Animator) else self.people
        homes = None if crowd is None else crowd.environment
        for each in self.hitboxes:
            if crowd is None or homes is None:
                count = each.animator.count
                self._meet(scan, hits, each, np.arange(count), np.full(count, _EVERYWHERE))
            else:
                agents = crowd.rows(each.animator)
                self._meet(scan, hits, each, agents, homes[agents])
        return scan

    def _meet(
        self, scan: _native.Scan, hits: _Hits, hitboxes: Hitboxes, agents: Ints, homes: Ints
    ) -> None:
        core, layout = core_of(hitboxes.animator), layout_of(hitboxes)
        agents, homes = np.asarray(agents, np.int64), np.asarray(homes, np.int64)
        with core.guard:
            state = core.state
            reaches = np.ascontiguousarray(layout.reaches(core, state), np.float64)
            near = scan.find_near(hits, state.columns, reaches, homes, agents)
            if not len(near):
                return
            if hitboxes not in self._frames or len(self._frames[hitboxes][0]) != state.count:
                # Rows that no ray has come near are never written, and so take no memory.
                frames = np.empty((state.count, len(layout.joints), 3, 4), np.float32)
                offsets = layout.unscaling[:, :3].reshape(-1, 12).tolist()
                sockets = [*zip(layout.joints, offsets, strict=True)]
                outputs = _native.Outputs({"palette": as_bytes(frames)}, state.count, sockets)
                self._frames[hitboxes] = frames, outputs
            frames, outputs = self._frames[hitboxes]
            stage = core.stack.stage(state).native
            core.binding.native.run(state.native, stage, None, outputs, near)
            scan.meet(hits, layout.solids, state.columns, frames, agents)


def lidar_pattern(
    rays: int = 360, fov: float = 360.0, elevations: Sequence[float] = (0.0,)
) -> Floats:
    """(len(elevations) * rays, 3) unit directions for a sensor that faces +Z, with +Y up.

    Each ring sweeps `fov` degrees from right to left, at its elevation in degrees. One ring is a 2D
    lidar, and several are a 3D one. A whole turn starts straight behind, and does not repeat it.
    """
    count, half = whole_number(rays, "rays", minimum=1), math.radians(bounded(fov, "fov", 360)) / 2
    rises = np.radians(checked(elevations, "elevations", ("E",)))[:, None]
    if not len(rises) or (np.abs(rises) > math.pi / 2).any():
        raise InvalidValueError("elevations are one or more angles from -90 to 90 degrees")
    turns = np.linspace(-half, half, count, endpoint=fov < 360) if count > 1 else np.zeros(1)
    parts = np.cos(rises) * np.sin(turns), np.sin(rises) + 0 * turns, np.cos(rises) * np.cos(turns)
    return np.stack(parts, -1).reshape(-1, 3)


def _checked_sensors(
    origins: ArrayLike,
    rotations: ArrayLike,
    max_distance: ArrayLike,
    environments: ArrayLike | None,
    ignore: ArrayLike | None,
) -> _Sensors:
    starts = checked(origins, "origins", ("B", 3)).copy()

    def each(value: ArrayLike, what: str, dtype: DTypeLike, *shape: int) -> NDArray[Any]:
        array = checked(value, what, dtype=dtype)
        if array.shape in (shape, (len(starts), *shape)):
            return np.full((len(starts), *shape), array)
        if array.ndim and array.shape[1:] == shape:
            first = min(len(array), len(starts))
            fault = f"sensor {first} has none" if first < len(starts) else "no sensor has"
            fault += f" {what[:-1]} {array[first].tolist()}" if first < len(array) else ""
            raise InvalidValueError(f"{len(starts)} origins and {len(array)} {what}: {fault}")
        raise InvalidValueError(
            f"{what} must have shape {shape} or {(len(starts), *shape)}, not {array.shape}"
        )

    if np.asarray(max_distance).dtype.kind == "f":
        max_distance = np.minimum(max_distance, np.float64(1e100))
    if ((ranges := each(max_distance, "max_distances", np.float64)) < 0).any():
        raise InvalidValueError("max_distance cannot be negative")
    homes = each(_EVERYWHERE if environments is None else environments, "environments", np.int64)
    if (homes < _EVERYWHERE).any():
        raise InvalidValueError(f"there is no environment {homes.min()}; -1 stands for them all")
    turns = direction(each(rotations, "rotations", np.float64, 4), "a sensor's rotation", None)
    ignored = each(-1 if ignore is None else ignore, "ignores", np.int64)
    return _Sensors(starts, turns, ranges, homes, ignored)


def _checked_directions(
    directions: ArrayLike, sensors: int
) -> tuple[NDArray[np.float64], tuple[int, int]]:
    """A copy, and (B, R). The core checks the values, and names the sensor at fault."""
    try:
        ways = np.array(directions, np.float64, order="C")
    except (TypeError, ValueError):
        raise InvalidValueError(f"directions must be numbers, not {directions!r:.60}") from None
    if ways.ndim < 2 or ways.shape[-1] != 3 or ways.shape[:-2] not in ((), (sensors,)):
        raise InvalidValueError(
            f"directions must have shape (R, 3) or ({sensors}, R, 3), not {ways.shape}"
        )
    rays = sensors * ways.shape[-2]
    check_fits(rays * _RAY_BYTES, f"{rays:,} rays")
    return ways, (sensors, ways.shape[-2])
