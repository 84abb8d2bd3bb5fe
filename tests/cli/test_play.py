"""`amble play` and `amble demo`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import amble
from amble.cli.steering import Keyboard
from amble.render import Renderer
from tests import corpus
from tests.rigs import chain, slide

SMALL = ("--size", "64x48")

pytestmark = pytest.mark.usefixtures("gpu")


@pytest.fixture
def frames(monkeypatch):
    """Every frame that a command draws, with its labels, as it would be with no display."""
    for variable in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(variable, raising=False)
    drawn = []

    def render_instead(renderer, subjects, camera, arrays):
        drawn.append(renderer.render(subjects, camera))
        for colors in arrays.values():
            colors[0] = drawn[-1].color

    monkeypatch.setattr(Renderer, "_start_picture", render_instead)
    return drawn


def moves():
    controller = amble.Controller()
    controller.add_float("speed")
    controller.add_bool("waving")
    controller.add_trigger("jump")
    controller.add_int("mood")
    controller.add_state("Move", amble.Blend1D("speed", {0.0: "Idle", 4.0: "Run"}))
    controller.add_state("Jump", "Jump", loop=False)
    controller.add_transition("Move", "Jump", when="jump")
    return controller


def assert_well_framed(frame, least=0.35):
    y, x = np.nonzero(frame.ids >= 0)
    height, width = frame.ids.shape
    assert 0 < y.min() <= y.max() < height - 1 and 0 < x.min() <= x.max() < width - 1
    assert max(np.ptp(y) / height, np.ptp(x) / width) > least


def test_with_no_display_one_loop_goes_to_a_gif(run, frames):
    status, printed = run("play", "hero.glb", *SMALL, "--fps", 10)
    assert status == 0
    assert "Playing Walk" in printed and str(Path("hero.gif").absolute()) in printed
    with PIL.Image.open("hero.gif") as gif:
        assert gif.n_frames == round(10 * amble.load("hero.glb").clips["Walk"].duration)
    assert frames[-1].motion.any()


@pytest.mark.parametrize("scale", [0.001, 1, 1000])
def test_any_scale_gives_the_same_picture(run, frames, scale):
    for each in (scale, 2):
        assert run("play", "hero.glb", "--scale", each, *SMALL, "-o", "a.png")[0] == 0
    assert_well_framed(frames[0], 0.7)
    assert np.abs(frames[0].color.astype(int) - frames[1].color).mean() < 0.5


def test_a_large_crowd_is_seen_from_its_front(run, frames):
    run("play", "hero.glb", "--count", 2500, *SMALL, "--evaluator", "host", "--taa", "-o", "a.png")
    assert frames[0].labels().boxes[:, 3].max() > 8


def test_a_crowd_is_all_in_view_and_out_of_step(run, frames):
    run("play", "hero.glb", "--clip", "2", "--count", 9, "--size", "128x96", "-o", "a.png")
    assert_well_framed(frames[0], 0.6)
    labels = frames[0].labels()
    assert labels.areas.all()
    assert len(np.unique(labels.positions[:, -1, 1].round(3))) == 9


@pytest.mark.parametrize(
    "name", ["fox.glb", "cmu_02_01_walk.bvh", "pab_arnaud_locomotion.glb", "cryptovoxels.vrm"]
)
def test_corpus_models_stay_framed_while_they_travel(run, frames, name):
    status, _ = run("play", corpus.path(f"models/{name}"), "--size", "128x96", "--fps", 3)
    assert status == 0 and len(frames) >= 2
    for frame in frames:
        assert_well_framed(frame)


def test_a_crowd_that_roams_keeps_its_ranks(run, frames):
    rig = chain(3, (0, 0.5, 0))
    amble.save(amble.Model(rig, [slide(rig, "Go", 0, 20)]), "stick.glb")
    run("play", "stick.glb", "--count", 4, "--fps", 3, "--size", "128x96")
    for frame in frames:
        assert len(np.unique(frame.ids)) == 5
        assert_well_framed(frame)


def test_a_controller_runs_with_its_settings(run, frames):
    moves().save("moves.json")
    arguments = ("play", "hero.glb", "--controller", "moves.json", "--frames", 5, *SMALL)
    for settings in ([], ["--set", "speed=4"], ["--set", "jump=true", "--set", "speed = 0"]):
        assert run(*arguments, *settings, "-o", "a.png")[0] == 0
    idle, running, jumping = (frame.labels().positions for frame in frames)
    assert np.abs(running - idle).max() > 0.1 and np.abs(jumping - idle).max() > 0.02


def test_a_controller_with_root_motion_is_followed(run, frames):
    rig = chain(3, (0, 0.5, 0))
    amble.save(amble.Model(rig, [slide(rig, "Go", 0, 5)]), "stick.glb")
    controller = amble.Controller()
    controller.add_state("Go", "Go")
    controller.save("go.json")
    run("play", "stick.glb", "--controller", "go.json", "--fps", 2, "--size", "128x96")
    assert frames[-1].camera.eye[0] - frames[0].camera.eye[0] > 10
    assert_well_framed(frames[-1])


@pytest.mark.parametrize("option", ["--skeleton", "--dual-quaternion", "--taa"])
def test_each_switch_changes_the_picture(run, frames, option):
    for extra in ([], [option]):
        run("play", "hero.glb", "--clip", "Run", "--size", "96x96", "-o", "a.png", *extra)
    assert (frames[0].color != frames[1].color).any()


def test_keys_change_parameters():
    animator = amble.Animator(amble.samples.mannequin(), moves(), count=2)
    keyboard = Keyboard(animator, moves())
    said = [keyboard.press(key) for key in ("ArrowUp", "ArrowUp", "ArrowLeft", " ", "1", "1", "p")]
    assert said[1:] == ["speed = 0.8", "mood = -1", "jump = 1", "waving = 1", "waving = 0", None]
    np.testing.assert_allclose(animator.get("speed"), 0.8)
    assert "Up / Down" in keyboard.describe().splitlines()[0]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--clip", "Wlak"], 1, "did you mean 'Walk'"),
        (["--size", "99999x10"], 1, "choose a smaller size"),
        (["-o", "a.avi"], 1, "end the name in"),
        (["--controller", "absent.json"], 1, "absent.json"),
        (["--controller", "moves.json", "--set", "sped=1"], 1, "did you mean 'speed'"),
        (["--controller", "moves.json", "--set", "speed=nan"], 1, "NaN"),
        (["--controller", "moves.json", "--set", "speed"], 2, "NAME=NUMBER"),
        (["--controller", "moves.json", "--clip", "Walk"], 2, "not both"),
        (["--set", "speed=1"], 2, "needs --controller"),
        (["--size", "big"], 2, "640x480"),
        (["--count", "0"], 2, "--count"),
        (["--fps", "nan"], 2, "fps"),
    ],
)
def test_bad_input(run, frames, arguments, status, message):
    moves().save("moves.json")
    found, printed = run("play", "hero.glb", *arguments)
    assert found == status and message in printed
    assert sorted(path.name for path in Path().iterdir()) == ["hero.glb", "moves.json"]


def test_the_demo_shows_people_on_the_move(run, frames):
    status, printed = run("demo", "--size", "128x72", "--frames", 2)
    assert status == 0 and "demo.gif" in printed and Path("demo.gif").exists()
    people = frames[1].ids >= 0
    assert len(np.unique(frames[1].ids[people])) > 10
    assert np.abs(frames[1].motion[people]).mean() > 0.1
    assert all(f"\n{stage} " in printed for stage in ("Level", "Bake", "Crowd", "Pose", "Draw"))


def test_the_demo_has_people_on_both_storeys_the_stairs_and_the_jump():
    from amble.cli import demo

    level = demo.square.square()
    people = demo.People(demo._bake_square(level), level, demo.townspeople(), 36)
    heights, jumped, turned = [], False, 0.0
    for _ in range(40):
        people.step(0.2)
        heights.append(people.crowd.positions[:, 1])
        jumped |= any("Jump" in each.status().states for each in people.animators)
    for animator in people.animators:
        neck = animator.evaluate().local_rotations[:, animator.model.skeleton.index("neck")]
        turned = max(turned, amble.geometry.quat_angle(neck).max())
    assert np.histogram(heights, [-0.1, 0.1, 2.8, 3.0])[0].min() > 50
    assert jumped and turned > 15


@pytest.mark.parametrize(
    ("model", "remark"), [("cryptovoxels.vrm", "retargeted"), ("fox.glb", "not humanoid")]
)
def test_the_demo_takes_a_users_files(run, frames, model, remark):
    files = "--model", corpus.path(f"models/{model}"), "--level", corpus.path("levels/bridge.obj")
    status, printed = run("demo", *files, "--count", 5, "--size", "320x180", "-o", "a.png")
    assert status == 0 and remark in printed
    assert len(np.unique(frames[0].ids)) > 3


def test_a_window_steps_its_subjects_by_default(display):
    program = """
