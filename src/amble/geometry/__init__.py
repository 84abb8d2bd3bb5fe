"""Vectors, quaternions and matrices on NumPy arrays.

Quaternions are `(x, y, z, w)`, and matrices act on column vectors. Every function broadcasts over
leading axes and computes in float64.
"""

from amble.geometry.dual_quaternions import (
    dual_quat,
    dual_quat_blend,
    dual_quat_inverse,
    dual_quat_multiply,
    dual_quat_split,
    dual_quat_transform,
)
from amble.geometry.matrices import affine_inverse, compose, decompose, transform_points
from amble.geometry.quaternions import (
    nlerp,
    quat_angle,
    quat_between,
    quat_from_axis_angle,
    quat_from_matrix,
    quat_inverse,
    quat_multiply,
    quat_rotate,
    quat_to_matrix,
    slerp,
)
from amble.geometry.vectors import lerp, normalize

__all__ = [
    "affine_inverse",
    "compose",
    "decompose",
    "dual_quat",
    "dual_quat_blend",
    "dual_quat_inverse",
    "dual_quat_multiply",
    "dual_quat_split",
    "dual_quat_transform",
    "lerp",
    "nlerp",
    "normalize",
    "quat_angle",
    "quat_between",
    "quat_from_axis_angle",
    "quat_from_matrix",
    "quat_inverse",
    "quat_multiply",
    "quat_rotate",
    "quat_to_matrix",
    "slerp",
    "transform_points",
]
