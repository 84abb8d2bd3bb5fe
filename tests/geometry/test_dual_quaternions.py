import numpy as np
from scipy.spatial.transform import RigidTransform, Rotation

from amble import geometry
from tests.rigs import Z, turn


def random_transforms(seed, count=50):
    rng = np.random.default_rng(seed)
    return RigidTransform.from_components(rng.normal(size=(count, 3)), Rotation.random(count, rng))


def test_construction_agrees_with_scipy():
    rigid = random_transforms(0)
    ours = geometry.dual_quat(rigid.rotation.as_quat(), rigid.translation)
    np.testing.assert_allclose(ours, rigid.as_dual_quat(), atol=1e-12)
    np.testing.assert_allclose(geometry.dual_quat_split(ours)[1], rigid.translation, atol=1e-12)


def test_products_and_inverses_move_points_as_scipy_does():
    a, b = random_transforms(1), random_transforms(2)
    points = np.random.default_rng(3).normal(size=(50, 3))
    ours = geometry.dual_quat_multiply(
        a.as_dual_quat(), geometry.dual_quat_inverse(b.as_dual_quat())
    )
    moved = geometry.dual_quat_transform(ours, points)
    np.testing.assert_allclose(moved, (a * b.inv()).apply(points), atol=1e-12)


def test_a_blend_turns_about_the_shared_pivot_whatever_the_signs():
    pivot = np.array([3.0, 1, 0])
    quarter = geometry.dual_quat(turn(Z, 90), pivot - Rotation.from_quat(turn(Z, 90)).apply(pivot))
    for sign in (1, -1):
        half_way = geometry.dual_quat_blend([geometry.dual_quat(), sign * quarter], [0.5, 0.5])
        moved = geometry.dual_quat_transform(half_way, np.add(pivot, (1, 0, 0)))
        np.testing.assert_allclose(moved - pivot, [0.5**0.5, 0.5**0.5, 0], atol=1e-12)