import amble
from amble.render import Orbit, Renderer, Window
walker = amble.Animator(amble.samples.mannequin(), "Walk")
Window(Renderer(32, 32), walker, Orbit((0, 1, 0), 4)).run(frames=2)
assert walker.ticks >= 2
"""
    environment = display("320x240")
    subprocess.run([sys.executable, "-c", program], env=environment, check=True, timeout=120)


def test_a_window_takes_keys_and_the_mouse(run, display):
    from PIL import ImageGrab

    moves().save("moves.json")
    environment = display("320x240")

    def xdotool(words):
        subprocess.run(["xdotool", *words.split()], env=environment, check=True, timeout=60)

    def screen():
        # Waiting for the answer to a key gives the window time to draw.
        for expected in ("speed = 0.4", "speed = 0"):
            xdotool("key Up" if expected.endswith("4") else "key Down")
            next(line for line in player.stdout if line.strip() == expected)
        screen = ImageGrab.grab((0, 0, 160, 120), xdisplay=environment["DISPLAY"])
        return np.asarray(screen).astype(int)

    command = ["play", "hero.glb", "--controller", "moves.json", "--size", "160x120"]
    with subprocess.Popen(
        [sys.executable, "-m", "amble", *command, "--frames", "2000"],
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
    ) as player:
        try:
            xdotool("search --sync --onlyvisible --name hero windowmove 0 0 windowfocus --sync")
            xdotool("mousemove 80 20")
            level = next(each for each in (screen() for _ in range(50)) if each.any())
            xdotool("mousedown 1 mousemove 80 60 mouseup 1")
            # From above there is no sky, which is bluer than the ground.
            blueness = [level[2, 2, 2] - level[2, 2, 0]]
            while blueness[-1] > 0 and len(blueness) < 50:
                blueness.append(np.diff(screen()[2, 2, ::2])[0])
            assert blueness[0] > 0 > blueness[-1]
            xdotool("key Escape")
            assert player.wait(30) == 0
        finally:
            player.kill()
