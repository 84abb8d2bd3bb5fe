"""Running characters."""
