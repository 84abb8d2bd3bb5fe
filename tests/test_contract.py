"""The calls and command lines that amble promises, word for word, on real files."""

import json
import shlex
import shutil

import numpy as np
import pytest

import amble
from amble.cli import main
from tests import corpus

# Where the lines below name a file, these stand in for it.
FILES = {
    "knight.glb": "models/kaykit_knight.glb",
    "walk.bvh": "models/cmu_02_01_walk.bvh",
    "level.obj": "levels/bridge.obj",
}


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, source in FILES.items():
        shutil.copyfile(corpus.path(source), name)


@pytest.fixture(scope="module")
def knight():
    return amble.load(corpus.path(FILES["knight.glb"]))


@pytest.fixture
def c():
    c = amble.Controller()
    c.add_float("speed")
    c.add_trigger("jump")
    c.add_state("Move", amble.Blend1D("speed", {0.0: "Idle", 1.4: "Walking_A", 4.0: "Running_A"}))
    c.add_state("Jump", "Jump_Full_Short", loop=False, speed=1.0)
    c.add_transition("Move", "Jump", when="jump", duration=0.1, interruption="next")
    c.add_transition("Jump", "Move", when=["speed > 0.1"], exit_time=0.9, duration=0.2)
    upper = c.add_layer("Upper", mask=None, additive=False, weight=1.0)
    assert callable(upper.add_state)
    assert callable(upper.add_transition)
    return c


def test_models():
    knight = amble.load("knight.glb")
    names, parents = knight.skeleton.names, knight.skeleton.parents
    assert knight.kind == "skinned"
    assert names[parents[knight.skeleton.index("hand.r")]] == "wrist.r"
    assert len(knight.clips) == 76
    assert knight.clips[knight.clips[3].name] is knight.clips[3]
    idle = knight.clips["Idle"]
    assert idle.nbytes > 0
    pose = knight.pose("Idle", 0.4)
    assert (pose.positions.shape, pose.matrices.shape) == ((len(names), 3), (len(names), 4, 4))
    np.testing.assert_array_equal(knight.pose(idle, 0.4).matrices, pose.matrices)
    np.testing.assert_array_equal(
        knight.pose("Idle", 99).matrices, knight.pose("Idle", idle.duration).matrices
    )
    assert knight.vertices(pose).shape == knight.vertices(knight.pose()).shape == (7024, 3)


def test_from_arrays():
    names, parents, translations = ["arm", "hand"], [-1, 0], [(0, 1, 0), (1, 0, 0)]
    half = np.linspace(0, np.pi / 4, 31)
    q, t = np.tile([0.0, 0, 0, 1], (31, 2, 1)), np.tile(translations, (31, 1, 1))
    q[:, 0, 2], q[:, 0, 3] = np.sin(half), np.cos(half)

    rig = amble.Skeleton(names, parents, translations, rotations=None, scales=None)
    clip = amble.Clip.from_arrays(
        rig, name="wave", rate=30, rotations=q, translations=t, events=[(0.5, "step")]
    )
    model = amble.Model(rig, clips=[clip])
    assert clip.duration == pytest.approx(1)
    np.testing.assert_allclose(model.pose("wave", 1).positions[1], (0, 2, 0), atol=1e-6)

    events = amble.Animator(model, clip, count=2).step(0.75)
    assert [(e.character, e.name, e.time, e.weight) for e in events] == [
        (0, "step", 0.5, 1),
        (1, "step", 0.5, 1),
    ]


def test_an_animator(knight, c):
    speeds, joints = np.linspace(0, 4, 1000), len(knight.skeleton.names)
    animator = amble.Animator(knight, c, count=1000, root_motion="keep")
    animator.set("speed", speeds)
    animator.set("jump", True, where=[3, 7])
    animator.step(1 / 60)
    assert [row for row, s in enumerate(animator.status().next_states) if s == "Jump"] == [3, 7]

    poses = animator.evaluate()
    assert animator.evaluate(out=poses) is poses
    shapes = {
        "positions": (1000, joints, 3),
        "matrices": (1000, joints, 4, 4),
        "palette": (1000, 41 + 9, 3, 4),
        "world_positions": (1000, joints, 3),
        "local_rotations": (1000, joints, 4),
        "morphs": (1000, 0),
    }
    assert {name: getattr(poses, name).shape for name in shapes} == shapes
    assert all(getattr(poses, name).flags.c_contiguous for name in shapes)
    np.testing.assert_allclose(poses.positions[0], knight.pose("Idle", 1 / 60).positions, atol=1e-4)

    animator.positions[3] = (1, 2, 3)
    animator.rotations = np.tile([0, 1, 0, 0], (1000, 1))
    turned = animator.evaluate()
    wanted = turned.positions[3] * (-1, 1, -1) + (1, 2, 3)
    np.testing.assert_allclose(turned.world_positions[3], wanted, atol=1e-5)

    saved = animator.snapshot()
    rows = animator.spawn(10)
    assert animator.alive.sum() == 1010
    animator.despawn(rows)
    animator.reset(where=[3])
    assert animator.alive.sum() == 1000
    animator.restore(saved)
    assert animator.snapshot() == saved


