"""`amble demo`: people in a park, with nothing to download."""

import numpy as np

from amble.cli.showing import Fps, Frames, Output, Show, Size, Taa, parse_size, present
from amble.controller import Blend1D, Controller
from amble.geometry import quat_from_axis_angle
from amble.runtime import Animator
from amble.samples import park
from amble.support.arrays import Floats

_WALK, _RUN = 1.4, 4.0
_OUTFITS = [  # shell, shirt, dark
    ((0.80, 0.58, 0.44), (0.85, 0.20, 0.07), (0.035, 0.055, 0.09)),
    ((0.30, 0.16, 0.09), (0.92, 0.62, 0.06), (0.03, 0.03, 0.035)),
    ((0.62, 0.40, 0.25), (0.03, 0.42, 0.45), (0.11, 0.07, 0.045)),
    ((0.85, 0.66, 0.54), (0.08, 0.22, 0.70), (0.20, 0.13, 0.07)),
    ((0.42, 0.24, 0.14), (0.88, 0.87, 0.82), (0.04, 0.06, 0.14)),
    ((0.74, 0.52, 0.36), (0.62, 0.10, 0.28), (0.06, 0.06, 0.07)),
]
# Each lane's radius, the way round it goes, its top speed, and how many people it has.
_LANES = [
    (park.WALKING_LANES[0], -1, _WALK, 5),
    (park.WALKING_LANES[1], 1, _WALK, 6),
    (park.RUNNING_LANES[0], 1, _RUN, 6),
    (park.RUNNING_LANES[1], 1, _RUN, 7),
]


def demo(
    output: Output = None,
    frames: Frames = None,
    size: Size = "768x432",
    fps: Fps = 25.0,
    taa: Taa = False,
) -> None:
    """Watch generated characters walk and run."""
    pixels = parse_size(size)
    present(_show(), output, frames, pixels, fps, taa)


class _Laps:
    """People who go round the park. Runners drop to a walk on its far side."""

    def __init__(self) -> None:
        random = np.random.default_rng(5)
        counts = [lane[3] for lane in _LANES]
        self._radii, self._ways, self._top_speeds, _ = np.repeat(_LANES, counts, axis=0).T
        turns = [(np.arange(count) + random.uniform(0, 0.5, count)) / count for count in counts]
        self._angles = 2 * np.pi * np.concatenate(turns) + self._radii

        controller = Controller()
        controller.add_float("speed")
        controller.add_state("Move", Blend1D("speed", {0.0: "Idle", _WALK: "Walk", _RUN: "Run"}))
        self._wearers = np.array_split(random.permutation(len(self._angles)), len(_OUTFITS))
        self.animators = []
        for (shell, shirt, dark), rows in zip(_OUTFITS, self._wearers, strict=True):
            model = park.dressed(shell=shell, shirt=shirt, dark=dark)
            animator = Animator(model, controller, count=len(rows))
            animator.scales[:] = random.uniform(0.9, 1.08, len(rows))
            animator.seek(random.random(len(rows)))
            self.animators.append(animator)
        self.step(0.0)

    def _speeds(self) -> Floats:
        # Speed depends on place alone, so nobody catches up with the one ahead.
        effort = np.clip(1.1 + 1.3 * np.cos(self._angles), 0, 1)
        return np.asarray(_WALK + (self._top_speeds - _WALK) * effort)

    def step(self, seconds: float) -> None:
        speeds = self._speeds()
        self._angles += self._ways * speeds * seconds / self._radii
        outward = np.stack([np.sin(self._angles), 0 * speeds, np.cos(self._angles)], 1)
        headings = np.degrees(self._angles) + 90 * self._ways
        for animator, rows in zip(self.animators, self._wearers, strict=True):
            animator.positions[:] = outward[rows] * self._radii[rows, None]
            animator.rotations[:] = quat_from_axis_angle((0, 1, 0), headings[rows])
            # A smaller person takes more steps to keep up.
            animator.set("speed", speeds[rows] / animator.scales)
            animator.step(seconds)


def _show() -> Show:
    from amble.render import Environment, Placed
    from amble.render.window import Orbit

    random, count = np.random.default_rng(2), 46
    angles = np.radians(np.linspace(95, 265, count) + random.uniform(-2, 2, count))
    radii = 9.5 + np.arange(count) % 4 * 5.5 + random.uniform(0, 3, count)
    spots = np.stack([np.sin(angles), 0 * angles, np.cos(angles)], 1) * radii[:, None]
    autumn = random.random((count + 1, 1)) ** 3
    trees = Placed(
        park.tree(),
        np.vstack([(0, 0.18, 0), spots]),
        quat_from_axis_angle((0, 1, 0), random.uniform(0, 360, count + 1)),
        np.append(0.9, random.uniform(0.8, 1.35, count))[:, None] * np.ones(3),
        tint=1 + autumn * (1.9, 0.1, -0.3),
    )
    laps = _Laps()
    return Show(
        "demo",
        [*laps.animators, park.plaza(), trees],
        Environment(sun_direction=(0.66, -0.6, -0.45), ground_color=(0.25, 0.37, 0.12), scale=1.2),
        Orbit(np.array([0.0, 1.0, 1.2]), 11.8, pitch=11.5, fov=35.0),
        laps.step,
        seconds=3.2,
    )
