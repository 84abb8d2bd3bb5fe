"""Time, exit times, fades, interruption, Any State, triggers and nested machines."""

import numpy as np
import pytest
from pytest import approx

import amble
from tests.runtime.stage import MODEL, controller, fire, run, states_of, x_of

STEPS = pytest.mark.parametrize("steps", [1, 7, 60])


def animate(made, **options):
    return amble.Animator(MODEL, made, **options)


def test_time_keeps_rising_and_a_play_once_clip_holds_its_last_frame():
    animator = animate(controller("ramp", loop=False))
    for time in (1.0, 1.5):
        animator.step(time - animator.status().times[0])
        assert (x_of(animator), animator.status().times[0]) == (1, time)


@STEPS
@pytest.mark.parametrize(
    ("options", "x"),
    [
        ({}, 0.25),
        ({"speed": 0.5}, 0.625),
        ({"speed": -1}, 0.75),
        ({"speed": 0}, 0),
        ({"cycle_offset": 0.5}, 0.75),
        ({"speed": "pace"}, 0.5),
        ({"speed": -0.2, "loop": False}, 0.75),
    ],
)
def test_speed_and_cycle_offset(options, x, steps):
    made = controller("ramp", **options)
    made.add_float("pace", -2)
    animator = animate(made)
    run(animator, 1.25, steps)
    assert x_of(animator) == approx(x, abs=1e-6)


@STEPS
@pytest.mark.parametrize(
    ("exit_time", "loop", "leaves_at"),
    [
        (0.5, True, 0.5),
        (1, True, 1),
        (3.5, True, 3.5),
        (0.5, False, 0.5),
        (2, False, 2),
        (0, True, 0),
    ],
)
def test_an_exit_starts_at_the_crossing_and_carries_the_time_left(
    exit_time, loop, leaves_at, steps
):
    made = controller("A", loop=loop)
    made.add_state("slow", "slow")
    made.add_transition("A", "slow", exit_time=exit_time, duration=0)
    animator = animate(made)
    run(animator, leaves_at + 0.3, steps)
    assert x_of(animator) == approx(0.3, abs=1e-6)


@pytest.mark.parametrize(
    ("exit_time", "loop", "leaves_at"), [(0.5, True, 2.5), (1.5, True, None), (0.5, False, 1.75)]
)
def test_conditions_must_hold_on_the_step_that_crosses(exit_time, loop, leaves_at):
    made = controller("A", "B", loop=loop)
    made.add_bool("ready")
    made.add_transition("A", "B", when="ready", exit_time=exit_time, duration=0)
    animator = animate(made)
    run(animator, 1.75, 5)
    animator.set("ready", True)
    entered = animator.step(5).entered
    assert [1.75 + each.offset for each in entered] == ([approx(leaves_at)] if leaves_at else [])


def test_an_exit_time_is_crossed_backward_too():
    made = controller("A", "B", speed="pace")
    made.add_float("pace", -1)
    made.add_transition("A", "B", exit_time=0.25, duration=0)
    assert animate(made).step(1).entered[-1].offset == approx(0.75)


def test_a_fade_that_ends_on_the_exit_time_does_not_miss_it():
    made = controller("A", "B", "C", triggers="go")
    made.add_transition("A", "B", when="go", duration=1)
    made.add_transition("B", "C", exit_time=1, duration=0)
    animator = animate(made)
    animator.set("go", True)
    run(animator, 1.1, 11)
    assert states_of(animator) == ("C", "")


@pytest.mark.parametrize(
    ("when", "values", "taken"),
    [
        ("n > 1", [0, 1, 2], [0, 0, 1]),
        ("n >= 1", [0, 1, 2], [0, 1, 1]),
        ("n<1", [0, 1, 2], [1, 0, 0]),
        ("n <= 1", [0, 1, 2], [1, 1, 0]),
        ("n == 1", [0, 1, 2], [0, 1, 0]),
        ("n != 1", [0, 1, 2], [1, 0, 1]),
        (["n > 0", "n < 2"], [0, 1, 2], [0, 1, 0]),
        ("n > 0 and flag", [0, 1, 2], [0, 0, 1]),
        ("not flag", [0, 1, 2], [0, 1, 0]),
        ("flag == true", [0, 1, 2], [1, 0, 1]),
    ],
)
def test_conditions(when, values, taken):
    made = controller("A", "B")
    made.add_int("n")
    made.add_bool("flag")
    made.add_transition("A", "B", when=when, duration=0)
    animator = animate(made, count=3)
    animator.set("n", values)
    animator.set("flag", [True, False, True])
    animator.step(0.1)
    assert x_of(animator).tolist() == taken


