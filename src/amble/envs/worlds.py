"""Many copies of one level, each with its own pedestrians and its own robot."""

import math
from collections.abc import Sequence
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from amble import _native
from amble.assets import Material, Mesh, Model, Part, Skeleton
from amble.assets.triangles import Level, level_triangles
from amble.controller import Controller
from amble.envs.regions import Regions
from amble.envs.robots import STATE, Drive, Robot, Robots, drum
from amble.errors import InvalidValueError
from amble.formats import load
from amble.navigation import AgentProfile, AgentStatus, Crowd, NavMesh, locomotion
from amble.runtime import Animator
from amble.samples import mannequin, square
from amble.support.arrays import Floats, Ints, bounded, checked, largest, number, whole_number
from amble.support.attributes import strict

Character: TypeAlias = Model | tuple[Model, Controller] | str | PathLike[str]

PERSON_RADIUS = 0.25
# People give a robot this much more room than its body takes, since agents may overlap a little.
_MARGIN = 0.1
_STOREY = 1.0  # metres in height, beyond which two bodies cannot touch
_LARGEST = 1e12  # of any place, speed or angle
_UNDER_WAY = (AgentStatus.PLANNING, AgentStatus.WALKING, AgentStatus.CROSSING)
_RESTS = ~np.isin(np.arange(256), _UNDER_WAY)  # by status


