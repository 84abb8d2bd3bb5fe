"""Upright capsules that walk a level: a character controller."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from amble import _native
from amble.assets.triangles import Level
from amble.errors import FormatError, InvalidValueError
from amble.geometry import quat_from_axis_angle, quat_multiply
from amble.geometry.quaternions import IDENTITY, quat_normalize
from amble.runtime.animator import Animator
from amble.runtime.collision.platforms import PLATFORM_STATE, Platform
from amble.runtime.collision.rays import Surface, SurfaceGroup, native_ground, surface_of
from amble.runtime.core import core_of
from amble.runtime.state.columns import as_bytes
from amble.runtime.state.guard import Guard, Transaction, exclusive
from amble.runtime.state.rows import Where, select, spread
from amble.support.arrays import (
    Bools,
    Floats,
    Ints,
    bounded,
    number,
    read_only,
    whole_number,
)
from amble.support.attributes import strict
from amble.support.envelope import Envelope
from amble.support.memory import check_fits
from amble.support.pickling import Pickled, stamped, version_of

ENVELOPE = Envelope(b"AMBLMOVE", 1, "a mover's snapshot")
_FARTHEST = 1e9
"""Metres. Beyond it, float64 cannot hold a capsule a hair's breadth off a wall."""


class _Saved(msgspec.Struct):
    settings: dict[str, float]
    movers: bytes
    platforms: list[bytes]


