"""One character or a crowd, run by a controller."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from amble.assets import Clip, Mask, Model, Pose
from amble.assets.model import resolve_clip
from amble.controller import Controller
from amble.controller.machines import RootMotion, Space
from amble.errors import InvalidValueError, unknown_name
from amble.geometry import quat_from_axis_angle
from amble.geometry.quaternions import IDENTITY
from amble.runtime import one_shots, pickles
from amble.runtime.attachments import Attachment
from amble.runtime.binding import bind, rebound
from amble.runtime.core import Core
from amble.runtime.detail import Detail, detail_columns
from amble.runtime.events import Events
from amble.runtime.matching.database import MotionDatabase
from amble.runtime.modifiers.base import Modifier
from amble.runtime.modifiers.draft import Draft
from amble.runtime.one_shots import Warp, playable
from amble.runtime.poses import Poses, evaluate_into
from amble.runtime.rigging import Joint
from amble.runtime.root_motion import Root
from amble.runtime.state.guard import Transaction, exclusive
from amble.runtime.state.rows import RowNumbers, Where, by_name, select, spread
from amble.runtime.status import Status, status_of
from amble.support.arrays import Bools, Floats, Ints, number, read_only, whole_number
from amble.support.attributes import strict
from amble.support.limits import LARGEST, within_limit
from amble.support.pickling import Pickled, version_of

_DTYPES = {"float": np.float64, "int": np.int64, "bool": np.bool_, "trigger": np.bool_}
_IDENTITY_COLUMNS = ("alive", "generations")
_Modifier = TypeVar("_Modifier", bound=Modifier)


@strict()
class Animator:
    """`count` characters of one model.

    `controller` may also be a clip or its name, to loop that, or None, to hold the rest pose.
    `root_motion` leaves the root's travel in the pose ("keep"), takes it out and reports it
    ("extract"), or also moves the characters by it ("apply"). `root` says what is taken.
    `databases` that were built or cooked beforehand spare the controller's matches the work.
    """

    def __init__(
        self,
        model: Model,
        controller: Controller | Clip | str | None = None,
        count: int = 1,
        root_motion: RootMotion = "keep",
        *,
        root: Root | None = None,
        databases: Iterable[MotionDatabase] = (),
    ) -> None:
        binding = bind(model, controller, root_motion, root, databases)
        self._start(Core(binding, binding.initial_row(), whole_number(count, "count")))

    def _start(self, core: Core) -> None:
        self._core, self._guard = core, core.guard

    @property
    def model(self) -> Model:
        """The model that all the characters share."""
        return self._core.binding.model

    @property
    def ticks(self) -> int:
        """How many steps have been taken."""
        return self._core.ticks

    @ticks.setter
    def ticks(self, value: int) -> None:
        self._core.ticks = whole_number(value, "ticks")

    def step(self, dt: float) -> Events:
        """Advance every character by `dt` seconds. Failed or interrupted, it changes nothing."""
        core, seconds = self._core, dt if type(dt) is float else number(dt, "dt")
        with Transaction() as step:
            core.join_step(step)
            binding = core.binding
            if core.stack.modifiers:
                reports = core.stack.step(seconds)
            else:
                reports = binding.native.step(core.state.native, seconds)
            core.ticks += 1
            return binding.no_events if reports is None else Events(binding.subjects, reports)

    def evaluate(self, out: Poses | None = None, *, detail: Detail | None = None) -> Poses:
        """The characters' poses, in new arrays or in those of `out`. It changes no state.

        `detail` poses some characters with fewer joints, or leaves their rows of `out` as they are.
        """
        if out is not None and type(out) is not Poses:
            raise InvalidValueError(f"out= takes what evaluate returned, not {out!r:.60}")
        out = self._evaluate(out, detail)
        if self._core.sinks:
            floats = out.floats
            for track, sink in self._core.sinks:
                sink(floats.get(track, np.zeros(self.count, np.float32)))
        return out

    @exclusive
    def _evaluate(self, out: Poses | None, detail: Detail | None) -> Poses:
        state = self._core.state
        columns = None if detail is None else detail_columns(detail, state.count)
        return evaluate_into(out, self._core, state, columns)

    def bind(self, track: str, sink: Callable[[Floats], object]) -> None:
        """Call `sink` with a float track's (N,) values after each `evaluate`."""
        if track not in (known := self._core.binding.float_names):
            raise unknown_name("float track", track, known)
        if not callable(sink):
            raise InvalidValueError(f"a sink is a function of an (N,) array, not {sink!r:.60}")
        self._core.sinks.append((track, sink))

    def unbind(self, track: str) -> None:
        """Drop a float track's sinks."""
        self._core.sinks = [each for each in self._core.sinks if each[0] != track]

    # Parameters and states

    @property
    def parameters(self) -> dict[str, str]:
        """Each parameter's type: "float", "int", "bool" or "trigger"."""
        return {name: kind for name, (_, kind) in self._core.parameters.items()}

    def _parameter(self, name: str) -> tuple[int, str]:
        if name not in (known := self._core.parameters):
            raise unknown_name("parameter", name, known)
        return known[name]

    @exclusive
    def set(self, name: str, value: ArrayLike, where: Where = None) -> None:
        """Set a parameter to one value, or to one for each character. False resets a trigger."""
        index, kind = self._parameter(name)
        column = self._core.state.columns["parameters"]
        if where is None and kind == "float" and type(value) is float and abs(value) <= LARGEST:
            column[:, index] = value
            return
        rows = slice(None) if where is None else select(where, self.count)
        what = f"parameter {name!r}"
        values = within_limit(spread(value, what, rows, self.count), what)
        whole = np.rint(values) if kind == "int" else values != 0
        if kind != "float" and not (values == whole).all():
            wanted = "whole numbers" if kind == "int" else "True or False"
            raise InvalidValueError(f"the {kind} parameter {name!r} takes {wanted}")
        column[rows, index] = values

    def get(self, name: str) -> NDArray[Any]:
        """(N,) a parameter's values, as a read-only copy."""
        index, kind = self._parameter(name)
        return read_only(self._core.state["parameters"][:, index].astype(_DTYPES[kind]))

    def _times(self, time: ArrayLike, where: Where) -> tuple[RowNumbers, Floats]:
        rows = select(where, self.count)
        times = np.array(np.broadcast_to(spread(time, "time", rows, self.count), rows.shape))
        if (abs(times) > 1e12).any():
            raise InvalidValueError("time is counted in cycles, and must be within 1e12 of zero")
        return np.ascontiguousarray(rows), times

    def play(
        self,
        state: str | Iterable[str],
        time: ArrayLike = 0.0,
        *,
        layer: str | int | None = None,
        where: Where = None,
    ) -> None:
        """Cut to a state, or each character to its own, at a normalised time.

        By default it is in the first layer that has it.
        """
        self.crossfade(state, 0.0, time, layer=layer, where=where)

    @exclusive
    def crossfade(
        self,
        state: str | Iterable[str],
        duration: float = 0.2,
        time: ArrayLike = 0.0,
        *,
        layer: str | int | None = None,
        where: Where = None,
        inertial: bool = False,
    ) -> None:
        """Fade to a state over `duration` seconds, from whatever shows now.

        If `inertial`, it plays at once, and the old pose's difference from it decays.
        """
        seconds = number(duration, "duration", minimum=0)
        core, (rows, times) = self._core, self._times(time, where)
        find = core.binding.program.find_state
        groups = by_name(state, "state", rows, self.count)
        for target, own in [(find(name, layer), own) for name, own in groups]:
            core.binding.enter(core.state, target, seconds, bool(inertial), rows[own], times[own])

    def seek(
        self, time: ArrayLike, *, layer: str | int = 0, where: Where = None, events: bool = False
    ) -> Events:
        """Move the newest state to a normalised time. With `events`, return those in between."""
        core, binding = self._core, self._core.binding
        request = binding.program.find_layer(layer), {"seek": {"events": bool(events)}}
        with Transaction() as seeking:
            core.join(seeking)
            reports = binding.native.command(core.state.native, *request, *self._times(time, where))
        return Events(binding.subjects, reports)

    def status(self, layer: str | int = 0) -> Status:
        """Each character's state, time and fade in a layer."""
        index = (program := self._core.binding.program).find_layer(layer)
        return status_of(program.state_names[index], self._core.state["layers"][:, index])

    @exclusive
    def scrub(
        self, state: str, time: float, *, layer: str | int | None = None, character: int = 0
    ) -> Pose:
        """A character's pose if it were in `state` at a normalised time. It changes no state."""
        core, (rows, times) = self._core, self._times(time, character)
        copy, rows = core.excerpt(core.state, rows)
        core.binding.enter(
            copy, core.binding.program.find_state(state, layer), 0.0, False, rows, times
        )
        return evaluate_into(None, core, copy)[rows[0]]

    @exclusive
    def override(self, clips: Mapping[str, Clip | str | None]) -> None:
        """Play other clips instead of the named ones, keeping the state. None undoes one."""
        if not isinstance(clips, Mapping):
            raise InvalidValueError(f"override takes {{a clip's name: a clip}}, not {clips!r:.60}")
        used = dict.fromkeys(leaf.clip for leaf in self._core.binding.program.leaves)
        overrides = dict(self._core.binding.overrides)
        for name, clip in clips.items():
            if name not in used:
                raise unknown_name("clip in the controller", name, used)
            overrides[name] = resolve_clip(self.model, name if clip is None else clip)
        self._core.rebind(overrides=overrides)

    def reload(self, controller: Controller, *, databases: Iterable[MotionDatabase] = ()) -> None:
        """Run an edited controller. States and parameters carry over by name.

        A character whose state is gone starts its layer again. A failure changes nothing.
        """
        if not isinstance(controller, Controller):
            raise InvalidValueError(f"reload takes a Controller, not {controller!r:.60}")
        with Transaction() as change:
            self._core.join(change)
            self._core.reload(rebound(self._core.binding, controller, databases))

    # One-shots

    @exclusive
    def play_once(
        self,
        clip: Clip | str,
        *,
        mask: Mask | None = None,
        space: Space = "local",
        additive: bool = False,
        fade_in: float = 0.1,
        fade_out: float = 0.2,
        speed: ArrayLike = 1.0,
        queue: bool = False,
        warp: Warp | None = None,
        root_motion: RootMotion | None = None,
        where: Where = None,
    ) -> None:
        """Play any clip once, over whatever plays. The controller goes on below it.

        It replaces a one-shot with the same `mask`, or with `queue` follows it. `space` is as for a
        layer, and `additive` adds the clip's difference from its first frame. `root_motion` is the
        animator's by default; with a `warp`, "keep" becomes "apply".
        """
        core, rows = self._core, select(where, self.count)
        mode = root_motion or core.binding.root_motion
        mode = "apply" if warp is not None and (mode, root_motion) == ("keep", None) else mode
        what = playable(self.model, clip, mask, space, bool(additive), mode, warps=warp is not None)
        played = core.binding.clip_of(what)
        new = one_shots.new_slots(played, (fade_in, fade_out), speed, rows, self.count)
        if warp is not None:
            one_shots.warp(new, played, warp, rows, self.count)
        new["kind"], alive = core.number_of(what), core.state["alive"][rows]
        rivals = [False, *(what.kind.replaces(each.kind) for each in core.binding.one_shots)]
        old = core.state["one_shots"][rows := rows[alive]]
        slots = one_shots.added(old, new[alive], np.array(rivals)[old["kind"]], queue=queue)
        core.state.widen(slots.shape[1])
        whole = np.zeros((len(rows), core.state["one_shots"].shape[1]), slots.dtype)
        whole[:, : slots.shape[1]] = slots
        core.state["one_shots"][rows] = whole

    @exclusive
    def stop_once(
        self, clip: Clip | str | None = None, fade: float = 0.2, *, where: Where = None
    ) -> None:
        """Cancel one-shots of a clip, or all, queued ones included. They fire no more events."""
        core, rows = self._core, select(where, self.count)
        names, slots = self._one_shot_names(), core.state["one_shots"][rows]
        name = clip.name if isinstance(clip, Clip) else clip
        if isinstance(clip, str) and clip not in names and clip not in self.model.clips:
            raise unknown_name("clip", clip, self.model.clips.names)
        chosen = (slots["kind"] > 0) & (name is None or names[slots["kind"]] == name)
        one_shots.stop(slots, chosen, number(fade, "fade", minimum=0))
        core.state["one_shots"][rows] = slots

    @exclusive
    def move_warp(
        self, position: ArrayLike, facing: ArrayLike | None = None, *, where: Where = None
    ) -> None:
        """Give the warps that have yet to land another target, (3,) or (K, 3) in world space."""
        column, rows = self._core.state["one_shots"], select(where, self.count)
        points, ways = one_shots.targets(position, facing, rows, self.count)
        at, slots = np.nonzero(column["moved"][rows] < column["warp_end"][rows])
        column["target"][rows[at], slots] = points[at]
        if ways is not None:
            column["facing"][rows[at], slots] = ways[at]

    def _one_shot_names(self) -> NDArray[np.str_]:
        return np.array(["", *(each.kind.clip for each in self._core.binding.one_shots)])

    @property
    def playing_once(self) -> NDArray[np.str_]:
        """(N,) the clip of each character's topmost one-shot, or "". Stopped ones do not count."""
        slots, kinds = self._core.state["one_shots"], np.zeros(self.count, np.uint32)
        for slot in slots.T:
            np.copyto(kinds, slot["kind"], where=one_shots.is_running(slot) & (slot["age"] >= 0))
        return self._one_shot_names()[kinds]

    @property
    def time_scales(self) -> Floats:
        """(N,) how fast each character's time runs: 0 stops it. Assign to it or into it."""
        return self._core.lease.lend(self._core.state["time_scales"], least=0)

    @time_scales.setter
    @exclusive
    def time_scales(self, value: ArrayLike) -> None:
        self.time_scales[:] = spread(value, "time_scales", slice(None), self.count)

    # Where characters are

    @exclusive
    def _write(self, column: str, value: ArrayLike, where: Where = None) -> None:
        state = self._core.state
        rows = slice(None) if where is None else select(where, state.count)
        shape = state.row[column].shape
        values = within_limit(spread(value, column, rows, state.count, shape), column)
        if column != "positions" and not values.reshape(-1, *shape or (1,)).any(1).all():
            raise InvalidValueError(f"{column} cannot be zero")
        state[column][rows] = values

    @property
    def positions(self) -> Floats:
        """(N, 3) world space. Assign to it or into it."""
        return self._core.lease.lend(self._core.state["positions"])

    @positions.setter
    def positions(self, value: ArrayLike) -> None:
        self._write("positions", value)

    @property
    def rotations(self) -> Floats:
        """(N, 4) world space. Assign to it or into it."""
        return self._core.lease.lend(self._core.state["rotations"])

    @rotations.setter
    def rotations(self, value: ArrayLike) -> None:
        self._write("rotations", value)

    @property
    def scales(self) -> Floats:
        """(N,) each character's uniform scale. Assign to it or into it."""
        return self._core.lease.lend(self._core.state["scales"])

    @scales.setter
    def scales(self, value: ArrayLike) -> None:
        self._write("scales", value)

    @exclusive
    def teleport(self, positions: ArrayLike, where: Where = None) -> None:
        """Put characters at `positions` (3,) or (K, 3), as a jump: springs and locks let go."""
        self._write("positions", positions, where)
        self._core.note_jump(select(where, self.count))

    @property
    def cuts(self) -> Ints:
        """(N,) rises when a character jumps: at a spawn, a reset, a teleport or a restore.

        It is not part of a snapshot. A renderer compares it to tell a jump from a movement.
        """
        return read_only(self._core.cuts.copy())

    @property
    def root_translations(self) -> Floats:
        """(N, 3) world space: the travel that the last step took out of the pose."""
        return read_only(self._core.state["travel"][:, :3].copy())

    @property
    def root_rotations(self) -> Floats:
        """(N, 4) the turn that the last step took out. It multiplies `rotations` on the right."""
        degrees = np.degrees(self._core.state["travel"][:, 3])
        return read_only(quat_from_axis_angle((0, 1, 0), degrees))

    # Rows and snapshots

    @property
    def count(self) -> int:
        """N, the number of rows. Despawned characters leave theirs empty."""
        return self._core.state.count

    @property
    def alive(self) -> Bools:
        """(N,) which rows hold a character. A read-only copy."""
        return read_only(self._core.state["alive"].copy())

    @property
    def generations(self) -> Ints:
        """(N,) how many times each row has been despawned. A read-only copy."""
        return read_only(self._core.state["generations"].copy())

    @exclusive
    def spawn(self, count: int = 1) -> Ints:
        """Add characters, in the lowest empty rows and then in new ones. Returns their rows."""
        return self._core.spawn(whole_number(count, "count"))

    @exclusive
    def despawn(self, where: Where) -> None:
        """Remove characters. The others keep their rows."""
        state, rows = self._core.state, select(where, self.count)
        state["generations"][rows] += state["alive"][rows]
        state.reset(rows, keep=_IDENTITY_COLUMNS)
        state["alive"][rows] = False

    @exclusive
    def reset(self, where: Where = None) -> None:
        """Make characters as they were when new: at the origin, with default parameters."""
        self._core.state.reset(rows := select(where, self.count), keep=_IDENTITY_COLUMNS)
        self._core.cuts[rows] += 1

    @exclusive
    def copy_state(self, source: Where, where: Where) -> None:
        """Give the characters at `where` the state of `source`: one row, or one for each."""
        sources, rows = select(source, self.count), select(where, self.count)
        self._core.assign(rows, self._core.state, sources, keep=_IDENTITY_COLUMNS)

    @exclusive
    def snapshot(self, where: Where = None) -> bytes:
        """The whole state, or that of some rows."""
        rows = None if where is None else select(where, self.count)
        return self._core.pack(rows)

    def restore(self, saved: bytes, where: Where = None, *, by_name: bool = False) -> None:
        """Go back to a snapshot, undoing spawns and despawns.

        With `where`, only those rows change: to the same rows of a whole snapshot, or to the rows
        of a partial one in turn. A snapshot of one row goes to all of them. `by_name` takes
        a saved game from before the controller, the clips or the modifiers changed, like `reload`.
        """
        with Transaction() as change:
            self._core.join(change)
            self._core.restore(saved, where, by_name)

    # Modifiers and props

    @property
    def modifiers(self) -> tuple[Modifier, ...]:
        """The stack, in the order in which it runs."""
        return self._core.stack.modifiers

    @overload
    def add(self, modifier: _Modifier, index: int | None = None) -> _Modifier: ...
    @overload
    def add(self, modifier: Callable[[Draft], object], index: int | None = None) -> Modifier: ...
    @exclusive
    def add(
        self, modifier: Modifier | Callable[[Draft], object], index: int | None = None
    ) -> Modifier:
        """Put a modifier, or a function like `Modifier.apply`, last in the stack or at `index`.

        Returns the modifier. Snapshots from before no longer fit the animator.
        """
        return self._core.stack.add(modifier, index)

    @exclusive
    def remove(self, modifier: Modifier) -> None:
        """Take a modifier off the stack. Its targets and its memory go with it."""
        self._core.stack.remove(modifier)

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        """The props and sockets, in the order in which they were attached."""
        return self._core.attachments

    def attach(
        self,
        model: Model | None,
        joint: Joint,
        position: ArrayLike = (0, 0, 0),
        rotation: ArrayLike = IDENTITY,
        scale: ArrayLike = 1.0,
    ) -> Attachment:
        """Have `model`, or with None a bare socket, follow a joint of every character.

        The offset is in metres along the joint's axes, whatever scale the joint has at rest.
        """
        attachment = Attachment(self, model, joint, (position, rotation, scale))
        self._core.attachments += (attachment,)
        return attachment

    def detach(self, attachment: Attachment) -> None:
        """Stop drawing a prop."""
        if attachment not in self.attachments:
            raise InvalidValueError(f"{attachment!r:.60} is not among this animator's attachments")
        self._core.attachments = tuple(each for each in self.attachments if each is not attachment)

    @exclusive
    def __getstate__(self) -> Pickled:
        return pickles.save(self._core)

    def __setstate__(self, state: Pickled) -> None:
        if version_of(state, self, pickles.VERSION) == 1:
            state = pickles.from_version_1(state)
        self._start(pickles.load(state))

    def __repr__(self) -> str:
        return f"<Animator of {np.count_nonzero(self.alive)} x {self.model.name!r}>"
