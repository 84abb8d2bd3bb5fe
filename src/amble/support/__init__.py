"""Private helpers that every package shares: argument checks, files, extras and progress."""
