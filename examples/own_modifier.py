"""A modifier in Python: a flinch that bends the spine and dies away, and survives a rollback."""

import numpy as np

import amble
from amble.geometry import quat_from_axis_angle, quat_multiply
from amble.samples import mannequin


class Flinch(amble.Modifier):
    degrees = amble.Column(0.0, memory=True)

    def advance(self, pose, dt):
        self.degrees *= np.exp(-dt / 0.2)

    def apply(self, pose):
        spine = pose.local_rotations[:, pose.skeleton.index("spine")]
        spine[:] = quat_multiply(spine, quat_from_axis_angle((-1, 0, 0), self.degrees))


people = amble.Animator(mannequin(), "Idle", count=2)
people.add(amble.LookAt("head")).target = (0, 1.6, 5)
# It goes first, so that the eyes stay on their target.
flinch = people.add(Flinch(), index=0)
flinch.set("degrees", 30, where=0)
saved, head = people.snapshot(), people.model.skeleton.index("head")

for attempt in ("first run", "replay"):
    people.restore(saved)
    for _ in range(3):
        people.step(0.1)
        hit, calm = people.evaluate().positions[:, head, 2]
        print(f"{attempt}: the head is {calm - hit:.3f} m back")
