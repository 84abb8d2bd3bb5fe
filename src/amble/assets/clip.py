"""An animation of one skeleton, in the form that the sampler reads."""

import copy
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from amble import _native
from amble.assets.skeleton import Skeleton
from amble.assets.tracks import Curve, Frames, Marker, Track
from amble.errors import InvalidValueError
from amble.support.arrays import Floats, checked, number


class Clip:
    """Keys for a skeleton's joints, for morph targets and for named floats. Immutable.

    Tracks that suit one evenly spaced grid are stored frame by frame. The others keep their own
    keys. `duration` defaults to the last key's time.
    """

    name: str
    skeleton: Skeleton
    curves: tuple[Curve, ...]
    """Its morph and float tracks."""
    events: tuple[Marker, ...]
    markers: tuple[Marker, ...]
    """Sync markers, such as footfalls, which keep the clips of a blend tree in step."""

    def __init__(
        self,
        skeleton: Skeleton,
        tracks: Iterable[Track],
        *,
        name: str = "clip",
        duration: float | None = None,
        events: Iterable[tuple[float, str]] = (),
        markers: Iterable[tuple[float, str]] = (),
    ) -> None:
        given = list(tracks)
        if duration is not None:
            duration = number(duration, "duration", minimum=0)
        rest = (skeleton.translations, skeleton.rotations, skeleton.scales)
        try:
            keys = _native.Keys(_native.build_keys(skeleton.names, rest, given, duration))
        except InvalidValueError as error:
            raise InvalidValueError(f"clip {name!r}: {error}") from None
        curves = tuple(
            Curve(each.channel, each.joint, each.name)
            for each in given
            if each.channel in ("morph", "float")
        )
        self._assemble(skeleton, keys, curves, name, events, markers)

    def _assemble(
        self,
        skeleton: Skeleton,
        keys: _native.Keys,
        curves: tuple[Curve, ...],
        name: str,
        events: Iterable[tuple[float, str]],
        markers: Iterable[tuple[float, str]],
    ) -> None:
        if not isinstance(name, str) or not name:
            raise InvalidValueError(f"a clip's name must be non-empty text, not {name!r}")
        if len(set(curves)) != len(curves) or not all(curve.name for curve in curves):
            raise InvalidValueError(f"clip {name!r}: morph and float tracks need distinct names")
        self.name, self.skeleton, self.curves, self._keys = name, skeleton, curves, keys
        self.events = self._timed(events, "event")
        self.markers = self._timed(markers, "marker")

    @classmethod
    def _from_keys(
        cls,
        skeleton: Skeleton,
        keys: _native.Keys,
        curves: tuple[Curve, ...],
        name: str,
        events: Iterable[tuple[float, str]] = (),
        markers: Iterable[tuple[float, str]] = (),
    ) -> Self:
        """A clip around keys that are built already, such as cooked ones."""
        if (keys.joint_count, keys.curve_count) != (len(skeleton), len(curves)):
            raise InvalidValueError(f"clip {name!r}: its keys belong to another skeleton")
        clip = cls.__new__(cls)
        clip._assemble(skeleton, keys, curves, name, events, markers)
        return clip

    def _timed(self, pairs: Iterable[tuple[float, str]], what: str) -> tuple[Marker, ...]:
        result = []
        for pair in pairs:
            if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[1], str)):
                raise InvalidValueError(f"each {what} is (seconds, name), not {pair!r}")
            time = number(pair[0], f"the time of {what} {pair[1]!r}", minimum=0)
            # A duration that was stored as float32 can fall a hair short of the typed time.
            if time > self.duration * (1 + 1e-6):
                raise InvalidValueError(
                    f"{what} {pair[1]!r} at {time:g} s is past the end of clip {self.name!r} "
                    f"({self.duration:g} s)"
                )
            result.append(Marker(min(time, self.duration), pair[1]))
        return tuple(sorted(result, key=lambda marker: marker.time))

    @classmethod
    def from_arrays(
        cls,
        skeleton: Skeleton,
        name: str = "clip",
        rate: float = 30.0,
        *,
        rotations: ArrayLike | None = None,
        translations: ArrayLike | None = None,
        scales: ArrayLike | None = None,
        events: Iterable[tuple[float, str]] = (),
        markers: Iterable[tuple[float, str]] = (),
    ) -> Self:
        """A clip of T frames, `rate` a second, which lasts (T - 1) / rate.

        `rotations` is (T, J, 4), `translations` and `scales` are (T, J, 3), all in local space and
        in the order of `skeleton.names`. What is left out keeps the rest pose.
        """
        rate = number(rate, "rate", minimum=0, above=True)
        frames: int | str = "T"
        tracks: list[Track] = []
        for channel, values, width in (
            ("rotation", rotations, 4),
            ("translation", translations, 3),
            ("scale", scales, 3),
        ):
            if values is not None:
                array = checked(values, f"{channel}s", (frames, len(skeleton), width), np.float32)
                frames = len(array)
                times = np.arange(frames) / rate
                tracks += (Track(channel, j, times, array[:, j]) for j in range(len(skeleton)))
        return cls(skeleton, tracks, name=name, events=events, markers=markers)

    @property
    def duration(self) -> float:
        """Seconds."""
        return self._keys.duration

    @property
    def rate(self) -> float:
        """Frames a second of its grid, or 30 if it has none."""
        return self._keys.rate or 30.0

    @property
    def nbytes(self) -> int:
        """The memory that its keys take."""
        return len(self._keys.data)

    @property
    def times(self) -> Floats:
        """(T,) evenly spaced seconds from 0 to `duration`, at about `rate`."""
        frames = round(self.duration * self.rate)
        if frames > 10_000_000:
            raise InvalidValueError(
                f"clip {self.name!r} lasts {self.duration:g} s, too long to sample whole"
            )
        return np.linspace(0, self.duration, max(frames, self.duration > 0) + 1)

    @property
    def tracks(self) -> list[Track]:
        """Tracks that give this clip again. A still one has a single key."""
        tracks = []
        for channel, target, times, values, interpolation in self._keys.tracks():
            kind, joint, name = self.curves[target] if channel == "curve" else (channel, target, "")
            tracks.append(Track(kind, joint, times, values, interpolation, name))
        return tracks

    def sample(self, times: ArrayLike | None = None) -> Frames:
        """Local transforms and curves at `times` (T,), which clamp; by default at `self.times`."""
        at = self.times if times is None else np.atleast_1d(checked(times, "times"))
        return Frames(*self._keys.sample(checked(at, "times", ("T",))))

    def replace(
        self,
        *,
        name: str | None = None,
        events: Iterable[tuple[float, str]] | None = None,
        markers: Iterable[tuple[float, str]] | None = None,
    ) -> Self:
        """The same keys, shared, under another name or with other events or sync markers."""
        clip = copy.copy(self)
        clip._assemble(
            self.skeleton,
            self._keys,
            self.curves,
            self.name if name is None else name,
            self.events if events is None else events,
            self.markers if markers is None else markers,
        )
        return clip

    def __repr__(self) -> str:
        return f"<Clip {self.name!r}, {self.duration:.3g} s, {len(self.skeleton)} joints>"
