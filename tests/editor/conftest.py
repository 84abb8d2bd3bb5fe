import shutil

import pytest

from amble.scene import new_project
from tests.editor.driver import Driver


@pytest.fixture(scope="session")
def starter(tmp_path_factory):
    return new_project(tmp_path_factory.mktemp("starter")).root


@pytest.fixture
def project(starter, tmp_path):
    """The folder of a fresh copy of the starter project."""
    return shutil.copytree(starter, tmp_path / "project")


@pytest.fixture
def edit(tmp_path):
    """`edit(path)` starts an editor and gives its driver, after closing any earlier one."""
    drivers = []

    def start(path, **options):
        if drivers:
            drivers.pop().close()
        drivers.append(Driver(path, tmp_path / "home", **options))
        drivers[0].settle()
        return drivers[0]

    yield start
    for each in drivers:
        each.close()
