"""What a character that is playing is doing."""

from typing import NamedTuple

from amble.controller import Controller
from amble.runtime import Animator


class LiveLayer(NamedTuple):
    name: str
    weight: float
    weight_parameter: str | None
    state: str
    time: float
    """Normalised."""
    next_state: str
    """Empty unless there is a fade."""
    next_time: float
    fade: float


def live_layers(animator: Animator, row: int, controller: Controller) -> list[LiveLayer]:
    """One character's layers. `controller` is what its animator was made from."""
    layers = []
    for place, layer in enumerate(controller.layers):
        status, weight = animator.status(place), layer.weight
        following = int(status.next_index[row])
        layers.append(
            LiveLayer(
                layer.name,
                min(max(float(animator.get(weight)[row]), 0), 1)
                if isinstance(weight, str)
                else weight,
                weight if isinstance(weight, str) else None,
                status.names[status.state_index[row]],
                float(status.time[row]),
                status.names[following] if following >= 0 else "",
                float(status.next_time[row]),
                float(status.fade[row]),
            )
        )
    return layers
