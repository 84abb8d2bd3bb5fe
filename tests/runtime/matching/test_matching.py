"""States that match: what they choose, how they switch, and what works on top of them."""

import hashlib
import json
import os
import pickle
import subprocess
import sys

import jsonschema
import numpy as np
import pytest
from numpy.testing import assert_allclose

import amble
from amble import _native
from amble.controller import ControllerError, MatchWeights, Take
from amble.geometry import quat_angle, quat_rotate
from amble.runtime.core import core_of
from amble.runtime.state.snapshot import ENVELOPE
from amble.samples import mannequin
from tests.paths import ROOT
from tests.rigs import Y, turn
from tests.runtime.matching.footfalls import DT, RIG, glide, gliders, matching, steer

GAITS = ["Idle", "Walk", "Run"]
FEET = ["left", "right"]


def gliding(count=1, mode="apply", model=None, **options):
    model = model or gliders()
    return amble.Animator(
        model, matching(list(model.clips.names), feet=FEET, **options), count, mode
    )


def heights(animator):
    return animator.evaluate().positions[:, 0, 1]


def velocities(animator, after=3):
    animator.step(after)
    animator.step(DT)
    return animator.root_translations / DT


def test_each_speed_gets_the_loop_that_it_stretches_least_at_the_rate_that_meets_it():
    animator, speeds = gliding(7), [0, 0.1, 0.4, 1.5, 2.1, 5, 9]
    steer(animator, 0.0, speeds)
    assert_allclose(velocities(animator)[:, 2], [0, 0, 0.4, 1.5, 2.1, 5, 6], atol=1e-4)
    assert_allclose(heights(animator), [1.1, 1.1, 1, 1, 0.9, 0.9, 0.9], atol=1e-6)


def test_rates_bound_the_stretch_and_a_character_with_no_idle_halts():
    animator = gliding(3, model=amble.Model(RIG, [glide("slow", 1)]), rates=(0.5, 1.25))
    steer(animator, 0.0, [0, 0.8, 2])
    assert_allclose(velocities(animator)[:, 2], [0, 0.8, 1.25], atol=1e-4)


@pytest.mark.parametrize("response", [0.1, 0.4])
def test_the_speed_closes_on_the_wish_with_the_response(response):
    animator = gliding(model=amble.Model(RIG, [glide("slow", 1)]), response=response)
    steer(animator, 0.0, 1.5)
    for _ in range(12):
        animator.step(DT)
    assert animator.root_translations[0, 2] / DT == pytest.approx(1.5 * -np.expm1(-0.2 / response))


@pytest.mark.parametrize(("blend", "interval"), [(0.3, 0.1), (0.6, 0.25)])
def test_a_switch_comes_at_the_next_search_and_dies_away_along_a_cubic(blend, interval):
    # The old take is 0.5 higher at the switch, and rises 0.3 a second faster.
    clips = [glide("old", 0, 1.5 - 0.3 * interval, 0.3, 5), glide("new", 0, 1.0, seconds=5)]
    options = {"tags": {"go": ["new"]}, "blend": blend, "interval": interval}
    animator = gliding(model=amble.Model(RIG, clips), **options)
    animator.step(interval / 2)
    animator.set("go", True)
    animator.step(interval / 2)
    for u in np.arange(13) / 10:
        left = max(1 - u, 0) ** 2
        offset = 0.5 * left * (1 + 2 * u) + 0.3 * blend * u * left
        assert heights(animator)[0] == pytest.approx(1 + offset, abs=1e-5)
        animator.step(blend / 10)


def test_root_motion_is_kept_reported_or_applied_in_the_characters_own_frame_and_size():
    for mode, moves, reports in (("keep", 0, 0), ("extract", 0, 2), ("apply", 2, 2)):
        animator = gliding(1, mode)
        animator.rotations, animator.scales = turn(Y, 90), 2
        steer(animator, 2.0, 0.0)
        animator.step(5)
        before = animator.positions.copy()
        animator.step(1)
        assert_allclose(animator.positions - before, [(moves, 0, 0)], atol=1e-5)
        assert_allclose(animator.root_translations, [(reports, 0, 0)], atol=1e-5)
        assert_allclose(animator.evaluate().positions[0, 0], (0, 1, 0), atol=1e-5)


