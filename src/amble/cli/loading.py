"""The options of every command that loads a model."""

from pathlib import Path
from typing import Annotated

import typer

from amble.assets import Model
from amble.formats import load

Scale = Annotated[float | None, typer.Option(help="Multiply every length, as by 0.01 for cm.")]
Up = Annotated[str | None, typer.Option(help="The file's up axis, such as z or -y.")]
Scene = Annotated[str | None, typer.Option(help="A glTF scene's name or number.")]
Root = Annotated[
    Path | None, typer.Option(help="A folder, besides the model's own, whose files it may use.")
]


def load_model(file: Path, scale: Scale, up: Up, scene: Scene, root: Root) -> Model:
    """`amble.load` with the options as they were typed."""
    chosen = int(scene) if scene is not None and scene.isdecimal() else scene
    return load(file, scale=scale, up=up, scene=chosen, root=root)
