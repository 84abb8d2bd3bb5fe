"""The move, rotate and scale handles."""

import ctypes

import numpy as np
from imgui_bundle import imgui, imguizmo

from amble.editor.documents.scene import moving
from amble.editor.documents.scene.moving import Handle
from amble.editor.documents.session import Session
from amble.editor.documents.staging import Channel
from amble.editor.panels import theme, widgets
from amble.editor.panels.viewport import Sight
from amble.geometry import compose, normalize, quat_from_matrix
from amble.support.arrays import Floats

_guizmo = imguizmo.im_guizmo
_OPERATIONS = {
    "translation": _guizmo.OPERATION.translate,
    "rotation": _guizmo.OPERATION.rotate,
    "scale": _guizmo.OPERATION.scale,
}
_SNAPS = {"translation": 0.25, "rotation": 15.0, "scale": 0.1}
_ARM = 78.0
"""Points."""


def _packed(matrix: Floats) -> "imguizmo.im_guizmo.Matrix16":
    return _guizmo.Matrix16(matrix.T.ravel().tolist())


def _brighten(first: int) -> None:
    """Give the vertices from `first` on the theme's axis colours. ImGuizmo's own cannot be set."""
    buffer = imgui.get_window_draw_list().vtx_buffer
    words = ctypes.c_uint32 * (buffer.size() * imgui.VERTEX_SIZE // 4)
    # A vertex is a position, texture coordinates and then a colour.
    colors = np.frombuffer(words.from_address(buffer.data_address()), np.uint32)[5 * first + 4 :: 5]
    for axis, color in enumerate(theme.AXES):
        own = (colors & 0xFFFFFF) == 0xAA << 8 * axis
        colors[own] = colors[own] & 0xFF000000 | theme.packed(color, 0)


class Gizmo:
    def __init__(self) -> None:
        self.channel: Channel | None = "translation"
        self.local = self.snap = False
        self.hovered = False
        """Whether the pointer was on it, or dragging it, in the last frame."""
        self._held: list[Handle] = []
        self._start = self._now = np.eye(4)
        self._origin: Floats = np.zeros(3)

    @property
    def dragging(self) -> bool:
        return bool(self._held)

    def draw(self, session: Session, sight: Sight, handles: list[Handle]) -> None:
        """`handles` matter only until a drag starts."""
        handles, channel = self._held or handles, self.channel
        if not handles or channel is None:
            self.hovered, self._held = False, []
            return
        if not self._held:
            # ImGuizmo works in float32, so its world has its origin at the handle.
            self._origin = handles[-1].position
            self._start = self._now = compose((0, 0, 0), handles[-1].orientation, (1, 1, 1))
        _guizmo.begin_frame()
        _guizmo.set_drawlist()
        _guizmo.set_rect(*sight.origin, *sight.size)
        _guizmo.set_orthographic(sight.camera.orthographic)
        _guizmo.set_gizmo_size_clip_space(2 * _ARM / sight.size[0])
        _guizmo.allow_axis_flip(False)
        snapping = self.snap != imgui.get_io().key_ctrl
        steps = _guizmo.Matrix3([_SNAPS[channel]] * 3) if snapping else None
        mode = _guizmo.MODE.local if self.local else _guizmo.MODE.world
        matrix, first = _packed(self._now), imgui.get_window_draw_list().vtx_buffer.size()
        _guizmo.manipulate(*self._matrices(sight), _OPERATIONS[channel], mode, matrix, None, steps)
        _brighten(first)
        now = np.reshape(matrix.values, (4, 4)).T.astype(np.float64)
        self._held = handles if _guizmo.is_using() else []
        self.hovered = bool(self._held) or (sight.hovered and _guizmo.is_over())
        x, y, _ = sight.project(self._origin).tolist()
        widgets.mark("gizmo", (x - 1, y - 1), (x + 1, y + 1))
        if self._held and not np.allclose(now, self._now, 0, 1e-6) and np.isfinite(now).all():
            self._now, change = now, self._change(channel, now)
            moving.carry_out(session, [each.moved(channel, change) for each in handles])

    def _change(self, channel: Channel, now: Floats) -> Floats:
        if channel == "translation":
            return now[:3, 3]
        if channel == "scale":
            return np.asarray(np.linalg.norm(now[:3, :3], axis=0).round(4))
        return quat_from_matrix(normalize(now[:3, :3].T).T @ self._start[:3, :3].T)

    def _matrices(self, sight: Sight) -> list["imguizmo.im_guizmo.Matrix16"]:
        """The view and the projection, in OpenGL's conventions."""
        camera, view = sight.camera, np.eye(4)
        view[:3, :3] = camera.rotation * [[1], [-1], [-1]]
        view[:3, 3] = view[:3, :3] @ (self._origin - camera.eye)
        distance = float(np.linalg.norm(view[:3, 3])) or 1.0
        near, far = distance / 50, distance * 50
        focal = camera.intrinsics(*sight.size).diagonal()[:2] * 2 / sight.size
        projection = np.diag([*focal, -2 / (far - near), 1.0])
        projection[2, 3] = -(far + near) / (far - near)
        if not camera.orthographic:
            projection[2:, 2:] = [[projection[2, 3], -2 * far * near / (far - near)], [-1, 0]]
        return [_packed(view), _packed(projection)]
