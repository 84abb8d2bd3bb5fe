"""Blend trees and sync markers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import amble
from amble import Blend1D, Blend2D, BlendDirect, Play
from tests.rigs import Y, degrees_apart, hold, slide, turn
from tests.runtime.stage import MODEL, RIG, run, weights_model, x_of

CROSS = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)]
KINDS = ["simple_directional", "freeform_directional", "freeform_cartesian"]


def playing(motion, points, model=MODEL, **options):
    """One character for each (x, y)."""
    made, points = amble.Controller(), np.array(points, float)
    made.add_float("x")
    made.add_float("y")
    made.add_state("Tree", motion, **options)
    animator = amble.Animator(model, made, len(points))
    animator.set("x", points[:, 0])
    animator.set("y", points[:, 1])
    return animator


def weights(kind, children, points):
    tree = Blend2D("x", "y", {at: f"c{i}" for i, at in enumerate(children)}, kind)
    return playing(tree, points, weights_model(len(children))).evaluate().positions[..., 0]


def test_1d_blends_its_neighbours_and_clamps():
    tree = Blend1D("x", {4: "E", 0: "A", 1: "C"})
    got = x_of(playing(tree, [(x, 0) for x in (-1, 0, 0.25, 1, 2.5, 9)]))
    assert got == approx([0, 0, 0.5, 2, 3, 4])


def test_rotations_blend_along_the_short_arc():
    model = amble.Model(RIG, [hold(RIG, "a", turn(Y, 170)), hold(RIG, "b", turn(Y, -170))])
    animator = playing(Blend1D("x", {0: "a", 1: "b"}), [(0.5, 0)], model)
    assert degrees_apart(animator.evaluate().local_rotations[0, 0], turn(Y, 180)) < 1e-4


@pytest.mark.parametrize(("speed", "cycle"), [(1, 1.25), (4, 0.875), (-4, 0.875)])
def test_a_cycle_lasts_the_weighted_sum_of_length_over_speed(speed, cycle):
    animator = playing(Blend1D("x", {0: "ramp", 1: Play("slow", speed)}), [(0.25, 0)])
    run(animator, 0.1 * cycle, 3)
    assert x_of(animator) == approx(0.75 * 0.1 + 0.25 * 2 * (0.1 if speed > 0 else 0.9))


def test_trees_nest():
    tree = Blend1D("x", {0: "A", 1: Blend1D("y", {0: "B", 1: BlendDirect({"x": "E"}, True)})})
    assert x_of(playing(tree, [(0.5, 0.25)])) == approx(0.5 * (0.75 * 1 + 0.25 * 4))


@pytest.mark.parametrize(
    ("normalize", "wanted"), [(False, [1, 3, 0, 2]), (True, [4 / 3, 1.5, 0, 2])]
)
def test_direct_trees_normalise_only_when_asked(normalize, wanted):
    tree = BlendDirect({"x": "B", "y": "C"}, normalize)
    assert x_of(playing(tree, [(0.5, 0.25), (1, 1), (0, 0), (-1, 1)])) == approx(wanted)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("children", [CROSS, CROSS[1:], CROSS[:3], CROSS[1::2], CROSS[:1]])
def test_2d_weights_are_exact_at_children_and_sum_to_one(kind, children):
    assert_allclose(weights(kind, children, children), np.eye(len(children)), atol=1e-6)
    anywhere = weights(kind, children, [(0, 0), *np.random.default_rng(0).normal(size=(200, 2))])
    assert anywhere.min() >= 0
    assert_allclose(anywhere.sum(1), 1, atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("children", [CROSS, CROSS[1:], CROSS[:4], [*CROSS[:2], (0, -1)]])
@pytest.mark.parametrize("radius", [0.4, 1.5])
def test_2d_weights_have_no_jumps(kind, children, radius):
    angles = np.linspace(0, 2 * np.pi, 1441)
    around = weights(kind, children, radius * np.stack([np.cos(angles), np.sin(angles)], 1))
    assert abs(np.diff(around, axis=0)).max() < 0.03


def test_simple_directional_solves_for_the_two_nearest_directions():
    got = weights("simple_directional", CROSS, [(0.3, 0.5), (-2, -6)])
    assert_allclose(got, [[0.2, 0.5, 0.3, 0, 0], [0, 0, 0, 0.75, 0.25]], atol=1e-6)


def test_freeform_cartesian_is_gradient_bands():
    children, points = np.random.default_rng(1).normal(size=(2, 7, 2))
    wanted = np.array(
        [
            [
                max(
                    0,
                    min(
                        1 - (p - a) @ (b - a) / ((b - a) @ (b - a))
                        for b in children
                        if (b != a).any()
                    ),
                )
                for a in children
            ]
            for p in points
        ]
    )
    wanted = np.minimum(wanted, 1)
    got = weights("freeform_cartesian", [tuple(each) for each in children], points)
    assert_allclose(got, wanted / wanted.sum(1, keepdims=True), atol=1e-5)


def test_freeform_directional_is_linear_in_speed_and_in_angle():
    children = [(0, 0), (0, 1), (0, 3), (1, 0)]
    turned = (np.sin(np.pi / 6), np.cos(np.pi / 6))
    got = weights("freeform_directional", children, [(0, 0.25), (0, 1.5)])
    assert_allclose(got, [[0.75, 0.25, 0, 0], [0, 0.75, 0.25, 0]], atol=1e-6)
    assert_allclose(
        weights("freeform_directional", CROSS, [turned]), [[0, 2 / 3, 1 / 3, 0, 0]], atol=1e-6
    )


def marked(seconds, markers):
    lead = slide(RIG, "lead", 0, 0, markers=[(0.0, "left"), (0.5, "right")])
    return amble.Model(RIG, [lead, slide(RIG, "other", 0, seconds, seconds, markers=markers)])


@pytest.mark.parametrize(
    ("seconds", "markers", "times"),
    [
        (1, [(0.1, "right"), (0.7, "left")], [0.7, 0.9, 0.1, 0.4, 0.7]),
        (
            2,
            [(0.2, "left"), (0.5, "right"), (1, "left"), (1.6, "right")],
            [0.2, 0.35, 0.5, 0.75, 1],
        ),
    ],
)
def test_sync_markers_line_up_footfalls(seconds, markers, times):
    animator = playing(Blend1D("x", {0: "lead", 1: "other"}), [(0.5, 0)], marked(seconds, markers))
    got = []
    for _ in times:
        got.append(2 * x_of(animator))
        animator.step(0.25)
    assert got == approx(times, abs=1e-6)


def test_markers_in_another_order_are_reported():
    with pytest.warns(amble.AmbleWarning, match="sync markers of 'other'"):
        playing(Blend1D("x", {0: "lead", 1: "other"}), [(0, 0)], marked(1, [(0.3, "hop")]))
