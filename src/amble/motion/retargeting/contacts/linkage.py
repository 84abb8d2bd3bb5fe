"""A body as rigid links in motion, and the corrections that move it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from amble.assets.kinematics import local_to_model
from amble.geometry import nlerp, normalize, quat_multiply, quat_to_matrix
from amble.geometry.rotations import quat_from_rotvec
from amble.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Linkage:
    """K links at T times, with Y up and the floor at 0. Parents come first."""

    joints: Sequence[int]
    """Each link's joint in the skeleton."""
    parents: Ints
    rest: Floats
    """(K, 3) the joints in the reference pose."""
    deltas: Floats
    """(K, T, 4) each link's rotation from the reference pose."""
    positions: Floats
    """(K, T, 3)"""

    @cached_property
    def matrices(self) -> Floats:
        """(K, T, 3, 3) the same as `deltas`."""
        return quat_to_matrix(self.deltas)

    @cached_property
    def ancestry(self) -> Floats:
        """(K, K) 1 where the second link is the first, or is above it."""
        table = np.eye(len(self.parents))
        local_to_model(self.parents, lambda above, own: [above + own], table)
        return table

    def at(self, frames: Ints | slice) -> Self:
        """Only some of the times."""
        return replace(self, deltas=self.deltas[:, frames], positions=self.positions[:, frames])

    def halfway(self) -> Self:
        """Between each time and the next. Bones swing there, and do not shorten."""
        roots = self.parents < 0
        bones = self.positions - self.positions[self.parents] * ~roots[:, None, None]
        middles, lengths = bones[:, 1:] + bones[:, :-1], np.linalg.norm(bones, axis=-1)
        middles[~roots] = (
            normalize(middles[~roots]) * (lengths[:, 1:] + lengths[:, :-1])[~roots, :, None]
        )
        positions = np.tensordot(self.ancestry, middles / 2, 1)
        return replace(
            self, deltas=nlerp(self.deltas[:, :-1], self.deltas[:, 1:], 0.5), positions=positions
        )

    def scaled(self, factor: float) -> Self:
        """With every length multiplied."""
        return replace(self, rest=self.rest * factor, positions=self.positions * factor)

    def carry(self, links: Ints, points: Floats) -> Floats:
        """(L, T, 3) where `links` take `points` (L, 1 or T, 3) of the reference pose."""
        offsets = points - self.rest[links, None]
        return self.positions[links] + rotate(self.matrices[links], offsets)


def rotate(matrices: Floats, vectors: Floats) -> Floats:
    """`vectors` (..., 3) multiplied by `matrices` (..., 3, 3)."""
    x, y, z = (vectors[..., None, axis] for axis in range(3))
    return matrices[..., 0] * x + matrices[..., 1] * y + matrices[..., 2] * z


class Freedom(NamedTuple):
    """How a correction may turn one link, and what that costs for each squared radian."""

    link: int
    direction_cost: float
    """Of a change in the link's model-space rotation."""
    bend_cost: float
    """Of a change in its rotation against its parent."""
    most_degrees: float
    """Of bend, about each axis."""
    hinge: Floats | None = None
    """(3,) in the reference pose, the one axis about which a knee or an elbow folds."""


class Correction(NamedTuple):
    """A shift of a whole linkage, and turns of its links."""

    shift: Floats
    """(T, 3)"""
    turns: dict[int, Floats]
    """(T, 3) by link: a rotation vector in the uncorrected model space. Links below follow."""

    def rotations(self, linkage: Linkage) -> Floats:
        """(K, T, 4) how far each link turns, with those above it."""
        free = sorted(self.turns)
        # The extra last row stands for "no free link above".
        nearest = np.full(len(linkage.parents) + 1, len(free))
        for link, parent in enumerate(linkage.parents):
            nearest[link] = free.index(link) if link in self.turns else nearest[parent]
        turns = quat_from_rotvec(np.stack([*(self.turns[each] for each in free), 0 * self.shift]))
        above = nearest[linkage.parents[free]]
        parents = np.append(np.where(above == len(free), -1, above), -1)
        local_to_model(parents, lambda above, own: [quat_multiply(above, own)], turns)
        return np.asarray(turns[nearest[:-1]])

    def apply(self, linkage: Linkage, rotations: Floats | None = None) -> Linkage:
        """The corrected linkage."""
        turns = self.rotations(linkage) if rotations is None else rotations
        parents, roots = linkage.parents, linkage.parents < 0
        offsets = linkage.positions - linkage.positions[parents]
        bones = rotate(quat_to_matrix(turns[parents]), offsets)
        bones[roots] = linkage.positions[roots] + self.shift
        positions = np.tensordot(linkage.ancestry, bones, 1)
        return replace(linkage, deltas=quat_multiply(turns, linkage.deltas), positions=positions)
