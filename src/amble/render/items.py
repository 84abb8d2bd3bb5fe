"""Draw items: what the passes draw, once the skin pass has run."""

from dataclasses import dataclass
from typing import TypeAlias, assert_never

import wgpu

from amble.render.geometry import Geometry
from amble.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Instances:
    """Where N copies of a model are, and where they were a frame ago."""

    matrices: Floats
    """(N, 4, 4) from model space to world space."""
    previous_matrices: Floats
    boxes: Floats
    """(N, 2, 3) centres and half sizes, world space."""
    tints: Floats
    ids: Ints

    def take(self, rows: Ints) -> "Instances":
        """Just these, which are distinct and in order."""
        if len(rows) == len(self.ids):
            return self
        return Instances(**{name: column[rows] for name, column in vars(self).items()})


@dataclass(frozen=True, eq=False)
class Static:
    """Copies that all show one set of vertices, which never changes."""

    geometry: Geometry
    instances: Instances
    vertices: wgpu.GPUBuffer
    tangents: wgpu.GPUBuffer


@dataclass(frozen=True, eq=False)
class Skinned:
    """Characters that each have their own deformed vertices."""

    geometry: Geometry
    instances: Instances
    vertices: wgpu.GPUBuffer
    previous_vertices: wgpu.GPUBuffer
    tangents: wgpu.GPUBuffer
    slots: Ints
    """(N,) each character's place in those buffers."""
    continuous: Bools
    """(N,) whether `previous_vertices` holds the character as it was a frame ago."""


DrawItem: TypeAlias = Static | Skinned


def vertex_buffers(item: DrawItem) -> tuple[wgpu.GPUBuffer, wgpu.GPUBuffer, wgpu.GPUBuffer]:
    """The vertices, previous vertices and tangents that an item's draws read."""
    match item:
        case Static():
            return item.vertices, item.vertices, item.tangents
        case Skinned():
            return item.vertices, item.previous_vertices, item.tangents
        case _:
            assert_never(item)


def vertex_places(item: DrawItem, chosen: Ints) -> tuple[Ints | int, Bools | bool]:
    """Where the chosen instances' vertices start, and whether they have previous ones."""
    match item:
        case Static():
            return 0, False
        case Skinned():
            return item.slots[chosen] * item.geometry.packed.vertex_count, item.continuous[chosen]
        case _:
            assert_never(item)
