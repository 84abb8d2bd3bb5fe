"""The environment and the scene's lights, checked and in the form that the shaders read."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from amble.errors import InvalidValueError, unknown_name
from amble.geometry import normalize
from amble.render.subjects import Environment, Light
from amble.support.arrays import Floats, checked, number

_KINDS = ("directional", "point", "spot")


class Lighting:
    """One frame's light."""

    lamps: Floats
    """(L, 4, 4) every light but the sun, as lighting.wgsl's `Light`, in world space."""

    def __init__(self, environment: Environment, lights: Sequence[Light]) -> None:
        if not isinstance(environment, Environment):
            raise InvalidValueError(f"expected an Environment, not {environment!r:.60}")
        for light in lights:
            if light.kind not in _KINDS:
                raise unknown_name("kind of light", light.kind, _KINDS)
        sun = next((light for light in lights if light.kind == "directional"), None) or Light(
            "directional",
            direction=environment.sun_direction,
            color=environment.sun_color,
            intensity=environment.sun_intensity,
        )
        self.sun_direction, self.sun_color = _direction(sun), _radiance(sun)
        self.lamps = np.reshape([_lamp(light) for light in lights if light is not sun], (-1, 4, 4))
        self.sky_color = _color(environment.sky_color, "sky_color")
        self.horizon_color = _color(environment.horizon_color, "horizon_color")
        self.ground_color = _color(environment.ground_color, "ground_color")
        self.ambient = number(environment.ambient, "ambient", minimum=0)
        self.exposure = number(environment.exposure, "exposure", minimum=0)
        self.scale = number(environment.scale, "the environment's scale", minimum=0, above=True)
        self.ground = None if environment.ground is None else number(environment.ground, "ground")
        self.shadows = bool(environment.shadows and self.sun_color.any())


def _color(value: ArrayLike, what: str) -> Floats:
    color = checked(value, what, (3,))
    if (color < 0).any():
        raise InvalidValueError(f"{what} must not be negative")
    return color


def _radiance(light: Light) -> Floats:
    intensity = number(light.intensity, "a light's intensity", minimum=0)
    return _color(light.color, "a light's color") * intensity


def _direction(light: Light) -> Floats:
    direction = normalize(checked(light.direction, "a light's direction", (3,)))
    if not direction.any():
        raise InvalidValueError("a light's direction must not be zero; straight down is (0, -1, 0)")
    return direction


def _lamp(light: Light) -> Floats:
    lamp = np.zeros((4, 4))
    lamp[0] = *checked(light.position, "a light's position", (3,)), light.kind != "directional"
    lamp[1, :3], lamp[2, :3], lamp[3, 1] = _direction(light), _radiance(light), 1
    if light.range is not None:
        lamp[1, 3] = 1 / number(light.range, "a light's range", minimum=0, above=True)
    if light.kind == "spot":
        inner = math.cos(math.radians(number(light.inner_angle, "inner_angle", minimum=0)))
        outer = math.cos(math.radians(number(light.outer_angle, "outer_angle", minimum=0)))
        lamp[3, :2] = np.array([1, -outer]) / max(inner - outer, 1e-3)
    return lamp
