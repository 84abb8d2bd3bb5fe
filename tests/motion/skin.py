"""What a viewer sees of a retargeted clip, measured on the skin. Nothing here is amble's solver."""

from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

import amble
from tests.motion import measures

REGIONS = {
    "head": ["head"],
    "trunk": ["hips", "spine", "chest", "upperChest"],
    **{side + "Hand": [side + "Hand"] for side in ("left", "right")},
    **{side + "Foot": [side + "Foot"] for side in ("left", "right")},
}
_KNUCKLES = ("Metacarpal", "Proximal")
_LEG = ("UpperLeg", "LowerLeg")


def without_props(model):
    """The knight carries every weapon of his pack, and a cape."""
    words = ("Sword", "Shield", "Cape")
    return model.replace(parts=[p for p in model.parts if not any(w in p.name for w in words)])


class Skin:
    """A humanoid's vertices, in metres on a body of 1.8 m."""

    def __init__(self, model):
        self.model, self.table = model, amble.humanoid_map(model)
        self.joints = {bone: model.skeleton.index(name) for bone, name in self.table.items()}
        count, columns = len(model.skeleton), []
        for part in model.parts:
            for mesh in part.meshes:
                points = np.c_[mesh.positions, np.ones(len(mesh.positions))]
                local = np.zeros((len(points), count, 4), np.float32)
                if part.skin is None or mesh.joints is None:
                    local[:, part.joint] = points
                else:
                    skin = model.skins[part.skin]
                    for slots, weights in zip(mesh.joints.T, mesh.weights.T, strict=True):
                        moved = np.einsum("vij,vj->vi", skin.inverse_binds[slots], points)
                        local[np.arange(len(points)), skin.joints[slots]] += (
                            moved * weights[:, None]
                        )
                columns.append(local)
        self.local = np.concatenate(columns)
        owners = np.arange(count)
        for joint, parent in enumerate(model.skeleton.parents):
            if parent >= 0 and joint not in self.joints.values():
                owners[joint] = owners[parent]
        self.owners = owners[self.local[..., 3].argmax(1)]
        self.scale = 1.8 / np.ptp(model.vertices()[:, 1])

    def vertices(self, clip, times):
        """(T, V, 3)"""
        matrices = measures.world(self.model.skeleton, clip, times)[:, :, :3].astype(np.float32)
        flat = matrices.transpose(0, 2, 1, 3).reshape(len(times), 3, -1)
        return (flat @ self.local.reshape(len(self.local), -1).T).swapaxes(1, 2) * self.scale

    def below(self, bone):
        return np.flatnonzero(np.isin(self.owners, self.model.skeleton.subtree(self.joints[bone])))

    def on(self, *bones):
        joints = [self.joints[bone] for bone in bones if bone in self.joints]
        return np.flatnonzero(np.isin(self.owners, joints))

    @cached_property
    def regions(self):
        found = {
            name: self.below(name) if bones == [name] else self.on(*bones)
            for name, bones in REGIONS.items()
        }
        rest = self.model.vertices()
        for side in ("left", "right"):
            # The robot's fingers hang from its forearm, beside the joint that is its hand.
            fingers = [b for b in self.joints if b.startswith(side) and b.endswith(_KNUCKLES)]
            found[side + "Hand"] = np.unique(
                np.concatenate([self.below(bone) for bone in (side + "Hand", *fingers)])
            )
        for side in ("left", "right"):
            hip, knee = (self.model.pose().positions[self.joints[side + b]] for b in _LEG)
            rows = self.on(*(side + bone for bone in _LEG))
            near = np.linalg.norm(rest[rows] - knee, axis=1)
            found[side + "Knee"] = rows[
                near < max(0.3 * np.linalg.norm(knee - hip), 1.5 * np.quantile(near, 0.15))
            ]
        return {name: rows for name, rows in found.items() if len(rows)}

    def clearances(self, vertices):
        """(T,) by region."""
        return {name: vertices[:, rows, 1].min(1) for name, rows in self.regions.items()}

    def room(self, vertices):
        """(8, T) for each of `LIMB_BONES`, how far its limb is from all that it might touch."""
        some = {name: rows[:: max(1, len(rows) // 80)] for name, rows in self.regions.items()}
        heights, rooms = self.clearances(vertices), []
        for side, other in (("left", "right"), ("right", "left")):
            body = np.concatenate([some[name] for name in ("head", "trunk", other + "Hand")])
            apart = [cdist(frame[some[side + "Hand"]], frame[body]).min() for frame in vertices]
            arm = [apart, *(heights[name] for name in (side + "Hand", "head", "trunk"))]
            leg = [heights[n] for n in (side + "Foot", side + "Knee", "trunk") if n in heights]
            rooms += 2 * [np.min(arm, axis=0)] + 2 * [np.min(leg, axis=0)]
        return np.array(rooms)

    def buried(self, vertices):
        """(T,) whether over a quarter of a hand is inside the hull of the head or a trunk bone."""
        parts = [self.below("head"), *map(self.on, REGIONS["trunk"])]
        hands = [self.below(hand) for hand in ("leftHand", "rightHand")]
        hands = [rows[:: max(1, len(rows) // 60)] for rows in hands if len(rows)]
        return np.array(
            [
                max((_share_inside(frame, hand, parts) for hand in hands), default=0) > 0.25
                for frame in vertices
            ]
        )


def _share_inside(frame, hand, parts):
    points, inside = frame[hand], np.zeros(len(hand), bool)
    for hull in (frame[rows[:: max(1, len(rows) // 300)]] for rows in parts if len(rows) > 8):
        if ((points > hull.min(0)) & (points < hull.max(0))).all(1).any():
            planes = ConvexHull(hull, qhull_options="QJ").equations
            inside |= (points @ planes[:, :3].T + planes[:, 3]).max(1) < 0
    return inside.mean()


def fastest_turn(clip, joints, times):
    """Degrees a second of the fastest of the human bones in `joints`, against its parent."""
    skeleton, rows = clip.skeleton, list(joints.values())
    parents = {joint: skeleton.parents[joint] for joint in rows}
    for side in ("left", "right"):
        # A foot may be an IK control, which hangs from the root.
        shin, foot = joints[side + "LowerLeg"], joints[side + "Foot"]
        parents[foot] = parents[foot] if foot in skeleton.subtree(shin) else shin
    turns = np.array(clip.sample(times, space="model").rotations)
    turns = np.concatenate([turns, np.tile((0, 0, 0, 1), (len(times), 1, 1))], 1)
    own, above = (
        Rotation.from_quat(turns[:, e].reshape(-1, 4)) for e in (rows, [*parents.values()])
    )
    local = above.inv() * own
    steps = local[: -len(rows)].inv() * local[len(rows) :]
    return np.degrees(steps.magnitude().max()) / (times[1] - times[0])
