"""One human body, rigged in the style of many tools, and a motion that is known on all of them."""

import re
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

import amble

FINGERS = ("Thumb", "Index", "Middle", "Ring", "Little")
SEGMENTS = {"Thumb": ("Metacarpal", "Proximal", "Distal")}
_CENTRE = ("hips", "spine", "chest", "upperChest", "neck", "head")
_SIDED = ("Shoulder", "UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot", "Toes")
_COUNTED = ("Thumb{n}", "Index{n}", "Middle{n}", "Ring{n}", "Pinky{n}")
_PLAIN = "Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase"


class Style(NamedTuple):
    centre: str
    limb: str
    sided: str
    fingers: tuple[str, ...] = ()
    prefix: str = ""


STYLES = {
    "mixamo": Style(
        "Hips Spine Spine1 Spine2 Neck Head", "{Side}{}", _PLAIN,
        tuple("Hand" + each for each in _COUNTED), "mixamorig:",
    ),
    "unreal": Style(
        "pelvis spine_01 spine_02 spine_03 neck_01 head", "{}_{s}",
        "clavicle upperarm lowerarm hand thigh calf foot ball",
        tuple(each.lower().replace("{", "_0{") for each in _COUNTED),
    ),
    "unity": Style(
        "Hips Spine Chest UpperChest Neck Head", "{Side} {}", " ".join(_SIDED),
        tuple(each + " {segment}" for each in FINGERS),
    ),
    "rigify": Style(
        "spine spine.001 spine.002 spine.003 spine.004 spine.006", "{}.{S}",
        "shoulder upper_arm forearm hand thigh shin foot toe",
        ("thumb.0{n}", "f_index.0{n}", "f_middle.0{n}", "f_ring.0{n}", "f_pinky.0{n}"), "DEF-",
    ),
    "biped": Style(
        "Pelvis Spine Spine1 Spine2 Neck Head", "{S} {}",
        "Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0",
        tuple(f"Finger{i}{{later}}" for i in range(5)), "Bip001 ",
    ),
    "vrm": Style(
        "C_Hips C_Spine C_Chest C_UpperChest C_Neck C_Head", "{S}_{}",
        " ".join(_SIDED) + "Base", tuple(each + "{n}" for each in FINGERS), "J_Bip_",
    ),
    "cmu": Style(
        "root lowerback upperback thorax lowerneck head", "{s}{}",
        "clavicle humerus radius hand femur tibia foot toes",
    ),
    "daz": Style(
        "hip abdomenLower abdomenUpper chestLower neckLower head", "{s}{}",
        "Collar ShldrBend ForearmBend Hand ThighBend Shin Foot Toe",
        tuple(each.replace("Middle", "Mid") for each in _COUNTED), "Genesis8|",
    ),
    "smpl": Style(
        "pelvis spine1 spine2 spine3 neck head", "{side}_{}",
        "collar shoulder elbow wrist hip knee ankle foot",
    ),
    "creator": Style(
        "Hip Waist Spine01 Spine02 NeckTwist01 Head", "{S}_{}",
        "Clavicle Upperarm Forearm Hand Thigh Calf Foot ToeBase",
        tuple(each.replace("Middle", "Mid") for each in _COUNTED), "CC_Base_",
    ),
}  # fmt: skip


