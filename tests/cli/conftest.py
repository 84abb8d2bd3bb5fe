import pytest

import amble
from amble.cli import main
from amble.samples import mannequin


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds hero.glb. Gives its status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    amble.save(mannequin(), "hero.glb")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(each) for each in arguments])
        return stop.value.code, "".join(capsys.readouterr())

    return run
