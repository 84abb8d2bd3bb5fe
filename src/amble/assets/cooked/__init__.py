"""Cooked assets: blobs that are checked once and then used where they lie."""

from amble.assets.cooked.archive import Archive, Codec, Packer, Section, cook
from amble.assets.cooked.codecs import CODECS

__all__ = ["CODECS", "Archive", "Codec", "Packer", "Section", "cook"]
