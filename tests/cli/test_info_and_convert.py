"""`amble info` and `amble convert`."""

import json
import os
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import amble
from amble.samples import mannequin
from tests import corpus
from tests.rigs import chain, slide


def test_info_as_json(run):
    status, printed = run("info", "hero.glb", "--json", "--scale", "100")
    facts = json.loads(printed)
    assert (status, facts["kind"], len(facts["materials"])) == (0, "skinned", 3)
    assert facts["bounds"][1][1] == pytest.approx(175)
    assert {"name": "spine", "parent": "hips"} in facts["joints"]
    assert (facts["clips"][1]["name"], facts["clips"][1]["duration"]) == ("Walk", 1)
    assert facts["clips"][1]["events"][1] == {"time": 0.5, "name": "step"}
    assert facts["parts"][0]["morphs"] == ["jawOpen", "eyeBlinkLeft", "eyeBlinkRight"]


def test_info_as_text_spells_out_control_characters(run):
    amble.save(slide(chain(), "red\x1b[31m", 0, 1, seconds=2.5), "odd.glb")
    status, printed = run("info", "odd.glb")
    assert status == 0
    assert r"0  red\x1b[31m  2.500 s" in printed


@pytest.mark.parametrize("command", [("info", "cut.glb"), ("convert", "cut.glb", "hero.glb")])
def test_a_bad_file_is_one_line_and_status_1(run, command):
    whole = Path("hero.glb").read_bytes()
    Path("cut.glb").write_bytes(whole[:1000])
    status, printed = run(*command)
    assert (status, printed.count("\n")) == (1, 1)
    assert "cut.glb: the file is truncated" in printed
    assert Path("hero.glb").read_bytes() == whole


@pytest.mark.parametrize("middle", [".glb", ".gltf", ".amble", ".bvh"])
def test_a_motion_survives_any_format(run, middle):
    assert run("convert", "hero.glb", f"run{middle}", "--clip", "Run")[0] == 0
    assert run("convert", f"run{middle}", "-o", "new/back.glb")[0] == 0
    back, source = amble.load("new/back.glb"), mannequin()
    assert len(back.clips) == 1
    found = back.pose(0, 0.3).positions[back.skeleton.index("hand.l")]
    assert_allclose(
        found, source.pose("Run", 0.3).positions[source.skeleton.index("hand.l")], atol=1e-4
    )


def test_merged_clips_are_named_after_their_files(run):
    source = mannequin()
    amble.save(source.replace(clips=[source.clips["Idle"]]), "hero.glb")
    amble.save(source.clips["Walk"], "Stroll.glb")
    amble.save(source.clips["Jump"], "Idle.glb")
    empty_take = amble.Clip(source.skeleton, [], name="Take 001")
    amble.save(amble.Model(source.skeleton, [empty_take, source.clips["Run"]]), "Fast Run.glb")
    files = ("Stroll.glb", "hero.glb", "Idle.glb", "Fast Run.glb", "hero.glb")
    assert run("convert", *files, "all.glb")[0] == 0
    merged = amble.load("all.glb")
    assert merged.clips.names == ("Idle", "Stroll", "Idle.001", "Fast Run")
    assert merged.clips["Stroll"].events == source.clips["Walk"].events
    wanted = source.vertices(source.pose("Run", 0.2))
    assert_allclose(merged.vertices(merged.pose("Fast Run", 0.2)), wanted, atol=1e-5)


def test_a_file_of_several_takes_keeps_their_names(run):
    skin, takes = (corpus.path(f"models/pab_{each}.fbx") for each in ("arnaud", "locomotions"))
    assert run("convert", skin, takes, "-o", "all.glb")[0] == 0
    assert amble.load("all.glb").clips.names[-3:] == amble.load(takes).clips.names


def test_a_motion_of_another_rig_is_refused_by_name(run):
    amble.save(slide(chain(), "other", 0, 1), "other.glb")
    status, printed = run("convert", "hero.glb", "other.glb", "all.glb")
    assert (status, Path("all.glb").exists()) == (1, False)
    assert "other.glb" in printed
    assert "retarget" in printed


@pytest.mark.parametrize("files", [["hero.glb"], ["a.glb", "b.glb", "hero.glb"]])
def test_a_forgotten_output_overwrites_no_input(run, files):
    assert run("convert", *files)[0] == 2


@pytest.mark.parametrize("models", [[], ["hero.glb"]])
def test_controllers_are_cooked_with_or_without_a_model(run, models):
    controller = amble.Controller()
    controller.add_state("Go", "Walk")
    controller.save("moves.json")
    assert run("convert", *models, "moves.json", "game.amble")[0] == 0
    assert amble.AssetLibrary("game.amble")["moves"] == controller
    facts = json.loads(run("info", "game.amble", "--json")[1])
    assert [each["kind"] for each in facts["assets"]] == ["model"] * len(models) + ["controller"]
    assert ("clips" in facts) == bool(models)
    assert "moves  controller  0x" in run("info", "game.amble")[1]
    assert run("convert", *models, "moves.json", "game.glb")[0] == 2


def test_a_clip_is_chosen_by_the_number_that_info_shows(run):
    assert run("convert", "hero.glb", "one.glb", "--clip", 1)[0] == 0
    assert amble.load("one.glb").clips.names == (mannequin().clips[1].name,)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a file's name is always Unicode")
def test_a_file_name_in_another_encoding_still_names_the_clip(run):
    amble.save(mannequin().clips["Walk"], name := os.fsdecode(b"caf\xe9.bvh"))
    assert run("convert", name, "out.glb")[0] == 0
    assert amble.load("out.glb").clips.names == ("café",)