@pytest.mark.parametrize("turn_speed", [0, 60])
def test_steering_is_bounded_by_the_turn_speed(turn_speed):
    animator = gliding(turn_speed=turn_speed)
    steer(animator, 1.0, 0.0)
    animator.step(0.5)
    assert_allclose(animator.rotations[0], turn(Y, turn_speed / 2), atol=1e-6)


def test_characters_come_round_to_any_direction():
    angles = np.radians([0, 50, 120, 180, 260])
    animator, wanted = gliding(5), 1.2 * np.column_stack([np.sin(angles), np.cos(angles)])
    steer(animator, *wanted.T)
    assert_allclose(velocities(animator)[:, ::2], wanted, atol=1e-3)


def test_a_facing_of_its_own_makes_a_character_strafe():
    takes = ["Idle", "Walk", Take("Wave", velocity=(1, 0))]
    controller = matching(takes, mirror=True, facing=("look_x", "look_z"))
    animator = amble.Animator(mannequin(), controller, 3, "apply")
    animator.set("look_x", 1.0)
    steer(animator, [1, 0, 0], [0, 1, -1])
    assert_allclose(velocities(animator), [(1, 0, 0), (0, 0, 1), (0, 0, -1)], atol=0.01)
    assert_allclose(quat_rotate(animator.rotations, (0, 0, 1)), [(1, 0, 0)] * 3, atol=1e-3)


def test_the_velocity_may_come_from_any_parameters():
    controller = amble.Controller()
    controller.add_float("ahead", 2.5)
    controller.add_float("aside")
    match = amble.Match(["slow", "fast"], feet=FEET, velocity=("aside", "ahead"))
    controller.add_state("Move", match, speed=2)
    animator = amble.Animator(gliders(), controller, root_motion="apply")
    assert_allclose(velocities(animator), [(0, 0, 5)], atol=1e-4)


def test_weights_change_the_choice():
    animator = gliding(weights=MatchWeights(trajectory=0))
    steer(animator, 0.0, 3.0)
    assert not velocities(animator).any()


def test_a_tag_keeps_its_frames_for_when_it_is_true_and_then_allows_no_others():
    animator = gliding(2, tags={"sprint": ["fast"]})
    steer(animator, 0.0, [3, 1])
    animator.set("sprint", [False, True])
    animator.step(2)
    assert_allclose(heights(animator), [1, 0.9], atol=1e-6)


def test_events_fire_for_each_crossing_however_long_the_step():
    model = amble.Model(RIG, [glide("slow", 1, events=[(0.25, "step")])])
    for steps in (1, 90):
        animator = gliding(1, "keep", model)
        steer(animator, 0.0, 2.0)
        dt = 1.5 / steps
        times = [i * dt + event.offset for i in range(steps) for event in animator.step(dt)]
        assert_allclose(times, [0.125, 0.625, 1.125], atol=1e-6)


def player(count):
    """Matching under a layer, between fades, and in a synced layer of its own."""
    controller = matching(GAITS, "wave", mirror=True)
    controller.add_trigger("jump")
    controller.add_state("Jump", "Jump", loop=False)
    controller.add_transition("Any", "Jump", when="jump", duration=0.15, reenter=True)
    controller.add_transition("Jump", "Move", exit_time=0.3, duration=0.3)
    motions = {"Move": amble.Match(["Idle", "Run"])}
    controller.add_layer("Head", amble.Mask.below("neck"), sync="Base", motions=motions)
    arm = controller.add_layer("Arm", amble.Mask.below("shoulder.r"))
    arm.add_state("Free")
    arm.add_state("Wave", "Wave")
    arm.add_transition("Free", "Wave", when="wave")
    return amble.Animator(mannequin(), controller, count, "apply")


