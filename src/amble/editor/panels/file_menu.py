"""The File menu."""

from collections.abc import Iterator

from amble.editor.documents.desk import Desk
from amble.editor.documents.notices import FileRequest
from amble.editor.panels.panel import Command
from amble.formats.dispatch import READABLE


def file_commands(desk: Desk) -> Iterator[Command]:
    session, notices = desk.session, desk.notices
    root, path = session.project.root, session.document.path

    def choose_file() -> None:
        suffixes = (".json", *READABLE)
        notices.request = FileRequest("Open a file or a project", root, suffixes, desk.open, True)

    def choose_model() -> None:
        notices.request = FileRequest("Import a model", root, READABLE, desk.import_model)

    def name_project() -> None:
        notices.prompt("Folder for the new project", str(root.parent / "project"), desk.new_project)

    yield Command("File/New/Scene", session.new_scene, "Ctrl+N")
    yield Command("File/New/Project...", name_project)
    yield Command("File/Open...", choose_file, "Ctrl+O")
    yield Command("File/Import Model...", choose_model, "Ctrl+I")
    yield Command("File/Save", desk.save, "Ctrl+S", divided=True)
    yield Command(
        "File/Save Scene As...",
        lambda: notices.prompt("Save the scene as", path, desk.save_scene_as),
        "Ctrl+Shift+S",
    )
    yield Command("File/Quit", desk.quit, "Ctrl+Q", divided=True)
