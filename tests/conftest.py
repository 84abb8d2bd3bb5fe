import gc
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack

import pytest

import amble
from tests import corpus, opengl

# A shell starts a background job with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def gpu():
    from amble.render.gpu.device import shared_gpu

    try:
        return shared_gpu()
    except amble.AmbleError as error:
        corpus.unavailable(str(error))


@pytest.fixture
def launch():
    """Starts a process that ends with the test."""
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, text=True, **options))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def display(gpu, launch, tmp_path):
    """`display(size)` starts an X server, and gives the environment for its clients."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        corpus.unavailable("it needs Xvfb and xdotool")
    opengl.rule_out("a window")

    def start(size):
        quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        options = "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", f"{size}x24"
        number = launch("Xvfb", *options, **quiet).stdout.readline().strip()
        kept = {name: value for name, value in os.environ.items() if name != "WAYLAND_DISPLAY"}
        return kept | {"DISPLAY": f":{number}", "XDG_CONFIG_HOME": str(tmp_path)}

    return start


def pytest_collection_finish():
    # Thousands of tests and their modules stay to the end, and each collection would walk them.
    gc.freeze()