@strict()
class Worlds:
    """B worlds, in each of which P people walk to and fro, and a robot has a goal.

    `level` is a model, `(vertices, triangles)` or a file; by default, a town square. `mesh` spares
    baking it. `character` is a model or a file with a walk, or a model and a controller that takes
    "speed". An episode stays in a random region `span` metres across, or with `math.inf` takes the
    whole level. People walk at `speeds`, from the first to the second, and avoid the robot if they
    `react`. A step is `dt` seconds.
    """

    def __init__(
        self,
        count: int,
        *,
        level: Level | str | PathLike[str] | None = None,
        mesh: NavMesh | None = None,
        character: Character | None = None,
        people: int = 10,
        robot: Robot | Drive = "holonomic",
        react: bool = True,
        span: float = 12.0,
        speeds: Sequence[float] = (0.9, 1.5),
        dt: float = 0.1,
    ) -> None:
        self.count = whole_number(count, "the number of worlds", minimum=1)
        self.dt = bounded(number(dt, "dt", minimum=0, above=True), "dt", 1)
        self._speeds = np.sort(checked(speeds, "speeds", (2,)))
        number(self._speeds[0], "speeds", minimum=0)
        people = whole_number(people, "people")
        span = span if span == math.inf else number(span, "span", minimum=0, above=True)
        robot = robot if isinstance(robot, Robot) else Robot(robot)
        self.level = _as_model(level)
        """As it is drawn, and as rays meet it."""
        self.mesh = _bake(self.level, level is None, robot) if mesh is None else mesh
        if not isinstance(self.mesh, NavMesh):
            raise InvalidValueError(f"mesh= takes a NavMesh, not {mesh!r:.60}")
        self._regions = Regions(self.mesh, span, people)
        self.people = Animator(*_walker(character), count=count * people)
        """World w's people are its rows from w * P."""
        self.bodies = Animator(drum(robot.radius, 0.6, (0.03, 0.2, 0.9)), None, count)
        """The robots, as the crowd knows them and as pictures show them."""
        self.crowd = Crowd(self.mesh, [self.people, self.bodies], radius=PERSON_RADIUS)
        self.robots = Robots(robot, self.mesh, count)
        self.goals = np.zeros((count, 3))
        """(B, 3) each robot's."""
        self._streams, self._region_of = np.zeros(count, np.uint64), np.zeros(count, np.int64)
        self._person_rows = self.crowd.rows(self.people).reshape(count, people)
        self._robot_rows, every = self.crowd.rows(self.bodies), np.arange(count)
        self.crowd.configure(self._person_rows.ravel(), environment=np.repeat(every, people))
        self.crowd.configure(
            self._robot_rows,
            radius=robot.radius + _MARGIN,
            max_speed=robot.max_speed,
            environment=every if react else count + every,
            steered=robot.drive == "crowd",
        )
        self._read_people()

    def seed(self, worlds: Ints, seeds: list[int]) -> None:
        """Start the random numbers of `worlds` again."""
        _native.seed_streams(self._streams, self._chosen(worlds), [seed % 2**64 for seed in seeds])

    def random(self, worlds: Ints, *shape: int) -> Floats:
        """(len(worlds), *shape) numbers from 0 up to 1, each from its own world's stream."""
        worlds = self._chosen(worlds)
        return _native.draw_numbers(self._streams, worlds, math.prod(shape)).reshape(
            len(worlds), *shape
        )

    def _chosen(self, worlds: Ints) -> Ints:
        return np.arange(self.count)[worlds]

    def reset(self, worlds: Ints) -> None:
        """Start an episode in each of `worlds`. The others are untouched."""
        worlds, crowd = self._chosen(worlds), self.crowd
        people, (low, high) = self._person_rows[worlds], self._speeds
        draws = self.random(worlds, 2 + people.shape[1])
        homes = self._region_of[worlds] = (draws[:, 0] * len(self._regions.sizes)).astype(np.int64)
        headings = math.pi * (2 * draws[:, 1] - 1)
        ends = _native.draw_starts(self._regions, self._streams, worlds, homes, people.shape[1])
        # Each world's robot comes first, and then its people.
        rows = np.column_stack([self._robot_rows[worlds], people])
        starts, goals = ends.reshape(*rows.shape, 2, 3).transpose(2, 0, 1, 3)
        self.goals[worlds] = goals[:, 0]
        self.robots.place(worlds, starts[:, 0], headings)
        facing = goals - starts + (0, 0, 1e-9)
        facing[:, 0, 0], facing[:, 0, 1], facing[:, 0, 2] = np.sin(headings), 0, np.cos(headings)
        crowd.reset(rows.ravel())
        crowd.place(starts.reshape(-1, 3), rows.ravel(), facing=facing.reshape(-1, 3))
        crowd.configure(people.ravel(), max_speed=(low + (high - low) * draws[:, 2:]).ravel())
        # A robot that is not steered takes no orders.
        crowd.go_to(goals.reshape(-1, 3), rows.ravel())
        self._read_people()

    def step(self, actions: Floats) -> None:
        """Move the robots by `actions` (B, A), and then the people, by one step."""
        robots, crowd = self.robots, self.crowd
        if robots.robot.drive != "crowd":
            robots.drive(actions, self.dt)
            self.bodies.positions, self.bodies.rotations = robots.positions, robots.rotations
        crowd.step(self.dt)
        if robots.robot.drive == "crowd":
            _, y, _, w = crowd.rotations[self._robot_rows].T
            turns = (2 * np.arctan2(y, w) - robots.headings + np.pi) % (2 * np.pi) - np.pi
            robots.headings, robots.turn_rates = 2 * np.arctan2(y, w), turns / self.dt
            robots.positions = crowd.positions[self._robot_rows]
            robots.velocities = crowd.velocities[self._robot_rows]
        self._read_people()
        resting = np.flatnonzero(_RESTS.take(crowd.status.take(self._person_rows)))
        if len(resting):
            onward = _native.draw_destinations(
                self._regions, self._streams, self._region_of, self.positions, resting
            )
            crowd.go_to(onward, self._person_rows.take(resting))

    def _read_people(self) -> None:
        self.positions: Floats = np.array(self.people.positions).reshape(
            *self._person_rows.shape, 3
        )
        """(B, P, 3) the people's feet."""

    @property
    def velocities(self) -> Floats:
        """(B, P, 3) the people's, in metres a second."""
        return self.crowd.velocities.take(self._person_rows, 0)

    def gaps(self) -> Floats:
        """(B, P) metres between each person's body and the robot's; below 0 if they collide."""
        # With the worlds last, NumPy's inner loops are long.
        x, y, z = np.subtract(self.positions.T, self.robots.positions.T[:, None], order="C")
        gaps = np.sqrt(x * x + z * z) - PERSON_RADIUS - self.robots.robot.radius
        return np.where(np.abs(y) < _STOREY, gaps, np.inf).T

    def goal_distances(self, worlds: Ints | slice = slice(None)) -> Floats:
        """Metres from the robots of `worlds` to their goals, by the shortest route."""
        starts, goals = self.robots.positions[worlds], self.goals[worlds]
        lengths = self.mesh.distances(starts, goals)
        if (lost := np.isinf(lengths)).any():
            lengths[lost] = np.linalg.norm(goals[lost] - starts[lost], axis=1)
        return lengths

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All its state but the crowd's, by name. Writing to these changes it."""
        own = {"goals": self.goals, "regions": self._region_of, "streams": self._streams}
        own["people"] = self.positions
        return own | {name: getattr(self.robots, name) for name in STATE}

    def is_sound(self) -> bool:
        """Whether it can step from what has been written to `arrays`."""
        floats = (each for each in self.arrays().values() if each.dtype.kind == "f")
        known = (self._region_of >= 0) & (self._region_of < len(self._regions.sizes))
        return bool(known.all()) and all(largest(each) < _LARGEST for each in floats)


def _as_model(level: Level | str | PathLike[str] | None) -> Model:
    if level is None or isinstance(level, str | PathLike):
        return square.square() if level is None else load(level)
    if isinstance(level, Model):
        return level
    corners = level_triangles(level).reshape(-1, 3)
    # Rays meet both sides of a triangle, so a camera must too.
    grey = Material("level", (0.4, 0.4, 0.4, 1), double_sided=True)
    mesh = Mesh(corners, np.arange(len(corners)).reshape(-1, 3), material=grey)
    return Model(Skeleton(["level"], [-1], [(0, 0, 0)]), parts=[Part("level", 0, [mesh])])


def _bake(level: Model, is_square: bool, robot: Robot) -> NavMesh:
    if is_square:  # Its stairs are not for wheels.
        profile = AgentProfile(radius=max(robot.radius, PERSON_RADIUS), max_climb=0.1)
        return NavMesh.bake(level, profile, bounds=square.BOUNDS)
    return NavMesh.bake(level, AgentProfile(radius=max(robot.radius, PERSON_RADIUS)))


def _walker(character: Character | None) -> tuple[Model, Controller]:
    if isinstance(character, tuple):
        return character
    if isinstance(character, str | PathLike):
        character = load(character)
    return locomotion(mannequin() if character is None else character)
