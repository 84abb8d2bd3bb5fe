"""What the Scene view draws over the picture: icons, the selection's boxes, and skeletons."""

import math
from dataclasses import dataclass, field

import numpy as np
from imgui_bundle import imgui

from amble.assets import Skeleton
from amble.editor.documents.scene import actors, picking
from amble.editor.documents.session import Session
from amble.editor.panels import overlays, theme, widgets
from amble.editor.panels.scene import looks
from amble.editor.panels.theme import Color
from amble.editor.panels.viewport import Sight
from amble.geometry import transform_points
from amble.scene import Actor
from amble.scene.geometry import box_corners
from amble.scene.layout import Layout
from amble.support.arrays import Floats, Ints

_EDGES = np.array([(i, i | bit) for i in range(8) for bit in (1, 2, 4) if not i & bit])
_DRAWN = {"skinned_mesh", "static_mesh", "imported_model", "primitive", "brush", "prefab"}
# Each of these is drawn from Python, so a large scene shows only the nearest.
_MOST_ICONS, _MOST_BOXES, _MOST_SKELETONS = 80, 24, 6


def box_edges(corners: Floats) -> Floats:
    """(12 K, 2, 3) for corners (K, 8, 3) or (8, 3)."""
    return corners[..., _EDGES, :].reshape(-1, 2, 3)


@dataclass
class Icons:
    """The actors that have nothing else to be seen or clicked by."""

    actors: list[Actor]
    looks: list[looks.Look]

    @classmethod
    def of(cls, layout: Layout) -> "Icons":
        chains = (c for a in layout.actors if a.ik for c in (*a.ik.reaches, *a.ik.looks))
        targets = {name for each in chains for name in (each.target, getattr(each, "pole", None))}
        parents, found = set(layout.parents.tolist()), cls([], [])
        for place in np.flatnonzero(layout.shown).tolist():
            actor = layout.actors[place]
            own = actor.components.keys()
            bare = own.isdisjoint(_DRAWN) and not ("/" in actor.id and actor.nav_obstacle)
            if bare and (own or place not in parents):
                found.actors.append(actor)
                is_target = actor.id in targets
                found.looks.append(looks.COMPONENTS["ik"] if is_target else looks.look_of(actor))
        return found


