"""A cooked .amble file as one `Model`. `AssetLibrary` gives all that such a file holds."""

from amble.assets import Model
from amble.assets.cooked import Archive
from amble.assets.cooked.archive import cook
from amble.assets.cooked.codecs import CODECS
from amble.assets.cooked.container import map_file
from amble.errors import FormatError
from amble.formats.source import Source


def read(source: Source) -> Model:
    """The file's one model, whose arrays are views of the mapped file."""
    archive = Archive(map_file(source.path), CODECS)
    models = [name for name, kind in archive.kinds.items() if kind == "model"]
    if len(models) != 1:
        held = ", ".join(f"{kind} {name!r}" for name, kind in archive.kinds.items()) or "nothing"
        raise FormatError(f"it holds {held:.300}, not one model; open it with amble.AssetLibrary")
    model: Model = archive[models[0]]
    return model


def to_amble(model: Model) -> bytes:
    """A file that holds `model` under its own name."""
    return cook({model.name or "model": model}, CODECS)
