"""Blurs a finished picture along its motion, and adds noise."""

from pathlib import Path

from amble.render.gpu.tables import Image
from amble.render.passes.work import Atlas, Work

_SHADER = Path(__file__).with_suffix(".wgsl")

_CELL = 16  # as in sensor.wgsl


def expose(
    work: Work, atlas: Atlas, sharp: Image, target: Image, *, blur: bool, smoothed: bool
) -> None:
    """Fills `target` from `sharp`, and with `blur` from `motion`. `smoothed` is anti-aliased."""
    work.commands.section("sensor")
    work.bind(sharp=sharp, picture=target)
    if blur:
        cells = atlas.resized((-(-atlas.size[0] // _CELL), -(-atlas.size[1] // _CELL)))
        work.bind(fastest=work.memory.image("fastest", cells.extent, "r32uint"))
        work.bind(smears=work.memory.image("smears", atlas.extent, "rgba16uint"))
        work.run(_SHADER, "measure", atlas.groups(), atlas.job, SMOOTHED=smoothed)
        work.run(_SHADER, "reduce", cells.groups(), atlas.job)
    work.run(_SHADER, "main", atlas.groups(), atlas.job, BLUR=blur)
