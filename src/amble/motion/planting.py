"""Keeping planted feet still and on the floor, on legs of other proportions.

Copied rotations leave each foot a little off its mark. Moving the whole body costs nothing in
looks, so that goes first. Then the pelvis tilts, and only what is left bends a knee.
"""

import numpy as np

from amble.geometry import normalize, quat_between, quat_from_axis_angle, quat_multiply, quat_rotate
from amble.geometry.vectors import dot
from amble.motion.body import LEFT, UP
from amble.motion.figure import Figure
from amble.motion.ground import Footing, Soles, falloff
from amble.motion.limbs import SIDES
from amble.support.arrays import Floats

# The unknowns of a frame are three shifts: of the left foot, of the right foot, and of the body.
# A foot's own shift costs most, and eases in and out over about `_EASING` seconds.
_COSTS = np.array([1.0, 1.0, 0.03])
_EASING = np.array([0.08, 0.08, 0.15])
_MOVES_FOOT = np.array([[1.0, 0.0, 1.0], [0.0, 1.0, 1.0]])
_GRIP, _SUPPORT = 300.0, 3000.0
_MOST_TILT, _MOST_BEND = 12.0, 12.0
_LOOP_LEAD_IN = 2.0


def plant(figure: Figure, soles: Soles, footing: Footing, scale: float, step: float) -> None:
    """Make the feet of `figure`, whose floor is at 0, do what `footing` says at `scale`."""
    body = figure.body
    hips, ankles = np.split(figure.positions(body.pair("UpperLeg") + body.pair("Foot")), 2)
    turns = np.stack([figure.turns[foot] for foot in body.pair("Foot")])
    upright = falloff(normalize(ankles - hips)[..., 1], -0.6, -0.2)
    looping = _loops(figure)

    drift = np.diff(soles.points(turns, ankles) - footing.points * scale, axis=2)[..., ::2]
    low = falloff(np.abs(footing.clearance), 0.1, 0.2)
    grip = _grip(footing.speeds) * low[:, None] ** 4
    grip = np.minimum(grip[..., 1:], grip[..., :-1])
    nothing = np.zeros((*low.shape, 2))
    slips = (grip[..., None] * drift).sum(1)
    level = _shifts(nothing[..., 0], nothing, grip.sum(1), slips, step, looping=looping)

    gap = soles.heights(turns, ankles) - footing.clearance * body.leg
    support = _SUPPORT * upright * falloff(np.abs(footing.clearance), 0, 0.12) ** 4
    no_grip = np.zeros_like(slips[..., :1])
    gaps = (support * gap)[..., None]
    vertical = _shifts(support, gaps, no_grip[..., 0], no_grip, step, looping=looping)

    shifts = np.stack([level[..., 0].T, vertical[..., 0].T, level[..., 1].T], axis=-1)
    figure.seat = figure.seat + shifts[2]
    _tilt_pelvis(figure, hips, ankles, shifts[:2])
    for side, goal in zip(SIDES, ankles + shifts[:2] + shifts[2], strict=True):
        _reach(figure, side, goal)


def _grip(speeds: Floats) -> Floats:
    """(2, 2, T) how firmly each ankle and ball holds. A ball takes over as the heel lifts."""
    grip = _GRIP * falloff(speeds, 0.25, 0.8) ** 6
    grip[:, 1] *= 0.02
    return grip


def _loops(figure: Figure) -> bool:
    """Whether the last frame is the first again, so that its corrections must be too."""
    body = figure.body
    joints = [body.bones["hips"], *body.limb("left", "Leg"), *body.limb("right", "Leg")]
    alike = all(abs(figure.turns[j][0] @ figure.turns[j][-1]) > 0.9999 for j in joints)
    return alike and len(figure.seat) > 2


def _shifts(
    support: Floats, gaps: Floats, grip: Floats, slips: Floats, step: float, *, looping: bool
) -> Floats:
    """The smallest smooth shifts (T, 3, C) that close the gaps and stop the slips.

    `support` (2, T) weighs each foot's gap, and `gaps` (2, T, C) is their product. Likewise `grip`
    (2, T - 1) and `slips` (2, T - 1, C), for the steps between frames.
    """
    frames = support.shape[1]
    lead = round(min(_LOOP_LEAD_IN / step, 4 * frames)) if looping else 0
    if lead:
        again = np.arange(-lead, frames + lead) % (frames - 1)
        support, gaps = support[:, again], gaps[:, again]
        grip, slips = grip[:, again[:-1]], slips[:, again[:-1]]
    both = _MOVES_FOOT[:, :, None] * _MOVES_FOOT[:, None, :]
    diagonal = np.diag(_COSTS) + np.tensordot(support, both, (0, 0))
    links = (np.diag(_COSTS * _EASING**2) + np.tensordot(grip, both, (0, 0))) / step**2
    diagonal[1:] += links
    diagonal[:-1] += links
    pulls = np.einsum("fk,ftc->tkc", _MOVES_FOOT, slips) / step**2
    right = -np.einsum("fk,ftc->tkc", _MOVES_FOOT, gaps)
    right[:-1] += pulls
    right[1:] -= pulls
    shifts = solve_banded(diagonal, -links, right)[lead : lead + frames]
    if looping:
        shifts -= (shifts[-1] - shifts[0]) * np.linspace(0, 1, frames)[:, None, None]
    return shifts


