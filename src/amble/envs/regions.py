"""The parts of a level in which episodes take place, and the spots in them to start and stop at."""

import math

import numpy as np

from amble.errors import InvalidValueError
from amble.navigation import NavMesh
from amble.support.arrays import Floats

SPACING = 0.8
"""Metres between any two spots."""
_MOST_REGIONS, _MOST_SPOTS, _MOST_IN_A_REGION = 256, 40_000, 2048
# Random points jam at 0.7 for each square of their spacing, and come ever more slowly near that.
_DENSITY = 0.45 / SPACING**2
# A spot that is further than this by foot, over the region's radius, is behind a wall.
_DETOUR = 1.3
_OUTER = 0.6  # of the way from the middle to the furthest spot


class Regions:
    """Up to 256 regions of the largest island, each `span` metres across."""

    def __init__(self, mesh: NavMesh, span: float, people: int) -> None:
        island = int(np.argmax(mesh.islands.areas))
        count = min(max(int(mesh.islands.areas[island] * _DENSITY), 1), _MOST_SPOTS)
        spots = mesh.random_points(count, island=island, spacing=SPACING)
        spots[:, 1] = np.where(np.isnan(floors := mesh.height(spots)), spots[:, 1], floors)
        regions = [spots] if span == math.inf else _around(mesh, spots, span / 2)
        most = min(max(map(len, regions)), _MOST_IN_A_REGION)
        if most < people + 2:
            where = "the level" if span == math.inf else f"no part of the level {span:g} m across"
            fault = "has too little" if span == math.inf else "has"
            raise InvalidValueError(
                f"world 0: {where} {fault} room for {people} people, a robot and its goal, "
                f"{SPACING:g} m apart; at most {max(most - 2, 0)} people fit"
            )
        regions = [each[:most] for each in regions if len(each) >= people + 2]
        self.sizes = np.array([len(each) for each in regions], np.int64)
        self.spots = np.array([np.resize(each, (most, 3)) for each in regions])
        """(regions, K, 3). Those past a region's size are repeats."""
        apart = np.linalg.norm(self.spots - [[each.mean(0)] for each in regions], axis=2)
        apart *= np.arange(most) < self.sizes[:, None]
        self.outer = apart >= _OUTER * apart.max(1, keepdims=True)
        """(regions, K) where a robot may start."""


def _around(mesh: NavMesh, spots: Floats, radius: float) -> list[Floats]:
    """For some of the spots, those that are a short walk from it."""
    regions = []
    for centre in spots[:_MOST_REGIONS]:
        near = spots[np.square(spots - centre).sum(1) <= radius**2][:_MOST_IN_A_REGION]
        regions.append(near[mesh.distances(centre, near) <= _DETOUR * radius])
    return regions