def test_modifiers(knight, c):
    animator = amble.Animator(knight, c, count=2)
    points, point = np.array([(-0.3, 1.0, 0.3), (-0.4, 1.2, 0.2)]), np.array([2.0, 1.5, 3.0])
    reach = animator.add(amble.TwoBoneIK("upperarm.r", "lowerarm.r", "hand.r"))
    reach.target = points
    look = animator.add(amble.LookAt("head", forward=(0, 0, 1)))
    look.target = point

    poses, index = animator.evaluate(), knight.skeleton.index
    np.testing.assert_allclose(poses.world_positions[:, index("hand.r")], points, atol=1e-3)
    head = poses.matrices[0, index("head")]
    sight = point - head[:3, 3]
    np.testing.assert_allclose(head[:3, 2], sight / np.linalg.norm(sight), atol=1e-3)


@pytest.mark.parametrize("suffix", [".glb", ".gltf", ".amble", ".bvh"])
@pytest.mark.filterwarnings("ignore::amble.AmbleWarning")
def test_offline(knight, suffix):
    walk = amble.retarget(amble.load("walk.bvh").clips[0], onto=knight)
    small = amble.compress(walk, max_error=1.5e-4, shell=0.03)
    assert small.nbytes < walk.nbytes
    knight = knight.with_clips([walk])
    with pytest.raises(amble.AmbleError, match="walk"):
        knight.with_clips([walk])
    knight = knight.with_clips({"left": amble.mirror(walk)})
    amble.save(knight, f"out{suffix}")

    back = amble.load(f"out{suffix}")
    place = 0 if suffix == ".bvh" else "left"
    ours, theirs = (
        model.pose(place, 0).positions[model.skeleton.index("hand.r")] for model in (knight, back)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_navigation(knight, c):
    profile = amble.AgentProfile(height=2.0, radius=0.6, max_climb=0.9, max_slope=45)
    level = amble.load("level.obj")
    start, goal, end = amble.NavMesh.bake(level, profile).random_points(3, 0, island=0)
    mesh = amble.NavMesh.bake(
        amble.load("level.obj"),
        profile,
        cell_size=0.3,
        cell_height=0.2,
        links=[amble.Link(start, end)],
    )
    path = mesh.path(start, goal)
    assert path.length == pytest.approx(np.linalg.norm(np.diff(path.points, axis=0), axis=1).sum())
    assert mesh.path(start, mesh.random_points(1, 0, island=1)[0]) is None
    starts, goals = np.array([start, goal]), np.array([goal, start])
    paths = mesh.paths(starts, goals)
    assert paths.reachable.all()
    assert paths.lengths[0] == pytest.approx(paths[0].length) == path.length

    animator = amble.Animator(knight, c, count=2)
    crowd = amble.Crowd(mesh, animator, max_speed=1.4)
    crowd.place(starts)
    crowd.go_to(goals)
    assert not crowd.arrived.any()
    for _ in range(30):
        crowd.step(1 / 60)
    assert (animator.get("speed") > 0).all()
    assert (np.linalg.norm(animator.positions - starts, axis=1) > 0.05).all()


@pytest.mark.usefixtures("gpu")
def test_pictures(knight, c):
    from amble.render import Camera, Renderer

    animator, eye, target = amble.Animator(knight, c), (0, 1, 5), (0, 1, 0)
    camera = Camera.look_at(eye, target, fov=45)
    frame = Renderer(640, 480, taa=False).render([animator], camera)
    assert (frame.color.shape, frame.color.dtype) == ((480, 640, 4), np.uint8)
    assert (frame.ids[0, 0], frame.ids[240, 320]) == (-1, 0)
    assert 4 < frame.depth[240, 320] < 5
    assert frame.motion.shape == (480, 640, 2)


@pytest.fixture
def sh(capsys):
    def sh(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line)[1:])
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return out

    return sh


def test_commands_for_files(sh):
    assert "Walking_A" in sh("amble info knight.glb")
    sh("amble retarget walk.bvh --onto knight.glb -o out.glb")
    assert json.loads(sh("amble info out.glb --json"))["clips"][-1]["name"] == "walk"
    sh("amble convert walk.bvh walk.glb")
    sh("amble convert walk.bvh walk.amble --compress")
    assert amble.load("walk.amble").clips[0].nbytes < amble.load("walk.glb").clips[0].nbytes
    sh("amble info absent.glb", status=1)
    sh("amble convert knight.glb", status=2)


def test_commands_for_projects(sh):
    sh("amble new town")
    sh("amble nav bake town")
    json.loads(sh("amble validate town --json"))


@pytest.mark.usefixtures("gpu")
def test_commands_that_draw(sh):
    from PIL import Image

    assert "adapter" in sh("amble doctor")
    sh("amble play knight.glb --clip Walking_A --count 2 --frames 2 -o out.gif")
    with Image.open("out.gif") as picture:
        assert picture.n_frames == 2
