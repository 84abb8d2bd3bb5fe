"""OpenGL is all that many machines have, and it allows less than Vulkan does."""

import os
import subprocess
import sys

import numpy as np

import amble
from amble.assets import Material
from amble.render import Camera, Lines, Placed, Renderer, Sensor
from tests import corpus
from tests.paths import ROOT
from tests.render.scenes import rigid, square

PROGRAM = """
import sys, numpy
from amble.render import RenderError
from amble.render.gpu.device import shared_gpu
from tests.render.test_opengl import through_every_pass
try:
    assert shared_gpu().backend == "OpenGL"
except RenderError:
    sys.exit()
numpy.savez(sys.argv[1], **through_every_pass())
"""


def through_every_pass():
    runners = amble.Animator(amble.samples.mannequin(), "Run", count=70)
    runners.positions[:, 2] = -np.arange(70)
    glass = rigid(square(material=Material(base_color=(1, 0, 0, 0.5), alpha_mode="blend")))
    subjects = [runners, Placed(glass, (0.5, 1, 1)), Lines([[(-1, 0.2, 1), (1, 0.2, 1)]])]
    renderer = Renderer(96, 96, taa=True, sensor=Sensor(shutter=1, read_noise=0.01))
    for _ in range(2):
        runners.step(0.05)
        frame = renderer.render(subjects, Camera.look_at((1.5, 1.3, 2.5), (0, 1, 0)))
    return {name: getattr(frame, name) for name in ("color", "ids", "depth", "normals", "motion")}


def test_opengl_draws_what_the_usual_adapter_does(tmp_path):
    file, forced = tmp_path / "frame.npz", os.environ | {"WGPU_BACKEND_TYPE": "OpenGL"}
    command = [sys.executable, "-c", PROGRAM, file]
    subprocess.run(command, cwd=ROOT, env=forced, check=True, timeout=300)
    if not file.exists():
        corpus.unavailable("there is no OpenGL adapter")
    expected = through_every_pass()
    assert (expected["ids"] >= 0).mean() > 0.05
    with np.load(file) as drawn:
        for name, image in expected.items():
            alike = np.isclose(drawn[name], image, atol=4 if name == "color" else 0.01)
            assert alike.mean() > 0.99, name
