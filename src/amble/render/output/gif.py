"""GIFs with one palette and a fixed dither, so that they neither band nor flicker.

The palette must suit every frame, so frames wait on disk until the last has been seen.
"""

import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL import GifImagePlugin

from amble.errors import InvalidValueError

_SAMPLE_PIXELS = 120_000
# Packing a frame takes as long as all the rest, and only a long recording needs it.
_UNPACKED_BYTES = 1 << 27
_UNCHANGED = 255
"""The palette's transparent entry."""
_BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]])
# Pillow looks colours up by their top six bits, which loses 1.5 on average; the 1.5 gives it back.
_DITHER = np.round((_BAYER - 7.5) * 0.3 + 1.5).astype(np.int16)


class GifSpool:
    """Takes frames, and writes `path` when its block ends well."""

    def __init__(self, path: Path, size: tuple[int, int], fps: float) -> None:
        if not 0.01 <= fps <= 50:
            raise InvalidValueError(
                f"a GIF plays at 0.01 to 50 frames a second, not {fps:g}; change fps or write .mp4"
            )
        self._path, self._size, self._fps, self._count = path, size, fps, 0
        self._random = np.random.default_rng(0)
        self._sample = np.zeros((_SAMPLE_PIXELS, 3), np.uint8)

    def __enter__(self) -> Self:
        self._spool = tempfile.TemporaryFile(dir=self._path.parent)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._spool:
            if failure is None:
                with self._path.open("wb") as file:
                    self._write(file)

    def add(self, pixels: NDArray[np.uint8]) -> None:
        """Take a frame, (H, W, 4)."""
        colors = np.asarray(PIL.Image.fromarray(pixels).convert("RGB"))
        packed = zlib.compress(colors.data, level=self._spool.tell() > _UNPACKED_BYTES)
        self._spool.write(len(packed).to_bytes(8) + packed)
        self._count += 1
        # Every frame so far has an equal share of the sample.
        places = np.flatnonzero(self._random.random(_SAMPLE_PIXELS) * self._count < 1)
        self._sample[places] = self._random.choice(colors.reshape(-1, 3), len(places))

    def _frames(self) -> Iterator[NDArray[np.uint8]]:
        self._spool.seek(0)
        while length := int.from_bytes(self._spool.read(8)):
            colors = np.frombuffer(zlib.decompress(self._spool.read(length)), np.uint8)
            yield colors.reshape(self._size[1], self._size[0], 3)

    def _palette(self) -> PIL.Image.Image:
        # Each colour counts by the root of its frequency, or the backdrop would take every entry.
        codes = self._sample.astype(np.int32) @ [1, 1 << 8, 1 << 16]
        _, first, counts = np.unique(codes, return_index=True, return_counts=True)
        colors = np.repeat(self._sample[first], np.ceil(np.sqrt(counts)).astype(int), axis=0)
        method = PIL.Image.Quantize.MEDIANCUT
        return PIL.Image.fromarray(colors[None]).quantize(
            _UNCHANGED, method, kmeans=len(first) // 50
        )

    def _write(self, file: BinaryIO) -> None:
        (width, height), palette = self._size, self._palette()
        dither = np.tile(_DITHER, (height // 4 + 1, width // 4 + 1))[:height, :width, None]
        blank = PIL.Image.new("P", self._size)
        blank.putpalette(bytes(palette.getpalette() or ()).ljust(768, b"\0"))
        file.writelines(GifImagePlugin.getheader(blank, info={"loop": 0})[0])
        shown = np.full((height, width), _UNCHANGED, np.uint8)
        for place, colors in enumerate(self._frames()):
            dithered = PIL.Image.fromarray((colors + dither).clip(0, 255).astype(np.uint8))
            indices = np.asarray(dithered.quantize(palette=palette, dither=PIL.Image.Dither.NONE))
            changes = PIL.Image.fromarray(np.where(indices == shown, np.uint8(_UNCHANGED), indices))
            # Delays are whole hundredths of a second, so each carries on the rounding.
            start, end = (round(100 * frame / self._fps) for frame in (place, place + 1))
            options: dict[str, Any] = {"duration": 10 * (end - start), "disposal": 1}
            if place:
                options["transparency"] = _UNCHANGED
            chunks = GifImagePlugin.getdata(changes, **options)
            file.writelines(chunks)
            # Pillow's list would otherwise live until the next collection of cycles.
            chunks.clear()
            shown = indices
        file.write(b";")
