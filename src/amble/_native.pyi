"""The Rust core. Private: the packages above it check arguments and give the public names."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Self, TypeAlias, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Buffer, disjoint_base

from amble.assets.skinning.vertices import BoundMesh
from amble.assets.tracks import Interpolation, Track
from amble.formats.fbx.contents import Contents
from amble.navigation import Link
from amble.navigation.crowd.crossings import Timing
from amble.runtime.binding import BoundLayer, BoundLeaf
from amble.runtime.collision.rays import Rays
from amble.runtime.collision.shapes import Solid
from amble.support.arrays import Ints

# system

def thread_count() -> int: ...
def simd_level() -> str: ...
def checksum(data: Buffer) -> int: ...
def largest(array: NDArray[Any]) -> float | None: ...

# meshopt

def decode_meshopt(
    data: Buffer, count: int, stride: int, mode: str, filter: str
) -> NDArray[np.uint32]: ...

# simplify

def simplify_mesh(
    positions: NDArray[np.float32],
    triangles: NDArray[np.uint32],
    attributes: NDArray[np.float32],
    weights: Sequence[float],
    seams: NDArray[np.bool_],
    target: int,
) -> NDArray[np.uint32]: ...
def remesh(
    positions: NDArray[np.float32], triangles: NDArray[np.uint32], resolution: int
) -> NDArray[np.float32]: ...
def build_clusters(
    positions: NDArray[Any], triangles: NDArray[Any], max_vertices: int, max_triangles: int
) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]: ...

@final
class NearestTriangles:
    def __new__(cls, positions: NDArray[Any], triangles: NDArray[Any]) -> Self: ...
    def find(self, points: NDArray[Any]) -> tuple[NDArray[np.uint32], NDArray[np.float32]]: ...

# fbx

def read_fbx(data: bytes) -> Contents: ...

# polygons

def solve_block_tridiagonal(
    diagonal: NDArray[np.float64], upper: NDArray[np.float64], right: NDArray[np.float64]
) -> NDArray[np.float64]: ...
def sin_cos(radians: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
def triangulate_polygons(
    corners: NDArray[np.floating], sizes: NDArray[np.integer]
) -> NDArray[np.int64]:
    """Three indices into `corners` (C, 3) for each triangle of the polygons of `sizes` (P,)."""

# keys and rig

_Floats: TypeAlias = NDArray[np.floating]
_RestPose: TypeAlias = tuple[_Floats, _Floats, _Floats]
_Channel: TypeAlias = Literal["rotation", "translation", "scale", "curve"]

def build_keys(
    joints: Sequence[str], rest: _RestPose, tracks: Sequence[Track], duration: float | None
) -> Buffer: ...

@final
class Keys:
    def __new__(cls, data: Buffer) -> Self: ...
    def __getnewargs__(self) -> tuple[bytes]: ...
    @property
    def data(self) -> memoryview:
        """The blob, read-only."""
    @property
    def joint_count(self) -> int: ...
    @property
    def curve_count(self) -> int: ...
    @property
    def duration(self) -> float: ...
    @property
    def rate(self) -> float: ...
    def moving_joints(self) -> list[int]: ...
    def tracks(self) -> list[tuple[_Channel, int, _Floats, _Floats, Interpolation]]:
        """Each one's channel, joint or curve, times, values and interpolation."""
    def sample(self, times: _Floats) -> dict[str, _Floats]:
        """local_translations, local_rotations, local_scales and floats, a row for each time."""
    def reach(self, parents: Sequence[int], shell: float) -> tuple[float, float]:
        """The largest model-space coordinate of any joint's shell, and of any curve's value."""
    def compress(
        self, parents: Sequence[int], shell: float, bounds: tuple[float, float]
    ) -> tuple[Buffer, float, float] | None:
        """A blob within the bounds for joints and for curves, and its measured errors."""

