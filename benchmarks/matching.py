"""Searching 100,000 frames of motion, against brute force in NumPy; and a tick that matches."""

from collections.abc import Iterator

import numpy as np

import amble
from amble.geometry import quat_from_axis_angle, quat_multiply, quat_rotate
from amble.geometry.rotations import quat_from_rotvec
from amble.samples import mannequin
from amble.support.arrays import Floats, Ints
from benchmarks.harness import Result, best_times

TAKES, FRAMES, RATE, QUERIES = 100, 1000, 30, 1000


def _wander(rng: np.random.Generator, seconds: float, *shape: int) -> Floats:
    """(FRAMES, *shape) noise of unit spread that changes over about `seconds`."""
    bell = np.exp(-0.5 * (np.fft.rfftfreq(FRAMES, 1 / RATE) * 2 * np.pi * seconds) ** 2)
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=(*shape, FRAMES))) * bell, FRAMES)
    return np.moveaxis(noise / noise.std(), -1, 0)


def _roaming(takes: int, seed: int) -> amble.MotionDatabase:
    """Takes that stand, walk, run, turn and drift sideways at random, with noise on every joint."""
    rng, (model, controller) = np.random.default_rng(seed), amble.locomotion(mannequin())
    skeleton, animator = model.skeleton, amble.Animator(model, controller, takes)
    speeds = np.clip(1.7 + 1.5 * _wander(rng, 0.8, takes), 0, 5)
    frames = []
    for speed in speeds:
        animator.set("speed", speed)
        animator.step(1 / RATE)
        poses = animator.evaluate()
        frames.append((poses.local_translations, poses.local_rotations))
    translations, rotations = (np.array(each, float) for each in zip(*frames, strict=True))
    noise = quat_from_rotvec(0.06 * _wander(rng, 0.3, takes, len(skeleton), 3))
    rotations = quat_multiply(rotations, noise)
    headings = np.cumsum(60 * _wander(rng, 0.5, takes), axis=0) / RATE
    courses = quat_from_axis_angle((0, 1, 0), headings + 15 * _wander(rng, 1.0, takes))
    translations[:, :, 0] = np.cumsum(quat_rotate(courses, (0, 0, 1)) * speeds[..., None], 0) / RATE
    rotations[:, :, 0] = quat_from_axis_angle((0, 1, 0), headings)
    clips = [
        amble.Clip.from_arrays(
            skeleton, f"take {i}", RATE, rotations=rotations[:, i], translations=translations[:, i]
        )
        for i in range(takes)
    ]
    return amble.MotionDatabase(model.replace(clips=clips), amble.Match([c.name for c in clips]))


def _queries(database: amble.MotionDatabase) -> Floats:
    """Poses that the database lacks, each with a future that goes over to a random velocity."""
    rng, columns = np.random.default_rng(2), database.columns
    others = _roaming(10, seed=1).measures
    measures = others[rng.integers(len(others), size=QUERIES)].astype(float)
    turns, speeds = rng.normal(0, 0.8, (QUERIES, 1)), rng.uniform(0, 5, (QUERIES, 1, 1))
    now = measures[:, None, columns["hip_velocity"]][..., ::2]
    wanted = speeds * np.stack([np.sin(turns), np.cos(turns)], axis=-1)
    ahead, response = np.array([1, 2, 3])[:, None] / 3, amble.Match().response
    done = 1 - np.exp(-ahead / response)
    places = wanted * ahead + (now - wanted) * response * done
    facings = np.stack([np.sin(turns * done.T), np.cos(turns * done.T)], axis=-1)
    measures[:, columns["trajectory"]] = places.reshape(QUERIES, -1)
    measures[:, columns["facing"]] = facings.reshape(QUERIES, -1)
    return database.normalize(measures)


def _search() -> Iterator[Result]:
    database = _roaming(TAKES, seed=0)
    features, queries = database.features, _queries(database)
    # One product gives |f|^2 - 2 q.f for a batch, which is the fastest way that NumPy has.
    table = np.vstack([-2 * features.T, (features**2).sum(axis=1)])
    padded = np.pad(queries, ((0, 0), (0, 1)), constant_values=1)
    costs = np.empty((50, len(features)), np.float32)

    def by_product() -> Ints:
        batches = padded.reshape(-1, len(costs), len(table))
        return np.concatenate([np.matmul(b, table, out=costs).argmin(axis=1) for b in batches])

    def plainly() -> Ints:
        return np.array([((features - query) ** 2).sum(axis=1).argmin() for query in queries[:10]])

    found, _ = database.search(queries)
    excess = [((features[each] - queries) ** 2).sum(axis=1) for each in (found, by_product())]
    worse = np.count_nonzero(excess[0] > excess[1] * (1 + 1e-6))
    yield Result("Answers that are worse than brute force's", worse, "queries", at_most=0)
    ours, product, plain = best_times(
        lambda: database.search(queries), by_product, plainly, rounds=5
    )
    yield Result("A search", 1e6 * ours / QUERIES, "us")
    yield Result("  against a matrix product", product / ours, "times as fast", at_least=10)
    yield Result("  against differences", plain * QUERIES / 10 / ours, "times as fast", at_least=10)


def _tick() -> Iterator[Result]:
    controller, rng = amble.Controller(), np.random.default_rng(0)
    controller.add_float("velocity_x")
    controller.add_float("velocity_z")
    controller.add_state("Move", amble.Match(["Idle", "Walk", "Run"], mirror=True))
    animator = amble.Animator(mannequin(), controller, 1000, "apply")
    animator.seek(rng.random(1000))
    poses = animator.evaluate()

    def second() -> None:
        for name in animator.parameters:
            animator.set(name, rng.normal(0, 1.5, 1000))
        for _ in range(60):
            animator.step(1 / 60)
            animator.evaluate(out=poses)

    yield Result("A frame of 1,000 mannequins that match", 1e3 * best_times(second)[0] / 60, "ms")


def run() -> Iterator[Result]:
    yield from _search()
    yield from _tick()
