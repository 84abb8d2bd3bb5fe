import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import amble
from amble.assets import Track
from tests import corpus, rigs
from tests.rigs import X, turn

RIG = rigs.random_rig(np.random.default_rng(0), 10)
CLIP = rigs.random_clip(np.random.default_rng(1), RIG, "walk", events=[(0.5, "step")])


def copy(rig=RIG, prefix="", **changes):
    fields = {name: getattr(rig, name) for name in ("parents", "translations", "rotations")}
    return amble.Skeleton([prefix + name for name in rig.names], **fields | changes)


def under_armature(rig, unit=0.01):
    """The same rest pose in model space, below a node that is turned and scaled."""
    back, turned = Rotation.from_quat(turn(X, 90)), turn(X, -90)
    translations, rotations = rig.translations / unit, rig.rotations.copy()
    translations[0] = back.apply(translations[0])
    rotations[0] = (back * Rotation.from_quat(rotations[0])).as_quat()
    return amble.Skeleton(
        ["Armature", *rig.names],
        [-1, *(rig.parents + 1)],
        [(0, 0, 0), *translations],
        [turned, *rotations],
        [(unit,) * 3] + [(1, 1, 1)] * len(rig),
    )


def positions(clip):
    return clip.sample([0.0, 0.3, 1.0], space="model").translations[:, -len(RIG) :]


def rebound(clip, rig):
    return amble.Model(rig).with_clips([clip]).clips[0]


@pytest.mark.parametrize("prefix", ["mixamorig:", "mixamorig1:", "Armature|", "a:b:", "mixamorig_"])
def test_namespaces(prefix):
    clip = rebound(rebound(CLIP, copy(prefix="mixamorig7:")), copy(prefix=prefix))
    assert np.allclose(positions(clip), positions(CLIP), atol=1e-5)
    assert clip.events == CLIP.events


def test_nodes_above_the_skeleton_on_either_side():
    there = rebound(CLIP, under_armature(RIG))
    assert np.allclose(positions(there), positions(CLIP), atol=1e-5)
    assert np.allclose(positions(rebound(there, RIG)), positions(CLIP), atol=1e-5)


def test_a_moving_node_that_the_model_lacks_is_folded_in():
    clip = rigs.slide(under_armature(RIG), "glide", 0, 2)
    assert np.allclose(positions(rebound(clip, RIG)), positions(clip), atol=1e-5)


def test_other_units():
    clip = rebound(CLIP, copy(translations=RIG.translations * 100))
    assert np.allclose(positions(clip), positions(CLIP) * 100, atol=1e-3)


def test_joints_without_keys_take_the_pose_of_the_clips_own_file():
    posed = copy(rotations=Rotation.random(10, 4).as_quat())
    clip = rigs.slide(posed, "glide", 0, 2)
    assert np.allclose(positions(rebound(clip, RIG)), positions(clip), atol=1e-5)


def test_the_model_keeps_its_bone_lengths():
    longer = copy(translations=RIG.translations * np.linspace(1, 1.4, 10)[:, None])
    translations = rebound(CLIP, longer).sample([0.5]).translations[0]
    assert np.allclose(translations[1:], longer.translations[1:], atol=1e-6)


def test_a_clip_comes_back_from_bvh_whose_joints_have_other_axes(tmp_path):
    amble.save(CLIP, tmp_path / "walk.bvh")
    clip = rebound(amble.load(tmp_path / "walk.bvh").clips[0], RIG)
    assert rigs.degrees_apart(clip.sample([1]).rotations, CLIP.sample([1]).rotations).max() < 0.01


def test_curves_follow_their_joints():
    smile = Track("morph", 3, np.array([0.0, 1.0]), np.array([[0.0], [1.0]]), name="smile")
    clip = rebound(amble.Clip(RIG, [smile]), under_armature(RIG))
    assert clip.curves == (("morph", 4, "smile"),)


def test_another_rig_is_refused_or_reported():
    with pytest.raises(amble.AmbleError, match=r"joints that the model lacks.*amble\.retarget"):
        rebound(CLIP, copy(prefix="other"))
    with pytest.warns(amble.AmbleWarning, match="axes differ"):
        rebound(CLIP, copy(translations=-RIG.translations))
    with pytest.warns(amble.AmbleWarning, match=r"1 joints that the model lacks \('j9'\)"):
        rebound(CLIP, amble.Skeleton(RIG.names[:9], RIG.parents[:9], RIG.translations[:9]))


@pytest.mark.parametrize("name", ["pab_arnaud.fbx", "pab_arnaud_locomotion.glb"])
def test_a_skeleton_only_file_drives_a_character_as_blender_does(name):
    walk = amble.load(corpus.path("models/pab_locomotions.fbx")).clips["walk"]
    with pytest.warns(amble.AmbleWarning, match="Bip01 Footsteps"):
        model = amble.load(corpus.path(f"models/{name}")).with_clips({"ours": walk})
    expected = corpus.expected("models/pab_arnaud_locomotion.glb")
    (samples,) = (clip["samples"] for clip in expected["clips"] if clip["name"] == "walk")
    for sample in samples:
        vertices = model.vertices(model.pose("ours", sample["time"]))
        gap = np.abs([vertices.min(0), vertices.max(0)] - np.array(sample["bounds"])).max()
        assert gap < 5e-3 * expected["height"]


@pytest.mark.parametrize("joint", [0, 2])
def test_one_joint_with_other_axes(joint):
    """Blender's importer, for one, may turn the hips over and leave the other bones alone."""
    rig, flip = rigs.chain(10), Rotation.from_quat(turn(X, 180))
    rotations, translations = rig.rotations.copy(), rig.translations.copy()
    rotations[joint], rotations[joint + 1] = flip.as_quat(), flip.inv().as_quat()
    translations[joint + 1] = flip.inv().apply(translations[joint + 1])
    turns = Rotation.random(20, rng=0).as_quat().reshape(2, 10, 4)
    clip = amble.Clip.from_arrays(rig, rate=1, rotations=turns)
    there = rebound(clip, copy(rig, rotations=rotations, translations=translations))
    assert np.allclose(positions(there), positions(clip), atol=1e-4)


def test_a_lone_clip_is_told_to_go_in_a_list():
    with pytest.raises(amble.AmbleError, match=r"as in \[clip\]"):
        amble.Model(RIG).with_clips(CLIP)
