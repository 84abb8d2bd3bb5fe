"""A small project for the animation windows: a hero, a door and a camera."""

from functools import cache

import amble
from amble import samples
from amble.scene import Actor, Animation, Camera, Light, Primitive

HERO = "assets/hero.glb"


@cache
def mannequin():
    return samples.mannequin()


def make_project(root, controller=None):
    """Returns the scene. With a controller, the hero runs it."""
    (root / "assets").mkdir(parents=True)
    amble.save(mannequin(), root / HERO)
    scene = amble.Scene(amble.Project(root))
    plays = Animation(clip="Idle")
    if controller is not None:
        controller.save(root / "assets/hero.controller.json")
        plays = Animation("assets/hero.controller.json")
    scene.place(HERO, id="hero", name="Hero", animation=plays)
    scene.add(
        Actor("door", "Door", position=(2, 1, 0), primitive=Primitive(size=(1, 2, 0.1))),
        Actor("camera", "Camera", position=(0, 1.5, 5), camera=Camera()),
        Actor("lamp", "Lamp", position=(0, 3, 1), light=Light("point", intensity=4)),
    )
    scene.save()
    return scene


def rich_controller():
    """One of everything."""
    c = amble.Controller()
    c.add_float("speed")
    c.add_float("turn")
    c.add_bool("armed")
    c.add_trigger("jump")
    strafe = amble.Blend2D("turn", "speed", {(0, 0): "Idle", (0, 1): "Walk", (1, 0): "Run"})
    c.add_state("Move", amble.Blend1D("speed", {0.0: "Idle", 1.4: "Walk", 4.0: strafe}))
    c.add_state("Wave", "Wave", speed="speed")
    air = c.add_machine("Air")
    air.add_state("Jump", "Jump", loop=False)
    air.add_transition("Jump", "Exit", exit_time=0.9)
    air.add_transition("Jump", "Wave", when="armed")
    c.add_transition("Move", "Air/Jump", when=["jump", "speed > 0.5"])
    c.add_transition("Any", "Wave", when="armed and speed < 0.1")
    c.add_transition("Wave", "Move", when="not armed")
    c.add_layer("Hurt", weight="turn", sync="Base", motions={"Air/Jump": "Idle", "Move": "Run"})
    return c
