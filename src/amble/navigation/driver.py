"""The tie between a crowd and one of its animators."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from amble import _native
from amble.controller.machines import RootMotion
from amble.errors import warn
from amble.geometry import quat_angle
from amble.navigation.inputs import Link
from amble.runtime import Animator
from amble.support.arrays import Bools, Floats, Ints

# What a clip's root may do in one cycle and still be in place, level and straight: metres, degrees.
_IN_PLACE, _LEVEL, _STRAIGHT = 0.01, 0.15, 10.0


class Driver:
    """Shows agents as an animator's characters, and tells its controller what they are doing."""

    rows: Ints
    """The agent for each of the animator's rows."""
    seen: Ints
    """For each of those rows, the generation of the character that its agent stands for, or -1."""

    def __init__(self, animator: Animator, links: Sequence[Link]) -> None:
        self.animator, self._tags = animator, np.array([link.tag for link in links], str)
        self.rows = self.seen = np.zeros(0, np.int64)
        self._parameters = animator.parameters
        self.root_motion = _fit_root_motion(animator)
        self._timed: tuple[object, Floats] = (None, np.zeros(0))

    def characters(self) -> Ints:
        """What `seen` should be now."""
        animator = self.animator
        now = np.where(animator.alive, animator.generations.astype(np.int64), -1)
        missing = len(self.rows) - len(now)
        return np.pad(now, (0, missing), constant_values=-1) if missing > 0 else now

    def places(self, agents: Ints) -> Ints:
        """The animator's rows for some of its agents."""
        return np.searchsorted(self.rows, agents)

    def read_poses(self, agents: _native.Crowd) -> None:
        """Pass on any position or rotation that the caller has written."""
        animator = self.animator
        agents.follow_caller(self.rows[: animator.count], animator.positions, animator.rotations)

    def write_poses(self, agents: _native.Crowd, steered: Bools) -> None:
        """Put the characters of the `steered` agents where those are."""
        rows = self.rows[: self.animator.count]
        chosen = steered[rows, None]
        for column, name in (
            (self.animator.positions, "position"),
            (self.animator.rotations, "rotation"),
        ):
            values = agents.column(name).reshape(-1, column.shape[1])
            np.copyto(np.asarray(column), values.take(rows, axis=0), where=chosen)

    def write_parameters(self, agents: _native.Crowd, steered: Bools, started: Ints) -> None:
        """`started` (K, 2) holds the agents that have just set out over a link, and the link."""
        animator = self.animator
        rows = self.rows[: animator.count]
        where = None if steered[rows].all() else steered[rows]
        if self._parameters.get("speed") == "float":
            speeds = agents.column("forward_speed" if self.root_motion == "apply" else "speed")
            # A larger character covers the same ground in fewer of its own strides.
            animator.set("speed", speeds[rows] / np.abs(animator.scales), where)
        if self._parameters.get("turn_rate") == "float":
            animator.set("turn_rate", agents.column("turn_rate")[rows], where)
        for tag in self._parameters.keys() & self._tags.tolist():
            tagged = np.append(self._tags == tag, False)
            if self._parameters[tag] == "bool":
                animator.set(tag, tagged[agents.column("link")[rows].astype(np.intp)], where)
            elif self._parameters[tag] == "trigger" and len(started):
                animator.set(tag, True, np.isin(rows, started[tagged[started[:, 1]], 0]))

    def travel(self) -> Floats:
        """(N, 3) the last step's root motion along x and z, and whether it leads."""
        travel = np.full((self.animator.count, 3), float(self.root_motion == "apply"))
        travel[:, :2] = self.animator.root_translations[:, ::2]
        return travel

    def crossing_times(self) -> Floats:
        """For each link, the seconds that the state which its tag starts takes, or NaN."""
        binding = self.animator._binding
        if self._timed[0] is not binding:
            times = {tag: _seconds_after(self.animator, tag) for tag in set(self._tags.tolist())}
            self._timed = binding, np.array([times[tag] for tag in self._tags.tolist()])
        return self._timed[1]


def _fit_root_motion(animator: Animator) -> RootMotion:
    """Suit an animator's root motion to a crowd, and return the mode that the crowd must expect.

    The crowd decides height and heading, so the hips' bob and swing would be lost if they were
    taken out. They stay in the pose, unless a looping clip really climbs or turns.
    """
    binding = animator._binding
    pairs = zip(binding.clips, binding.leaves, strict=True)
    taken = {clip: leaf.looping for clip, leaf in pairs if leaf.root_mode != "keep"}
    if not taken:
        return "keep"
    travels = climbs = turns = False
    for clip, looping in taken.items():
        ends = clip.sample([0, clip.duration], space="model")
        moved = np.diff(ends.translations[:, binding.root_joint], axis=0)[0]
        travels |= bool(np.linalg.norm(moved[::2]) > _IN_PLACE)
        climbs |= looping and bool(abs(moved[1]) > _LEVEL)
        turns |= looping and bool(quat_angle(*ends.rotations[:, binding.root_joint]) > _STRAIGHT)
    root = binding.root
    fitted = replace(root, height=root.height and climbs, turn=root.turn and turns)
    if fitted != root:
        animator._binding = copy.copy(binding)
        animator._binding.root = fitted
        animator.override({})
    if binding.root_motion == "apply" and not travels:
        warn(
            f'the clips of {animator.model.name!r} play in place, so with root_motion="apply" '
            'its agents cannot move; use root_motion="keep"'
        )
    return "apply" if binding.root_motion == "apply" else "extract"


def _seconds_after(animator: Animator, tag: str) -> float:
    """How long the first state that `tag` leads to plays before it exits, unless it loops."""
    binding = animator._binding
    program = binding.program
    for layer in program.layers:
        states = program.states[slice(*layer.states)]
        for span in (layer.any_state, *(state.transitions for state in states)):
            for transition in program.transitions[slice(*span)]:
                conditions = program.conditions[slice(*transition.conditions)]
                if all(program.parameters[each.parameter].name != tag for each in conditions):
                    continue
                target = program.routes[transition.routes.end - 1].state
                lengths = [
                    bound.length
                    for leaf, bound in zip(program.leaves, binding.leaves, strict=True)
                    if leaf.tree == layer.first_tree + target and not bound.looping
                ]
                if lengths and states[target].speed:
                    exits = program.transitions[slice(*states[target].transitions)]
                    end = min((each.exit_time for each in exits if each.exit_time > 0), default=1)
                    cycle = sum(lengths) / len(lengths) / abs(states[target].speed)
                    return max(end - transition.offset, 0) * cycle
    return np.nan