@STEPS
@pytest.mark.parametrize(
    ("options", "x"),
    [
        ({"duration": 1}, 0.75 * 0.25 + 0.25 * 0.25),
        ({"duration": 1, "offset": 0.5}, 0.75 * 0.25 + 0.25 * 0.75),
        ({"duration": 0.25, "relative": True, "offset": 0.5}, 0.5 * 0.25 + 0.5 * 0.75),
    ],
)
def test_both_states_advance_under_a_linear_weight(options, x, steps):
    made = controller("slow", "ramp", triggers="go")
    made.add_transition("slow", "ramp", when="go", **options)
    animator = animate(made)
    animator.set("go", True)
    run(animator, 0.25, steps)
    status = animator.status()
    assert x_of(animator) == approx(x, abs=1e-6)
    assert (status.times[0], status.next_times[0]) == approx(
        (0.125, 0.25 + options.get("offset", 0))
    )


@STEPS
def test_when_a_fade_ends_the_destination_has_its_own_time_and_rate(steps):
    made = controller("ramp", "slow", triggers="on back")
    made.add_transition("ramp", "slow", when="on", duration=0.2)
    made.add_transition("slow", "ramp", when="back", duration=0)
    animator = animate(made)
    animator.step(0.77)
    animator.set("on", True)
    run(animator, 0.2, steps)
    assert states_of(animator) == ("slow", "")
    assert x_of(animator) == approx(0.2)
    fire(animator, "back", 0.4)
    assert x_of(animator) == approx(0.4)


def test_an_interruption_starts_from_the_frozen_blend():
    made = controller("A", "B", triggers="go back")
    made.add_transition("A", "B", when="go", duration=1, interruption="next")
    made.add_transition("B", "A", when="back", duration=1)
    animator = animate(made)
    fire(animator, "go", 0.25)
    fire(animator, "back")
    assert x_of(animator) == approx(0.25)
    animator.step(0.5)
    assert x_of(animator) == approx(0.125)


@pytest.mark.parametrize(
    ("interruption", "ordered", "triggers", "target"),
    [
        ("none", True, "early late onward", "B"),
        ("current", True, "early late onward", "C"),
        ("current", True, "late onward", "B"),
        ("current", False, "late onward", "D"),
        ("next", True, "early late onward", "E"),
        ("current_then_next", True, "early onward", "C"),
        ("current_then_next", True, "late onward", "E"),
        ("next_then_current", True, "early onward", "E"),
        ("next_then_current", True, "early", "C"),
        ("none", True, "anywhere", "ramp"),
        ("next_then_current", True, "early onward anywhere", "ramp"),
    ],
)
def test_who_may_break_in(interruption, ordered, triggers, target):
    made = controller(*"ABCDE", "ramp", triggers="early go late onward anywhere")
    made.add_transition("A", "C", when="early")
    made.add_transition("A", "B", when="go", duration=1, interruption=interruption, ordered=ordered)
    made.add_transition("A", "D", when="late")
    made.add_transition("B", "E", when="onward")
    made.add_transition("Any", "ramp", when="anywhere")
    animator = animate(made)
    fire(animator, "go", 0.25)
    for trigger in triggers.split():
        animator.set(trigger, True)
    animator.step(0.01)
    assert states_of(animator)[1] == target


@pytest.mark.parametrize("duration", [0.1, 0.25, 1.0])
def test_an_interruption_on_every_tick_shows_no_jump(duration):
    rng, animator = np.random.default_rng(0), animate(controller("A", "B", "ramp"))
    jumps = []
    for _ in range(400):
        before = x_of(animator)
        animator.crossfade(rng.choice(["A", "B", "ramp"]), duration, rng.uniform(0, 0.9))
        jumps.append(abs(x_of(animator) - before))
        animator.step(1 / 60)
    # The lightest of 65 entries weighs at most 1 / 65: less than a tick of a one-second fade.
    assert max(jumps) < (1 / 65 if duration == 1 else 0.002)


@pytest.mark.parametrize(("reenter", "x"), [(False, 0.6), (True, 0.1)])
def test_any_state_reenters_only_if_allowed(reenter, x):
    made = controller("ramp", triggers="again")
    made.add_transition("Any", "ramp", when="again", duration=0, reenter=reenter)
    animator = animate(made)
    animator.step(0.5)
    fire(animator, "again", 0.1)
    assert x_of(animator) == approx(x)
    assert animator.get("again")[0] != reenter


def test_a_trigger_stays_set_until_used_or_reset_and_is_used_once():
    made = controller("A", "B", "C", triggers="go")
    made.add_transition("A", "B", when="go", exit_time=1, duration=0)
    made.add_transition("B", "C", when="go", duration=0)
    animator = animate(made, count=2)
    fire(animator, "go", 0.5)
    assert animator.get("go").all()
    animator.set("go", False, where=1)
    animator.step(1)
    assert x_of(animator).tolist() == [1, 0]
    assert not animator.get("go").any()


def test_every_layer_sees_a_trigger_within_the_step():
    made = controller("A", "B", triggers="go")
    made.add_transition("A", "B", when="go", duration=0)
    upper = made.add_layer("Upper")
    upper.add_state("Empty")
    upper.add_state("C", "C")
    upper.add_transition("Empty", "C", when="go", duration=0)
    animator = animate(made)
    fire(animator, "go")
    assert (states_of(animator)[0], states_of(animator, "Upper")[0]) == ("B", "C")
    assert not animator.get("go")[0]


