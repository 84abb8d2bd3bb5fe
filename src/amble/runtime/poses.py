"""The poses of a batch of characters."""

import copy
import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from amble import _native
from amble.assets import Pose, Skeleton
from amble.assets.detail.bone_levels import LAST_LEVEL
from amble.assets.skin_layout import skin_layout
from amble.errors import UnknownNameError
from amble.geometry import compose, lerp, nlerp
from amble.geometry.quaternions import quat_normalize
from amble.runtime.binding import Binding
from amble.runtime.state.columns import State, as_bytes
from amble.support.arrays import Bools, Floats
from amble.support.attributes import strict
from amble.support.memory import check_fits
from amble.support.pickling import Pickled, stamped, version_of

if TYPE_CHECKING:
    from amble.runtime.core import Core
    from amble.runtime.modifiers.stack import Staged

DetailColumns = list[NDArray[np.uint8]]
"""(N,) levels of detail, and (N,) intervals."""
_PLACEMENT = ("positions", "rotations", "scales")


def placement_matrices(columns: Mapping[str, Floats]) -> Floats:
    """(N, 4, 4) from model space to the world, for the characters of a state's columns."""
    positions, rotations, scales = (columns[name] for name in _PLACEMENT)
    return compose(positions, quat_normalize(rotations), scales[:, None])


def output_shapes(binding: Binding) -> dict[str, tuple[int, ...]]:
    """The shape of one character's row of each array."""
    model, joints = binding.model, len(binding.model.skeleton)
    return {
        "palette": (len(skin_layout(model)), 3, 4),
        "matrices": (joints, 4, 4),
        "positions": (joints, 3),
        "local_translations": (joints, 3),
        "local_rotations": (joints, 4),
        "local_scales": (joints, 3),
        "morphs": (len(model.morph_names),),
        "floats": (len(binding.float_names),),
    }


class PoseArrays:
    """The arrays behind a `Poses`, and the state from which the rest can be computed."""

    source: _native.State | None
    """The animator's memory that they were made for."""

    def __init__(self, binding: Binding, live: State, old: Mapping[str, Floats]) -> None:
        """It takes over those of the `old` arrays that fit."""
        self.binding, self.source, self._shapes = binding, live.native, output_shapes(binding)
        # Arrays that are read later come from this copy, whatever the animator has done since.
        self.state = State(live.row, live.count)
        self.placement: Mapping[str, Floats] = self.state.columns
        self._schedule: _native.Schedule | None = None
        self._staged: Staged | None = None
        shapes = {name: (live.count, *shape) for name, shape in self._shapes.items()}
        self.arrays = {name: each for name, each in old.items() if each.shape == shapes[name]}
        if "palette" not in self.arrays:
            self.arrays["palette"] = self._allocate("palette")
        self._outputs = self._bind(self.arrays)

    @property
    def skeleton(self) -> Skeleton:
        return self.binding.model.skeleton

    @property
    def float_names(self) -> tuple[str, ...]:
        return self.binding.float_names

    @property
    def alive(self) -> NDArray[np.bool_]:
        return self.state["alive"]

    def _allocate(self, name: str) -> Floats:
        shape = (self.state.count, *self._shapes[name])
        check_fits(4 * math.prod(shape), f"the {name} of {shape[0]:,} characters")
        return np.empty(shape, np.float32)

    def _bind(self, arrays: dict[str, Floats]) -> _native.Outputs:
        buffers = {name: as_bytes(array) for name, array in arrays.items()}
        return _native.Outputs(buffers, self.state.count)

    def refresh(
        self, core: "Core", live: State, staged: "Staged | None", detail: DetailColumns | None
    ) -> None:
        """Pose `live` into the arrays that have been read so far."""
        self.placement = self.state.columns
        if detail is None:
            self._schedule = None
        else:
            if self._schedule is None:
                self._schedule = _native.Schedule(live.count, LAST_LEVEL)
            # A character that is not posed still moves through the world.
            if not self._schedule.advance(detail[0], detail[1], core.cuts):
                self.placement = {name: live[name].copy() for name in _PLACEMENT}
            if staged and self._staged:
                staged.keep(self._staged, self._schedule.due())
        self._staged, stage = staged, staged.native if staged else None
        kept = self.state.native
        self.binding.native.evaluate(live.native, kept, self._outputs, self._schedule, stage)

    def derive(self, *names: str) -> Floats:
        """Compute those of `names` that are missing, and return the first."""
        missing = {name: self._allocate(name) for name in names if name not in self.arrays}
        if missing:
            rows = self._schedule.everyone() if self._schedule else None
            stage = self._staged.native if self._staged else None
            self.binding.native.evaluate(None, self.state.native, self._bind(missing), rows, stage)
            self.arrays |= missing
            self._outputs = self._bind(self.arrays)
        return self.arrays[names[0]]


class InterpolatedArrays(PoseArrays):
    """Two evaluations of one animator, for display. Each array is mixed when it is first read."""

    def __init__(
        self, before: PoseArrays, after: PoseArrays, shares: Floats, held: Bools | None
    ) -> None:
        self.binding, self.state, self.arrays, self.source = after.binding, after.state, {}, None
        self._before, self._after, self._shares = before, after, np.asarray(shares, np.float64)
        self._posed = self._shares if held is None else np.where(held, 1.0, self._shares)
        self.derive("palette")

    @cached_property
    def placement(self) -> Mapping[str, Floats]:  # type: ignore[override]
        before, after, shares = self._before.placement, self._after.placement, self._shares
        return {
            "positions": lerp(before["positions"], after["positions"], shares),
            "rotations": nlerp(before["rotations"], after["rotations"], shares),
            "scales": after["scales"] + (before["scales"] - after["scales"]) * (1 - shares),
        }

    def derive(self, *names: str) -> Floats:
        for name in (each for each in names if each not in self.arrays):
            before, after = self._before.derive(name), self._after.derive(name)
            mixed = self.arrays[name] = np.empty(after.shape, np.float32)
            if name == "local_rotations":
                mixed[:] = nlerp(before, after, self._posed[:, None])
            else:
                _native.mix_rows(before.ravel(), after.ravel(), self._posed, mixed.ravel())
        return self.arrays[names[0]]


