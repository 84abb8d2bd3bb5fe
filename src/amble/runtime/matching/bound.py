"""Finding the database of each state that matches, and the cells for what it remembers."""

import weakref
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from amble import _native
from amble.assets import Clip, Model
from amble.controller.program import MatchRecord, Program
from amble.errors import InvalidValueError
from amble.runtime.matching.database import MotionDatabase, build, source_of

# Animators that would build the same database share it.
_BUILT: weakref.WeakValueDictionary[int, MotionDatabase] = weakref.WeakValueDictionary()


class BoundMatch(NamedTuple):
    """What the core needs of a state's `Match`; see `Matched` in `machine/matched.rs`."""

    database: _native.MotionDatabase
    tree: int
    cells: int
    velocity: tuple[int, int]
    facing: tuple[int, int]
    tags: list[int]
    response: float
    blend: float
    interval: float
    turn_speed: float
    rates: tuple[float, float]
    root_mode: str


def _layers(program: Program) -> list[int]:
    return sorted({program.leaves[record.leaves.start].layer for record in program.matches})


def cell_count(program: Program) -> int:
    """The width of the column that holds the parameters, and after them the matchers' memory."""
    return len(program.parameters) + sum(_native.MATCH_CELLS for _ in _layers(program))


def bind_match(
    program: Program, record: MatchRecord, database: MotionDatabase, root_mode: str
) -> BoundMatch:
    """`record`, as the core takes it."""
    match, leaf = record.match, program.leaves[record.leaves.start]
    cells = len(program.parameters) + _layers(program).index(leaf.layer) * _native.MATCH_CELLS
    settings = (match.response, match.blend, match.interval, match.turn_speed, match.rates)
    places = (leaf.tree, cells, record.velocity, record.facing, record.tags)
    return BoundMatch(database._native, *places, *settings, root_mode)


def find_databases(
    model: Model, program: Program, overrides: Mapping[str, Clip], known: Iterable[MotionDatabase]
) -> list[MotionDatabase]:
    """One for each of the program's matches: a `known` one that fits, or else a new one."""
    ready, found = {each._contents.source: each for each in known}, []
    for record in program.matches:
        source = source_of(model, record.match, overrides)
        database = ready.get(source) or _BUILT.get(source)
        if database is None:
            database = _BUILT[source] = MotionDatabase._of(build(model, record.match, overrides))
        found.append(database)
    return found


def checked_databases(model: Model, program: Program, given: object) -> list[MotionDatabase]:
    """The databases that a caller has given, if each belongs to one of the program's matches."""
    databases: list[Any] = list(given) if isinstance(given, Iterable) else [given]
    if not databases:
        return []
    sizes = {source_of(model, r.match, {}): r.leaves.end - r.leaves.start for r in program.matches}
    for each in databases:
        if not isinstance(each, MotionDatabase):
            raise InvalidValueError(f"databases= takes MotionDatabases, not {each!r:.60}")
        shape = (sizes.get(each._contents.source), len(model.skeleton))
        if shape != (len(each.clips), len(each.clips[0].skeleton)):
            raise InvalidValueError(
                f"{each!r} fits no Match of this controller: it was built from other clips, tags, "
                "weights or feet, or for another model. Build it again"
            )
    return databases
