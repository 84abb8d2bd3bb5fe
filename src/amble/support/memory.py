"""Refusing an allocation that the system would grant and then kill the process for."""

import os
from functools import cache

from amble.errors import InvalidValueError


@cache
def _installed() -> int:
    try:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError, OSError):
        # Windows has no sysconf, and does not promise memory that it lacks.
        return 2**40


def check_fits(size: int, what: str) -> None:
    """Raise unless `size` bytes fit in this machine's memory."""
    if size > _installed():
        raise InvalidValueError(
            f"{what} would take {size / 1e9:,.0f} GB of memory, and this machine has "
            f"{_installed() / 1e9:,.0f} GB; use fewer"
        )
