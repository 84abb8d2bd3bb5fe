import pytest

import amble
from tests.scene.stock import stocked


@pytest.fixture
def project(tmp_path):
    return stocked(tmp_path / "project")


@pytest.fixture
def scene(project):
    return amble.Scene(project)
