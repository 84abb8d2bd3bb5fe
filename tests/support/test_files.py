"""Saves keep links and modes, leave nothing behind, and say when the disk is full."""

import os
import signal
import stat
import subprocess
import sys
import threading
from contextlib import contextmanager
from unittest import mock

import pytest

import amble
from amble.cli import main
from amble.samples import mannequin
from amble.scene import new_project
from amble.support.files import replacing, write_bytes
from tests.navigation import levels

resource = pytest.importorskip("resource")


def names(folder):
    return sorted(each.name for each in folder.rglob("*") if each.is_file())


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755, 0o444])
def test_links_are_followed_and_the_mode_is_kept(tmp_path, mode):
    real, link, outer = tmp_path / "store" / "blob", tmp_path / "a.json", tmp_path / "b.json"
    link.symlink_to("store/blob")
    outer.symlink_to(link)
    write_bytes(outer, b"first")
    real.chmod(mode)
    with replacing(outer) as temporary:
        assert temporary.suffix == ".json" and not temporary.stat().st_mode & 0o077
        temporary.write_bytes(b"second")
    assert link.is_symlink() and outer.is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (b"second", mode)


def test_a_new_file_has_the_usual_mode_and_a_loop_of_links_is_refused(tmp_path):
    write_bytes(tmp_path / "a", b"")
    (tmp_path / "b").write_bytes(b"")
    assert (tmp_path / "a").stat().st_mode == (tmp_path / "b").stat().st_mode
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(amble.AmbleError, match="symbolic links"):
        write_bytes(tmp_path / "loop", b"")


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    got = []
    reader = threading.Thread(target=lambda: got.append(pipe.read_bytes()), daemon=True)
    reader.start()
    write_bytes(pipe, b"through")
    reader.join(10)
    assert got == [b"through"] and pipe.is_fifo()


def test_a_killed_saves_file_is_cleared_and_a_running_ones_is_not(tmp_path):
    code = "from amble.support.files import replacing\nwith replacing('a.glb'): input('ready\\n')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    (tmp_path / ".notes.part.txt").write_text("the user's own")
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, **pipes) as saving:
        saving.stdout.readline()
        write_bytes(tmp_path / "b", b"")
        assert len(names(tmp_path)) == 3
        saving.send_signal(signal.SIGKILL)
    write_bytes(tmp_path / "b", b"")
    assert names(tmp_path) == [".notes.part.txt", "b"]


@contextmanager
def room_for(size):
    """Writes past `size` bytes fail, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        # An import would leave its bytecode cut short, for later imports to fail on.
        with mock.patch("sys.dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    amble.save(mannequin(), folder / "hero.glb")
    amble.save(mannequin().clips["Walk"], folder / "walk.bvh")
    (folder / "hall.obj").write_text("v 0 0 0\nv 0 0 6\nv 6 0 6\nv 6 0 0\nf 1 2 3 4\n")
    new_project(folder / "game")
    return folder


def assert_fails_cleanly(line, inputs, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with room_for(64), pytest.raises(SystemExit) as stop:
        main(line.replace("@", f"{inputs}/").split())
    assert (stop.value.code, names(tmp_path)) == (1, [])
    assert "File too large" in capsys.readouterr().err


@pytest.mark.parametrize(
    "line",
    [
        *(f"convert @walk.bvh out.{suffix}" for suffix in ("glb", "gltf", "bvh", "amble")),
        "convert @hero.glb -o folder",
        "retarget @walk.bvh --onto @hero.glb -o out.glb",
        "episodes @hall.obj -o folder --count 1 --seconds 0",
        "nav bake @hall.obj",
        "new game",
    ],
)
def test_a_command_on_a_full_disk(line, inputs, tmp_path, monkeypatch, capsys):
    assert_fails_cleanly(line, inputs, tmp_path, monkeypatch, capsys)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.gif", "a.mp4", "a_##.png"])
def test_a_recording_on_a_full_disk(name, inputs, tmp_path, monkeypatch, capsys):
    line = f"play @hero.glb --size 32x32 --frames 2 -o {name}"
    assert_fails_cleanly(line, inputs, tmp_path, monkeypatch, capsys)


def test_every_writer_keeps_the_old_file_on_a_full_disk(inputs, tmp_path):
    controller, library = amble.Controller(), amble.AssetLibrary(inputs / "hero.glb")
    controller.add_state("Walk", "Walk")
    game = new_project(tmp_path / "game").root
    writers = {
        "a.json": controller,
        "a.amble": library,
        "a.navmesh": levels.bake(levels.floor(0, 0, 8, 8)),
        "b.json": amble.motion.Keyframes.from_clip(mannequin().clips["Idle"]),
        "a.sequence.json": amble.scene.Sequence.load(game / "intro.sequence.json"),
    }
    for name, thing in writers.items():
        (game / name).write_text("old")
        with room_for(16), pytest.raises(amble.AmbleError, match="cannot write it"):
            thing.save(game / name)
        assert (game / name).read_text() == "old"
    before, scene = (game / "main.scene.json").read_bytes(), amble.Scene.load(game)
    scene.add(amble.scene.Actor("added"))
    with room_for(16), pytest.raises(amble.AmbleError, match="cannot write it"):
        scene.save()
    assert (game / "main.scene.json").read_bytes() == before
    assert not list(game.rglob("*.part*"))


@pytest.mark.parametrize("line", ["info @hero.glb --json", "validate @game", "--help"])
def test_printing_to_a_full_disk(line, inputs, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    command = [sys.executable, "-B", "-m", "amble", *line.replace("@", f"{inputs}/").split()]
    with (tmp_path / "out").open("w") as out:
        done = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, preexec_fn=limit)
    assert (done.returncode, done.stderr) == (1, b"amble: error: the output: File too large\n")
