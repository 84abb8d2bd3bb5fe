"""Optional dependencies."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

from amble.errors import MissingExtraError


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say in one line which extra installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise missing(module, extra=extra, purpose=purpose) from error


def missing(module: str, *, extra: str, purpose: str) -> MissingExtraError:
    """The error for a module that is not installed."""
    # Only this environment's pip knows amble by its name. Another would look for it in an index.
    way = f'run: {sys.executable} -m pip install "amble[{extra}]"'
    if (Path(__file__).parents[3] / "Cargo.toml").exists():
        way = f"in amble's folder, run: pip install '.[{extra}]'"
    return MissingExtraError(f"{purpose} needs {module}; {way}")
