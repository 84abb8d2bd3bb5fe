"""The most that amble takes from a file. Each is far above real ones; `docs/limits.md` has all."""

import re

import numpy as np

from amble.errors import FormatError, InvalidValueError
from amble.support.arrays import Floats, largest

FILE_BYTES = 4 << 30
JSON_CONTAINERS = 5_000_000
JSON_DEPTH = 256
"""In amble's own formats, whose values are copied, compared and laid out recursively."""
JOINTS = 200_000
VERTICES = 50_000_000
"""In one model, where a mesh counts once for each node that shows it."""
LARGEST = 1e30
"""Of a length or a scale, so that float32 holds what is made from it."""


def within_limit(values: Floats, what: str) -> Floats:
    """`values`, if none is beyond `LARGEST`."""
    if not largest(values) <= LARGEST and (abs(values) > LARGEST).any():
        raise InvalidValueError(f"{what} must be within {LARGEST:g} of zero")
    return values


def check_count(count: int, limit: int, what: str) -> None:
    """Raise if there are over `limit` of `what`."""
    if count > limit:
        raise FormatError(f"it has {count:,} {what}, and amble's limit is {limit:,}; split it")


def check_json(text: bytes) -> None:
    """Raise if parsing would make too many objects, each a hundred times the size of its text."""
    if len(text) > JSON_CONTAINERS:
        count = text.count(b"{") + text.count(b"[")
        check_count(count, JSON_CONTAINERS, "JSON objects and arrays")


def check_nesting(text: bytes, limit: int) -> None:
    """Raise if JSON's objects and arrays lie more than `limit` deep."""
    marks = re.sub(rb"\\.", b"", text).translate(None, bytes({*range(256)} - {*b'"[]{}'}))
    brackets = np.frombuffer(b"".join(marks.split(b'"')[::2]), np.uint8)
    if np.where(np.isin(brackets, [*b"[{"]), 1, -1).cumsum().max(initial=0) > limit:
        raise FormatError(f"the JSON is nested too deeply: amble's limit is {limit} levels")
