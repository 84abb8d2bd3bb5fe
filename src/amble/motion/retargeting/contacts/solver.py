"""The smallest smooth correction that meets a set of goals, by Gauss-Newton over all frames.

This is spacetime optimisation, as in Gleicher's "Retargetting motion to new characters":
https://doi.org/10.1145/280814.280820. Lengths are in heights of the body.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from amble.geometry import normalize, quat_angle, quat_rotate
from amble.geometry.vectors import cross, dot
from amble.motion.retargeting.banded import solve_banded, solve_ring
from amble.motion.retargeting.contacts.linkage import Correction, Freedom, Linkage, rotate
from amble.support.arrays import Floats, Ints

_SHIFT_COST = 3.0
_STOP, _MOST_FOLD = 1000.0, np.radians(155)
_ROUNDS, _MOST_ROUNDS, _MEMORY = 14, 24, 0.1
# The last step may have put something into the floor that had been clear of it.
_MOST_REPAIRS = 6
# Radians: the longest step in a round, and one so short that it is the last.
_LONGEST_STEP, _LAST_STEP = 0.5, 0.015
# Frames that are solved together, and how many of them the next window shares.
_WINDOW, _OVERLAP = 400, 40


class Rows(NamedTuple):
    """R measures that should be zero, each of how far a point is along a direction."""

    links: Ints
    """(R,) the link that carries the point."""
    against: Ints
    """(R,) the link that it is measured from, or -1 for the floor."""
    points: Floats
    """(R, T, 3)"""
    directions: Floats
    """(R, T, 3)"""
    errors: Floats
    """(R, T)"""
    weights: Floats
    """(R, T)"""
    between_frames: bool = False
    """If set, errors and weights are (R, T - 1), of the move from each frame to the next."""
    breached: bool = False
    """Whether something is too far into what is solid for the correction to end there."""
    astray: bool = False
    """Whether a contact that matters is far enough out to be worth further rounds."""


class Goal(Protocol):
    def rows(self, linkage: Linkage, frames: slice) -> Rows:
        """What is amiss in `linkage`, which holds these frames of the whole motion."""


def saturating(errors: Floats, knee: float) -> Floats:
    """Huber's weights: a goal that is out of reach pulls no harder than one that is `knee` away."""
    return np.asarray(knee / np.hypot(errors, knee))


class _Pace(NamedTuple):
    easing: float
    """The frames over which a correction comes and goes."""
    most: float
    """Radians a frame that it should keep under."""
    looping: bool


class _Unknowns:
    """A frame's N unknowns: three of the shift, and then radians about each free axis."""

    def __init__(self, linkage: Linkage, freedoms: Sequence[Freedom]) -> None:
        self.linkage, self.freedoms = linkage, freedoms
        self.counts = [3 if each.hinge is None else 1 for each in freedoms]
        most = np.repeat([np.inf, *(each.most_degrees for each in freedoms)], [3, *self.counts])
        self.high = np.tile(np.radians(most), (linkage.positions.shape[1], 1))
        self.low, axes = -self.high, []
        for each in freedoms:
            if each.hinge is None:
                axes += list(np.moveaxis(linkage.matrices[each.link], -1, 0))
            else:
                axis, fold = _hinge(linkage, each.link, each.hinge)
                low, high = self.low[:, 3 + len(axes)], self.high[:, 3 + len(axes)]
                low[:], high[:] = (-fold).clip(low, 0), (_MOST_FOLD - fold).clip(0, high)
                axes.append(axis)
        self.axes = np.stack(axes)
        self.links = np.repeat([each.link for each in freedoms], self.counts)

    def correction(self, values: Floats) -> Correction:
        vectors = self.axes * values[:, 3:].T[..., None]
        turns = np.add.reduceat(vectors, np.cumsum([0, *self.counts[:-1]]))
        links = (each.link for each in self.freedoms)
        return Correction(values[:, :3], dict(zip(links, turns, strict=True)))

    def costs(self) -> Floats:
        """(T, N, N) the quadratic form of what a correction costs."""
        moved = self.linkage.ancestry[[each.link for each in self.freedoms]][:, self.links]
        shared = moved.T @ (moved * [[each.direction_cost] for each in self.freedoms])
        axes = self.axes.swapaxes(0, 1)
        costs = np.zeros((len(axes), 3 + len(self.links), 3 + len(self.links)))
        costs[:, 3:, 3:] = axes @ axes.swapaxes(1, 2) * shared
        bends = np.repeat([each.bend_cost for each in self.freedoms], self.counts)
        return np.asarray(costs + np.diag([*[_SHIFT_COST] * 3, *bends]))


