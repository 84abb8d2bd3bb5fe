"""Real motions on real skins, in metres on a body of 1.8 m.

`python -m tests.motion.retargeting.test_corpus_contacts` measures every pairing.
"""

import warnings
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from scipy.ndimage import minimum_filter1d

import amble
from amble.motion import trim
from tests import corpus
from tests.motion.measures import direction_errors, paths
from tests.motion.retargeting.test_corpus import rig
from tests.motion.skin import REGIONS, Skin, fastest_turn, without_props

UAL = "quaternius_ual.gltf"
TARGETS = [
    "kaykit_knight.glb", "pab_arnaud_locomotion.glb", "gdquest_mannequiny.glb", UAL,
    "maya_kenney_character_7700_binary.fbx", "cryptovoxels.vrm", "cesium_man.gltf",
    "robot_expressive.glb",
]  # fmt: skip


class Figures(NamedTuple):
    depth: float
    """Of the skin under the floor, beyond the source's."""
    gap: float
    """Between the floor and a part that is on it in the source, and is a frame before and after."""
    buried: float
    """The share of frames with a hand in the head or the trunk."""
    speed: float
    """Of the fastest joint, over the source's."""
    astray: float
    """Degrees from the source, of a limb that is 12 cm from everything for 0.2 s either way."""


LIMITS = Figures(0.02, 0.03, 0.1, 1.5, 5)
SHOWN = (100, 100, 100, 1, 1)


@cache
def model(name):
    with warnings.catch_warnings(action="ignore"):
        return without_props(amble.load(corpus.path(f"models/{name}")))


@cache
def skin(name):
    return Skin(model(name))


def measure(source, clip, target):
    times, ours = np.linspace(0, clip.duration, int(clip.duration * 30) + 2), skin(target)
    with warnings.catch_warnings(action="ignore", category=amble.AmbleWarning):
        result = amble.retarget(clip, ours.model)
    vertices, their_depth, gaps = ours.vertices(result, times), 0, [0]
    if model(source).parts:
        given = skin(source).vertices(clip, times)
        their_depth, heights = np.maximum(-given[..., 1].min(1), 0), ours.clearances(vertices)
        for region, height in skin(source).clearances(given).items():
            touching = (height < 0.01) & (their_depth < 0.1)
            touching &= np.r_[True, touching[:-1]] & np.r_[touching[1:], True]
            gaps += [*(heights.get(region, height) - np.maximum(height, 0))[touching]]
    table = amble.humanoid_map(model(source))
    joints = {bone: clip.skeleton.index(name) for bone, name in table.items()}
    speed = fastest_turn(result, ours.joints, times)
    return Figures(
        (-vertices[..., 1].min(1) - their_depth).max(),
        max(gaps),
        ours.buried(vertices[::4]).mean(),
        speed / max(fastest_turn(clip, joints, times), 1),
        astray(source, clip, target, result, times[::2]),
    )


def astray(source, clip, target, result, times):
    plain = amble.retarget(clip, model(target), contacts=False)
    room = skin(target).room(skin(target).vertices(plain, times))
    room = np.minimum(room, source_room(source, clip, times))
    errors = direction_errors(rig(source).paths(clip, times), rig(target).paths(result, times))
    return errors[minimum_filter1d(room, 7, axis=1) > 0.12].max(initial=0)


def source_room(source, clip, times):
    if model(source).parts:
        return skin(source).room(skin(source).vertices(clip, times))
    # With no skin, a wrist within 20 cm of a joint may have its fingers on the flesh there.
    at = paths(clip.skeleton, amble.humanoid_map(model(source)), clip, times)
    body = [b for b in at if b in ("neck", "head", *REGIONS["trunk"]) or b.endswith("UpperLeg")]
    room = np.full((8, len(times)), np.inf)
    for row, own, other in ((0, "leftHand", "rightHand"), (4, "rightHand", "leftHand")):
        apart = np.min([np.linalg.norm(at[own] - at[b], axis=1) for b in (*body, other)], axis=0)
        room[row : row + 2] = apart * 0.85 / rig(source).leg - 0.2
    return room


def capture(name, seconds):
    """Less the T-pose that some start with."""
    clip = model(name).clips[0]
    return trim(clip, 0.1, min(clip.duration, seconds))


@pytest.mark.parametrize(
    ("source", "clip", "target"),
    [
        (UAL, "Death01", TARGETS[0]),
        (UAL, "Death01", TARGETS[1]),
        (UAL, "Roll", TARGETS[0]),
        (UAL, "Roll", TARGETS[2]),
        (UAL, "Crouch_Fwd_Loop", TARGETS[7]),
        (UAL, "Death01", TARGETS[7]),
        (UAL, "Fixing_Kneeling", TARGETS[4]),
        (UAL, "Swim_Idle_Loop", TARGETS[1]),
        ("cmu_02_01_walk.bvh", None, TARGETS[0]),
        ("cmu_jumping_jacks.bvh", None, TARGETS[5]),
    ],
)
def test_skin_meets_the_floor_and_hands_stay_out(source, clip, target):
    figures = measure(source, model(source).clips[clip] if clip else capture(source, 2), target)
    assert np.less_equal(figures, LIMITS).all(), figures


if __name__ == "__main__":
    captures = [name.removeprefix("models/") for name in corpus.names("models", ".bvh")]
    motions = [(name, capture(name, 8)) for name in captures] + [(UAL, c) for c in model(UAL).clips]
    print("target, motions, those past a limit; worst cm deep, cm off, % buried, speed, degrees")
    for target in TARGETS:
        rows = {c.name: measure(source, c, target) for source, c in motions if source != target}
        over = {name: row for name, row in rows.items() if np.greater(row, LIMITS).any()}
        worst = np.max(list(rows.values()), axis=0) * SHOWN
        print(f"{target:38} {len(rows):3} {len(over):3}", *(f"{each:6.2f}" for each in worst))
        for name, row in over.items():
            print(f"  {name:44}", *(f"{each:6.2f}" for each in np.multiply(row, SHOWN)))
