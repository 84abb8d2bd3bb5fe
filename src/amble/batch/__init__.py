"""Many files or seeds at once: here, in other processes, or on other machines."""

from amble.batch.episodes import episodes
from amble.batch.models import compress, convert, retarget
from amble.batch.outputs import Outcome

__all__ = ["Outcome", "compress", "convert", "episodes", "retarget"]
