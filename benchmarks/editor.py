"""The CPU time of a frame of the editor's panels, with 1,000 actors and a graph of 100 states."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import amble
from amble.editor.documents.scene import actors
from amble.samples import mannequin
from amble.scene import Actor, Animation, Light, Primitive, Project, Scene, SkinnedMesh
from benchmarks.harness import Result, best_times
from tests.editor.driver import Driver

_ACTORS, _STATES, _FRAMES = 1000, 100, 120
_MODEL, _CONTROLLER = "assets/mannequin.glb", "assets/large.controller.json"


def _project(root: Path) -> None:
    """A tenth of the actors are characters and a tenth are lights. The rest are boxes."""
    amble.save(model := mannequin(), root / _MODEL)
    controller = amble.Controller()
    controller.add_int("next")
    for state in range(_STATES):
        controller.add_state(f"State {state}", model.clips[state % len(model.clips)].name)
    for state in range(_STATES):
        for target in ((state + 1) % _STATES, (state + 10) % _STATES):
            controller.add_transition(f"State {state}", f"State {target}", when=f"next == {target}")
    controller.save(root / _CONTROLLER)
    kinds = [
        {"skinned_mesh": SkinnedMesh(source=_MODEL), "animation": Animation(_CONTROLLER)},
        {"light": Light(range=3)},
        *[{"primitive": Primitive()}] * 8,
    ]
    scene = Scene(Project(root))
    spots = ((i, (i % 32 * 2.0, 0, i // 32 * 2.0)) for i in range(_ACTORS))
    scene.add(*(Actor(f"actor-{i}", position=spot, **kinds[i % 10]) for i, spot in spots))
    scene.save()


def _frame_time(ui: Driver, before: Callable[[int], object] = lambda _: None) -> float:
    """The median milliseconds of a frame, and of the test that says whether to paint it."""
    times, ui.recording = [], False
    for frame in range(_FRAMES):
        before(frame)
        start = time.process_time()
        ui.frames()
        ui.editor.screen.needs_paint()
        times.append(time.process_time() - start)
    ui.recording = True
    ui.frames()
    return 1e3 * statistics.median(times)


def _drag_time(ui: Driver, target: str, button: int = 0) -> float:
    x, y = ui.point(target)
    ui.move((x, y))
    ui.button(button, True)
    taken = _frame_time(ui, lambda frame: ui.io.add_mouse_pos_event(x + frame, y))
    ui.button(button, False)
    ui.rest()
    return taken


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        _project(root := Path(folder, "project"))
        ui = Driver(root, Path(folder), size=(1600, 1000))
        try:
            yield from _measure(ui)
        finally:
            ui.close()


def _measure(ui: Driver) -> Iterator[Result]:
    ui.settle()
    ui.session.open(_CONTROLLER)
    ui.settle()
    ui.session.selection.select("actor-500")
    ui.rest()
    yield Result("Panels, with the graph in front", _frame_time(ui), "ms", at_most=8)
    for what, target, button in (
        ("panning the graph", "box:State 44", 2),
        ("dragging a state", "box:State 44", 0),
        ("dragging a state's speed", "Speed", 0),
    ):
        yield Result(f"Panels, while {what}", _drag_time(ui, target, button), "ms", at_most=8)
    ui.session.selection.select("actor-500")

    ui.show("Scene")
    ui.menu("View/Skeletons")
    yield Result("Panels, with the Scene view and a skeleton", _frame_time(ui), "ms", at_most=8)
    orbit = ui.panel("Scene").viewport.orbit
    orbiting = _frame_time(ui, lambda _: orbit.turn(0.001, 0))
    yield Result("Panels, while orbiting that", orbiting, "ms", at_most=8)

    ui.menu("View/Skeletons")
    yield Result("Panels, while dragging an actor", _drag_time(ui, "gizmo"), "ms", at_most=8)
    ui.frames()

    def edit() -> None:
        actors.set_visible(ui.session, ["actor-2"], not ui.session.layout["actor-2"].visible)
        ui.frames()

    yield Result(
        "An edit, with the frame that builds the scene anew", 1e3 * best_times(edit)[0], "ms"
    )
    ui.rest()
    ui.press("Ctrl+P")
    yield Result("Panels and world, while playing", _frame_time(ui), "ms", at_most=8)
    ui.press("Ctrl+P")

    ui.size = 640, 480
    ui.rest()
    ui.frames(3, seconds=1)
    ui.paint()
    drawn, painted = ui.editor.screen.pictures_drawn, 0
    for _ in range(_FRAMES):
        ui.frames(seconds=0.25)
        if ui.editor.screen.needs_paint():
            painted += 1
            ui.paint()
    drawn = ui.editor.screen.pictures_drawn - drawn
    yield Result("Scene redraws in 30 idle seconds", drawn, "", at_most=0)
    yield Result("Window repaints in 30 idle seconds", painted, "", at_most=0)
