"""A whole world as bytes, and back."""

import struct

import msgspec

from amble import _native
from amble.errors import FormatError
from amble.scene.actor import Actor

_MAGIC, _VERSION = b"AMBLWRLD", 1
# The magic, the version, the scene's fingerprint, and a checksum of all that follows.
_HEAD = struct.Struct("<8sIQQ")


class Saved(msgspec.Struct, array_like=True):
    """All that a world remembers."""

    ticks: int
    clock: float
    camera: str | None
    changed: dict[int, Actor]
    parts: list[bytes]
    """The snapshots of its animators and crowds."""


def pack(saved: Saved, fingerprint: int) -> bytes:
    """The bytes of a snapshot. Equal worlds give equal bytes."""
    body = msgspec.msgpack.encode(saved)
    return _HEAD.pack(_MAGIC, _VERSION, fingerprint, _native.checksum(body)) + body


def unpack(data: bytes, fingerprint: int) -> Saved:
    """What `pack` was given, if `data` is whole and comes from the same scene."""
    if not isinstance(data, bytes | bytearray | memoryview):
        raise FormatError(f"a snapshot is bytes, not {type(data).__name__}")
    if len(data) < _HEAD.size or data[: len(_MAGIC)] != _MAGIC:
        raise FormatError("this is not a world's snapshot, or it is cut short")
    (_, version, source, checksum), body = _HEAD.unpack_from(data), bytes(data[_HEAD.size :])
    if version != _VERSION:
        raise FormatError(f"the snapshot is of version {version}, and this amble reads {_VERSION}")
    if _native.checksum(body) != checksum:
        raise FormatError("the snapshot is damaged: its checksum is wrong")
    if source != fingerprint:
        raise FormatError("the snapshot comes from a world of another scene or tick rate")
    try:
        return msgspec.msgpack.decode(body, type=Saved)
    except msgspec.DecodeError as error:
        raise FormatError(f"the snapshot is damaged: {error}") from None
