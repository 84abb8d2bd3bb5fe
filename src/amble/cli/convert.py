"""`amble convert`: from one format to another, and many files into one."""

from pathlib import Path
from typing import Annotated

import typer

from amble.assets import Model
from amble.cli.loading import Root, Scale, Scene, Up, add_clips, load_model, motions
from amble.cli.output import printable
from amble.controller import Controller
from amble.errors import FormatError, InvalidValueError
from amble.formats import save
from amble.runtime import AssetLibrary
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
    A .amble file can hold controllers (.json) as well.
    """
    inputs, output = (files, output) if output else _split(files)
    # A wildcard often takes in the character a second time.
    inputs = list(dict.fromkeys(inputs))
    controllers = [file for file in inputs if file.suffix.lower() == ".json"]
    if controllers and output.suffix.lower() != ".amble":
        raise typer.BadParameter(f"only a .amble file can hold the controller {controllers[0]}")
    sources = [file for file in inputs if file not in controllers]
    models: dict[Path, Model] = {}
    with progress("Converting", len(sources) + 1) as advance:
        for file in sources:
            models[file] = load_model(file, scale, up, scene, root)
            advance(len(models))
        model = _merge(models) if models else None
        if model and clips:
            model = model.replace(clips=[model.clips[name] for name in dict.fromkeys(clips)])
        _write(model, controllers, output)
    summary = [f"joints {len(model.skeleton)}", f"clips {len(model.clips)}"] if model else []
    summary += [f"controllers {len(controllers)}"] if controllers else []
    print(f"Wrote {printable(output)}: {', '.join(summary)}")


def _write(model: Model | None, controllers: list[Path], output: Path) -> None:
    if model and not controllers:
        save(model, output)
        return
    library = AssetLibrary()
    if model:
        library.add(model)
    for file in controllers:
        library.add(Controller.load(file), file.name if file.stem in library else file.stem)
    library.save(output)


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
        clips = motions(model)
        if not clips:
            raise FormatError(f"{file}: it has no clips to add to {own}; put the character first")
        if len(clips) == 1:
            clips = [clips[0].replace(name=file.stem)]
        try:
            character = add_clips(character, clips)
        except InvalidValueError as error:
            raise InvalidValueError(f"{file}: {error}") from None
    return character
