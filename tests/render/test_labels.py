import json

import numpy as np
import PIL.Image
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import amble
from amble.render import (
    COCO_KEYPOINTS,
    Camera,
    CocoWriter,
    Keypoint,
    KeypointSet,
    Placed,
    Renderer,
    Visibility,
)
from amble.samples import mannequin
from tests import corpus
from tests.render.scenes import FRONT, puppet, rigid, square, void
from tests.rigs import Y, turn

NAMES = [
    "nose",
    *(
        f"{side}_{part}"
        for part in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
]
PORTRAIT = Camera.look_at((0, 1, 3), (0, 0.9, 0))


def with_flag(labels, flag, row=0):
    return {name for name, each in zip(NAMES, labels.visibility[row], strict=True) if each == flag}


def crowd():
    rng, animator = np.random.default_rng(0), amble.Animator(mannequin(), "Run", count=12)
    animator.positions[:, ::2] = rng.uniform(-2.5, 2.5, (12, 2))
    animator.positions[11] = (0, 0, 30)
    animator.rotations[:] = turn(Y, rng.uniform(0, 360, 12))
    animator.step(0.2)
    return animator, Camera.look_at((0, 1.6, 5), (0, 0.9, 0))


def test_body_keypoints_are_the_joints_and_all_show_from_the_front():
    animator = amble.Animator(mannequin())
    animator.positions[0] = (0.1, 0, -0.2)
    labels = void(160).render(animator, PORTRAIT).labels()
    assert list(labels.names) == NAMES
    joints = animator.evaluate().world_positions[0]
    for name, joint in (("left_wrist", "hand.l"), ("right_knee", "lowerleg.r")):
        expected = joints[mannequin().skeleton.index(joint)]
        np.testing.assert_allclose(labels.positions[0, NAMES.index(name)], expected, atol=1e-5)
    assert with_flag(labels, Visibility.VISIBLE) >= set(NAMES) - {"left_ear", "right_ear"}


def test_the_face_hides_from_behind_and_the_far_side_from_the_side():
    animator = amble.Animator(mannequin(), "Idle")
    cameras = [Camera.orbit((0, 1, 0), 3, yaw, 0) for yaw in (180, 90)]
    behind, beside = (frame.labels() for frame in void(160).render(animator, cameras))
    assert with_flag(behind, Visibility.HIDDEN) >= {"nose", "left_eye", "right_eye"}
    assert with_flag(beside, Visibility.HIDDEN) >= {"right_ear", "right_shoulder", "right_elbow"}
    assert with_flag(beside, Visibility.VISIBLE) >= {"left_ear", "left_shoulder", "left_elbow"}


def test_a_wall_hides_the_legs_and_the_images_edge_cuts_off_a_hand():
    animator, wall = amble.Animator(mannequin()), Placed(rigid(square((3, 0.75))), (0, 0, 0.5))
    animator.positions[0, 0] = 0.7
    labels = void(160).render([animator, wall], PORTRAIT).labels()
    assert with_flag(labels, Visibility.OUTSIDE) == {"left_wrist"}
    assert with_flag(labels, Visibility.HIDDEN) >= set(NAMES[-4:])
    assert "right_wrist" in with_flag(labels, Visibility.VISIBLE)


def test_in_a_crowd_visible_keypoints_and_boxes_line_up_with_the_ids():
    frame = Renderer(200, 150).render(*crowd())
    labels = frame.labels()
    rows, points = np.nonzero(labels.visibility == Visibility.VISIBLE)
    x, y = labels.pixels[rows, points].round().astype(int).T
    assert len(rows) > 60
    np.testing.assert_array_equal(frame.ids[y, x], rows)
    for row in range(12):
        y, x = np.nonzero(frame.ids == row)
        box = [x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1] if len(x) else [0] * 4
        assert (labels.boxes[row].tolist(), labels.areas[row]) == (box, len(x))
    assert not labels.visibility[11].any() and np.isnan(labels.pixels[11]).all()


@pytest.mark.parametrize(
    "name", ["quaternius_ual.gltf", "cryptovoxels.vrm", "pab_arnaud_locomotion.glb"]
)
def test_other_humanoids_get_the_same_layout(name):
    model = amble.load(corpus.path(f"models/{name}"))
    # VRM 0.x faces -Z.
    cameras = [Camera.framing(model.vertices(), 1, yaw, 0) for yaw in (0, 180)]
    views = [frame.labels() for frame in void(160).render(amble.Animator(model), cameras)]
    (front,) = (labels for labels in views if "nose" in with_flag(labels, Visibility.VISIBLE))
    assert len(with_flag(front, Visibility.VISIBLE)) >= 14
    x, y = front.pixels[0].T
    assert (x[1::2] > x[2::2]).all()
    assert (np.diff(y[[1, 0, 5, 11, 13, 15]]) > 0).all()


def test_a_set_of_ones_own():
    animator = amble.Animator(puppet(("translation", (1, 0, 0), (1, 0, 0))), "move")
    points = {
        "corner": Keypoint("j0", (0.25, 0.25, 0)),
        "sunk": Keypoint("j0", (0, 0, -0.5), radius=0.4),
        "thick": Keypoint("j0", (0, 0, -0.5), radius=0.6),
    }
    frame = void().render(animator, FRONT)
    labels = frame.labels(KeypointSet(points))
    np.testing.assert_allclose(labels.pixels[0, 0], (51.5, 27.5), atol=1e-4)
    assert labels.depths.tolist() == [[4, 4.5, 4.5]]
    assert labels.visibility.tolist() == [[2, 1, 2]]
    with pytest.raises(amble.AmbleError, match="did you mean 'leftHand'"):
        frame.labels(KeypointSet({"hand": "lefthand"}))
    with pytest.warns(amble.AmbleWarning, match="not humanoid"):
        human = frame.labels(COCO_KEYPOINTS)
    assert not human.visibility.any() and human.boxes.tolist() == [[40, 24, 16, 16]]


def test_pycocotools_reads_the_data_set(tmp_path):
    (animator, camera), renderer, frames = crowd(), Renderer(120, 90), []
    with CocoWriter(tmp_path / "set.json") as writer:
        for name in (None, "other/second.png"):
            animator.step(0.3)
            frames.append(renderer.render(animator, camera))
            writer.add(frames[-1], name)

    coco = COCO(tmp_path / "set.json")
    assert coco.cats[1]["keypoints"] == NAMES and len(coco.cats[1]["skeleton"]) == 19
    for image, frame in zip(coco.loadImgs(coco.getImgIds()), frames, strict=True):
        saved = PIL.Image.open(tmp_path / image["file_name"])
        np.testing.assert_array_equal(saved, frame.color[..., :3])
        annotations = coco.imgToAnns[image["id"]]
        assert {each["track_id"] for each in annotations} == set(frame.ids.ravel()) - {-1}
        for each in annotations:
            np.testing.assert_array_equal(coco.annToMask(each), frame.ids == each["track_id"])
            keypoints = np.reshape(each["keypoints"], (17, 3))
            seen = (each["keypoints_3d"] @ np.transpose(image["R"]) + image["t"]) @ np.transpose(
                image["K"]
            )
            inside = keypoints[:, 2] > 0
            np.testing.assert_allclose(
                (seen / seen[:, 2:])[inside, :2], keypoints[inside, :2], atol=0.01
            )

    document = json.loads((tmp_path / "set.json").read_text())
    guesses = [each | {"score": 1} for each in document["annotations"] if each["num_keypoints"]]
    scoring = COCOeval(coco, coco.loadRes(guesses), "keypoints")
    for stage in (scoring.evaluate, scoring.accumulate, scoring.summarize):
        stage()
    assert scoring.stats[0] == pytest.approx(1)


def test_a_failed_data_set_leaves_no_json(tmp_path):
    with pytest.raises(amble.AmbleError), CocoWriter(tmp_path / "set.json") as writer:
        writer.add(void(8).render([], FRONT), "picture.xyz")
    assert not list(tmp_path.iterdir())
