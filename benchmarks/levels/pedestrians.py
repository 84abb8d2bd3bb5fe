"""Pedestrians beside measurements of people, and RiMEA's tests.

`python -m benchmarks.levels.pedestrians` runs JuPedSim too, and draws the validation page's plots.
It needs `pip install jupedsim`, which is in no extra since it brings over a gigabyte of Qt and VTK.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Result
from tests.navigation import experiments as lab

DENSITIES, SEEDS = (0.5, 1, 1.5, 2, 2.5, 3), range(3)
PLOTS = Path(__file__).parents[2] / "docs" / "images" / "validation.png"


def _speeds(speed_at=lab.speed_at) -> list[float]:
    return [speed_at(density) for density in DENSITIES]


def _flows(flow_through=lab.flow_through) -> list[float]:
    return [np.mean([flow_through(width, seed) for seed in SEEDS]) for width in lab.SEYFRIED]


def _rimea() -> Iterator[Result]:
    yield Result("RiMEA 1: 40 m at 1.33 m/s", lab.rimea_1(), "s", 34, 26)
    speeds = [lab.rimea_4(density) for density in (0.5, 1, 2, 3, 4, 5, 6)]
    for density, speed in zip((0.5, 1, 2, 3, 4, 5, 6), speeds, strict=True):
        yield Result(f"RiMEA 4: {density} a square metre", speed, "m/s")
    yield Result("RiMEA 4: the most that speed rises with density", max(np.diff(speeds)), "m/s", 0)
    times, points = lab.rimea_6()
    clear = np.linalg.norm(np.maximum((points - (10, 2)) * (1, -1), 0), axis=1).min()
    yield Result("RiMEA 6: all are round the corner after", times.max(), "s", 60)
    yield Result("RiMEA 6: the nearest centre to a wall", clear, "m", at_least=0.15)
    given, walked = lab.rimea_7()
    yield Result("RiMEA 7: the worst speed's error", 100 * abs(walked / given - 1).max(), "%", 2)
    four, two = (lab.rimea_9(exits).max() for exits in (4, 2))
    yield Result("RiMEA 9: 1,000 leave by four doors", four, "s")
    yield Result("RiMEA 9: by two, against four", two / four, "x", 2.2, 1.7)
    first, second = lab.rimea_12()[1].max(axis=0)
    yield Result("RiMEA 12: the most who queue in the first room", first, "people", at_least=50)
    yield Result("RiMEA 12: in the second", second, "people", 5)
    door, stair = lab.rimea_13()[1].max(axis=0)
    yield Result("RiMEA 13: the most who queue at the door", door, "people", at_least=50)
    yield Result("RiMEA 13: at the foot of the stair", stair, "people", at_least=5)


def run() -> Iterator[Result]:
    for density, speed in zip(DENSITIES, _speeds(), strict=True):
        people = lab.weidmann(density)
        yield Result(f"{density} a square metre", speed, "m/s", people + 0.2, people - 0.2)
    for (width, people), flow in zip(lab.SEYFRIED.items(), _flows(), strict=True):
        yield Result(f"a neck of {width} m", flow, "people/s", 1.25 * people, 0.75 * people)
    for way, people in lab.STAIRS.items():
        yield Result(f"{way} a stair", lab.speed_on_stair(way), "m/s", people + 0.12, people - 0.12)
    yield Result("between two who pass", 100 * lab.passing_gap(), "cm", at_least=15)
    for density in (0.5, 1, 2):
        times, order = lab.counterflow(density)
        yield Result(f"counterflow at {density} a square metre: all through", times.max(), "s", 240)
        yield Result("  order of the lanes", order, "of 1")
    yield from _rimea()


def plot() -> None:
    import matplotlib.pyplot as plt

    from benchmarks.peers import jupedsim_peer as peer

    figure, (speed, flow, room) = plt.subplots(1, 3, figsize=(12, 3.4), layout="constrained")
    densities, widths = np.linspace(0.3, 3.3), list(lab.SEYFRIED)
    measured = np.array(list(lab.SEYFRIED.values()))
    people = lab.weidmann(densities)
    speed.plot(densities, people, "k", label="People (Weidmann), ± 0.2 m/s")
    speed.fill_between(densities, people - 0.2, people + 0.2, color="0.9")
    flow.plot(widths, measured, "k", label="People (Seyfried), ± 25%")
    flow.fill_between(widths, 0.75 * measured, 1.25 * measured, color="0.9")
    for name, model, style in (("amble", lab, "o-"), ("JuPedSim", peer, "s--")):
        speeds, flows = _speeds(model.speed_at), _flows(model.flow_through)
        print(name, np.round(speeds, 2), np.round(flows, 2))
        speed.plot(DENSITIES, speeds, style, label=name)
        flow.plot(widths, flows, style, label=name)
    for exits, colour in ((4, "C0"), (2, "C2")):
        room.plot(
            np.sort(lab.rimea_9(exits)), np.arange(1000)[::-1], colour, label=f"{exits} doors"
        )
    speed.set(title="A ring 2 m wide", xlabel="People a square metre", ylabel="m/s")
    flow.set(title="A neck", xlabel="Width, m", ylabel="People a second")
    room.set(title="RiMEA 9, in amble", xlabel="Seconds", ylabel="People in the room")
    for axes, corner in ((speed, "upper right"), (flow, "upper left"), (room, "upper right")):
        axes.set_ylim(0, 1.25 * axes.get_ylim()[1])
        axes.legend(frameon=False, loc=corner)
    figure.savefig(PLOTS, dpi=90)


if __name__ == "__main__":
    plot()
