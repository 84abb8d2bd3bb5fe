"""Agents that walk a navigation mesh, and the characters that show them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from operator import methodcaller
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from amble import _native
from amble.errors import InvalidValueError, unknown_name
from amble.navigation.crowd import snapshot
from amble.navigation.crowd.agent_fields import SETTINGS, AgentStatus, checked_setting
from amble.navigation.crowd.agents import Agents
from amble.navigation.crowd.driver import Driver
from amble.navigation.crowd.guests import Avoided, checked_avoided, guest_table
from amble.navigation.crowd.obstacles import Obstacles
from amble.navigation.crowd.pedestrian import FASTEST, Pedestrian
from amble.navigation.mesh.core import MeshCore
from amble.navigation.mesh.inputs import all_of, describe, in_range
from amble.navigation.mesh.navmesh import NavMesh, core_of
from amble.navigation.mesh.paths import OffMeshError
from amble.runtime import Animator
from amble.runtime.events import Events
from amble.runtime.state.guard import Guard, Transaction, exclusive
from amble.runtime.state.rows import Where, select
from amble.support.arrays import Bools, Floats, Ints, checked, number, read_only, whole_number
from amble.support.attributes import strict
from amble.support.pickling import UNVERSIONED, Pickled, stamped, version_of

# Long steps are taken in parts, so an absurd one would seem to hang.
_LONGEST_STEP = 60.0
MOST_EXITS = 256
_ARGUMENTS = ("mesh", "animator", "acceleration", "turn_rate", "planning", "radius", "max_speed")


@strict()
class Crowd:
    """Agents that find their way to goals and avoid each other.

    Each character of `animator` (one, a list or None) is an agent. The crowd sets their positions
    and rotations, and whichever of these parameters their controller has: "speed", "turn_rate",
    "velocity_x", "velocity_z", "local_velocity_x", "local_velocity_z", "facing_x", "facing_z" and
    each link's tag. Where an animator's `root_motion` is "apply", root motion leads.

    `radius` and `max_speed` are one number or one for each agent, and default to the mesh's
    profile. `acceleration` is in m/s², and `turn_rate` in degrees a second. `planning` scales how
    many routes one step may find. `walking=Pedestrian()` gives agents the speeds and spacing of
    people. Rows never shift, and the arrays that are read from a crowd are read-only copies, in
    world space.
    """

    def __init__(
        self,
        mesh: NavMesh,
        animator: Animator | Sequence[Animator] | None = None,
        *,
        max_speed: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        acceleration: float = 6.0,
        turn_rate: float = 360.0,
        planning: float = 1.0,
        walking: Pedestrian | None = None,
    ) -> None:
        core = core_of(_checked_mesh(mesh))
        animators = _distinct([animator] if isinstance(animator, Animator) else animator)
        limits = {"acceleration": acceleration, "turn_rate": turn_rate, "planning": planning}
        self._limits = _checked_limits(limits)
        defaults = {"radius": max(mesh.profile.radius, 0.01), "max_speed": mesh.profile.max_speed}
        each = {}
        for name, value in (("radius", radius), ("max_speed", max_speed)):
            values = checked(defaults[name] if value is None else value, name)
            if _checked(name, values, walking).ndim:
                each[name] = values
            else:
                defaults[name] = float(values)
        self._mesh, self._single = mesh, isinstance(animator, Animator)
        self._walking = walking
        self._avoided: tuple[Avoided, ...] = ()
        self._guard, self._excluded = Guard("crowd"), frozenset[str]()
        native = _native.Crowd(
            core.native, core.rules(), core.area_speeds, self._limits, _fields(walking)
        )
        self._agents = Agents(native, [Driver(one, mesh.links) for one in animators], defaults)
        if each and not animators:
            self.spawn(np.zeros((max(map(len, each.values())), 3)))
        self.configure(radius=each.get("radius"), max_speed=each.get("max_speed"))

    @exclusive
    def place(
        self, positions: ArrayLike, where: Where = None, *, facing: ArrayLike | None = None
    ) -> None:
        """Stand agents at `positions`, at rest and with no goal. `facing` is a direction.

        An unsteered agent only moves. An empty crowd with no animator gets an agent for each start.
        """
        agents = self._agents
        if where is None and not self.animators and not self.count:
            self.spawn(positions)
        rows, living = agents.living(where)
        points = agents.per_row(positions, "positions", rows, 3)[living]
        ways = None if facing is None else agents.per_row(facing, "facing", rows, 3)[living]
        agents.native.place(rows[living], points)
        if ways is not None:
            agents.native.turn(rows[living], ways)
        agents.teleport_characters(rows[living], points)

    @exclusive
    def spawn(self, positions: ArrayLike, animator: Animator | None = None) -> Ints:
        """Add agents at (3,) or (K, 3) `positions`, and return their rows.

        Each gets a new character in `animator`, which is the crowd's first by default.
        """
        points = checked(positions, "positions")
        points = points.reshape(-1, 3) if points.shape in ((3,), (0,)) else points
        points = in_range(checked(points, "positions", ("K", 3)), "positions")
        agents = self._agents
        agents.carve()
        if animator is None and not self.animators:
            reused = np.flatnonzero(~self.alive)[: len(points)]
            rows = np.concatenate([reused, agents.grow(len(points) - len(reused))])
            agents.create(rows, points)
            return rows
        driver = agents.driver_of(self.animators[0] if animator is None else animator)
        agents.count()
        characters = driver.animator.spawn(len(points))
        agents.count()
        self.place(points, driver.rows[characters])
        return driver.rows[characters]

    @exclusive
    def despawn(self, where: Where) -> None:
        """Remove agents, and their characters. The others keep their rows."""
        rows = self._agents.living_rows(where)
        self._agents.native.remove(rows)
        for driver, characters in self._agents.characters(rows):
            driver.animator.despawn(characters)

    @exclusive
    def reset(self, where: Where = None) -> None:
        """Make agents and their characters as new, but keep the settings of `configure`."""
        agents = self._agents
        rows = agents.living_rows(where)
        agents.native.reset(rows)
        for driver, characters in agents.characters(rows):
            driver.animator.reset(characters)
            driver.show(agents.native, rows)

    @exclusive
    def configure(
        self,
        where: Where = None,
        *,
        radius: ArrayLike | None = None,
        max_speed: ArrayLike | None = None,
        environment: ArrayLike | None = None,
        steered: ArrayLike | None = None,
        costs: Mapping[str, float] | None = None,
        exclude: str | Iterable[str] | None = None,
    ) -> None:
        """Change agents' settings, each to one value or to one for each agent.

        Agents ignore those of another `environment`. One that is not `steered` is avoided, and goes
        only where the caller puts it. `costs` replaces these agents' own prices for a metre of the
        mesh's areas, and `exclude` the areas that they keep out of.
        """
        rows, living = self._agents.living(where)
        given = dict(zip(SETTINGS, (radius, max_speed, environment, steered), strict=True))
        settings = {
            name: _checked(name, self._agents.per_row(value, name, rows), self._walking)
            for name, value in given.items()
            if value is not None
        }
        prices = _prices(core_of(self._mesh), costs, exclude)
        for name, values in settings.items():
            self._agents.native.set(name, rows[living], values[living])
        for forbidding, rates in prices.items():
            self._agents.native.set_costs(rows[living], rates, forbidding)

    @exclusive
    def go_to(
        self,
        goals: ArrayLike,
        where: Where = None,
        *,
        stop_within: ArrayLike | None = None,
        nearest: bool | None = None,
    ) -> None:
        """Send agents to one goal (3,), or each to its own. `status` says how each gets on.

        They stop `stop_within` metres short, and those with one goal spread round it. With
        `nearest`, which `stop_within` implies, they get as near as they can to a goal that is off
        the mesh or cut off.
        """
        rows, living = self._agents.living(where)
        points = self._agents.per_row(goals, "goals", rows, 3)
        ranges = self._agents.per_row(
            0 if stop_within is None else stop_within, "stop_within", rows
        )
        if (ranges < 0).any():
            raise InvalidValueError(f"stop_within must be 0 or more metres, not {ranges.min():g}")
        nearest = stop_within is not None if nearest is None else bool(nearest)
        self._agents.native.go_to(rows[living], points[living], ranges[living], nearest)

    @exclusive
    def face(self, targets: ArrayLike | None, where: Where = None) -> None:
        """Keep agents turned to one point (3,), or each to its own, so that they strafe and back
        away. None lets go."""
        rows, living = self._agents.living(where)
        points = (
            None if targets is None else self._agents.per_row(targets, "targets", rows, 3)[living]
        )
        self._agents.native.face(rows[living], points)

    @exclusive
    def route(self, row: int) -> Floats:
        """(K, 3) what an agent has left to walk, up to its next link or to the body that it must
        get round. K is 0 unless it is walking."""
        rows = select([whole_number(row, "row")], self._agents.sync())
        return read_only(self._agents.native.route(rows).reshape(-1, 3))

    @exclusive
    def go_to_any(self, exits: ArrayLike, where: Where = None) -> None:
        """Send each agent to whichever of (K, 3) `exits` it expects to reach first.

        It counts the queues on the way, and changes its mind as they do. `goals` has its choice.
        """
        points = in_range(checked(exits, "exits", ("K", 3)), "exits")
        if not 0 < len(points) <= MOST_EXITS:
            raise InvalidValueError(f"there must be 1 to {MOST_EXITS} exits, not {len(points)}")
        stray = self._agents.native.go_to_any(
            self._agents.living_rows(where), np.ascontiguousarray(points)
        )
        if stray is not None:
            raise OffMeshError(
                f"exit {stray}, {describe(points[stray])}, is off the navigation mesh"
            )

    @exclusive
    def stop(self, where: Where = None) -> None:
        """Drop agents' goals. They slow to a halt, once off any link."""
        self._agents.native.stop(self._agents.living_rows(where))

    @property
    def mesh(self) -> NavMesh:
        """Without the crowd's `obstacles`. Assign another, and agents keep their places, speeds and
        goals. A snapshot fits only the mesh that it was taken on."""
        return self._mesh

    @mesh.setter
    def mesh(self, mesh: NavMesh) -> None:
        old, new, agents = core_of(self._mesh), core_of(_checked_mesh(mesh)), self._agents
        with Transaction() as change:
            self._join(change)
            agents.carve()
            agents.sync()
            self._mesh, self._excluded = (
                mesh,
                self._excluded & {*new.baked.tags, *new.area_names[1:]},
            )
            numbers = {name: number for number, name in enumerate(old.area_names)}
            agents.native.set_mesh(
                new.native,
                new.rules(self._excluded),
                new.area_speeds,
                [numbers.get(name) for name in new.area_names],
                agents.obstacles.shapes(agents.obstacles.groups),
            )
            for driver in agents.drivers:
                driver.set_links(mesh.links)
                driver.write(agents.native)

    @property
    def obstacles(self) -> Obstacles:
        """A dict of what is cut out of the mesh: `crowd.obstacles["crate"] = obstacle`."""
        return Obstacles(self._agents.obstacles, self._guard)

    @property
    def avoid(self) -> tuple[Avoided, ...]:
        """Assign a list of `Mover`s, which agents then give way to. A pair of a mover and the
        environment of each of its bodies puts them elsewhere than in environment 0."""
        return self._avoided

    @avoid.setter
    @exclusive
    def avoid(self, movers: Iterable[Avoided]) -> None:
        self._avoided = checked_avoided(movers)

    @property
    def animators(self) -> tuple[Animator, ...]:
        """Assign a longer or a shorter list to add animators at the end, or drop the last ones."""
        return tuple(driver.animator for driver in self._agents.drivers)

    @animators.setter
    @exclusive
    def animators(self, animators: Iterable[Animator]) -> None:
        new, old = _distinct(animators), self.animators
        if any(mine is not given for mine, given in zip(old, new, strict=False)):
            raise InvalidValueError("a crowd's animators can only be added or dropped at the end")
        if new and not old and self.count:
            raise InvalidValueError("a crowd that has agents without characters takes no animator")
        self._agents.change_drivers(
            len(new), [Driver(one, self.mesh.links) for one in new[len(old) :]]
        )
        self._single = self._single and len(new) == 1

    @property
    def exclude(self) -> frozenset[str]:
        """The tags of the links, and the areas, that no agent takes. It can be assigned."""
        return self._excluded

    @exclude.setter
    @exclusive
    def exclude(self, tags: str | Iterable[str]) -> None:
        self._excluded = core_of(self.mesh).known_tags(tags)
        self._agents.native.set_rules(core_of(self.mesh).rules(self._excluded))

    @property
    def acceleration(self) -> float:
        """The most m/s² of any agent. Like `turn_rate` and `planning`, it can be assigned."""
        return self._limits["acceleration"]

    @acceleration.setter
    def acceleration(self, value: float) -> None:
        self._tune(self._walking, acceleration=value)

    @property
    def turn_rate(self) -> float:
        """The most degrees a second that a body turns."""
        return self._limits["turn_rate"]

    @turn_rate.setter
    def turn_rate(self, value: float) -> None:
        self._tune(self._walking, turn_rate=value)

    @property
    def planning(self) -> float:
        """Scales how many routes one step may find."""
        return self._limits["planning"]

    @planning.setter
    def planning(self, value: float) -> None:
        self._tune(self._walking, planning=value)

    @property
    def walking(self) -> Pedestrian | None:
        """How agents walk. Assign to it to change that, between steps. It is not in snapshots."""
        return self._walking

    @walking.setter
    def walking(self, walking: Pedestrian | None) -> None:
        self._tune(walking)

    @exclusive
    def _tune(self, walking: Pedestrian | None, **changed: float) -> None:
        limits = _checked_limits(self._limits | changed)
        _checked(
            "max_speed", np.append(self.max_speed, self._agents.defaults["max_speed"]), walking
        )
        self._agents.native.tune(limits, _fields(walking))
        self._limits, self._walking = limits, walking

    def step(self, dt: float) -> Events | list[Events] | None:
        """Advance agents and animators by `dt` seconds. Returns each animator's events.

        A step that fails, or is interrupted, changes nothing.
        """
        dt = number(dt, "dt", minimum=0)
        if dt > _LONGEST_STEP:
            raise InvalidValueError(f"dt is in seconds, and at most {_LONGEST_STEP:g}, not {dt:g}")
        with Transaction() as step:
            self._join(step)
            events = self._agents.step(dt, guest_table(self._avoided))
            return events[0] if self._single else events or None

    def _join(self, step: Transaction) -> None:
        if step.hold(self._guard):
            agents, obstacles = self._agents, self._agents.obstacles
            for driver in agents.drivers:
                driver.core.join(step)
            step.save(
                *map(vars, (self, agents, obstacles, *agents.drivers)),
                obstacles.groups,
                agents.native,
            )

    @exclusive
    def snapshot(self, where: Where = None) -> bytes:
        """The whole state of the agents and their animators, or that of some rows."""
        rows = None if where is None else select(where, self._agents.sync())
        return snapshot.take(self._agents, core_of(self.mesh), self._excluded, rows)

    @exclusive
    def restore(self, saved: bytes, where: Where = None, *, by_name: bool = False) -> None:
        """Go back to a snapshot, undoing spawns and despawns. A failure changes nothing.

        With `where`, only those rows change: to the same rows of a whole snapshot, or to the rows
        of a partial one in turn, which then join the environments that those rows are in. An
        environment that is restored whole gets back its own obstacles. `by_name` is as for an
        animator.
        """
        opened = snapshot.unpack(saved, core_of(self.mesh).fingerprint, len(self.animators))
        with Transaction() as change:
            self._join(change)
            if where is None and opened.rows is None:
                snapshot.restore_all(self._agents, core_of(self.mesh), opened, by_name)
                self._excluded = frozenset(opened.excluded)
            else:
                snapshot.restore_rows(self._agents, core_of(self.mesh), opened, where, by_name)

    @exclusive
    def rows(self, animator: Animator) -> Ints:
        """The agent for each of an animator's rows. With one animator they are the same numbers."""
        self._agents.count()
        return read_only(self._agents.driver_of(animator).rows[: animator.count].copy())

    @exclusive
    def _column(self, name: str) -> Floats:
        self._agents.sync()
        return read_only(self._agents.native.column(name))

    @property
    @exclusive
    def count(self) -> int:
        """N, the number of rows. Despawned agents leave theirs empty."""
        return self._agents.count()

    @property
    def status(self) -> Ints:
        """(N,) values of `AgentStatus`."""
        return read_only(self._column("status").astype(np.uint8))

    @property
    def alive(self) -> Bools:
        """(N,) which rows hold an agent."""
        return read_only(np.not_equal(self.status, AgentStatus.ABSENT.value))

    @property
    def arrived(self) -> Bools:
        """(N,) who has reached its goal, or has settled among others who stand on it."""
        return read_only(np.equal(self.status, AgentStatus.ARRIVED.value))

    @property
    def positions(self) -> Floats:
        """(N, 3) the feet, on the level's floor."""
        return self._column("position").reshape(-1, 3)

    @property
    def rotations(self) -> Floats:
        """(N, 4) about Y. An agent faces its own +Z."""
        return self._column("rotation").reshape(-1, 4)

    @property
    def velocities(self) -> Floats:
        """(N, 3) metres a second in plan view, so y is 0."""
        return self._column("velocity").reshape(-1, 3)

    @property
    def goals(self) -> Floats:
        """(N, 3) on the floor; NaN without a goal."""
        return self._column("goal").reshape(-1, 3)

    @property
    def radius(self) -> Floats:
        """(N,) metres. It keeps agents apart; the mesh's own radius keeps them from walls."""
        return self._column("radius")

    @radius.setter
    def radius(self, values: ArrayLike) -> None:
        self.configure(radius=values)

    @property
    def max_speed(self) -> Floats:
        """(N,) metres a second."""
        return self._column("max_speed")

    @max_speed.setter
    def max_speed(self, values: ArrayLike) -> None:
        self.configure(max_speed=values)

    @property
    @exclusive
    def environment(self) -> Ints:
        """(N,) agents ignore those with another number."""
        self._agents.count()
        return read_only(self._agents.native.column("environment").astype(np.int64))

    @environment.setter
    def environment(self, values: ArrayLike) -> None:
        self.configure(environment=values)

    def __getstate__(self) -> Pickled:
        animator = self.animators[0] if self._single else self.animators
        settings = self._limits | self._agents.defaults
        return stamped(
            3,
            mesh=self.mesh,
            animator=animator,
            walking=self._walking,
            avoid=self._avoided,
            **settings,
            snapshot=self.snapshot(),
        )

    def __setstate__(self, state: Pickled) -> None:
        if version_of(state, self, 3) == UNVERSIONED:
            state = _from_version_1(state)
        Crowd.__init__(
            self, **{name: state[name] for name in _ARGUMENTS}, walking=state.get("walking")
        )
        self.restore(state["snapshot"])
        self._avoided = state.get("avoid", ())

    def __repr__(self) -> str:
        return f"<Crowd of {self.alive.sum()} agents, {self.arrived.sum()} arrived>"


