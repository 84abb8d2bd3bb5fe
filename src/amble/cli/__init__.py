"""The `amble` command. Each module here is one command."""

from amble.cli.app import main

__all__ = ["main"]
