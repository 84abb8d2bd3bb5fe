import gc
import signal

import pytest

import amble
from tests import corpus

# A shell starts a background job with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def gpu():
    from amble.render.gpu.device import shared_gpu

    try:
        return shared_gpu()
    except amble.AmbleError as error:
        corpus.unavailable(str(error))


def pytest_collection_finish():
    # Thousands of tests and their modules stay to the end, and each collection would walk them.
    gc.freeze()
