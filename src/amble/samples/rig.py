"""The mannequin's joints. None is turned at rest, so each has the model's axes."""

import numpy as np

from amble.assets import Skeleton, Skin

# Each joint's parent, and where it is in model space. The left side is +X.
_TRUNK = {
    "root": ("", (0, 0, 0)),
    "body": ("root", (0, 0, 0)),
    "hips": ("root", (0, 0.97, 0)),
    "spine": ("hips", (0, 1.08, 0)),
    "chest": ("spine", (0, 1.24, 0)),
    "neck": ("chest", (0, 1.48, -0.015)),
    "head": ("neck", (0, 1.57, -0.005)),
}
_LEFT = {
    "shoulder": ("chest", (0.03, 1.41, -0.01)),
    "upperarm": ("shoulder", (0.18, 1.41, -0.01)),
    "lowerarm": ("upperarm", (0.46, 1.41, -0.015)),
    "hand": ("lowerarm", (0.71, 1.41, -0.01)),
    "upperleg": ("hips", (0.088, 0.92, 0)),
    "lowerleg": ("upperleg", (0.088, 0.5, 0.01)),
    "foot": ("lowerleg", (0.088, 0.08, 0)),
    "toes": ("foot", (0.088, 0.02, 0.125)),
}
SIDES = {"l": 1, "r": -1}
"""Each side's suffix, and the sign of its X."""

HEEL = np.array([0, -0.08, -0.062])
"""Where the back of the sole is, from the ankle."""

_JOINTS = _TRUNK | {
    f"{name}.{side}": (parent if parent in _TRUNK else f"{parent}.{side}", (sign * x, y, z))
    for side, sign in SIDES.items()
    for name, (parent, (x, y, z)) in _LEFT.items()
}
POSITIONS = {name: np.array(position, np.float64) for name, (_, position) in _JOINTS.items()}

SKELETON = Skeleton(
    list(_JOINTS),
    [list(_JOINTS).index(parent) if parent else -1 for parent, _ in _JOINTS.values()],
    [POSITIONS[name] - POSITIONS.get(parent, 0) for name, (parent, _) in _JOINTS.items()],
)
SKIN_JOINTS = SKELETON.subtree("hips")
SKIN = Skin(SKIN_JOINTS, SKELETON.inverse_binds[SKIN_JOINTS])