def _hinge(linkage: Linkage, link: int, usual: Floats) -> tuple[Floats, Floats]:
    """The axis (T, 3) about which a joint folds, and by how many radians (T,) it is folded."""
    parent, end = linkage.parents[link], np.flatnonzero(linkage.parents == link)[0]
    start, middle, tip = linkage.positions[[parent, link, end]]
    upper, lower = normalize(middle - start), normalize(tip - middle)
    usual, normal = rotate(linkage.matrices[parent], usual), cross(upper, lower)
    # The plane of a nearly straight limb is noise.
    axis = normalize(normal * np.tanh(4 * dot(normal, usual) + 1)[:, None] + 0.2 * usual)
    return axis, np.arctan2(dot(normal, axis), dot(upper, lower))


def solve(
    linkage: Linkage,
    freedoms: Sequence[Freedom],
    goals: Sequence[Goal],
    step: float,
) -> Floats:
    """(T, N) for `correction`. `step` is the seconds between frames."""
    moving = linkage.deltas[[each.link for each in freedoms]]
    fastest = np.radians(quat_angle(moving[:, 1:], moving[:, :-1]).max(initial=0)) + 1e-4
    looping = bool(quat_angle(moving[:, 0], moving[:, -1]).max() < 1.5)
    # In a slow motion a correction must come on slowly, or it would be the fastest thing there.
    pace = _Pace(
        np.clip(0.6 / fastest, 0.07 / step, 0.5 / step),
        0.45 * fastest,
        looping and moving.shape[1] <= _WINDOW,
    )
    count = linkage.positions.shape[1]
    values = np.zeros((count, 3 + len(_Unknowns(linkage.at(slice(1)), freedoms).links)))
    for start in range(0, max(count - _OVERLAP, 1), _WINDOW - _OVERLAP):
        frames = slice(start, start + _WINDOW)
        unknowns = _Unknowns(linkage.at(frames), freedoms)
        solved = _solve_window(unknowns, goals, frames, pace)
        share = np.arange(len(solved)) / _OVERLAP * 2 - 0.5 if start else np.ones(len(solved))
        values[frames] += (solved - values[frames]) * share.clip(0, 1)[:, None]
    if looping and count > _WINDOW:
        fade = np.linspace(0, 1, _OVERLAP)[:, None]
        values[-_OVERLAP:] += (values[0] - values[-1]) * fade
    return values


def correction(linkage: Linkage, freedoms: Sequence[Freedom], values: Floats) -> Correction:
    """What `solve` gave, for a linkage with as many frames."""
    return _Unknowns(linkage, freedoms).correction(values)


