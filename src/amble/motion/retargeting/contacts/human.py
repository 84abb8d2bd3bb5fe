"""A humanoid as the contact solver sees it: links, freedoms, regions and hulls."""

from collections.abc import Iterator

import numpy as np

from amble.assets import Model
from amble.geometry import lerp
from amble.motion.humanoid.bone_map import SPINE
from amble.motion.humanoid.fingers import FINGERS
from amble.motion.humanoid.limbs import SIDES
from amble.motion.retargeting.contacts.hands import Part
from amble.motion.retargeting.contacts.linkage import Freedom, Linkage
from amble.motion.retargeting.contacts.surface import (
    Patch,
    Surface,
    Vertices,
    directions,
    halves,
    mesh_vertices,
    rigid_vertices,
)
from amble.motion.retargeting.soles import Soles
from amble.motion.retargeting.t_pose import FORWARD, LEFT, UP
from amble.motion.retargeting.transfer import BodyMotion
from amble.support.arrays import Floats, Ints

# A limb's bones: the regions of their upper and lower halves, and three radii in heights.
_LIMB_BONES = {
    "UpperArm": ("LowerArm", ("back", "Elbow"), (0.03, 0.026, 0.022)),
    "LowerArm": ("Hand", ("Elbow", "Hand"), (0.022, 0.02, 0.014)),
    "UpperLeg": ("LowerLeg", ("seat", "Knee"), (0.048, 0.042, 0.03)),
    "LowerLeg": ("Foot", ("Knee", "Foot"), (0.03, 0.036, 0.022)),
}
# What a squared radian costs: of a change of direction, and of bend. Then the most degrees of bend.
_COSTS = {
    "hips": (6.0, 0.1, 40),
    "spine": (4.0, 6.0, 20),
    "chest": (4.0, 6.0, 20),
    "neck": (1.0, 1.5, 25),
    "head": (3.0, 1.5, 30),
    "UpperArm": (1.0, 0.1, 100),
    "LowerArm": (1.0, 0.1, 100),
    "Hand": (3.0, 0.5, 60),
    "UpperLeg": (3.0, 0.2, 70),
    "LowerLeg": (3.0, 0.2, 70),
    "Foot": (1.5, 0.5, 40),
}
_REGIONS = {"Hand": "Hand", "Foot": "Foot", "Toes": "Foot", "hips": "seat", "head": "head"}
_KNEE = 0.25
"""The share of a thigh, and of a shin, that counts as the knee."""
_BALL = directions(32)


def _side_and_kind(bone: str) -> tuple[str, str]:
    """A finger counts as a hand: some rigs hang them from the forearm, beside the hand's joint."""
    side = next((each for each in SIDES if bone.startswith(each)), "")
    kind = bone.removeprefix(side)
    return side, "Hand" if kind.startswith(tuple(FINGERS)) else kind


