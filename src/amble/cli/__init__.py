"""The `amble` command. Each module here is one command."""

import signal
import threading
from collections.abc import Sequence

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 for success, 1 for a bad file or a failed check, and 2 for bad usage."""
    handler = signal.getsignal(signal.SIGINT)
    ours = handler is signal.default_int_handler
    if ours := ours and threading.current_thread() is threading.main_thread():
        # Nothing is open while the commands load, so Ctrl-C may just end the process.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        from amble.cli.app import run
    finally:
        if ours:
            signal.signal(signal.SIGINT, handler)
    run(arguments)
