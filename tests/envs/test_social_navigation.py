"""The environment as Gymnasium's users meet it."""

import math
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from numpy.testing import assert_allclose, assert_equal
from scipy.spatial.distance import pdist

import amble
import amble.envs
from amble.errors import FormatError, InvalidValueError
from tests import corpus

ID = "amble/SocialNavigation-v0"


def room(half):
    """A square floor with walls all round."""
    floor = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]) * half
    walls = [[(i, (i + 1) % 4, i + 4), ((i + 1) % 4, (i + 1) % 4 + 4, i + 4)] for i in range(4)]
    return np.vstack([floor, np.add(floor, (0, 2.5, 0))]), np.vstack(
        [[(0, 1, 2), (0, 2, 3)], *walls]
    )


@pytest.fixture(scope="module")
def make():
    shared = {"level": room(6), "mesh": amble.NavMesh.bake(room(6)), "span": math.inf}
    shared |= {"character": amble.locomotion(amble.samples.mannequin()), "people": 4, "lidar": 36}

    def make(count=None, **options):
        if count is None:
            return gymnasium.make(ID, **shared | options)
        return gymnasium.make_vec(ID, count, **shared | options)

    return make


def straight(observations):
    left, ahead = observations["goal"].T
    return np.stack([ahead, left, 0 * left], -1) / np.hypot(left, ahead)[..., None].clip(1e-9)


def stand(env, position, heading=0.0):
    """Put world 0's robot somewhere."""
    env.worlds.robots.place([0], np.array(position, float), heading)


def test_gymnasiums_checker_passes_with_the_defaults():
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(ID, joints=True).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("options", [{}, {"react": False}, {"robot": "crowd"}])
def test_a_world_is_the_same_alone_and_among_others_that_reset(make, options):
    options |= {"joints": ["head", "foot.l"], "max_episode_steps": 25}
    many, alone = make(5, **options), make(1, **options)
    together, single = many.reset(seed=10), alone.reset(seed=13)
    rng = np.random.default_rng(0)
    for step in range(70):
        assert_equal({k: v[3:4] for k, v in together[0].items()}, single[0])
        assert many.observation_space.contains(together[0])
        if step % 9 == 4:
            many.reset(options={"reset_mask": np.arange(5) != 3})
        actions = straight(together[0]) + rng.normal(0, 0.3, (5, 3))
        together, single = many.step(actions), alone.step(actions[3:4])
        assert_equal([each[3:4] for each in together[1:4]], list(single[1:4]))


def test_the_single_environment_is_a_world_of_the_vector(make):
    one, many = make(), make(2)
    assert_equal(one.reset(seed=8)[0], {k: v[1] for k, v in many.reset(seed=[None, 8])[0].items()})
    got, wanted = one.step(np.float32([1, 0, 0.5])), many.step([(0, 0, 0), (1, 0, 0.5)])
    assert_equal(got[0]["lidar"], wanted[0]["lidar"][1])
    assert got[1] == wanted[1][1] and got[4]["success"] is False


def test_spawns_are_apart_and_goals_are_far(make):
    env = make(40, people=25, lidar=None)
    env.reset(seed=0)
    worlds = env.worlds
    assert min(pdist(each).min() for each in worlds.positions) >= 0.8 - 1e-4
    assert worlds.gaps().min() > 0.9 and worlds.goal_distances().min() > 6
    assert len(np.unique(worlds.robots.positions, axis=0)) > 15


def test_a_worlds_random_numbers_are_splitmix64s(make):
    worlds = make(3, lidar=None).worlds
    worlds.arrays()["streams"][:] = 1234567
    words = np.array([6457827717110365317, 3203168211198807973, 9817491932198370423], np.uint64)
    assert_equal(worlds.random(np.array([-1]), 3)[0], (words >> np.uint64(11)) / 2.0**53)
    assert worlds.arrays()["streams"][:2].tolist() == [1234567] * 2


def test_robots_locate_points_in_their_own_space(make):
    robots = make(2, lidar=None).worlds.robots
    robots.place([0, 1], np.array([(1, 0, 2), (0, 1, 0)]), np.array([math.pi / 2, 0]))
    assert_allclose(robots.locate([[(4, 1, 1)]] * 2), [[(1, 1, 3)], [(4, 0, 1)]], atol=1e-12)
    assert_allclose(robots.to_own(robots.to_world((1, 2, 3))), [(1, 2, 3)] * 2)
    with pytest.raises(InvalidValueError, match=r"\(2, ..., 3\)"):
        robots.locate(np.zeros((4, 3)))


