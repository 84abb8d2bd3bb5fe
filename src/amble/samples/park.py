"""Scenery for the demo and the starter project: a tree, and mannequins in other clothes."""

import copy
from dataclasses import replace

import numpy as np

from amble.assets import Material, Mesh, Model, Part, Skeleton
from amble.samples import mannequin
from amble.samples.surfaces import Y, loft

Color = tuple[float, float, float]

_BARK = Material("bark", (0.20, 0.12, 0.07, 1.0), roughness=0.9)
_LEAVES = Material("leaves", (0.19, 0.36, 0.10, 1.0), roughness=0.9)


def tree() -> Model:
    """A faceted tree, 3.4 m tall."""
    crown = [(0, 1.0), (0.75, 1.2), (1.1, 1.85), (0.95, 2.55), (0.5, 3.15), (0, 3.4)]
    trunk = turned([(0.16, 0), (0.11, 0.3), (0.09, 1.3)], _BARK, 6)
    return static("tree", [trunk, turned(crown, _LEAVES, 8, roughen=0.09)])


def dressed(**colors: Color) -> Model:
    """The mannequin with other colours for its materials: `shell`, `shirt` and `dark`."""

    def dyed(mesh: Mesh) -> Mesh:
        twin = copy.copy(mesh)
        twin.material = replace(mesh.material, base_color=(*colors[mesh.material.name], 1.0))
        return twin

    (body,) = mannequin().parts
    part = Part(body.name, body.joint, [dyed(mesh) for mesh in body.meshes], body.skin)
    return mannequin().replace(parts=[part])


def turned(
    profile: list[tuple[float, float]], material: Material, sides: int, roughen: float = 0.0
) -> Mesh:
    """A flat-shaded solid of (radius, height) points, which go up the outside and then inwards."""
    rings = [(0, height, 0, radius, radius) for radius, height in profile]
    surface = loft(Y, rings, material, sides)
    # A loft that rises faces outwards, and a level one would face down.
    triangles = surface.triangles if profile[-1][1] > profile[0][1] else surface.triangles[:, ::-1]
    bumps = np.random.default_rng(3).normal(0, roughen, surface.positions.shape)
    return Mesh(surface.positions + bumps, triangles, material=material)


def static(name: str, meshes: list[Mesh]) -> Model:
    return Model(Skeleton([name], [-1], [(0, 0, 0)]), parts=[Part(name, 0, meshes)], name=name)
