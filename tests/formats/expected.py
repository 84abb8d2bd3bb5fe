"""Compares a model with a corpus file's independent answers."""

import numpy as np
import pytest

import amble


def direct(model, place, time):
    """A pose through `Model.pose`. `place` is None for the rest pose."""
    return model.pose(place, time)


def animated(model, place, time):
    """The same pose through an `Animator` with a play-once state."""
    if place is None:
        return amble.Animator(model).evaluate()[0]
    controller = amble.Controller()
    controller.add_state("Once", model.clips[place].name, loop=False)
    animator = amble.Animator(model, controller)
    animator.step(time)
    return animator.evaluate()[0]


def deviation(model, pose, sample):
    """The furthest that a pose's joints, bounds and points lie from a sample's."""
    gaps = [
        np.linalg.norm(pose.positions[model.skeleton.index(name)] - position)
        for name, position in sample["joints"].items()
    ]
    if "bounds" in sample:
        vertices = model.vertices(pose)
        gaps.append(np.abs(np.array([vertices.min(0), vertices.max(0)]) - sample["bounds"]).max())
        gaps += [np.linalg.norm(vertices - point, axis=1).min() for point in sample["points"]]
    return np.max(gaps)


def assert_matches(model, expected, poser=direct, tolerance=lambda clip, time: 1e-3):
    """Check everything in `expected`. `tolerance` gives the allowed share of its `height`."""
    assert model.kind == expected["kind"]
    if not expected["clips"]:
        gap = deviation(model, poser(model, None, 0.0), expected["rest"])
        assert gap <= 1e-3 * expected["height"], f"the rest pose is off by {gap:g}"
    for wanted in expected["clips"]:
        clip = model.clips[wanted["index"]]
        assert clip.duration == pytest.approx(wanted["duration"], rel=1e-4, abs=1e-5)
        for sample in wanted["samples"]:
            time = sample["time"]
            gap = deviation(model, poser(model, wanted["index"], time), sample)
            allowed = tolerance(clip, time) * expected["height"]
            assert gap <= allowed, f"{clip.name!r} at {time} s is off by {gap:g} (> {allowed:g})"
