import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import amble
from amble.motion import smpl_skeleton
from tests import corpus, rigs
from tests.rigs import X, Y, Z, degrees_apart, turn

TURNS = Rotation.random(5 * 3, 2)
MATRICES = TURNS.as_matrix()
FORMS = {
    "quaternion": TURNS.as_quat(),
    "wxyz": TURNS.as_quat(scalar_first=True),
    "axis_angle": TURNS.as_rotvec(),
    "matrix": MATRICES,
    "6d": np.c_[MATRICES[:, :, 0], MATRICES[:, :, 1]],
    "6d_rows": MATRICES[:, :2].reshape(-1, 6),
}


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_in_and_out(form, flat):
    given = FORMS[form].reshape(5, 3, *FORMS[form].shape[1:])
    clip = amble.Clip.from_arrays(
        rigs.chain(3),
        rotations=given.reshape(5, -1) if flat else given,
        form=form if form in ("wxyz", "6d_rows") else None,
    )
    times = np.arange(5) / 30
    assert degrees_apart(clip.sample(times).rotations.reshape(-1, 4), TURNS.as_quat()).max() < 0.01
    out = clip.sample(times, form=form).rotations
    assert (out.dtype, out.flags.c_contiguous) == (np.float32, True)
    sign = np.sign((out * given).sum(-1, keepdims=True)) if given.shape[-1] == 4 else 1
    assert np.allclose(out * sign, given, atol=2e-4)


@pytest.mark.parametrize("scales", [(1, 1, 1), (2, 2, 2), (1, 2, -3)])
def test_model_space(scales):
    rng = np.random.default_rng(3)
    plain = rigs.random_rig(rng, 6)
    rig = amble.Skeleton(
        plain.names, plain.parents, plain.translations, plain.rotations, [scales] * 6
    )
    clip = rigs.random_clip(rng, rig, "a")
    local, model = clip.sample([0.35]), clip.sample([0.35], space="model", form="matrix")
    wanted = rigs.model_space(rig, *(each[0] for each in local[:3]))
    assert np.allclose(model.translations[0], wanted[:, :3, 3], atol=1e-4)
    if len(set(scales)) == 1:
        assert np.allclose(
            model.rotations[0] * model.scales[0][:, None], wanted[:, :3, :3], atol=1e-4
        )


def test_sampling_at_a_rate():
    clip = rigs.slide(rigs.chain(), "a", 0, 1.1, seconds=1.1)
    assert np.allclose(clip.sample(rate=4).translations[:, 0, 0], [0, 0.25, 0.5, 0.75, 1])
    assert (
        len(rigs.slide(rigs.chain(), "a", 0, 1, seconds=120 * 0.008333).sample(rate=30).scales)
        == 31
    )


def test_root_translation_in_other_units_and_axes():
    """As AMASS has it: a Y-up body, stood upright in a Z-up world by its root's rotation."""
    rig = rigs.chain(2, (0, 1, 0))
    clip = amble.Clip.from_arrays(
        rig,
        rotations=[[[np.pi / 2, 0, 0], [0, 0, 0]]] * 2,
        translations=[[0, 0, 90], [10, -200, 90]],
        up="z",
        scale=0.01,
    )
    positions = clip.sample(space="model").translations
    assert np.allclose(positions[-1], [[0.1, 0.9, 2], [0.1, 1.9, 2]], atol=1e-6)


@pytest.mark.parametrize(("up", "axis"), [("x", X), ("-x", -X), ("-y", -Y), ("+Z", Z), ("-z", -Z)])
def test_a_skeleton_in_other_units_and_axes(up, axis):
    plain = rigs.chain(2, axis)
    rig = amble.Skeleton(
        plain.names,
        plain.parents,
        plain.translations,
        inverse_binds=plain.inverse_binds,
        scale=3,
        up=up,
    )
    assert np.allclose(rig.rest_matrices[:, :3, 3], [[0, 3, 0], [0, 6, 0]])
    assert np.allclose(rig.inverse_binds @ rig.rest_matrices, np.eye(4))


@pytest.mark.parametrize("name", ["robot_expressive.glb", "cubicspline_morph.gltf"])
def test_a_whole_model_in_other_units_and_axes(name):
    path = corpus.path(f"models/{name}")
    plain, other = amble.load(path), amble.load(path, scale=0.1, up="z")
    assert other.skeleton.names == plain.skeleton.names
    x, y, z = plain.vertices(plain.pose(0, 0.4)).T
    assert np.allclose(other.vertices(other.pose(0, 0.4)), np.c_[x, z, -y] / 10, atol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rotations": np.zeros((5, 2, 5))}, r"\(T, 2, 4\) or \(T, 2, 3\)"),
        ({"rotations": np.zeros((5, 2, 4)), "form": "6d"}, r"shape \(T, 2, 6\), not"),
        ({"rotations": np.zeros((5, 2, 3)), "form": "axisangle"}, "did you mean 'axis_angle'"),
        ({"rotations": np.zeros((5, 2, 6))}, r"rotations\[0, 0\] has zero or parallel"),
        ({"rotations": [[np.eye(3), -np.eye(3)]]}, r"rotations\[0, 1\] is a mirroring"),
        ({"rotations": np.full((5, 2, 3), np.nan)}, "NaN"),
        (
            {"rotations": np.zeros((5, 2, 3)), "translations": np.zeros((4, 3))},
            "translations have 4",
        ),
        ({"rotations": np.zeros((0, 2, 3))}, "one or more"),
        ({"up": "north"}, "up must be one of"),
        ({"scale": 0}, "scale must be above 0"),
    ],
)
def test_bad_arrays(arguments, message):
    with pytest.raises(amble.AmbleError, match=message):
        amble.Clip.from_arrays(rigs.chain(2), **arguments)


