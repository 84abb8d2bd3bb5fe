"""What every task shares: Gymnasium's interfaces, seeding, resets by world, and saving."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, cast

import gymnasium
import msgspec
import numpy as np
from gymnasium.spaces import Box, Dict
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from amble.envs.pictures import Pictures
from amble.envs.sensors import Observations, Sensor
from amble.envs.worlds import Worlds
from amble.errors import FormatError, InvalidValueError, unknown_name
from amble.support.arrays import Bools, Floats, Ints, checked, whole_number
from amble.support.attributes import strict
from amble.support.envelope import Envelope

Info: TypeAlias = dict[str, Any]

GYMNASIUM = ("spec", "closed", "metadata", "render_mode", "action_space", "observation_space")
"""The attributes that Gymnasium and its wrappers assign."""
ENVELOPE = Envelope(b"AMBLTASK", 1, "a task's snapshot")
_RENDER_MODES = ["rgb_array"]
_MODES = {mode.value: mode for mode in (AutoresetMode.NEXT_STEP, AutoresetMode.DISABLED)}


@strict()
@dataclass
class Outcome:
    """How one step went in each of B worlds."""

    rewards: Floats
    """(B,)"""
    terminated: Bools
    """(B,) whose episode has ended."""
    info: dict[str, NDArray[Any]] = field(default_factory=dict)
    """(B,) arrays to report."""


class _Saved(msgspec.Struct):
    crowd: bytes
    arrays: dict[str, bytes]


@strict(*GYMNASIUM, "max_episode_steps", "memory")
class Task(VectorEnv[Observations, NDArray[Any], NDArray[Any]]):
    """A vector environment over `worlds`. A subclass gives `score`, and perhaps `begin`.

    Episodes are cut short after `max_episode_steps`. A world whose episode has ended is reset by
    the next step, unless `autoreset_mode` is "Disabled".
    """

    metadata = {"render_modes": _RENDER_MODES, "autoreset_mode": AutoresetMode.NEXT_STEP}

    memory: dict[str, NDArray[Any]]
    """A subclass keeps its own state here, in arrays that it changes in place, to have it saved."""

    def __init__(
        self,
        worlds: Worlds,
        sensors: Iterable[Sensor],
        *,
        max_episode_steps: int = 300,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, *_RENDER_MODES):
            raise unknown_name("render mode", render_mode, _RENDER_MODES)
        if (mode := getattr(autoreset_mode, "value", autoreset_mode)) not in _MODES:
            raise unknown_name("autoreset mode", mode, _MODES)
        self.worlds, self.sensors, self.num_envs = worlds, list(sensors), worlds.count
        self.max_episode_steps = whole_number(max_episode_steps, "max_episode_steps", minimum=1)
        self.metadata = self.metadata | {
            "autoreset_mode": _MODES[mode],
            "render_fps": 1 / worlds.dt,
        }
        self.render_mode, self._pictures = render_mode, Pictures(worlds)
        spaces = {name: space for each in self.sensors for name, space in each.spaces.items()}
        self.single_observation_space = Dict(sorted(spaces.items()))
        self.single_action_space = Box(-1, 1, (worlds.robots.robot.action_size,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, worlds.count)
        self.action_space = batch_space(self.single_action_space, worlds.count)
        self.memory = {}
        self._steps = np.zeros(worlds.count, np.int64)
        self._started, self._ended = np.zeros((2, worlds.count), bool)

    def begin(self, worlds: Ints) -> None:
        """Called when `worlds` have been reset, before they are observed."""

    def score(self) -> Outcome:
        """Called when every world has stepped, before they are observed."""
        raise NotImplementedError

    def observe(self) -> Observations:
        """What every sensor gives now."""
        found = {name: array for each in self.sensors for name, array in each.observe().items()}
        return dict(sorted(found.items()))

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Start new episodes: in every world, or in those of `options["reset_mask"]` (B,).

        `seed` is one for each world, or a number to which each adds its own index.
        """
        count = self.num_envs
        mask = checked(
            (options or {}).get("reset_mask", [True] * count), "reset_mask", (count,), bool
        )
        if not (mask | self._started).all():
            raise InvalidValueError(f"world {(mask | self._started).argmin()} has never been reset")
        if not isinstance(seed, Sequence | np.ndarray | None):
            seed = range(first := whole_number(seed, "seed"), first + count)
        seeds = [None] * count if seed is None else seed
        if len(seeds) != count:
            raise InvalidValueError(f"give one seed, or one for each of the {count} worlds")
        worlds = np.flatnonzero(mask)
        given = {
            world: secrets.randbits(64)
            if own is None
            else whole_number(own, f"world {world}'s seed")
            for world in worlds.tolist()
            if (own := seeds[world]) is not None or not self._started[world]
        }
        self.worlds.seed(np.array(list(given), np.intp), list(given.values()))
        self._reset(worlds)
        return self.observe(), {}

    def _reset(self, worlds: Ints) -> None:
        if len(worlds):
            self.worlds.reset(worlds)
            self._steps[worlds], self._started[worlds], self._ended[worlds] = 0, True, False
            self.begin(worlds)

    def step(self, actions: ArrayLike) -> tuple[Observations, Floats, Bools, Bools, Info]:
        """Advance every world by its action (B, A). Bad actions raise, and change nothing."""
        if not self._started.all():
            raise gymnasium.error.ResetNeeded("call reset before step")
        self.worlds.step(self._checked_actions(actions))
        outcome = self.score()
        self._steps += 1
        resets = self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
        going = ~(self._ended & resets)
        terminated = np.logical_and(outcome.terminated, going)
        truncated = (self._steps >= self.max_episode_steps) & going & ~terminated
        info = {
            name: np.where(going, each, np.zeros_like(each)) for name, each in outcome.info.items()
        }
        info |= {f"_{name}": going for name in info}
        rewards = np.where(going, outcome.rewards, 0.0)
        self._ended[:] = terminated | truncated
        self._reset(np.flatnonzero(~going))
        return self.observe(), rewards, terminated, truncated, info

    def _checked_actions(self, actions: ArrayLike) -> Floats:
        shape = self.num_envs, self.worlds.robots.robot.action_size
        try:
            array = np.asarray(actions, np.float64)
        except (TypeError, ValueError):
            raise InvalidValueError(f"actions must be numbers, not {actions!r:.60}") from None
        if array.shape != shape:
            short = array.shape[1:] == shape[1:] and len(array) < shape[0]
            fault = f": world {len(array)} has none" if short else ""
            raise InvalidValueError(f"actions must have shape {shape}, not {array.shape}{fault}")
        if not (sound := np.isfinite(array).all(1)).all():
            raise InvalidValueError(f"world {sound.argmin()}: its action is NaN or infinite")
        return array

    def render(self) -> tuple[NDArray[np.uint8], ...] | None:
        """A picture (H, W, 3) of each world from above, if `render_mode` is "rgb_array"."""
        return None if self.render_mode is None else tuple(self._pictures.draw())

    def _arrays(self) -> dict[str, NDArray[Any]]:
        own = {"steps": self._steps, "started": self._started, "ended": self._ended}
        return self.worlds.arrays() | own | {f"memory/{k}": v for k, v in self.memory.items()}

    def snapshot(self) -> bytes:
        """The whole state. It fits a task that was made with the same arguments."""
        return ENVELOPE.seal(msgspec.msgpack.encode(self._saved()))

    def _saved(self) -> _Saved:
        arrays = {name: array.tobytes() for name, array in self._arrays().items()}
        return _Saved(self.worlds.crowd.snapshot(), arrays)

    def restore(self, saved: bytes) -> Observations:
        """Go back to a snapshot, and give what was observed then. A failure changes nothing."""
        record, arrays = ENVELOPE.open_record(saved, _Saved), self._arrays()
        sizes = {name: len(data) for name, data in record.arrays.items()}
        if sizes != {name: array.nbytes for name, array in arrays.items()}:
            raise FormatError(
                "the snapshot comes from another task, or from other numbers of worlds or people"
            )
        before = self._saved()
        try:
            self._take_up(record)
            if not self.worlds.is_sound():
                raise ENVELOPE.damaged("a place, a speed or a region is impossible")
            return self.observe()
        except BaseException:
            self._take_up(before)
            raise

    def _take_up(self, record: _Saved) -> None:
        self.worlds.crowd.restore(record.crowd)
        for name, array in self._arrays().items():
            array[...] = np.frombuffer(record.arrays[name], array.dtype).reshape(array.shape)


