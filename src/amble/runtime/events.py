"""What happened during a step."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from amble.runtime.binding import Binding
from amble.support.arrays import Floats, Ints

# These match `machine/report.rs`.
_EVENT, _ENTERED, _LEFT = range(3)
_REPORT = np.dtype(
    [(name, "<f8") for name in ("offset", "weight")]
    + [(name, "<u4") for name in ("character", "kind", "layer", "subject")]
)


class Event(NamedTuple):
    """A clip's event that a character crossed, or a state that it entered or left."""

    character: int
    """Its row."""
    name: str
    time: float
    """Seconds into its clip; 0 for a state."""
    weight: float
    """Its clip's weight at that moment, times the layer's."""
    offset: float
    """Seconds into the step."""
    layer: int
    """A place among the controller's layers."""
    clip: str
    """Empty for a state."""


class Events(Sequence[Event]):
    """A step's events by character, and in time order for each. Iterate, or read (E,) columns.

    `entered` and `left` list the states that characters entered and left, in the same form.
    """

    def __init__(self, binding: Binding, reports: bytes | None = None, kind: int = _EVENT) -> None:
        self._binding, self._reports, self._kind = binding, reports, kind

    @cached_property
    def _rows(self) -> NDArray[Any]:
        reports = np.frombuffer(self._reports or b"", _REPORT)
        return np.asarray(reports[reports["kind"] == self._kind])

    def _subject(self, layer: int, subject: int) -> tuple[str, float, str]:
        if self._kind == _EVENT:
            return self._binding.events[subject]
        return self._binding.program.state_names[layer][subject], 0.0, ""

    @cached_property
    def _events(self) -> list[Event]:
        events = []
        for offset, weight, character, _, layer, subject in self._rows.tolist():
            name, time, clip = self._subject(layer, subject)
            events.append(Event(character, name, time, weight, offset, layer, clip))
        return events

    def _described(self, field: int, dtype: type) -> NDArray[Any]:
        keys = self._rows["layer"].astype(np.int64) << 32 | self._rows["subject"]
        distinct, places = np.unique(keys, return_inverse=True)
        values = [self._subject(*divmod(key, 1 << 32))[field] for key in distinct.tolist()]
        return np.array(values, dtype)[places]

    @property
    def entered(self) -> "Events":
        """States that began to play or to fade in."""
        return Events(self._binding, self._reports, _ENTERED)

    @property
    def left(self) -> "Events":
        """States that finished fading out, or were cut."""
        return Events(self._binding, self._reports, _LEFT)

    @property
    def characters(self) -> Ints:
        """(E,) rows."""
        return self._rows["character"].astype(np.intp)

    @property
    def names(self) -> NDArray[np.str_]:
        """(E,) each event's name, or each state's."""
        return self._described(0, str)

    @property
    def times(self) -> Floats:
        """(E,) seconds into the clip."""
        return self._described(1, float)

    @property
    def weights(self) -> Floats:
        """(E,) the clip's weight, times the layer's."""
        return np.array(self._rows["weight"])

    @property
    def offsets(self) -> Floats:
        """(E,) seconds into the step."""
        return np.array(self._rows["offset"])

    @property
    def layers(self) -> Ints:
        """(E,) places among the controller's layers."""
        return self._rows["layer"].astype(np.intp)

    @property
    def clips(self) -> NDArray[np.str_]:
        """(E,) the name of each one's clip."""
        return self._described(2, str)

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, place: int) -> Event: ...
    @overload
    def __getitem__(self, place: slice) -> list[Event]: ...
    def __getitem__(self, place: int | slice) -> Event | list[Event]:
        return self._events[place]

    def __iter__(self) -> Iterator[Event]:
        return iter(self._events)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Events | list) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Events({self._events!r})"