def solve_banded(diagonal: Floats, upper: Floats, right: Floats) -> Floats:
    """Solve a symmetric block-tridiagonal system: (T, N, N), (T - 1, N, N) and (T, N, C).

    Cyclic reduction removes every other frame at once, so there is no loop over frames.
    """
    if len(diagonal) == 1:
        return np.linalg.solve(diagonal, right)
    inverse = np.linalg.inv(diagonal[1::2])
    before, after = upper[0::2], upper[1::2]
    odd, inner = len(before), len(after)
    from_before = inverse @ before.swapaxes(1, 2)
    from_after = inverse[:inner] @ after
    alone = inverse @ right[1::2]
    kept, kept_right = diagonal[0::2].copy(), right[0::2].copy()
    kept[:odd] -= before @ from_before
    kept[1:] -= after.swapaxes(1, 2) @ from_after
    kept_right[:odd] -= before @ alone
    kept_right[1:] -= after.swapaxes(1, 2) @ alone[:inner]
    solution = np.empty_like(right)
    solution[0::2] = even = solve_banded(kept, -before[:inner] @ from_after, kept_right)
    alone -= from_before @ even[:odd]
    alone[:inner] -= from_after @ even[1:]
    solution[1::2] = alone
    return solution


def _rise(stretch: Floats, along: Floats) -> Floats:
    """The vertical move that lengthens a leg by `stretch`. It fades out as the leg lies level."""
    return np.asarray(stretch * along[..., 1] / np.maximum(along[..., 1] ** 2, 0.4))


def _tilt_pelvis(figure: Figure, hips: Floats, ankles: Floats, shifts: Floats) -> None:
    """Raise each hip so that its leg reaches the shifted foot with the knee as it is."""
    legs = ankles - hips
    stretch = np.linalg.norm(legs + shifts, axis=-1) - np.linalg.norm(legs, axis=-1)
    left, right = _rise(stretch, normalize(legs))
    across = hips[0] - hips[1]
    axis = np.cross(across, UP)
    width = np.maximum(dot(across, across), 1e-12)
    degrees = np.degrees((left - right) * np.sqrt(dot(axis, axis)) / width)
    tilt = quat_from_axis_angle(axis, _MOST_TILT * np.tanh(degrees / _MOST_TILT))
    pelvis = figure.body.bones["hips"]
    figure.turns[pelvis] = quat_multiply(tilt, figure.turns[pelvis])
    figure.seat = figure.seat + UP * ((left + right) / 2)[:, None]


def _reach(figure: Figure, side: str, goal: Floats) -> None:
    """Bend and swing a leg to `goal` (T, 3). A knee gives only so far, and height gives first."""
    thigh, shin, _ = joints = figure.body.limb(side, "Leg")
    hip, knee, ankle = figure.positions(joints)
    upper, lower, wanted = knee - hip, ankle - knee, goal - hip
    hinge = quat_rotate(figure.turns[thigh], LEFT)
    reach = np.maximum(np.linalg.norm(upper + lower, axis=-1), 1e-9)
    # A damped step, because a straight knee would snap through many degrees for a millimetre.
    rate = dot(upper, np.cross(hinge, lower)) / reach
    short = np.linalg.norm(wanted, axis=-1) - reach
    degrees = np.degrees(short * rate / (rate**2 + (0.03 * figure.body.leg) ** 2))
    bend = quat_from_axis_angle(hinge, _MOST_BEND * np.tanh(degrees / _MOST_BEND))
    leg = upper + quat_rotate(bend, lower)
    spare = np.linalg.norm(leg, axis=-1) - np.linalg.norm(wanted, axis=-1)
    swing = quat_between(leg, wanted + UP * _rise(spare, normalize(wanted))[:, None])
    swing[~swing.any(1), 3] = 1
    figure.turns[thigh] = quat_multiply(swing, figure.turns[thigh])
    figure.turns[shin] = quat_multiply(quat_multiply(swing, bend), figure.turns[shin])
