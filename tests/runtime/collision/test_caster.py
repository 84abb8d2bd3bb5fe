"""Rays for many environments, against closed forms and against one ray at a time."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import amble
from amble.errors import InvalidValueError
from amble.geometry import normalize, quat_from_axis_angle, quat_rotate
from amble.samples import mannequin
from tests import corpus

FLOOR = [(-20, 0, -20), (-20, 0, 20), (20, 0, 20), (20, 0, -20)], [(0, 1, 2), (0, 2, 3)]


def walking(mesh, worlds, each, animators=1):
    model, controller = amble.locomotion(mannequin())
    count = worlds * each
    crowd = amble.Crowd(
        mesh, [amble.Animator(model, controller, count // animators) for _ in range(animators)]
    )
    crowd.configure(environment=np.arange(count) % worlds)
    crowd.place(mesh.random_points(count, 1, island=0))
    crowd.go_to(mesh.random_points(count, 2, island=0))
    for _ in range(10):
        crowd.step(0.05)
    return crowd


def one_at_a_time(crowd, level, origin, directions, reach, environment):
    """Distances and agents, from the casts that take every character in turn."""
    distances, agents = (
        level.cast(origin, directions, reach).distances,
        np.full(len(directions), -1),
    )
    for animator in crowd.animators:
        rows = crowd.rows(animator)
        own = None if environment < 0 else crowd.environment[rows] == environment
        hits = amble.Hitboxes(animator).cast(
            origin, directions, reach, poses=animator.evaluate(), where=own
        )
        nearer = hits.distances < distances
        distances, agents = (
            np.minimum(distances, hits.distances),
            np.where(nearer, rows[hits.characters], agents),
        )
    return distances, agents


def test_a_lidar_measures_a_pole_and_the_floor():
    animator = amble.Animator(mannequin(), None, 2)
    animator.positions = [(3, 0, 0), (0, 0, 5)]
    pole = amble.Hitboxes(animator, [amble.Capsule("root", 0.5, end=(0, 2, 0))])
    caster = amble.RayCaster(animator, FLOOR, hitboxes=pole)
    rays = amble.lidar_pattern(4, elevations=(0, -30))
    scan = caster.cast([(0, 1, 0)], rays)
    # Behind, right, ahead and left; a ray 30 degrees down meets the floor after 2 m.
    assert_allclose(scan.distances[0], [np.inf, np.inf, 4.5, 2.5, 2, 2, 2, 2])
    assert scan.characters[0].tolist() == [-1, -1, 1, 0, -1, -1, -1, -1]
    assert_allclose(scan.points[0, 2:5], [(0, 1, 4.5), (2.5, 1, 0), (0, 0, -(3**0.5))], atol=1e-6)
    assert_allclose(scan.normals[0, 2:5], [(0, 0, -1), (-1, 0, 0), (0, 1, 0)], atol=1e-6)
    turned = caster.cast([(0, 1, 0)], rays, 4, rotations=quat_from_axis_angle((0, 1, 0), 90))
    assert_allclose(turned.distances[0, :4], [np.inf, np.inf, 2.5, np.inf])
    assert_allclose(turned.points[0, 2], (2.5, 1, 0), atol=1e-6)
    assert caster.cast([(3, 1, 0)] * 2, [(-3, 0, 5)], ignore=[0, -1]).characters.tolist() == [
        [1],
        [0],
    ]
    animator.despawn(1)
    assert not pickle.loads(pickle.dumps(caster)).cast([(0, 1, 0)], rays).hit[0, 2]


def test_a_part_of_a_turn_has_both_its_edges():
    assert_allclose(amble.lidar_pattern(3, fov=180), [(-1, 0, 0), (0, 0, 1), (1, 0, 0)], atol=1e-12)


@pytest.mark.parametrize(
    ("name", "worlds", "each", "animators"), [("dungeon", 4, 30, 2), ("plaza", 2, 150, 1)]
)
def test_each_sensor_meets_the_level_and_its_own_people(name, worlds, each, animators):
    model = amble.load(corpus.path(f"levels/{name}.obj"))
    level, mesh, rng = (
        amble.TriangleMesh(model),
        amble.NavMesh.bake(model),
        np.random.default_rng(0),
    )
    crowd = walking(mesh, worlds, each, animators)
    origins = crowd.positions[:6] + np.array([0.7, 1, 0])
    environments = np.array([*crowd.environment[:4], -1, 99])
    turns = quat_from_axis_angle((0, 1, 0), rng.uniform(0, 360, 6))
    caster, rings = amble.RayCaster(crowd, model), amble.lidar_pattern(101, elevations=(-9, 0, 7))
    for reach, rays in ((np.inf, rings), (6, normalize(rng.normal(size=(6, 50, 3))))):
        scan = caster.cast(origins, rays, reach, environments=environments, rotations=turns)
        assert (scan.characters[:5] >= 0).any() and (scan.characters[5] < 0).all()
        for i, ways in enumerate(quat_rotate(turns[:, None], rays)):
            distances, agents = one_at_a_time(
                crowd, level, origins[i], ways, reach, environments[i]
            )
            assert_allclose(scan.distances[i], distances, atol=1e-9)
            assert_array_equal(scan.characters[i], agents)


FANS = {
    "ring": lambda rng: amble.lidar_pattern(300),
    "backwards arc": lambda rng: amble.lidar_pattern(90, 100)[::-1],
    "cones": lambda rng: amble.lidar_pattern(70, elevations=(-90, -40, 5, 89.9, 90)),
    "grid": lambda rng: np.stack(np.mgrid[-4:5, -4:5, 5:6], -1).reshape(-1, 3),
    "scattered": lambda rng: rng.normal(size=(200, 3)),
    "one way": lambda rng: [rng.normal(size=3)] * 9,
    "two ways": lambda rng: rng.normal(size=3) * [[1], [-1]],
    "a hair apart": lambda rng: rng.normal(size=3) + 1e-9 * rng.normal(size=(20, 3)),
}


@pytest.mark.parametrize("fan", FANS)
@pytest.mark.parametrize("offset", [0, 5000])
def test_any_fan_of_rays_meets_what_single_rays_do(fan, offset):
    rng = np.random.default_rng(len(fan))
    sizes = rng.choice([0.05, 0.5, 3], (400, 1, 1))
    corners = offset + rng.uniform(-9, 9, (400, 1, 3)) + sizes * rng.normal(size=(400, 3, 3))
    level = amble.TriangleMesh((corners.reshape(-1, 3), np.arange(1200).reshape(-1, 3)))
    animator = amble.Animator(mannequin(), "Walk", 70)
    animator.positions = offset + rng.uniform(-4, 4, (70, 3))
    animator.rotations = normalize(rng.normal(size=(70, 4)))
    hitboxes = amble.Hitboxes(animator)
    caster, poses = amble.RayCaster(animator, level, hitboxes=hitboxes), animator.evaluate()
    origins, turns = offset + rng.uniform(-5, 5, (12, 3)), normalize(rng.normal(size=(12, 4)))
    turns[0], rays, reach = (0, 0, 0, 1), FANS[fan](rng), rng.choice([3, 1e6], 12)
    scan = caster.cast(origins, rays, reach, rotations=turns)
    for i, ways in enumerate(quat_rotate(turns[:, None], rays)):
        walls = level.cast(origins[i], ways, reach[i]).distances
        limbs = hitboxes.cast(origins[i], ways, reach[i], poses=poses).distances
        assert_allclose(scan.distances[i], np.minimum(walls, limbs), atol=1e-6)
    expected = np.minimum(scan.distances, reach[:, None]).astype(np.float32)
    assert_array_equal(caster.ranges(origins, rays, reach, rotations=turns), expected)


def test_modifiers_move_what_is_hit_and_only_those_near_a_ray_are_posed():
    animator = amble.Animator(mannequin(), "Idle", 200)
    animator.positions[:, 0] = 10 * np.arange(200)
    arm = animator.add(amble.TwoBoneIK("upperarm.l", "lowerarm.l", "hand.l"))
    arm.target = (50.2, 5, 0)
    caster = amble.RayCaster(animator)
    assert caster.cast([(50.2, 1.85, -3)], [(0, 0, 1)]).characters.tolist() == [[5]]
    ((frames, _),) = caster._frames.values()
    frames[:] = np.nan
    caster.cast([(50.2, 1.85, -3)], [(0, 0, 1)])
    assert np.flatnonzero(np.isfinite(frames).all((1, 2, 3))).tolist() == [5]


def test_hitboxes_pose_only_those_at_where(monkeypatch):
    animator, posed = amble.Animator(mannequin(), "Idle", 50), []
    hitboxes = amble.Hitboxes(animator)
    pose = hitboxes._pose
    monkeypatch.setattr(hitboxes, "_pose", lambda s, rows: posed.extend(rows) or pose(s, rows))
    assert hitboxes.cast((0, 1, -3), (0, 0, 1), where=[9, 7], ignore=7).characters.tolist() == [9]
    assert posed == [9]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"environments": [0, 1]}, "3 origins and 2 environments: sensor 2 has none"),
        ({"environments": [0, 1, 2, 7]}, "no sensor has environment 7"),
        ({"environments": [0, -2, 1]}, "no environment -2"),
        ({"directions": [[(0, 0, 1)], [(0, 0, 0)], [(1, 0, 0)]]}, "sensor 1, in environment 5"),
        ({"directions": [(np.nan, 0, 1)]}, "sensor 0, in environment 4.*NaN"),
        ({"directions": np.ones((2, 5, 3))}, r"\(R, 3\) or \(3, R, 3\)"),
        ({"origins": [(0, np.nan, 0)] * 3}, r"origins\[0, 1\] is NaN"),
        ({"max_distance": -1}, "negative"),
        ({"rotations": (0, 0, 0, 0)}, "cannot be zero"),
    ],
)
def test_bad_rays_are_named(change, message):
    arguments = {"origins": np.ones((3, 3)), "directions": [(0, 0, 1)], "environments": [4, 5, 6]}
    with pytest.raises(InvalidValueError, match=message):
        amble.RayCaster(None, FLOOR).cast(**arguments | change)


def test_no_sensors_and_no_rays():
    caster = amble.RayCaster(amble.Animator(mannequin()), amble.Plane())
    assert caster.cast(np.empty((0, 3)), [(0, 0, 1)]).distances.shape == (0, 1)
    assert caster.cast([(0, 1, 0)], np.empty((0, 3))).points.shape == (1, 0, 3)
    assert caster.ranges([(0, 1, 0)], np.empty((0, 3))).shape == (1, 0)
    assert caster.ranges([(0, 9, 0)], [(0, 1, 0), (0, -1, 1)]).tolist() == [
        [np.inf, np.float32(9 * 2**0.5)]
    ]
