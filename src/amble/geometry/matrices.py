"""Affine 4x4 matrices that act on column vectors."""

import numpy as np
from numpy.typing import ArrayLike

from amble.errors import InvalidValueError
from amble.geometry.quaternions import IDENTITY, quat_from_matrix, quat_to_matrix
from amble.geometry.vectors import normalize
from amble.support.arrays import Floats


def affine(linear: Floats, translation: Floats) -> Floats:
    """Matrices (..., 4, 4) from their linear parts (..., 3, 3) and translations (..., 3)."""
    matrices = np.zeros((*np.broadcast_shapes(linear.shape[:-2], translation.shape[:-1]), 4, 4))
    matrices[..., :3, :3] = linear
    matrices[..., :3, 3] = translation
    matrices[..., 3, 3] = 1
    return matrices


def compose(
    translation: ArrayLike = (0, 0, 0), rotation: ArrayLike = IDENTITY, scale: ArrayLike = (1, 1, 1)
) -> Floats:
    """Matrices (..., 4, 4) that scale (..., 3), then rotate (..., 4), then translate (..., 3)."""
    linear = quat_to_matrix(rotation) * np.atleast_1d(np.asarray(scale, np.float64))[..., None, :]
    return affine(linear, np.asarray(translation, np.float64))


def decompose(matrices: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """The translation, rotation and scale that `compose` turns into `matrices` (..., 4, 4).

    A mirrored transform gets a negative X scale. Shear is dropped for the nearest rotation.
    """
    m = np.asarray(matrices, np.float64)
    linear = m[..., :3, :3]
    scale = np.linalg.norm(linear, axis=-2)
    scale[..., 0] *= np.where(np.linalg.det(linear) < 0, -1, 1)
    axes = normalize(linear.swapaxes(-1, -2)).swapaxes(-1, -2) * np.sign(scale)[..., None, :]
    # The polar factor also supplies the axes that a zero scale has flattened.
    u, _, vt = np.linalg.svd(axes)
    u[..., 2] *= np.sign(np.linalg.det(u @ vt))[..., None]
    return m[..., :3, 3].copy(), quat_from_matrix(u @ vt), scale


def affine_inverse(matrices: ArrayLike) -> Floats:
    """The inverses (..., 4, 4), right under non-uniform scale and shear."""
    m = np.asarray(matrices, np.float64)
    try:
        inverse = np.linalg.inv(m[..., :3, :3])
    except np.linalg.LinAlgError:
        raise InvalidValueError("a transform with zero scale has no inverse") from None
    return affine(inverse, -(inverse @ m[..., :3, 3:])[..., 0])


def transform_points(matrices: ArrayLike, points: ArrayLike) -> Floats:
    """`points` (..., 3) moved by `matrices` (..., 4, 4) or (..., 3, 4)."""
    m = np.asarray(matrices, np.float64)
    turned = np.einsum("...rc,...c->...r", m[..., :3, :3], np.asarray(points, np.float64))
    return np.asarray(turned + m[..., :3, 3])