def join_crowd(crowd: Crowd, step: Transaction) -> None:
    """Lock a crowd and its animators until `step` ends, and put them back if it fails."""
    methodcaller("_join", step)(crowd)


def _checked_mesh(mesh: NavMesh) -> NavMesh:
    if not isinstance(mesh, NavMesh):
        raise InvalidValueError(f"a crowd walks on a NavMesh, not {mesh!r:.60}")
    return mesh


def _prices(
    mesh: MeshCore, costs: Mapping[str, float] | None, exclude: str | Iterable[str] | None
) -> dict[bool, list[float]]:
    """By whether it forbids, a price for each area. Those that were not named get 0."""
    names, prices = mesh.area_names, {}
    if costs is not None:
        rates = zip(names, mesh.rules(costs=costs)[1], strict=True)
        prices[False] = [rate if name in costs else 0.0 for name, rate in rates]
    if exclude is not None:
        barred = all_of(str, [exclude] if isinstance(exclude, str) else exclude, "exclude")
        for name in set(barred).difference(names[1:]):
            raise unknown_name("area", name, names[1:])
        prices[True] = [np.inf if name in barred else 0.0 for name in names]
    return prices


def _distinct(given: Iterable[Animator] | None) -> tuple[Animator, ...]:
    animators = () if given is None else all_of(Animator, given, "animators")
    if len(set(animators)) != len(animators):
        raise InvalidValueError("an animator is listed twice, and would be stepped twice")
    return animators


def _fields(walking: Pedestrian | None) -> dict[str, float] | None:
    if not isinstance(walking, Pedestrian | None):
        raise InvalidValueError(f"walking must be a Pedestrian() or None, not {walking!r:.60}")
    return None if walking is None else asdict(walking)


def _checked_limits(limits: dict[str, float]) -> dict[str, float]:
    return {name: number(value, name, minimum=0, above=True) for name, value in limits.items()}


def _checked(setting: str, values: Floats, walking: Pedestrian | None) -> Floats:
    if walking is not None and setting == "max_speed" and (values > FASTEST).any():
        raise InvalidValueError(
            f"a pedestrian's max_speed must be from 0 to {FASTEST:g} m/s, not {values.max():g}"
        )
    return checked_setting(setting, values)


def _from_version_1(state: Any) -> Pickled:
    (mesh, animators, limits, defaults), single, saved = state
    values = (mesh, animators[0] if single else animators, *limits)
    return dict(zip(_ARGUMENTS, values, strict=False), **defaults, snapshot=saved)
