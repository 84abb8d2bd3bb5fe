"""Wavefront OBJ files and their MTL materials."""

from amble.formats.obj.reader import read

__all__ = ["read"]
