"""What commands print."""

import sys


def printable(text: object) -> str:
    """`text` with control characters spelled out, since names come from files."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(text))


def report(kind: str, message: object) -> None:
    """Print an error or a warning."""
    print(f"amble: {kind}: {printable(message)}", file=sys.stderr)
