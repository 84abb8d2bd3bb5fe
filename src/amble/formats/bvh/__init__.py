"""Biovision hierarchy files: one skeleton and one clip, as text."""

from amble.formats.bvh.reader import read
from amble.formats.bvh.writer import to_bvh

__all__ = ["read", "to_bvh"]
