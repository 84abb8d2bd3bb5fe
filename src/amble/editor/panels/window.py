"""The editor in a window of the desktop."""

import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import glfw
import wgpu
from imgui_bundle import imgui
from rendercanvas.glfw import get_glfw_present_info

from amble.editor.panels.app import Editor
from amble.render.device import RenderError, shared_gpu

# Seconds between frames: while something moves, and while nothing does.
_BUSY, _IDLE = 1 / 60, 0.25
# Seconds after the last input for which frames keep coming, as tooltips and docking need.
_AFTERGLOW = 0.7
_FIRST_FRAMES = 10
_GLFW_NAMES = {
    "left_arrow": "LEFT",
    "right_arrow": "RIGHT",
    "up_arrow": "UP",
    "down_arrow": "DOWN",
    "left_ctrl": "LEFT_CONTROL",
    "right_ctrl": "RIGHT_CONTROL",
    "keypad_enter": "KP_ENTER",
}
_KEYS = {
    getattr(glfw, name): key
    for key in imgui.Key
    if hasattr(
        glfw, name := "KEY_" + _GLFW_NAMES.get(str(key.name), str(key.name).strip("_").upper())
    )
}
_MODIFIERS = {
    imgui.Key.mod_ctrl: (glfw.KEY_LEFT_CONTROL, glfw.KEY_RIGHT_CONTROL),
    imgui.Key.mod_shift: (glfw.KEY_LEFT_SHIFT, glfw.KEY_RIGHT_SHIFT),
    imgui.Key.mod_alt: (glfw.KEY_LEFT_ALT, glfw.KEY_RIGHT_ALT),
    imgui.Key.mod_super: (glfw.KEY_LEFT_SUPER, glfw.KEY_RIGHT_SUPER),
}
_CURSORS = {
    imgui.MouseCursor_.text_input: glfw.IBEAM_CURSOR,
    imgui.MouseCursor_.resize_ew: glfw.HRESIZE_CURSOR,
    imgui.MouseCursor_.resize_ns: glfw.VRESIZE_CURSOR,
    imgui.MouseCursor_.hand: glfw.HAND_CURSOR,
}


