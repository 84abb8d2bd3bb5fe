"""Polygons as triangles."""

import numpy as np

from amble.geometry.vectors import dot
from amble.support.arrays import Floats, Ints

# Ear clipping takes quadratic time. Larger concave polygons become fans.
_MOST_CORNERS = 2000
_TRIES_PER_CORNER = 8


def triangulate(corners: Floats, sizes: Ints) -> Ints:
    """Places (F, 3) in `corners` (C, 3), which holds polygons of `sizes` (P,) in turn."""
    starts, counts = np.cumsum(sizes) - sizes, sizes - 2
    firsts = np.cumsum(counts) - counts
    owner = np.repeat(np.arange(len(sizes)), counts)
    step = np.arange(len(owner)) - firsts[owner]
    triangles = np.stack([starts[owner], starts[owner] + step + 1, starts[owner] + step + 2], -1)
    if len(triangles) == len(sizes):
        return triangles
    # A fan covers its polygon exactly if none of its triangles faces the other way.
    a, b, c = corners[triangles.T]
    areas = np.cross(b - a, c - a)
    normals = np.add.reduceat(areas, firsts)
    for polygon in np.unique(owner[dot(areas, normals[owner]) < 0]):
        start, size, first = starts[polygon], sizes[polygon], firsts[polygon]
        if size <= _MOST_CORNERS:
            ears = _clip_ears(_flattened(corners[start : start + size], normals[polygon]))
            triangles[first : first + size - 2] = start + np.array(ears)
    return triangles


def _flattened(points: Floats, normal: Floats) -> Floats:
    """(N, 2) seen along the axis nearest `normal`, from the side where they run anticlockwise."""
    axis = int(np.abs(normal).argmax())
    kept = [(axis + 1) % 3, (axis + 2) % 3]
    return points[:, kept if normal[axis] > 0 else kept[::-1]]


def _clip_ears(points: Floats) -> list[list[int]]:
    ring, ears, place = list(range(len(points))), [], 0
    tries = _TRIES_PER_CORNER * len(points)
    while len(ring) > 3:
        place, tries = place % len(ring), tries - 1
        ear = [ring[place - 1], ring[place], ring[(place + 1) % len(ring)]]
        # An outline that crosses itself runs out of ears, and then any cut will do.
        if tries < 0 or _is_ear(points[ear], points[ring]):
            ears.append(ear)
            del ring[place]
            # The corner before may have just become an ear.
            place -= 1
        else:
            place += 1
    return [*ears, ring]


def _is_ear(triangle: Floats, points: Floats) -> bool:
    edges = triangle[[1, 2, 0]] - triangle
    if edges[0, 0] * edges[1, 1] <= edges[0, 1] * edges[1, 0]:
        return False
    apart = points[:, None] - triangle
    inside = (edges[:, 0] * apart[..., 1] >= edges[:, 1] * apart[..., 0]).all(1)
    return not (inside & np.all(apart.any(2), 1)).any()
