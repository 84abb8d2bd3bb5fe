"""An FBX file as a model."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from amble import _native
from amble.assets import Clip, Model, Part, Track
from amble.errors import FormatError, warn
from amble.formats.fbx.contents import Contents, RawChannel, RawTake
from amble.formats.fbx.materials import Materials
from amble.formats.fbx.meshes import Geometry
from amble.formats.fbx.nodes import Hierarchy
from amble.formats.fbx.shapes import morph_tracks
from amble.formats.fbx.skins import Skins
from amble.formats.fbx.thinning import Thinner
from amble.formats.naming import clip_names
from amble.formats.source import Source
from amble.support.files import decode_text

_Sliders = dict[int, list[tuple[int, RawChannel, list[str]]]]
"""For each blend-shape channel, the joints whose parts have it, and its morph targets' names."""


def read(source: Source) -> Model:
    """The whole hierarchy and all that it carries, in metres with Y up. Each take is a clip."""
    contents = _parse(source.read())
    if contents["repairs"]:
        warn(f"{source.path}: the file is faulty, and read as it is: {contents['repairs'][0]}")
    if any(mesh["dual_quaternion"] for mesh in contents["meshes"]):
        warn(f"{source.path}: it asks for dual-quaternion skinning, and is skinned linearly")
    # Numbers that overflow become infinite, and the assets then refuse them by name.
    with np.errstate(all="ignore"):
        hierarchy = Hierarchy(contents, source.path.stem)
        skins, sliders = Skins(hierarchy.joints), _Sliders()
        parts = _parts(contents, hierarchy, Materials(contents, source), skins, sliders)
        model = Model(
            skins.bound(hierarchy.skeleton),
            parts=parts,
            skins=skins.finished(),
            cameras=hierarchy.cameras(),
            lights=hierarchy.lights(),
            name=source.path.stem,
        )
        names = _clip_names(contents["takes"], model.name)
        thinner, clips = Thinner(model), []
        for name, take in zip(names, contents["takes"], strict=True):
            tracks = list(_tracks(take, hierarchy, sliders))
            tracks = thinner.thin(tracks, take["frame_rate"], take["rate"])
            clips.append(Clip(model.skeleton, tracks, name=name, duration=take["duration"]))
    return model.with_clips(clips)


def _parse(data: bytes) -> Contents:
    if not data.startswith(b"Kaydara"):
        data = decode_text(data).encode(errors="replace")
        if b"FBXHeaderExtension" not in data and b"Objects" not in data:
            raise FormatError("it is neither a binary nor an ASCII FBX file")
    return cast(Contents, _native.read_fbx(data))


def _parts(
    contents: Contents, hierarchy: Hierarchy, materials: Materials, skins: Skins, sliders: _Sliders
) -> list[Part]:
    parts, built = [], dict[int, Geometry]()
    for place, joint in hierarchy.joints.items():
        node = contents["nodes"][place]
        if node["mesh"] is None or not len((raw := contents["meshes"][node["mesh"]])["positions"]):
            continue
        if node["mesh"] not in built:
            built[node["mesh"]] = Geometry(raw, skins.bind(raw, joint), materials)
        geometry = built[node["mesh"]]
        meshes = geometry.meshes(node["materials"])
        name = hierarchy.owner_name(place)
        parts.append(Part(name, joint, meshes, geometry.skin, geometry.shapes.weights))
        for channel, names in geometry.shapes.channels:
            sliders.setdefault(channel["element"], []).append((joint, channel, names))
    materials.images.report()
    return parts


def _clip_names(takes: list[RawTake], stem: str) -> list[str]:
    """Mixamo puts an empty take before the real one, which has first claim on the file's name."""
    order = sorted(range(len(takes)), key=lambda place: not takes[place]["curves"])
    names = clip_names([takes[place]["name"] for place in order], stem)
    return [name for _, name in sorted(zip(order, names, strict=True))]


def _tracks(take: RawTake, hierarchy: Hierarchy, sliders: _Sliders) -> Iterator[Track]:
    for curve in take["curves"]:
        times = curve["times"]
        values = curve["values"].reshape(len(times), -1)
        if curve["channel"] == "morph":
            for joint, channel, names in sliders.get(curve["target"], ()):
                yield from morph_tracks(joint, channel, names, times, values[:, 0] / 100)
        elif curve["target"] in hierarchy.joints:
            yield Track(curve["channel"], hierarchy.joints[curve["target"]], times, values)
