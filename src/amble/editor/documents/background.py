"""Work that would otherwise freeze the window."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

_Result = TypeVar("_Result")


def in_background(work: Callable[[], _Result]) -> Future[_Result]:
    """Quitting does not wait for it, as it would for an executor, so it must write no file."""
    job: Future[_Result] = Future()

    def run() -> None:
        try:
            job.set_result(work())
        except Exception as error:
            job.set_exception(error)

    threading.Thread(target=run, name="amble editor", daemon=True).start()
    return job
