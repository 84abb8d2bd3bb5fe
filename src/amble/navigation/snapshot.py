"""A crowd and its animators as bytes: a fixed head, and then a MessagePack record."""

import struct

import msgspec

from amble import _native
from amble.errors import FormatError

_MAGIC, _VERSION = b"AMBLCRWD", 1
# The magic, the version, and the XXH3 hash of the record.
_HEAD = struct.Struct("<8sIQ")


class Saved(msgspec.Struct, array_like=True):
    """What a snapshot holds."""

    mesh: int
    """The hash of the mesh's polygons and links."""
    count: int
    rows: list[int] | None
    """Where its agents came from, if it holds only some."""
    agents: bytes
    owners: list[int]
    """For each agent, which animator has it. Empty without animators."""
    excluded: list[str]
    animators: list[bytes]


def pack(saved: Saved) -> bytes:
    """The bytes of a snapshot."""
    record = msgspec.msgpack.encode(saved)
    return _HEAD.pack(_MAGIC, _VERSION, _native.checksum(record)) + record


def unpack(data: bytes, mesh: int, animators: int) -> Saved:
    """What `pack` was given, if `data` is whole and comes from a crowd like this one."""
    try:
        view = memoryview(data).cast("B")
    except TypeError:
        raise FormatError(f"a snapshot is bytes, not {type(data).__name__}") from None
    if len(view) < _HEAD.size or view[: len(_MAGIC)] != _MAGIC:
        raise FormatError("this is not a crowd's snapshot, or it is cut short")
    _, version, checksum = _HEAD.unpack_from(view)
    if version != _VERSION:
        raise FormatError(f"the snapshot is of version {version}, and this amble reads {_VERSION}")
    if _native.checksum(view[_HEAD.size :]) != checksum:
        raise FormatError("the crowd's snapshot is damaged: its checksum is wrong")
    try:
        saved = msgspec.msgpack.decode(view[_HEAD.size :], type=Saved)
    except msgspec.DecodeError as error:
        raise FormatError(f"the crowd's snapshot is damaged: {error}") from None
    if saved.mesh != mesh:
        raise FormatError("the snapshot comes from a crowd on another mesh, or with other links")
    if len(saved.animators) != animators:
        raise FormatError(
            f"the snapshot's crowd had {len(saved.animators)} animators, and this has {animators}"
        )
    if (
        not 0 <= saved.count <= len(saved.agents)
        or len(saved.owners) != (saved.count if animators else 0)
        or not set(saved.owners) <= set(range(animators))
        or (saved.rows is not None and len(saved.rows) != saved.count)
    ):
        raise FormatError("the crowd's snapshot is damaged: its counts do not agree")
    return saved