@final
class Rig:
    def __new__(
        cls,
        parents: Sequence[int],
        rest: _RestPose,
        palette_joints: Sequence[int],
        inverse_binds: _Floats,
        morphs: Sequence[float],
        levels: Sequence[Sequence[bool]],
    ) -> Self: ...
    def pose(
        self, keys: Keys | None, routes: Sequence[tuple[int, int]], time: float
    ) -> dict[str, _Floats]:
        """The fields of a `Pose`."""
    def palettes(
        self, keys: Keys, routes: Sequence[tuple[int, int]], times: _Floats
    ) -> dict[str, _Floats]:
        """A clip's palette and morphs, with a row for each time."""

def deform(meshes: Sequence[BoundMesh], palettes: _Floats, morphs: _Floats, out: _Floats) -> bool:
    """Fill `out` (N, V, 3) from palettes (N, S, 3, 4) and morphs (N, M). False if it overflows."""

# bounds

def mix_rows(
    before: NDArray[np.float32],
    after: NDArray[np.float32],
    shares: NDArray[np.float64],
    out: NDArray[np.float32],
) -> None: ...
def copy_bytes(target: NDArray[np.uint8], source: NDArray[np.uint8]) -> None: ...
def instance_records(
    records: NDArray[np.uint32],
    placement: NDArray[Any] | tuple[NDArray[Any], NDArray[Any], NDArray[Any]],
    stamps: NDArray[np.uint32],
    ids: NDArray[Any],
    tints: NDArray[Any],
) -> None: ...
def posed_boxes(
    palettes: NDArray[np.float32], boxes: NDArray[np.float32]
) -> NDArray[np.float32]: ...

# navigation

NAVIGATION_LIBRARIES: str
_Rows: TypeAlias = NDArray[np.integer]

_Columns: TypeAlias = Mapping[str, NDArray[np.generic]]
_Shapes: TypeAlias = dict[int | None, list[NDArray[np.floating]]]  # Obstacles, by environment.

@type_check_only
class CrowdParameters(TypedDict):
    floats: dict[str, int]  # Each float parameter's index.
    link_flags: dict[int, int]  # By link, the index of the bool that is named for its tag.

@final
class SavedAgents:
    def environments(self) -> list[int]: ...

@final
class Crowd:
    def __new__(
        cls,
        mesh: NavMesh,
        rules: Rules,
        speeds: Sequence[float],
        limits: dict[str, float],
        walking: dict[str, float] | None,
    ) -> Self: ...
    def set_mesh(
        self,
        mesh: NavMesh,
        rules: Rules,
        speeds: Sequence[float],
        areas: Sequence[int | None],
        shapes: _Shapes,
    ) -> None: ...
    def carve(self, shapes: _Shapes) -> None: ...
    def __len__(self) -> int: ...
    def resize(self, count: int) -> None: ...
    def set_rules(self, rules: Rules) -> None: ...
    def set_costs(self, chosen: _Rows, costs: Sequence[float], forbidding: bool) -> None: ...
    def reset(self, chosen: _Rows) -> None: ...
    def keep(self, chosen: _Rows) -> None: ...
    def remove(self, chosen: _Rows) -> None: ...
    def place(self, chosen: _Rows, positions: _Floats) -> None: ...
    def turn(self, chosen: _Rows, ways: _Floats) -> None: ...
    def face(self, chosen: _Rows, points: _Floats | None) -> None: ...
    def go_to(self, chosen: _Rows, goals: _Floats, ranges: _Floats, nearest: bool) -> None: ...
    def stop(self, chosen: _Rows) -> None: ...
    def route(self, chosen: _Rows) -> NDArray[np.float64]: ...
    def go_to_any(self, chosen: _Rows, exits: _Floats) -> int | None: ...
    def tune(self, limits: dict[str, float], walking: dict[str, float] | None) -> None: ...
    def checkpoint(self) -> None: ...
    def rollback(self) -> None: ...
    def read_characters(
        self, owned: _Rows, seen: _Rows, columns: _Columns, only: _Rows | None
    ) -> bool: ...
    def scatter_phases(
        self, owned: _Rows, phases: tuple[NDArray[Any], ...], entering: _Rows | None
    ) -> None: ...
    def show_characters(self, owned: _Rows, columns: _Columns, only: _Rows) -> None: ...
    def read_travel(
        self, owned: _Rows, columns: _Columns, leads: bool, warping: NDArray[np.bool_]
    ) -> None: ...
    def write_characters(
        self, owned: _Rows, columns: _Columns, parameters: CrowdParameters | None
    ) -> None: ...
    def set(self, name: str, chosen: _Rows, values: _Floats) -> None: ...
    def column(self, name: str, chosen: _Rows | None = None) -> NDArray[np.float64]: ...
    def set_timings(self, animator: int, timings: dict[int, Timing]) -> None: ...
    def step(self, dt: float, owners: _Rows, guests: _Floats) -> list[list[int]]: ...
    def snapshot(self, chosen: _Rows) -> bytes: ...
    def read(
        self, bytes: bytes, count: int, layout: tuple[int, bool], rules: Rules, shapes: _Shapes
    ) -> SavedAgents: ...
    def replace(self, saved: SavedAgents) -> None: ...
    def copy_from(
        self, saved: SavedAgents, sources: Sequence[int], chosen: _Rows, environments: Sequence[int]
    ) -> None: ...

