"""Optional dependencies."""

import importlib
from types import ModuleType

from amble.errors import MissingExtraError


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say in one line which extra installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {module}; in amble's folder, run: pip install '.[{extra}]'"
        ) from error
