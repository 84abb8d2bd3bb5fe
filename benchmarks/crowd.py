"""Agents on the corpus's city, beside DetourCrowd."""

import time
from collections.abc import Callable, Iterator

import numpy as np

import amble
from amble.assets.triangles import level_triangles
from amble.navigation import AgentStatus
from benchmarks.harness import Result
from benchmarks.recast_peer import Peer
from tests import corpus

AGENT = amble.AgentProfile(height=2.0, radius=0.6, max_climb=0.9, max_slope=45)
CELLS = {"cell_size": 0.3, "cell_height": 0.2}
DT, SPEED = 1 / 30, 1.4
# Every route is planned within the first stretch, so the second is walking alone.
STRETCHES = {"first 15 s, with planning": 450, "next 15 s": 450}
TURN = 15


def city() -> np.ndarray:
    return level_triangles(amble.load(corpus.ROOT / "levels" / "city.obj"))


def bake(corners: np.ndarray) -> amble.NavMesh:
    vertices = corners.reshape(-1, 3)
    return amble.NavMesh.bake((vertices, np.arange(len(vertices)).reshape(-1, 3)), AGENT, **CELLS)


def walking(mesh: amble.NavMesh, starts: np.ndarray, goals: np.ndarray) -> amble.Crowd:
    crowd = amble.Crowd(mesh, max_speed=SPEED)
    crowd.place(starts)
    crowd.go_to(goals)
    return crowd


def mean_times(steps: list[Callable[[float], object]], ticks: int) -> np.ndarray:
    """Each simulation's mean seconds a tick. They take turns, through the same simulated time."""
    totals = np.zeros(len(steps))
    for _ in range(ticks // TURN):
        for place, step in enumerate(steps):
            start = time.process_time()
            for _ in range(TURN):
                step(DT)
            totals[place] += time.process_time() - start
    return totals / ticks


def run() -> Iterator[Result]:
    if not corpus.ROOT.is_dir():
        print(f"no {corpus.ROOT}; set AMBLE_CORPUS to measure crowds")
        return
    corners = city()
    mesh, peer = bake(corners), Peer(corners, AGENT, **CELLS)
    trips = mesh.random_points(20_000, island=0).reshape(2, 10, 1000, 3)
    peer.start_crowd(*trips[:, 0], SPEED)
    # Ten cities side by side on one mesh, each with a thousand trips of its own.
    width = 0.3 * np.ceil(np.ptp(corners[..., 0]) / 0.3)
    shifts = np.array([(x, 0, z) for x in range(5) for z in range(2)]) * width
    wide = bake(np.concatenate([corners + shift for shift in shifts]))
    few = walking(mesh, *trips[:, 0])
    # In no order, since rows that were sorted by city would be kinder to the cache.
    spread = (trips + shifts[:, None]).reshape(2, -1, 3)
    many = walking(wide, *np.random.default_rng(0).permutation(spread, axis=1))
    for stretch, ticks in STRETCHES.items():
        detour, ours, tenfold = mean_times([peer.step, few.step, many.step], ticks)
        yield Result(f"{stretch}: DetourCrowd, 1,000 agents", detour * 1e3, "ms")
        yield Result(f"{stretch}: 1,000 agents", ours * 1e3, "ms")
        yield Result(f"{stretch}: against DetourCrowd", ours / detour, "x", at_most=1)
        yield Result(f"{stretch}: 10,000 agents against 1,000", tenfold / ours, "x", at_most=12)
        assert not (many.status == AgentStatus.PLANNING).any()
