import shutil

import pytest

from amble.editor.documents.notices import Notices
from amble.editor.documents.workspace import Workspace
from tests.editor.animation.studio import make_project, rich_controller


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    """The scene of a project that no test writes to."""
    return make_project(tmp_path_factory.mktemp("studio"), rich_controller())


@pytest.fixture
def workspace(stage):
    return Workspace(stage.project.root, Notices())


@pytest.fixture
def root(stage, tmp_path):
    """A copy of that project's folder."""
    return shutil.copytree(stage.project.root, tmp_path / "project")
