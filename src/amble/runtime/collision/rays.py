"""Batches of rays, what they hit, and the surfaces."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from amble import _native
from amble.assets.triangles import Level, level_triangles
from amble.errors import InvalidValueError
from amble.runtime.state.rows import spread
from amble.support.arrays import Bools, Floats, Ints, checked
from amble.support.attributes import strict

PAIRS_A_CALL = 50_000_000
"""How many pairs of a ray and a character the core tests in a fraction of a second."""


@dataclass(frozen=True, eq=False)
class Hits:
    """The first thing that each of K rays met, in world space."""

    distances: Floats
    """(K,) along the ray; infinite for a miss."""
    points: Floats
    """(K, 3) on the surface; zero for a miss."""
    normals: Floats
    """(K, 3) unit vectors on the side from which the ray came; zero for a miss."""
    parts: Ints
    """(K,) which triangle or hitbox; -1 for a miss."""
    characters: Ints
    """(K,) whose hitbox; -1 if nobody's."""
    _names: tuple[str, ...] = field(default=(), repr=False)

    @property
    def hitboxes(self) -> NDArray[np.object_]:
        """(K,) a hitbox's name, or None for anything else."""
        return np.array([*self._names, None], object)[np.where(self.characters < 0, -1, self.parts)]

    @property
    def hit(self) -> Bools:
        """(K,) which rays met something."""
        return np.asarray(np.isfinite(self.distances))


@dataclass(frozen=True, eq=False)
class Rays:
    """K rays in world space: origins (K, 3), unit directions (K, 3) and lengths (K,)."""

    origins: Floats
    directions: Floats
    lengths: Floats

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, chosen: slice | Bools) -> "Rays":
        return Rays(self.origins[chosen], self.directions[chosen], self.lengths[chosen])

    def hits(self, runs: list[dict[str, NDArray[Any]]], radii: ArrayLike = 0.0) -> Hits:
        """From what the core returned for each run of the rays."""
        found = {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
        distances, normals = found["distances"], found["normals"].reshape(-1, 3)
        hit = np.isfinite(distances)[:, None]
        centres = self.origins + self.directions * np.where(hit, distances[:, None], 0)
        # A sphere that touches from the start has no one point of contact; its centre stands in.
        points = np.where(
            hit, centres - normals * (np.asarray(radii) * (distances > 0))[:, None], 0
        )
        return Hits(distances, points, normals, found["parts"], found["characters"])


def per_ray(value: ArrayLike, what: str, count: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """(K,) from one number, or one for each ray."""
    array = checked(value, what, dtype=dtype)
    if array.shape not in ((), (count,)):
        raise InvalidValueError(f"{what} must be a number or ({count},), not {array.shape}")
    return np.full(count, array)


def radii_of(radius: ArrayLike, count: int) -> Floats:
    """(K,) from one radius, or one for each ray."""
    if ((radii := per_ray(radius, "radius", count)) < 0).any():
        raise InvalidValueError("radius cannot be negative")
    return radii


def direction(value: ArrayLike, what: str, shape: tuple[int | str, ...] | None = (3,)) -> Floats:
    """`value` as unit vectors along its last axis."""
    array = checked(value, what, shape)
    # NumPy reduces far more quickly along the first axis than along a short last one.
    parts = np.ascontiguousarray(array.T)
    if not (largest := abs(parts).max(0)).all():
        raise InvalidValueError(f"{what} cannot be zero")
    parts = parts / largest
    return np.ascontiguousarray((parts / np.sqrt((parts * parts).sum(0))).T)


def rays(origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike = math.inf) -> Rays:
    """Checked rays. One origin, direction or length serves all of them."""
    starts, ways = checked(origins, "origins"), checked(directions, "directions")
    counts = {len(each) for each in (starts, ways) if each.ndim == 2}
    if len(counts) > 1 or any(each.ndim > 2 or each.shape[-1:] != (3,) for each in (starts, ways)):
        raise InvalidValueError(
            f"origins and directions must have shape (3,) or (K, 3), not {starts.shape} "
            f"and {ways.shape}"
        )
    if np.asarray(max_distance).dtype.kind == "f":
        max_distance = np.minimum(max_distance, np.float64(1e300))
    shape, ways = (max(counts, default=1), 3), direction(ways, "a ray's direction", None)
    if ((lengths := per_ray(max_distance, "max_distance", shape[0])) < 0).any():
        raise InvalidValueError("max_distance cannot be negative")
    return Rays(np.full(shape, starts), np.full(shape, ways), lengths)


def slices(count: int, most: int) -> list[slice]:
    """At least one run of up to `most` of `count` items. Ctrl-C is heard between the runs."""
    most = max(most, 1)
    return [slice(first, first + most) for first in range(0, max(count, 1), most)]


@strict()
class Surface:
    """A ground that the core casts rays at without Python. Both of its sides are solid."""

    _native: _native.Ground

    def cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = math.inf,
        *,
        radius: ArrayLike = 0.0,
        axis: ArrayLike | None = None,
    ) -> Hits:
        """Where rays meet it. `origins` and `directions` are (3,) or (K, 3), in world space.

        With a `radius` each is a swept sphere. With an `axis` too, (3,) or (K, 3), it is a swept
        capsule from its origin to its origin plus that. One that touches from the start hits at 0.
        """
        batch = rays(origins, directions, max_distance)
        radii = radii_of(radius, len(batch))
        if axis is None and not radii.any():
            return batch.hits([self._native.cast(batch[i]) for i in slices(len(batch), 200_000)])
        given = spread((0, 0, 0) if axis is None else axis, "axis", slice(None), len(batch), (3,))
        axes = np.full((len(batch), 3), given)
        runs = [self._native.sweep(batch[i], radii[i], axes[i]) for i in slices(len(batch), 20_000)]
        hits, points = zip(*runs, strict=True)
        return replace(batch.hits(list(hits)), points=np.concatenate(points).reshape(-1, 3))


class Plane(Surface):
    """An endless plane through `point`."""

    def __init__(self, point: ArrayLike = (0, 0, 0), normal: ArrayLike = (0, 1, 0)) -> None:
        self._given = checked(point, "point", (3,)).tolist(), direction(normal, "normal").tolist()
        self._native = _native.Ground.plane(*self._given)

    def __reduce__(self) -> tuple[object, ...]:
        return Plane, self._given


class TriangleMesh(Surface):
    """A model's rigid parts at rest, `(vertices, triangles)`, or corners (F, 3, 3)."""

    def __init__(self, level: Level | Floats) -> None:
        if isinstance(level, np.ndarray):
            corners = checked(level, "corners", ("F", 3, 3))
            level = corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3)
        self._corners = np.ascontiguousarray(level_triangles(level))
        if abs(self._corners).max() > 1e15:
            raise InvalidValueError("the mesh's vertices must be within 1e15 of the origin")
        self._native = _native.Ground.mesh(self._corners)

    def __reduce__(self) -> tuple[object, ...]:
        return TriangleMesh, (self._corners,)


