"""What a world looks like at its clock's time, as plain arrays for any renderer."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from amble.assets import Model
from amble.errors import InvalidValueError, unknown_name
from amble.geometry import compose, decompose, nlerp
from amble.geometry.vectors import lerp
from amble.runtime import Animator, Poses
from amble.runtime.between import PosesBetween
from amble.scene.components import Camera, Light
from amble.scene.geometry import by_model
from amble.scene.hydration import Hydration, Mounted
from amble.scene.stage import Stage
from amble.support.arrays import Bools, Floats, Ints


class Figures(NamedTuple):
    """An animator's N characters. `actors` (N,) are places in `World.actors`."""

    animator: Animator
    poses: Poses
    actors: Ints
    tints: Floats
    shown: Bools


class Props(NamedTuple):
    """K copies of a rigid model, in its stored pose, at `matrices` (K, 4, 4)."""

    model: Model
    matrices: Floats
    actors: Ints
    tints: Floats
    shown: Bools


class Lamp(NamedTuple):
    """A light, and the (4, 4) matrix from its space to the world."""

    light: Light
    matrix: Floats


class View(NamedTuple):
    """A camera, and the (4, 4) matrix from its space to the world."""

    camera: Camera
    matrix: Floats


class Presentation(NamedTuple):
    """All that there is to draw. Its arrays are good until the world steps again."""

    figures: list[Figures]
    props: list[Props]
    lamps: list[Lamp]


@dataclass
class _Moment:
    """The world at one tick."""

    tick: int = -1
    poses: list[Poses] = field(default_factory=list)
    cuts: list[Ints] = field(default_factory=list)
    fixed: Floats | None = None


class Display:
    """Keeps the last two ticks that were looked at, and mixes them."""

    def __init__(self, hydration: Hydration, stage: Stage) -> None:
        self._hydration, self._stage = hydration, stage
        self._copies = by_model(hydration.pieces)
        meshes = [each.skinned_mesh for each in hydration.layout.actors]
        self._tints = [
            np.array(
                [mesh.tint if (mesh := meshes[i]) else (1, 1, 1) for i in cast.actors.tolist()]
            )
            for cast in stage.casts
        ]
        self._before, self._latest = _Moment(), _Moment()
        self._props: tuple[object, object, list[Props]] = None, None, []
        self._figures_shown: tuple[object, list[Bools]] = None, []

    def _capture(self, tick: int) -> _Moment:
        moment, casts = self._latest, self._stage.casts
        if moment.poses:
            for cast, poses in zip(casts, moment.poses, strict=True):
                cast.animator.evaluate(poses)
        else:
            moment.poses = [cast.animator.evaluate() for cast in casts]
        moment.tick, moment.fixed = tick, self._stage.fixed
        moment.cuts = [cast.animator.cuts for cast in casts]
        return moment

    def remember(self, tick: int) -> None:
        """Keep this tick, since the clock will stop short of the next."""
        if self._latest.tick != tick:
            self._capture(tick)
        self._before, self._latest = self._latest, self._before

    def forget(self) -> None:
        """Mix in nothing from before now."""
        self._before.tick = self._latest.tick = -1

    def remembers(self, tick: int) -> bool:
        return self._before.tick == tick >= 0

    def _shares(self, share: float) -> list[Floats | None]:
        """How far each cast's rows are towards the latest tick. One that jumped is all the way."""
        return [
            np.where(cuts == now, share, 1.0)
            if len(cuts) == len(now := cast.animator.cuts)
            else None
            for cast, cuts in zip(self._stage.casts, self._before.cuts, strict=True)
        ]

    def matrices(self, tick: int, share: float) -> Floats:
        """(N, 4, 4) every actor, `share` of the way from the tick before to `tick`."""
        stage, before = self._stage, self._before
        if share == 1 or not self.remembers(tick - 1) or before.fixed is None:
            return stage.matrices()
        casts = [
            cast.matrices() if own is None else mixed(poses.world_matrices, cast.matrices(), own)
            for cast, poses, own in zip(stage.casts, before.poses, self._shares(share), strict=True)
        ]
        fixed = stage.fixed
        if before.fixed is not fixed:
            fixed = mixed(before.fixed, fixed, np.full(len(fixed), share))
        return stage.matrices(fixed, casts)

    def present(self, tick: int, share: float) -> Presentation:
        stage, poses, shown = self._stage, self._capture(tick).poses, self._stage.shown
        mixing = share < 1 and self.remembers(tick - 1)
        if mixing:
            ends = zip(self._before.poses, poses, self._shares(share), strict=True)
            poses = [new if own is None else PosesBetween(old, new, own) for old, new, own in ends]
        matrices = stage.fixed
        if stage.has_followers or self._carries or (mixing and self._before.fixed is not matrices):
            matrices = self.matrices(tick, share)
        if self._figures_shown[0] is not shown:
            self._figures_shown = shown, [shown[cast.actors] for cast in stage.casts]
        rows = zip(stage.casts, poses, self._tints, self._figures_shown[1], strict=True)
        return Presentation(
            [
                Figures(cast.animator, own, cast.actors, tint, seen)
                for cast, own, tint, seen in rows
            ],
            self._placed(matrices, shown),
            [
                Lamp(*self._mounted(each, "light", matrices))
                for each in self._hydration.lights
                if shown[each.actor]
            ],
        )

    @cached_property
    def _carries(self) -> bool:
        """Whether a character's own actor has a light or a rigid piece."""
        holders = (each[0] for each in (*self._hydration.lights, *self._hydration.pieces))
        return any(each in self._stage.rows for each in holders)

    def _placed(self, matrices: Floats, shown: Bools) -> list[Props]:
        if self._props[0] is not matrices or self._props[1] is not shown:
            props = [
                Props(model, matrices[actors] @ offsets, actors, tints, shown[actors])
                for model, actors, offsets, tints in self._copies
            ]
            self._props = matrices, shown, props
        return self._props[2]

    def _mounted(self, mounted: Mounted, field: str, matrices: Floats) -> tuple[Any, Floats]:
        if mounted.offset is not None:
            return mounted.component, matrices[mounted.actor] @ mounted.offset
        return getattr(self._stage.actor(mounted.actor), field), matrices[mounted.actor]

    def view(self, camera: str | None, matrices: Floats) -> View:
        cameras = self._hydration.cameras
        if camera is None:
            raise InvalidValueError("the scene has no camera; add an actor that has one")
        if camera not in cameras:
            raise unknown_name("camera", camera, cameras)
        return View(*self._mounted(cameras[camera], "camera", matrices))


def mixed(before: Floats, after: Floats, shares: Floats) -> Floats:
    """Matrices (N, 4, 4) that are `shares` (N,) of the way, turning rigidly."""
    result = after.copy()
    rows = np.flatnonzero((before != after).any(axis=(1, 2)) & (shares < 1))
    if len(rows):
        (a, b, c), (x, y, z), t = decompose(before[rows]), decompose(after[rows]), shares[rows]
        result[rows] = compose(lerp(a, x, t), nlerp(b, y, t), lerp(c, z, t))
    return result
