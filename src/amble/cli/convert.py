"""`amble convert`: from one format to another, and many files into one."""

from pathlib import Path
from typing import Annotated, Any

import typer

from amble import batch
from amble.assets import Model
from amble.batch.models import motions
from amble.cli.jobs import Jobs, Scheduler, To, executor_for, is_folder, report_outcomes
from amble.cli.loading import (
    Root,
    Scale,
    Scene,
    Up,
    add_clips,
    chosen_clip,
    chosen_scene,
    load_model,
)
from amble.cli.output import printable
from amble.controller import Controller
from amble.errors import FormatError, InvalidValueError, warn
from amble.formats import save
from amble.motion.compression import SHELL, compress_and_measure
from amble.runtime import AssetLibrary
from amble.support.progress import progress


def convert(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="IN... OUT", help="The files to read, and the one to write."),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="In place of OUT: the file to write, or a folder for one per input.",
        ),
    ] = None,
    clips: Annotated[
        list[str] | None, typer.Option("--clip", help="Keep only this clip. May be repeated.")
    ] = None,
    compress: Annotated[
        bool, typer.Option("--compress", help="Compress the clips, for a .amble file.")
    ] = False,
    max_error: Annotated[
        float | None, typer.Option(help="With --compress: the bound in metres. Default: 0.00015.")
    ] = None,
    shell: Annotated[
        float | None,
        typer.Option(help="With --compress: how far around a joint it holds. Default: 0.03."),
    ] = None,
    max_curve_error: Annotated[
        float | None,
        typer.Option(help="With --compress: the bound for morphs and floats. Default: 0.001."),
    ] = None,
    scale: Scale = None,
    up: Up = None,
    scene: Scene = None,
    root: Root = None,
    to: To = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Convert a file to .glb, .gltf, .bvh or cooked .amble.

    Given a character and its animation files, merge them, and name each clip after its file.
    A .amble file can hold controllers (.json) as well. With -o FOLDER each file is converted on
    its own, and those that are up to date are skipped.
    """
    separately = output is not None and is_folder(output)
    inputs, output = (files, output) if output else _split(files)
    bounds = (max_error, shell, max_curve_error)
    if not compress and bounds != (None, None, None):
        raise typer.BadParameter("--max-error, --shell and --max-curve-error need --compress")
    if separately:
        if compress and (to or "amble").removeprefix(".") != "amble":
            raise typer.BadParameter("only .amble files keep clips small", param_hint="--to")
        options: dict[str, Any] = {"clips": clips or (), "scale": scale, "up": up, "root": root}
        with executor_for(jobs, scheduler) as executor:
            options |= {"scene": chosen_scene(scene), "executor": executor}
            if compress:
                options |= {
                    "shell": SHELL if shell is None else shell,
                    "max_curve_error": max_curve_error,
                }
                report_outcomes(batch.compress(inputs, output, max_error, **options))
            else:
                report_outcomes(batch.convert(inputs, output, to or ".glb", **options))
        return
    if to or jobs or scheduler:
        raise typer.BadParameter("--to, --jobs and --scheduler need -o FOLDER")
    # A wildcard often takes in the character a second time.
    inputs = list(dict.fromkeys(inputs))
    controllers = [file for file in inputs if file.suffix.lower() == ".json"]
    if controllers and output.suffix.lower() != ".amble":
        raise typer.BadParameter(f"only a .amble file can hold the controller {controllers[0]}")
    sources = [file for file in inputs if file not in controllers]
    models: dict[Path, Model] = {}
    with progress("Converting", len(sources)) as advance:
        for file in sources:
            models[file] = load_model(file, scale, up, scene, root)
            advance(len(models))
        model = _merge(models) if models else None
        if model and clips:
            model = model.replace(
                clips=dict.fromkeys([chosen_clip(model, n) for n in clips]).keys()
            )
    if model and compress:
        model = _compressed(model, *bounds)
        if output.suffix.lower() != ".amble":
            warn(f"{output} holds these clips at full size; only a .amble file keeps them small")
    _write(model, controllers, output)
    summary = [f"joints {len(model.skeleton)}", f"clips {len(model.clips)}"] if model else []
    summary += [f"controllers {len(controllers)}"] if controllers else []
    print(f"Wrote {printable(output)}: {', '.join(summary)}")


def _compressed(
    model: Model, max_error: float | None, shell: float | None, max_curve_error: float | None
) -> Model:
    """Compress every clip, and print what that did."""
    results = []
    with progress("Compressing", len(model.clips)) as advance:
        for clip in model.clips:
            radius = SHELL if shell is None else shell
            results.append(compress_and_measure(clip, max_error, radius, max_curve_error))
            advance(len(results))
    for clip, (small, error, curve_error) in zip(model.clips, results, strict=True):
        curves = f", curves {curve_error:.2g}" if clip.curves else ""
        sizes = _sizes(clip.nbytes, small.nbytes)
        print(f"{printable(clip.name)}: {sizes}, error {error * 1000:.3g} mm{curves}")
    if len(results) > 1:
        before = sum(clip.nbytes for clip in model.clips)
        sizes = _sizes(before, sum(each.clip.nbytes for each in results))
        print(f"All clips: {sizes}, error {max(each.error for each in results) * 1000:.3g} mm")
    return model.replace(clips=[each.clip for each in results])


def _sizes(before: int, after: int) -> str:
    return f"{before:,} to {after:,} bytes ({before / after:.1f}x)"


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