def _anatomy(shin, hip_width, fingers):
    """The parent and the T-pose position of each human bone."""
    hip = 0.5 + shin
    heights = hip + np.array([0.06, 0.16, 0.28, 0.4, 0.58, 0.68])
    bones = {
        bone: (parent, np.array([0, y, 0]))
        for bone, parent, y in zip(_CENTRE, (None, *_CENTRE), heights, strict=False)
    }
    for side, sign in (("left", 1), ("right", -1)):
        level, x = hip + 0.52, hip_width / 2
        arm = [(x, level, 0) for x in (0.04, 0.18, 0.46, 0.72)]
        leg = [(x, hip, 0), (x, 0.08 + shin, 0), (x, 0.08, 0), (x, 0.02, 0.14)]
        chains = [("upperChest", _SIDED[:4], arm), ("hips", _SIDED[4:], leg)]
        for finger, z in zip(fingers, (0.03, 0.03, 0, -0.02, -0.04), strict=False):
            parts = SEGMENTS.get(finger, ("Proximal", "Intermediate", "Distal"))
            start, step = np.array([0.81, level, z]), np.array([0.03, 0, 0])
            if finger == "Thumb":
                start, step = np.array([0.745, level - 0.01, z]), np.array([0.024, -0.01, 0.02])
            points = [start + i * step for i in range(3)]
            chains.append((side + "Hand", [finger + part for part in parts], points))
        for parent, parts, points in chains:
            for part, point in zip(parts, points, strict=True):
                bones[side + part] = (parent, np.multiply(point, (sign, 1, 1)))
                parent = side + part
    return bones


def _name(style, bone):
    if bone in _CENTRE:
        return style.prefix + style.centre.split()[_CENTRE.index(bone)]
    side, part = re.match("(left|right)(.*)", bone).groups()
    if part in _SIDED:
        word = style.sided.split()[_SIDED.index(part)]
    else:
        finger, segment = re.findall("[A-Z][a-z]+", part)
        n = SEGMENTS.get(finger, ("Proximal", "Intermediate", "Distal")).index(segment)
        word = style.fingers[FINGERS.index(finger)].format(n=n + 1, segment=segment, later=n or "")
    sides = {"side": side, "Side": side.title(), "s": side[0], "S": side[0].upper()}
    return style.prefix + style.limb.format(word, **sides)


def about(axis, degrees):
    vectors = np.multiply.outer(degrees, np.eye(3)["xyz".index(axis)])
    return Rotation.from_rotvec(vectors, degrees=True)


