import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from amble.geometry import rotations
from tests.rigs import degrees_apart

EDGES = Rotation.from_rotvec([[0, 0, 0], [1e-9, 0, 0], [0, np.pi, 0], [np.pi / 2, 0, 0]])
SAMPLES = Rotation.concatenate([Rotation.random(200, 1), EDGES])


def test_axis_angle():
    assert (
        degrees_apart(rotations.quat_from_rotvec(SAMPLES.as_rotvec()), SAMPLES.as_quat()).max()
        < 1e-9
    )
    assert np.allclose(rotations.quat_to_rotvec(SAMPLES.as_quat()), SAMPLES.as_rotvec())


def test_6d_is_made_orthonormal():
    x, y, _ = SAMPLES.as_matrix().transpose(2, 0, 1)
    assert np.allclose(rotations.quat_to_6d(SAMPLES.as_quat()), np.c_[x, y])
    skewed = np.c_[3 * x, 0.5 * y + x]
    assert degrees_apart(rotations.quat_from_6d(skewed), SAMPLES.as_quat()).max() < 1e-6


@pytest.mark.parametrize("axes", list(itertools.permutations(range(3))))
def test_euler_angles_even_in_gimbal_lock(axes):
    order = "".join("XYZ"[axis] for axis in axes)
    degrees = np.random.default_rng(0).uniform(-400, 400, (100, 3))
    degrees[:20, 1] = [90, -90] * 10
    wanted = Rotation.from_euler(order, degrees, degrees=True).as_quat()
    assert degrees_apart(rotations.quat_from_euler(axes, degrees), wanted).max() < 1e-9
    back = Rotation.from_euler(order, rotations.quat_to_euler(axes, wanted), degrees=True)
    assert degrees_apart(back.as_quat(), wanted).max() < 1e-9


def test_continuous_signs():
    q = rotations.quat_continuous(SAMPLES.as_quat())
    assert (np.sum(q[1:] * q[:-1], 1) >= 0).all()
    assert np.array_equal(np.abs(q), np.abs(SAMPLES.as_quat()))
