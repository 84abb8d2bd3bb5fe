"""ARKit's shapes on a mesh's targets, live and from Live Link Face's files."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import amble
from amble import ARKIT_SHAPES
from amble.assets import Mesh, MorphTarget, Part
from amble.samples import mannequin
from tests.rigs import chain

HEADING = "Timecode,BlendShapeCount,EyeBlinkLeft,JawOpen,HeadYaw"
ROWS = [
    "23:59:59:58.000,61,0.0,0.25,-0.1",
    "23:59:59:59.500,61,0.5,0.75,0",
    "00:00:00:01.000,61,1,0,0.1",
]
TAKE = "\n".join([HEADING, *ROWS]) + "\n"
JAW, BLINK = ARKIT_SHAPES.index("jawOpen"), ARKIT_SHAPES.index("eyeBlinkLeft")


def head(names, count=1):
    mesh = Mesh(np.eye(3), [(0, 1, 2)], morphs=[MorphTarget(name, np.eye(3)) for name in names])
    return amble.Animator(amble.Model(chain(), parts=[Part("head", 0, [mesh])]), count=count)


def sided(name, left, right):
    """A paired shape with another spelling of its side. "jawLeft" is a direction and no pair."""
    found = re.fullmatch(r"(.{6,})(Left|Right)", name)
    return name if not found else (left if found[2] == "Left" else right).format(found[1])


SPELLINGS = [
    str,
    str.lower,
    str.upper,
    lambda name: name[0].upper() + name[1:],
    lambda name: f"blendShape1.{name}",
    lambda name: f"Face_Blendshape.{name}.001",
    lambda name: "A01_" + re.sub("(?=[A-Z])", "_", name).title(),
    lambda name: re.sub("(?=[A-Z])", " ", name).lower(),
    lambda name: name.replace("Left", "_L").replace("Right", "_R"),
    lambda name: sided(name, "{}.L", "{}.R"),
    lambda name: sided(name, "{}L", "{}R").lower(),
    lambda name: sided(name, "L_{}", "R_{}"),
    lambda name: "head__" + sided(name, "left_{}", "right_{}"),
]


@pytest.mark.parametrize("spell", SPELLINGS)
def test_all_52_shapes_find_their_targets_however_spelt(spell):
    order = np.random.default_rng(0).permutation(52)
    animator = head(["smirk", *(spell(ARKIT_SHAPES[i]) for i in order)], 3)
    face = animator.add(amble.Face())
    face.shapes = shapes = np.random.default_rng(1).random((3, 52))
    assert face.unmapped == ()
    assert_allclose(animator.evaluate().morphs, np.c_[np.zeros(3), shapes[:, order]], atol=1e-7)


def test_a_table_overrides_names_and_the_rest_is_reported():
    animator = head(["aa", "oh", "blink", "tongueOut", "cheekPuff_L", "cheekPuff_R"])
    table = {"jawOpen": {"aa": 1, "oh": 0.5}, "EyeBlink_L": "blink", "tongueOut": None}
    face = animator.add(amble.Face(table))
    face.shapes, face.weight = np.full(52, 0.8), 0.5
    assert_allclose(animator.evaluate().morphs[0], [0.4, 0.2, 0.4, 0, 0.4, 0.4])
    assert set(ARKIT_SHAPES) - set(face.unmapped) == {"jawOpen", "eyeBlinkLeft", "cheekPuff"}
    assert face.mapping["jawOpen"] == ("aa", "oh")


def test_another_trackers_order_is_taken():
    animator = head(["jawOpen", "eyeBlinkLeft"])
    animator.add(amble.Face(order=[None, "eyeBlinkLeft", "jawOpen"])).shapes = [1, 0.25, 0.5]
    assert animator.evaluate().morphs.tolist() == [[0.5, 0.25]]


@pytest.mark.parametrize(
    ("face", "cause"),
    [
        (amble.Face(), "table="),
        (amble.Face({"jawOpne": "aa"}), "'jawOpen'"),
        (amble.Face({"jawOpen": "aaa"}), "'aa'"),
        (amble.Face({"jawOpen": "aa"}, order=["jawOpen"] * 2), "twice"),
    ],
)
def test_a_bad_mapping_is_named(face, cause):
    with pytest.raises(amble.AmbleError, match=cause):
        head(["aa"]).add(face)


def load(tmp_path, text, encoding="utf-8", **options):
    (path := tmp_path / "take.csv").write_bytes(text.encode(encoding))
    return amble.FaceTake.load(path, **options)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TAKE, "utf-8"),
        (TAKE.replace("\n", "\r\n"), "utf-8-sig"),
        (TAKE.replace(",", "\t"), "utf-16"),
        (TAKE.replace(",", ";").replace(".", ","), "cp1252"),
        ("Prise 1, café\n\n" + TAKE.lower().replace(",", ", ") + ",,,,\n", "cp1252"),
        (TAKE.replace(ROWS[1], "23:59:59:59.000,0\n" + ROWS[1]), "utf-8"),
        ("# " + TAKE, "utf-8"),
    ],
)
def test_a_take_is_read_however_it_was_saved(tmp_path, text, encoding):
    take = load(tmp_path, text, encoding)
    assert_allclose(take.times, np.array([0, 1.5, 3]) / 60, atol=1e-9)
    assert take.shapes[:, [BLINK, JAW]].tolist() == [[0, 0.25], [0.5, 0.75], [1, 0]]
    assert (take.shapes.sum(), take.angles["HeadYaw"].tolist()) == (2.5, [-0.1, 0, 0.1])


def test_a_take_plays_live_or_as_a_clip(tmp_path):
    take, model = load(tmp_path, TAKE), mannequin()
    live, played = amble.Animator(model), amble.Animator(model, take.clip(model))
    live.add(amble.Face()).shapes = take.at(0.0125)
    played.step(0.0125)
    for each in (live, played):
        assert_allclose(each.evaluate().morphs, [(0.5, 0.25, 0)], atol=1e-4)


def test_the_rate_is_inferred_or_given(tmp_path):
    text = TAKE.replace(":58.", ":28.").replace(":59.5", ":29.5")
    assert load(tmp_path, text).duration == pytest.approx(3 / 30)
    assert load(tmp_path, text, rate=60).duration == pytest.approx(33 / 60)


def test_a_last_line_that_is_cut_short_is_left_out_with_a_warning(tmp_path):
    with pytest.warns(amble.AmbleWarning, match="line 4"):
        assert len(load(tmp_path, TAKE[:-8]).times) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no heading"),
        (HEADING, "no frames"),
        (TAKE.replace("0.75", "nan"), "line 3"),
        (TAKE.replace("0.75", "75"), "line 3.*jawOpen"),
        (TAKE.replace("0.75", "0,75"), "line 3.*6 values"),
        (TAKE.replace("59.500", "57.000"), "line 3.*earlier"),
        (TAKE.replace("23:59:59:59.500", "0.5"), "line 3.*timecode"),
        (TAKE.replace("HeadYaw", "jaw_open"), "two columns"),
    ],
)
def test_a_bad_take_is_named(tmp_path, text, cause):
    with pytest.raises(amble.AmbleError, match=f"take.csv.*{cause}"):
        load(tmp_path, text)
