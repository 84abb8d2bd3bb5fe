"""Each engine behind the same few questions, all answered by the real library in amble's axes."""

from contextlib import contextmanager

import numpy as np
import pygfx as gfx
from panda3d import core
from rendercanvas.offscreen import RenderCanvas

from amble.adapters import Panda3DCharacters, PygfxCharacters
from tests import corpus, opengl

SIZE, FOV = 160, 40


@contextmanager
def window(module):
    """An offscreen window of one of Panda3D's renderers."""
    kind = {"p3tinydisplay": "TinyOffscreenGraphicsPipe", "p3headlessgl": "eglGraphicsPipe"}[module]
    pipe = core.GraphicsPipeSelection.get_global_ptr().make_pipe(kind, module)
    if pipe is None or not pipe.is_valid():
        corpus.unavailable(f"Panda3D's {module} does not start")
    engine, wanted = core.GraphicsEngine(pipe), core.FrameBufferProperties()
    wanted.set_rgba_bits(8, 8, 8, 8)
    wanted.set_depth_bits(16)
    size, flags = core.WindowProperties.size(SIZE, SIZE), core.GraphicsPipe.BF_refuse_window
    try:
        yield engine.make_output(pipe, "picture", 0, wanted, size, flags)
    finally:
        engine.remove_all_windows()


class Panda:
    module, instanced = "p3tinydisplay", False

    def __init__(self, animator):
        self.scene = core.NodePath("scene")
        self.characters = Panda3DCharacters(animator, self.scene, instanced=self.instanced)

    def position(self, node):
        x, y, z = node.get_pos(self.scene)
        return x, z, -y

    def vertices(self, character):
        """As Panda3D itself morphs and skins them, in the world."""
        path = self.characters.node(character).find("+GeomNode")
        matrix, found = np.array(path.get_mat(self.characters.root)), []
        for geom in path.node().get_geoms():
            data = geom.get_vertex_data().animate_vertices(True, core.Thread.get_current_thread())
            reader = core.GeomVertexReader(data, "vertex")
            found += [tuple(reader.get_data3()) for _ in range(data.get_num_rows())]
        return np.array(found) @ matrix[:3, :3] + matrix[3, :3]

    def picture(self, eye, target):
        lens = core.PerspectiveLens()
        lens.set_fov(FOV, FOV)
        lens.set_near_far(0.5, 50)
        camera = self.scene.attach_new_node(core.Camera("camera", lens))
        camera.set_pos(eye[0], -eye[2], eye[1])
        camera.look_at(target[0], -target[2], target[1])
        with window(self.module) as output:
            output.make_display_region().set_camera(camera)
            output.set_clear_color_active(True)
            output.set_clear_color((0, 0, 0, 0))
            # A light's shadow map is made in the first frame, and drawn in the second.
            for _ in range(2):
                output.engine.render_frame()
            pixels = bytes(output.get_screenshot().get_ram_image_as("RGB"))
        return np.frombuffer(pixels, np.uint8).reshape(SIZE, SIZE, 3)[::-1]


class FixedFunction(Panda):
    module = "p3headlessgl"


class Instanced(FixedFunction):
    instanced = True


class Pygfx:
    def __init__(self, animator):
        opengl.rule_out("pygfx")
        self.scene = gfx.Scene().add(gfx.AmbientLight(intensity=np.pi))
        self.characters = PygfxCharacters(animator, self.scene)
        self.renderer = gfx.WgpuRenderer(
            RenderCanvas(size=(SIZE, SIZE)), pixel_ratio=1, ppaa="none"
        )

    def position(self, node):
        return node.world.position

    def picture(self, eye, target):
        camera = gfx.PerspectiveCamera(FOV, 1, depth_range=(0.5, 50))
        camera.local.position = eye
        camera.look_at(target)
        self.renderer.render(self.scene, camera)
        return self.renderer.snapshot()[..., :3]
