"""`amble retarget`: motions from any files, onto one character."""

from pathlib import Path
from typing import Annotated

import typer

from amble import motion
from amble.assets import Clip, Model
from amble.cli.loading import add_clips, motions
from amble.cli.output import printable, report
from amble.errors import AmbleError, FormatError
from amble.formats import load, save
from amble.motion.tables import RetargetTable
from amble.support.files import read_bytes
from amble.support.progress import progress


def retarget(
    files: Annotated[
        list[Path], typer.Argument(metavar="MOTION...", help="Files that hold the motions.")
    ],
    onto: Annotated[Path, typer.Option(metavar="MODEL", help="The character.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="The file to write, or a folder for a GLB per motion."),
    ],
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="JSON that names bones or pairs joints.")
    ] = None,
    names: Annotated[
        list[str] | None, typer.Option("--clip", help="Take only this clip. May be repeated.")
    ] = None,
    keep_clips: Annotated[
        bool, typer.Option("--keep-clips/--drop-clips", help="The character's own clips.")
    ] = True,
    plant_feet: Annotated[bool, typer.Option(help="Keep planted feet from sliding.")] = True,
) -> None:
    """Put motions on a character. A bad file is reported, and the rest go on."""
    tables = RetargetTable.from_json(read_bytes(table), str(table)) if table else RetargetTable()
    character = load(onto)
    _check_target(character, f"{onto} with {table}" if table else str(onto), tables)
    folder = output.is_dir() or not output.suffix
    # A BVH holds one clip, so there the character's own would push the new one out.
    keep_clips &= not folder and output.suffix.lower() != ".bvh"
    start = result = character if keep_clips else character.replace(clips=[])

    files, failed, written = list(dict.fromkeys(files)), 0, dict[Path, Path]()
    with progress("Retargeting", len(files)) as advance:
        for done, file in enumerate(files, 1):
            try:
                clips = _clips(file, names, character, tables, plant_feet=plant_feet)
                if folder:
                    path = output / f"{file.stem}.glb"
                    if written.setdefault(path, file) != file:
                        raise FormatError(f"{written[path]} was written to {path}; rename one")
                    _write(add_clips(start, clips), path, first=0)
                else:
                    result = add_clips(result, clips)
            except AmbleError as error:
                failed += 1
                report("error", error if str(error).startswith(str(file)) else f"{file}: {error}")
            advance(done)
    if result is not start:
        _write(result, output, first=len(start.clips))
    if failed:
        if len(files) > 1:
            report("error", f"{failed} of {len(files)} files failed")
        raise typer.Exit(1)


def _check_target(character: Model, place: str, tables: RetargetTable) -> None:
    """Refuse a character that no motion could go on, once and before any work."""
    try:
        if not tables.joints:
            motion.humanoid_map(character, tables.target_table)
        for joint in tables.joints.values():
            character.skeleton.index(joint)
    except AmbleError as error:
        raise FormatError(f"{place}: {error}") from None


def _clips(
    file: Path,
    names: list[str] | None,
    character: Model,
    tables: RetargetTable,
    *,
    plant_feet: bool,
) -> list[Clip]:
    source = load(file)
    if names:
        # Of several files each may have some of the clips, but it must have one.
        present = [name for name in dict.fromkeys(names) if name in source.clips]
        clips = [source.clips[name] for name in present or names]
    elif not (clips := motions(source)):
        raise FormatError("it has no clips; the character goes after --onto")
    bones = tables.source_table
    if source.humanoid and not tables.joints:
        bones = motion.humanoid_map(source, bones)
    return [
        motion.retarget(
            clip,
            character,
            source_table=bones,
            target_table=tables.target_table,
            joints=tables.joints or None,
            plant_feet=plant_feet,
        )
        for clip in clips
    ]


def _write(model: Model, path: Path, first: int) -> None:
    save(model, path)
    print(printable(f"Wrote {path} with {', '.join(model.clips.names[first:])}"))
