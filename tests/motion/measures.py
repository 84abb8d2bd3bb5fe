"""What a retargeted clip is judged by. Nothing here comes from amble.motion."""

import numpy as np
from scipy.spatial.transform import Rotation

LIMB_BONES = [
    (side + start, side + end)
    for side in ("left", "right")
    for start, end in (
        ("UpperArm", "LowerArm"),
        ("LowerArm", "Hand"),
        ("UpperLeg", "LowerLeg"),
        ("LowerLeg", "Foot"),
    )
]


def world(skeleton, clip=None, times=(0.0,)):
    """(T, J, 4, 4) by plain matrix products."""
    rest = (skeleton.translations[None], skeleton.rotations[None], skeleton.scales[None])
    translations, rotations, scales = rest if clip is None else clip.sample(times)[:3]
    matrices = np.tile(np.eye(4), (*translations.shape[:2], 1, 1))
    turns = Rotation.from_quat(np.array(rotations).reshape(-1, 4)).as_matrix()
    matrices[..., :3, :3] = turns.reshape(*translations.shape, 3) * scales[..., None, :]
    matrices[..., :3, 3] = translations
    for joint, parent in enumerate(skeleton.parents):
        if parent >= 0:
            matrices[:, joint] = matrices[:, parent] @ matrices[:, joint]
    return matrices


def paths(skeleton, table, clip=None, times=(0.0,), axes=None):
    """(T, 3) by human bone, in the frame whose columns `axes` are the rig's left, up and front."""
    points = world(skeleton, clip, times)[..., :3, 3] @ (np.eye(3) if axes is None else axes)
    return {bone: points[:, skeleton.index(joint)] for bone, joint in table.items()}


def lengths(points):
    """(8, T) of the limbs' bones."""
    return np.array([np.linalg.norm(points[b] - points[a], axis=-1) for a, b in LIMB_BONES])


def leg_length(points):
    return lengths(points)[[2, 3, 6, 7], 0].sum() / 2


def degrees_between(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(-1)))


def direction_errors(source, result):
    """(8, T) degrees between the limbs' bones."""
    return np.array(
        [degrees_between(source[b] - source[a], result[b] - result[a]) for a, b in LIMB_BONES]
    )


def footfalls(path, leg, step, speed=0.25):
    """Slices of 0.1 s or more in which a joint is low, and slower than `speed` legs a second."""
    if len(path) < 3:
        return []
    slow = np.linalg.norm(np.gradient(path, step, axis=0), axis=1) < speed * leg
    planted = slow & (path[:, 1] < np.quantile(path[:, 1], 0.05) + 0.06 * leg)
    edges = np.flatnonzero(np.diff(np.r_[0, planted, 0])).reshape(-1, 2)
    return [slice(a, b) for a, b in edges if (b - a - 1) * step >= 0.099]


def slide(path):
    """How far a joint gets, along the ground, from where it landed."""
    return np.linalg.norm((path - path[0])[:, ::2], axis=1).max()


def extra_slide(source, result, their_leg, our_leg, step, part="Foot", speed=0.25):
    """The most that any footfall slides beyond the source's, scaled to the target's legs."""
    extras = [
        slide(result[bone][fall]) - slide(source[bone][fall]) * our_leg / their_leg
        for bone in ("left" + part, "right" + part)
        for fall in footfalls(source[bone], their_leg, step, speed)
    ]
    return max(extras, default=0.0)
