"""Where the windows are."""

from collections.abc import Sequence

from imgui_bundle import imgui
from imgui_bundle.imgui import internal

from amble.editor.panels.panel import Area, Panel

_DOCKSPACE = 0xA3B1E
# Each area is cut from an earlier one: from which, on which side, and what share.
_SPLITS: list[tuple[Area, Area, imgui.Dir, float]] = [
    ("right", "centre", imgui.Dir.right, 0.245),
    ("left", "centre", imgui.Dir.left, 0.235),
    ("lower left", "left", imgui.Dir.down, 0.42),
    ("bottom", "centre", imgui.Dir.down, 0.32),
]


def window_name(panel: Panel) -> str:
    return f"{panel.icon} {panel.caption()}###{panel.title}"


def dockspace(panels: Sequence[Panel], *, reset: bool) -> bool:
    """Fill the main window. Says whether the windows were just put in their first places."""
    viewport = imgui.get_main_viewport()
    if fresh := reset or not internal.dock_builder_get_node(_DOCKSPACE):
        internal.dock_builder_remove_node(_DOCKSPACE)
        internal.dock_builder_add_node(_DOCKSPACE, internal.DockNodeFlagsPrivate_.dock_space)
        internal.dock_builder_set_node_size(_DOCKSPACE, viewport.work_size)
        nodes: dict[Area, int] = {"centre": _DOCKSPACE}
        for area, parent, side, share in _SPLITS:
            _, nodes[area], nodes[parent] = internal.dock_builder_split_node_py(
                nodes[parent], side, share
            )
        for panel in panels:
            internal.dock_builder_dock_window(window_name(panel), nodes[panel.area])
        internal.dock_builder_finish(_DOCKSPACE)
    imgui.dock_space_over_viewport(_DOCKSPACE, viewport)
    return fresh
