"""`amble edit` in a real window, on a virtual display."""

import json
import subprocess
import sys
import time

from amble.scene import Scene
from tests import corpus
from tests.editor.scene import dungeon_run
from tests.paths import ROOT


def test_a_knight_is_equipped_and_crosses_the_dungeon_the_same_after_a_save(display, tmp_path):
    for each in dungeon_run.FILES:
        corpus.path(each)
    command = [sys.executable, "-m", dungeon_run.__name__, tmp_path]
    done = subprocess.run(
        command, env=display("1500x920"), cwd=ROOT, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr


def test_takes_real_input_and_saves(yard, launch, display, tmp_path):
    env = display("640x480")
    editor = launch(sys.executable, "-m", "amble", "edit", yard, env=env, stderr=subprocess.PIPE)

    def xdotool(*arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60).stdout

    def titled(pattern):
        deadline = time.monotonic() + 60
        while not (found := xdotool("search", "--onlyvisible", "--name", pattern)):
            assert editor.poll() is None, editor.stderr.read()
            assert time.monotonic() < deadline, f"no window is titled {pattern}"
            time.sleep(0.1)
        return found.split()[0]

    window = titled(r"^main.scene.json - yard")
    # The Hierarchy's third row is the wall.
    xdotool("windowfocus", "--sync", window, "mousemove", "--window", window, 60, 145, "click", 1)
    xdotool("key", "ctrl+d")
    titled(r"^main.scene.json\* - yard")
    xdotool("key", "ctrl+s")
    titled(r"^main.scene.json - yard")
    xdotool("key", "ctrl+q")

    assert editor.wait(120) == 0 and editor.stderr.read() == ""
    assert Scene.load(yard / "main.scene.json").actors[-1].name == "Wall 2"
    assert json.loads((tmp_path / "amble/editor.json").read_text())["size"] == [640, 480]
