"""A compiled controller: flat arrays of records that refer to each other by place.

The records match `machine/program.rs` field for field. Every field takes eight bytes.
"""

import struct
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple, TypeVar

import msgspec

from amble.controller.description import Parameter
from amble.controller.machines import Layer, State
from amble.controller.motions import Match

NONE = -1

_Record = TypeVar("_Record")


class Span(NamedTuple):
    start: int
    end: int


class Condition(NamedTuple):
    parameter: int
    passes: int
    threshold: float


class Route(NamedTuple):
    conditions: Span
    state: int


class TransitionRecord(NamedTuple):
    conditions: Span
    routes: Span
    exit_time: float
    duration: float
    relative: bool
    offset: float
    interrupters: tuple[int, int]
    ordered: bool
    reenter: bool


class StateRecord(NamedTuple):
    transitions: Span
    speed: float
    speed_parameter: int
    looping: bool


class LayerRecord(NamedTuple):
    leader: int
    states: Span
    first_tree: int
    any_state: Span
    entry: Span
    weight: float
    weight_parameter: int


class Tree(NamedTuple):
    root: int
    strongest_events_only: bool


class Kind(IntEnum):
    LEAF = 0
    LINE = 1
    SIMPLE_DIRECTIONAL = 2
    FREEFORM_DIRECTIONAL = 3
    FREEFORM_CARTESIAN = 4
    DIRECT = 5
    DIRECT_NORMALIZED = 6


class Node(NamedTuple):
    kind: Kind
    children: Span = Span(0, 0)
    parameters: tuple[int, int] = (NONE, NONE)
    first: int = NONE


class Child(NamedTuple):
    node: int
    position: tuple[float, float] = (0.0, 0.0)
    parameter: int = NONE


class Band(NamedTuple):
    slope: tuple[float, float]
    opposed: bool


class Leaf(NamedTuple):
    """One use of a clip. Leaves are bound to a model's clips when an animator is made."""

    clip: str
    speed: float
    mirror: bool
    layer: int
    tree: int
    state: State


class MatchRecord(NamedTuple):
    """A state's `Match`. Its tree is empty, and it has a leaf for each take."""

    match: Match
    leaves: Span
    velocity: tuple[int, int]
    facing: tuple[int, int]
    tags: list[int]


class Program(msgspec.Struct):
    """The arrays that the tick reads, and the names and leaves that Python needs beside them."""

    parameters: list[Parameter]
    descriptions: list[Layer]
    state_names: list[list[str]] = []
    """For each layer. A nested state is "Machine/State"."""
    leaves: list[Leaf] = []
    matches: list[MatchRecord] = []
    conditions: list[Condition] = []
    routes: list[Route] = []
    transitions: list[TransitionRecord] = []
    states: list[StateRecord] = []
    layers: list[LayerRecord] = []
    trees: list[Tree] = []
    nodes: list[Node] = []
    children: list[Child] = []
    bands: list[Band] = []

    def arrays(self) -> bytes:
        """Each array in turn, as a count and then its records."""
        arrays = (
            *(self.conditions, self.routes, self.transitions, self.states, self.layers),
            *(self.trees, self.nodes, self.children, self.bands),
        )
        fields = list(_flatten([(len(records), records) for records in arrays]))
        codes = "".join("d" if isinstance(field, float) else "q" for field in fields)
        return struct.pack(f"<{codes}", *fields)

    def to_bytes(self) -> bytes:
        """All that decides behaviour. Equal descriptions compile to equal bytes."""
        layers = [
            (each.name, each.mask, each.additive, each.reference, each.reference_time)
            for each in self.descriptions
        ]
        leaves = [
            (*leaf[:-1], leaf.state.cycle_offset, leaf.state.root_motion) for leaf in self.leaves
        ]
        names = (self.parameters, layers, self.state_names, leaves, *self.matches)
        return self.arrays() + msgspec.msgpack.encode(names, order="sorted")


def _flatten(values: Sequence[object]) -> Iterator[object]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from _flatten(value)
        else:
            yield value


def append(array: list[_Record], records: Sequence[_Record]) -> Span:
    """Add `records` to `array`, and say where they went."""
    array += records
    return Span(len(array) - len(records), len(array))
