import shutil

import pytest

import amble
from amble.samples import mannequin, park
from amble.scene import (
    Actor,
    Animation,
    Camera,
    Hitboxes,
    NavBounds,
    Prefab,
    Primitive,
    Project,
    Scene,
)


@pytest.fixture(scope="session")
def yard_template(tmp_path_factory):
    root = tmp_path_factory.mktemp("yard")
    amble.save(mannequin(), root / "assets/hero.glb")
    amble.save(park.tree(), root / "assets/tree.glb")
    project = Project(root)
    project.manifests()
    crate = Scene(project, "assets/crate.prefab.json")
    crate.add(Actor("box", "Box", position=(0, 0.5, 0), primitive=Primitive()))
    crate.save()
    scene = Scene(project)
    scene.add(
        Actor("eye", "Eye", None, (0, 9, 12), (-36, 0, 0), camera=Camera()),
        Actor("floor", "Floor", position=(0, -0.1, 0), primitive=Primitive(size=(12, 0.2, 12))),
        Actor("wall", "Wall", position=(0, 1, -4), primitive=Primitive(size=(0.4, 2, 4))),
        Actor("crate", "Crate", position=(4.5, 0, -4.5), prefab=Prefab(crate.path)),
        Actor("bounds", "Bounds", position=(0, 4, 0), nav_bounds=NavBounds((14, 10, 14))),
    )
    looks = {"animation": Animation(clip="Walk"), "hitboxes": Hitboxes()}
    scene.place("assets/hero.glb", id="hero", name="Hero", position=(-4, 0, 4), **looks)
    scene.save()
    scene.navigation()[0].bake()
    return root


@pytest.fixture
def yard(yard_template, tmp_path):
    """The folder of a small project: a floor, a wall, a prefab, a character and a baked mesh."""
    return shutil.copytree(yard_template, tmp_path / "yard")


@pytest.fixture
def ui(edit, yard):
    return edit(yard)


@pytest.fixture
def saved(ui, yard):
    """Presses Ctrl+S, and reads the scene back from its file."""

    def read():
        ui.press("Ctrl+S")
        return Scene.load(yard / "main.scene.json")

    return read
