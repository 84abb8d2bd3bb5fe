"""The slips that newcomers make either work, or raise an error that names the fix."""

from importlib.metadata import version

import numpy as np
import pytest

import amble
from amble.cli.app import run
from amble.scene import Actor, Sequence, new_project, validate

FLOOR = [(-6, 0, -6), (-6, 0, 6), (6, 0, 6), (6, 0, -6)], [(0, 1, 2), (0, 2, 3)]


@pytest.fixture(scope="module")
def hero():
    return amble.samples.mannequin()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return new_project(tmp_path_factory.mktemp("slips") / "game")


SLIPS = {
    "amble.load": lambda hero: amble.Animator("hero.glb"),
    r"Animator\(\*pair\)": lambda hero: amble.Animator((hero, amble.Controller())),
    "Controller.load opens": lambda hero: amble.Animator(hero, "moves.json"),
    "add_state takes a blend": lambda hero: amble.Animator(hero, amble.Blend1D("x", {0: "Idle"})),
    "takes a Root": lambda hero: amble.Animator(hero, root="hips"),
    "override takes": lambda hero: amble.Animator(hero).override(hero.clips[0]),
    "did you mean 'positions'": lambda hero: setattr(amble.Animator(hero), "position", (1, 0, 0)),
    r"Skeleton, not 'hero.glb'; open": lambda hero: amble.retarget(hero.clips[0], "hero.glb"),
    "a list or a dict": lambda hero: hero.with_clips(hero.clips[0]),
    "model.skeleton": lambda hero: amble.Clip.from_arrays(hero, rotations=np.zeros((2, 23, 3))),
    "from_matrix": lambda hero: amble.Detail.from_camera(amble.Animator(hero), np.eye(4), 8, 8),
    "NavMesh.bake": lambda hero: amble.NavMesh(hero),
    "Scene.load": lambda hero: amble.Scene("main.scene.json"),
    "path, not None": lambda hero: amble.Project(None),
    "path, not <Model": lambda hero: validate(hero),
    "Scene or its file's path": lambda hero: amble.Sequencer(Sequence(), hero),
    r"range\(10\)": lambda hero: amble.batch.episodes(amble.NavMesh.bake(FLOOR), 2, "episodes"),
}


@pytest.mark.parametrize("advice", SLIPS)
def test_a_slip_names_its_fix(hero, advice):
    with pytest.raises(amble.AmbleError, match=advice):
        SLIPS[advice](hero)


def test_the_renderer_says_where_it_lives():
    with pytest.raises(AttributeError, match=r"from amble\.render import Renderer"):
        _ = amble.Renderer


def test_the_command_tells_its_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        run(["--version"])
    assert capsys.readouterr().out == f"amble {version('amble')}\n"


def test_where_takes_what_numpy_where_gives(hero):
    animator = amble.Animator(hero, count=3)
    animator.despawn(np.where([True, False, True]))
    assert animator.alive.tolist() == [False, True, False]


def test_events_have_a_column_of_clips(hero):
    events = amble.Animator(hero, "Walk").step(2.0)
    assert events.clips.tolist() == ["Walk"] * len(events) != []


def test_a_miss_has_no_hitbox_name(hero):
    hitboxes = amble.Hitboxes(amble.Animator(hero), [amble.Sphere("head", 5.0, name="aura")])
    assert hitboxes.cast((0, 1, -9), [(0, 0, 1), (0, 0, -1)]).hitboxes.tolist() == ["aura", None]


def test_a_project_serves_as_its_path(project):
    assert validate(project) == []
    assert amble.World(project).actors == amble.World(project.root).actors


def test_a_scene_is_a_collection_of_actors(project):
    scene = amble.Scene.load(project)
    assert "hero" in scene
    assert "nobody" not in scene
    assert {each.id for each in scene} > {each.id for each in scene.actors}
    with pytest.raises(amble.AmbleError, match=r"add\(\*actors\)"):
        scene.add([Actor("box")])


def test_a_scene_places_what_the_project_imported(project):
    manifest = next(each for each in project.manifests() if each.kind == "skinned")
    assert amble.Scene.load(project).place(manifest).skinned_mesh.asset == manifest.id


@pytest.mark.parametrize("open_scene", [amble.World, validate])
def test_a_model_is_not_taken_for_a_scene(project, open_scene):
    with pytest.raises(amble.AmbleError, match="a model, not a scene"):
        open_scene(project.root / project.manifests()[0].source)


def test_a_model_that_faces_sideways_is_told_how_to_turn(hero, tmp_path):
    amble.save(hero, tmp_path / "hero.glb")
    with pytest.raises(amble.AmbleError, match="forward='x'"):
        amble.locomotion(amble.load(tmp_path / "hero.glb", forward="x"), gaits=["Walk"])


def test_slips_in_drawing_name_their_fixes(gpu, hero, tmp_path):
    from amble.render import Camera, CocoWriter, Renderer, Window

    renderer, camera, gif = Renderer(8, 8), Camera.orbit((0, 1, 0), 4), tmp_path / "out.gif"
    with CocoWriter(tmp_path / "labels.json") as writer:
        slips = {
            "Camera.look_at": lambda: Camera((0, 1, 4), (0, 1, 0)),
            "of an Animator": lambda: Camera.follow(hero),
            "amble.load": lambda: renderer.render("hero.glb", camera),
            "a file's path": lambda: renderer.record([hero], gif, camera, 2),
            "function of seconds": lambda: renderer.record(gif, hero, camera, 2, step=0.1),
            "one Camera": lambda: renderer.record(gif, hero, [camera, camera], 2),
            "one Frame": lambda: writer.add(np.zeros((8, 8, 4))),
            "KeypointSet": lambda: CocoWriter(gif, ["head"]),
            "an Orbit": lambda: Window(renderer, hero, camera),
        }
        for advice, slip in slips.items():
            with pytest.raises(amble.AmbleError, match=advice):
                slip()
    assert not gif.exists()


def test_a_recording_walks_a_crowd_and_steps_its_animator_once(gpu, hero, tmp_path):
    from amble.render import Camera, Renderer

    people = amble.Animator(*amble.locomotion(hero))
    crowd = amble.Crowd(amble.NavMesh.bake(FLOOR), people)
    crowd.place((0, 0, 0))
    crowd.go_to((0, 0, 5))
    renderer, camera = Renderer(32, 32), Camera.orbit((0, 1, 0), 4)
    assert renderer.render(crowd, camera).ids.max() == 0
    renderer.record(tmp_path / "last.png", [crowd, people], camera, frames=6, fps=10)
    assert people.ticks == 5
    assert crowd.positions[0, 2] > 0.2