@type_check_only
class MeshSections(TypedDict):
    """Little-endian arrays, which `MeshData` in the Rust core describes."""

    tiles: bytes
    vertices: bytes
    polygons: bytes
    corners: bytes
    surface: bytes
    ground: bytes

@type_check_only
class Routes(TypedDict):
    status: NDArray[np.uint8]
    lengths: NDArray[np.float64]
    costs: NDArray[np.float64]
    ends: NDArray[np.int64]  # Where each route's `points` end.
    points: NDArray[np.float64]
    links: dict[int, list[list[int]]]  # By route: each link's first point, and its index.

# Whether each link is open, and what a metre of each area costs.
Rules: TypeAlias = tuple[list[bool], list[float]]

def convex_hull_2d(points: Sequence[Sequence[float]]) -> list[tuple[float, float]]: ...
def bake_navigation(
    triangles: _Floats,
    areas: bytes,
    settings: dict[str, object],
    earlier: MeshSections | None,
    changed: Sequence[Sequence[float]] | None,
    report: Callable[[float], object],
) -> MeshSections: ...

@final
class NavMesh:
    def __new__(
        cls,
        sections: MeshSections,
        origin: Sequence[float],
        tolerances: dict[str, float],
        volumes: Sequence[tuple[Sequence[Sequence[float]], int]],
    ) -> Self: ...
    def set_links(self, links: Sequence[Link]) -> None: ...
    def carve(self, obstacles: Sequence[bytes]) -> NavMesh: ...
    def leaps(
        self, level: _Floats, max_jump: float, max_drop: float
    ) -> list[tuple[list[float], list[float], bool]]: ...
    def polygon_count(self) -> int: ...
    def island_areas(self) -> list[float]: ...
    def linked_islands(self) -> list[list[int]]: ...
    def surface(self) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]: ...
    def outline(self) -> NDArray[np.float64]: ...
    def nearest_reachable(
        self, starts: _Floats, points: _Floats, rules: Rules
    ) -> NDArray[np.float64]: ...
    def areas(self, points: _Floats) -> NDArray[np.uint8]: ...
    def nearest(self, points: _Floats) -> NDArray[np.float64]: ...
    def islands(self, points: _Floats) -> NDArray[np.int64]: ...
    def heights(self, points: _Floats) -> NDArray[np.float64]: ...
    def can_walk(self, starts: _Floats, goals: _Floats) -> NDArray[np.bool_]: ...
    def distances(self, starts: _Floats, goals: _Floats, rules: Rules) -> NDArray[np.float64]: ...
    def routes(self, starts: _Floats, goals: _Floats, rules: Rules) -> Routes: ...

# envs

_Streams: TypeAlias = NDArray[np.uint64]