def _solve_window(unknowns: _Unknowns, goals: Sequence[Goal], frames: slice, pace: _Pace) -> Floats:
    start, costs = unknowns.linkage, unknowns.costs()
    values, scale = np.zeros(costs.shape[:2]), costs[0].diagonal()
    stiffness = np.tile(scale * pace.easing**2, (len(values) - 1, 1))
    moves = np.c_[np.ones((len(start.parents), 3)), start.ancestry[:, unknowns.links]]
    moves = np.r_[moves, 0 * moves[:1]]
    linkage, axes, index = start, unknowns.axes, np.arange(len(scale))
    recent, converged = [np.zeros(())] * len(goals), False
    for done in range(_MOST_ROUNDS + _MOST_REPAIRS):
        measured = [goal.rows(linkage, frames) for goal in goals]
        rounds = _MOST_ROUNDS if any(rows.astray for rows in measured) else _ROUNDS
        settling = converged or done >= rounds
        if settling and not any(rows.breached for rows in measured):
            break
        # How each unknown moves the point p: by `linear + angular x p`.
        twists = np.zeros((len(values), 6, len(scale)))
        twists[:, :3, :3] = np.eye(3)
        twists[:, :3, 3:] = cross(linkage.positions[unknowns.links], axes).transpose(1, 2, 0)
        twists[:, 3:, 3:] = axes.transpose(1, 2, 0)

        diagonal, upper = costs.copy(), np.zeros_like(costs[1:])
        gradient = (costs @ values[..., None])[..., 0]
        changes = np.diff(values, axis=0)
        stiffness *= ((changes / pace.most) ** 4).clip(1, 3)
        pulls = changes * stiffness
        gradient[1:] += pulls
        gradient[:-1] -= pulls
        # Damping rises with each round, which settles goals that switch on and off.
        diagonal[:, index, index] += 0.02 * done**2 * scale
        diagonal[1:, index, index] += stiffness
        diagonal[:-1, index, index] += stiffness
        upper[:, index, index] = -stiffness
        excess = values - values.clip(unknowns.low, unknowns.high)
        diagonal[:, index, index] += _STOP * (excess != 0)
        gradient += _STOP * excess
        for number, rows in enumerate(measured):
            # A goal that was just met still damps the step, which would otherwise undo it.
            weights = recent[number] = np.maximum(
                rows.weights, (1 if settling else _MEMORY) * recent[number]
            )
            errors = rows.errors * rows.weights / np.maximum(weights, 1e-12)
            measured[number] = rows._replace(errors=errors, weights=weights)
        for between_frames in (False, True):
            if alike := [rows for rows in measured if rows.between_frames == between_frames]:
                _add_rows(alike, twists, moves, diagonal, upper, gradient)

        solver = solve_ring if pace.looping and len(values) > 2 else solve_banded
        step = -solver(diagonal, upper, gradient[..., None])[..., 0]
        longest = np.abs(step).max(1, keepdims=True)
        values += step * _LONGEST_STEP / np.maximum(longest, _LONGEST_STEP)
        values = values.clip(unknowns.low - 0.02, unknowns.high + 0.02)
        converged |= bool(longest.max() < _LAST_STEP)
        correction = unknowns.correction(values)
        turns = correction.rotations(start)
        linkage = correction.apply(start, turns)
        axes = quat_rotate(turns[unknowns.links], unknowns.axes)
    return values


def _add_rows(
    alike: list[Rows],
    twists: Floats,
    moves: Floats,
    diagonal: Floats,
    upper: Floats,
    gradient: Floats,
) -> None:
    """Add to the normal equations, which tie each frame only to its neighbours."""
    used = [[field[kept] for field in rows[:6]] for rows in alike for kept in [rows.weights.any(1)]]
    links, against, points, directions, errors, weights = map(
        np.concatenate, zip(*used, strict=True)
    )
    between_frames = alike[0].between_frames
    wrenches = np.concatenate([directions, cross(points, directions)], -1).swapaxes(0, 1)
    jacobian = wrenches @ twists * (moves[links] - moves[against])
    ends = [(slice(1, None), 1), (slice(-1), -1)] if between_frames else [(slice(None), 1)]
    for frames, sign in ends:
        weighted = (jacobian[frames] * weights.T[..., None]).swapaxes(1, 2)
        diagonal[frames] += weighted @ jacobian[frames]
        gradient[frames] += sign * (weighted @ errors.T[..., None])[..., 0]
    if between_frames:
        upper -= weighted @ jacobian[1:]
