"""Movers, on levels whose answers can be worked out by hand, and on the corpus's."""

import pickle

import numpy as np
import pytest

import amble
from amble.assets.triangles import level_triangles
from amble.errors import FormatError, InvalidValueError
from amble.geometry import quat_from_axis_angle, quat_rotate
from amble.runtime.collision.mover import ENVELOPE
from tests import corpus
from tests.navigation.levels import box, floor, quad, rubble, turned
from tests.paths import FIXTURES
from tests.rigs import chain, slide
from tests.runtime.collision.obstacles import GROUND, clearances, level, stairs

DT = 1 / 60
FALL = -9.81 * DT**2


def near(value):
    return pytest.approx(value, abs=2e-3)


def on(*parts, at=(0, 0, 0), **settings):
    mover = amble.Mover(level(GROUND, *parts), **settings)
    mover.place(at)
    return mover


def walk(mover, velocity, seconds):
    """Under gravity. Returns (T, 3) where the first mover was, and (T,) whether it stood."""
    fall, path, stood = 0.0, [], []
    for _ in range(round(seconds / DT)):
        fall = FALL + (0 if mover.grounded[0] else fall)
        mover.move(np.multiply(velocity, DT) + np.array((0, fall, 0)))
        path.append(mover.positions[0])
        stood.append(mover.grounded[0])
    return np.array(path), np.array(stood)


@pytest.mark.parametrize("ground", [amble.Plane(), level(GROUND)])
def test_it_falls_to_the_floor_and_goes_as_far_as_it_is_told(ground):
    mover = amble.Mover(ground, 2)
    mover.place([(0, 2, 0), (5, 0, 0)])
    assert mover.grounded.tolist() == [False, True]
    mover.move((1, -5, 2))
    assert mover.positions == near(np.array([(1, 0, 2), (6, 0, 2)])) and mover.grounded.all()
    assert mover.ground_normals == near(np.array([(0, 1, 0)] * 2))
    mover.move((0, 0.5, 0), where=1)
    assert mover.positions[:, 1] == near([0, 0.5]) and mover.grounded.tolist() == [True, False]


@pytest.mark.parametrize("degrees", [0, 33])
def test_it_slides_along_a_wall_of_many_blocks_at_full_speed(degrees):
    turn = quat_from_axis_angle((0, 1, 0), degrees)
    mover = on(*(turned(box(1, z, 2, z + 0.5), degrees) for z in np.arange(-2, 12, 0.5)))
    walk(mover, quat_rotate(turn, (3, 0, 4)), 2)
    assert mover.positions[0] == near(quat_rotate(turn, (0.7, 0, 8))) and mover.hit_wall[0]


def test_it_comes_to_rest_in_a_sharp_corner_and_can_leave():
    walls = [quad((0, 0, z), (6, 0, 0), (6, 3, 0), (0, 3, z)) for z in (-1, 1)]
    mover = on(*walls)
    path, _ = walk(mover, (5, 0, 0.3), 2)
    assert path[-30:] == near(np.tile((6 - 0.3 * np.hypot(6, 1), 0, 0), (30, 1)))
    assert walk(mover, (-1, 0, 0), 1)[0][-1, 0] == near(path[-1, 0] - 1)


@pytest.mark.parametrize("speed", [0.2, 1.5, 12])
@pytest.mark.parametrize(("height", "climbs"), [(0.1, 1), (0.3, 1), (0.35, 1), (0.36, 0), (0.6, 0)])
def test_it_climbs_a_step_up_to_its_limit(speed, height, climbs):
    mover = on(box(0.5, -3, 9, 3, 0, height))
    path, stood = walk(mover, (speed, 0, 0), 1.2 / speed)
    assert path[-1, :2] == near((1.2, height) if climbs else (0.2, 0)) and stood.all()


@pytest.mark.parametrize("speed", [0.7, 3, 8])
@pytest.mark.parametrize(("rise", "run"), [(0.18, 0.28), (0.3, 0.3)])
def test_it_keeps_its_pace_and_its_footing_on_stairs(speed, rise, run):
    mover = on(stairs(10, rise, run))
    up, stood = walk(mover, (speed, 0, 0), 5.6 / speed)
    assert stood.all() and up[-1, 1] == near(10 * rise) and up[-1, 0] > 5.3
    down, stood = walk(mover, (-speed, 0, 0), 5.6 / speed)
    assert stood.all() and down[-1] == near(up[-1] * (1, 0, 0) - (5.6, 0, 0))
    assert (np.diff(up[:, 1]) > -1e-3).all() and (np.diff(down[:, 1]) < 1e-3).all()


