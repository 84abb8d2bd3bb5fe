"""Scenery for the demo: a round park, and mannequins in other clothes."""

import copy
from dataclasses import replace

import numpy as np

from amble.assets import Material, Mesh, Model, Part, Skeleton
from amble.samples import mannequin
from amble.samples.surfaces import Y, loft

Color = tuple[float, float, float]

WALKING_LANES = (2.7, 3.5)
RUNNING_LANES = (4.75, 5.65)
"""Radii, in metres."""

_STONE = Material("stone", (0.68, 0.58, 0.44, 1.0), roughness=0.9)
_TRACK = Material("track", (0.50, 0.17, 0.10, 1.0), roughness=0.95)
_PAINT = Material("paint", (0.85, 0.82, 0.76, 1.0), roughness=0.9)
_LAWN = Material("lawn", (0.22, 0.36, 0.09, 1.0), roughness=1.0)
_BARK = Material("bark", (0.20, 0.12, 0.07, 1.0), roughness=0.9)
_LEAVES = Material("leaves", (0.19, 0.36, 0.10, 1.0), roughness=0.9)


def plaza() -> Model:
    """A raised lawn, with a path and then a running track around it."""
    bands = [(1.7, 4.25, _STONE), (4.32, 5.17, _TRACK), (5.23, 6.1, _TRACK), (6.17, 6.6, _STONE)]
    bands += [(4.25, 4.32, _PAINT), (5.17, 5.23, _PAINT), (6.1, 6.17, _PAINT)]
    meshes = [_turned([(outer, 0), (inner, 0)], material, 96) for inner, outer, material in bands]
    kerb = _turned([(1.8, 0), (1.8, 0.22), (1.55, 0.22), (1.55, 0.15)], _PAINT, 48)
    return _static("plaza", [*meshes, kerb, _turned([(1.55, 0.18), (0, 0.18)], _LAWN, 48)])


def tree() -> Model:
    """A faceted tree, 3.4 m tall."""
    crown = [(0, 1.0), (0.75, 1.2), (1.1, 1.85), (0.95, 2.55), (0.5, 3.15), (0, 3.4)]
    trunk = _turned([(0.16, 0), (0.11, 0.3), (0.09, 1.3)], _BARK, 6)
    return _static("tree", [trunk, _turned(crown, _LEAVES, 8, roughen=0.09)])


def dressed(**colors: Color) -> Model:
    """The mannequin with other colours for its materials: `shell`, `shirt` and `dark`."""

    def dyed(mesh: Mesh) -> Mesh:
        twin = copy.copy(mesh)
        twin.material = replace(mesh.material, base_color=(*colors[mesh.material.name], 1.0))
        return twin

    (body,) = mannequin().parts
    part = Part(body.name, body.joint, [dyed(mesh) for mesh in body.meshes], body.skin)
    return mannequin().replace(parts=[part])


def _turned(
    profile: list[tuple[float, float]], material: Material, sides: int, roughen: float = 0.0
) -> Mesh:
    """A flat-shaded solid of (radius, height) points, which go up the outside and then inwards."""
    rings = [(0, height, 0, radius, radius) for radius, height in profile]
    surface = loft(Y, rings, material, sides)
    # A loft that rises faces outwards, and a level one would face down.
    triangles = surface.triangles if profile[-1][1] > profile[0][1] else surface.triangles[:, ::-1]
    bumps = np.random.default_rng(3).normal(0, roughen, surface.positions.shape)
    return Mesh(surface.positions + bumps, triangles, material=material)


def _static(name: str, meshes: list[Mesh]) -> Model:
    return Model(Skeleton([name], [-1], [(0, 0, 0)]), parts=[Part(name, 0, meshes)], name=name)
