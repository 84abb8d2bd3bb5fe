"""A document that is being written, and its one buffer."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from amble.formats.gltf import schema
from amble.support.arrays import Floats

VERTICES, INDICES = 34962, 34963

_COMPONENTS = {np.dtype(name): code for code, name in schema.COMPONENTS.items()}
_TYPES: dict[int, schema.ElementType] = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}

_Item = TypeVar("_Item")


def added(items: list[_Item], item: _Item) -> int:
    """Append `item`, and give its index."""
    items.append(item)
    return len(items) - 1


class Output:
    """Collects arrays as accessors. Equal arrays, such as most key times, are stored once."""

    def __init__(self) -> None:
        self.document = schema.Document(schema.Asset("2.0", "amble"))
        self._contents: list[bytearray] = []
        self._accessors: dict[tuple[object, ...], int] = {}
        self._loose: int | None = None

    def use(self, extension: str, *, required: bool = False) -> None:
        """Declare an extension."""
        if extension not in self.document.extensions_used:
            self.document.extensions_used.append(extension)
            if required:
                self.document.extensions_required.append(extension)

    def view(self, data: bytes | memoryview, target: int | None = None) -> int:
        """A buffer view of its own for `data`."""
        self.document.buffer_views.append(schema.BufferView(0, 0, target=target))
        return added(self._contents, bytearray(data))

    def _pool(self, data: bytes) -> tuple[int, int]:
        """The view that keys and sparse data share, and the offset of `data` in it."""
        if self._loose is None:
            self._loose = self.view(b"")
        content = self._contents[self._loose]
        offset = len(content)
        content += data + bytes(-len(data) % 4)
        return self._loose, offset

    def accessor(
        self, rows: NDArray[Any], target: int | None = None, *, bounded: bool = False
    ) -> int:
        """An accessor for `rows` (count, components). Floats are stored as float32."""
        rows = rows.astype("<f4" if rows.dtype.kind == "f" else rows.dtype, copy=False)
        data = rows.tobytes()
        key = (data, rows.dtype, rows.shape, target, bounded)
        if key not in self._accessors:
            accessor = _describe(rows, bounded)
            # glTF keeps vertices, indices and inverse binds apart from all else.
            if target is not None or accessor.type == "MAT4":
                accessor.buffer_view = self.view(data, target)
            else:
                accessor.buffer_view, accessor.byte_offset = self._pool(data)
            self._accessors[key] = added(self.document.accessors, accessor)
        return self._accessors[key]

    def offsets(self, rows: Floats) -> int:
        """An accessor for a morph target's float32 offsets, sparse if few of them are not zero."""
        moved = np.flatnonzero(rows.any(1)).astype("<u4")
        if 2 * len(moved) > len(rows):
            return self.accessor(rows, VERTICES, bounded=True)
        # A sparse accessor may not be empty, and some loaders need it to have data.
        moved = moved if len(moved) else np.zeros(1, "<u4")
        view, offset = self._pool(moved.tobytes())
        values = schema.SparseValues(*self._pool(rows[moved].astype("<f4").tobytes()))
        accessor = _describe(rows, bounded=True)
        accessor.sparse = schema.Sparse(
            len(moved), schema.SparseIndices(view, 5125, offset), values
        )
        return added(self.document.accessors, accessor)

    def finish(self) -> bytes:
        """Lay the views out in the buffer, and give its bytes."""
        buffer = bytearray()
        for view, content in zip(self.document.buffer_views, self._contents, strict=True):
            view.byte_offset, view.byte_length = len(buffer), len(content)
            buffer += content + bytes(-len(content) % 4)
        if buffer:
            self.document.buffers = [schema.Buffer(len(buffer))]
        return bytes(buffer)


def _describe(rows: NDArray[Any], bounded: bool) -> schema.Accessor:
    accessor = schema.Accessor(_COMPONENTS[rows.dtype], len(rows), _TYPES[rows.shape[1]])
    if bounded:
        accessor.min, accessor.max = rows.min(0).tolist(), rows.max(0).tolist()
    return accessor
