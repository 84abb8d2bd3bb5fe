"""What commands print."""

import sys


def printable(text: object) -> str:
    """`text` on one line, with control characters spelled out, since names come from files."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def report(kind: str, message: object) -> None:
    """Print an error or a warning. Further lines are indented, so none passes for a report."""
    first, *rest = map(printable, str(message).split("\n"))
    lines = [first, *(f"  {line.removeprefix('  ')}" for line in rest)]
    print(f"amble: {kind}: " + "\n".join(lines), file=sys.stderr)
