"""Turns draw items into one camera's instanced draws."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from amble.geometry import transform_points
from amble.render.culling import Frustum
from amble.render.items import DrawItem, vertex_places
from amble.render.packing import Section
from amble.render.shadows import Shadows
from amble.support.arrays import Floats, Ints

INSTANCE = np.dtype(
    [
        ("matrix", np.float32, (3, 4)),
        ("previous_matrix", np.float32, (3, 4)),
        ("tint", np.float32, 3),
        ("first_vertex", np.int32),
        ("continuous", np.int32),
        ("id", np.int32),
    ]
)
"""The per-instance half of surface.wgsl's `Input`."""


@dataclass(frozen=True, eq=False)
class Draw:
    """A run of instances of one item. Each of `sections` takes one draw call."""

    item: DrawItem
    sections: Sequence[Section]
    first: int
    count: int
    mirrored: bool


class DrawList:
    """What each pass draws for one camera."""

    casters: list[list[Draw]]
    """For each shadow map."""
    solid: list[Draw]
    """Nearest first, so that hidden pixels are not shaded."""
    blended: list[Draw]
    """Farthest first."""

    def __init__(
        self, items: Sequence[DrawItem], frustum: Frustum, previous_eye: Floats, shadows: Shadows
    ) -> None:
        self._frustum, self._previous_eye = frustum, previous_eye
        self._records: list[NDArray[np.void]] = [np.zeros(1, INSTANCE)]
        self._count = 1
        self.casters, self.solid, self.blended = [[] for _ in shadows.maps], [], []
        see_through = []
        for item in items:
            boxes, sections = item.instances.boxes, item.geometry.sections
            for shadow_map, draws in zip(shadows.maps, self.casters, strict=True):
                draws += self._draws(item, sections, np.flatnonzero(shadow_map.covers(boxes)))
            seen = np.flatnonzero(frustum.sees(boxes))
            depths = frustum.depths(boxes[seen, 0])
            solid = [section for section in sections if not _blends(section)]
            self.solid += self._draws(item, solid, seen[np.argsort(depths)])
            if len(solid) < len(sections):
                see_through.append((item, seen, depths))
        if see_through:
            self._add_blended(*zip(*see_through, strict=True))

    def instances(self) -> NDArray[np.uint8]:
        """The bytes of the instance buffer."""
        return np.concatenate([each.view(np.uint8) for each in self._records])

    def _add_blended(
        self, items: Sequence[DrawItem], seen: Sequence[Ints], depths: Sequence[Floats]
    ) -> None:
        order = np.argsort(-np.concatenate(depths), kind="stable")
        owners = np.repeat(np.arange(len(items)), [len(each) for each in seen])[order]
        chosen = np.concatenate(seen)[order]
        changes = np.flatnonzero(np.diff(owners, prepend=-1, append=-1))
        for start, end in pairwise(changes.tolist()):
            item = items[owners[start]]
            sections = [section for section in item.geometry.sections if _blends(section)]
            centers = transform_points(
                item.instances.matrices[chosen[start]], [section.center for section in sections]
            )
            back_first = [sections[i] for i in np.argsort(-self._frustum.depths(centers))]
            self.blended += self._draws(item, back_first, chosen[start:end])

    def _draws(self, item: DrawItem, sections: Sequence[Section], chosen: Ints) -> Iterator[Draw]:
        """Mirrored instances wind the other way, so they take a draw of their own."""
        if not sections or not len(chosen):
            return
        records = self._records_of(item, chosen)
        x, y, z = records["matrix"][:, :, :3].swapaxes(0, 1)
        flipped = np.einsum("nc,nc->n", x, np.cross(y, z), dtype=np.float64) < 0
        runs = (
            {False: records[~flipped], True: records[flipped]}
            if flipped.any()
            else {False: records}
        )
        for mirrored, run in runs.items():
            yield Draw(item, sections, self._count, len(run), mirrored)
            self._records.append(run)
            self._count += len(run)

    def _records_of(self, item: DrawItem, chosen: Ints) -> NDArray[np.void]:
        instances, records = item.instances, np.empty(len(chosen), INSTANCE)
        for name, matrices, eye in (
            ("matrix", instances.matrices, self._frustum.camera.eye),
            ("previous_matrix", instances.previous_matrices, self._previous_eye),
        ):
            rows = matrices.take(chosen, 0)[:, :3]
            rows[:, :, 3] -= eye
            records[name] = rows
        records["tint"], records["id"] = instances.tints[chosen], instances.ids[chosen]
        records["first_vertex"], records["continuous"] = vertex_places(item, chosen)
        return records


def _blends(section: Section) -> bool:
    return section.finish.material.alpha_mode == "blend"
