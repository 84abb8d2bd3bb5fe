"""Running characters."""

from amble.runtime.animator import Animator
from amble.runtime.binding import Root
from amble.runtime.detail import Detail
from amble.runtime.events import Event, Events
from amble.runtime.library import AssetLibrary
from amble.runtime.poses import Poses
from amble.runtime.status import Status

__all__ = [
    "Animator",
    "AssetLibrary",
    "Detail",
    "Event",
    "Events",
    "Poses",
    "Root",
    "Status",
]
