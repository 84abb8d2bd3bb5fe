"""A waving mannequin in pygfx, with one of pygfx's own meshes in its hand. Writes pygfx.png.

For a window, take RenderCanvas from rendercanvas.auto and call `frame` from `request_draw`.
"""

import PIL.Image
import pygfx as gfx
from rendercanvas.offscreen import RenderCanvas

import amble
from amble.adapters import PygfxCharacters
from amble.samples import mannequin

scene = gfx.Scene().add(gfx.Background.from_color("#c9d6e2"), gfx.AmbientLight(intensity=1))
camera = gfx.PerspectiveCamera(35).add(gfx.DirectionalLight(intensity=2.5))
camera.local.position = (1.2, 1.4, 3.6)
camera.look_at((0, 1, 0))
renderer = gfx.WgpuRenderer(RenderCanvas(size=(320, 320)), pixel_ratio=1)

animator = amble.Animator(mannequin(), "Wave")
characters = PygfxCharacters(animator, scene.add(camera))
ball = gfx.Mesh(gfx.sphere_geometry(0.09), gfx.MeshStandardMaterial(color="gold"))
characters.joint("hand.r").add(ball)


def frame(seconds):
    animator.step(seconds)
    characters.update()
    renderer.render(scene, camera)


frame(0.8)
PIL.Image.fromarray(renderer.snapshot()).save("pygfx.png")
print("Wrote pygfx.png")