@pytest.mark.parametrize("seed", range(6))
def test_positions_are_reached_on_any_rig(seed):
    rng = np.random.default_rng(seed)
    plain, scales = rigs.random_rig(rng, 14), np.ones((14, 3))
    scales[0] = [(1, 1, 1), (3, 3, 3), (-1, 1, 1)][seed % 3]
    rig = amble.Skeleton(plain.names, plain.parents, plain.translations, plain.rotations, scales)
    wanted = rigs.random_clip(rng, rig, "a").sample(np.arange(11) / 10, space="model").translations
    clip = amble.Clip.from_positions(rig, wanted, rate=10)
    assert np.abs(amble.Model(rig).pose(clip, 0.7).positions - wanted[7]).max() < 1e-3
    assert clip.residual.shape == (11, 14)
    assert clip.residual.max() < 1e-3


@pytest.mark.parametrize("name", ["cmu_02_01_walk.bvh", "mass_run.bvh"])
def test_positions_of_captured_motion(name):
    source = amble.load(corpus.path(f"models/{name}")).clips[0]
    truth = source.sample(space="model")
    clip = amble.Clip.from_positions(source.skeleton, truth.translations, rate=source.rate)
    assert clip.residual.max() < 1e-3
    solved = clip.sample(space="model").rotations
    assert degrees_apart(solved[1:], solved[:-1]).max() < 12


def test_the_residual_shows_bones_of_another_length_until_they_are_fitted():
    rig, wanted = rigs.chain(3, (0, 1, 0)), [[[0, 0, 0], [0, 0, 150], [0, 120, 150]]]
    options = {"scale": 0.01, "up": "z"}
    kept = amble.Clip.from_positions(rig, wanted, **options)
    assert np.allclose(kept.residual, [[0, 0.5, np.hypot(0.5, 0.2)]], atol=1e-6)
    fitted = amble.Clip.from_positions(rig, wanted, fit_bones=True, **options)
    assert np.allclose(fitted.skeleton.translations[1:], [[0, 1.5, 0], [0, 1.2, 0]])
    assert fitted.residual.max() < 1e-6


def test_twist_is_steady_where_a_bone_passes_opposite_its_rest_direction():
    angles = np.linspace(0, 2 * np.pi, 121)
    ends = np.c_[np.cos(angles), np.sin(angles), np.full(121, 0.02)]
    clip = amble.Clip.from_positions(rigs.chain(2, X), np.stack([0 * ends, ends], 1))
    rotations = clip.sample().rotations[:, 0]
    assert degrees_apart(rotations[1:], rotations[:-1]).max() < 25


def test_a_bent_elbow_shows_the_twist_of_the_upper_arm():
    rig = amble.Skeleton(["shoulder", "elbow", "wrist"], [-1, 0, 1], [0 * X, X, X])
    twists = turn(X, 40 * np.sin(np.linspace(0, 2 * np.pi, 200)))
    rotations = np.stack([twists, np.tile(turn(Y, -80), (200, 1)), twists], 1)
    positions = amble.Clip.from_arrays(rig, rotations=rotations).sample(space="model").translations
    solved = amble.Clip.from_positions(rig, positions).sample().rotations
    assert degrees_apart(solved[:, 0], twists).max() < 3


def test_hips_travel_under_a_root_that_stays_behind():
    rig = amble.Skeleton(["root", "hips", "l", "r"], [-1, 0, 1, 1], [0 * Y, Y, X - Y, -X - Y])
    wanted = np.tile(rig.rest_matrices[:, :3, 3], (4, 1, 1))
    wanted[:, 1:, 2] += np.arange(4)[:, None]
    assert amble.Clip.from_positions(rig, wanted).residual.max() < 1e-6


def test_collapsed_positions_give_a_finite_clip():
    clip = amble.Clip.from_positions(smpl_skeleton(), np.zeros((3, 24, 3)))
    assert degrees_apart(clip.sample().rotations, [0, 0, 0, 1]).max() < 1e-3


@pytest.mark.parametrize(
    ("up", "forward", "front"),
    [("y", "-z", (0, 0, -1)), ("y", "x", (1, 0, 0)), ("z", "-x", (-1, 0, 0))],
)
def test_forward_turns_a_file_to_face_z(tmp_path, up, forward, front):
    rig = amble.Skeleton(["root", "nose"], [-1, 0], [(0, 0, 0), front])
    walk = amble.Clip.from_arrays(rig, "walk", 1, translations=np.outer([0, 2], front))
    amble.save(amble.Model(rig, [walk]), tmp_path / "a.glb")
    model = amble.load(tmp_path / "a.glb", up=up, forward=forward)
    np.testing.assert_allclose(model.pose("walk", 1).positions, [(0, 0, 2), (0, 0, 3)], atol=1e-6)
    with pytest.raises(amble.AmbleError, match="forward must be one of"):
        amble.load(tmp_path / "a.glb", forward="y")
