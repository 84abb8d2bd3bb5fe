"""An animator's parts, for the crowds, worlds, renderers and modifiers that work with it.

`Animator` checks arguments and gives the public names. Code inside amble that needs more calls
`core_of(animator)`, and holds `core.guard` while it changes anything.
"""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from amble import _native
from amble.assets import Clip
from amble.controller.machines import RootMotion
from amble.errors import FormatError, InvalidValueError, warn
from amble.runtime.binding import Binding
from amble.runtime.modifiers.stack import Stack
from amble.runtime.one_shots import Playable, is_running, renumber
from amble.runtime.poses import placement_matrices
from amble.runtime.root_motion import Root
from amble.runtime.state import snapshot
from amble.runtime.state.columns import Row, State
from amble.runtime.state.guard import Guard, Transaction
from amble.runtime.state.legend import OF_CONTROLLER, Legend, carry_over, legend_of
from amble.runtime.state.live import Lease
from amble.runtime.state.rows import RowNumbers, Where, select
from amble.runtime.variants import MOST_KINDS, Variants
from amble.support.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from amble.runtime.animator import Animator
    from amble.runtime.attachments import Attachment


class Core:
    """What characters play, their state, and the modifiers and props on them. Rows never shift."""

    binding: Binding
    """The compiled controller with the model's clips. It is replaced, never changed."""
    state: State
    """Replaced when it outgrows its memory or its columns change."""
    ticks: int
    parameters: dict[str, tuple[int, str]]
    """Each parameter's index in the "parameters" column, and its type."""
    attachments: "tuple[Attachment, ...]"
    sinks: list[tuple[str, Callable[[Floats], object]]]
    """Float tracks' names, and the functions that `evaluate` gives their values to."""

    def __init__(self, binding: Binding, row: Row, count: int) -> None:
        self.attachments, self.sinks, self.ticks = (), [], 0
        self._legend: tuple[Legend, bytes] | None = None
        self.variants = Variants(binding, WeakValueDictionary())
        self.bind(binding, ())
        self.guard, self.lease, self.stack = Guard("animator"), Lease(), Stack(self)
        self._cuts = np.zeros(0, np.uint32)
        self._unpacked: State | None = None
        """Memory that one restore leaves for the next."""
        self._adopt(State(row, count))
        self.state.reset(slice(None))

    @property
    def cuts(self) -> NDArray[np.uint32]:
        """(N,) a writable view of how many times each character has jumped."""
        return self._cuts[: self.state.count]

    def note_jump(self, rows: RowNumbers) -> None:
        """Have nothing interpolated across the last change to these characters' places."""
        self._cuts[rows] += 1
        self.stack.forget(rows)

    def join(self, step: Transaction) -> None:
        """Lock the animator until `step` ends, and put it back as it is now if that fails."""
        if step.hold(self.guard):
            state = self.state
            step.save(vars(self), vars(self.stack), vars(state), state.native, self._cuts)

    def join_step(self, step: Transaction) -> None:
        """Like `join`, for a transaction that does no more than step this animator."""
        if self.stack.modifiers:
            self.join(step)
        elif step.hold(self.guard):
            step.save(vars(self))
            step.save_within(self.state.native, self.binding.native)

    def world_matrices(self) -> Floats:
        """(N, 4, 4) from each character's model space to the world."""
        return placement_matrices(self.state.columns)

    def rebind(
        self,
        *,
        root_motion: RootMotion | None = None,
        root: Root | None = None,
        overrides: Mapping[str, Clip] | None = None,
    ) -> None:
        """Change the root motion settings or the clips that play. The state is kept."""
        old = self.binding
        settings = root_motion or old.root_motion, root or old.root
        clips = old.overrides if overrides is None else overrides
        self.bind(Binding(old.model, old.program, *settings, clips, old.databases), old.one_shots)

    def bind(self, plain: Binding, one_shots: Sequence[Playable]) -> None:
        """Take on a binding that has no one-shots, and give it these."""
        variants = Variants(plain, self.variants.guests)
        self.binding, self.variants, self._legend = variants.get(one_shots), variants, None
        self.parameters = {p.name: (i, p.type) for i, p in enumerate(plain.program.parameters)}

    def reload(self, plain: Binding) -> None:
        """Take on another controller, inside a `Transaction`. The state carries over by name."""
        old, state = self.legend()[0], self.state
        self.bind(plain, self.binding.one_shots)
        changed = {name: plain.initial_row()[name] for name in OF_CONTROLLER}
        carried = carry_over(state, old, {**state.row, **changed}, self.legend()[0])
        state.replace(changed)
        state.assign(slice(None), carried, slice(None))

    def number_of(self, one_shot: Playable) -> int:
        """The number by which slots name a kind of one-shot, which is bound if it is new."""
        known = self.binding.one_shots
        kinds = [each.kind for each in known]
        if one_shot.kind in kinds:
            return kinds.index(one_shot.kind) + 1
        slots, kept = self.state["one_shots"], list(range(len(known)))
        if len(known) >= MOST_KINDS:
            kept = [number - 1 for number in np.unique(slots["kind"]).tolist() if number]
        self.binding = self.variants.get([*(known[index] for index in kept), one_shot])
        renumber(slots, [kept.index(i) + 1 if i in kept else 0 for i in range(len(known))])
        return len(kept) + 1

    def warping(self) -> Bools:
        """(N,) whose warps are under way. It is empty if no one-shot has ever played."""
        if not (slots := self.state["one_shots"]).size:
            return np.zeros(0, bool)
        under_way = is_running(slots) & (slots["age"] >= 0) & (slots["moved"] < slots["warp_end"])
        return np.asarray(under_way.any(axis=1))

    def relayout(self, row: Row, sources: Mapping[str, str]) -> None:
        """Change to the columns of `row`. `sources` has the old names of those that stay."""
        old = self.state
        state = State(row, old.count, old.capacity)
        state.reset(slice(None))
        for name, source in sources.items():
            state[name][:] = old[source]
        self._adopt(state)

    def _adopt(self, state: State) -> None:
        self.lease.end()
        self.state, self._unpacked, self._legend = state, None, None
        self._cuts = np.pad(self._cuts, (0, max(0, state.capacity - len(self._cuts))))

    def _resize(self, count: int) -> None:
        old = self.state
        if count > old.capacity:
            state = State(old.row, count, old.capacity * 3 // 2)
            state.assign(slice(old.count), old, slice(None))
            self._adopt(state)
        elif count != old.count:
            if count < old.count:
                self.lease.end()
            old.resize(count)

    def spawn(self, count: int) -> Ints:
        """Fill the lowest empty rows and then new ones, and return them."""
        before, reused = self.state.count, np.flatnonzero(~self.state["alive"])[:count]
        self._resize(before + count - len(reused))
        self.state["generations"][before:] = 0
        rows = np.concatenate([reused, np.arange(before, self.state.count)])
        self.state.reset(rows, keep=("generations",))
        self._cuts[rows] += 1
        return rows

    def assign(
        self, rows: RowNumbers, source: State, sources: RowNumbers, keep: tuple[str, ...] = ()
    ) -> None:
        """Give `rows` the state of one row of `source`, or of one for each, as a jump."""
        if len(sources) not in (1, len(rows)):
            raise InvalidValueError(
                f"cannot give the state of {len(sources)} characters to {len(rows)}"
            )
        self.state.assign(rows, source, sources, keep=keep)
        self._cuts[rows] += 1

    def excerpt(self, state: State, rows: RowNumbers) -> tuple[State, RowNumbers]:
        """A copy of enough of `state` to pose `rows`, and their indices in it."""
        whole = self.stack.needs_whole_batch
        copy = State(state.row, state.count if whole else len(rows))
        copy.assign(slice(None), state, slice(None) if whole else rows)
        return copy, rows if whole else np.arange(len(rows))

    @property
    def fingerprint(self) -> int:
        """Equal for animators that can restore each other's snapshots."""
        names = " ".join(name for name in self.state.row if name not in snapshot.SINCE_VERSION_2)
        return self.binding.fingerprint ^ _native.checksum(names.encode())

    def legend(self) -> tuple[Legend, bytes]:
        """The names behind the state's numbers, and those as a snapshot holds them."""
        if self._legend is None:
            made = legend_of(self.binding, *self.stack.names())
            self._legend = made, made.packed()
        return self._legend

    def pack(self, rows: RowNumbers | None) -> bytes:
        """See `Animator.snapshot`."""
        described = self.legend()[1], self.binding.packed_kinds
        return snapshot.pack(self.state, rows, self.fingerprint, self.ticks, *described)

    def _read(self, opened: snapshot.Opened, by_name: bool, scratch: State | None) -> State:
        """A snapshot's state in this animator's columns; in `scratch`, if that has them."""
        row, old = self.state.row, None
        if opened.fingerprint != self.fingerprint:
            if (old := opened.legend()) is None:
                return self._read_unverified(opened)
            if not by_name:
                raise snapshot.misfit(old, self.legend()[0])
        theirs = row if old is None else old.row(row, self.legend()[0])
        opened.check_size(theirs)
        if old or scratch is None or scratch.count != opened.size or scratch.row is not row:
            scratch = State(theirs, opened.size)
        scratch.widen(opened.slots)
        snapshot.unpack(opened, scratch)
        if old is None:
            return scratch
        return carry_over(
            scratch, old, {**row, "one_shots": scratch.row["one_shots"]}, self.legend()[0]
        )

    def _read_unverified(self, opened: snapshot.Opened) -> State:
        """Version 1 knows its clips by their bytes alone, and amble has since mended clips that it
        makes itself, by retargeting for one. So a snapshot that fits is taken, with a warning."""
        try:
            state = self._read(opened._replace(fingerprint=self.fingerprint), False, None)
        except FormatError:
            state = None
        if state is None or self.binding.native.first_invalid(state.native) is not None:
            raise snapshot.misfit(None, self.legend()[0])
        warn(
            "this snapshot is of version 1, and its clips, rig or controller differ from this "
            "animator's; it fits, and is restored, but is right only if they are the same ones"
        )
        return state

    def open_snapshot(
        self,
        saved: bytes,
        *,
        by_name: bool = False,
        where: Where = (),
        scratch: State | None = None,
    ) -> tuple[snapshot.Opened, State]:
        """A snapshot's header and its checked state, whose one-shots this animator then knows.

        With `where` None, it is about to replace the whole state, if it holds every row.
        """
        opened = snapshot.open_snapshot(saved)
        state = self._read(opened, by_name, scratch)
        own = () if where is None and opened.rows is None else self.binding.one_shots
        binding = self.variants.adopt(opened.kinds, state["one_shots"], own, lenient=by_name)
        if (row := binding.native.first_invalid(state.native)) is not None:
            raise snapshot.ENVELOPE.damaged(f"character {row} is in no possible state")
        self.binding = binding
        return opened, state

    def restore(self, saved: bytes, where: Where, by_name: bool) -> None:
        """See `Animator.restore`. A failure may leave another binding, for a `Transaction`."""
        opened, source = self.open_snapshot(
            saved, by_name=by_name, where=where, scratch=self._unpacked
        )
        self._unpacked = source
        self.state.widen(source["one_shots"].shape[1])
        if where is None and opened.rows is None:
            self._resize(opened.size)
            self.state.native.copy_from(source.native)
            self._cuts += 1
            self.ticks = opened.tick
            return
        rows = select(opened.rows if where is None else where, self.state.count)
        same_rows = opened.rows is None and rows.max(initial=-1) < opened.size
        self.assign(rows, source, rows if same_rows else np.arange(opened.size))


core_of: "Callable[[Animator], Core]" = attrgetter("_core")
"""An animator's parts."""
