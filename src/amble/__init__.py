"""A character runtime: load rigged models, animate them in bulk, and draw them."""

from amble.assets import Clip, Mask, Model, Pose, Skeleton
from amble.controller import Blend1D, Blend2D, BlendDirect, Controller, Play
from amble.errors import AmbleError, AmbleWarning
from amble.formats import load, save
from amble.motion import humanoid_map, mirror, retarget
from amble.navigation import AgentProfile, Link, NavMesh, Obstacle
from amble.runtime import Animator, AssetLibrary, Detail, Poses, Root

__all__ = [
    "AgentProfile",
    "AmbleError",
    "AmbleWarning",
    "Animator",
    "AssetLibrary",
    "Blend1D",
    "Blend2D",
    "BlendDirect",
    "Clip",
    "Controller",
    "Detail",
    "Link",
    "Mask",
    "Model",
    "NavMesh",
    "Obstacle",
    "Play",
    "Pose",
    "Poses",
    "Root",
    "Skeleton",
    "humanoid_map",
    "load",
    "mirror",
    "retarget",
    "save",
]
