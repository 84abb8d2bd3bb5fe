import subprocess
import sys
from itertools import pairwise, product

import numpy as np
import pytest

from amble import AgentProfile, Area, Link, NavMesh, Obstacle
from tests.navigation import levels
from tests.navigation.levels import box, floor, indexed
from tests.paths import FIXTURES


@pytest.mark.parametrize("seed", range(6))
def test_a_rebake_equals_a_whole_bake(seed):
    rng = np.random.default_rng(seed)
    fixed = [levels.town(seed, 3), levels.rubble(seed, 40, 15), levels.storeys(3, 4)][seed % 3]
    settings = {
        "profile": AgentProfile(max_drop=3 * (seed % 2)),
        "areas": [Area.box((5, -1, 5), (20, 1, 9), name="mud", cost=2)],
        "obstacles": [Obstacle.box((1, 0, 1), (2, 1, 2))],
    }

    def wall():
        # The last two reach beyond the level, which moves the whole grid.
        spot = rng.uniform(4, 20, 3) * (1, 0, 1) if seed < 4 else rng.uniform(-6, 0, 3)
        return levels.turned(box(-3, -0.1, 3, 0.1), rng.uniform(0, 180)) + spot

    before = wall()
    mesh = NavMesh.bake(indexed(fixed, before), **settings)
    for hinted in (True, False):
        after = wall()
        moved = np.concatenate([before, after]).reshape(-1, 3)
        region = (moved.min(axis=0), moved.max(axis=0)) if hinted else None
        mesh = NavMesh.from_bytes(mesh.to_bytes()).rebake(indexed(fixed, after), region)
        assert mesh.to_bytes() == NavMesh.bake(indexed(fixed, after), **settings).to_bytes()
        before = after


def test_a_rebake_looks_only_inside_its_region():
    ground, near, far = floor(0, 0, 60, 12), box(5, 4, 6, 8), box(50, 4, 51, 8)
    mesh = NavMesh.bake(indexed(ground)).rebake(indexed(ground, near, far), ((5, 0, 4), (6, 3, 8)))
    assert mesh.can_walk([(2, 0, 6), (45, 0, 6)], [(9, 0, 6), (55, 0, 6)]).tolist() == [False, True]


def test_a_mesh_of_the_first_version_is_rebaked_whole_with_its_links():
    level = indexed(floor(0, 0, 9, 9), floor(12, 0, 24, 9, 1))
    mesh = NavMesh.load(FIXTURES / "pads-v1.navmesh").rebake(level, ((0, 0, 0), (1, 1, 1)))
    assert mesh.area == pytest.approx(7.8 * 7.8 + 10.8 * 7.8, rel=1e-3)
    assert mesh.links == (Link((7, 0, 4), (14, 1, 4), two_way=False, cost=2, tag="jump"),)


@pytest.mark.parametrize("angle", [0, 17, 45])
def test_seams_do_not_show_in_routes(angle):
    mesh = NavMesh.bake(indexed(levels.turned(floor(0, 0, 70, 45, 0, 7), angle)))
    points = np.concatenate([mesh.random_points(100), mesh.nearest(mesh.triangles[:40, 0])])
    assert mesh.area == pytest.approx(69.4 * 44.4, rel=1e-3)
    straight = np.linalg.norm(points - points[::-1], axis=1)
    np.testing.assert_allclose(mesh.paths(points, points[::-1]).lengths, straight, atol=1e-3)
    np.testing.assert_allclose(mesh.distances(points, points[::-1]), straight, atol=1e-3)
    assert mesh.distances(points[0], (1e4, 0, 0)).tolist() == [np.inf]


def test_a_ring_is_whole_wherever_its_corners_fall_on_seams():
    for inner, sides in product(np.linspace(4, 6, 9), (48, 131)):
        angles = np.linspace(0, 2 * np.pi, sides + 1)
        ways = np.stack([np.cos(angles), 0 * angles, np.sin(angles)], axis=1)
        quads = (levels.quad(a * inner, b * inner, b * 7, a * 7) for a, b in pairwise(ways))
        mesh = NavMesh.bake(indexed(*quads), AgentProfile(radius=0.2), cell_size=0.05)
        radii = np.linalg.norm(mesh.outline.mean(axis=1)[:, ::2], axis=1)
        assert np.minimum(abs(radii - inner - 0.2), abs(radii - 6.8)).max() < 0.03


def test_hundreds_of_storeys_are_kept():
    assert (
        len(NavMesh.bake(indexed(*(floor(0, 0, 2, 2, 3 * y) for y in range(300)))).islands) == 300
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs an address-space limit")
def test_a_kilometre_bakes_in_a_gibibyte_and_what_cannot_fit_raises():
    code = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
from tests.navigation.levels import *
mesh = amble.NavMesh.bake(indexed(floor(0, 0, 1000, 1000)), cell_size=0.25)
assert abs(mesh.path((1, 0, 1), (901, 0, 401)).length - np.hypot(900, 400)) < 1e-6
for call in (
    lambda: amble.NavMesh.bake(indexed(*(floor(0, 0, 14, 14, y / 5) for y in range(9000)))),
    lambda: mesh.paths(np.ones((3_000_000, 3)), (9, 0, 9)),
):
    try:
        call()
    except amble.AmbleError as error:
        print("memory" in str(error))
"""
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"True"] * 2