class Window:
    """It uses glfw itself, since a close has to be open to refusal, and files may be dropped."""

    def __init__(self, editor: Editor) -> None:
        self._editor, self._io = editor, imgui.get_io()
        glfw.window_hint(glfw.CLIENT_API, glfw.NO_API)
        glfw.window_hint(glfw.VISIBLE, False)
        glfw.window_hint(glfw.SCALE_TO_MONITOR, True)
        monitor = glfw.get_primary_monitor()
        room = glfw.get_monitor_workarea(monitor)[2:] if monitor else editor.preferences.size
        size = map(min, editor.preferences.size, room)
        self._window = glfw.create_window(*size, editor.title, None, None)
        if not self._window:
            raise RenderError("cannot open a window: the display refused")
        self._context = wgpu.gpu.get_canvas_context(get_glfw_present_info(self._window))
        device = shared_gpu().device
        # Colours and pictures hold sRGB values already, so the window must not convert them again.
        preferred = self._context.get_preferred_format(device.adapter)
        self._context.set_physical_size(*glfw.get_framebuffer_size(self._window))
        self._context.configure(device=device, format=preferred.removesuffix("-srgb"))
        self._cursors = {int(k): glfw.create_standard_cursor(v) for k, v in _CURSORS.items()}
        self._last_input, self._exposed = time.monotonic(), True
        self._title, self._cursor = editor.title, -1
        self._listen()

    def _listen(self) -> None:
        io, window = self._io, self._window
        handlers: dict[str, Callable[..., object]] = {
            "cursor_pos": self._move,
            "cursor_enter": lambda inside: (
                inside or imgui.is_any_mouse_down() or self._move(-1e6, -1e6)
            ),
            "mouse_button": lambda button, action, _: (
                button < 5 and io.add_mouse_button_event(button, bool(action))
            ),
            "scroll": io.add_mouse_wheel_event,
            "key": self._press,
            "char": io.add_input_character,
            "window_focus": lambda focused: io.add_focus_event(bool(focused)),
            "window_refresh": lambda: setattr(self, "_exposed", True),
            "framebuffer_size": lambda *_: None,
            "window_close": self._close,
            "drop": lambda paths: [self._editor.desk.take(Path(each)) for each in paths],
        }
        for event, handler in handlers.items():
            getattr(glfw, f"set_{event}_callback")(window, self._as_callback(handler))
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: _clipboard(window)
        platform.platform_set_clipboard_text_fn = lambda _, text: glfw.set_clipboard_string(
            window, text
        )

    def _as_callback(self, handler: Callable[..., object]) -> Callable[..., None]:
        def callback(_: object, *arguments: object) -> None:
            self._last_input = time.monotonic()
            with self._editor.notices.reporting():
                handler(*arguments)

        return callback

    def _move(self, x: float, y: float) -> None:
        # A window's own units are points on some systems, and pixels on others.
        scale = self._io.display_size.x / max(glfw.get_window_size(self._window)[0], 1)
        self._io.add_mouse_pos_event(x * scale, y * scale)

    def _press(self, key: int, scancode: int, action: int, _: int) -> None:
        for modifier, keys in _MODIFIERS.items():
            self._io.add_key_event(modifier, any(glfw.get_key(self._window, k) for k in keys))
        # Shortcuts go by the letter that a key types, wherever the layout puts it.
        letter = glfw.get_key_name(key, scancode) or ""
        key = ord(letter.upper()) if len(letter) == 1 and "a" <= letter <= "z" else key
        if key in _KEYS and action != glfw.REPEAT:
            self._io.add_key_event(_KEYS[key], action == glfw.PRESS)

    def _close(self) -> None:
        glfw.set_window_should_close(self._window, False)
        self._editor.desk.quit()

    def run(self) -> None:
        """Return once the user has quit."""
        editor, clock = self._editor, time.monotonic()
        try:
            # The windows find their places before anything can be clicked.
            for _ in range(_FIRST_FRAMES):
                self._lay_out(_BUSY)
            glfw.show_window(self._window)
            while not editor.desk.finished:
                now = time.monotonic()
                self._frame(now - clock)
                clock = now
                time.sleep(max(0.0, now + _BUSY - time.monotonic()))
                if editor.screen.animating or time.monotonic() < self._last_input + _AFTERGLOW:
                    glfw.poll_events()
                else:
                    glfw.wait_events_timeout(_IDLE)
        finally:
            self._context.unconfigure()
            glfw.destroy_window(self._window)

    def _lay_out(self, seconds: float) -> tuple[int, int, float]:
        width, height = glfw.get_framebuffer_size(self._window)
        density = glfw.get_window_content_scale(self._window)[0] or 1.0
        self._editor.frame((max(width, 64), max(height, 64)), density, seconds)
        return width, height, density

    def _frame(self, seconds: float) -> None:
        editor, window = self._editor, self._window
        width, height, density = self._lay_out(seconds)
        if editor.title != self._title:
            self._title = editor.title
            glfw.set_window_title(window, self._title)
        if (cursor := int(imgui.get_mouse_cursor())) != self._cursor:
            self._cursor = cursor
            glfw.set_cursor(window, self._cursors.get(cursor))
        if min(width, height) < 64 or glfw.get_window_attrib(window, glfw.ICONIFIED):
            return
        editor.preferences.size = (
            max(round(width / density), 320),
            max(round(height / density), 320),
        )
        if self._exposed or editor.screen.needs_paint():
            self._context.set_physical_size(width, height)
            try:
                target = self._context.get_current_texture()
            except wgpu.DrawCancelled:
                return
            self._exposed = False
            editor.screen.paint(target.create_view(), editor.notices.reporting)
            self._context.present()


def _clipboard(window: Any) -> str:
    """glfw warns if it holds no text."""
    with warnings.catch_warnings(action="ignore"):
        return bytes(glfw.get_clipboard_string(window) or b"").decode(errors="replace")
