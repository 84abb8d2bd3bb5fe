"""Choosing characters, and giving each of them a value."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from amble.errors import InvalidValueError
from amble.support.arrays import checked

Where: TypeAlias = ArrayLike | slice | None
"""A row, a list of rows, a slice, an (N,) mask, or None for everyone."""
RowNumbers: TypeAlias = NDArray[np.intp]


def select(where: Where, count: int) -> RowNumbers:
    """(K,) the rows that `where` stands for."""
    if where is None or isinstance(where, slice):
        return np.arange(*(where or slice(None)).indices(count))
    if isinstance(where, tuple) and len(where) == 1:
        # `np.where` and `np.nonzero` wrap their rows.
        where = where[0]
    try:
        given = np.asarray(where)
    except ValueError:
        given = np.array(None)
    if given.dtype == np.bool_ and given.shape == (count,):
        return np.flatnonzero(given)
    if given.ndim > 1 or (given.size and given.dtype.kind not in "iu"):
        raise InvalidValueError(
            f"where= takes rows or a mask of shape ({count},), not {where!r:.60}"
        )
    rows = given.astype(np.intp).reshape(-1)
    if rows.size and rows.view(np.uintp).max() >= count:
        stray = rows[(rows < 0) | (rows >= count)][0]
        raise InvalidValueError(f"row {stray} is out of range: there are {count} characters")
    return rows


def spread(
    value: ArrayLike, what: str, rows: RowNumbers | slice, count: int, shape: tuple[int, ...] = ()
) -> NDArray[Any]:
    """`value` for each of `rows`. It is given once, for each of them, or for every character."""
    array = checked(value, what)
    chosen = count if isinstance(rows, slice) else len(rows)
    if array.shape in (shape, (chosen, *shape)):
        return array
    if array.shape == (count, *shape):
        return array[rows]
    raise InvalidValueError(
        f"{what} must have shape {shape} or {(chosen, *shape)}, not {array.shape}"
    )


def by_name(
    names: str | Iterable[str], what: str, rows: RowNumbers, count: int
) -> list[tuple[str, RowNumbers | slice]]:
    """Each distinct name, and its places in `rows`. Names are given as `spread` takes values."""
    if isinstance(names, str):
        return [(names, slice(None))]
    given = list(names) if np.iterable(names) else [names]
    if not all(isinstance(each, str) for each in given) or len(given) not in (len(rows), count):
        raise InvalidValueError(
            f"give one {what}'s name, or one for each of {len(rows)} characters, not {names!r:.60}"
        )
    chosen = np.array(given, str)[slice(None) if len(given) == len(rows) else rows]
    return [(name, np.flatnonzero(chosen == name)) for name in np.unique(chosen).tolist()]
