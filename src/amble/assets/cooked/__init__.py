"""Cooked assets: blobs that are checked once and then used where they lie."""

from amble.assets.cooked.archive import Archive, Codec, Packer, Section

__all__ = ["Archive", "Codec", "Packer", "Section"]
