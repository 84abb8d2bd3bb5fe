"""Every fault of a scene or a project, found with no GPU."""

from pathlib import Path

from amble.errors import AmbleError, FormatError
from amble.scene.findings import Finding
from amble.scene.hydration import Hydration
from amble.scene.layout import Layout
from amble.scene.nav_artifacts import Census
from amble.scene.nav_resolver import Resolver
from amble.scene.project import SEQUENCE, Project
from amble.scene.sequence import Sequence
from amble.scene.timeline import Timeline
from amble.support.files import PathLike


def validate_layout(layout: Layout, census: Census | None = None) -> list[Finding]:
    """The faults of one scene, with those that block first."""
    census = census or Census(layout.project)
    hydration = Hydration(layout)
    # A scene that others include may refer to their bounds and actors.
    outward = any(
        each.code in ("missing-actor", "agent-without-bounds") for each in hydration.findings
    )
    if outward and census.is_used(layout.path):
        hydration = Hydration(layout, whole=False)
    resolver = Resolver(hydration, census)
    findings = hydration.findings + resolver.findings
    findings += [finding for plan in resolver.plans for finding in plan.check()]
    return sorted(findings, key=lambda finding: not finding.blocking)


def files_at(path: PathLike) -> tuple[Project, list[str]]:
    """The project that a folder or a file is in, and its documents at that place."""
    target = Path(path)
    if not target.exists():
        raise FormatError(f"{path}: no such file or folder")
    project = Project.find(target)
    if not target.is_dir():
        return project, [project.relative(target)]
    folder = target.resolve()
    files = project.scenes + project.prefabs + project.sequences
    found = [each for each in files if folder in (project.root / each).parents]
    if not found:
        raise FormatError(f"{path}: it has no *.scene.json file; `amble new` makes a project")
    return project, found


def validate(path: PathLike) -> list[Finding]:
    """The faults of a scene's file, or of every scene, prefab and sequence in a folder."""
    project, files = files_at(path)
    census, findings = Census(project), []
    for file in files:
        try:
            if file.endswith(SEQUENCE):
                findings += _validate_sequence(project, file)
            else:
                findings += validate_layout(Layout(project, file, project.document(file)), census)
        except AmbleError as error:
            findings.append(unreadable_file(file, error))
    return findings


def _validate_sequence(project: Project, file: str) -> list[Finding]:
    sequence = Sequence.from_json(project.read(file), file)
    if sequence.scene is None:
        return []
    scene = project.tidy(sequence.scene)
    layout = Layout(project, scene, project.document(scene), spawn=True)
    return Timeline(Hydration(layout), sequence, file).findings


def unreadable_file(file: str, error: AmbleError) -> Finding:
    """The finding for a file that does not open at all."""
    message = str(error).removeprefix(file).lstrip(":, ")
    return Finding("bad-file", message, "correct the file, or restore it", scene=file)
