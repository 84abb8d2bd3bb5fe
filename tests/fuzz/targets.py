"""Each parser, with inputs that it accepts. What it accepts is then used, as a caller would.

A target takes a scratch folder, and gives its seeds and a function of an input. Containers are
wrapped, and their checksums computed, after the damage is done.
"""

import contextlib
import struct

import numpy as np

import amble
from amble import navigation, runtime
from amble.assets.cooked import container
from amble.motion import Keyframes
from amble.navigation import PathSample
from amble.navigation.mesh import artifact
from tests import corpus
from tests.formats import test_bvh, test_obj, test_smpl, test_usd
from tests.formats.fbx import test_reader as test_fbx
from tests.formats.gltf import avatars, builder
from tests.formats.showcase import showcase
from tests.navigation import levels
from tests.paths import FIXTURES
from tests.rigs import slide
from tests.runtime import random_runs

MATCHING = FIXTURES / "motion-database-v1.amble"
CRATE = amble.Obstacle.box((4, -1, 6), (5, 1, 7))
TARGETS = {}


def target(function):
    """A panic reaches users as an AmbleError, and is a fault all the same."""

    def strict(folder):
        seeds, load = function(folder)

        def run(data):
            try:
                load(data)
            except amble.AmbleError as error:
                assert "internal fault" not in str(error), error
                raise

        return seeds, run

    TARGETS[function.__name__] = strict
    return function


def _written(path, data):
    # A new file each time, since the last one may still be mapped.
    path.unlink(missing_ok=True)
    path.write_bytes(data)
    return path


def _run(animator):
    for dt in (0.0, 0.4):
        list(animator.step(dt))
    assert len(animator.evaluate().positions) == animator.count


def _use(model):
    model.vertices()
    for clip in list(model.clips)[:2]:
        model.vertices(model.pose(clip.name, clip.duration / 3))
        assert clip.tracks is not None
        _run(amble.Animator(model, clip.name, root_motion="apply"))


def _loader(path):
    return lambda data: _use(amble.load(_written(path, data)))


def _from_corpus(*names):
    found = (corpus.ROOT / "models" / name for name in names)
    return [each.read_bytes() for each in found if each.exists()]


@target
def usd(folder):
    amble.save(test_usd.flag(), folder / "a.usda")
    return [test_usd.STAGE.encode(), (folder / "a.usda").read_bytes()], _loader(folder / "a.usda")


@target
def arrays(folder):
    joints, poses = test_smpl.walking_joints()[:4], {"poses": test_smpl.poses(24)[:3], "fps": 30}
    contents = joints, test_smpl.features(test_smpl.walking_joints())[:3], poses
    seeds = [test_smpl.saved(folder, each).read_bytes() for each in contents]
    return seeds, _loader(folder / "a.npz")


def _unwrapped(glb):
    end = 20 + struct.unpack_from("<I", glb, 12)[0]
    return glb[20:end] + b"\0" + glb[end + 8 :]


def _wrapped(data):
    text, _, binary = data.partition(b"\0")
    return builder.wrap(text, binary)


@target
def gltf(folder):
    files = _from_corpus("box_sparse.glb", "quad_skin.glb", "fox_draco.glb")
    seeds = [_unwrapped(each) for each in [(FIXTURES / "showcase-v1.glb").read_bytes(), *files]]
    return seeds, lambda data: _loader(folder / "a.glb")(_wrapped(data))


@target
def vrm(folder):
    def load(data):
        model = amble.load(_written(folder / "a.vrm", _wrapped(data)))
        _use(model)
        animator = amble.Animator(model)
        animator.add(amble.Avatar())
        _run(animator)

    rigs = avatars.avatar_1(folder), avatars.avatar_0(folder), avatars.animation(folder)
    return [_unwrapped(each.glb()) for each in rigs], load


@target
def hdr(folder):
    from amble.render import Sky

    head = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 8\n"
    runs = bytes([2, 2, 0, 8, 136, 128, 3, 64, 64, 64, 133, 64, 136, 0, 136, 129])
    seeds = [head + bytes([128, 64, 0, 130] * 8) + runs]
    return seeds, lambda data: Sky.load(_written(folder / "a.hdr", data))


@target
def bvh(folder):
    return [test_bvh.ARM.encode()], _loader(folder / "a.bvh")


@target
def obj(folder):
    def load(data):
        text, _, library = data.partition(b"=====")
        _written(folder / "a.mtl", library)
        _loader(folder / "a.obj")(text)

    more = "g roof\ns 1\nv 0 1 0 1 0 0\nf -1 -2 -3\nf 1//1 2//1 5//1\nl 1 2\n"
    return [f"mtllib a.mtl\n{test_obj.SQUARE}{more}====={test_obj.LIBRARY}".encode()], load


