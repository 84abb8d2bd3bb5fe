"""Whole arrays of local transforms, carried into model space."""

import numpy as np

from amble.geometry import compose, decompose, normalize, quat_multiply, quat_rotate
from amble.support.arrays import Floats, Ints


def model_matrices(
    parents: Ints, translations: Floats, rotations: Floats, scales: Floats
) -> Floats:
    """(..., J, 4, 4) model space, from local arrays (..., J, 3), (..., J, 4) and (..., J, 3)."""
    matrices = compose(translations, normalize(rotations), scales)
    for joint, parent in enumerate(parents.tolist()):
        if parent >= 0:
            matrices[..., joint, :, :] = matrices[..., parent, :, :] @ matrices[..., joint, :, :]
    return matrices


def model_transforms(
    parents: Ints, translations: Floats, rotations: Floats, scales: Floats
) -> tuple[Floats, Floats, Floats]:
    """The same as model-space positions, rotations and scales. Positions are exact under shear."""
    if not (scales > 0).all() or (np.ptp(scales, axis=-1) > 1e-6 * scales[..., 0]).any():
        return decompose(model_matrices(parents, translations, rotations, scales))
    # Joints lead, so that each one's frames lie together.
    t, q, s = (
        np.moveaxis(each, -2, 0).astype(np.float64, order="C")
        for each in (translations, normalize(rotations), scales)
    )
    for joint, parent in enumerate(parents.tolist()):
        if parent >= 0:
            t[joint] = t[parent] + quat_rotate(q[parent], s[parent] * t[joint])
            q[joint] = quat_multiply(q[parent], q[joint])
            s[joint] *= s[parent]
    t, q, s = (np.ascontiguousarray(np.moveaxis(each, 0, -2)) for each in (t, q, s))
    return t, q, s
