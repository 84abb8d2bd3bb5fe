"""Feet on a 20 degree ramp and on stairs.

python examples/foot_placement.py [MODEL]
"""

import sys

import numpy as np

import amble
from amble.assets import Material, Mesh, Part
from amble.geometry import quat_from_axis_angle
from amble.render import Camera, Renderer
from amble.samples import mannequin

model = amble.load(sys.argv[1]) if len(sys.argv) > 1 else mannequin()

# The level's outline from the side: up a ramp, and down five steps. It is 2 m deep.
outline = [(-3.06, 0), (-1, 0.75)]
outline += [(0.5 * step, 0.75 - 0.15 * (step + drop)) for step in range(5) for drop in (0, 1)]
vertices = [(x, y * high, z) for x, y in outline for high, z in ((1, -1), (1, 1), (0, 1))]
quad = np.array([(0, 1, 4), (0, 4, 3)])
triangles = np.concatenate([quad + i + j for i in range(0, len(vertices) - 3, 3) for j in (0, 1)])
stone = Mesh(vertices, triangles, material=Material(base_color=(0.35, 0.37, 0.42, 1)))
level = amble.Model(amble.Skeleton(["level"], [-1], [(0, 0, 0)]), parts=[Part("level", 0, [stone])])
ground = amble.TriangleMesh(level)

people = amble.Animator(model, "Idle", count=4)
people.positions = ground.cast([(x, 9, 0.5) for x in (-2.5, -1.3, 0.02, 1.3)], (0, -1, 0)).points
people.rotations = quat_from_axis_angle((0, 1, 0), [0, 90, 0, -90])
people.scales = 1.75 / model.vertices(model.pose())[:, 1].max()
people.add(amble.FootPlacement(ground))

camera = Camera.look_at((0.5, 2.2, 8), (-0.5, 1.3, 0), fov=24)
Renderer(640, 360).render([people, level], camera).save("foot_placement.png")
print("Wrote foot_placement.png")