def test_it_takes_a_step_under_a_low_ceiling_and_a_bevelled_kerb():
    low = on(box(1, -3, 9, 3, 0, 0.2), box(0.5, -3, 9, 3, 2.02, 3), floor(0.5, -3, 9, 3, 2.02))
    bevelled = on(floor(1, -3, 1.15, 3, 0, 0.3), floor(1.15, -3, 9, 3, 0.3))
    assert walk(low, (1, 0, 0), 2)[0][-1] == near((2, 0.2, 0))
    assert walk(bevelled, (1, 0, 0), 2)[0][-1] == near((2, 0.3, 0))


@pytest.mark.parametrize("degrees", [20, 45])
def test_it_holds_to_a_slope_up_down_and_standing(degrees):
    grade = np.tan(np.radians(degrees))
    mover = on(floor(1, -3, 11, 3, 0, 10 * grade))
    path, stood = walk(mover, (4, 0, 0), 1.5)
    assert stood.all() and path[-1, :2] == near((6, 5 * grade + 0.3 * (np.hypot(1, grade) - 1)))
    assert walk(mover, (0, 0, 0), 1)[0][-1] == near(path[-1])
    assert walk(mover, (-9, 0, 0), 1)[1].all()


def test_it_neither_climbs_nor_stands_on_a_steeper_one():
    steep = floor(1, -3, 4, 3, 0, 3 * np.tan(np.radians(50)))
    path, stood = walk(on(steep), (3, 0, 0.5), 2)
    assert path[:, 1].max() < 1e-3 and stood.all() and path[-1, 2] == near(1)
    path, stood = walk(on(steep, at=(3, 3, 0)), (0, 0, 0), 2)
    assert not stood[:30].any() and path[-1, 1] == near(0)


def test_it_stands_when_wedged_between_steep_slopes():
    mover = on(floor(0, -3, 2, 3, 1, 5), floor(-2, -3, 0, 3, 5, 1), at=(0.5, 4, 0))
    assert walk(mover, (0, 0, 0), 2)[1][-20:].all()


def test_it_falls_off_a_cliff_and_is_not_pulled_down_it():
    path, stood = walk(on(box(-3, -3, 1, 3, 0, 2), at=(0, 2, 0)), (4, 0, 0), 1.5)
    assert 30 < (~stood).sum() < 42 and np.diff(path[:25, 1]).min() > -0.06


def test_a_ceiling_stops_a_jump():
    mover = on(floor(-3, -3, 3, 3, 2.2))
    mover.move((0, 1, 0))
    assert mover.positions[0, 1] == near(0.4) and mover.hit_ceiling[0] and not mover.grounded[0]


@pytest.mark.parametrize("metres", [2, 500, 1e6])
def test_no_speed_takes_it_through_a_sheet(metres):
    mover = on(quad((1, 0, -9), (1, 0, 9), (1, 5, 9), (1, 5, -9)), at=(0, 1, 0))
    mover.move((metres, -metres, 0))
    assert mover.positions[0] == near((0.7, 0, 0))


@pytest.mark.parametrize(
    ("start", "wanted"),
    [
        ((0.9, 0, 0), (0.7, 0, 0)),
        ((1.1, 0, 0), (0.7, 0, 0)),
        ((1.9, 0, 0), (0.7, 0, 0)),
        ((3.2, 0, 0), (4.3, 0, 0)),
        ((-2, -0.1, 0), (-2, 0, 0)),
        ((-2, -0.9, 0), (-2, 0, 0)),
        ((2.5, 2.6, 0), (2.5, 3, 0)),
    ],
)
def test_one_that_starts_in_a_wall_or_a_floor_is_pushed_out_the_nearest_way(start, wanted):
    mover = on(box(1, -9, 4, 9), at=start)
    assert mover.positions[0] == pytest.approx(wanted, abs=0.01) and mover.grounded[0]


def test_a_room_that_is_wound_as_a_solid_keeps_it():
    mover = amble.Mover(level(box(-3, -3, 3, 3), floor(-3, -3, 3, 3)[:, ::-1]))
    assert mover.positions[0] == near((0, 0, 0)) and not mover.crushed[0]


