"""The parts of a level in which episodes take place, and the spots in them to start and stop at."""

import math

import numpy as np

from amble.errors import InvalidValueError
from amble.navigation import NavMesh
from amble.support.arrays import Bools, Floats, Ints

SPACING = 0.8
"""Metres between any two spots."""
_MOST_REGIONS, _MOST_SPOTS, _MOST_IN_A_REGION = 256, 40_000, 2048
# Random points jam at 0.7 for each square of their spacing, and come ever more slowly near that.
_DENSITY = 0.45 / SPACING**2
# A spot that is further than this by foot, over the region's radius, is behind a wall.
_DETOUR = 1.3
_CLEAR_OF_ROBOT = 1.5  # metres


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
        self.sizes = np.array([len(each) for each in regions])
        self.spots = np.array([np.resize(each, (most, 3)) for each in regions])
        """(regions, K, 3). Those past a region's size are repeats."""
        self._real, self._people = np.arange(most) < self.sizes[:, None], people
        centres = np.array([each.mean(0) for each in regions])
        self._outer = _far(np.sqrt(_squares(self.spots - centres[:, None])) * self._real, 0.6)

    def arrange(self, regions: Ints, draws: Floats) -> tuple[Floats, Floats, Floats]:
        """A start and a goal (W, 3) on opposite sides, and (W, P, 3) where people stand.

        `draws` are (W, 3, K) random numbers.
        """
        spots, each = self.spots[regions], np.arange(len(regions))
        real = self._real[regions]
        starts = (self._outer[regions] + draws[:, 0]).argmax(1)
        from_start = np.sqrt(_squares(spots - spots[each, starts, None]))
        goals = (_far(from_start * real, 0.75) + draws[:, 1]).argmax(1)
        order = np.where(real & (from_start > 0), draws[:, 2] + (from_start < _CLEAR_OF_ROBOT), 9)
        people = order.argsort(1, kind="stable")[:, : self._people]
        return spots[each, starts], spots[each, goals], spots[each[:, None], people]

    def destinations(self, regions: Ints, positions: Floats, draws: Floats) -> Floats:
        """(W, P, 3) for each position, the furthest of the spots that `draws` (W, P, D) pick."""
        picks = (draws * self.sizes[regions, None, None]).astype(np.intp)
        spots = self.spots.reshape(-1, 3).take(
            picks + self.spots.shape[1] * regions[:, None, None], 0
        )
        furthest = _squares(spots - positions[:, :, None]).argmax(2).ravel()
        tried = spots.reshape(len(furthest), draws.shape[2], 3)
        return np.reshape(tried[np.arange(len(tried)), furthest], positions.shape)


def _squares(vectors: Floats) -> Floats:
    x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    return x * x + y * y + z * z


def _far(distances: Floats, share: float) -> Bools:
    """In each row, those that are at least `share` as far as the furthest."""
    return np.asarray(distances >= share * distances.max(1, keepdims=True))


def _around(mesh: NavMesh, spots: Floats, radius: float) -> list[Floats]:
    """For some of the spots, those that are a short walk from it."""
    regions = []
    for centre in spots[:_MOST_REGIONS]:
        near = spots[np.square(spots - centre).sum(1) <= radius**2][:_MOST_IN_A_REGION]
        regions.append(near[mesh.paths(centre, near).lengths <= _DETOUR * radius])
    return regions
