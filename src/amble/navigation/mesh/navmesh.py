"""The baked walkable surface of a level."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from pkgutil import resolve_name
from typing import Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike, NDArray

from amble.assets.triangles import Level
from amble.errors import AmbleError, FormatError, InvalidValueError
from amble.navigation.mesh import artifact
from amble.navigation.mesh.bake import bake
from amble.navigation.mesh.core import Baked, MeshCore
from amble.navigation.mesh.grid import cells_for, checked_bounds
from amble.navigation.mesh.inputs import (
    AgentProfile,
    Link,
    PathSample,
    Point,
    all_of,
    describe,
    in_range,
)
from amble.navigation.mesh.islands import Islands, join_islands
from amble.navigation.mesh.paths import OffMeshError, Path, Paths, PathStatus
from amble.navigation.mesh.scatter import scatter, spaced
from amble.navigation.mesh.volumes import Area, Obstacle
from amble.support.arrays import Bools, Floats, Ints, checked, number, read_only, whole_number
from amble.support.attributes import strict
from amble.support.files import PathLike, read_bytes, write_bytes
from amble.support.memory import check_fits

_NOWHERE = (0.0, 0.0, 0.0)
# What a route of a few bends takes, in the native core and in the arrays that come back.
_BYTES_PER_ROUTE = 1500


@strict()
class NavMesh:
    """Where an agent's centre can be, and the links between its parts. Immutable.

    Get one from `bake` or `load`. Points are in world space. Queries take one point (3,) or many
    (N, 3), and tell overlapping floors apart by its height.
    """

    _core: MeshCore

    def __init__(self, *_: object, **__: object) -> None:
        raise InvalidValueError("get a mesh from NavMesh.bake(level) or NavMesh.load(path)")

    @classmethod
    def _of(cls, baked: Baked, obstacles: tuple[Obstacle, ...]) -> Self:
        mesh = cls.__new__(cls)
        vars(mesh)["_core"] = MeshCore(baked, obstacles)
        return mesh

    @classmethod
    def _freshly(cls, baked: Baked, obstacles: tuple[Obstacle, ...]) -> Self:
        mesh = cls._of(baked, obstacles)
        if not mesh.polygon_count:
            raise InvalidValueError("nothing is walkable: the obstacles cover every floor")
        return mesh

    @classmethod
    def bake(
        cls,
        level: Level,
        profile: AgentProfile = AgentProfile(),  # noqa: B008 (it is immutable)
        *,
        cell_size: float | None = None,
        cell_height: float | None = None,
        links: Iterable[Link] = (),
        obstacles: Iterable[Obstacle] = (),
        areas: Iterable[Area] = (),
        bounds: ArrayLike | None = None,
        samples: Iterable[PathSample] = (),
        source_scene: str | None = None,
        source_fingerprint: str | None = None,
    ) -> Self:
        """Bake a model's rigid parts, or `(vertices, triangles)`. Equal inputs give equal bytes.

        `bounds` is `(low corner, high corner)`. The last three arguments are only recorded.
        """
        if not isinstance(profile, AgentProfile):
            raise InvalidValueError(f"profile must be an AgentProfile, not {profile!r:.60}")
        cell_size, cell_height, precision = cells_for(profile, cell_size, cell_height)
        record = artifact.Record(
            generator=artifact.GENERATOR,
            source_scene=_source(source_scene),
            source_fingerprint=_source(source_fingerprint),
            profile=profile,
            cell_size=cell_size,
            cell_height=cell_height,
            precision=precision,
            bounds=(_NOWHERE, _NOWHERE) if bounds is None else checked_bounds(bounds),
            bounded=bounds is not None,
            origin=_NOWHERE,
            links=all_of(Link, links, "links"),
            areas=all_of(Area, areas, "areas"),
            samples=all_of(PathSample, samples, "samples"),
        )
        carved = all_of(Obstacle, obstacles, "obstacles")
        return cls._freshly(bake(level, record), carved)

    def rebake(
        self,
        level: Level,
        region: ArrayLike | None = None,
        *,
        links: Iterable[Link] | None = None,
        obstacles: Iterable[Obstacle] | None = None,
        areas: Iterable[Area] | None = None,
        samples: Iterable[PathSample] | None = None,
        source_fingerprint: str | None = None,
    ) -> Self:
        """What `bake` would give for an edited level, from only the tiles that have changed.

        `region` is `(low corner, high corner)` of all that was added, moved or taken away; by
        default every tile is compared. The settings stay, and so does each list that is not given.
        """
        old = self._core.record
        record = replace(
            old,
            source_fingerprint=_source(source_fingerprint),
            links=old.links if links is None else all_of(Link, links, "links"),
            areas=old.areas if areas is None else all_of(Area, areas, "areas"),
            samples=old.samples if samples is None else all_of(PathSample, samples, "samples"),
        )
        carved = self.obstacles if obstacles is None else all_of(Obstacle, obstacles, "obstacles")
        changed = None if region is None else checked_bounds(region)
        return self._freshly(bake(level, record, self._core.baked, changed), carved)

    def carve(self, obstacles: Iterable[Obstacle]) -> Self:
        """This mesh with more obstacles cut out of it. It shares all that they do not touch."""
        core = self._core
        return self._of(core.baked, core.obstacles + all_of(Obstacle, obstacles, "obstacles"))

    def uncarved(self) -> Self:
        """This mesh with none of its `obstacles`."""
        return self._of(self._core.baked, ())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The mesh that `to_bytes` gave. Damage, or an incompatible generator, raises."""
        record, sections = artifact.decode(data)
        try:
            baked = Baked(record, sections)
            baked.attach_links()
            mesh = cls._of(baked, tuple(map(Obstacle, record.obstacles)))
        except (FormatError, InvalidValueError) as error:
            raise artifact.damaged(str(error)) from None
        found = mesh.polygon_count, mesh.islands, mesh.effective_islands
        if found != (record.polygon_count, record.islands, record.effective_islands):
            raise artifact.damaged("its polygon count or its islands do not match its mesh")
        return mesh

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a file that `save` wrote."""
        data = read_bytes(path)
        try:
            return cls.from_bytes(data)
        except FormatError as error:
            raise FormatError(f"{path}: {error}") from None

    def to_bytes(self) -> bytes:
        """The contents of the mesh's file."""
        record = replace(
            self._core.record,
            obstacles=tuple(each.points.tolist() for each in self.obstacles),
            polygon_count=self.polygon_count,
            islands=self.islands,
            effective_islands=self.effective_islands,
        )
        return artifact.encode(record, self._core.baked.sections)

    def save(self, path: PathLike) -> None:
        """Write a `.navmesh` file. A failure leaves what was there."""
        write_bytes(path, self.to_bytes())

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return type(self).from_bytes, (self.to_bytes(),)

    def _repr_html_(self) -> str:
        return str(resolve_name("amble.adapters.notebook:navmesh_html")(self))

    def __repr__(self) -> str:
        return (
            f"<NavMesh of {self.area:,.0f} m2: {self.polygon_count} polygons, "
            f"{len(self.islands)} islands, {len(self.links)} links>"
        )

    @property
    def area(self) -> float:
        """Square metres in plan view, with every storey counted."""
        return sum(self.islands.areas)

    @property
    def profile(self) -> AgentProfile:
        return self._core.record.profile

    @property
    def cell_size(self) -> float:
        """A cell's side, seen from above."""
        return self._core.record.cell_size

    @property
    def cell_height(self) -> float:
        """How far the surface floats above the floor."""
        return self._core.record.cell_height

    @property
    def bounds(self) -> tuple[Point, Point]:
        """The low and high corners of the box that was baked."""
        return self._core.record.bounds

    @property
    def links(self) -> tuple[Link, ...]:
        """Those that were given, and then those that the bake generated."""
        return self._core.baked.links

    @property
    def obstacles(self) -> tuple[Obstacle, ...]:
        """Those that are carved out of it."""
        return self._core.obstacles

    @property
    def areas(self) -> tuple[Area, ...]:
        return self._core.record.areas

    @property
    def generator(self) -> str:
        """What baked the mesh, with its libraries' versions."""
        return self._core.record.generator

    @property
    def source_scene(self) -> str | None:
        """The scene that it was baked from, if any."""
        return self._core.record.source_scene

    @property
    def source_fingerprint(self) -> str | None:
        """Of that scene's level at the time. Another one means that the mesh is stale."""
        return self._core.record.source_fingerprint

    @property
    def samples(self) -> tuple[PathSample, ...]:
        """The routes that were expected of it."""
        return self._core.record.samples

    @cached_property
    def polygon_count(self) -> int:
        return self._core.native.polygon_count()

    @cached_property
    def islands(self) -> Islands:
        """The parts that cannot be walked between."""
        return join_islands(self._core.native.island_areas(), ())

    @cached_property
    def effective_islands(self) -> Islands:
        """The same once links join them, whichever way they lead."""
        return join_islands(self._core.native.island_areas(), self._core.native.linked_islands())

    @cached_property
    def _surface(self) -> tuple[Floats, Ints, Ints]:
        corners, islands, areas = self._core.native.surface()
        return read_only(corners.reshape(-1, 3, 3)), read_only(islands), areas

    @property
    def triangles(self) -> Floats:
        """(T, 3, 3) the corners of the surface's triangles, counter-clockwise from above."""
        return self._surface[0]

    @property
    def triangle_islands(self) -> Ints:
        """(T,) each triangle's index in `islands`."""
        return self._surface[1]

    @property
    def triangle_areas(self) -> NDArray[np.str_]:
        """(T,) the name of each triangle's area, which is empty for plain floor."""
        return np.array(self._core.area_names)[self._surface[2]]

    @cached_property
    def outline(self) -> Floats:
        """(K, 2, 3) segments along the surface's edge: by walls, ledges and obstacles."""
        return read_only(self._core.native.outline().reshape(-1, 2, 3))

    def path(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        *,
        exclude: str | Iterable[str] = (),
        costs: Mapping[str, float] | None = None,
    ) -> Path | None:
        """The cheapest route, or None if there is none. An end off the mesh raises `OffMeshError`.

        It takes no link whose tag is in `exclude`, and enters no area whose name is. `costs`
        gives areas, by name, other costs than their own.
        """
        ends = checked(start, "start", (3,)), checked(goal, "goal", (3,))
        paths = self.paths(*ends, exclude=exclude, costs=costs)
        match paths.status.item():
            case PathStatus.START_OFF_MESH:
                raise self._off_mesh("the start", ends[0])
            case PathStatus.GOAL_OFF_MESH:
                raise self._off_mesh("the goal", ends[1])
            case PathStatus.GAVE_UP:
                raise AmbleError(
                    f"a route leads from {describe(ends[0])} to {describe(ends[1])}, but the "
                    "search gave up before finding it; please report this"
                )
        return paths[0]

    def paths(
        self,
        starts: ArrayLike,
        goals: ArrayLike,
        *,
        exclude: str | Iterable[str] = (),
        costs: Mapping[str, float] | None = None,
    ) -> Paths:
        """Many routes, on every thread. Either argument may be one point that all share.

        Routes to one goal share a search.
        """
        first, second = _pairs(starts, goals)
        check_fits(_BYTES_PER_ROUTE * first.size // 3, "the routes")
        routes = self._core.native.routes(first, second, self._core.rules(exclude, costs))
        return Paths(routes, self.links)

    def distances(
        self,
        starts: ArrayLike,
        goals: ArrayLike,
        *,
        exclude: str | Iterable[str] = (),
        costs: Mapping[str, float] | None = None,
    ) -> Floats:
        """The `lengths` of `paths` alone, which is quicker. Infinite where there is no route."""
        return self._core.native.distances(*_pairs(starts, goals), self._core.rules(exclude, costs))

    def nearest(
        self,
        points: ArrayLike,
        *,
        reachable_from: ArrayLike | None = None,
        exclude: str | Iterable[str] = (),
    ) -> Floats:
        """The nearest point of the surface to each point, however far away.

        With `reachable_from`, the nearest that a route leads to from there, with `exclude` as in
        `path`. NaN if obstacles cover the whole mesh.
        """
        native, rules = self._core.native, self._core.rules(exclude)
        if reachable_from is None:
            if exclude:
                raise InvalidValueError("exclude needs reachable_from, where the routes start")
            given = _points(points, "points")
            return native.nearest(given).reshape(given.shape)
        starts, given = _pairs(reachable_from, points)
        found = native.nearest_reachable(starts, given, rules)
        for start in starts.reshape(-1, 3)[np.isnan(found[:, 0])]:
            raise self._off_mesh("reachable_from", start)
        return found.reshape(given.shape)

    def area_at(self, points: ArrayLike) -> NDArray[np.str_]:
        """The name of each point's area: empty on plain floor, and off the mesh."""
        given = _points(points, "points")
        numbers = self._core.native.areas(given).reshape(given.shape[:-1])
        return np.array(self._core.area_names)[numbers]

    def height(self, points: ArrayLike) -> Floats:
        """The y of the level's own floor at each point, or NaN off the mesh.

        The mesh's surface floats about `cell_height` above that floor, and smooths its steps.
        """
        given = _points(points, "points")
        return self._core.native.heights(given).reshape(given.shape[:-1])[()]

    def island_at(self, points: ArrayLike) -> Ints:
        """Each point's index in `islands`, or -1 off the mesh."""
        given = _points(points, "points")
        return self._core.native.islands(given).reshape(given.shape[:-1])[()]

    def can_walk(self, starts: ArrayLike, goals: ArrayLike) -> Bools:
        """Whether the straight line in plan view stays on the mesh and ends on the goal's floor."""
        first, second = _pairs(starts, goals)
        return self._core.native.can_walk(first, second).reshape(first.shape[:-1])[()]

    def random_points(
        self, count: int, seed: int = 0, *, island: int | None = None, spacing: float = 0.0
    ) -> Floats:
        """(count, 3) points spread evenly over the surface, or over one of `islands`.

        No two are nearer than `spacing` metres. If that many do not fit, it raises.
        """
        corners = self.triangles
        if island is not None:
            if whole_number(island, "island") >= len(self.islands):
                raise InvalidValueError(f"no island {island}; the mesh has {len(self.islands)}")
            corners = corners[self.triangle_islands == island]
        if not len(corners):
            raise InvalidValueError("obstacles cover the whole mesh, so no point is on it")
        check_fits(200 * whole_number(count, "count"), f"{count:,} points")
        generator = np.random.default_rng(whole_number(seed, "seed"))

        def draw(size: int) -> Floats:
            # The triangles leave out the kerbs and crests that the surface goes over.
            return self._core.native.nearest(scatter(corners, size, generator))

        return (
            spaced(draw, count, spacing) if number(spacing, "spacing", minimum=0) else draw(count)
        )

    def _off_mesh(self, what: str, point: Floats) -> OffMeshError:
        return self._core.baked.off_mesh(self._core.native, what, point)


core_of: Callable[[NavMesh], MeshCore] = attrgetter("_core")


def _source(text: str | None) -> str | None:
    if not isinstance(text, str | None):
        raise InvalidValueError("source_scene and source_fingerprint must be text, or None")
    return text


def _points(value: ArrayLike, what: str) -> Floats:
    points = checked(value, what)
    if points.shape == (0,):
        return np.empty((0, 3))
    if points.ndim not in (1, 2) or points.shape[-1] != 3:
        raise InvalidValueError(f"{what} must have shape (3,) or (N, 3), not {points.shape}")
    return in_range(points, what)


def _pairs(starts: ArrayLike, goals: ArrayLike) -> tuple[Floats, Floats]:
    first, second = _points(starts, "starts"), _points(goals, "goals")
    if first.shape == second.shape:
        return first, second
    if first.ndim == second.ndim:
        raise InvalidValueError(f"there are {len(first)} starts but {len(second)} goals")
    first, second = np.broadcast_arrays(first, second)
    return first.copy(), second.copy()