@pytest.mark.parametrize("velocity", [(2, 0, 1), (0, 6, 0), (1, -40, 0)])
def test_a_platform_carries_it(velocity):
    mover = on()
    lift = mover.add_platform(level(box(-1, -1, 1, 1, -0.2, 0)), (0, 50, 0))
    mover.place((0.5, 50, 0))
    for _ in range(60):
        lift.position += np.multiply(velocity, DT)
        mover.move((0, FALL, 0))
        assert mover.grounded[0] and mover.riding[0] == 0
    assert mover.positions[0] == near(np.add((0.5, 50, 0), velocity))
    lift.enabled = False
    assert walk(mover, (0, 0, 0), 4)[0][-1, 1] == near(0) and mover.riding[0] == -1


def test_its_level_has_its_platforms_as_they_were_at_the_last_move():
    mover = on()
    door = mover.add_platform(level(box(-1, 0, 1, 0.1)), (0, 0, 4))
    saved = mover.snapshot()

    def ahead(way):
        hits = mover.level.cast((0, 1, 0), way), mover.level.cast((0, 1, 0), way, radius=0.5)
        return [hits[0].distances[0], *hits[1].points[0], *hits[1].normals[0]]

    door.position, door.rotation = (3, 0, 0), quat_from_axis_angle((0, 1, 0), 90)
    assert ahead((0, 0, 1)) == near([4, 0, 1, 4, 0, 0, -1])
    mover.move()
    assert ahead((1, 0, 0)) == near([3, 3, 1, 0, -1, 0, 0])
    mover.restore(saved)
    assert ahead((0, 0, 1))[0] == near(4) and ahead((0, -1, 0))[0] == near(1)


def test_a_turntable_turns_it_and_its_character():
    mover, rider = on(), amble.Animator(amble.samples.mannequin())
    table = mover.add_platform(level(box(-3, -3, 3, 3, 0, 0.2)))
    mover.place((0, 0.2, 2))
    for degrees in range(3, 91, 3):
        table.rotation = quat_from_axis_angle((0, 1, 0), degrees)
        mover.move((0, FALL, 0), animator=rider)
    assert rider.positions[0] == near((2, 0.2, 0)) and mover.turns[0] == near(3)
    assert rider.rotations[0] == near(table.rotation)


@pytest.mark.parametrize("stride", [0.05, 1.5])
def test_a_thin_door_shoves_it_and_never_through_a_wall(stride):
    mover = on(box(3, -9, 3.1, 9))
    door = mover.add_platform(level(box(-0.02, -2, 0, 2)), (-1, 0, 0))
    while door.position[0] < 1.99:
        door.position[0] += stride
        mover.move((0, FALL, 0))
    assert mover.positions[0] == near((2.3, 0, 0)) and not mover.crushed[0]
    door.position = (2.6, 0, 0)
    mover.move((0, FALL, 0))
    assert mover.positions[0] == near((2.7, 0, 0)) and mover.crushed[0]


@pytest.mark.parametrize("mode", ["extract", "apply"])
def test_root_motion_walks_it_up_to_a_wall(mode):
    rig = chain(1)
    hero = amble.Animator(amble.Model(rig, [slide(rig, "go", 0, 2)]), "go", 2, mode)
    hero.rotations[1] = quat_from_axis_angle((0, 1, 0), -90)
    mover = on(box(-9, 1, 9, 2), count=2)
    for _ in range(90):
        hero.step(DT)
        mover.move((0, FALL, 0), animator=hero)
    assert hero.positions == near(np.array([(3, 0, 0), (0, 0, 0.7)]))