Member: TypeAlias = tuple[Surface, list[float], list[float]]
"""A surface, and its position and rotation."""


class SurfaceGroup(Surface):
    """Surfaces that their owner moves between steps. `Hits.parts` count within each."""

    def __init__(self, members: Iterable[Member] = ()) -> None:
        self._native = _native.Ground.group()
        self.arrange(members)

    def arrange(self, members: Iterable[Member]) -> None:
        """Replace what it holds."""
        self._members = list(members)
        self._native.set([(native_ground(each), at, turn) for each, at, turn in self._members])

    def __reduce__(self) -> tuple[object, ...]:
        return SurfaceGroup, (self._members,)


def surface_of(level: Level | Surface) -> Surface:
    """`level` itself if it is a `Plane` or a `TriangleMesh`, and otherwise a mesh of it."""
    return level if isinstance(level, Surface) else TriangleMesh(level)


native_ground: Callable[[Surface], _native.Ground] = attrgetter("_native")
Answer: TypeAlias = Hits | tuple[ArrayLike, ArrayLike]


class Ground(Protocol):
    """Anything that answers rays in batches."""

    def cast_ground(self, origins: Floats, directions: Floats, max_distances: Floats, /) -> Answer:
        """Distances (K,), infinite for a miss, and normals (K, 3), for K rays in world space."""


AnyGround: TypeAlias = Surface | Ground | Callable[[Floats, Floats, Floats], Answer]


def checked_ground(ground: AnyGround) -> AnyGround:
    """`ground`, if it is one."""
    if not isinstance(ground, Surface) and not callable(getattr(ground, "cast_ground", ground)):
        raise InvalidValueError(
            "a ground is a Plane, a TriangleMesh, a function of rays or an object with "
            f"cast_ground, not {ground!r:.60}; for a level, use TriangleMesh(level)"
        )
    return ground


def cast_in_python(ground: AnyGround, batch: Rays) -> tuple[Floats, Floats]:
    """The checked distances and normals of a user's ground. A hit outside a ray is a miss."""
    cast: Any = getattr(ground, "cast_ground", ground)
    answer, count = cast(batch.origins, batch.directions, batch.lengths.copy()), len(batch)
    distances, normals = np.empty(count), np.empty((count, 3))
    try:
        found, normals[:] = (
            (answer.distances, answer.normals) if isinstance(answer, Hits) else answer
        )
        distances[:] = np.reshape(found, count)
    except (TypeError, ValueError):
        raise InvalidValueError(
            f"a ground must return distances ({count},) and normals ({count}, 3), "
            f"not {answer!r:.60}"
        ) from None
    if np.isnan(distances).any():
        raise InvalidValueError("the ground returned a NaN distance; a miss is infinite")
    hit = (distances >= 0) & (distances <= batch.lengths)
    normals[hit], distances[~hit] = direction(normals[hit], "the ground's normal", None), np.inf
    return distances, normals
