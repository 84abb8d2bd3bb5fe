"""Reading a source's contacts, and correcting a target until it has the same."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from amble.motion.kinematics import blocks
from amble.motion.retargeting.contacts.floor import NoSliding, OnFloor
from amble.motion.retargeting.contacts.hands import HandAndPart
from amble.motion.retargeting.contacts.linkage import Freedom, Linkage
from amble.motion.retargeting.contacts.solver import correction, solve
from amble.motion.retargeting.contacts.surface import Surface
from amble.motion.retargeting.floor import envelope, falloff, speeds
from amble.support.arrays import Floats, Ints

_RATE = 30
_DEEPEST, _DEEPEST_BETWEEN, _LIFT_SPEED = 0.002, 0.006, 0.3
# A miss is reported if it is over this share of the height, for this many seconds in all.
_MISS, _MISS_SECONDS = 0.02, 0.1


class Frames(NamedTuple):
    """The frames at which a motion is solved. Between them the correction is interpolated."""

    chosen: Ints
    step: float
    """Seconds between them."""

    @classmethod
    def of(cls, count: int, step: float) -> "Frames":
        stride = max(int(1.01 / (_RATE * step)), 1)
        chosen = np.linspace(0, count - 1, -((1 - count) // stride) + 1).round().astype(int)
        return cls(chosen, step * max(count - 1, 1) / max(len(chosen) - 1, 1))


def clearances(surface: Surface, linkage: Linkage) -> dict[str, Floats]:
    """(T,) by region, the height of its lowest point."""
    lowest = surface.lowest(linkage)
    return {str(each): lowest[surface.regions == each].min(0) for each in set(surface.regions)}


def snapped(clearance: Floats, doubt: float = 1.0) -> Floats:
    """Guessed flesh is a few centimetres out, so a clearance as small as that is a touch."""
    return clearance * (1 - falloff(np.abs(clearance), 0.022 * doubt, 0.06 * doubt))


def floor_goal(surface: Surface, heights: Mapping[str, Floats], scale: float) -> OnFloor:
    """`heights` (T,) has the source's clearances by region, and `scale` is of its travel."""
    deepest = np.minimum(np.min(list(heights.values()), axis=0), 0)
    # A body that is far below the floor is meant to be there: it swims, or goes down stairs.
    above = falloff(-deepest, 0.07, 0.16)
    least = np.tile(deepest * (1 - above) * min(scale, 1), (len(surface.links), 1))
    touches: dict[str, tuple[Floats, Floats]] = {}
    for region in sorted(heights.keys() & set(surface.regions) - {""}):
        height = heights[region]
        if not surface.from_mesh:
            least[surface.regions == region] = np.minimum(height, 0) - (1 - above)
        if (sure := falloff(height, 0.006, 0.02) * above).any():
            touches[region] = sure, np.maximum(height, 0) if surface.from_mesh else height
    return OnFloor(surface, least, touches)


def held(
    source: Linkage, anchor: tuple[int, Floats], sure: Floats, step: float
) -> tuple[Floats, Floats]:
    """The moves (T - 1, 3) of a point of the source, and how firmly (T - 1,) the floor holds it."""
    path = source.carry(np.array(anchor[:1]), anchor[1][None, None])[0]
    grip = sure**3 * np.maximum(falloff(speeds(path, step), 0.1, 0.3), 0.01)
    return np.diff(path, axis=0), np.minimum(grip[1:], grip[:-1])


def corrected(
    linkage: Linkage,
    freedoms: Sequence[Freedom],
    floor: OnFloor,
    hands: Sequence[HandAndPart],
    sliding: NoSliding,
    frames: Frames,
) -> tuple[Linkage, list[str]]:
    """`linkage` with the goals met, at its `frames`, and words for those that are not."""
    coarse, count = linkage.at(frames.chosen), linkage.positions.shape[1]
    values = solve(coarse, freedoms, [floor, *hands, sliding], frames.step)
    values = np.column_stack([np.interp(np.arange(count), frames.chosen, v) for v in values.T])
    parts = [(linkage.at(block), values[block]) for block in blocks(count)]
    done = [correction(part, freedoms, each).apply(part) for part, each in parts]
    result = replace(
        linkage,
        deltas=np.concatenate([each.deltas for each in done], 1),
        positions=np.concatenate([each.positions for each in done], 1),
    )
    # Whatever depth is left, between the solved frames too, is taken out by lifting the body.
    least = np.array([np.interp(np.arange(count), frames.chosen, row) for row in floor.least])
    lowest = np.concatenate([floor.surface.lowest(each) for each in done], 1)
    depths = np.maximum((least - lowest).max(0) - _DEEPEST, 0)
    if 1 < count == len(frames.chosen):
        # With keys this far apart, a long limb can swing through the floor between two.
        middles = result.halfway()
        lowest = np.concatenate([floor.surface.lowest(middles.at(b)) for b in blocks(count - 1)], 1)
        between = np.pad(
            (np.minimum(least[:, 1:], least[:, :-1]) - lowest).max(0) - _DEEPEST_BETWEEN, 1
        )
        depths = np.maximum.reduce([depths, between[1:], between[:-1]])
    slope = _LIFT_SPEED * frames.step * len(frames.chosen) / count
    # A loop's two ends are lifted alike.
    loops = np.allclose(values[0], values[-1])
    lift = envelope(np.tile(depths, 3), slope)[count:-count] if loops else envelope(depths, slope)
    result.positions[..., 1] += lift
    coarse, faults = result.at(frames.chosen), []
    goals: list[OnFloor | HandAndPart] = [floor, *hands]
    for goal in goals:
        for what, miss in goal.misses(coarse).items():
            if (miss > _MISS).sum() * frames.step > _MISS_SECONDS:
                seconds = miss.argmax() * frames.step
                faults.append(f"{what} by {miss.max():.0%} of its height at {seconds:.1f} s")
    return result, faults
