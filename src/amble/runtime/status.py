"""Where each character is in one layer's state machine."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from amble.support.arrays import Floats, Ints, read_only


@dataclass(frozen=True, eq=False)
class Status:
    """Read-only (N,) arrays. During a fade the state is the one that is fading out."""

    names: tuple[str, ...]
    """The layer's states. A nested one is "Machine/State"."""
    state_indices: Ints
    times: Floats
    """Normalised: 1 is a whole cycle, and it keeps rising."""
    next_indices: Ints
    """-1 where there is no fade."""
    next_times: Floats
    fades: Floats
    """From 0 to 1; 0 where there is none."""

    @classmethod
    def _of(cls, names: list[str], layer: NDArray[Any]) -> Self:
        current, following = layer["current"], layer["next"]
        columns = (current["state"], current["time"], following["state"], following["time"])
        return cls(tuple(names), *(read_only(each.copy()) for each in (*columns, layer["fade"])))

    @property
    def states(self) -> NDArray[np.str_]:
        """The current state's name."""
        return np.array(self.names)[self.state_indices]

    @property
    def next_states(self) -> NDArray[np.str_]:
        """The name of the state that is fading in, or ""."""
        return np.array([*self.names, ""])[self.next_indices]
