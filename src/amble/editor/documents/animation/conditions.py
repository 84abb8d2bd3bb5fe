"""A transition's conditions, as rows that can be edited."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from amble.controller import Parameter
from amble.controller.scope import COMPARISON

OPERATORS = (">", ">=", "<", "<=", "==", "!=")
IS_SET, IS_CLEAR = "is true", "is false"


class Condition(NamedTuple):
    parameter: str
    test: str = IS_SET
    """One of `OPERATORS` for a number; `IS_SET` or `IS_CLEAR` otherwise."""
    threshold: float = 0.0

    def __str__(self) -> str:
        if self.test in OPERATORS:
            return f"{self.parameter} {self.test} {self.threshold:.12g}"
        return self.parameter if self.test == IS_SET else f"not {self.parameter}"


def condition_on(parameter: Parameter) -> Condition:
    """The usual test of a parameter."""
    return Condition(parameter.name, {"float": ">", "int": "=="}.get(parameter.type, IS_SET))


def read_conditions(when: str | list[str], parameters: Sequence[Parameter]) -> list[Condition]:
    """A text that makes no sense is kept whole, as a flag, for the compiler to report."""
    names = {each.name for each in parameters}
    texts = [when] if isinstance(when, str) else when
    parts = (part for text in texts for part in ([text] if text in names else text.split(" and ")))
    return [Condition(part) if part in names else _read(part.strip()) for part in parts]


def _read(text: str) -> Condition:
    if comparison := COMPARISON.fullmatch(text):
        name, operator, value = map(str.strip, comparison.groups())
        if value.lower() in ("true", "false") and operator in ("==", "!="):
            holds = (value.lower() == "true") == (operator == "==")
            return Condition(name, IS_SET if holds else IS_CLEAR)
        with suppress(ValueError):
            return Condition(name, operator, float(value))
    elif text.startswith(("not ", "!")):
        return Condition(text.removeprefix("not ").removeprefix("!").strip(), IS_CLEAR)
    return Condition(text)
