"""The Scene view."""

from amble.editor.documents.session import Session
from amble.editor.panels.panel import Panel
from amble.editor.panels.screen import Screen
from amble.editor.panels.theme import icons
from amble.editor.panels.viewport import Viewport


class SceneView(Panel):
    title, icon, area, padded = "Scene", icons.ICON_FA_CUBES, "centre", False

    def __init__(self, session: Session, screen: Screen) -> None:
        super().__init__(session, screen)
        self.viewport = Viewport(screen)

    def draw(self) -> None:
        world = self.session.world
        self.viewport.draw("scene", (world, world.time), lambda: world)