@strict()
class Mover:
    """`count` capsules that slide along walls, climb steps and keep to the ground going down.

    `level` is a model, `(vertices, triangles)`, a `TriangleMesh` or a `Plane`. `height` is the
    whole capsule's. `max_step` is the highest step that it climbs, or follows down, and `max_slope`
    the steepest degrees that it stands on. Gravity is the caller's. Movers pass through each other.
    The arrays that are read from it are read-only copies, in world space.
    """

    def __init__(
        self,
        level: Level | Surface,
        count: int = 1,
        radius: float = 0.3,
        height: float = 1.8,
        max_step: float = 0.35,
        max_slope: float = 45.0,
    ) -> None:
        radius, height = number(radius, "radius", minimum=1e-3), bounded(height, "height", 1e6)
        if height < 2 * radius:
            raise InvalidValueError(
                f"height includes both round ends, so it must be at least {2 * radius:g}, twice "
                f"the radius, not {height:g}"
            )
        self._settings = {
            "radius": radius,
            "height": height,
            "max_step": bounded(max_step, "max_step", height),
            "max_slope": bounded(max_slope, "max_slope", 89),
        }
        count = whole_number(count, "count")
        check_fits(count * _native.MOVER_STATE.itemsize, f"{count:,} movers")
        self._level, self._guard = surface_of(level), Guard("mover")
        self._native = _native.Mover(native_ground(self._level), self._settings)
        self._platforms: dict[Platform, NDArray[np.void]] = {}
        self._state = np.repeat(self._placed(np.zeros((1, 3))), count)
        self._whole = SurfaceGroup()
        self._arrange()

    @exclusive
    def place(self, feet: ArrayLike, where: Where = None) -> None:
        """Put the bottoms of the capsules at (3,) or (K, 3) `feet`, at rest.

        One that is in a wall or a floor goes to the nearest place where it fits.
        """
        rows = select(where, self.count)
        self._state[rows] = self._placed(self._vectors(feet, "feet", rows))

    def move(
        self,
        displacements: ArrayLike = (0, 0, 0),
        where: Where = None,
        *,
        animator: Animator | None = None,
    ) -> None:
        """Go by (3,) or (K, 3) metres, as far as the level allows. Platforms move everyone first.

        With an `animator`, the root motion of its last step is added, and each of its characters is
        then put where the mover of the same row is. A move that fails changes nothing.
        """
        with Transaction() as step:
            self.join(step)
            rows = select(where, self.count)
            wanted = np.zeros((self.count, 3))
            wanted[rows] = self._vectors(displacements, "displacements", rows)
            if animator is not None:
                if not isinstance(animator, Animator) or animator.count != self.count:
                    raise InvalidValueError(
                        f"animator= takes an Animator of {self.count} characters, one for each "
                        f"mover, not {animator!r:.60}"
                    )
                core_of(animator).join(step)
                wanted[rows] += animator.root_translations[rows]
            self._advance(self._state, wanted)
            for state in self._platforms.values():
                state["places"][0], state["enabled"][0] = state["places"][1], state["enabled"][1]
            if animator is not None:
                self._carry(animator, rows)
            if self._platforms:
                self._arrange()

    def join(self, step: Transaction) -> None:
        """Lock it until `step` ends, and put it back as it is now if that fails."""
        if step.hold(self._guard):
            step.save(as_bytes(self._state), *self._platforms.values())

    def _arrange(self) -> None:
        """Show the platforms in `level` as they were at the last move."""
        platforms = [
            (each.surface, place["position"].tolist(), place["rotation"].tolist())
            for each, state in self._platforms.items()
            for place in state["places"][:1]
            if state["enabled"][0]
        ]
        self._whole.arrange([(self._level, [0, 0, 0], [0, 0, 0, 1]), *platforms])

    def _carry(self, animator: Animator, rows: NDArray[np.intp]) -> None:
        animator.positions = self._state["position"]
        if core_of(animator).binding.root_motion == "extract":
            turned = quat_multiply(animator.rotations[rows], animator.root_rotations[rows])
            animator.rotations[rows] = quat_normalize(turned)
        if self._state["turn"].any():
            turns = quat_from_axis_angle((0, 1, 0), self.turns)
            animator.rotations = quat_normalize(quat_multiply(turns, animator.rotations))

    def _vectors(self, value: ArrayLike, what: str, rows: NDArray[np.intp]) -> Floats:
        vectors = spread(value, what, rows, self.count, (3,))
        if abs(vectors).max(initial=0) > _FARTHEST:
            raise InvalidValueError(f"{what} must be within {_FARTHEST:g} metres of zero")
        return np.broadcast_to(vectors, (len(rows), 3))

    def _placed(self, feet: Floats) -> NDArray[np.void]:
        state = np.zeros(len(feet), _native.MOVER_STATE)
        state["position"] = feet
        self._advance(state, None)
        return state

    def _advance(self, movers: NDArray[np.void], displacements: Floats | None) -> None:
        # One that has just appeared has not travelled.
        platforms = [
            (index, native_ground(each.surface), state["places"][[int(not was), 1]].tolist())
            for index, (each, state) in enumerate(self._platforms.items())
            for was, now in [state["enabled"]]
            if now
        ]
        if len(movers):
            self._native.advance(as_bytes(movers), platforms, displacements)

    @exclusive
    def add_platform(
        self,
        shape: Level | Surface,
        position: ArrayLike = (0, 0, 0),
        rotation: ArrayLike = IDENTITY,
    ) -> Platform:
        """Add a part of the level that can move. `shape` is given as a level is."""
        if isinstance(shape, SurfaceGroup):
            raise InvalidValueError("a platform is one rigid shape, and a mover's level is not")
        state = np.zeros((), PLATFORM_STATE)
        platform = Platform(surface_of(shape), state)
        platform.position, platform.rotation, platform.enabled = position, rotation, True
        state["places"][0], state["enabled"][0] = state["places"][1], True
        self._platforms[platform] = state
        self._arrange()
        return platform

    @property
    def platforms(self) -> tuple[Platform, ...]:
        """In the order in which they were added."""
        return tuple(self._platforms)

    @exclusive
    def snapshot(self) -> bytes:
        """Every mover, and every platform's place."""
        platforms = [state.tobytes() for state in self._platforms.values()]
        saved = _Saved(self._settings, self._state.tobytes(), platforms)
        return ENVELOPE.seal(msgspec.msgpack.encode(saved))

    def restore(self, saved: bytes) -> None:
        """Go back to a snapshot of a mover with the same settings, count and platforms."""
        record = ENVELOPE.open_record(saved, _Saved)
        sizes = {len(each) for each in record.platforms} - {PLATFORM_STATE.itemsize}
        if sizes or len(record.movers) % _native.MOVER_STATE.itemsize:
            raise ENVELOPE.damaged("its length is wrong")
        movers = np.frombuffer(record.movers, _native.MOVER_STATE)
        places = np.frombuffer(b"".join(record.platforms), PLATFORM_STATE)["places"]
        floats = [movers[n] for n in ("position", "moved", "ground_normal", "ground_rise", "turn")]
        if not all((abs(each) < _FARTHEST**2).all() for each in (*floats, places["position"])):
            raise ENVELOPE.damaged("a place or a move is NaN, or too large")
        turns = places["rotation"]
        if not (abs(turns) < 2).all() or (abs(np.square(turns).sum(-1) - 1) > 1e-3).any():
            raise ENVELOPE.damaged("a platform's rotation is not a unit quaternion")
        theirs = record.settings | {"count": len(movers), "platforms": len(record.platforms)}
        ours = self._settings | {"count": self.count, "platforms": len(self._platforms)}
        for name, value in ours.items():
            if theirs.get(name) != value:
                raise FormatError(
                    f"the snapshot is of a mover with {name} {theirs.get(name)}, not {value}"
                )
        with Transaction() as step:
            self.join(step)
            self._state[:] = movers
            for state, data in zip(self._platforms.values(), record.platforms, strict=True):
                state[...] = np.frombuffer(data, PLATFORM_STATE)[0]
            self._arrange()

    @property
    def level(self) -> Surface:
        """The level with its platforms as at the last move, for casts, feet and ragdolls."""
        return self._whole

    @property
    def count(self) -> int:
        """N, the number of movers."""
        return len(self._state)

    @property
    def radius(self) -> float:
        """Metres, as it was given. So are `height` and `max_step`."""
        return self._settings["radius"]

    @property
    def height(self) -> float:
        """Of the whole capsule."""
        return self._settings["height"]

    @property
    def max_step(self) -> float:
        """The highest step that it climbs."""
        return self._settings["max_step"]

    @property
    def max_slope(self) -> float:
        """Degrees."""
        return self._settings["max_slope"]

    def _column(self, name: str, dtype: type = np.float64) -> NDArray[Any]:
        return read_only(self._state[name].astype(dtype))

    @property
    def positions(self) -> Floats:
        """(N, 3) the bottoms of the capsules."""
        return self._column("position")

    @property
    def displacements(self) -> Floats:
        """(N, 3) what the last move came to, apart from what platforms did."""
        return self._column("moved")

    @property
    def grounded(self) -> Bools:
        """(N,) who stands on something."""
        return self._column("grounded", bool)

    @property
    def ground_normals(self) -> Floats:
        """(N, 3) of what each stands on; zero in the air."""
        return self._column("ground_normal")

    @property
    def hit_wall(self) -> Bools:
        """(N,) who was stopped or turned aside in the last move."""
        return self._column("hit_wall", bool)

    @property
    def hit_ceiling(self) -> Bools:
        """(N,) who met a ceiling on the way up, in the last move."""
        return self._column("hit_ceiling", bool)

    @property
    def crushed(self) -> Bools:
        """(N,) who has no room, as between a closing door and a wall."""
        return self._column("crushed", bool)

    @property
    def riding(self) -> Ints:
        """(N,) the index in `platforms` of what each stands on, or -1."""
        return self._column("platform", np.int64)

    @property
    def turns(self) -> Floats:
        """(N,) the degrees about +Y by which its platform turned each, in the last move."""
        turns: Floats = np.degrees(self._state["turn"])
        return read_only(turns)

    def __getstate__(self) -> Pickled:
        return stamped(
            1,
            arguments=self._settings | {"level": self._level, "count": self.count},
            platforms=list(self._platforms.items()),
            whole=self._whole,
            snapshot=self.snapshot(),
        )

    def __setstate__(self, state: Pickled) -> None:
        version_of(state, self, 1)
        Mover.__init__(self, **state["arguments"])
        self._platforms, self._whole = dict(state["platforms"]), state["whole"]
        self.restore(state["snapshot"])

    def __repr__(self) -> str:
        return f"<Mover: {self.count} of radius {self.radius:g} and height {self.height:g}>"
