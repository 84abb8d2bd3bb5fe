"""A whole world as bytes, and back."""

import math

import msgspec

from amble.errors import FormatError
from amble.scene.actor import Actor
from amble.scene.records import Index
from amble.support.envelope import Envelope

ENVELOPE = Envelope(b"AMBLWRLD", 1, "a world's snapshot")


class Saved(msgspec.Struct, array_like=True):
    """All that a world remembers."""

    fingerprint: int
    """Of the scene and the tick rate."""
    ticks: int
    clock: float
    camera: str | None
    changed: dict[Index, Actor]
    parts: list[bytes]
    """The snapshots of its animators and crowds."""


def pack(saved: Saved) -> bytes:
    """The bytes of a snapshot. Equal worlds give equal bytes."""
    return ENVELOPE.seal(msgspec.msgpack.encode(saved))


def unpack(data: bytes, fingerprint: int) -> Saved:
    """What `pack` was given, if `data` is whole and comes from the same scene."""
    body = ENVELOPE.open(data)
    try:
        saved = msgspec.msgpack.decode(body, type=Saved)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ENVELOPE.damaged(error) from None
    if saved.fingerprint != fingerprint:
        raise FormatError("the snapshot comes from a world of another scene or tick rate")
    if not 0 <= saved.clock < 2**53 or math.ceil(saved.clock) != saved.ticks:
        raise ENVELOPE.damaged("its clock and its ticks disagree")
    return saved
