"""What a bake is told besides the level: the agent, links and expected routes."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from numpy.typing import ArrayLike

from amble.errors import InvalidValueError
from amble.support.arrays import Floats, checked, largest, number

Point: TypeAlias = tuple[float, float, float]
_Item = TypeVar("_Item")

# Beyond this many metres a float64 no longer holds a position to the millimetre.
FARTHEST = 1e12
_PLAIN = {float, int}


def in_range(points: Floats, what: str) -> Floats:
    """`points`, unless they are too far away to compute with."""
    if (distance := largest(points)) > FARTHEST:
        raise InvalidValueError(f"{what} must be within {FARTHEST:g} m, not {distance:g} m away")
    return points


def as_point(value: ArrayLike, what: str) -> Point:
    """`value` as three finite floats."""
    if isinstance(value, tuple) and len(value) == 3:
        x, y, z = value
        if (
            type(x) in _PLAIN
            and type(y) in _PLAIN
            and type(z) in _PLAIN
            and abs(x) + abs(y) + abs(z) <= FARTHEST
        ):
            return float(x), float(y), float(z)
    x, y, z = in_range(checked(value, what, (3,)), what).tolist()
    return x, y, z


def describe(point: Iterable[float]) -> str:
    """A point as messages give it."""
    return "(" + ", ".join(f"{round(each, 2) + 0:.12g}" for each in point) + ")"


def all_of(kind: type[_Item], values: Iterable[_Item], what: str) -> tuple[_Item, ...]:
    """`values` as a tuple, each of which is a `kind`."""
    if not isinstance(values, list) and not isinstance(values, Iterable):
        raise InvalidValueError(f"{what} must be a list of {kind.__name__}, not {values!r:.60}")
    items = tuple(values)
    for item in items:
        if not isinstance(item, kind):
            raise InvalidValueError(f"{what} must each be a {kind.__name__}, not {item!r:.60}")
    return items


def as_text(value: str, what: str) -> str:
    """`value`, if it is text that a file can hold."""
    if not isinstance(value, str) or value != value.encode(errors="replace").decode():
        raise InvalidValueError(f"{what} must be text, not {value!r:.60}")
    return str(value)


@dataclass(frozen=True)
class AgentProfile:
    """The upright cylinder that a mesh is baked for, in metres and degrees."""

    height: float = 1.8
    """The headroom that it needs."""
    radius: float = 0.3
    """The mesh keeps this far from walls and ledges."""
    max_climb: float = 0.4
    """The highest step."""
    max_slope: float = 45.0
    """The steepest floor."""
    max_speed: float = 1.4
    """Metres a second: the default for a crowd on the mesh. It does not shape the bake."""
    max_drop: float = 0.0
    """The farthest that it drops from a ledge. The bake adds links tagged "drop" for those."""
    max_jump: float = 0.0
    """The widest gap that it jumps. The bake adds links tagged "jump" for those."""

    def __post_init__(self) -> None:
        for name in vars(self):
            above = name in ("height", "max_slope", "max_speed")
            value = number(getattr(self, name), f"the agent's {name}", minimum=0, above=above)
            object.__setattr__(self, name, value)
        if self.max_slope >= 90:
            raise InvalidValueError(
                f"the agent's max_slope is {self.max_slope:g} degrees, which would let it walk up "
                "walls; use less than 90, such as 45"
            )
        if self.max_climb >= self.height:
            raise InvalidValueError(
                f"the agent's max_climb ({self.max_climb:g}) must be less than its height "
                f"({self.height:g}); try max_climb={self.height / 4:.2g}"
            )


@dataclass(frozen=True)
class Link:
    """A way between two points of the mesh that is not a walk: a jump, a ladder, a door."""

    start: Point
    """(3,) world space."""
    end: Point
    """(3,) world space."""
    _: KW_ONLY
    two_way: bool = True
    cost: float | None = None
    """What taking it is worth in metres of walking. By default, its length."""
    tag: str = ""
    """Queries can exclude links by tag, and a crowd raises it as a trigger."""

    if TYPE_CHECKING:

        def __init__(
            self,
            start: ArrayLike,
            end: ArrayLike,
            *,
            two_way: bool = True,
            cost: float | None = None,
            tag: str = "",
        ) -> None: ...

    def __post_init__(self) -> None:
        cost = None if self.cost is None else number(self.cost, "a link's cost", minimum=0)
        if cost is not None and cost > FARTHEST:
            raise InvalidValueError(f"a link's cost must be at most {FARTHEST:g}, not {cost:g}")
        vars(self).update(
            start=as_point(self.start, "a link's start"),
            end=as_point(self.end, "a link's end"),
            two_way=bool(self.two_way),
            cost=cost,
            tag=as_text(self.tag, "a link's tag"),
        )


@dataclass(frozen=True)
class PathSample:
    """A route that a level is expected to have, or not to have."""

    name: str
    start: Point
    """(3,) world space."""
    goal: Point
    """(3,) world space."""
    _: KW_ONLY
    reachable: bool = True
    """Whether a route is expected, or none."""
    max_length: float | None = None

    def __post_init__(self) -> None:
        limit = self.max_length
        vars(self).update(
            name=as_text(self.name, "a sample's name"),
            start=as_point(self.start, "a sample's start"),
            goal=as_point(self.goal, "a sample's goal"),
            reachable=bool(self.reachable),
            max_length=None if limit is None else number(limit, "max_length", minimum=0),
        )
