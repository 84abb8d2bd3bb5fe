"""The Rust core. Private: the packages above it check arguments and give the public names."""

from collections.abc import Sequence
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Buffer

# system

def thread_count() -> int: ...
def simd_level() -> str: ...
def checksum(data: Buffer) -> int: ...

# meshopt

def decode_meshopt(
    data: Buffer, count: int, stride: int, mode: str, filter: str
) -> NDArray[np.uint32]: ...

# fbx

def read_fbx(data: bytes) -> object: ...

# keys and rig

_Floats: TypeAlias = NDArray[np.floating[Any]]
_RestPose: TypeAlias = tuple[_Floats, _Floats, _Floats]

def build_keys(
    joints: Sequence[str],
    rest: _RestPose,
    tracks: Sequence[tuple[Any, ...]],
    duration: float | None,
) -> Buffer: ...

@final
class Keys:
    def __new__(cls, data: Buffer) -> Self: ...
    def __getnewargs__(self) -> tuple[bytes]: ...
    @property
    def data(self) -> Any:
        """The blob, as a read-only buffer of bytes."""
    @property
    def joint_count(self) -> int: ...
    @property
    def curve_count(self) -> int: ...
    @property
    def duration(self) -> float: ...
    @property
    def rate(self) -> float: ...
    def moving_joints(self) -> list[int]: ...
    def tracks(self) -> list[tuple[Any, int, _Floats, _Floats, Any]]: ...
    def sample(self, times: _Floats) -> list[_Floats]: ...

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
    ) -> list[_Floats]: ...

# bounds

def posed_boxes(
    palettes: NDArray[np.float32], boxes: NDArray[np.float32]
) -> NDArray[np.float32]: ...

# navigation

NAVIGATION_LIBRARIES: str

def bake_navigation(
    triangles: NDArray[Any],
    obstacles: Sequence[tuple[Sequence[tuple[float, float]], float, float]],
    grid: object,
    report: object,
) -> list[bytes]: ...

@final
class NavMesh:
    def __new__(
        cls, sections: Sequence[bytes], origin: Sequence[float], lengths: Sequence[float]
    ) -> Self: ...
    def set_links(
        self, links: Sequence[tuple[Sequence[float], Sequence[float], bool, float | None]]
    ) -> None: ...
    def polygon_islands(self) -> NDArray[np.uint32]: ...
    def island_areas(self) -> list[float]: ...
    def nearest(self, points: NDArray[Any]) -> NDArray[np.float64]: ...
    def islands(self, points: NDArray[Any]) -> NDArray[np.int64]: ...
    def heights(self, points: NDArray[Any]) -> NDArray[np.float64]: ...
    def can_walk(self, starts: NDArray[Any], goals: NDArray[Any]) -> NDArray[np.bool_]: ...
    def routes(
        self, starts: NDArray[Any], goals: NDArray[Any], open: Sequence[bool]
    ) -> tuple[
        NDArray[np.uint8],
        NDArray[np.float64],
        NDArray[np.float64],
        NDArray[np.int64],
        NDArray[np.float64],
        NDArray[np.int64],
    ]: ...

# animator

FROZEN_CAPACITY: int

@final
class State:
    def __new__(cls, buffers: Sequence[Any], capacity: int, count: int) -> Self: ...
    def copy_from(self, source: State) -> None: ...

@final
class Outputs:
    def __new__(cls, buffers: Sequence[Any], count: int) -> Self: ...

@final
class Machine:
    def __new__(
        cls,
        rig: Rig,
        program: bytes,
        parameter_count: int,
        float_count: int,
        bound_leaves: Sequence[Any],
        layers: Sequence[tuple[bool, tuple[list[float], list[float]] | None]],
        root: tuple[int, bool, bool, bool],
    ) -> Self: ...
    def step(self, state: State, backup: State, dt: float) -> bytes | None: ...
    def enter(
        self, state: State, layer: int, fade: tuple[int, float], rows: Any, times: _Floats
    ) -> None: ...
    def seek(
        self, state: State, backup: State, request: tuple[int, bool], rows: Any, times: _Floats
    ) -> bytes | None: ...
    def evaluate(
        self, live: State | None, kept: State, outputs: Outputs, by_level: Sequence[Any] | None
    ) -> None: ...
    def first_unsound(self, state: State) -> int | None: ...
