"""A playhead."""

from dataclasses import dataclass


@dataclass
class Clock:
    time: float = 0.0
    playing: bool = False
    rate: int = 30
    """Frames a second, to which times snap."""

    def snapped(self, time: float) -> float:
        return round(round(time * self.rate) / self.rate, 6)

    @property
    def frame(self) -> int:
        return round(self.time * self.rate)

    def seek(self, time: float, *, snap: bool = True) -> None:
        """Stop at a time, or at the frame nearest to it."""
        self.time, self.playing = max(self.snapped(time) if snap else time, 0.0), False

    def toggle(self) -> None:
        if self.playing:
            self.seek(self.time)
        else:
            self.playing = True

    def advance(self, dt: float, duration: float) -> None:
        """If it is playing, go on round a loop of that many seconds."""
        if self.playing:
            self.time = (self.time + dt) % duration if duration else 0.0