@target
def fbx(folder):
    made = test_fbx.cycling(2)
    mesh = made.square(node := made.node("face"))
    made.skin(mesh, {made.node("bone"): {0: 1, 2: 0.5}})
    made.slider(mesh, "smile", {25: 100, 100: 40})
    made.texture(made.material("paint", node), "DiffuseColor", "a.png", test_fbx.png("red"))
    binary = _from_corpus("maya_blend_inbetween_7500_binary.fbx")
    return [made.text().encode(), *binary], _loader(folder / "a.fbx")


@target
def csv(folder):
    def load(data):
        take = amble.FaceTake.load(_written(folder / "a.csv", data))
        take.at([0, take.duration / 2])
        take.clip(model, {"jawOpen": "smile"})

    model = showcase()
    rows = [f"23:59:{58 + i // 3}:{i % 3 * 20:02}.5,61,0.{i},0.25,-0.1\n" for i in range(6)]
    return [
        "".join(["Timecode,BlendShapeCount,JawOpen,EyeBlinkLeft,HeadYaw\n", *rows]).encode()
    ], load


@target
def cooked(folder):
    def unwrapped(*assets):
        library = amble.AssetLibrary()
        for place, asset in enumerate(assets):
            library.add(asset, f"asset {place}")
        library.save(folder / "a.amble")
        return b"\0".join(container.unseal(memoryview((folder / "a.amble").read_bytes())))

    def load(data):
        text, _, binary = data.partition(b"\0")
        library = amble.AssetLibrary(_written(folder / "a.amble", container.seal(text, binary)))
        for asset in map(library.__getitem__, library):
            if isinstance(asset, amble.Model):
                _use(asset)
            elif isinstance(asset, amble.MotionDatabase):
                _run(amble.Animator(library["gliders"], library["moves"], databases=[asset]))

    model = showcase()
    plain = random_runs.random_model(np.random.default_rng(0))
    small = [each.replace(clips=[amble.compress(each.clips[0])]) for each in (model, plain)]
    others = amble.Mask.below("arm"), amble.Controller.load(FIXTURES / "controller-v1.json")
    matching = b"\0".join(container.unseal(memoryview(MATCHING.read_bytes())))
    return [unwrapped(model, *others), *map(unwrapped, small), matching], load


@target
def controller(_):
    def load(data):
        playing = matching["gliders"] if b'"match"' in data else model
        animator = amble.Animator(playing, amble.Controller.from_json(data), 2, "apply")
        for name, kind in animator.parameters.items():
            animator.set(name, [0.4, -1.0] if kind == "float" else [1, 0])
        _run(animator)

    model = random_runs.random_model(np.random.default_rng(0))
    model = model.with_clips([slide(model.skeleton, name, 0, 1) for name in "ACE"])
    made = [random_runs.random_controller(np.random.default_rng(seed)) for seed in range(3)]
    matching = amble.AssetLibrary(MATCHING)
    made.append(matching["moves"])
    written = (FIXTURES / "controller-v1.json").read_bytes()
    return [written, *(each.to_json().encode() for each in made)], load


@target
def keyframes(_):
    def load(data):
        keys = Keyframes.from_json(data)
        for curve in keys.curves.values():
            curve([0.0, 0.3])

    return [(FIXTURES / "keyframes-v1.json").read_bytes()], load


def _restorer(envelope, thing, run):
    """Seeds and a function for whatever has snapshots. One that is refused must change nothing."""

    def load(data):
        thing.restore(start)
        try:
            thing.restore(envelope.seal(data[1:]))
        except amble.AmbleError:
            assert thing.snapshot() == start
            raise
        run()

    start = thing.snapshot()
    return [b"\0" + envelope.open(start)], load


@target
def animator_snapshot(_):
    animator = random_runs.random_animator(3, 3)
    for modifier in (amble.Jiggle(["j9"]), amble.LookAt("j4", (0, 0, 1))):
        animator.add(modifier)
    for tick in range(20):
        random_runs.play_tick(animator, tick)
        animator.crossfade("ab"[tick % 2], 5.0, where=0)
    seeds, load = _restorer(runtime.state.snapshot.ENVELOPE, animator, lambda: _run(animator))
    return [*seeds, b"\0" + runtime.state.snapshot.ENVELOPE.open(animator.snapshot([2, 0]))], load


