"""What robots observe. Vectors are in a robot's own space, in metres: (left, up, ahead)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from amble.envs.worlds import Worlds
from amble.errors import InvalidValueError
from amble.runtime import Hitboxes, Poses, RayCaster, lidar_pattern
from amble.support.arrays import checked, number, whole_number
from amble.support.attributes import strict

if TYPE_CHECKING:
    from amble.render import Renderer

Observations = dict[str, NDArray[Any]]

_FASTEST = 100.0  # metres or radians a second, as a bound for spaces


class Sensor(Protocol):
    """Gives some of the observations of every world."""

    spaces: dict[str, Box]
    """Those of one world, by name."""

    def observe(self) -> Observations:
        """New arrays by the same names, with a row for each world."""


def _within(limit: float, *shape: int) -> Box:
    return Box(-limit, limit, shape, np.float32)


def _reach(worlds: Worlds) -> float:
    """Further than anything in the level is from anything else."""
    return float(np.linalg.norm(np.ptp(worlds.mesh.bounds, axis=0))) + 10


@strict()
class GoalSensor(Sensor):
    """Gives "goal" (2,) as (left, ahead), and its own "velocity" (3,) as (left, ahead, turn)."""

    def __init__(self, worlds: Worlds) -> None:
        self._worlds = worlds
        self.spaces = {"goal": _within(_reach(worlds), 2), "velocity": _within(_FASTEST, 3)}

    def observe(self) -> Observations:
        robots = self._worlds.robots
        goals = robots.locate(self._worlds.goals)[:, ::2]
        velocities = np.column_stack([robots.to_own(robots.velocities)[:, ::2], robots.turn_rates])
        return {"goal": goals.astype(np.float32), "velocity": velocities.astype(np.float32)}


@strict()
class WaypointSensor(Sensor):
    """Gives "waypoint" (2,) as (left, ahead): a point `lead` metres along the shortest route.

    It stands for a robot's planner, which knows the map and not the people.
    """

    def __init__(self, worlds: Worlds, lead: float = 2.0) -> None:
        self._worlds, self._lead = worlds, number(lead, "lead", minimum=0, above=True)
        self.spaces = {"waypoint": _within(_reach(worlds), 2)}

    def observe(self) -> Observations:
        worlds, robots = self._worlds, self._worlds.robots
        points = worlds.mesh.paths(robots.positions, worlds.goals).points_at(self._lead)
        points = np.where(np.isnan(points), worlds.goals, points)
        return {"waypoint": robots.locate(points)[:, ::2].astype(np.float32)}


@strict()
class LidarSensor(Sensor):
    """Gives "lidar" (R,): metres to the level or a person's limbs, and at most `reach`.

    `rays` is a number of level rays all round, or directions (R, 3) as from `lidar_pattern`.
    """

    def __init__(
        self, worlds: Worlds, rays: int | ArrayLike = 180, reach: float = 10.0, height: float = 0.5
    ) -> None:
        self._worlds, self._reach = worlds, number(reach, "reach", minimum=0, above=True)
        self._mount = np.array([0, number(height, "height"), 0])
        given = lidar_pattern(rays) if np.ndim(rays) == 0 else rays  # type: ignore[arg-type]
        self.directions = checked(given, "a lidar's rays", ("R", 3))
        self._caster = RayCaster(worlds.crowd, worlds.level, hitboxes=Hitboxes(worlds.people))
        self.spaces = {"lidar": Box(0, self._reach, (len(self.directions),), np.float32)}

    def observe(self) -> Observations:
        robots = self._worlds.robots
        ranges = self._caster.ranges(
            robots.positions + self._mount,
            self.directions,
            self._reach,
            environments=np.arange(self._worlds.count),
            rotations=robots.rotations,
        )
        return {"lidar": ranges}


@strict()
class PeopleSensor(Sensor):
    """Gives "people" (P, 4): each one's position and velocity, as (left, ahead). None is hidden."""

    def __init__(self, worlds: Worlds) -> None:
        self._worlds = worlds
        self.spaces = {"people": _within(_reach(worlds) + _FASTEST, worlds.positions.shape[1], 4)}

    def observe(self) -> Observations:
        worlds, robots = self._worlds, self._worlds.robots
        own = np.empty((worlds.count, *self.spaces["people"].shape), np.float32)
        for first, vectors in (
            (0, robots.locate(worlds.positions)),
            (2, robots.to_own(worlds.velocities)),
        ):
            own[..., first], own[..., first + 1] = vectors[..., 0], vectors[..., 2]
        return {"people": own}


@strict()
class JointsSensor(Sensor):
    """Gives "joints" (P, J, 3): where each person's joints are; by default, all of them."""

    def __init__(self, worlds: Worlds, joints: Sequence[str] | None = None) -> None:
        skeleton = worlds.people.model.skeleton
        self._worlds, self._poses = worlds, list[Poses]()
        self._joints = [skeleton.index(name) for name in joints or skeleton.names]
        shape = worlds.positions.shape[1], len(self._joints), 3
        self.spaces = {"joints": _within(_reach(worlds), *shape)}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_poses": []}

    def observe(self) -> Observations:
        worlds = self._worlds
        self._poses[:] = [poses := worlds.people.evaluate(*self._poses)]
        # Each person's axes and origin as their robot sees them, so that one product moves all.
        frames = poses.world_matrices[:, :3].swapaxes(1, 2).reshape(worlds.count, -1, 4, 3)
        frames[:, :, 3] -= worlds.robots.positions[:, None]
        frames = worlds.robots.to_own(frames).astype(np.float32)
        points = poses.positions[:, self._joints].reshape(
            worlds.count, *self.spaces["joints"].shape
        )
        return {"joints": points @ frames[:, :, :3] + frames[:, :, 3:]}


@strict()
class CameraSensor(Sensor):
    """Gives "color" (H, W, 3) and "depth" (H, W) from a camera that looks ahead.

    `fov` is vertical, in degrees. Depth is metres along the view, and infinite for the sky.
    """

    def __init__(
        self,
        worlds: Worlds,
        size: tuple[int, int] = (128, 128),
        fov: float = 75.0,
        height: float = 1.0,
        *,
        shadows: bool = False,
    ) -> None:
        if np.shape(size) != (2,):
            raise InvalidValueError(f"a camera's size is (width, height), not {size!r:.60}")
        width, rows = (whole_number(each, "a camera's size", minimum=1) for each in size)
        self._worlds, self._size, self._fov, self._shadows = worlds, (width, rows), fov, shadows
        self._mount = np.array([0, number(height, "height"), 0])
        self._renderer: Renderer | None = None
        self.spaces = {
            "color": Box(0, 255, (rows, width, 3), np.uint8),
            "depth": Box(0, np.inf, (rows, width), np.float32),
        }

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_renderer": None}

    def observe(self) -> Observations:
        from amble.render import Cameras, Characters, Environment, Renderer

        worlds, every = self._worlds, np.arange(self._worlds.count)
        if self._renderer is None:
            self._renderer = Renderer(*self._size, environment=Environment(ground=None))
        eyes = worlds.robots.positions + self._mount
        cameras = Cameras.look_at(
            eyes, eyes + worlds.robots.to_world((0, 0, 1)), self._fov, near=0.05
        )
        people = Characters(worlds.people, environments=every.repeat(worlds.positions.shape[1]))
        frames = self._renderer.render_batch(
            [people, worlds.level],
            cameras,
            every,
            outputs=("color", "depth"),
            shadows=self._shadows,
        )
        return {"color": frames.color[..., :3], "depth": frames.depth}
