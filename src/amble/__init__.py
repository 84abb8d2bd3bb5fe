"""A character runtime: load rigged models, animate them in bulk, and draw them."""

from amble.assets import Clip, Model, Pose, Skeleton
from amble.errors import AmbleError, AmbleWarning
from amble.formats import load, save
from amble.motion import humanoid_map, mirror, retarget
from amble.navigation import AgentProfile, Link, NavMesh, Obstacle

__all__ = [
    "AgentProfile",
    "AmbleError",
    "AmbleWarning",
    "Clip",
    "Link",
    "Model",
    "NavMesh",
    "Obstacle",
    "Pose",
    "Skeleton",
    "humanoid_map",
    "load",
    "mirror",
    "retarget",
    "save",
]
