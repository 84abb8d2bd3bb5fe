"""A level's triangles, from a model or from arrays."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from amble.assets.model import Model
from amble.errors import InvalidValueError
from amble.geometry.matrices import transform_points
from amble.support.arrays import Floats, Ints, checked

Level: TypeAlias = Model | tuple[ArrayLike, ArrayLike]


def level_triangles(level: Level) -> Floats:
    """(F, 3, 3) world-space corners in float64: a model's rigid parts at rest, or given arrays."""
    if isinstance(level, Model):
        corners = rigid_triangles(level)
    elif isinstance(level, tuple | list) and len(level) == 2:
        corners = _indexed_triangles(*level)
    else:
        raise InvalidValueError(
            f"a level is a Model from amble.load, or (vertices, triangles), not {level!r:.60}"
        )
    if not len(corners):
        skinned = isinstance(level, Model) and any(part.skinned for part in level.parts)
        cause = "only skinned meshes, which are left out" if skinned else "no triangles"
        raise InvalidValueError(f"the level has {cause}; give it a static floor")
    return corners


def rigid_triangles(model: Model) -> Floats:
    """(F, 3, 3) the corners of a model's rigid parts at rest, if it has any."""
    pieces: list[Floats] = [np.empty((0, 3, 3))]
    for part in model.parts:
        if part.skinned:
            continue
        matrix = model.skeleton.rest_matrices[part.joint]
        # A mirrored part's faces wind the other way.
        winding = -1 if np.linalg.det(matrix[:3, :3]) < 0 else 1
        for mesh in part.meshes:
            vertices = transform_points(matrix, mesh.positions.astype(np.float64))
            pieces.append(vertices[mesh.triangles[:, ::winding]])
    return np.concatenate(pieces)


def _indexed_triangles(vertices: ArrayLike, triangles: ArrayLike) -> Floats:
    if not checked(triangles, "triangles", dtype=np.int64).size:
        return np.empty((0, 3, 3))
    points: Floats = checked(vertices, "vertices", ("V", 3))
    faces: Ints = checked(triangles, "triangles", ("F", 3), np.int64)
    wrong = (faces < 0) | (faces >= len(points))
    if wrong.any():
        raise InvalidValueError(
            f"triangle {wrong.any(axis=1).argmax()} uses vertex {faces[wrong][0]}, but there are "
            f"{len(points)} vertices, counted from 0"
        )
    return points[faces]
