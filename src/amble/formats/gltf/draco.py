"""Primitives that are compressed with Draco."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from amble.errors import FormatError
from amble.formats.gltf import schema
from amble.formats.gltf.buffers import Buffers
from amble.support.arrays import Ints
from amble.support.extras import require


def decode_draco(draco: schema.Draco, buffers: Buffers) -> tuple[dict[str, NDArray[Any]], Ints]:
    """Each attribute (V, components) as stored, and the triangles (F, 3)."""
    library = require("DracoPy", extra="draco", purpose="a Draco-compressed mesh")
    data = bytes(buffers.view(draco.buffer_view))
    try:
        mesh = library.decode(data)
        found = {each["unique_id"]: each["data"] for each in mesh.attributes}
        triangles = np.asarray(getattr(mesh, "faces", ()), np.uint32).reshape(-1, 3)
    except Exception as error:  # The decoder's failures share no narrower base.
        raise FormatError(f"its Draco data is damaged ({error})") from None
    attributes = {}
    for name, identifier in draco.attributes.items():
        if not isinstance(found.get(identifier), np.ndarray):
            raise FormatError(f"its Draco data has no attribute {identifier}, for {name}")
        attributes[name] = found[identifier]
        buffers.spend(attributes[name].nbytes)
    return attributes, triangles
