"""What OBJ and FBX share: Phong materials, and textures named by the paths of another machine."""

from pathlib import PureWindowsPath

import numpy as np

from amble.assets import Image
from amble.errors import FormatError, warn
from amble.formats.repair import image_from
from amble.formats.source import Source
from amble.support.arrays import Floats


def unit(value: float) -> float:
    """`value` brought between 0 and 1. NaN becomes 0."""
    return min(value, 1.0) if value > 0 else 0.0


def roughness_from_shininess(exponent: float) -> float:
    """The roughness whose highlight is as wide as Phong's with this exponent."""
    return float((2 / (max(exponent, 0) + 2)) ** 0.25)


def linear_from_srgb(colors: Floats) -> Floats:
    """Colours as a screen shows them, as linear light."""
    c = np.clip(colors, 0, 1)
    return np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)


class Images:
    """The images that one model uses, each read once. Those that fail cost one warning in all."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._found: dict[tuple[str, bytes], Image | None] = {}
        self._faults: list[str] = []

    def find(self, reference: str, embedded: bytes = b"") -> Image | None:
        """The image that is `embedded`, or else the one in the file that `reference` names."""
        key = reference, embedded
        if key not in self._found:
            try:
                name = PureWindowsPath(reference).name
                self._found[key] = image_from(embedded or self._read(reference, name), name)
            except FormatError as error:
                self._found[key] = None
                self._faults.append(str(error))
        return self._found[key]

    def _read(self, reference: str, name: str) -> bytes:
        # Paths are often those of the artist's own disk, so look where downloads keep textures.
        places = (reference, name, f"textures/{name}", f"{self._source.path.stem}.fbm/{name}")
        faults = []
        for place in places:
            try:
                return self._source.sibling(place)
            except FormatError as error:
                faults.append(error)
        raise faults[0]

    def report(self) -> None:
        """Warn of the images that could not be used."""
        if self._faults:
            more = f" (and {len(self._faults) - 1} more)" if self._faults[1:] else ""
            warn(f"{self._source.path}: a texture is left out{more}: {self._faults[0]}")