class UnpickledArrays(PoseArrays):
    """Every array of some poses, with no animator behind them."""

    def __init__(self, saved: Pickled) -> None:
        self.arrays, self.placement, self.source = saved["arrays"], saved["placement"], None
        self._saved = saved

    skeleton = property(lambda self: self._saved["skeleton"])
    float_names = property(lambda self: self._saved["float_names"])
    alive = property(lambda self: self._saved["alive"])

    def derive(self, *names: str) -> Floats:
        return self.arrays[names[0]]


@strict()
class Poses:
    """The poses of N characters. The arrays are the caller's own, and a dead row holds zeros.

    The palette is computed at once. Any other array is computed when it is first read, and from
    then on is refreshed in place by `evaluate(out=)`. World-space arrays are float64, and made anew
    at each read; the rest are float32.
    """

    palette: Floats
    """(N, S, 3, 4) from mesh space to model space: each skin's joints, then the rigid parts."""

    def __init__(self, arrays: PoseArrays) -> None:
        self._arrays, self.palette = arrays, arrays.arrays["palette"]

    def __len__(self) -> int:
        return len(self.palette)

    def __getitem__(self, character: int) -> Pose:
        """A copy of one character's pose, in model space."""
        if not isinstance(character, int | np.integer) or not -len(self) <= character < len(self):
            raise UnknownNameError(f"no character {character!r}; there are {len(self)}")
        names = [field.name for field in dataclasses.fields(Pose)]
        self._arrays.derive(*names)
        return Pose(*(self._arrays.arrays[name][character].copy() for name in names))

    def __iter__(self) -> Iterator[Pose]:
        return map(self.__getitem__, range(len(self)))

    @property
    def matrices(self) -> Floats:
        """(N, J, 4, 4) model space."""
        return self._arrays.derive("matrices")

    @property
    def positions(self) -> Floats:
        """(N, J, 3) model space."""
        return self._arrays.derive("positions")

    @property
    def local_translations(self) -> Floats:
        """(N, J, 3) local space."""
        return self._arrays.derive("local_translations")

    @property
    def local_rotations(self) -> Floats:
        """(N, J, 4) local space."""
        return self._arrays.derive("local_rotations")

    @property
    def local_scales(self) -> Floats:
        """(N, J, 3) local space."""
        return self._arrays.derive("local_scales")

    @property
    def morphs(self) -> Floats:
        """(N, M) weights, in the order of `Model.morph_names`."""
        return self._arrays.derive("morphs")

    @property
    def floats(self) -> dict[str, Floats]:
        """(N,) values of each named float track."""
        columns = np.ascontiguousarray(self._arrays.derive("floats").T)
        return dict(zip(self._arrays.float_names, columns, strict=True))

    @property
    def world_matrices(self) -> Floats:
        """(N, 4, 4) from each character's model space to the world."""
        return placement_matrices(self._arrays.placement)

    @property
    def world_positions(self) -> Floats:
        """(N, J, 3) world space."""
        world = self.world_matrices
        turned = self.positions @ world[:, :3, :3].swapaxes(1, 2)
        return np.add(turned, world[:, None, :3, 3], out=turned)

    def __getstate__(self) -> Pickled:
        # Through a copy, lest every later `evaluate(out=)` compute every array.
        whole = copy.copy(self._arrays)
        whole.arrays = dict(whole.arrays)
        whole.derive("floats", *(field.name for field in dataclasses.fields(Pose)))
        placement = {name: whole.placement[name] for name in _PLACEMENT}
        known = {name: getattr(whole, name) for name in ("skeleton", "float_names", "alive")}
        return stamped(2, arrays=whole.arrays, placement=placement, **known)

    def __setstate__(self, state: Pickled) -> None:
        version_of(state, self, 2)
        Poses.__init__(self, UnpickledArrays(state))

    def __repr__(self) -> str:
        return f"<Poses of {len(self)} characters>"


arrays_of: Callable[[Poses], PoseArrays] = attrgetter("_arrays")
"""What is behind some poses."""


def evaluate_into(
    out: Poses | None, core: "Core", state: State, detail: DetailColumns | None = None
) -> Poses:
    """Pose `state`, which is the core's or has its columns, into `out` or into new arrays."""
    # Users' code runs first, so that the arrays are untouched if it raises.
    staged = core.stack.stage(state) if core.stack.modifiers else None
    if out is None:
        out = Poses(PoseArrays(core.binding, state, {}))
    elif arrays_of(out).source is not state.native or arrays_of(out).binding is not core.binding:
        Poses.__init__(out, PoseArrays(core.binding, state, arrays_of(out).arrays))
    arrays_of(out).refresh(core, state, staged, detail)
    return out


def interpolated(before: Poses, after: Poses, shares: Floats, held: Bools | None = None) -> Poses:
    """Poses that are `shares` (N,) of the way from `before` to `after`.

    The rows that are `held` (N,) have the later pose, and only their places in the world are mixed.
    """
    return Poses(InterpolatedArrays(arrays_of(before), arrays_of(after), shares, held))
