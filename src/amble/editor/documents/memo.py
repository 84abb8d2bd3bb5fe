"""Work that a window needs on every frame, and that seldom has to be done again."""

from collections.abc import Callable
from typing import Generic, TypeVar

_Result = TypeVar("_Result")


class Memo(Generic[_Result]):
    """The last result of a function, kept for as long as its inputs are equal."""

    def __init__(self) -> None:
        self._last: tuple[object, _Result] | None = None

    def get(self, inputs: object, compute: Callable[[], _Result]) -> _Result:
        """Put the inputs in a tuple, which does not compare an object with itself."""
        last = self._last
        result = compute() if last is None or last[0] != inputs else last[1]
        # One assignment, so that another thread never pairs a result with other inputs.
        self._last = inputs, result
        return result
