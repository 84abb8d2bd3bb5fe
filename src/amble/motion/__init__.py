"""Offline work on clips."""

from amble.motion.compression import compress
from amble.motion.curves import Curve, Key
from amble.motion.editing import join, loop, resample, trim
from amble.motion.humanoid import HUMAN_BONES, humanoid_map
from amble.motion.keyframes import Keyframes
from amble.motion.mirroring import mirror
from amble.motion.recorder import Recorder
from amble.motion.retargeting import retarget
from amble.motion.smpl import smpl_skeleton

__all__ = [
    "HUMAN_BONES",
    "Curve",
    "Key",
    "Keyframes",
    "Recorder",
    "compress",
    "humanoid_map",
    "join",
    "loop",
    "mirror",
    "resample",
    "retarget",
    "smpl_skeleton",
    "trim",
]
