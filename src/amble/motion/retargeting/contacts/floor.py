"""Goals on the floor: stay above it, touch it when the source does, and do not slide on it."""

from dataclasses import dataclass

import numpy as np

from amble.motion.retargeting.contacts.linkage import Linkage
from amble.motion.retargeting.contacts.solver import Rows, saturating
from amble.motion.retargeting.contacts.surface import Surface
from amble.motion.retargeting.floor import falloff
from amble.support.arrays import Floats, Ints

SOLID, TOUCHING, _HOLDING = 30000.0, 6000.0, 30.0
"""Weights of a squared depth, of a squared gap, and of a squared speed of sliding."""
REACH = 0.01
"""The gap past which a contact pulls no harder."""
# Points this much higher than the lowest still bear some of the weight.
SOFTNESS = 0.003
_BREACH, _ASTRAY = 0.006, 0.012
# Where not all can touch, feet and hands do.
_PRIORITIES = {"Foot": 3, "Hand": 3, "Elbow": 0.5}


def solidity(gaps: Floats) -> Floats:
    """The weight of a one-sided goal. It starts a little outside, so that rounds do not bounce."""
    return SOLID * falloff(gaps, -SOFTNESS, SOFTNESS) ** 2


@dataclass(frozen=True)
class OnFloor:
    """How high a surface's G patches may be, and should be."""

    surface: Surface
    least: Floats
    """(G, T) the height that each stays above."""
    touches: dict[str, tuple[Floats, Floats]]
    """By region: how surely it touches, from 0 to 1, and its lowest point's height; (T,) each."""

    def rows(self, linkage: Linkage, frames: slice) -> Rows:
        surface, heights = self.surface, self.surface.heights(linkage)
        lowest = np.minimum.reduceat(heights, surface.starts)
        shares = np.exp(np.maximum((lowest[surface.patches] - heights) / SOFTNESS, -30))
        gaps = lowest - self.least[:, frames]
        weights = solidity(gaps)
        pulls, astray = weights * np.minimum(gaps, 0), False
        for region, (sure, height) in self.touches.items():
            patches = surface.regions == region
            own = lowest[patches]
            nearness = np.exp((own.min(0) - own) / (3 * SOFTNESS))
            error = own.min(0) - height[frames]
            priority = _PRIORITIES.get(region.removeprefix("left").removeprefix("right"), 1)
            weight = TOUCHING * sure[frames] ** 3 * saturating(error, REACH) * priority
            astray |= priority > 1 and bool((error * (sure[frames] > 0.9)).max() > _ASTRAY)
            weights[patches] += weight * nearness / nearness.sum(0)
            pulls[patches] += weight * nearness / nearness.sum(0) * error
        links = surface.links
        bearing = np.repeat(linkage.rest[links, None], heights.shape[1], axis=1)
        for patch in np.flatnonzero((gaps < 0.05).any(1) | weights.any(1)):
            own = surface.patches == patch
            bearing[patch] = shares[own].T @ surface.points[own] / shares[own].sum(0)[:, None]
        points = linkage.carry(links, bearing)
        up = np.broadcast_to((0.0, 1.0, 0.0), points.shape)
        errors, breached = pulls / (weights + 1e-12), bool(gaps.min() < -_BREACH)
        return Rows(
            links, 0 * links - 1, points, up, errors, weights, breached=breached, astray=astray
        )

    def misses(self, linkage: Linkage) -> dict[str, Floats]:
        """(T,) by region, how far it is from a floor that it surely should touch."""
        lowest = self.surface.lowest(linkage)
        return {
            f"its {region} from the floor": (sure > 0.9)
            * (lowest[self.surface.regions == region].min(0) - height)
            for region, (sure, height) in self.touches.items()
        }


@dataclass(frozen=True)
class NoSliding:
    """How L points should move over the ground."""

    links: Ints
    points: Floats
    """(L, 3) in the reference pose."""
    moves: Floats
    """(L, T - 1, 3) from each frame to the next."""
    grip: Floats
    """(L, T - 1) from 0 to 1."""
    step: float
    """Seconds between frames."""

    def rows(self, linkage: Linkage, frames: slice) -> Rows:
        points = linkage.carry(self.links, self.points[:, None])
        steps = slice(frames.start, frames.start + points.shape[1] - 1)
        slips = (np.diff(points, axis=1) - self.moves[:, steps])[..., ::2]
        speeds = np.linalg.norm(slips, axis=-1) / self.step
        weights = _HOLDING * self.grip[:, steps] * saturating(speeds, 0.1) / self.step**2
        links, points = np.tile(self.links, 2), np.tile(points, (2, 1, 1))
        axes = np.repeat(np.eye(3)[::2, None], len(self.links), axis=0)
        errors = np.concatenate([slips[..., 0], slips[..., 1]])
        directions, weights = np.broadcast_to(axes, points.shape), np.tile(weights, (2, 1))
        return Rows(links, 0 * links - 1, points, directions, errors, weights, between_frames=True)
