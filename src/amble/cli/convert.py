"""`amble convert`: from one format to another, and many files into one."""

from pathlib import Path
from typing import Annotated

import typer

from amble.assets import Clip, Model
from amble.assets.skeleton import unique_names
from amble.cli.loading import Root, Scale, Scene, Up, load_model
from amble.cli.output import printable
from amble.errors import FormatError, InvalidValueError
from amble.formats import save
from amble.support.progress import progress


def convert(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="IN... OUT", help="The files to read, and the one to write."),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write, in place of OUT.")
    ] = None,
    clips: Annotated[
        list[str] | None, typer.Option("--clip", help="Keep only this clip. May be repeated.")
    ] = None,
    scale: Scale = None,
    up: Up = None,
    scene: Scene = None,
    root: Root = None,
) -> None:
    """Convert a file to .glb, .gltf, .bvh or cooked .amble.

    Given a character and its animation files, merge them, and name each clip after its file.
    """
    inputs, output = (files, output) if output else _split(files)
    models: dict[Path, Model] = {}
    with progress("Converting", len(inputs) + 1) as advance:
        # A wildcard often takes in the character a second time.
        for file in dict.fromkeys(inputs):
            models[file] = load_model(file, scale, up, scene, root)
            advance(len(models))
        model = _merge(models)
        if clips:
            model = model.replace(clips=[model.clips[name] for name in dict.fromkeys(clips)])
        save(model, output)
    counts = f"joints {len(model.skeleton)}, parts {len(model.parts)}, clips {len(model.clips)}"
    print(f"Wrote {printable(output)}: {counts}")


def _split(files: list[Path]) -> tuple[list[Path], Path]:
    *inputs, output = files
    if not inputs:
        raise typer.BadParameter("give the file to write after the one to read")
    if len(inputs) > 1 and output.exists():
        raise typer.BadParameter(
            f"{output} exists and may be one of the inputs; name the file to write with -o"
        )
    return inputs, output


def _merge(models: dict[Path, Model]) -> Model:
    """The character, which is the first model with a mesh, with the clips of all the others."""
    own = next((file for file, model in models.items() if model.parts), next(iter(models)))
    character = models[own]
    for file, model in models.items():
        if file == own:
            continue
        clips = _motions(model)
        if not clips:
            raise FormatError(f"{file}: it has no clips to add to {own}; put the character first")
        wanted = [file.stem] if len(clips) == 1 else [clip.name for clip in clips]
        names = unique_names([*character.clips.names, *wanted])[-len(clips) :]
        try:
            character = character.with_clips(dict(zip(names, clips, strict=True)))
        except InvalidValueError as error:
            raise InvalidValueError(f"{file}: {error}") from None
    return character


def _motions(model: Model) -> list[Clip]:
    """A file's clips, without the empty take that many exporters put beside the real one."""
    return [clip for clip in model.clips if clip.tracks] or list(model.clips)