@strict(*GYMNASIUM)
class SingleEnv(gymnasium.Env[Observations, NDArray[Any]]):
    """A task of one world as an ordinary environment, which never resets by itself."""

    metadata = {"render_modes": _RENDER_MODES}

    def __init__(self, task: Task) -> None:
        if not isinstance(task, Task) or task.num_envs != 1:
            raise InvalidValueError(f"SingleEnv takes a Task of one world, not {task!r:.60}")
        task.metadata["autoreset_mode"] = AutoresetMode.DISABLED
        self.task, self.render_mode = task, task.render_mode
        self.metadata = self.metadata | {"render_fps": task.metadata["render_fps"]}
        self.observation_space = task.single_observation_space
        self.action_space = task.single_action_space

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Start an episode."""
        super().reset(seed=seed)
        return _first(self.task.reset(seed=seed)[0]), {}

    def step(self, action: ArrayLike) -> tuple[Observations, float, bool, bool, Info]:
        """Advance by one action (A,)."""
        observations, rewards, terminated, truncated, info = self.task.step(cast(Any, [action]))
        report = {name: each[0].item() for name, each in info.items() if name[0] != "_"}
        return (
            _first(observations),
            float(rewards[0]),
            bool(terminated[0]),
            bool(truncated[0]),
            report,
        )

    def render(self) -> NDArray[np.uint8] | None:
        """A picture (H, W, 3), if `render_mode` is "rgb_array"."""
        pictures = self.task.render()
        return None if pictures is None else pictures[0]

    def snapshot(self) -> bytes:
        """See `Task.snapshot`."""
        return self.task.snapshot()

    def restore(self, saved: bytes) -> Observations:
        """See `Task.restore`."""
        return _first(self.task.restore(saved))


def _first(observations: Observations) -> Observations:
    return {name: array[0] for name, array in observations.items()}
