"""Long arrays kept in textures, which a software adapter reads far faster than buffers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from amble.render.device import Gpu, RenderError

_WIDTH = 2048  # as in table.wgsl
_ENTRY_BYTES = 16


class Table:
    """Room for `length` entries of four 32-bit words each."""

    def __init__(self, gpu: Gpu, length: int, what: str) -> None:
        height = max(1, -(-length // _WIDTH))
        if height > gpu.max_image:
            raise RenderError(
                f"{what} take {length * _ENTRY_BYTES >> 20} MiB, and {gpu.name} holds at most "
                f"{gpu.max_image * _WIDTH * _ENTRY_BYTES >> 20} MiB in one piece; split them up"
            )
        self._queue = gpu.device.queue
        self.length = height * _WIDTH
        self.texture = gpu.device.create_texture(
            size=(_WIDTH, height, 1),
            format="rgba32uint",
            usage="TEXTURE_BINDING|STORAGE_BINDING|COPY_DST|COPY_SRC",
        )
        self.view = self.texture.create_view()

    def write(self, words: NDArray[Any]) -> None:
        """Fill the table from its start with an array of any 32-bit type."""
        flat = np.ascontiguousarray(words).reshape(-1).view(np.uint32)
        rows, rest = divmod(len(flat), 4 * _WIDTH)
        if rows:
            self._write_rows(flat[: rows * 4 * _WIDTH], 0, _WIDTH, rows)
        if rest:
            last = np.zeros(-(-rest // 4) * 4, np.uint32)
            last[:rest] = flat[-rest:]
            self._write_rows(last, rows, len(last) // 4, 1)

    def _write_rows(self, words: NDArray[np.uint32], top: int, width: int, height: int) -> None:
        self._queue.write_texture(
            {"texture": self.texture, "origin": (0, top, 0)},
            words,
            {"bytes_per_row": width * _ENTRY_BYTES},
            (width, height, 1),
        )
