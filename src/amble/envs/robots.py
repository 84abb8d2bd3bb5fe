"""Wheeled robots, one for each world."""

from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from amble import _native
from amble.assets import Material, Mesh, Model, Part, Skeleton
from amble.errors import InvalidValueError, unknown_name
from amble.navigation.mesh.navmesh import NavMesh, core_of
from amble.support.arrays import Floats, Ints, checked, number
from amble.support.attributes import strict

Drive = Literal["holonomic", "differential", "crowd"]

STATE = ("positions", "headings", "velocities", "turn_rates", "blocked")
"""The arrays of `Robots`."""


@dataclass(frozen=True)
class Robot:
    """A round robot. It faces its own +Z, and +X is to its left."""

    drive: Drive = "holonomic"
    """What an action is, as shares of the top speeds: (ahead, left, turn) if "holonomic", and
    (ahead, turn) if "differential". With "crowd", the crowd's own avoidance drives it."""
    radius: float = 0.3
    max_speed: float = 1.2
    """Metres a second."""
    acceleration: float = 3.0
    """Metres a second squared."""
    turn_rate: float = 120.0
    """Degrees a second."""

    def __post_init__(self) -> None:
        if self.drive not in get_args(Drive):
            raise unknown_name("drive", self.drive, get_args(Drive))
        for name in ("radius", "max_speed", "acceleration", "turn_rate"):
            number(getattr(self, name), f"a robot's {name}", minimum=0, above=True)

    @property
    def action_size(self) -> int:
        """How many numbers an action has."""
        return 2 if self.drive == "differential" else 3


@strict()
class Robots:
    """B robots on a navigation mesh, in world space."""

    def __init__(self, robot: Robot, mesh: NavMesh, count: int) -> None:
        self.robot, self._mesh = robot, mesh
        self.positions: Floats = np.zeros((count, 3))
        """(B, 3) on the floor."""
        self.headings = np.zeros(count)
        """(B,) radians about Y, from +Z."""
        self.velocities: Floats = np.zeros((count, 3))
        """(B, 3) metres a second, in plan view."""
        self.turn_rates = np.zeros(count)
        """(B,) radians a second, to the left."""
        self.blocked = np.zeros(count, bool)
        """(B,) whose last move the level stopped."""

    @property
    def rotations(self) -> Floats:
        """(B, 4)"""
        rotations = np.zeros((len(self.headings), 4))
        rotations[:, 1], rotations[:, 3] = np.sin(self.headings / 2), np.cos(self.headings / 2)
        return rotations

    def to_own(self, vectors: ArrayLike) -> Floats:
        """World-space `vectors` (B, ..., 3) as each robot sees them: (left, up, ahead)."""
        return self._turned(vectors, -self.headings)

    def locate(self, points: ArrayLike) -> Floats:
        """The same for world-space `points` (B, ..., 3), measured from each robot."""
        return self._turned(points, -self.headings, self.positions)

    def to_world(self, vectors: ArrayLike) -> Floats:
        """The other way from `to_own`. One vector (3,) serves every robot."""
        given = np.asarray(vectors, np.float64)
        return self._turned(given if given.ndim > 1 else given + 0 * self.positions, self.headings)

    def _turned(self, vectors: ArrayLike, angles: Floats, origins: Floats | None = None) -> Floats:
        given = np.asarray(vectors, np.float64, order="C")
        if given.ndim < 2 or (len(given), given.shape[-1]) != self.positions.shape:
            raise InvalidValueError(f"give ({len(angles)}, ..., 3) numbers, not {given.shape}")
        return _native.turned(given, angles, origins).reshape(given.shape)

    def place(self, worlds: Ints, positions: Floats, headings: Floats) -> None:
        """Stand some at rest."""
        self.positions[worlds], self.headings[worlds] = positions, headings
        self.velocities[worlds] = self.turn_rates[worlds] = self.blocked[worlds] = 0

    def drive(self, actions: Floats, dt: float) -> None:
        """Move for `dt` seconds. One that would leave the mesh stops where it is."""
        actions = checked(actions, "actions", (len(self.headings), self.robot.action_size))
        # What a caller has kept from before stays as it was.
        for name in STATE:
            setattr(self, name, getattr(self, name).copy())
        _native.drive_robots(self, core_of(self._mesh).native, actions, number(dt, "dt", minimum=0))


@cache
def drum(radius: float, height: float, color: tuple[float, float, float]) -> Model:
    """An upright cylinder, which stands for a robot or a goal in pictures."""
    turns = np.linspace(0, 2 * np.pi, 25)
    rim = radius * np.stack([np.sin(turns), 0 * turns, np.cos(turns)], 1)
    up = np.array([0, height, 0])
    a, b = rim[:-1], rim[1:]
    faces = [(a, b, b + up), (a, b + up, a + up), (a + up, b + up, 0 * a + up)]
    corners = np.concatenate([np.stack(face, 1) for face in faces]).reshape(-1, 3)
    mesh = Mesh(corners, np.arange(len(corners)).reshape(-1, 3), material=Material("", (*color, 1)))
    return Model(Skeleton(["root"], [-1], [(0, 0, 0)]), parts=[Part("drum", 0, [mesh])])
