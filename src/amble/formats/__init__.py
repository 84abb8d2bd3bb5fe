"""Model files: bytes to `Model` and back."""
