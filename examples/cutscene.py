"""Build a scene in code, direct it with a sequence, and film it.

    python examples/cutscene.py [FRAMES]

With 100 frames, cutscene.gif has all four seconds at full speed.
"""

import sys
from pathlib import Path

import amble
from amble.motion import Curve, Key
from amble.render import Environment, Renderer
from amble.samples import mannequin
from amble.scene import (
    IK,
    Actor,
    Camera,
    CameraTrack,
    ClipTrack,
    FloatTrack,
    Light,
    Look,
    Primitive,
    Sequence,
    Shot,
    Strip,
    TransformTrack,
)

frames = int(sys.argv[1]) if len(sys.argv) > 1 else 4
amble.save(mannequin(), Path("cutscene/assets/person.glb"))
scene = amble.Scene(amble.Project("cutscene"))
spot = Light("spot", (1, 0.85, 0.6), intensity=0, inner_angle=14, outer_angle=22)
scene.add(
    Actor("stage", position=(0, -0.1, 0), primitive=Primitive("cylinder", (9, 0.2, 9))),
    Actor("spot", position=(0, 5, 2.5), rotation=(-60, 0, 0), light=spot),
    Actor("wide", position=(-1, 2, 7), rotation=(-9, 0, 0), camera=Camera(35)),
    Actor("close", position=(1.2, 1.5, 3.4), rotation=(-6, 19, 0), camera=Camera(35)),
)
# With a clip and a skin, it can only become a skinned actor.
scene.place("assets/person.glb", id="star", ik=IK(looks=(Look("head", "close", weight=0.6),)))
scene.save()

walk_on = Curve([Key(0, (-2.8, 0, 0)), Key(2, (0, 0, 0))])
turn = Curve([Key(1.6, (0, 90, 0), "cubic"), Key(2.3, (0, 10, 0))])
sequence = Sequence(
    [
        ClipTrack("star", [Strip("Walk", 0, 2.2), Strip("Wave", 1.7, 2.3)]),
        TransformTrack("star", walk_on, turn),
        FloatTrack("light.intensity", Curve([Key(1.5, 0), Key(2, 90)]), "spot"),
        CameraTrack([Shot(0, "wide"), Shot(1.8, "close", blend=1.2)]),
    ],
    scene=scene.path,
)
sequence.save("cutscene/entrance.sequence.json")

player = amble.Sequencer(scene, sequence)
dusk = Environment(
    sun_intensity=0.8, sky_color=(0.04, 0.06, 0.22), horizon_color=(0.55, 0.27, 0.2), ground=-0.2
)
renderer = Renderer(320, 180, supersample=2, environment=dusk)
renderer.record("cutscene.gif", player, None, frames, fps=frames / player.duration)
print(f"Wrote cutscene.gif, {player.duration:g} s long, and the project in cutscene/")
