"""Every window, in the order of the Window menu. The first in each area starts in front."""

from amble.editor.panels.panel import Panel
from amble.editor.panels.scene.view import SceneView

WINDOWS: list[type[Panel]] = [SceneView]
