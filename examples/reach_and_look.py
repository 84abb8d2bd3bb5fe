"""Two-bone IK and look-at: each character reaches for a point of its own, and watches it."""

import numpy as np

import amble
from amble.render import Camera, Lines, Renderer
from amble.samples import mannequin

people = amble.Animator(mannequin(), "Idle", count=4)
people.positions[:, 0] = [-1.8, -0.6, 0.6, 1.8]
# The last one is out of reach.
offsets = [(-0.4, 1.75, 0.25), (0.15, 1.3, 0.3), (-0.35, 1.05, 0.3), (-0.7, 2.1, 0.6)]
points = people.positions + offsets

# The look turns the chest, and so comes before the arm.
look = people.add(amble.LookAt("head", chain={"chest": 1, "neck": 2, "head": 3}, max_angle=60))
look.target = points
reach = people.add(amble.TwoBoneIK("upperarm.r", "lowerarm.r", "hand.r"))
reach.target = points
reach.pole = people.positions + np.array([-1, 0.3, -0.3])

wrists = people.evaluate().world_positions[:, people.model.skeleton.index("hand.r")]
print("Metres from each wrist to its point:", np.linalg.norm(wrists - points, axis=1).round(4))

arms = 0.06 * np.stack([-np.eye(3), np.eye(3)], 1)
crosses = Lines((points[:, None, None] + arms).reshape(-1, 2, 3), (1, 0, 0), on_top=True)
camera = Camera.look_at((0, 1.5, 6), (0, 1.1, 0), fov=24)
Renderer(640, 320).render([people, crosses], camera).save("reach_and_look.png")
print("Wrote reach_and_look.png")
