"""How each kind of actor and file is told apart."""

from typing import NamedTuple

from amble.editor.panels import theme
from amble.editor.panels.theme import Color, icons
from amble.scene import Actor


class Look(NamedTuple):
    icon: str
    color: Color
    kind: str


# An actor looks like the first of these that it has.
COMPONENTS = {
    "skinned_mesh": Look(icons.ICON_FA_PERSON, theme.ORANGE, "Skinned actor"),
    "static_mesh": Look(icons.ICON_FA_CUBE, theme.TEAL, "Static actor"),
    "imported_model": Look(icons.ICON_FA_BOX_ARCHIVE, theme.VIOLET, "Imported model"),
    "prefab": Look(icons.ICON_FA_CUBES, theme.ACCENT, "Prefab"),
    "primitive": Look(icons.ICON_FA_SHAPES, theme.DIM, "Primitive"),
    "brush": Look(icons.ICON_FA_DRAW_POLYGON, theme.DIM, "Brush"),
    "camera": Look(icons.ICON_FA_VIDEO, theme.TEXT, "Camera"),
    "light": Look(icons.ICON_FA_LIGHTBULB, theme.YELLOW, "Light"),
    "nav_bounds": Look(icons.ICON_FA_MAP, theme.GREEN, "Navigation bounds"),
    "nav_obstacle": Look(icons.ICON_FA_BAN, theme.RED, "Navigation obstacle"),
    "nav_link": Look(icons.ICON_FA_LINK, theme.GREEN, "Navigation link"),
    "nav_sample": Look(icons.ICON_FA_ROUTE, theme.GREEN, "Path sample"),
    "agent": Look(icons.ICON_FA_PERSON_WALKING, theme.GREEN, "Agent"),
    "collider": Look(icons.ICON_FA_VECTOR_SQUARE, theme.GREEN, "Collider"),
    "animation": Look(icons.ICON_FA_FILM, theme.ORANGE, "Animation"),
    "hitboxes": Look(icons.ICON_FA_SHIELD, theme.GREEN, "Hitboxes"),
    "spawner": Look(icons.ICON_FA_USERS, theme.GREEN, "Spawner"),
    "ik": Look(icons.ICON_FA_CROSSHAIRS, theme.VIOLET, "IK"),
}
EMPTY = Look(icons.ICON_FA_CIRCLE_DOT, theme.DIM, "Empty actor")
JOINT = Look(icons.ICON_FA_BONE, theme.DIM, "Joint")
SCENE = Look(icons.ICON_FA_MOUNTAIN_SUN, theme.TEXT, "Scene")


def look_of(actor: Actor) -> Look:
    return next((each for name, each in COMPONENTS.items() if getattr(actor, name)), EMPTY)
