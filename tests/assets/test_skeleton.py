import numpy as np
import pytest
from numpy.testing import assert_allclose

import amble
from tests.rigs import Z, chain, turn


def test_children_listed_first_are_sorted_with_all_their_data():
    rig = amble.Skeleton(
        ["hand", "arm", "root"],
        [1, 2, -1],
        [[3, 0, 0], [2, 0, 0], [1, 0, 0]],
        [turn(Z, 0), turn(Z, 90), turn(Z, 0)],
    )
    assert rig.names == ("root", "arm", "hand")
    assert rig.parents.tolist() == [-1, 0, 1]
    assert_allclose(amble.Model(rig).pose().positions[rig.index("hand")], [3, 3, 0], atol=1e-6)


def test_an_order_with_parents_first_is_kept():
    rig = amble.Skeleton(list("abcd"), [-1, 0, 0, 1], np.zeros((4, 3)))
    assert rig.names == tuple("abcd")
    assert rig.subtree("b") == [1, 3]


def test_hashes_are_the_published_fnv_1a_values():
    rig = amble.Skeleton(["a", "foobar"], [-1, 0], np.zeros((2, 3)))
    assert rig.hashes.tolist() == [0xAF63DC4C8601EC8C, 0x85944171F73967E8]


def test_inverse_binds_are_derived_from_the_rest_pose():
    rig = chain(3, (0, 1, 0))
    assert_allclose(rig.inverse_binds[:, 1, 3], [-1, -2, -3])
    assert_allclose(amble.Model(rig).pose().palette, np.tile(np.eye(4)[:3], (3, 1, 1)), atol=1e-6)


def test_it_is_immutable_and_does_not_share_the_callers_arrays():
    translations = np.zeros((1, 3))
    rig = amble.Skeleton(["a"], [-1], translations)
    translations += 1
    assert not rig.translations.any()
    with pytest.raises(ValueError, match="read-only"):
        rig.translations[0] = 1


@pytest.mark.parametrize(
    ("names", "parents", "translations", "cause"),
    [
        (["a", "b"], [1, 0], np.zeros((2, 3)), "cycle"),
        (["a", "b"], [-1, 2], np.zeros((2, 3)), "out of range"),
        (["a", "a"], [-1, 0], np.zeros((2, 3)), "two joints are named 'a'"),
        (["a", "b"], [-1, 0], np.zeros((3, 3)), r"shape \(2, 3\)"),
        (["a"], [-1], [[0, np.nan, 0]], "NaN"),
        ([], [], [], "one or more"),
    ],
)
def test_bad_input_names_its_cause(names, parents, translations, cause):
    with pytest.raises(amble.AmbleError, match=cause):
        amble.Skeleton(names, parents, translations)


def test_an_unknown_joint_suggests_the_nearest():
    rig = amble.Skeleton(["hand.r", "head"], [-1, -1], np.zeros((2, 3)))
    with pytest.raises(amble.AmbleError, match=r"did you mean 'hand\.r'"):
        rig.index("Hand_R")


@pytest.mark.parametrize("dtype", [np.uint32, np.int64, np.float64])
def test_smpls_unsigned_root_is_a_root(dtype):
    rig = amble.Skeleton(["pelvis", "hip"], np.array([2**32 - 1, 0], dtype), np.zeros((2, 3)))
    assert rig.parents.tolist() == [-1, 0]
