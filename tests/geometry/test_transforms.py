import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation, Slerp

import amble
from amble import geometry
from tests.rigs import X, Y, Z, degrees_apart, turn


def rotations(seed, count=50):
    return Rotation.random(count, np.random.default_rng(seed))


def test_lerp_broadcasts_a_weight_for_each_vector():
    assert_allclose(geometry.lerp([0, 0], [2, 4], [0.25, 1]), [[0.5, 1], [2, 4]])
    assert geometry.lerp(1, 3, 0.5) == 2


def test_slerp_agrees_with_scipy_whatever_the_sign():
    for a, b in zip(rotations(0), rotations(1), strict=True):
        times = np.linspace(0, 1, 5)
        wanted = Slerp([0, 1], Rotation.concatenate([a, b]))(times).as_quat()
        for sign in (1, -1):
            got = geometry.slerp(a.as_quat(), sign * b.as_quat(), times)
            assert degrees_apart(got, wanted).max() < 1e-6


@pytest.mark.parametrize("degrees", [0, 1e-9, 1e-3])
def test_slerp_of_nearly_parallel_rotations(degrees):
    got = geometry.slerp(turn(Y, 30), turn(Y, 30 + degrees), 0.5)
    assert_allclose(got, turn(Y, 30 + degrees / 2), atol=1e-12)


def test_nlerp_takes_the_short_arc():
    assert degrees_apart(geometry.nlerp(turn(Z, 10), turn(Z, 350), 0.5), turn(Z, 0)) < 1e-6


def test_quaternion_algebra_agrees_with_scipy():
    a, b, vectors = rotations(2), rotations(3), np.random.default_rng(4).normal(size=(50, 3))
    product = geometry.quat_multiply(a.as_quat(), b.as_quat())
    assert degrees_apart(product, (a * b).as_quat()).max() < 1e-6
    assert_allclose(geometry.quat_rotate(a.as_quat(), vectors), a.apply(vectors), atol=1e-12)
    assert_allclose(geometry.quat_to_matrix(a.as_quat()), a.as_matrix(), atol=1e-12)
    apart = np.degrees((a.inv() * b).magnitude())
    assert_allclose(geometry.quat_angle(a.as_quat(), b.as_quat()), apart)
    assert_allclose(geometry.quat_from_axis_angle(3 * Y, [40, 200]), turn(Y, [40, 200]))


def test_quaternion_from_matrix_at_half_turns_too():
    wanted = np.concatenate([rotations(5).as_quat(), [turn(axis, 180) for axis in (X, Y, Z)]])
    got = geometry.quat_from_matrix(Rotation.from_quat(wanted).as_matrix())
    assert degrees_apart(got, wanted).max() < 1e-6


@pytest.mark.parametrize("target", [Y, X, -X, (0.6, 0, -0.8)])
def test_rotation_between_directions(target):
    assert_allclose(
        Rotation.from_quat(geometry.quat_between(X, target)).apply(X), target, atol=1e-9
    )


def test_affine_inverse_under_non_uniform_scale_and_shear():
    stretched = geometry.compose([1, 2, 3], rotations(6).as_quat(), [2, 0.5, -3])
    sheared = stretched @ stretched[::-1]
    assert_allclose(geometry.affine_inverse(sheared), np.linalg.inv(sheared), atol=1e-9)
    with pytest.raises(amble.AmbleError, match="zero scale"):
        geometry.affine_inverse(geometry.compose(scale=[1, 0, 1]))


def test_compose_scales_then_turns_then_moves():
    matrix = geometry.compose([0, 0, 5], turn(Z, 90), [2, 1, 1])
    assert_allclose(geometry.transform_points(matrix, X), [0, 2, 5], atol=1e-12)


@pytest.mark.parametrize(
    "scale", [(1, 2, 3), (-1, 2, 3), (1, -2, 3), (-1, -2, -3), (0, 2, 3), (0,) * 3]
)
def test_decompose_inverts_compose(scale):
    matrices = geometry.compose([1, 2, 3], rotations(7).as_quat(), scale)
    assert_allclose(geometry.compose(*geometry.decompose(matrices)), matrices, atol=1e-9)
    assert_allclose(geometry.compose(*geometry.decompose(matrices[0])), matrices[0], atol=1e-9)