def test_walking_straight_in_an_empty_room_succeeds_and_earns_the_distance(make):
    env = make(people=0)
    observations, total, steps, ended = env.reset(seed=1)[0], 0, 0, False
    distance = np.linalg.norm(observations["goal"])
    while not ended:
        observations, reward, ended, truncated, info = env.step(straight(observations))
        total, steps = total + reward, steps + 1
        assert not truncated
    assert info["success"] and not info["collision"]
    assert steps == pytest.approx(((distance - 0.4) / 1.2 + 0.2) * 10, abs=2)
    assert total == pytest.approx(distance - 0.35 + 5 - 0.01 * steps, abs=0.1)


def test_a_differential_robot_drives_a_circle_and_its_lidar_turns_with_it(make):
    env = make(1, people=0, robot="differential", lidar=4)
    env.reset(seed=0)
    stand(env, (2, 0, 1), math.pi / 2)
    # Facing +X: 8 m behind, 5 m to the right, 4 m ahead and 7 m to the left.
    assert_allclose(env.observe()["lidar"][0], [8, 5, 4, 7], atol=1e-5)
    path = []
    for _ in range(70):
        velocity = env.step([(1, 0.5)])[0]["velocity"][0]
        path.append(env.worlds.robots.positions[0].copy())
    assert_allclose(velocity, (0, 1.2, math.pi / 3), atol=1e-6)
    assert_allclose(np.ptp(path[10:], axis=0), np.array([2, 0, 2]) * 1.2 / (math.pi / 3), atol=0.01)
    assert path[20][2] < 0  # It turned to its left.


def test_a_wall_stops_the_robot_and_ends_the_episode(make):
    env = make(1, people=0)
    env.reset(seed=0)
    env.worlds.goals[0] = (-5, 0, -5)
    stand(env, (0, 0, 5))
    while not (step := env.step([(1, 0, 0)]))[2][0]:
        pass
    assert step[4]["collision"][0] and not step[4]["hit_person"][0]
    assert 5.3 < env.worlds.robots.positions[0, 2] < 5.71
    _, reward, terminated, _, info = env.step([(1, 0, 0)])
    assert (reward[0], terminated[0], info["_collision"][0]) == (0, False, False)


@pytest.mark.parametrize("react", [True, False])
def test_people_walk_round_a_robot_or_into_it(make, react):
    env = make(1, people=1, react=react, joints=["head"], lidar=360, end_on_collision=False)
    env.reset(seed=0)
    stand(env, (0, 0, 0))
    env.worlds.crowd.place((0.05, 0, 4), 0, facing=(0, 0, -1))
    env.worlds.crowd.go_to((0, 0, -5), 0)
    steps = [env.step([(0, 0, 0)]) for _ in range(50)]
    assert any(step[4]["hit_person"][0] for step in steps) != react
    assert react or any(step[4]["intrusion"][0] and not step[4]["collision"][0] for step in steps)
    if not react:
        seen, clearance = steps[12][0], steps[12][4]["clearance"][0]
        _, ahead, _, towards = seen["people"][0, 0]
        assert clearance == pytest.approx(ahead - 0.55, abs=0.01) and -1.6 < towards < -0.8
        assert seen["lidar"].min() == pytest.approx(ahead - 0.2, abs=0.2)  # the leading knee
        assert_allclose(seen["joints"][0, 0, 0], (0, 1.5, ahead), atol=0.15)


def test_people_keep_walking_and_the_crowd_drives_a_robot_through_a_real_level():
    env = gymnasium.make_vec(
        ID, 8, level=corpus.path("levels/dungeon.obj"), robot="crowd", people=5, lidar=None
    )
    env.reset(seed=0)
    successes, speeds = 0, []
    for _ in range(200):
        observations, _, _, _, info = env.step(np.zeros((8, 3)))
        successes += info["success"].sum()
        speeds.append(np.linalg.norm(observations["people"][..., 2:], axis=2))
    assert successes >= 8 and np.mean(speeds[100:]) > 0.6


def test_a_snapshot_or_a_pickle_replays_through_resets(make):
    env, other = make(3, max_episode_steps=12), make(3, max_episode_steps=12)
    env.reset(seed=0)
    actions = np.random.default_rng(0).uniform(-1, 1, (40, 3, 3))
    for action in actions[:12]:
        seen = env.step(action)[0]
    saved, copy = env.snapshot(), pickle.loads(pickle.dumps(env))
    first = [env.step(action) for action in actions[12:]]
    assert_equal(other.restore(saved), seen)
    for replay in (other, copy):
        assert_equal([replay.step(action) for action in actions[12:]], first)
    with pytest.raises(FormatError, match="other numbers of worlds"):
        make(2).restore(saved)
    with pytest.raises(FormatError, match="damaged"):
        env.restore(saved[:-1])


