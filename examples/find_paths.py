"""Bake a level, and find out how much of it can be reached from one spot.

python examples/find_paths.py [LEVEL]

With no file, the level is a yard with a ramp up to a deck, and a ladder as a short cut.
"""

import sys

import numpy as np

import amble


def sheet(x0, z0, x1, z1, y0, y1):
    """The corners of a floor that rises from `y0` to `y1` along X."""
    return [(x0, y0, z0), (x0, y0, z1), (x1, y1, z1), (x1, y1, z0)]


if len(sys.argv) == 2:
    mesh = amble.NavMesh.bake(amble.load(sys.argv[1]))
else:
    yard, ramp = sheet(0, 0, 30, 12, 0, 0), sheet(8, 9, 20, 12, 0, 3)
    vertices = np.array([*yard, *ramp, *sheet(20, 0, 30, 12, 3, 3)])
    triangles = [(k, k + side, k + side + 1) for k in (0, 4, 8) for side in (1, 2)]
    ladder = amble.Link((19, 0, 2), (21, 3, 2), tag="ladder", cost=6)
    mesh = amble.NavMesh.bake((vertices, triangles), links=[ladder])

    below, above = (25, 0, 2), (25, 3, 2)
    print(f"Up to the deck by the ladder: {mesh.path(below, above).length:.1f} m")
    print(f"With the ladder gone: {mesh.path(below, above, exclude='ladder').length:.1f} m")

start = mesh.random_points(1, island=0)[0]
paths = mesh.paths(start, mesh.random_points(1000, seed=1))
print(mesh)
print(f"From {start.round(1)}, {paths.reachable.mean():.0%} of it can be reached")
print(f"The longest route is {paths.lengths[paths.reachable].max():.1f} m")
mesh.save("level.navmesh")
