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

    def seek(self, time: float) -> None:
        """Stop, at the nearest frame."""
        self.time, self.playing = self.snapped(max(time, 0.0)), False

    def toggle(self) -> None:
        if self.playing:
            self.seek(self.time)
        else:
            self.playing = True

    def advance(self, dt: float, duration: float) -> None:
        """If it is playing, go on round a loop of that many seconds."""
        if self.playing:
            self.time = (self.time + dt) % duration if duration else 0.0
