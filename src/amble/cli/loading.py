"""The options of every command that loads a model."""

from pathlib import Path
from typing import Annotated

import typer

from amble.assets import Clip, Model
from amble.assets.skeleton import unique_names
from amble.formats import load

Scale = Annotated[float | None, typer.Option(help="Multiply every length, as by 0.01 for cm.")]
Up = Annotated[str | None, typer.Option(help="The file's up axis, such as z or -y.")]
Scene = Annotated[str | None, typer.Option(help="A glTF scene's name or number.")]
Root = Annotated[
    Path | None, typer.Option(help="A folder, besides the model's own, whose files it may use.")
]


def load_model(file: Path, scale: Scale, up: Up, scene: Scene, root: Root) -> Model:
    """`amble.load` with the options as they were typed."""
    return load(file, scale=scale, up=up, scene=chosen_scene(scene), root=root)


def chosen_scene(scene: Scene) -> str | int | None:
    return int(scene) if scene is not None and scene.isdecimal() else scene


def chosen_clip(model: Model, name: str) -> Clip:
    """A clip by its name, or by the number that `amble info` shows."""
    return model.clips[int(name) if name.isdecimal() and name not in model.clips else name]


def add_clips(model: Model, clips: list[Clip]) -> Model:
    """`model` with `clips`, numbering those whose names are taken."""
    names = unique_names([*model.clips.names, *(clip.name for clip in clips)])
    return model.with_clips(dict(zip(names[len(model.clips) :], clips, strict=True)))
