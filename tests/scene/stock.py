"""Small projects whose behaviour can be worked out by hand."""

import json

import amble
from amble.assets import Mesh, Part
from amble.scene import validate
from tests.rigs import chain, slide

SLIDER, CRATE, MOVE = "assets/slider.glb", "assets/crate.glb", "assets/move.controller.json"
DOWN = (0, -1, 0)


def tile(height=0.0):
    """A square of side 1 that faces up."""
    corners = [(x, height, z) for x in (-0.5, 0.5) for z in (-0.5, 0.5)]
    return Mesh(corners, [(0, 1, 2), (2, 1, 3)])


def crate(lid=1.0):
    """A static model: a "base" at height 0, and a "lid"."""
    rig = amble.Skeleton(["base", "lid"], [-1, -1], [(0, 0, 0)] * 2)
    return amble.Model(rig, parts=[Part("base", 0, [tile()]), Part("lid", 1, [tile(lid)])])


def slider():
    """One joint, whose X is 10 in "ten" and 20 in "twenty", and the time in "ramp"."""
    rig = chain()
    clips = [
        slide(rig, "ten", 10),
        slide(rig, "twenty", 20),
        slide(rig, "ramp", 0, 2, seconds=2, events=[(0.5, "tick")]),
    ]
    return amble.Model(rig, parts=[Part("j0", 0, [tile()])], clips=clips)


def stocked(folder):
    """A project with those models, and a controller that puts X at 10 + 10 * "mix"."""
    amble.save(slider(), folder / SLIDER)
    amble.save(crate(), folder / CRATE)
    controller = amble.Controller()
    controller.add_float("mix")
    controller.add_trigger("go")
    controller.add_state("Hold", amble.Blend1D("mix", {0.0: "ten", 1.0: "twenty"}))
    controller.add_state("Go", "ramp", loop=False)
    controller.add_transition("Hold", "Go", when="go", duration=0)
    controller.save(folder / MOVE)
    return amble.Project(folder)


def typed(project, *actors, path="main.scene.json", **fields):
    """Write a scene as a person would, and give its path."""
    tree = {"format": "amble.scene", "version": 3, "actors": list(actors)} | fields
    (project.root / path).write_text(json.dumps(tree))
    return project.root / path


def faults(target):
    """The code and the actor of each finding of a scene or a path."""
    findings = target.validate() if isinstance(target, amble.Scene) else validate(target)
    return [(each.code, each.actor) for each in findings]


def pose_of(world, actor):
    """An actor's pose, as displayed."""
    animator, row = world.character(actor)
    return next(each.poses[row] for each in world.present().figures if each.animator is animator)


def x_of(world, actor):
    return float(pose_of(world, actor).positions[0, 0])


def place_of(world, actor):
    return world.matrices[world.index(actor), :3, 3]


def height_at(world, x, z):
    """Where a ray from above lands, or None."""
    hits = world.cast((x, 100, z), DOWN)
    return float(hits.points[0, 1]) if hits.hit[0] else None
