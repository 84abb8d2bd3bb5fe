"""Where the floor is, and when a motion's feet are on it."""

from typing import NamedTuple

import numpy as np

from amble.geometry import quat_between, quat_inverse, quat_multiply, quat_rotate
from amble.motion.body import FORWARD, UP, Body
from amble.motion.figure import Figure
from amble.motion.limbs import SIDES
from amble.support.arrays import Floats

# Lengths are in legs, and speeds in legs a second.
_STILL = 0.3
_SPEED_WINDOW = 0.04
_UNEVEN_FLOOR = 0.08


def falloff(values: Floats, full: float, none: float) -> Floats:
    """1 up to `full`, easing down to 0 at `none`."""
    t = np.clip((none - values) / (none - full), 0, 1)
    return np.asarray(t * t * (3 - 2 * t))


class Soles:
    """The undersides of a body's feet, and the floor that its rest pose stands on."""

    floor: float | None
    """Its height in body space, or None if the rest pose stands on nothing."""
    ankle_height: float
    balls: Floats
    """(2, 3) from each ankle to the ball of its foot, in the T-pose."""

    def __init__(self, body: Body, vertices: Floats | None = None) -> None:
        points, feet = body.pose.positions, body.pair("Foot")
        toes = [body.bones.get(side + "Toes") for side in SIDES]
        tips = (body.tree.skeleton.tips * body.tree.scales)[feet]
        self.balls = quat_rotate(body.pose.rotations[feet], tips)
        for place, (foot, toe) in enumerate(zip(feet, toes, strict=True)):
            if toe is not None:
                self.balls[place] = points[toe] - points[foot]
            elif not tips[place].any():
                self.balls[place] = FORWARD * 0.15 * body.leg
        self.ankle_height, self.floor = max(-float(self.balls[:, 1].mean()), 0.0), None
        if not body.from_motion:
            self._stand(body, vertices, has_toes=None not in toes)

    def _stand(self, body: Body, vertices: Floats | None, *, has_toes: bool) -> None:
        back, feet = quat_inverse(body.facing), body.pair("Foot")
        ankles = quat_rotate(back, body.tree.rest.positions[feet])
        lower = int(ankles[:, 1].argmin())
        ankle, sole = ankles[lower], 0.0
        if vertices is not None and len(vertices):
            skin = quat_rotate(back, vertices)
            near = np.linalg.norm(skin - ankle, axis=1) < 0.6 * body.leg
            sole = float(skin[near, 1].min()) if near.any() else 0.0
            sole *= abs(sole) > 0.02 * body.leg
        spare = (ankle[1] - sole - self.ankle_height) / body.leg
        if -0.04 < spare < (0.15 if has_toes else 0.45):
            self.floor = 0.0 if body.posed else sole
            turn = quat_multiply(
                body.tree.rest.rotations[feet[lower]],
                quat_inverse(body.pose.rotations[feet[lower]]),
            )
            if quat_rotate(quat_multiply(back, turn), UP)[1] > 0.97:
                self.ankle_height = float(ankle[1] - sole)

    def points(self, turns: Floats, ankles: Floats) -> Floats:
        """(2, 2, T, 3) each foot's ankle and ball, from its turn (2, T, 4) and ankle (2, T, 3)."""
        return np.stack([ankles, ankles + quat_rotate(turns, self.balls[:, None])], axis=1)

    def heights(self, turns: Floats, ankles: Floats) -> Floats:
        """(2, T) the lowest point of each foot: its heel, its ball or, upside down, its instep."""
        up = quat_rotate(quat_inverse(turns), UP)
        heel = -self.ankle_height * up[..., 1]
        ball = heel + np.einsum("ftc,fc->ft", up, self.balls * (1, 0, 1))
        return np.asarray(
            ankles[..., 1] + np.minimum(np.minimum(heel, ball), -self.ankle_height / 2)
        )


class Footing(NamedTuple):
    """What a motion's feet do. The first axis is left and right."""

    floor: float
    points: Floats
    """(2, 2, T, 3) the ankles and the balls of the feet."""
    speeds: Floats
    """(2, 2, T) of those points, in legs a second."""
    clearance: Floats
    """(2, T) above the floor, in legs. It is 0 while a foot is planted."""


def speeds(points: Floats, step: float) -> Floats:
    """(..., T) how fast `points` (..., T, 3) go just before or just after, whichever is less."""
    frames = points.shape[-2]
    result = np.full(points.shape[:-1], np.inf if frames > 1 else 0.0)
    span = min(max(1, round(_SPEED_WINDOW / step)), frames // 2)
    if span:
        moved = np.linalg.norm(points[..., span:, :] - points[..., :-span, :], axis=-1)
        result[..., span:] = moved / (span * step)
        result[..., :-span] = np.minimum(result[..., :-span], moved / (span * step))
    return result


def level_feet(figure: Figure, ankles: Floats, step: float) -> None:
    """Correct a T-pose whose feet may be tilted, given that a foot is flat when it stands still."""
    body = figure.body
    for side, ankle in zip(SIDES, ankles, strict=True):
        foot = body.bones[side + "Foot"]
        ups = quat_rotate(quat_inverse(figure.turns[foot]), UP)
        still = (speeds(ankle, step) < _STILL * body.leg) & (ups[:, 1] > np.cos(np.radians(40)))
        if still.any():
            still &= ankle[:, 1] < np.quantile(ankle[still, 1], 0.1) + 0.02 * body.leg
            tilt = quat_between(np.median(ups[still], axis=0), UP)
            body.turn(foot, tilt)
            for joint in {foot, body.bones.get(side + "Toes", foot)}:
                figure.turns[joint] = quat_multiply(figure.turns[joint], quat_inverse(tilt))


def read_footing(body: Body, soles: Soles, turns: Floats, ankles: Floats, step: float) -> Footing:
    """Find the floor and the footfalls, from the feet's turns (2, T, 4) and ankles (2, T, 3)."""
    points = soles.points(turns, ankles)
    pace = speeds(points, step) / body.leg
    heights = soles.heights(turns, ankles) / body.leg
    still = pace.min(1) < _STILL
    standing = heights[still & (quat_rotate(turns, UP)[..., 1] > 0.9)]
    known = None if soles.floor is None else soles.floor / body.leg
    if standing.size:
        lowest = np.quantile(standing, 0.02)
        floor = float(np.median(standing[standing <= lowest + _UNEVEN_FLOOR]))
        floor = known if known is not None and abs(floor - known) < 0.02 else floor
    else:
        lowest = np.quantile(heights.min(0), 0.05)
        # With no foot to go by, trust the rest pose: this may be a jump or a swim.
        floor = float(lowest) if known is None else known

    # A captured floor is never quite flat, so each footfall is its own zero.
    clearance, frames = heights - floor, np.arange(heights.shape[1])
    for foot, planted in zip(clearance, still & (np.abs(clearance) < _UNEVEN_FLOOR), strict=True):
        if planted.any():
            foot -= np.interp(frames, frames[planted], foot[planted])
    # Feet far below the floor are meant to be there: they swim, or go down stairs.
    sunk = falloff(-clearance, _UNEVEN_FLOOR, 3 * _UNEVEN_FLOOR)
    clearance = np.where(clearance < 0, clearance * (1 - sunk), clearance)
    return Footing(floor * body.leg, points, pace, clearance)
