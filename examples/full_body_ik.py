"""FABRIK bends one long chain. CCD moves a whole body to several holds, within joint limits."""

import numpy as np

import amble
from amble.render import Camera, Lines, Renderer
from amble.samples import mannequin

model, joint = mannequin(), mannequin().skeleton.index

leaner = amble.Animator(model, "Idle")
leaner.positions = (-1.5, 0, 0)
stretch = leaner.add(amble.FABRIK("spine", "chest", "upperarm.l", "lowerarm.l", "hand.l"))
stretch.target = (-0.72, 1.35, 0.25)

LIMITS = {
    "hips": amble.Cone(swing=15, twist=20, axis=(0, 1, 0)),
    "spine": amble.Cone(swing=25, twist=20),
    "chest": amble.Cone(swing=20, twist=20, axis=(0, 1, 0)),
    "shoulder.l": amble.Cone(swing=20, twist=0),
    "shoulder.r": amble.Cone(swing=20, twist=0),
    "lowerarm.l": amble.Hinge((0, -1, 0), 0, 145),
    "lowerarm.r": amble.Hinge((0, 1, 0), 0, 145),
    "lowerleg.l": amble.Hinge((1, 0, 0), 0, 145),
    "lowerleg.r": amble.Hinge((1, 0, 0), 0, 145),
}
LIMBS = ["hand.l", "hand.r", "foot.l", "foot.r"]
climbers = amble.Animator(model, "Idle", count=2)
climbers.positions[:, 0] = [0.2, 1.6]
climb = climbers.add(amble.CCD(LIMBS, limits=LIMITS))
climb.target = climbers.positions[:, None] + [
    [(0.35, 1.85, 0.2), (-0.45, 1.3, 0.3), (0.1, 0.08, 0), (-0.25, 0.5, 0.25)],
    [(0.55, 1.1, 0.2), (-0.1, 1.85, 0.25), (0.35, 0.4, 0.2), (-0.1, 0.08, 0)],
]

ends = climbers.evaluate().world_positions[:, [joint(name) for name in LIMBS]]
wrist = leaner.evaluate().world_positions[:, joint("hand.l")]
print(f"FABRIK misses by {1000 * np.linalg.norm(wrist - stretch.target):.2f} mm")
print(f"CCD misses by at most {1000 * np.linalg.norm(ends - climb.target, axis=2).max():.2f} mm")

holds = np.concatenate([stretch.target, *climb.target])
arms = 0.06 * np.stack([-np.eye(3), np.eye(3)], 1)
crosses = Lines((holds[:, None, None] + arms).reshape(-1, 2, 3), (1, 0, 0), on_top=True)
camera = Camera.look_at((1.5, 1.5, 6), (0.2, 1, 0), fov=23)
Renderer(640, 320).render([leaner, climbers, crosses], camera).save("full_body_ik.png")
print("Wrote full_body_ik.png")
