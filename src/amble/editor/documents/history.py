"""Undo and redo, across all open documents."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from amble.editor.documents.document import Document

Values = Mapping[Document[Any], Any]

ABSENT = object()
"""The value of a document before it was made."""

_MOST_STEPS = 1000


@dataclass
class Step:
    """One thing that the user did."""

    label: str
    before: dict[Document[Any], Any]
    after: dict[Document[Any], Any]


class History:
    """The steps that were taken and those that were undone."""

    def __init__(self) -> None:
        self.done: list[Step] = []
        self.undone: list[Step] = []
        self._gesture: Hashable | None = None
        self._growing: Step | None = None

    def hold(self, gesture: Hashable | None) -> None:
        """Say which drag is under way, or None. Like edits within one drag are one step."""
        if gesture != self._gesture:
            self._gesture, self._growing = gesture, None

    def record(self, label: str, before: Values, after: Values) -> None:
        self.undone.clear()
        if (step := self._growing) is not None and step.label == label:
            step.before, step.after = {**before, **step.before}, {**step.after, **after}
            if step.before == step.after:
                self.done.pop()
                self._growing = None
            return
        self.done.append(Step(label, dict(before), dict(after)))
        del self.done[:-_MOST_STEPS]
        self._growing = None if self._gesture is None else self.done[-1]

    def undo(self) -> Values:
        """The values to go back to."""
        return self._move(self.done, self.undone).before if self.done else {}

    def redo(self) -> Values:
        """The values to go on to."""
        return self._move(self.undone, self.done).after if self.undone else {}

    def _move(self, source: list[Step], target: list[Step]) -> Step:
        self._growing = None
        target.append(source.pop())
        return target[-1]
