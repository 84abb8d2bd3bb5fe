"""A sword in each hand, shots against hitboxes, and a shot that is judged in the past."""

import numpy as np

import amble
from amble.assets import Material, Mesh, Part
from amble.render import Camera, Characters, Lines, Renderer
from amble.samples import mannequin

corners = [(0.05, 0, 0.1), (0, 0.03, 0.1), (-0.05, 0, 0.1), (0, -0.03, 0.1)]
faces = [face for i in range(4) for face in ((i, (i + 1) % 4, 4), ((i + 1) % 4, i, 5))]
steel = Material(base_color=(0.2, 0.22, 0.26, 1), roughness=0.35)
blade = Mesh([*corners, (0, 0, 0.9), (0, 0, -0.12)], faces, material=steel)
sword = amble.Model(amble.Skeleton(["grip"], [-1], [(0, 0, 0)]), parts=[Part("blade", 0, [blade])])

people = amble.Animator(mannequin(), "Walk", count=2)
people.positions[:, 0] = [-0.8, 0.8]
people.seek([0.1, 0.6])
held = people.attach(sword, "hand.r", position=(-0.08, -0.02, 0))
print("The grips are at", held.matrices()[:, :3, 3].round(2).tolist())

hitboxes = amble.Hitboxes(people)
muzzle, aims = np.array([-0.8, 1.3, 0]), [(1, 0.22, 0), (1, 0, 0), (1, -0.22, 0), (1, 0.6, 0)]
hits = hitboxes.cast(muzzle, aims, ignore=0)
for character, part, distance in zip(hits.characters, hits.parts, hits.distances, strict=True):
    print(f"{hitboxes.names[part]} of {character} at {distance:.2f} m" if part >= 0 else "a miss")

shots = Lines([(muzzle, point) for point in hits.points[hits.hit]], (1, 0, 0))
camera = Camera.look_at((-2, 1.6, 5), (0, 0.9, 0), fov=23)
picture = Renderer(512, 320).render([Characters(people, hitboxes=hitboxes), shots], camera)
picture.save("hitboxes.png")

# The target walks on, but the shooter's screen showed it a quarter of the way through that.
before = people.snapshot()
people.positions[1] += (0, 0, 0.28)
people.step(0.2)
after = people.snapshot()
print("Now:", hitboxes.cast(muzzle, aims[1], ignore=0).hit)
print("As seen:", hitboxes.cast(muzzle, aims[1], ignore=0, between=(before, after, 0.25)).hit)
