"""The modifier that lays captured shapes over the animated morph weights."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from amble import _native
from amble.assets import Model
from amble.errors import InvalidValueError
from amble.runtime.faces.names import ARKIT_SHAPES, Table, routes, shape_named
from amble.runtime.modifiers.base import Column, Native
from amble.support.arrays import Floats


@dataclass(eq=False)
class Face(Native):
    """Drives morph targets by ARKit's blend shapes.

    Targets are matched by name, whatever their letter case, prefix or spelling of left and right;
    `table` overrides that. `order` names the columns of `shapes`, with None for one to pass over.
    """

    table: Table | None = None
    _: KW_ONLY
    order: Sequence[str | None] = ARKIT_SHAPES

    shapes = Column()
    """(N, 52). A character without them keeps its animated face."""

    _targets = None

    @property
    def mapping(self) -> dict[str, tuple[str, ...]]:
        """The targets that each shape drives."""
        if self._targets is None:
            raise InvalidValueError("a face is mapped when it is added to an animator")
        return {shape: tuple(names) for shape, names in self._targets.items() if names}

    @property
    def unmapped(self) -> tuple[str, ...]:
        """The shapes that drive nothing."""
        mapping = self.mapping
        return tuple(shape for shape in ARKIT_SHAPES if shape not in mapping)

    def _fit(self, model: Model) -> dict[str, Floats]:
        return {"shapes": np.full(len(self.order), np.nan)}

    def _build(self, model: Model) -> _native.Solver:
        columns = [None if name is None else shape_named(name) for name in self.order]
        if twice := [shape for shape in ARKIT_SHAPES if columns.count(shape) > 1]:
            raise InvalidValueError(f"order names {twice[0]!r} twice")
        found = [route for route in routes(model, self.table) if route[1] in columns]
        self._targets = {
            shape: dict.fromkeys(model.morph_names[p] for p, each, _ in found if each == shape)
            for shape in ARKIT_SHAPES
        }
        return _native.Solver.face([(p, columns.index(shape), gain) for p, shape, gain in found])
