"""Authored shapes, in the form that the ray casters take."""

from amble.assets import Model
from amble.scene.components import Hitboxes


def hitbox_shapes(model: Model, hitboxes: Hitboxes) -> list[int]:
    return [model.skeleton.index(each.joint) for each in hitboxes.shapes]
