"""Starting up, and opening a model with many clips from its GLB and from its cooked file."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import amble
from benchmarks.harness import Result, best_times
from tests import corpus


def _importing(module: str, cache: str) -> float:
    """The seconds that an import takes in a new interpreter, with bytecode as an install has."""
    code = f"from time import thread_time as t; s = t(); import {module}; print(t() - s)"
    settings = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
    return float(subprocess.check_output([sys.executable, "-c", code], env=settings))


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as cache:
        rounds = [(_importing("numpy", cache), _importing("amble", cache)) for _ in range(9)]
    peer, own = map(min, zip(*rounds, strict=True))
    yield Result("import amble", own * 1e3, "ms")
    yield Result("import amble, against import numpy", own / peer, "x", at_most=2)

    knight = corpus.ROOT / "models" / "kaykit_knight.glb"
    if not knight.exists():
        print(f"no {knight}; set AMBLE_CORPUS to measure loading")
        return
    data = knight.read_bytes()
    text = data[20 : 20 + int.from_bytes(data[12:16], "little")]
    with tempfile.TemporaryDirectory() as folder:
        cooked = Path(folder) / "knight.amble"
        amble.save(amble.load(knight), cooked)
        parse, load, reopen = best_times(
            lambda: json.loads(text), lambda: amble.load(knight), lambda: amble.load(cooked)
        )
    yield Result("the knight's GLB, 76 clips", load * 1e3, "ms")
    yield Result("the same, against json.loads of its JSON", load / parse, "x", at_most=10)
    yield Result("the cooked knight", reopen * 1e3, "ms")
    yield Result("the same, against its GLB", load / reopen, "x faster", at_least=20)
