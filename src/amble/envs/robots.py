"""Wheeled robots, one for each world."""

from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from amble.assets import Material, Mesh, Model, Part, Skeleton
from amble.errors import unknown_name
from amble.navigation import NavMesh
from amble.support.arrays import Floats, Ints, number
from amble.support.attributes import strict

Drive = Literal["holonomic", "differential", "crowd"]

# Metres that it may stray from the mesh, which on a slope is not straight below it.
_EDGE = 0.05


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

    def to_own(self, vectors: Floats) -> Floats:
        """World-space `vectors` (B, ..., 3) as each robot sees them: (left, up, ahead)."""
        return _turned(vectors, -self.headings)

    def to_world(self, vectors: ArrayLike) -> Floats:
        """The other way. One vector (3,) serves every robot."""
        given = np.asarray(vectors, np.float64)
        return _turned(given if given.ndim > 1 else given + 0 * self.positions, self.headings)

    def place(self, worlds: Ints, positions: Floats, headings: Floats) -> None:
        """Stand some at rest."""
        self.positions[worlds], self.headings[worlds] = positions, headings
        self.velocities[worlds] = self.turn_rates[worlds] = self.blocked[worlds] = 0

    def drive(self, actions: Floats, dt: float) -> None:
        """Move for `dt` seconds. One that would leave the mesh stops where it is."""
        robot, actions = self.robot, actions.clip(-1, 1)
        wanted = np.zeros_like(self.positions)
        wanted[:, 2] = actions[:, 0]
        self.turn_rates, before = np.radians(robot.turn_rate) * actions[:, -1], self.headings
        self.headings = (self.headings + self.turn_rates * dt + np.pi) % (2 * np.pi) - np.pi
        if robot.drive == "holonomic":
            wanted[:, 0] = actions[:, 1]
        # Its momentum stays in the world as it turns. On fixed wheels, it turns along.
        own = _turned(self.velocities, -(self.headings if robot.drive == "holonomic" else before))
        change = robot.max_speed * _shortened(wanted, 1) - own
        self.velocities = self.to_world(own + _shortened(change, robot.acceleration * dt))
        ends = self.positions + self.velocities * dt
        ends[:, 1] = np.where(np.isnan(floors := self._mesh.height(ends)), ends[:, 1], floors)
        # A query takes a point that is a little off the mesh to be on its edge.
        x, _, z = np.abs(self._mesh.nearest(ends) - ends).T
        outside = np.maximum(x, z) > _EDGE
        clear = self._mesh.can_walk(self.positions, ends) & ~outside
        self.blocked = ~clear & ((self.velocities[:, 0] != 0) | (self.velocities[:, 2] != 0))
        self.positions = np.where(self.blocked[:, None], self.positions, ends)
        self.velocities[self.blocked] = 0


def _turned(vectors: Floats, angles: Floats) -> Floats:
    angles = angles.reshape(-1, *[1] * (vectors.ndim - 2))
    cosine, sine = np.cos(angles).astype(vectors.dtype), np.sin(angles).astype(vectors.dtype)
    turned, x, z = vectors.copy(), vectors[..., 0], vectors[..., 2]
    turned[..., 0], turned[..., 2] = x * cosine + z * sine, z * cosine - x * sine
    return turned


def _shortened(vectors: Floats, longest: float) -> Floats:
    """Level `vectors`, none longer than `longest`."""
    x, _, z = vectors.T
    return np.asarray(vectors * (longest / np.maximum(np.sqrt(x * x + z * z), longest))[:, None])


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
