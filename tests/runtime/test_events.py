import pytest
from pytest import approx

import amble
from tests.rigs import slide
from tests.runtime.stage import RIG, fire, run

MODEL = amble.Model(
    RIG,
    [
        slide(RIG, "a", 0, events=[(0, "start"), (0.25, "quarter"), (1, "end")]),
        slide(RIG, "b", 0, seconds=2, events=[(1, "half")]),
    ],
)


def playing(motion="a", count=1, **options):
    made = amble.Controller()
    made.add_float("x", 1)
    made.add_state("One", motion, **options)
    return amble.Animator(MODEL, made, count)


def names(events):
    return " ".join(event.name for event in events)


@pytest.mark.parametrize("steps", [1, 3, 9, 135])
@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({}, "start quarter start end quarter start end quarter"),
        ({"loop": False}, "start quarter end"),
        ({"loop": False, "speed": -1}, "end quarter start"),
        ({"speed": -0.8}, "start end quarter start end quarter"),
        ({"cycle_offset": 0.5, "speed": 0.4}, "start end quarter"),
    ],
)
def test_each_crossing_fires_once_in_order(options, wanted, steps):
    assert names(run(playing(**options), 2.25, steps)) == wanted


def test_turning_back_on_an_event_does_not_fire_it_twice():
    animator = playing("b", speed="x")
    assert names(animator.step(1)) == "half"
    animator.set("x", -1)
    assert names(animator.step(0.5)) == ""
    assert names(animator.step(2)) == "half"


def test_events_come_as_records_and_as_columns():
    animator = playing("b", 3)
    animator.seek([0.4, 0.6, 0.45])
    events = animator.step(0.25)
    assert [each[:3] for each in events] == [(0, "half", 1.0), (2, "half", 1.0)]
    assert events.characters.tolist() == [0, 2]
    assert events.names.tolist() == ["half", "half"]
    assert (events.times.tolist(), events.weights.tolist()) == ([1, 1], [1, 1])
    assert events.offsets == approx([0.2, 0.1])
    assert (events[0].clip, events.layers.tolist()) == ("b", [0, 0])
    assert animator.step(0.01).names.shape == (0,)


@pytest.mark.parametrize(
    ("mode", "wanted"),
    [("all", {"start": 0.25, "quarter": 0.25, "half": 0.75}), ("strongest", {"half": 0.75})],
)
def test_a_tree_fires_from_all_its_clips_or_the_strongest(mode, wanted):
    animator = playing(amble.Blend1D("x", {0: "a", 1: "b"}), events=mode)
    animator.set("x", 0.75)
    assert {event.name: event.weight for event in animator.step(1)} == wanted


def test_both_states_of_a_fade_fire_by_weight_times_their_layers():
    made = amble.Controller()
    made.add_trigger("go")
    layer = made.add_layer("Upper", weight=0.5)
    layer.add_state("b", "b")
    layer.add_state("a", "a")
    layer.add_transition("b", "a", when="go", duration=1)
    animator = amble.Animator(MODEL, made)
    animator.step(0.5)
    events = [(each.name, each.weight, each.layer) for each in fire(animator, "go", 0.75)]
    assert events == [("start", 0, 1), ("quarter", 0.125, 1), ("half", 0.25, 1)]


def test_a_seek_is_silent_unless_asked():
    animator = playing()
    assert names(animator.seek(0.5)) == ""
    assert names(animator.seek(1.3, events=True)) == "start end quarter"
    assert names(animator.seek(0.1, events=True)) == "quarter start end quarter"
    assert names(animator.step(0.1)) == ""


def test_past_the_stated_number_a_step_raises_and_changes_nothing():
    animator = playing()
    assert len(animator.step(1000.1)) == 3001
    before = animator.snapshot()
    with pytest.raises(amble.AmbleError, match="more than 4096 events"):
        animator.step(2000)
    assert animator.snapshot() == before
