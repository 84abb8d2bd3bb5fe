"""Every example runs with no arguments and no display, and says what it did."""

import runpy
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from tests import opengl
from tests.paths import ROOT

EXAMPLES = sorted((ROOT / "examples").rglob("*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example_runs(example, tmp_path, monkeypatch, capsys):
    if "import torch" in example.read_text():
        pytest.importorskip("torch")
    if "amble.people" in example.read_text() and not find_spec("anny"):
        pytest.skip("it needs the people extra")
    if "import pygfx" in example.read_text():
        opengl.rule_out("pygfx")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(example)])
    for variable in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(variable, raising=False)
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out.strip()


def test_the_game_is_won_and_rolls_back_in_the_middle_of_a_fight(monkeypatch):
    def unseen(self, path, subjects, camera, frames, fps, step):
        for _ in range(frames - 1):
            step(1 / fps)

    monkeypatch.setattr("amble.render.Renderer.__init__", lambda *_: None)
    monkeypatch.setattr("amble.render.Renderer.record", unseen)
    monkeypatch.setattr("amble.render.Window.obstacle", lambda: "this is a test")
    monkeypatch.setattr(sys, "argv", ["action_game.py", "--count", "30"])
    played = runpy.run_path(str(ROOT / "examples" / "action_game.py"))
    game, inputs, history = (played[name] for name in ("game", "inputs", "history"))
    last = game.snapshot()
    game.restore(history[0])
    assert game.ragdoll.fallen.any() and not game.ragdoll.resting.all()
    for each in inputs[-len(history) :]:
        game.tick(*each)
    assert game.snapshot() == last

    def in_the_keep(points):
        return (abs(points[:, 0]) < 4) & (points[:, 2] < -6)

    followed = in_the_keep(game.crowd.positions).sum()
    for _ in range(90):
        game.tick(np.array([0, 0, 1.0]), set())
    assert in_the_keep(game.mover.positions)[0] and game.mover.hit_wall[0]
    assert in_the_keep(game.crowd.positions).sum() == followed < 5
