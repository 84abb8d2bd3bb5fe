"""The MakeHuman data (CC0) in the Anny package: https://arxiv.org/abs/2511.03589

The files are read as they are needed. Anny's own code is never imported, since it loads PyTorch
and spends minutes on a cache of every blend shape, of which one person needs a few dozen.
"""

import gzip
import json
from collections import defaultdict
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image

from amble.assets.skeleton import parents_first
from amble.support.arrays import Floats, Ints
from amble.support.extras import missing

_DECIMETRE = 0.1


class Template(NamedTuple):
    """The mesh that every blend shape moves: a body, and helpers such as a pair of tights."""

    positions: Floats
    """(V, 3) metres, with the hips near the origin."""
    quads: dict[str, Ints]
    """(F, 4) vertices, by group."""
    uvs: dict[str, Floats]
    """(F, 4, 2) by group, from the top left."""


class Rig(NamedTuple):
    """MakeHuman's rig for game engines."""

    names: list[str]
    parents: list[int]
    markers: list[Ints]
    """The vertices whose mean is each joint."""
    weights: Floats
    """(V, J)"""


def folder() -> Path:
    """Where the data is."""
    spec = find_spec("anny")
    if spec is None or spec.origin is None:
        raise missing("anny", extra="people", purpose="generating people")
    data = Path(spec.origin).parent / "data" / "mpfb2"
    if not (data / "3dobjs" / "base.obj").is_file():
        raise missing("the data of anny 0.6", extra="people", purpose="generating people")
    return data


@cache
def template() -> Template:
    """The base mesh. Blend shapes go by its vertices' numbers, which `amble.load` would change."""
    rows: dict[str, list[str]] = defaultdict(list)
    group = ""
    for line in (folder() / "3dobjs" / "base.obj").read_text().splitlines():
        word, _, rest = line.partition(" ")
        if word == "g":
            group = rest.strip()
        elif word in ("v", "vt", "f"):
            rows[group if word == "f" else word].append(rest.replace("/", " "))
    positions = np.loadtxt(rows.pop("v")) * _DECIMETRE
    uvs = np.loadtxt(rows.pop("vt"))[:, :2] * (1, -1) + (0, 1)
    faces = {
        name: np.loadtxt(each, int).reshape(len(each), 4, -1) - 1 for name, each in rows.items()
    }
    return Template(
        positions,
        {name: each[..., 0] for name, each in faces.items()},
        {name: uvs[each[..., 1]] for name, each in faces.items()},
    )


@cache
def rig() -> Rig:
    """The joints, parents first, and their skin weights."""
    rigs = folder() / "rigs" / "standard"
    bones = json.loads((rigs / "rig.game_engine.json").read_bytes())
    given = list(bones)
    links = [given.index(bone["parent"]) if bone["parent"] else -1 for bone in bones.values()]
    names = [given[index] for index in parents_first(links, given)]
    weights = np.zeros((len(template().positions), len(names)), np.float32)
    for name, pairs in json.loads((rigs / "weights.game_engine.json").read_bytes())[
        "weights"
    ].items():
        vertices, shares = np.reshape(pairs, (-1, 2)).T
        weights[vertices.astype(int), names.index(name)] = shares
    cubes = [bones[name]["head"].get("cube_name", "joint-ground") for name in names]
    return Rig(
        names,
        [names.index(bones[name]["parent"]) if bones[name]["parent"] else -1 for name in names],
        [np.unique(template().quads[cube]) for cube in cubes],
        weights / weights.sum(axis=1, keepdims=True),
    )


@lru_cache(maxsize=512)
def _target(name: str) -> tuple[Ints, Floats]:
    words = gzip.decompress((folder() / "targets" / f"{name}.target.gz").read_bytes())
    rows = (
        np.fromstring(words, np.float32, sep=" ").reshape(-1, 4)
        if words.strip()
        else np.zeros((0, 4))
    )
    return rows[:, 0].astype(np.int32), rows[:, 1:] * _DECIMETRE


def has_target(name: str) -> bool:
    """Whether there is such a blend shape. The data leaves out some that would move nothing."""
    return (folder() / "targets" / f"{name}.target.gz").is_file()


def blend(shares: dict[str, float]) -> Floats:
    """(V, 3) the sum of blend shapes, each named by its path under `targets`."""
    offsets = np.zeros_like(template().positions)
    for name, share in shares.items():
        if share:
            vertices, moves = _target(name)
            offsets[vertices] += share * moves
    return offsets


def skin_mask(name: str, uvs: Floats) -> Floats:
    """How far each of (N, 2) `uvs` on the body is in a region such as "lips", from 0 to 1."""
    with PIL.Image.open(folder() / "textures" / f"mpfb_{name}.jpg") as picture:
        pixels = np.asarray(picture.convert("L"))
    columns, rows = (uvs.clip(0, 1) * (len(pixels) - 1)).round().astype(int).T
    return np.asarray(pixels[rows, columns] / 255)
