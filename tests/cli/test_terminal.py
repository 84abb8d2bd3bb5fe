"""Every command in a terminal: names stay text, and Ctrl-C is quiet."""

import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import amble
from amble.cli import main
from amble.samples import mannequin

HOSTILE = "../../up\x1b]0;title\x07\x9b2J\u202e[bold]\namble: error: forged"


@pytest.mark.parametrize(
    "line",
    [
        "info odd.glb",
        "convert odd.glb out/a.amble --compress",
        "convert odd.glb out/a.bvh",
        "convert odd.glb -o out",
        "convert odd.glb out/a.glb --clip absent",
        "retarget odd.glb --onto hero.glb -o out/a.glb",
        "retarget odd.glb --onto hero.glb -o out",
        "play odd.glb --size 16x16 -o out/a.png",
    ],
)
def test_names_stay_text(run, line, request):
    if line.startswith("play"):
        request.getfixturevalue("gpu")
    hero = mannequin()
    pose = amble.motion.trim(hero.clips["Walk"], 0, 0.05)
    amble.save(hero.replace(clips={HOSTILE: pose, HOSTILE + "2": pose}), "odd.glb")
    said = run(*line.split())[1]
    assert said.replace("\n", "").isprintable()
    assert "\namble: error: forged" not in said
    assert {each.name for each in Path().iterdir()} <= {"hero.glb", "odd.glb", "out"}


def test_a_name_that_the_terminal_cannot_show(tmp_path, monkeypatch):
    amble.save(amble.Skeleton(["頭"], [-1], [(0, 0, 0)]), tmp_path / "a.glb")
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit, match="0"):
        main(["info", str(tmp_path / "a.glb")])
    terminal.flush()
    assert rb"\u982d" in terminal.buffer.getvalue()


def interrupted(tmp_path, module, mark, *line):
    """The status and output of a command whose group gets Ctrl-C while `module` is imported.

    Only a process with `mark` in its arguments stops there.
    """
    (tmp_path / "sitecustomize.py").write_text(f"""
import os, signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)
def hook(event, details):
    if event == "import" and details[0] == {module!r} and {mark!r} in sys.orig_argv:
        open("reached", "w").close()
        time.sleep(30)
sys.addaudithook(hook)
""")
    process = subprocess.Popen(
        [sys.executable, "-m", "amble", *line],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    while not (tmp_path / "reached").exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGINT)
    said = process.communicate(timeout=20)[0]
    return process.returncode, said


def test_ctrl_c_while_the_commands_load(tmp_path):
    assert interrupted(tmp_path, "numpy", "demo", "demo") == (-signal.SIGINT, "")


def test_ctrl_c_while_a_worker_starts(tmp_path):
    amble.save(amble.Skeleton(["a"], [-1], [(0, 0, 0)]), tmp_path / "a.bvh")
    line = ["convert", "a.bvh", "-o", "out", "--jobs", "2"]
    assert interrupted(tmp_path, "multiprocessing", "--multiprocessing-fork", *line) == (130, "")
    assert not (tmp_path / "out").exists()
