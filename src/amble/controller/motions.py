"""What a state plays: a clip's name, or a tree that blends other motions."""

from collections.abc import Mapping
from typing import Annotated, Literal, TypeAlias

import msgspec

Number: TypeAlias = Annotated[float, msgspec.Meta(ge=-1e30, le=1e30)]


class Record(
    msgspec.Struct, omit_defaults=True, repr_omit_defaults=True, forbid_unknown_fields=True
):
    """A part of a controller's description. Its fields are those of the JSON file."""

    def __post_init__(self) -> None:
        # msgspec leaves a number out of the file only if it is the very object that is the default.
        fields, defaults = reversed(self.__struct_fields__), reversed(self.__struct_defaults__)
        for name, default in zip(fields, defaults, strict=False):
            value = getattr(self, name)
            if type(default) is type(value) is float and value == default:
                setattr(self, name, default)


class Play(Record, tag="play"):
    """A motion at another speed, or mirrored, inside a tree. A negative speed reverses it."""

    motion: "Motion"
    speed: Number = 1.0
    mirror: bool = False


class Blend1D(Record, tag="1d"):
    """Blends the two children on either side of a parameter's value. Clamps at the ends."""

    parameter: str
    children: "dict[Number, Motion]"


class Blend2D(Record, tag="2d"):
    """Blends children placed in a plane: `(x, y, motion)` each, or `{(x, y): motion}`.

    "simple_directional" suits one child for each direction, "freeform_directional" several speeds
    in a direction, and "freeform_cartesian" axes that are not a velocity.
    """

    x: str
    y: str
    children: "list[tuple[Number, Number, Motion]]"
    kind: Literal["simple_directional", "freeform_directional", "freeform_cartesian"] = (
        "freeform_directional"
    )

    def __post_init__(self) -> None:
        given: object = self.children
        if isinstance(given, Mapping):
            self.children = [(*place, motion) for place, motion in given.items()]


class BlendDirect(Record, tag="direct"):
    """Gives each child the weight of its own parameter: `{parameter: motion}`."""

    children: "dict[str, Motion]"
    normalize: bool = False


Motion: TypeAlias = str | Play | Blend1D | Blend2D | BlendDirect
