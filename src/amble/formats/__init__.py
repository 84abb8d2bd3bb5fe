"""Model files: bytes to `Model` and back."""

from amble.formats.dispatch import load, save

__all__ = ["load", "save"]
