"""Rigid transforms as dual quaternions: the rotation `(x, y, z, w)`, then the dual part."""

import numpy as np
from numpy.typing import ArrayLike

from amble.geometry.quaternions import IDENTITY, quat_inverse, quat_multiply, quat_rotate
from amble.geometry.vectors import dot
from amble.support.arrays import Floats


def _halves(transforms: ArrayLike) -> tuple[Floats, Floats]:
    array = np.asarray(transforms, np.float64)
    return array[..., :4], array[..., 4:]


def dual_quat(rotation: ArrayLike = IDENTITY, translation: ArrayLike = (0, 0, 0)) -> Floats:
    """The transform (..., 8) that rotates (..., 4) and then translates (..., 3)."""
    half = np.asarray(translation, np.float64) / 2
    dual = quat_multiply(np.concatenate([half, np.zeros_like(half[..., :1])], -1), rotation)
    return np.concatenate([np.broadcast_to(rotation, dual.shape), dual], -1)


def dual_quat_split(transforms: ArrayLike) -> tuple[Floats, Floats]:
    """The rotation (..., 4) and the translation (..., 3) of unit `transforms` (..., 8)."""
    real, dual = _halves(transforms)
    return real.copy(), 2 * quat_multiply(dual, quat_inverse(real))[..., :3]


def dual_quat_multiply(a: ArrayLike, b: ArrayLike) -> Floats:
    """The transform (..., 8) that applies `b` and then `a`."""
    (real_a, dual_a), (real_b, dual_b) = _halves(a), _halves(b)
    dual = quat_multiply(real_a, dual_b) + quat_multiply(dual_a, real_b)
    return np.concatenate([quat_multiply(real_a, real_b), dual], -1)


def dual_quat_inverse(transforms: ArrayLike) -> Floats:
    """The opposites (..., 8) of unit transforms."""
    return np.concatenate([quat_inverse(half) for half in _halves(transforms)], -1)


def dual_quat_blend(transforms: ArrayLike, weights: ArrayLike) -> Floats:
    """The unit blend (..., 8) of `transforms` (..., K, 8) by `weights` (..., K).

    Each takes the short arc from the heaviest. Weights that cancel give zeros.
    """
    array, shares = np.broadcast_arrays(
        np.asarray(transforms, np.float64), np.asarray(weights, np.float64)[..., None]
    )
    heaviest = np.take_along_axis(array, np.abs(shares[..., :1]).argmax(-2)[..., None], -2)
    opposed = dot(array[..., :4], heaviest[..., :4])[..., None] < 0
    total = (array * np.where(opposed, -shares, shares)).sum(-2)
    length = np.linalg.norm(total[..., :4], axis=-1, keepdims=True)
    real, dual = _halves(total / np.where(length > 0, length, 1))
    return np.concatenate([real, dual - real * dot(real, dual)[..., None]], -1)


def dual_quat_transform(transforms: ArrayLike, points: ArrayLike) -> Floats:
    """`points` (..., 3) moved by unit `transforms` (..., 8)."""
    rotation, translation = dual_quat_split(transforms)
    return np.asarray(quat_rotate(rotation, points) + translation)
