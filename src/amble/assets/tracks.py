"""The keys that go into a clip, and come back out of one."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from amble.errors import InvalidValueError
from amble.support.arrays import Floats, number

Channel: TypeAlias = Literal["translation", "rotation", "scale", "morph", "float"]
Interpolation: TypeAlias = Literal["step", "linear", "cubic"]


class Track(NamedTuple):
    """The keys of one channel, with glTF's rules. Before and after them the value holds."""

    channel: Channel
    joint: int | None
    """The joint that moves. For a morph, the joint of its part, or None for every part."""
    times: Floats
    """(K,) seconds, never falling; float32 or float64."""
    values: Floats
    """(K, W) local values, where W is 3, 4 or 1; float32 or float64.

    Cubic keys are (K, 3, W): the in-tangent, the value and the out-tangent, per second.
    """
    interpolation: Interpolation = "linear"
    name: str = ""
    """The morph target's or the float track's name."""


def usual_rate(times: Floats) -> float:
    """Keys a second, if nearly all of many `times` are evenly spaced, as after a cut; else 0."""
    gaps = np.diff(times)
    middle = float(np.median(gaps)) if len(gaps) >= 16 else 0.0
    even = gaps[np.abs(gaps - middle) < 0.01 * middle]
    fills = len(even) and even.sum() > 0.8 * np.ptp(times) and middle >= 1e-3
    return 1 / float(even.mean()) if fills else 0.0


class Curve(NamedTuple):
    """Names one of a clip's morph or float tracks."""

    channel: Channel
    joint: int | None
    name: str


class Marker(NamedTuple):
    """A named moment of a clip, in seconds: an event, or a sync marker."""

    time: float
    name: str


def timed(pairs: Iterable[tuple[float, str]], what: str) -> tuple[Marker, ...]:
    """Pairs of seconds and a name, checked and in order of time."""
    moments = []
    for pair in pairs:
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[1], str)):
            raise InvalidValueError(f"each {what} is (seconds, name), not {pair!r}")
        moments.append(
            Marker(number(pair[0], f"the time of {what} {pair[1]!r}", minimum=0), pair[1])
        )
    return tuple(sorted(moments, key=lambda marker: marker.time))


class Frames(NamedTuple):
    """A clip sampled at T times, in local space unless model space was asked for."""

    translations: Floats
    """(T, J, 3)"""
    rotations: Floats
    """(T, J, 4), unless another form was asked for."""
    scales: Floats
    """(T, J, 3)"""
    curves: Floats
    """(T, C), in the order of `Clip.curves`."""
