"""Small rigs and clips whose poses can be worked out by hand."""

import numpy as np
from scipy.spatial.transform import Rotation

import amble
from amble.assets import Track

X, Y, Z = np.eye(3)


def turn(axis, degrees):
    """A quaternion, from SciPy."""
    return Rotation.from_rotvec(np.multiply.outer(degrees, axis), degrees=True).as_quat()


def degrees_apart(a, b):
    a, b = np.broadcast_arrays(a, b)
    step = Rotation.from_quat(a.reshape(-1, 4)).inv() * Rotation.from_quat(b.reshape(-1, 4))
    return np.degrees(step.magnitude()).reshape(a.shape[:-1])


def chain(count=1, offset=(0, 0, 0)):
    """Joints j0, j1... each `offset` from its parent."""
    return amble.Skeleton([f"j{i}" for i in range(count)], range(-1, count - 1), [offset] * count)


def slide(rig, name, start, end=None, seconds=1.0, joint=0, **options):
    """A clip in which a joint's X goes from `start` to `end`."""
    values = np.array([[start, 0, 0], [start if end is None else end, 0, 0]], float)
    track = Track("translation", joint, np.array([0, seconds], float), values)
    return amble.Clip(rig, [track], name=name, **options)


def hold(rig, name, rotation, joint=0):
    """A one-second clip in which a joint keeps a rotation."""
    track = Track("rotation", joint, np.array([0.0, 1.0]), np.array([rotation, rotation]))
    return amble.Clip(rig, [track], name=name)


def random_rig(rng, count):
    parents = [-1] + [int(rng.integers(max(0, j - 3), j)) for j in range(1, count)]
    return amble.Skeleton(
        [f"j{i}" for i in range(count)],
        parents,
        rng.uniform(-0.2, 0.2, (count, 3)),
        Rotation.random(count, rng).as_quat(),
    )


def random_clip(rng, rig, name, frames=11, rate=10, **options):
    """Every joint wanders from its rest rotation, and the root travels."""
    swing = np.cumsum(rng.normal(0, 0.1, (frames, len(rig), 3)), axis=0).reshape(-1, 3)
    rotations = Rotation.from_quat(np.tile(rig.rotations, (frames, 1))) * Rotation.from_rotvec(
        swing
    )
    translations = np.tile(rig.translations, (frames, 1, 1))
    translations[:, 0] += np.cumsum(rng.normal(0, 0.1, (frames, 3)), axis=0)
    return amble.Clip.from_arrays(
        rig,
        name=name,
        rate=rate,
        rotations=rotations.as_quat().reshape(frames, -1, 4),
        translations=translations,
        **options,
    )


def model_space(rig, translations, rotations, scales):
    """(J, 4, 4), composed one joint at a time in float64."""
    matrices = np.tile(np.eye(4), (len(rig), 1, 1))
    matrices[:, :3, :3] = Rotation.from_quat(np.array(rotations)).as_matrix() * scales[:, None, :]
    matrices[:, :3, 3] = translations
    for joint, parent in enumerate(rig.parents):
        if parent >= 0:
            matrices[joint] = matrices[parent] @ matrices[joint]
    return matrices