def drive_robots(robots: object, mesh: NavMesh, actions: _Floats, dt: float) -> None: ...
def turned(
    vectors: _Floats, angles: _Floats, origins: _Floats | None = None
) -> NDArray[np.float64]: ...
def seed_streams(streams: _Streams, worlds: _Rows, seeds: Sequence[int]) -> None: ...
def draw_numbers(streams: _Streams, worlds: _Rows, count: int) -> NDArray[np.float64]: ...
def draw_starts(
    regions: object, streams: _Streams, worlds: _Rows, homes: _Rows, people: int
) -> NDArray[np.float64]: ...
def draw_destinations(
    regions: object, streams: _Streams, homes: _Rows, positions: _Floats, people: _Rows
) -> NDArray[np.float64]: ...

# rays

@final
class Ground:
    @staticmethod
    def plane(point: Sequence[float], normal: Sequence[float]) -> Ground: ...
    @staticmethod
    def mesh(corners: _Floats) -> Ground: ...
    @staticmethod
    def group() -> Ground: ...
    def set(self, members: Sequence[tuple[Ground, Sequence[float], Sequence[float]]]) -> None: ...
    def cast(self, rays: Rays) -> _Hits: ...
    def sweep(self, rays: Rays, radii: _Floats, axes: _Floats) -> tuple[_Hits, _Floats]: ...

_Hits: TypeAlias = dict[str, NDArray[np.float64 | np.int64]]

@final
class Scan:
    def __new__(
        cls, sensors: object, directions: NDArray[np.float64], ground: Ground | None, hits: object
    ) -> Self: ...
    def find_near(
        self,
        hits: object,
        placements: Mapping[str, NDArray[Any]],
        reaches: NDArray[np.float64],
        environments: NDArray[np.int64],
        characters: NDArray[np.int64],
    ) -> NDArray[np.uintp]: ...
    def meet(
        self,
        hits: object,
        solids: Sequence[Solid],
        placements: Mapping[str, NDArray[Any]],
        frames: NDArray[np.float32],
        characters: NDArray[np.int64],
    ) -> None: ...
    def write_ranges(self, distances: _Floats, ranges: NDArray[np.float32]) -> None: ...

def cast_solids(
    solids: Sequence[Solid], matrices: _Floats, rays: Rays, radii: _Floats, ignored: Ints
) -> _Hits: ...
def sweep_solids(
    solids: Sequence[Solid], matrices: _Floats, blades: _Floats, radii: _Floats
) -> list[tuple[int, int, int, float, list[float]]]: ...
def near_rays(spheres: _Floats, rays: Rays, radii: _Floats, ignored: Ints) -> NDArray[np.bool_]: ...

# mover

@final
class Mover:
    def __new__(cls, level: Ground, settings: dict[str, float]) -> Self: ...
    def advance(
        self,
        states: NDArray[np.uint8],
        platforms: Sequence[tuple[int, Ground, Sequence[object]]],
        displacements: _Floats | None,
    ) -> None: ...

# modifiers

class _ColumnLayout(TypedDict):
    name: str
    shape: list[int]
    default: float
    memory: bool

@final
class Solver:
    def __new__(cls, kind: str, settings: dict[str, object], ground: Ground | None) -> Self: ...
    def columns(self) -> list[_ColumnLayout]: ...
    def ray_count(self) -> int: ...

@final
class Stage:
    def __new__(
        cls,
        rig: Rig,
        entries: Sequence[tuple[Solver, Sequence[tuple[str, int]]]],
        buffers: dict[str, NDArray[np.uint8]],
        count: int,
    ) -> Self: ...

# animator

_Bytes: TypeAlias = NDArray[np.uint8]

FROZEN_CAPACITY: int
FROZEN_SAMPLE: np.dtype[np.void]
LAYER_STATE: np.dtype[np.void]
MOVER_STATE: np.dtype[np.void]
FROZEN_VELOCITY: int
ONE_SHOT: np.dtype[np.void]
ONE_SHOT_STOPPED: int
SLOT_FLAGS: dict[str, int]
REPORT: np.dtype[np.void]
REPORT_KINDS: dict[str, int]

