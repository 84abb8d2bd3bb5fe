"""A character runtime: load rigged models, animate them in bulk, and draw them."""

from amble.assets import Clip, Model, Pose, Skeleton
from amble.errors import AmbleError, AmbleWarning

__all__ = [
    "AmbleError",
    "AmbleWarning",
    "Clip",
    "Model",
    "Pose",
    "Skeleton",
]
