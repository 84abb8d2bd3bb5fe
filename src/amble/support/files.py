"""Reading files with clear errors, and writing them whole or not at all."""

import codecs
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from amble.errors import FormatError, InvalidValueError
from amble.support.limits import FILE_BYTES

PathLike: TypeAlias = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    """A caller's path. Anything else, such as an argument that is out of order, raises."""
    if not isinstance(path, str | os.PathLike):
        raise InvalidValueError(f"expected a file's path, not {path!r:.60}")
    return Path(path)


def read_bytes(path: PathLike) -> bytes:
    """The bytes of a file."""
    file = as_path(path)
    try:
        status = file.stat()
        # Reading a device or a pipe might never end.
        if stat.S_ISREG(status.st_mode) and status.st_size <= FILE_BYTES:
            return file.read_bytes()
    except OSError as error:
        raise FormatError(f"{path}: cannot read it: {error.strerror or error}") from error
    except ValueError as error:
        raise FormatError(f"{path!r}: not a usable path: {error}") from error
    if stat.S_ISREG(status.st_mode):
        raise FormatError(f"{path}: it is over amble's limit of {FILE_BYTES >> 30} GiB; split it")
    kind = "a directory" if stat.S_ISDIR(status.st_mode) else "a device or a pipe"
    raise FormatError(f"{path}: cannot read it: it is {kind}, not a file")


def decode_text(data: bytes) -> str:
    """Text as an editor may have saved it: UTF-8, -16 or -32, else Windows-1252; any line ends."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif len(data) > 3 and data[1] == data[3] == 0 and data[0]:
        encoding = "utf-16-le"
    elif len(data) > 3 and data[0] == data[2] == 0 and data[1]:
        encoding = "utf-16-be"
    else:
        encoding = "utf-8-sig"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252" if encoding == "utf-8-sig" else encoding, errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` if the block succeeds."""
    target = as_path(path)
    temporary = target.parent / f".{target.stem[:64]}.{os.urandom(4).hex()}.part{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise FormatError(f"{path}: cannot write it: {error.strerror or error}") from error


def write_bytes(path: PathLike, data: bytes) -> None:
    """Write a file whole; a failure leaves what was there."""
    with replacing(path) as temporary:
        temporary.write_bytes(data)
