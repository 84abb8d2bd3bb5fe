"""Run where amble has no extras: it loads, animates, bakes and validates."""

import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import amble


def command(*arguments: object) -> subprocess.CompletedProcess[str]:
    line = [sys.executable, "-m", "amble", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False)


assert not any(map(importlib.util.find_spec, ("wgpu", "imgui_bundle", "glfw", "av")))
assert Path(amble.__file__).with_name("py.typed").exists()
with tempfile.TemporaryDirectory() as folder:
    project = Path(folder, "game")
    for line in (("new", project), ("nav", "bake", project), ("validate", project)):
        done = command(*line)
        assert done.returncode == 0, done.stdout + done.stderr
    animator = amble.Animator(amble.load(project / "assets" / "mannequin.glb"), "Run", count=9)
    before = animator.evaluate().positions
    animator.step(0.2)
    assert abs(animator.evaluate().positions - before).max() > 0.1
    world = amble.World(project / "main.scene.json")
    world.step(0.5)
    assert np.isfinite(world.matrices).all()
    drawn = command("play", project / "assets" / "mannequin.glb", "-o", project / "a.png")
    assert drawn.returncode == 1 and "[render]" in drawn.stderr, drawn.stderr
print(f"The core works alone, from {Path(amble.__file__).parent}")
