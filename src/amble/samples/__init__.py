"""A character that needs no download."""

from functools import cache
from pathlib import Path

from amble.assets import Model

__all__ = ["mannequin"]


@cache
def mannequin() -> Model:
    """A skinned, 1.75 m figure that rests in a T-pose and faces +Z.

    Idle, Walk (1.4 m/s) and Run (4 m/s) loop in place, with "step" events and "left" and "right"
    sync markers. Jump and Wave play once. Its morph targets are jawOpen, eyeBlinkLeft and
    eyeBlinkRight. It is generated, written as a GLB and read back, once in each process.
    """
    from amble.formats import gltf
    from amble.formats.source import Source
    from amble.samples import actions, body, gaits, rig

    clips = [actions.idle(), gaits.walk(), gaits.run(), actions.jump(), actions.wave()]
    made = Model(rig.SKELETON, clips, parts=[body.part()], skins=[rig.SKIN])
    return gltf.decode(gltf.to_glb(made), Source(Path("mannequin.glb")))
