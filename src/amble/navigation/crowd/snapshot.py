"""A crowd and its animators as bytes: a MessagePack record in an envelope."""

from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec
import numpy as np

from amble import _native
from amble.errors import FormatError, InvalidValueError, UnknownNameError
from amble.navigation.crowd.agent_fields import AgentStatus
from amble.navigation.crowd.agents import Agents
from amble.navigation.crowd.obstacles import ObstacleSet, SavedObstacles
from amble.navigation.mesh.core import MeshCore
from amble.runtime.state.rows import Where, select
from amble.support.arrays import Ints
from amble.support.envelope import Envelope

ENVELOPE = Envelope(b"AMBLCRWD", 2, "a crowd's snapshot")


class Saved(msgspec.Struct, array_like=True):
    """What a snapshot holds."""

    mesh: int
    """The hash of the mesh's polygons and links."""
    count: int
    rows: list[int] | None
    """Where its agents came from, if it holds only some."""
    agents: bytes
    owners: list[int]
    """For each agent, which animator has it. Empty without animators."""
    excluded: list[str]
    animators: list[bytes]
    layout: Literal[1, 2] = 1
    """The version of `agents`."""
    obstacles: SavedObstacles = []


def take(agents: Agents, mesh: MeshCore, excluded: Iterable[str], rows: Ints | None) -> bytes:
    """The snapshot of some rows, or with None of the whole crowd."""
    chosen = np.arange(agents.sync()) if rows is None else rows
    seen = None
    if rows is not None and agents.obstacles.groups:
        seen = set(agents.native.column("environment", rows).tolist())
    saved = Saved(
        mesh=mesh.fingerprint,
        count=len(chosen),
        rows=None if rows is None else rows.tolist(),
        agents=agents.native.snapshot(chosen),
        owners=agents.owners[chosen].tolist() if agents.drivers else [],
        excluded=sorted(excluded),
        animators=[
            driver.animator.snapshot(None if rows is None else characters)
            for driver, characters in agents.characters(chosen)
        ],
        layout=2,
        obstacles=agents.obstacles.save(seen),
    )
    return ENVELOPE.seal(msgspec.msgpack.encode(saved))


def unpack(data: bytes, mesh: int, animators: int) -> Saved:
    """The record in a snapshot, if `data` is whole and comes from a crowd like this one."""
    saved = ENVELOPE.open_record(data, Saved)
    # The release baked other polygons from the same level, so its agents are found by position.
    if saved.mesh != mesh and saved.layout > 1:
        raise FormatError("the snapshot comes from a crowd on another mesh, or with other links")
    if len(saved.animators) != animators:
        raise FormatError(
            f"the snapshot's crowd had {len(saved.animators)} animators, and this has {animators}"
        )
    if (
        not 0 <= saved.count <= len(saved.agents)
        or len(saved.owners) != (saved.count if animators else 0)
        or not set(saved.owners) <= set(range(animators))
        or (saved.rows is not None and len(saved.rows) != saved.count)
    ):
        raise ENVELOPE.damaged("its counts do not agree")
    return saved


def _read(agents: Agents, mesh: MeshCore, saved: Saved) -> tuple[_native.SavedAgents, ObstacleSet]:
    """The snapshot's agents and obstacles, checked."""
    try:
        rules, obstacles = mesh.rules(saved.excluded), ObstacleSet.load(saved.obstacles)
    except UnknownNameError:
        raise ENVELOPE.damaged("it excludes links that its mesh does not have") from None
    except ValueError:
        raise ENVELOPE.damaged("an obstacle is malformed") from None
    layout = saved.layout, saved.mesh != mesh.fingerprint
    shapes = obstacles.shapes(agents.obstacles.groups.keys() | obstacles.groups.keys())
    return agents.native.read(saved.agents, saved.count, layout, rules, shapes), obstacles


def restore_all(agents: Agents, mesh: MeshCore, saved: Saved, by_name: bool) -> None:
    """Replace every row. Call it within a transaction."""
    read, obstacles = _read(agents, mesh, saved)
    _restore_animators(agents, saved, [None] * len(agents.drivers), by_name)
    agents.native.replace(read)
    agents.obstacles.groups, agents.obstacles.edited = obstacles.groups, obstacles.edited
    agents.owners = np.array(saved.owners, np.int64)
    for owner, driver in enumerate(agents.drivers):
        driver.rows = np.flatnonzero(agents.owners == owner)
        driver.seen = driver.generations()[: len(driver.rows)]


def restore_rows(agents: Agents, mesh: MeshCore, saved: Saved, where: Where, by_name: bool) -> None:
    """Replace some rows, as `Crowd.restore` describes. Call it within a transaction."""
    rows = select(saved.rows if where is None else where, agents.sync())
    sources = rows if saved.rows is None else np.arange(saved.count)
    if len(sources) != len(rows) or sources.max(initial=-1) >= saved.count:
        raise InvalidValueError(
            f"the snapshot holds {saved.count} agents, which do not match the {len(rows)} rows"
        )
    if agents.drivers and (np.array(saved.owners, int)[sources] != agents.owners[rows]).any():
        raise InvalidValueError("the snapshot's agents belong to other animators than these do")
    read, obstacles = _read(agents, mesh, saved)
    _restore_animators(
        agents, saved, [characters for _, characters in agents.characters(rows)], by_name
    )
    now, before = (
        agents.native.column("environment").astype(int),
        np.array(read.environments(), int)[sources],
    )
    after = now[rows] if where is not None and saved.rows is not None else before
    if agents.obstacles.groups or obstacles.groups:
        others = agents.native.column("status") != AgentStatus.ABSENT.value
        others[rows] = False
        whole = ~np.isin(after, now[others])
        pairs = zip(after[whole].tolist(), before[whole].tolist(), strict=True)
        agents.obstacles.adopt(obstacles, dict(pairs), agents.native)
    agents.native.copy_from(read, sources.tolist(), rows, after.tolist())
    for driver in agents.drivers:
        driver.seen = driver.generations()


def _restore_animators(
    agents: Agents, saved: Saved, characters: Sequence[Ints | None], by_name: bool
) -> None:
    for driver, data, rows in zip(agents.drivers, saved.animators, characters, strict=True):
        driver.animator.restore(data, rows, by_name=by_name)