@pytest.mark.parametrize(
    ("name", "value"), [("goals", np.nan), ("headings", 1e99), ("regions", -1)]
)
def test_a_snapshot_with_an_impossible_number_changes_nothing(make, name, value):
    env, other = make(2), make(2)
    env.reset(seed=0)
    other.reset(seed=5)
    other.worlds.arrays()[name][1] = value
    before = env.snapshot()
    with pytest.raises(FormatError, match="damaged"):
        env.restore(other.snapshot())
    assert env.snapshot() == before


def test_bad_actions_name_their_world_and_change_nothing(make):
    env = make(3)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros((3, 3)))
    with pytest.raises(InvalidValueError, match="world 1 has never been reset"):
        env.reset(options={"reset_mask": [True, False, True]})
    env.reset(seed=0)
    before = env.snapshot()
    with pytest.raises(InvalidValueError, match="world 2: its action is NaN"):
        env.step([(0, 0, 0), (1, 0, 0), (0, np.nan, 0)])
    with pytest.raises(InvalidValueError, match=r"shape \(3, 3\).*world 2 has none"):
        env.step(np.zeros((2, 3)))
    with pytest.raises(InvalidValueError, match="world 1's seed"):
        env.reset(seed=[1, -1, 1])
    assert env.snapshot() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"people": 200}, r"world 0: the level has too little room for 200 people.*at most \d+"),
        ({"span": 1}, "world 0: no part of the level 1 m across has room for 4 people"),
        ({"robot": "diferential"}, "differential"),
        ({"camera": 128}, r"\(width, height\)"),
        ({"dt": 0}, "dt must be above 0"),
        ({"autoreset_mode": "SameStep"}, "autoreset mode"),
    ],
)
def test_bad_settings_are_named(make, options, message):
    with pytest.raises(amble.AmbleError, match=message):
        make(2, **options)


@pytest.mark.usefixtures("gpu")
def test_a_camera_sees_the_wall_and_only_its_own_worlds_people(make):
    many, alone = make(3, people=1, camera=(17, 17)), make(1, people=1, camera=(17, 17))
    many.reset(seed=0), alone.reset(seed=0)
    for env in (many, alone):
        stand(env, (0, 0, 0))
        env.worlds.crowd.place((0, 0, -4), 0)
    many.worlds.crowd.place((0, 0, 2), 1)
    seen = many.observe()
    assert many.observation_space.contains(seen)
    assert seen["depth"][0, 8, 8] == pytest.approx(6, abs=0.01)
    assert_equal({name: each[:1] for name, each in seen.items()}, alone.observe())
    many.worlds.crowd.place((0, 0, 3), 0)
    assert many.observe()["depth"][0, 8, 8] == pytest.approx(2.85, abs=0.15)  # a body is that thick


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("roof", [[], [(4, 6, 5), (4, 7, 6)]])
def test_a_picture_shows_the_robot_even_under_a_roof(make, roof):
    corners, triangles = room(6)
    env = make(1, level=(corners, [*triangles, *roof]), people=0, render_mode="rgb_array")
    env.reset(seed=0)
    stand(env, (0, 0, 0))
    env.step(np.zeros(env.action_space.shape))
    (picture,) = env.render()
    assert (picture[..., 2] > 2.0 * picture[..., 0] + 40).sum() > 100


def test_a_waypoint_leads_along_the_shortest_route():
    env = gymnasium.make_vec(ID, 16, people=0, lidar=None, waypoint=True)
    waypoints, worlds = env.reset(seed=0)[0]["waypoint"], env.worlds
    routes, expected = worlds.mesh.paths(worlds.robots.positions, worlds.goals), []
    for route in routes:
        along = np.append(0, np.linalg.norm(np.diff(route.points, axis=0), axis=1).cumsum())
        expected.append([np.interp(2, along, column) for column in route.points.T])
    own = worlds.robots.to_own(expected - worlds.robots.positions)
    assert_allclose(waypoints, own[:, ::2], atol=1e-5)
    assert_allclose(routes.points_at(1e3), [route.points[-1] for route in routes], atol=1e-9)
