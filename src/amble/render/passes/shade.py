"""Colours what the visibility buffer holds."""

from pathlib import Path
from typing import Any

from amble.render.gpu.tables import Image
from amble.render.inputs.lighting import LightingFeatures
from amble.render.passes.shadows import MAPS
from amble.render.passes.work import Atlas, Work
from amble.render.resources.sky import Skies

_SHADER = Path(__file__).with_suffix(".wgsl")

# On a software adapter, which has few lanes to keep busy, and is slow to start each.
_SAMPLES_A_LANE = 64
# Job fields that other passes leave, when they have run.
_UNUSED = dict.fromkeys(
    ("coarse_atlas", "stride", "shadow_atlas", "shadow_columns", "resolution"), 1
)


def shade(work: Work, atlas: Atlas, lighting: LightingFeatures, target: Image, **job: Any) -> None:
    """Fills `target` with the mean of each pixel's samples, which `atlas` counts."""
    work.commands.section("shade")
    work.bind(shaded=target)
    side, run = job["samples"], 1
    # Mesa's software adapter ends a lane's loops after 65,535 rounds, which these could reach.
    long_loops = lighting.lamps or work.scene.features & {"BLENDS", "MORPHS"}
    if work.gpu.software and not long_loops:
        run = max(_SAMPLES_A_LANE // max(side, 2) ** 2, 1)
    if lighting.sky is not None:
        work.bind(**work.gpu.shared(Skies).get(lighting.sky))
    work.run(
        _SHADER,
        "main",
        atlas.groups(8 * side, 8 * run * side),
        _UNUSED | work.job | atlas.job | job,
        MAPS=MAPS,
        SIDE=side,
        RUN=run,
        SHARING=1 < side <= 5 and "BLENDS" not in work.scene.features,
        SHADOWS=lighting.shadows,
        AMBIENT_OCCLUSION=lighting.ambient_occlusion,
        BACKDROP=lighting.backdrop,
        GROUND_TEXTURE=lighting.ground_texture,
        LAMPS=lighting.lamps,
        SKY_IMAGE=lighting.sky is not None,
        **work.skinning,
        **work.features("LOOKS", "TOON", "COLOR_MAPS", "OTHER_MAPS", "BLENDS"),
    )
