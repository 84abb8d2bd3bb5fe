"""Offline work on clips."""

from amble.motion.humanoid import HUMAN_BONES, humanoid_map
from amble.motion.mirroring import mirror
from amble.motion.retargeting import retarget

__all__ = [
    "HUMAN_BONES",
    "humanoid_map",
    "mirror",
    "retarget",
]