def wander(mover, ticks, lift=None):
    for tick in ticks:
        if lift:
            lift.position = (20 + np.sin(tick / 9), 0.3, 20)
        mover.move(np.random.default_rng(tick // 8).normal(0, 0.1, (mover.count, 3)) - (0, 0.1, 0))
    return mover.snapshot()


def test_it_replays_to_the_byte_alone_or_among_others_and_pickles():
    ground, starts = level(rubble(1)), np.random.default_rng(0).uniform(17, 23, (70, 3)) * (1, 0, 1)
    mover = amble.Mover(ground, 70)
    lift = mover.add_platform(level(box(-2, -2, 2, 2, -0.2, 0)), (20, 0.3, 20))
    mover.place(starts)
    saved, last = wander(mover, range(20), lift), wander(mover, range(20, 60), lift)
    mover.restore(saved)
    copy = pickle.loads(pickle.dumps(mover))
    assert wander(mover, range(20, 60), lift) == last
    assert wander(copy, range(20, 60), copy.platforms[0]) == last
    alone = amble.Mover(ground)
    lift = alone.add_platform(lift.surface, (20, 0.3, 20))
    alone.place(starts[0])
    wander(alone, range(60), lift)
    assert alone.positions.tobytes() == mover.positions[0].tobytes()


def test_a_snapshot_of_version_1_restores():
    mover = on()
    lift = mover.add_platform(level(floor(-1, -1, 1, 1)))
    mover.restore((FIXTURES / "mover-v1.bin").read_bytes())
    assert lift.position.tolist() == [1, 2, 3] and mover.positions[0] == near((1, 2, 3))
    assert mover.riding[0] == 0


@pytest.mark.parametrize("wrong", [np.nan, 1e300])
@pytest.mark.parametrize("value", [7.25, 0.5])
def test_a_snapshot_with_an_impossible_number_is_refused(value, wrong):
    mover = on()
    mover.place((7.25, 1, 0))
    mover.add_platform(level(floor(-1, -1, 1, 1)), rotation=(0.5, 0.5, 0.5, 0.5))
    saved = mover.snapshot()
    body = bytes(ENVELOPE.open(saved)).replace(
        *(np.float64(each).tobytes() for each in (value, wrong))
    )
    with pytest.raises(amble.AmbleError, match="damaged"):
        mover.restore(ENVELOPE.seal(body))
    assert mover.snapshot() == saved


def test_mistakes_are_named_and_change_nothing():
    mover = on(count=2)
    saved = mover.snapshot()
    for slip, words in [
        (lambda: mover.move((0, np.nan, 0)), "finite"),
        (lambda: mover.move(np.zeros((3, 3))), "shape"),
        (lambda: mover.move((1e12, 0, 0)), "within"),
        (lambda: mover.place((0, 0, 0), where=2), "out of range"),
        (lambda: mover.move((1, 0, 0), animator=amble.Animator(amble.Model(chain(1)))), "of 2"),
        (lambda: mover.add_platform(mover.level), "one rigid shape"),
        (lambda: on(height=0.5), "twice the radius"),
        (lambda: on(max_slope=90), "at most 89"),
        (lambda: amble.Mover("level.obj"), "a level is"),
    ]:
        with pytest.raises(InvalidValueError, match=words):
            slip()
    with pytest.raises(FormatError, match="count 1, not 2"):
        mover.restore(on().snapshot())
    assert mover.snapshot() == saved


@pytest.mark.filterwarnings("ignore:.*nav_test.mtl")
@pytest.mark.parametrize("name", corpus.names("levels", ".obj"))
def test_a_soak_leaves_nobody_under_the_floor_in_a_wall_or_stuck(name):
    soak(name, count=24, ticks=240)


def soak(name, count, ticks, seed=0):
    """Random runs, dashes and jumps. Those that leave the level's edge start again."""
    triangles, random = level_triangles(amble.load(corpus.path(name))), np.random.default_rng(seed)
    starts = np.array([each["start"] for each in corpus.expected(name)["queries"]])
    starts, ground = starts[np.arange(count) % len(starts)], level(triangles)
    mover, rising = amble.Mover(ground, count), np.zeros(count)
    mover.place(starts)
    for tick in range(ticks):
        if tick % 30 == 0:
            runs = (
                random.normal(size=(count, 3)) * random.choice([1, 4, 20], (count, 1)) * (1, 0, 1)
            )
        jumps = 6 * (random.random(count) < 0.02)
        rising = np.where(mover.grounded, jumps, rising) - 9.81 * DT
        before = mover.positions
        mover.move((runs + rising[:, None] * (0, 1, 0)) * DT)
        middles, path = np.add(before, (0, 0.9, 0)), mover.positions - before + 1e-12
        assert not ground.cast(middles, path, np.linalg.norm(path, axis=1)).hit.any()
        if tick % 30 == 29:
            assert clearances(mover, triangles).min() > -1e-3
            mover.place(starts, where=mover.positions[:, 1] < triangles[..., 1].min() - 3)

    saved, here, freest = mover.snapshot(), mover.positions, np.zeros(count)
    for way in quat_rotate(quat_from_axis_angle((0, 1, 0), np.arange(8) * 45.0), (0.5, 0, 0)):
        mover.restore(saved)
        mover.move(way)
        freest = np.maximum(freest, np.linalg.norm(mover.positions - here, axis=1))
    assert freest.min() > 0.25