@target
def matching_snapshot(_):
    library = amble.AssetLibrary(MATCHING)
    animator = amble.Animator(library["gliders"], library["moves"], 2, "apply")
    animator.set("velocity_z", [1, 3])
    animator.step(0.25)
    return _restorer(runtime.state.snapshot.ENVELOPE, animator, lambda: _run(animator))


def _two_floors():
    links = [amble.Link((5, 0, 3), (9, 1, 3), tag="jump")]
    floors = levels.floor(0, 0, 7, 9), levels.floor(8, 0, 14, 9, 1.0, 2.0), levels.box(2, 5, 3, 6)
    sample = PathSample("over", (1, 0, 1), (12, 1.5, 5))
    mud = amble.Area.box((1, -1, 2), (4, 1, 4), name="mud", cost=3)
    return levels.bake(
        *floors, agent=amble.AgentProfile(), links=links, samples=[sample], areas=[mud]
    )


def _walkers(mesh, count):
    crowd = amble.Crowd(mesh)
    crowd.spawn(mesh.random_points(count, 1))
    crowd.go_to(mesh.random_points(count, 2))
    for _ in range(20):
        crowd.step(0.1)
    return crowd


@target
def crowd_snapshot(_):
    def run():
        for _ in range(5):
            crowd.step(0.2)
        assert np.isfinite(crowd.positions).all()

    crowd = _walkers(_two_floors(), 5)
    crowd.obstacles["crate"] = CRATE
    crowd.step(0.1)
    return _restorer(navigation.crowd.snapshot.ENVELOPE, crowd, run)


@target
def mover_snapshot(_):
    def run():
        for _ in range(3):
            mover.move((0.5, -0.1, 0.2))
        assert np.isfinite(mover.positions).all()

    level = levels.indexed(levels.floor(0, 0, 9, 9), levels.box(2, 2, 3, 6))
    mover = amble.Mover(amble.TriangleMesh(level), 2)
    mover.place([(1, 0, 3), (5, 1, 5)])
    return _restorer(runtime.collision.mover.ENVELOPE, mover, run)


@target
def task_snapshot(_):
    from gymnasium.error import ResetNeeded

    from amble.envs import SocialNavigation
    from amble.envs.task import ENVELOPE

    level = levels.indexed(levels.floor(0, 0, 12, 12))
    task = SocialNavigation(2, level=level, people=2, lidar=8)
    task.reset(seed=0)

    def run():
        with contextlib.suppress(ResetNeeded):  # A snapshot may be from before the first reset.
            task.step(np.ones(task.action_space.shape))

    return _restorer(ENVELOPE, task, run)


@target
def navmesh(_):
    def load(data):
        text, _, binary = data.partition(b"\0")
        payload = struct.pack("<Q", len(text)) + binary[:48] + text + binary[48:]
        mesh = amble.NavMesh.from_bytes(artifact.ENVELOPE.seal(payload))
        points = np.concatenate([mesh.random_points(6), places])
        list(mesh.paths(points, points[::-1]))
        mesh.can_walk(points, points[::-1])
        mesh.height(mesh.nearest(places[:1]))
        list(mesh.carve([CRATE]).paths(points, points[::-1]))
        _walkers(mesh, 2)

    whole = _two_floors()
    places, payload = whole.random_points(4), bytes(artifact.ENVELOPE.open(whole.to_bytes()))
    end = 56 + struct.unpack_from("<Q", payload)[0]
    return [payload[56:end] + b"\0" + payload[8:56] + payload[end:]], load


def _starter(folder):
    return amble.scene.new_project(folder / "project").root


@target
def scene(folder):
    def load(data):
        opened = amble.Scene.load(_written(root / "main.scene.json", data), project)
        opened.validate()
        opened.to_json()
        world = amble.World.preview(opened)
        world.step()
        world.present()

    root = _starter(folder)
    project = amble.Project(root)
    return [
        (root / "main.scene.json").read_bytes(),
        *(each.read_bytes() for each in FIXTURES.glob("scene-v*.json")),
    ], load


@target
def sequence(folder):
    def load(data):
        player = amble.Sequencer(stage, amble.scene.Sequence.from_json(data))
        player.seek(0.05)
        player.world.present()

    root = _starter(folder)
    stage = amble.Scene.load(root / "main.scene.json")
    return [(root / "intro.sequence.json").read_bytes()], load


@target
def world_snapshot(folder):
    world = amble.World(_starter(folder) / "main.scene.json")
    world.update("sapling", position=(1, 0, 1))
    world.step(0.1)
    return _restorer(
        amble.scene.world.snapshot.ENVELOPE, world, lambda: (world.step(), world.present())
    )
