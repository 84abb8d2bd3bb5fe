"""glTF 2.0: .gltf, .glb and .vrm."""

from amble.formats.gltf.reader import decode, read
from amble.formats.gltf.writer import to_glb, to_gltf

__all__ = ["decode", "read", "to_glb", "to_gltf"]