class Human:
    """A rig. `table` is its true map, and the columns of `axes` are its left, up and front."""

    def __init__(
        self, style="mixamo", *, seed=None, a_pose=False, unit=1.0, axes=None, shin=0.4,
        hip_width=0.18, ik_feet=False, nameless=False, spines=3, heap=False, prop=None,
    ):  # fmt: skip
        self.unit, self.axes = unit, np.eye(3) if axes is None else axes.as_matrix()
        self.body = _anatomy(shin, hip_width, FINGERS if STYLES[style].fingers else ())
        self.table = {bone: _name(STYLES[style], bone) for bone in self.body}
        # Each joint: its parent, its T-pose position, and the human bone that it moves with.
        self.joints = {"Armature": [None, np.zeros(3), None]}
        for bone, (parent, point) in self.body.items():
            self.joints[self.table[bone]] = [self.table.get(parent, "Armature"), point, bone]
        for bone in ("upperChest", "chest")[: 3 - spines]:
            name = self.table.pop(bone)
            above = self.joints.pop(name)[0]
            for joint in self.joints.values():
                joint[0] = above if joint[0] == name else joint[0]
        for side in ("left", "right"):
            self._add_helpers(style, side)
            if ik_feet:
                control = self._add(f"FootCtrl.{side}", "Armature", side + "Foot", moves=False)
                self.joints[self.table[side + "Foot"]][0] = control
        if prop is not None:
            self._add("Sword", self.table["rightHand"], "rightHand", offset=(-0.08, -0.03, 0))
        self._build(np.random.default_rng(seed) if seed is not None else None, a_pose, heap, prop)
        if nameless:
            renamed = {name: f"Bone.{i:03}" for i, name in enumerate(self.names)}
            self.table = {bone: renamed[name] for bone, name in self.table.items()}
            rig = self.skeleton
            self.skeleton = amble.Skeleton(
                list(renamed.values()), rig.parents, rig.translations, rig.rotations
            )

    def _add(self, name, parent, bone, towards=None, *, offset=(0, 0, 0), moves=True, insert=False):
        point = (self.body[bone][1] + self.body[towards or bone][1]) / 2 + offset
        self.joints[name] = [parent, point, bone if moves else None]
        if insert:
            self.joints[self.table[towards]][0] = name
        return name

    def _add_helpers(self, style, side):
        table, s = self.table, side[0]
        arm, forearm, hand, thigh, shin = (side + part for part in _SIDED[1:6])
        for bone, end in ((arm, forearm), (forearm, hand), (thigh, shin)):
            name = table[bone]
            if style in ("rigify", "daz"):
                twist = name + ".001" if style == "rigify" else name.replace("Bend", "Twist")
                self._add(twist, name, bone, end, insert=True)
            elif style in ("unreal", "biped", "creator"):
                self._add(name.replace(f"_{s}", "") + f"_twist_01_{s}", name, bone, end)
        if style == "unreal":
            for bone, name in ((hand, "ik_hand_"), (side + "Foot", "ik_foot_")):
                self._add(name + s, "Armature", bone, moves=False)
        elif style == "mixamo":
            toes = side + "Toes"
            self._add(table[toes].replace("Base", "_End"), table[toes], toes, offset=(0, 0, 0.07))
            self._add("mixamorig:HeadTop_End", table["head"], "head", offset=(0, 0.2, 0))
        elif style == "biped":
            self.joints[table[thigh]][0] = table["spine"]
            self.joints[table[side + "Shoulder"]][0] = table["neck"]
        elif style == "rigify":
            # Deform bones hang from the mechanism, and not from each other.
            pelvis = self._add("ORG-spine", "Armature", "hips")
            collar = self._add(f"ORG-shoulder.{s.upper()}", pelvis, side + "Shoulder")
            self.joints[table[thigh]][0] = pelvis
            self.joints[table[arm]][0] = self.joints[table[side + "Shoulder"]][0] = collar
            self._add("head", pelvis, "head")
        elif style == "smpl":
            self._add(f"{side}_hand", table[hand], hand, offset=(0.08 if s == "l" else -0.08, 0, 0))

    def _build(self, rng, a_pose, heap, prop):
        links = list(self.joints)
        parents = [-1 if each[0] is None else links.index(each[0]) for each in self.joints.values()]
        order = amble.Skeleton(links, parents, np.zeros((len(links), 3)))
        self.names, self.parents = order.names, order.parents
        self.rolls = Rotation.random(len(links), rng) if rng else Rotation.identity(len(links))
        if heap:  # Every bone's X runs along it, as in a BVH out of MotionBuilder.
            self.rolls = Rotation.concatenate([self._along(name) for name in self.names])
        if prop is not None:
            hand, sword = map(self.names.index, (self.table["rightHand"], "Sword"))
            self.rolls[sword] = self.rolls[hand] * about("z", prop)
        bends = {}
        for side, sign in (("left", 1), ("right", -1)) if a_pose else ():
            bends[side + "UpperArm"] = about("z", [-45 * sign])
            bends[side + "LowerArm"] = about("y", [-30 * sign])
            bends[side + "UpperLeg"] = about("z", [5 * sign])
            bends[side + "Foot"] = about("z", [-5 * sign])
        t, q = self._local(bends, np.zeros((1, 3)))
        self.skeleton = amble.Skeleton(self.names, self.parents, t[0], None if heap else q[0])

    def _along(self, name):
        bone = self.joints[name][2] or "hips"
        if bone in _CENTRE or "Leg" in bone or "Foot" in bone or "Toes" in bone:
            return about("z", 90 if bone in _CENTRE else -90)
        return about("z", 0 if bone.startswith("left") else 180)

    def _local(self, bends, travel):
        """Local keys for `bends`: each bone's turn against its parent, about the body's axes."""
        still = Rotation.identity(len(travel))
        turns, points = {None: still}, {None: travel}
        for bone, (parent, point) in self.body.items():
            start = self.body[parent][1] if parent else 0
            points[bone] = points[parent] + turns[parent].apply(point - start)
            turns[bone] = turns[parent] * bends.get(bone, still)
        space, placed, t, q = Rotation.from_matrix(self.axes), [], [], []
        for name, parent, roll in zip(self.names, self.parents, self.rolls, strict=True):
            _, point, bone = self.joints[name]
            if bone:
                point = points[bone] + turns[bone].apply(point - self.body[bone][1])
            turn = space * turns[bone] * roll
            point = np.broadcast_to(space.apply(point) * self.unit, travel.shape)
            placed.append((turn, point))
            above, origin = placed[parent] if parent >= 0 else (still, 0)
            t.append(above.inv().apply(point - origin))
            q.append((above.inv() * turn).as_quat())
        return np.stack(t, 1), np.stack(q, 1)

    def clip(self, bends=(), travel=None, rate=30, **options):
        bends = dict(bends)
        frames = len(next(iter(bends.values()))) if bends else 2
        t, q = self._local(bends, np.zeros((frames, 3)) if travel is None else travel)
        return amble.Clip.from_arrays(
            self.skeleton, rate=rate, rotations=q, translations=t, **options
        )

    def dance(self, *, mirrored=False, frames=21, **options):
        """Starts in a T-pose, then leaps forward while every limb bends and twists its own way."""
        rng, time = np.random.default_rng(5), np.linspace(0, 1, frames)[:, None]
        flip = np.array([1, -1, -1]) if mirrored else 1
        bends = {}
        for bone in _anatomy(0.4, 0.18, FINGERS):
            vector = rng.uniform(-35, 35, 3) * np.sin(time * rng.uniform(2, 6))
            if mirrored and bone not in _CENTRE:
                bone = re.sub("left|right", lambda m: "right" if m[0] == "left" else "left", bone)
            # On a Biped the spine carries the legs, and the neck the arms.
            if bone not in ("spine", "neck"):
                bends[bone] = Rotation.from_rotvec(vector * flip, degrees=True)
        leap = np.maximum(time - 0.1, 0) * (-0.5 if mirrored else 0.5, 0.6, 2)
        return self.clip(bends, leap, **options)

    def walk(self, steps=4, rate=30, sway=10):
        """Strides along +Z with swinging hips. The foot that stands does not move at all."""
        phase = np.linspace(0, steps, steps * rate // 2 + 1)
        swing, bends = 22 * np.cos(np.pi * phase), {}
        bends["hips"] = about("y", -sway * np.cos(np.pi * phase))
        for side, sign in (("left", 1), ("right", -1)):
            knee = 60 * np.maximum(0, -sign * np.sin(np.pi * phase)) + 5
            thigh = -sign * swing - knee / 2
            bends[side + "UpperLeg"] = bends["hips"].inv() * about("x", thigh)
            bends[side + "LowerLeg"] = about("x", knee)
            bends[side + "Foot"] = about("x", -thigh - knee)
            bends[side + "UpperArm"] = about("x", sign * swing) * about("z", -75 * sign)
        ankles = []
        for side in ("left", "right"):
            point, turn, bone = self.body["hips"][1], bends["hips"], "hips"
            for part in ("UpperLeg", "LowerLeg", "Foot"):
                point = point + turn.apply(self.body[side + part][1] - self.body[bone][1])
                turn, bone = turn * bends[side + part], side + part
            ankles.append(point)
        standing = np.floor(phase[:-1] + 1e-9).astype(int) % 2
        moves = -np.diff(ankles, axis=1)[standing, np.arange(len(standing))]
        travel = np.cumsum(np.r_[[(0, 0.08 - ankles[0][0, 1], 0)], moves], axis=0)
        return self.clip(bends, travel, rate, name="walk")