class Human:
    """A humanoid in motion, with its floor at 0 and scaled to a height of 1."""

    def __init__(self, motion: BodyMotion, soles: Soles, model: Model) -> None:
        body = motion.body
        joints = sorted(motion.deltas, key=lambda joint: len(body.path_to(joint)))
        joints.sort(key=lambda joint: joint != body.bones["hips"])
        carriers = np.full(len(body.parents), -1)
        for joint in range(len(carriers)):
            above = (each for each in reversed(body.path_to(joint)) if each in motion.deltas)
            carriers[joint] = next((joints.index(each) for each in above), -1)
        parents = np.array([-1, *(max(carriers[body.parents[each]], 0) for each in joints[1:])])
        self.links = {bone: int(max(carriers[joint], 0)) for bone, joint in body.bones.items()}
        """The link that carries each human bone."""
        self._bones = {joints.index(j): bone for bone, j in body.bones.items() if j in joints}
        self._rest = {bone: body.pose.positions[joint] for bone, joint in body.bones.items()}
        deltas = np.stack([motion.deltas[joint] for joint in joints])
        rest = body.pose.positions[joints]
        linkage = Linkage(joints, parents, rest, deltas, motion.positions(joints))
        sole = self._rest["leftFoot"][1] - soles.ankle_height

        keyed = {each for joint in joints for each in body.path_to(joint)}
        vertices = mesh_vertices(model, body.tree, body.pose, carriers, keyed)
        from_mesh = vertices is not None and np.ptp(vertices.points[:, 1]) > body.leg
        if vertices is None or not from_mesh:
            height = max((self._rest["head"][1] - sole) / 0.875, body.leg)
            vertices = rigid_vertices(self._guessed_shapes(linkage, soles, height), len(joints))
        self.height = float(np.ptp(vertices.points[:, 1]))
        """In the rig's own units."""
        self.leg = body.leg / self.height
        self.authored = soles.floor is not None
        """Whether the rig stands on a floor of its own, which is flat, unlike a capture's."""
        self.linkage = linkage.scaled(1 / self.height)
        self._rest = {bone: point / self.height for bone, point in self._rest.items()}
        vertices = vertices._replace(points=vertices.points / self.height)
        self.surface = Surface(vertices, self._patches(vertices), from_mesh=bool(from_mesh))

    def _guessed_shapes(
        self, linkage: Linkage, soles: Soles, height: float
    ) -> Iterator[tuple[int, Floats]]:
        """Points on the flesh of an average adult who has these bones."""
        links, rest, ball = self.links, self._rest, _BALL * height
        pelvis = (rest["leftUpperLeg"] + rest["rightUpperLeg"]) / 2
        shoulders = (rest["leftUpperArm"] + rest["rightUpperArm"]) / 2
        yield links["hips"], pelvis + ball * (0.09, 0.05, 0.062)
        spine = [link for link in self._trunk(linkage) if link not in self._head_and_neck(linkage)]
        for share in np.linspace(0.25, 0.85, 4):
            centre = pelvis + (shoulders - pelvis) * share
            below = [link for link in spine if linkage.rest[link, 1] < centre[1]]
            yield max(below, default=0), centre + ball * (0.08, 0.05, 0.06)
        crown = max(rest["head"][1] + 0.125 * height, shoulders[1] + 0.18 * height)
        centre = rest["head"] * (1, 0, 1) + UP * (crown - 0.068 * height)
        yield links["head"], centre + ball * (0.048, 0.068, 0.064)
        for index, side in enumerate(SIDES):
            for bone, (end, _, radii) in _LIMB_BONES.items():
                centres = lerp(rest[side + bone], rest[side + end], np.array([0, 0.45, 1]))
                for centre, radius in zip(centres, radii, strict=True):
                    yield links[side + bone], centre + ball * radius
            wrist, along = rest[side + "Hand"], LEFT * (1, -1)[index] * height
            fingers = [
                b for b in self._bones.values() if b.startswith(side) and b.endswith("Distal")
            ]
            reach = 0.05 if len(fingers) > 2 else 0.09
            for share in (0.015, reach - 0.008):
                yield links[side + "Hand"], wrist + along * share + ball * (0.015, 0.011, 0.024)
            for bone in fingers if len(fingers) > 2 else ():
                for share in (0.0, 0.01):
                    yield links[bone], rest[bone] + along * share + ball[:6] * 0.005
            ankle, front = rest[side + "Foot"], soles.balls[index] * (1, 0, 1)
            tread = np.array([(-1, 0, 0), (1, 0, 0), (0, 1, 0)]) * 0.022 * height
            tread += ankle - UP * soles.ankle_height
            yield links[side + "Foot"], np.r_[tread - FORWARD * 0.03 * height, tread + front]
            yield (
                links.get(side + "Toes", links[side + "Foot"]),
                tread + front + FORWARD * soles.toes,
            )

    def _trunk(self, linkage: Linkage) -> list[int]:
        """The links from the hips to the head."""
        return list(np.flatnonzero(linkage.ancestry[self.links["head"]]).tolist())

    def _head_and_neck(self, linkage: Linkage) -> list[int]:
        carries_arms = linkage.ancestry[self.links["leftUpperArm"]]
        return [link for link in self._trunk(linkage) if not carries_arms[link]]

    def _patches(self, vertices: Vertices) -> Iterator[Patch]:
        linkage, points = self.linkage, vertices.points
        owners = vertices.weights.argmax(1)
        for bone in ("head", "leftHand", "rightHand"):
            if self._bones.get(link := self.links[bone]) == bone:
                owners[linkage.ancestry[owners, link] > 0] = link
        bones = {
            link: _side_and_kind(self._bones.get(link, "")) for link in np.unique(owners).tolist()
        }
        for link, (side, kind) in bones.items():
            rows = np.flatnonzero(owners == link)
            if kind not in _LIMB_BONES:
                region = _REGIONS.get(kind, "back")
                region = region if region.islower() else side + region
                yield from (Patch(link, region, half) for half in halves(points, rows))
                continue
            end, regions, _ = _LIMB_BONES[kind]
            along = self._rest[side + end] - self._rest[side + kind]
            shares = (points[rows] - self._rest[side + kind]) @ along / (along @ along)
            for region, half in zip(regions, (shares <= 0.5, shares > 0.5), strict=True):
                # A shin on the floor is not a knee on it, nor is a forearm a hand.
                apart = np.abs(shares - 0.5) < 0.5 - _KNEE if region == "Knee" else False
                apart |= region == "Hand" and (side, "Hand") in bones.values()
                yield Patch(link, "", rows[half & apart])
                region = region if region.islower() else side + region
                yield Patch(link, region, rows[half & np.logical_not(apart)])

    def anchors(self) -> dict[str, tuple[int, Floats]]:
        """By region, the link and the point whose sliding stands for the region's."""
        chest = next((bone for bone in SPINE[::-1] if bone in self.links), "hips")
        bones = {"seat": "hips", "back": chest, "head": "head"}
        for side in SIDES:
            bones |= {side + "Elbow": side + "LowerArm", side + "Knee": side + "LowerLeg"}
            bones[side + "Hand"] = side + "Hand"
        return {region: (self.links[bone], self._rest[bone]) for region, bone in bones.items()}

    def freedoms(self) -> list[Freedom]:
        """The links that a correction may turn."""
        linkage = self.linkage
        spine = [
            each for each in self._trunk(linkage)[1:] if each not in self._head_and_neck(linkage)
        ]
        kinds = dict(zip(spine[:1], ["spine"], strict=False)) | dict.fromkeys(spine[-1:], "chest")
        kinds |= {link: bone for link, bone in self._bones.items() if bone not in SPINE}
        found = []
        for link, bone in sorted(kinds.items()):
            kind = bone.removeprefix("left").removeprefix("right")
            hinge = {"LowerLeg": LEFT, "LowerArm": UP * (-1 if "left" in bone else 1)}.get(kind)
            if kind in _COSTS:
                found.append(
                    Freedom(link, *_COSTS[kind], hinge if link in linkage.parents else None)
                )
        return found

    def parts(self) -> list[Part]:
        """The hulls that hands meet: each other, the head, and the two halves of the trunk."""
        surface, linkage = self.surface, self.linkage
        links, regions = surface.links[surface.patches], surface.regions[surface.patches]
        trunk = [each for each in self._trunk(linkage) if each not in self._head_and_neck(linkage)]
        in_trunk = np.isin(links, trunk)
        waist = (self._rest["leftUpperLeg"][1] + self._rest["leftUpperArm"][1]) / 2
        height = surface.points[:, 1] - waist
        chosen: dict[str, tuple[int, Ints]] = {
            "head": (self.links["head"], regions == "head"),
            "belly": (0, in_trunk & (height < 0.03)),
            "chest": (trunk[-1], in_trunk & (height > -0.03)),
        }
        for hand in ("leftHand", "rightHand"):
            link = self.links[hand]
            own = (links == link) & (regions == hand)
            chosen[hand] = link, own if own.sum() > 3 else regions == hand
        found = [Part(name, link, np.flatnonzero(rows)) for name, (link, rows) in chosen.items()]
        return [each for each in found if len(each.rows) > 3]