@disjoint_base
class Lock:
    def __new__(cls, what: str) -> Self: ...
    def __enter__(self) -> bool: ...
    def __exit__(self, _kind: object, _error: object, _traceback: object, /) -> None: ...
    def set_in_callback(self, value: bool) -> bool: ...
    def refuse_callback(self) -> None: ...

@final
class Transaction:
    def __new__(cls) -> Self: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, kind: object, _error: object, _traceback: object, /) -> None: ...
    def hold(self, lock: Lock) -> bool: ...
    def save(self, *parts: object) -> None: ...
    def save_within(self, part: object, scope: object) -> None: ...

def clip_table(keys: Keys) -> NDArray[np.uint32]: ...
def pose_tolerances(
    state: State, eye: Sequence[float] | None, allowed: float, size: float
) -> NDArray[np.float32]: ...

@final
class Plans:
    def __new__(
        cls,
        machine: Machine,
        state: State,
        tolerances: NDArray[np.float32] | None,
        level_errors: Sequence[float],
        from_host: NDArray[np.intp],
    ) -> Self: ...
    def __len__(self) -> int: ...
    def write(self, memory: NDArray[np.uint8]) -> None: ...

def choose_detail(
    state: State,
    to_clip: Sequence[float],
    size: float,
    quality: float,
    shares: Sequence[float],
    choices: Sequence[tuple[int, int]],
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Each character's level and interval, from a camera's matrix by rows."""

@final
class Schedule:
    """Which rows of one `Poses` are due, and at what level each was last posed."""

    def __new__(cls, count: int, last_level: int) -> Self: ...
    def advance(
        self, levels: NDArray[np.uint8], intervals: NDArray[np.uint8], cuts: NDArray[np.uint32]
    ) -> bool:
        """Start a frame, and say whether every row is due."""
    def due(self) -> NDArray[np.uint32]:
        """The rows to pose in this frame."""
    def everyone(self) -> Schedule:
        """A copy in which every row is due, at the level at which it was last posed."""

@final
class State:
    def __new__(cls, buffers: dict[str, _Bytes], capacity: int, count: int) -> Self: ...
    def checkpoint(self, machine: Machine | None = None) -> None: ...
    def rollback(self) -> None: ...
    def copy_from(self, source: State) -> None: ...

@final
class Outputs:
    def __new__(
        cls,
        buffers: dict[str, _Bytes],
        count: int,
        sockets: Sequence[tuple[int, list[float]]] = ...,
    ) -> Self: ...

MATCH_HORIZONS: list[float]
MATCH_CELLS: int

@final
class MotionDatabase:
    def __new__(
        cls,
        takes: Sequence[tuple[int, float, bool]],
        body: dict[str, object],
        path: _Floats,
        measures: _Floats,
        norms: _Floats,
        axes: _Floats,
        tags: NDArray[np.uint32],
    ) -> Self: ...
    def search(
        self, queries: _Floats, cared: int, wanted: NDArray[np.uint32]
    ) -> tuple[NDArray[np.int64], _Floats]: ...

@final
class Machine:
    def __new__(
        cls,
        rig: Rig,
        program: dict[str, object],
        parameter_count: int,
        float_count: int,
        bound_leaves: Sequence[BoundLeaf],
        layers: Sequence[BoundLayer],
        root: Mapping[str, int],
    ) -> Self: ...
    def initial_layers(self) -> bytes: ...
    def step(self, state: State, dt: float) -> bytes | None: ...
    def command(
        self,
        state: State,
        layer: int,
        command: Mapping[str, Mapping[str, float]],
        rows: _Rows,
        times: _Floats,
    ) -> bytes | None: ...
    def evaluate(
        self,
        live: State | None,
        kept: State,
        outputs: Outputs,
        schedule: Schedule | None,
        stage: Stage | None = None,
    ) -> None: ...
    def run(
        self,
        state: State,
        stage: Stage,
        dt: float | None,
        outputs: Outputs | None,
        rows: NDArray[np.uintp] | None = None,
    ) -> None: ...
    def first_invalid(self, state: State) -> int | None: ...
