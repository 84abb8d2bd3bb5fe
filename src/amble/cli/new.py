"""`amble new`: a small project to start from."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from amble.cli.output import printable


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Make a project with a level, characters, navigation and a sequence."""
    from amble.scene import new_project

    project = new_project(folder)
    typed = shlex.quote(str(folder))
    lines = (
        f"Made a project in {project.root}. Next:",
        f"  amble validate {typed}",
        f"  amble render {typed} -o scene.png",
        f"  amble render {shlex.quote(str(folder / 'intro.sequence.json'))} -o intro.gif",
        f"  amble edit {typed}",
    )
    print("\n".join(map(printable, lines)))
