"""A crowd's native agents, and which character each one drives."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from amble import _native
from amble.errors import InvalidValueError
from amble.navigation.crowd.agent_fields import AgentStatus
from amble.navigation.crowd.driver import Driver
from amble.navigation.crowd.obstacles import ObstacleSet
from amble.navigation.mesh.inputs import in_range
from amble.runtime import Animator
from amble.runtime.events import Events
from amble.runtime.state.rows import RowNumbers, Where, select, spread
from amble.support.arrays import Bools, Floats, Ints
from amble.support.memory import check_fits

_AGENT_BYTES = 1500
_NO_ROWS = np.zeros(0, np.int64)


class Agents:
    """Keeps one agent for each character of the drivers' animators. Rows never shift."""

    def __init__(
        self, native: _native.Crowd, drivers: Sequence[Driver], defaults: dict[str, float]
    ) -> None:
        self.native, self.drivers, self.defaults = native, drivers, defaults
        self.obstacles = ObstacleSet()
        self.owners: Ints = np.zeros(0, np.int64)
        """For each agent, the index of its driver."""

    def sync(self, only: Ints | None = None) -> int:
        """Take up the spawns and despawns made through the animators, and the moves of `only` some
        rows or of all. Returns N."""
        for owner, driver in enumerate(self.drivers):
            if driver.read_poses(self.native, only):
                continue
            now = driver.generations()
            if (added := len(now) - len(driver.rows)) > 0:
                driver.rows = np.append(driver.rows, self.grow(added))
                driver.seen = np.append(driver.seen, np.full(added, -1))
                self.owners = np.append(self.owners, np.full(added, owner))
            if len(changed := np.flatnonzero(now != driver.seen)):
                born = changed[now[changed] >= 0]
                self.native.remove(driver.rows[changed])
                self.create(driver.rows[born], np.asarray(driver.animator.positions)[born])
                driver.seen = now
            driver.read_poses(self.native, only)
        return len(self.native)

    def count(self) -> int:
        return self.sync(_NO_ROWS)

    def carve(self) -> None:
        """Carve the obstacles that were edited. Only what changes the crowd may call this, or a run
        would depend on when it was looked at."""
        if self.obstacles.edited:
            self.sync()
            self.obstacles.carve(self.native)

    def change_drivers(self, keep: int, added: Sequence[Driver]) -> None:
        """Keep the first drivers, and add others. Dropped agents' rows close up."""
        kept = np.flatnonzero(self.owners < keep)
        if len(kept) < len(self.owners):
            self.native.keep(kept)
            self.owners = self.owners[kept]
        self.drivers = [*self.drivers[:keep], *added]
        for owner, driver in enumerate(self.drivers):
            driver.rows = np.flatnonzero(self.owners == owner)

    def grow(self, added: int) -> Ints:
        """Add empty rows, and return them."""
        before = len(self.native)
        check_fits((before + added) * _AGENT_BYTES, f"{before + added:,} agents")
        self.native.resize(before + added)
        return np.arange(before, before + added)

    def create(self, rows: Ints, positions: Floats) -> None:
        for name, value in self.defaults.items():
            self.native.set(name, rows, np.full(len(rows), value))
        self.native.place(rows, positions)

    def living(self, where: Where) -> tuple[RowNumbers, Bools]:
        """The rows of `where`, and which of them hold an agent."""
        self.carve()
        rows = select(where, self.count())
        self.sync(None if where is None else rows)
        return rows, self.native.column("status", rows) != AgentStatus.ABSENT.value

    def living_rows(self, where: Where) -> Ints:
        rows, living = self.living(where)
        return rows[living]

    def per_row(self, value: ArrayLike, what: str, rows: RowNumbers, *shape: int) -> Floats:
        """One checked value of `shape` for each of `rows`."""
        values = in_range(spread(value, what, rows, len(self.native), shape), what)
        return values if values.ndim > len(shape) else np.full((len(rows), *shape), values)

    def driver_of(self, animator: Animator) -> Driver:
        for driver in self.drivers:
            if driver.animator is animator:
                return driver
        raise InvalidValueError(f"{animator!r:.60} is not one of this crowd's animators")

    def characters(self, rows: Ints) -> list[tuple[Driver, Ints]]:
        """Each driver, and the characters that belong to those of its agents that are in `rows`."""
        return [
            (driver, driver.rows.searchsorted(rows[self.owners[rows] == owner]))
            for owner, driver in enumerate(self.drivers)
        ]

    def teleport_characters(self, rows: Ints, positions: Floats) -> None:
        """Jump the characters of agents that were just placed to where those are."""
        steered = self.native.column("steered", rows) > 0
        for owner, (driver, characters) in enumerate(self.characters(rows)):
            own = self.owners[rows] == owner
            with driver.core.guard:
                driver.core.state["positions"][characters] = positions[own]
                driver.core.note_jump(characters[steered[own]])
                driver.show(self.native, rows)

    def step(self, dt: float, guests: Floats) -> list[Events]:
        """Advance agents and animators, and return each animator's events."""
        self.carve()
        self.sync()
        native, events = self.native, {}
        for owner, driver in enumerate(self.drivers):
            driver.follow_binding(native, owner)
            # Root motion must be known before agents move. Other animators see where they went.
            if driver.root_motion != "keep":
                warping, leads = driver.core.warping(), driver.root_motion == "apply"
                events[driver] = driver.step(native, dt)
                native.read_travel(driver.rows, driver.core.state.columns, leads, warping)
        started = native.step(dt, self.owners, guests)
        for driver in self.drivers:
            driver.write(native, started)
            if driver not in events:
                events[driver] = driver.step(native, dt)
        return [events[driver] for driver in self.drivers]