@dataclass
class Annotations:
    """In world space, so that they last while the camera moves."""

    icons: Icons
    spots: Floats
    """(K, 3) where the icons are."""
    lines: list[tuple[Floats, Color]] = field(default_factory=list)
    skeletons: dict[str, tuple[Skeleton, Floats]] = field(default_factory=dict)

    @classmethod
    def of(cls, session: Session, icons: Icons, *, skeletons: bool, near: Floats) -> "Annotations":
        world, selection = session.world, session.selection
        matrices, index = world.matrices, {a.id: at for at, a in enumerate(world.actors)}
        kept = [at for at, each in enumerate(icons.actors) if each.id in index]
        icons = Icons([icons.actors[at] for at in kept], [icons.looks[at] for at in kept])
        spots = [_anchor(each, matrices[index[each.id]]) for each in icons.actors]
        made = cls(icons, np.reshape(spots, (-1, 3)))
        chosen = [each for each in selection.actors if each in index]
        if chosen and selection.joint is None:
            made._add_boxes(selection_boxes(session))
        for name in chosen[-_MOST_BOXES:]:
            made._add_shapes(world.actors[index[name]], matrices, index)
        named = [selection.actor] if selection.joint and selection.actor else []
        if skeletons:
            places = np.concatenate(
                [[], *(f.actors[f.shown] for f in world.present().figures)]
            ).astype(int)
            order: Ints = np.argsort(np.linalg.norm(matrices[places, :3, 3] - near, axis=1))
            skinned = [each for each in chosen if world.actors[index[each]].skinned_mesh]
            named += skinned or [world.actors[at].id for at in places[order[:_MOST_SKELETONS]]]
        for name in named[:_MOST_SKELETONS]:
            if (posed := session.posed(name)) is not None:
                made.skeletons[name] = posed[0], transform_points(posed[2], posed[1].positions)
        return made

    def _add_boxes(self, corners: Floats) -> None:
        if len(corners) > _MOST_BOXES:
            low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
            corners = box_corners(np.eye(4), high - low) + (low + high) / 2
        self.lines.append((box_edges(corners), theme.ORANGE))

    def _add_shapes(self, actor: Actor, matrices: Floats, index: dict[str, int]) -> None:
        matrix = matrices[index[actor.id]]

        def add(local: object, color: Color) -> None:
            self.lines.append((transform_points(matrix, np.array(local, np.float64)), color))

        for box, color in ((actor.nav_bounds, theme.GREEN), (actor.nav_obstacle, theme.RED)):
            if box is not None:
                add(box_edges(box_corners(np.eye(4), box.size)), color)
        if actor.nav_link is not None:
            add([(actor.nav_link.start, actor.nav_link.end)], theme.GREEN)
        if actor.nav_sample is not None:
            add([(actor.nav_sample.start, actor.nav_sample.goal)], theme.GREEN)
        if actor.spawner is not None:
            add(_ring(actor.spawner.radius)[..., [0, 2, 1]], theme.GREEN)
        if actor.camera is not None:
            half = math.tan(math.radians(actor.camera.fov / 2))
            add(_cone(_ring(2**0.5 * half, 4) * (16 / 9, 1, 1)), theme.TEXT)
        if actor.light is not None and actor.light.kind != "point":
            spread = actor.light.outer_angle if actor.light.kind == "spot" else 4
            add(2 * _cone(_ring(math.tan(math.radians(min(spread, 80))), 12)), theme.YELLOW)
        aims = [each.target for each in (*actor.ik.reaches, *actor.ik.looks)] if actor.ik else []
        for names, color in (
            (actor.agent.goals if actor.agent else (), theme.GREEN),
            (aims, theme.VIOLET),
        ):
            ends = [(matrix[:3, 3], matrices[index[n], :3, 3]) for n in names if n in index]
            self.lines.append((np.reshape(ends, (-1, 2, 3)), theme.faded(color, 0.7)))

    def draw(
        self, session: Session, sight: Sight, *, icons: bool, names: bool
    ) -> tuple[str, str | None] | None:
        """It gives the actor, and the joint, whose marker is under the pointer."""
        selection, under = session.selection, None
        for segments, color in self.lines:
            if len(segments):
                overlays.draw_lines(sight, segments, color)
        for actor, (skeleton, positions) in self.skeletons.items():
            selected = selection.joint if actor == selection.actor else None
            if joint := overlays.draw_skeleton(
                sight, skeleton, positions, selected=selected, names=names
            ):
                under = picking.original(actor), joint
        return (self._draw_icons(sight, selection.actors) if icons else None) or under

    def _draw_icons(self, sight: Sight, selected: tuple[str, ...]) -> tuple[str, None] | None:
        spots = sight.project(self.spots)
        inside = (spots[:, :2] > sight.origin).all(axis=1) & (spots[:, :2] < sight.corner).all(
            axis=1
        )
        rows = np.flatnonzero(inside & (spots[:, 2] > 10 * sight.camera.near))
        rows = rows[np.argsort(-spots[rows, 2])][-_MOST_ICONS:]
        hovered = overlays.nearest_to_pointer(sight, spots[rows], 12)
        with overlays.clipped(sight) as canvas:
            for at, (row, (x, y, _)) in enumerate(
                zip(rows.tolist(), spots[rows].tolist(), strict=True)
            ):
                actor, (icon, color, _) = self.icons.actors[row], self.icons.looks[row]
                canvas.add_circle_filled((x, y), 11, theme.packed(theme.WELL, 0.62))
                if actor.id in selected or at == hovered:
                    canvas.add_circle((x, y), 11, theme.packed(theme.ORANGE), 0, 1.5)
                    overlays.draw_label((x + 18, y - 16), actors.title(actor))
                ink = theme.packed(theme.TEXT if color is theme.DIM else color)
                canvas.add_text((x - imgui.calc_text_size(icon).x / 2, y - 8), ink, icon)
                widgets.mark(f"icon:{actors.title(actor)}", (x - 1, y - 1), (x + 1, y + 1))
        return None if hovered is None else (self.icons.actors[rows[hovered]].id, None)


def selection_boxes(session: Session) -> Floats:
    """(K, 8, 3) around all that the selected actors, and those below them, draw."""
    world, below = session.world, set(session.selection.actors)
    # Parents need not come before their children, so this goes on until nothing is added.
    while more := {a.id for a in world.actors if a.parent in below} - below:
        below |= more
    places = [at for at, each in enumerate(world.actors) if each.id in below]
    return np.concatenate([np.empty((0, 8, 3)), *picking.boxes(world, places)])


def _anchor(actor: Actor, matrix: Floats) -> Floats:
    marked = actor.nav_link or actor.nav_sample
    return matrix[:3, 3] if marked is None else transform_points(matrix, marked.start)


def _ring(radius: float, sides: int = 32) -> Floats:
    """(sides, 2, 3) in the XY plane."""
    turns = (np.arange(sides)[:, None] + (0.5, 1.5)) * math.tau / sides
    return radius * np.stack([np.cos(turns), np.sin(turns), 0 * turns], axis=-1)


def _cone(ring: Floats) -> Floats:
    """From the origin to `ring`, put a metre along -Z."""
    far = ring - (0, 0, 1)
    return np.concatenate([far, far * [[0], [1]]])
