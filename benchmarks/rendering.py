"""What a frame asks of Python as a crowd grows, and what a video asks of memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np

import amble
from amble.samples import mannequin
from benchmarks.harness import Result, best_times

FEW, MANY = 100, 1000

RECORD = """
import resource, sys
import amble
from amble.render import Camera, Renderer
from amble.samples import mannequin
runner, camera = amble.Animator(mannequin(), "Run"), Camera.orbit((0, 1, 0), 3)
Renderer(320, 240).record(sys.argv[1], runner, camera, int(sys.argv[2]))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


class Scene:
    """A crowd that is all in view."""

    def __init__(self, count: int) -> None:
        from amble.render import Camera, Renderer

        self.animator = amble.Animator(mannequin(), "Walk", count)
        self.animator.positions[:, ::2] = np.random.default_rng(0).uniform(-5, 5, (count, 2))
        self.renderer, self.camera = Renderer(64, 48, taa=True), Camera.orbit((0, 1, 0), 20)
        for _ in range(2):
            self.frame()

    def frame(self) -> None:
        """Everything up to the moment at which the device takes over."""
        with mock.patch.object(self.renderer.device.queue, "submit", self._submit_nothing):
            self.renderer.draw(self.animator, self.camera)

    def _submit_nothing(self, _commands: object) -> None:
        queue = self.renderer.device.queue
        type(queue).submit(queue, [])

    def calls(self) -> list[str]:
        """The name of each function that a frame calls from Python."""
        names = []

        def note(frame, event, function):
            if event in ("call", "c_call"):
                names.append(frame.f_code.co_name if event == "call" else function.__name__)

        sys.setprofile(note)
        self.frame()
        sys.setprofile(None)
        return names


def peak_memory(name: str, frames: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", RECORD, Path(folder, name), str(frames)]
        return int(subprocess.run(command, check=True, capture_output=True).stdout)


def run() -> Iterator[Result]:
    few, many = Scene(FEW), Scene(MANY)
    calls = few.calls(), many.calls()
    draws = [
        sum(name in ("draw_indexed", "dispatch_workgroups") for name in each) for each in calls
    ]
    yield Result(f"mesh draws and dispatches, {FEW} characters", draws[0], "a frame")
    yield Result(f"mesh draws and dispatches, {MANY} characters", draws[1], "a frame", draws[0])
    ratio = len(calls[1]) / len(calls[0])
    yield Result(f"Python calls a frame, {MANY} characters over {FEW}", ratio, "x", at_most=1)

    small, large = best_times(few.frame, many.frame, clock=time.thread_time)
    yield Result(f"host time, {FEW} characters", 1e3 * small, "ms a frame")
    yield Result(f"host time, {MANY} characters", 1e3 * large, "ms a frame")
    yield Result("host time for one more character", 1e6 * (large - small) / (MANY - FEW), "us")

    for name in ("video.gif", "video.mp4"):
        # The first run fills the driver's shader cache, which takes memory of its own.
        _, short, long = (peak_memory(name, frames) for frames in (1, 40, 400))
        yield Result(f"peak memory of {name}, 400 frames over 40", long / short, "x", at_most=1.02)