def nested():
    made = controller("A", "E", triggers="attack")
    made.add_int("weapon")
    made.add_bool("tired")
    combat = made.add_machine("Combat")
    combat.add_state("Punch", "B")
    blades = combat.add_machine("Blades")
    blades.add_state("Knife", "C")
    blades.add_state("Sword", "D")
    blades.default = "Sword"
    combat.add_transition("Entry", "Blades", when="weapon > 0")
    blades.add_transition("Entry", "Knife", when="weapon == 1")
    made.add_transition("A", "Combat", when="attack", duration=0)
    combat.add_transition("Punch", "Exit", exit_time=1, duration=0)
    for blade in ("Knife", "Sword"):
        blades.add_transition(blade, "Exit", exit_time=1, duration=0)
    combat.add_transition("Blades", "Exit")
    made.add_transition("Combat", "E", when="tired")
    made.add_transition("E", "Exit", when="not tired", duration=0)
    return made


def test_entry_branches_and_exit_leaves_in_no_time():
    animator = animate(nested(), count=3)
    animator.set("weapon", [0, 1, 2])
    animator.set("tired", True, where=2)
    fire(animator, "attack", 0.5)
    wanted = ["Combat/Punch", "Combat/Blades/Knife", "Combat/Blades/Sword"]
    assert animator.status().states.tolist() == wanted
    animator.step(0.75)
    assert animator.status().states.tolist() == ["A", "A", "E"]
    assert animator.status().times == approx(0.25)
    animator.set("tired", False)
    animator.step(0)
    assert animator.status().states[2] == "A"


def test_the_layers_entry_reads_parameters_set_before_the_first_step():
    made = controller("A", "B")
    made.add_bool("armed")
    made.add_transition("Entry", "B", when="armed")
    animator = animate(made, count=2)
    animator.set("armed", [False, True])
    assert animator.step(0.1).entered.names.tolist() == ["A", "B"]


def test_states_entered_and_left_are_reported():
    made = controller("A", "B", "C")
    made.add_transition("A", "B", exit_time=0.5, duration=0.25)
    made.add_transition("B", "C", exit_time=9)
    animator = animate(made)
    events = animator.step(1)
    assert [(each.name, each.offset) for each in events.entered] == [("A", 0), ("B", 0.5)]
    assert [(each.name, each.offset) for each in events.left] == [("A", 0.75)]
    animator.play("A")
    animator.play("C")
    events = animator.step(0.1)
    assert (events.left.names.tolist(), events.entered.names.tolist()) == (["B"], ["C"])


def test_play_crossfade_and_scrub_from_code():
    animator = animate(controller("A", "B", "ramp"), count=3)
    animator.play("ramp", [0.25, 0.5], where=[1, 2])
    animator.crossfade("B", 1.0, where=np.array([False, False, True]))
    animator.step(0.25)
    before = animator.snapshot()
    assert animator.scrub("ramp", 0.9).positions[0, 0] == approx(0.9)
    assert animator.snapshot() == before
    assert x_of(animator) == approx([0, 0.5, 0.75 * 0.75 + 0.25])
    assert animator.status().fades.tolist() == [0, 0, 0.25]


def test_a_loop_of_zero_length_transitions_cannot_hang_a_step():
    made = controller("A", "B")
    made.add_bool("on", True)
    made.add_transition("A", "B", when="on", duration=0)
    made.add_transition("B", "A", exit_time=0, duration=0)
    animator = animate(made)
    assert len(animator.step(1 / 60).entered) == 3


@pytest.mark.parametrize("dt", [1e9, 1e300, np.nan, np.inf, -1.0, "1"])
def test_a_bad_or_huge_step_raises_and_changes_nothing(dt):
    made = controller("A", "B")
    made.add_transition("A", "B", exit_time=1, interruption="next", duration=2)
    made.add_transition("B", "A", exit_time=1, interruption="next", duration=2)
    animator = animate(made, count=3000)
    animator.step(2.5)
    before = animator.snapshot()
    with pytest.raises(amble.AmbleError):
        animator.step(dt)
    assert animator.snapshot() == before


@pytest.mark.parametrize(
    ("name", "value", "where", "cause"),
    [
        ("speed", np.nan, None, "NaN"),
        ("speed", [1, np.inf, 1], None, "NaN or infinite"),
        ("speed", [1, 2], None, r"shape \(\) or \(3,\)"),
        ("speed", "fast", None, "numbers"),
        ("speed", 1, [3], "row 3 is out of range"),
        ("speed", 1, [True, False], "mask of shape"),
        ("sped", 1, None, "did you mean 'speed'"),
        ("n", 1.5, None, "whole numbers"),
        ("go", 2, None, "True or False"),
    ],
)
def test_a_bad_parameter_raises_and_changes_nothing(name, value, where, cause):
    made = controller("A", triggers="go")
    made.add_float("speed")
    made.add_int("n")
    animator = animate(made, count=3)
    before = animator.snapshot()
    with pytest.raises(amble.AmbleError, match=cause):
        animator.set(name, value, where)
    assert animator.snapshot() == before
