"""Array type names, and the checks that turn callers' values into arrays."""

import math
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from amble import _native
from amble.errors import InvalidValueError

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

_FEW = 8192
_Array = TypeVar("_Array", bound=NDArray[Any])


def read_only(array: _Array) -> _Array:
    """Lock `array`, so that a write raises and is not lost."""
    array.flags.writeable = False
    return array


def largest(array: Floats) -> float:
    """The greatest magnitude in it, or 0 if it is empty. NaN if any is."""
    # One NumPy call on a few rows takes longer than the work that they are checked for.
    found = _native.largest(array) if array.size <= _FEW else None
    return (
        float(np.maximum(array.max(initial=0), -array.min(initial=0))) if found is None else found
    )


def checked(
    value: ArrayLike,
    what: str,
    shape: tuple[int | str, ...] | None = None,
    dtype: DTypeLike = np.float64,
) -> NDArray[Any]:
    """`value` as a finite, C-contiguous array. A string in `shape` stands for any length."""
    try:
        source = np.asarray(value)
        if source.dtype.kind not in "biuf":
            raise TypeError
        array = source
        if source.dtype != dtype or not source.flags.c_contiguous:
            with np.errstate(all="ignore"):
                array = np.asarray(source, dtype, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InvalidValueError(f"{what} must be numbers, not {value!r:.60}") from None
    if shape is not None and not (
        array.ndim == len(shape)
        and all(isinstance(n, str) or n == have for n, have in zip(shape, array.shape, strict=True))
    ):
        wanted = ", ".join(map(str, shape)) + ("," if len(shape) == 1 else "")
        raise InvalidValueError(f"{what} must have shape ({wanted}), not {array.shape}")
    if array.dtype.kind == "f":
        if not math.isfinite(largest(array)):
            index = np.argwhere(~np.isfinite(array))[0].tolist() if array.ndim else ""
            raise InvalidValueError(f"{what}{index} is NaN or infinite")
    elif array.dtype != source.dtype and not np.array_equal(array, source):
        raise InvalidValueError(f"{what} must be whole numbers that fit {array.dtype}")
    return array


def frozen(
    value: ArrayLike,
    what: str,
    shape: tuple[int | str, ...] | None = None,
    dtype: DTypeLike = np.float64,
) -> NDArray[Any]:
    """Like `checked`, and read-only. Copies unless `value` is read-only already."""
    array = checked(value, what, shape, dtype)
    shared = isinstance(value, np.ndarray) and np.may_share_memory(array, value)
    return read_only(array.copy() if shared and array.flags.writeable else array)


def number(value: float, what: str, *, minimum: float = -math.inf, above: bool = False) -> float:
    """`value` as a finite float of at least `minimum`, or more than it when `above`."""
    try:
        finite = math.isfinite(value)
    except (TypeError, OverflowError):
        finite = False
    if not finite:
        raise InvalidValueError(f"{what} must be a finite number, not {value!r:.60}")
    if value < minimum or (above and value == minimum):
        bound = "above" if above else "at least"
        raise InvalidValueError(f"{what} must be {bound} {minimum:g}, not {value!r}")
    return float(value)


def bounded(value: float, what: str, most: float, least: float = 0.0) -> float:
    """`value` as a float from `least` to `most`."""
    if number(value, what, minimum=least) > most:
        raise InvalidValueError(f"{what} must be at most {most:g}, not {value!r}")
    return float(value)


def whole_number(value: int, what: str, *, minimum: int = 0) -> int:
    """`value` as an int of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < minimum:
        raise InvalidValueError(f"{what} must be a whole number from {minimum}, not {value!r:.60}")
    return int(value)
