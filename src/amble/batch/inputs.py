"""Loading a job's files, and remembering what they held."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from amble import _native
from amble.assets import Model
from amble.assets.convert import convert_model
from amble.formats.dispatch import read_source
from amble.formats.source import Source
from amble.support.files import PathLike, as_path, read_bytes

Digests = dict[str, int]
"""The hash of each file, by its path."""


def digest(path: PathLike) -> int:
    return _native.checksum(read_bytes(path))


@dataclass(frozen=True)
class ModelFile:
    """The arguments of `amble.load`. Paths are absolute, since a worker has another folder."""

    path: Path
    scale: float | None = None
    up: str | None = None
    scene: str | int | None = None
    root: Path | None = None

    def load(self, read: Digests) -> Model:
        """The model. Its file, and those that it refers to, are added to `read`."""
        read[str(self.path)] = digest(self.path)
        source = Source(self.path, self.scene, self.root)
        model = convert_model(read_source(source), scale=self.scale, up=self.up)
        read |= {str(each): digest(each) for each in source.used}
        return model

    def load_shared(self, read: Digests) -> Model:
        """Like `load`, for a file that many jobs use: a worker parses it once."""
        model, files = _kept(self)
        if any(digest(path) != known for path, known in files.items()):
            _kept.cache_clear()
            model, files = _kept(self)
        read |= files
        return model


@lru_cache(maxsize=2)
def _kept(file: ModelFile) -> tuple[Model, Digests]:
    files: Digests = {}
    return file.load(files), files


def absolute(path: PathLike) -> Path:
    return as_path(path).absolute()
