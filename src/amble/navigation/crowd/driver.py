"""Drives one animator's characters from their agents."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from amble import _native
from amble.controller.machines import RootMotion
from amble.errors import warn
from amble.geometry import quat_angle
from amble.navigation.crowd.crossings import crossing_for, timing
from amble.navigation.mesh.inputs import Link
from amble.runtime import Animator
from amble.runtime.binding import Binding
from amble.runtime.core import Core, core_of
from amble.runtime.events import Events
from amble.runtime.state.columns import as_bytes
from amble.support.arrays import Bools, Ints

# What a clip's root may do in one cycle and still be in place, level and straight: metres, degrees.
_IN_PLACE, _LEVEL, _STRAIGHT = 0.01, 0.15, 10.0


class Driver:
    """Shows agents as an animator's characters, and tells its controller what they are doing."""

    rows: Ints
    """The agent for each of the animator's rows."""
    seen: Ints
    """For each of those rows, the generation of the character that its agent stands for, or -1."""

    def __init__(self, animator: Animator, links: Sequence[Link]) -> None:
        self.animator, self.core = animator, core_of(animator)
        self.rows = self.seen = np.zeros(0, np.int64)
        self.set_links(links)

    def set_links(self, links: Sequence[Link]) -> None:
        """Match the links of the crowd's mesh to the parameters that are named for their tags."""
        self._links, self._program = links, self.core.binding.program
        parameters, self._tags = self.core.parameters, [link.tag for link in links]
        tagged = {link: parameters[tag] for link, tag in enumerate(self._tags) if tag in parameters}
        self._parameters: _native.CrowdParameters = {
            "floats": {
                name: index for name, (index, kind) in parameters.items() if kind == "float"
            },
            "link_flags": {link: index for link, (index, kind) in tagged.items() if kind == "bool"},
        }
        self._triggers = {
            link: index for link, (index, kind) in tagged.items() if kind == "trigger"
        }
        self._crossed = {
            self._tags[link] for link in self._triggers | self._parameters["link_flags"]
        }
        self.root_motion = _fit_root_motion(self.core, self._crossed)
        self._bound: Binding | None = None
        self._cycles: Bools = np.zeros(0, bool)

    def generations(self) -> Ints:
        """What `seen` should be now."""
        animator = self.animator
        now = np.where(animator.alive, animator.generations.astype(np.int64), -1)
        missing = len(self.rows) - len(now)
        return np.pad(now, (0, missing), constant_values=-1) if missing > 0 else now

    def read_poses(self, agents: _native.Crowd, only: Ints | None) -> bool:
        """Pass on what the caller has written. False if characters have come or gone."""
        state = self.core.state
        return state.count <= len(self.rows) and agents.read_characters(
            self.rows, self.seen, state.columns, only
        )

    def show(self, agents: _native.Crowd, rows: Ints) -> None:
        """Put the characters of some agents where those are, if they are steered."""
        agents.show_characters(self.rows, self.core.state.columns, rows)

    def write(self, agents: _native.Crowd, started: Iterable[Sequence[int]] | None = None) -> None:
        """Put the characters of the steered agents where those are.

        After a step, also set their parameters. `started` then holds the agents that have just set
        out over a link, and the link.
        """
        columns = self.core.state.columns
        with self.core.guard:
            agents.write_characters(
                self.rows, columns, None if started is None else self._parameters
            )
            for row, link in started or ():
                character = np.searchsorted(self.rows, row)
                if (
                    link in self._triggers
                    and row in self.rows[: self.core.state.count][character:][:1]
                ):
                    columns["parameters"][character, self._triggers[link]] = 1

    def follow_binding(self, agents: _native.Crowd, owner: int) -> None:
        """Read how the characters cross links, and which states cycle, if their clips changed."""
        if self._program is not self.core.binding.program:
            self.set_links(self._links)
        if self._bound is not (binding := self.core.binding):
            crossings = {tag: crossing_for(binding, tag) for tag in self._crossed}
            found = {tag: timing(binding, each) for tag, each in crossings.items() if each}
            agents.set_timings(owner, {i: found[t] for i, t in enumerate(self._tags) if t in found})
            self._bound, self._cycles = binding, _cycling_states(binding)

    def step(self, agents: _native.Crowd, dt: float) -> Events:
        """Step the animator. Each cycle starts at its own phase, so nobody marches in step."""
        if not self._cycles.any():
            return self.animator.step(dt)
        self._scatter_phases(agents, None)
        events = self.animator.step(dt)
        if len(entered := events.entered):
            self._scatter_phases(agents, entered.characters[entered.layers == 0].astype(np.int64))
        return events

    def _scatter_phases(self, agents: _native.Crowd, entering: Ints | None) -> None:
        state = self.core.state
        phases = state["positions"], as_bytes(state["layers"]), self._cycles
        agents.scatter_phases(self.rows, phases, entering)


def _cycling_states(binding: Binding) -> Bools:
    """Which states of the first layer only loop, so that no transition waits on their phase."""
    program = binding.program
    if not program.layers:
        return np.zeros(0, bool)
    layer, cycling = program.layers[0], []
    for index, state in enumerate(program.states[slice(*layer.states)]):
        leaves = zip(program.leaves, binding.leaves, strict=True)
        loops = [bound.looping for leaf, bound in leaves if leaf.tree == layer.first_tree + index]
        exits = program.transitions[slice(*state.transitions)]
        cycling.append(bool(loops) and all(loops) and not any(each.exit_time > 0 for each in exits))
    return np.array(cycling, bool)


def _fit_root_motion(core: Core, tags: Iterable[str]) -> RootMotion:
    """Suit an animator's root motion to a crowd, and return the mode that the crowd must expect.

    Travel that stayed in the pose would carry a character away from its agent, so it is taken out.
    The crowd decides height and heading, so the hips' bob and swing would be lost if they were
    taken out too. They stay in the pose, unless a gait or a crossing really climbs or turns.
    """
    binding = core.binding
    crossings = {each.clip for tag in tags if (each := crossing_for(binding, tag))}
    uses = zip(binding.clips, binding.program.leaves, binding.leaves, strict=True)
    carrying = {
        clip
        for clip, leaf, bound in uses
        if (bound.looping or clip in crossings)
        and not binding.program.descriptions[leaf.layer].additive
    }
    # A matching database has had the travel and the turns taken out of its clips. Left to
    # "keep", it follows its agent's velocity with no lag.
    travels = turns = any(each.root_mode != "keep" for each in binding.matchers)
    climbs = False
    for clip in carrying:
        ends = clip.sample([0, clip.duration], space="model")
        moved = np.diff(ends.translations[:, binding.root_joint], axis=0)[0]
        travels |= bool(np.linalg.norm(moved[::2]) > _IN_PLACE)
        climbs |= bool(abs(moved[1]) > _LEVEL)
        turns |= bool(quat_angle(*ends.rotations[:, binding.root_joint]) > _STRAIGHT)
    mode, root = binding.root_motion, binding.root
    if mode == "apply" and not travels:
        warn(
            f'the clips of {binding.model.name!r} play in place, so root_motion="apply" has '
            "nothing to move its characters by; their agents will lead"
        )
    if mode == "keep" and not (travels or climbs):
        return "keep"
    fitted = replace(root, height=root.height and climbs, turn=root.turn and turns)
    if fitted != root or mode == "keep":
        core.rebind(root=fitted, root_motion="extract" if mode == "keep" else mode)
    return "apply" if mode == "apply" and travels else "extract"
