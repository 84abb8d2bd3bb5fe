"""What the commands that take many files share: where the work runs, and the report on it."""

import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from amble.cli.output import printable, report
from amble.errors import AmbleError
from amble.support.extras import require

if TYPE_CHECKING:
    from amble.batch import Outcome

Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Use this many processes.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
To = Annotated[
    str | None,
    typer.Option(metavar="FORMAT", help="For a folder: glb (the default), gltf, bvh or amble."),
]

_CONNECT_SECONDS = 10
# Processes that a pool may have there.
_MOST_ON_WINDOWS = 61


def is_folder(output: Path) -> bool:
    return output.is_dir() or not output.suffix


@contextmanager
def executor_for(jobs: Jobs, scheduler: Scheduler) -> Iterator[Executor | None]:
    """None means this process."""
    if jobs is not None and scheduler is not None:
        raise typer.BadParameter("give --jobs or --scheduler, not both")
    if scheduler is not None:
        with _cluster(scheduler) as executor:
            yield executor
    elif jobs is not None and jobs > 1:
        with _processes(jobs) as executor:
            yield executor
    else:
        yield None


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    distributed = require("distributed", extra="cluster", purpose="--scheduler")
    # Dask logs a traceback when its scheduler goes, and each lost file is reported anyway.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AmbleError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            report("warning", f"the scheduler at {address} has no workers yet; waiting for one")
        yield client.get_executor()


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    class Pool(ProcessPoolExecutor):
        def submit(self, *arguments: Any, **options: Any) -> Future[Any]:
            with _interrupts_held():
                return super().submit(*arguments, **options)

    count = min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count
    pool = Pool(count, multiprocessing.get_context("spawn"), _become_worker)
    try:
        yield pool
    except BaseException:
        # Workers write nothing, so there is no need to let them finish.
        for worker in multiprocessing.active_children():
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker that starts in the block inherits the mask, and so is deaf while it imports."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _become_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.setdefault("AMBLE_THREADS", "1")


def report_failure(source: object, message: object) -> None:
    """Name the file or seed, unless the message does."""
    named = isinstance(source, Path) and str(source) in str(message).partition(": ")[0]
    report("error", message if named else f"{source}: {message}")


def conclude(failed: int, total: int) -> None:
    """Exit with 1 if any failed."""
    if failed:
        if total > 1:
            report("error", f"{failed} of {total} files failed")
        raise typer.Exit(1)


def report_outcomes(outcomes: Sequence["Outcome"]) -> None:
    for each in outcomes:
        if each.status == "written":
            print(printable(f"Wrote {each.output} with {each.message}"))
        elif each.status == "failed":
            report_failure(each.source, each.message)
    statuses = [each.status for each in outcomes]
    if skipped := statuses.count("skipped"):
        print(f"Skipped {skipped} of {len(outcomes)} files, which are up to date")
    conclude(statuses.count("failed"), len(outcomes))