def play(animator, ticks, rows=slice(None)):
    """Inputs that depend on the tick and the row alone. Returns a digest of what followed."""
    digest = hashlib.sha256()
    for _ in range(ticks):
        rng = np.random.default_rng(animator.ticks // 4)
        x, z, jump, fade = rng.normal(0, 2, (4, 1100))[:, rows][:, : animator.count]
        steer(animator, x, z)
        if animator.ticks % 4 == 0:
            animator.set("jump", jump > 3)
            animator.crossfade("Move", 0.25, where=fade > 2)
        digest.update(animator.step(0.045).characters.tobytes())
    digest.update(animator.evaluate().palette.tobytes() + animator.snapshot())
    return digest.hexdigest()


def test_a_replay_is_byte_equal_in_other_processes_at_any_thread_count():
    animator = player(1100)
    play(animator, 10)
    copy, saved, wanted = pickle.dumps(animator), animator.snapshot(), play(animator, 9)
    animator.restore(saved)
    assert play(animator, 9) == wanted
    code = f"import pickle, sys, {__name__} as t; print(t.play(pickle.load(sys.stdin.buffer), 9))"
    for level, threads in (("sse2", "1"), ("avx2", "2")):
        printed = subprocess.check_output(
            [sys.executable, "-c", code],
            input=copy,
            cwd=ROOT,
            env=os.environ | {"AMBLE_SIMD": level, "AMBLE_THREADS": threads},
        )
        assert printed.decode().strip() == wanted


def test_a_character_equals_itself_alone_and_copy_reset_and_spawn_cover_its_memory():
    batch, alone = player(6), player(1)
    fresh = alone.evaluate().palette[0]
    play(batch, 30), play(alone, 30, [4])
    batch.copy_state(4, where=[0])
    batch.reset(where=[1])
    batch.spawn()
    assert (batch.evaluate().palette[[1, 6]] == fresh).all()
    batch.step(0.25), alone.step(0.25)
    assert (batch.evaluate().palette[[0, 4]] == alone.evaluate().palette[0]).all()
    assert (batch.positions[[0, 4]] == alone.positions[0]).all()


def test_a_fade_that_freezes_a_switch_makes_no_jump_and_restores():
    animator = player(40)
    for _ in range(25):
        play(animator, 1)
        before = animator.evaluate().positions
        animator.crossfade("Move", 0.3, where=slice(animator.ticks % 5, None, 5))
        assert_allclose(animator.evaluate().positions, before, atol=1e-4)
        animator.restore(animator.snapshot())


def test_a_fade_starts_on_the_frame_that_follows_the_pose():
    controller = matching(["Idle", "Walk"])
    controller.add_state("Plain", "Walk")
    animator, phases = amble.Animator(mannequin(), controller, 3), [0.1, 0.4, 0.8]
    steer(animator, 0.0, 1.4)
    animator.play("Plain", phases)
    animator.crossfade("Move", 0.2)
    animator.step(0.5)
    wanted = [mannequin().pose("Walk", (phase + 0.5) % 1).positions for phase in phases]
    assert_allclose(animator.evaluate().positions, wanted, atol=0.01)


def test_seek_and_scrub_go_to_a_phase_of_the_take():
    animator = amble.Animator(mannequin(), matching(["Walk"]), 2)
    assert not len(animator.seek([0.25, 7.5], events=True))
    wanted = [mannequin().pose("Walk", time).positions for time in (0.25, 0.5)]
    assert_allclose(animator.evaluate().positions, wanted, atol=1e-5)
    assert_allclose(animator.scrub("Move", 0.5).positions, wanted[1], atol=1e-5)


def test_layers_and_modifiers_work_on_top():
    plain, dressed = player(1), player(1)
    dressed.set("wave", True)
    reach = dressed.add(amble.TwoBoneIK("upperarm.l", "lowerarm.l", "hand.l"))
    for animator in (plain, dressed):
        steer(animator, 1.0, 1.0)
        animator.step(1)
    index, below = mannequin().skeleton.index, plain.evaluate()
    reach.target = target = below.world_positions[0, index("upperarm.l")] + (0.2, 0, 0.2)
    above, arm = dressed.evaluate(), index("lowerarm.r")
    assert_allclose(above.world_positions[0, index("hand.l")], target, atol=1e-4)
    assert_allclose(
        above.positions[0, index("foot.l")], below.positions[0, index("foot.l")], atol=1e-6
    )
    waving = mannequin().clips["Wave"].sample([1.0]).rotations[0, arm]
    assert quat_angle(above.local_rotations[0, arm], waving) < 0.1


def test_an_override_builds_the_database_again_and_keeps_the_state():
    animator = gliding()
    steer(animator, 0.0, 1.0)
    animator.step(2)
    animator.override({"slow": glide("limp", 1, 0.7)})
    assert heights(animator)[0] == pytest.approx(0.7)


def test_the_device_evaluator_plays_switches_too(gpu):
    from amble.render import DeviceEvaluator

    animator = player(20)
    play(animator, 14)
    assert_allclose(
        DeviceEvaluator().evaluate(animator).palette, animator.evaluate().palette, atol=1e-4
    )


def test_wild_inputs_give_finite_poses_quickly():
    animator = gliding(4)
    animator.scales = [1, 1e-200, -1, 1e30]
    for x, dt in ((1e30, 0.1), (-1e30, 1e-12), (1e-300, 0.3), (2.0, 1e9), (0.0, 0.0)):
        steer(animator, x, -x)
        animator.step(dt)
        assert np.isfinite(animator.evaluate().positions).all()
        animator.restore(animator.snapshot())


def test_a_damaged_memory_is_refused_or_plays():
    animator, rng, refused = player(2), np.random.default_rng(0), 0
    play(animator, 6)
    saved = ENVELOPE.open(animator.snapshot())
    for _ in range(600):
        body = bytearray(saved)
        body[rng.integers(len(body))] = rng.choice([1, 64, 127, 255])
        try:
            animator.restore(ENVELOPE.seal(bytes(body)))
            animator.evaluate()
            animator.step(0.2)
        except amble.AmbleError as error:
            assert "internal" not in str(error)
            refused += 1
    assert refused > 30


def test_a_frozen_layer_that_starts_anew_does_not_trust_its_memory():
    animator, frozen_and_unstarted = player(2), 4 | 8
    state = core_of(animator).state
    state["layers"]["current"]["flags"] = frozen_and_unstarted
    state["parameters"][:, -_native.MATCH_CELLS * 2 :].view(np.int64)[:, 0] = 256  # the take
    animator.restore(animator.snapshot())
    animator.step(0.2)
    assert np.isfinite(animator.evaluate().positions).all()


def test_it_is_saved_with_the_controller():
    takes, weights = ["Idle", Take("Walk", 0.1, 0.9, True, (0, 1))], MatchWeights(facing=2)
    made = matching(
        takes, tags={"t": [("Idle", 0, 1)]}, weights=weights, facing=("a", "b"), blend=0.5
    )
    jsonschema.validate(json.loads(made.to_json()), amble.Controller.json_schema())
    assert amble.Controller.from_json(made.to_json()) == made


def test_every_fault_is_reported_at_once():
    controller, match = amble.Controller(), amble.Match(["Walk"])
    controller.add_float("velocity_x")
    bad = amble.Match(["Wlak"], tags={"low": []}, blend=0, response=-1, rates=(2, 1))
    controller.add_state("Bad", bad, mirror=True)
    controller.add_state("Nested", amble.Blend1D("velocity_x", {0: match}))
    with pytest.raises(ControllerError) as raised:
        amble.Animator(mannequin(), controller)
    for cause in (
        "'Wlak'",
        "'velocity_z'",
        "'low'",
        "blend",
        "response",
        "rates",
        "mirrored",
        "inside",
    ):
        assert cause in str(raised.value)
