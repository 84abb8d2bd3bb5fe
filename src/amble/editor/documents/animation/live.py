"""What a character that is playing is doing."""

from typing import NamedTuple

from amble.controller import Layer
from amble.editor.documents.animation.machine_view import Tree
from amble.runtime import Animator


class LiveLayer(NamedTuple):
    name: str
    weight: float
    weight_parameter: str | None
    state: str
    time: float
    """Normalised."""
    progress: float
    """How far through a cycle, from 0 to 1."""
    next_state: str
    """Empty unless there is a fade."""
    next_time: float
    fade: float


def live_layer(animator: Animator, row: int, layer: Layer) -> LiveLayer:
    """One character in a layer of the controller that its animator was made from."""
    status, weight = animator.status(layer.name), layer.weight
    state, time = status.names[status.state_indices[row]], float(status.times[row])
    following, described = int(status.next_indices[row]), Tree(layer).states.get(state)
    return LiveLayer(
        layer.name,
        min(max(float(animator.get(weight)[row]), 0), 1) if isinstance(weight, str) else weight,
        weight if isinstance(weight, str) else None,
        state,
        time,
        time % 1 if described is None or described.loop else min(time, 1),
        status.names[following] if following >= 0 else "",
        float(status.next_times[row]),
        float(status.fades[row]),
    )
