"""What the user has picked."""

from collections.abc import Callable, Container


class Selection:
    """Actors by their qualified ids, or else one asset."""

    def __init__(self) -> None:
        self.actors: tuple[str, ...] = ()
        self.joint: str | None = None
        """Of `actor`, which is then skinned."""
        self.asset: str | None = None
        """A path from the project's root. While set, the Inspector shows it and no actor."""
        self.detail: Callable[[], object] | None = None
        """Draws the Inspector on another window's behalf, until an actor or an asset is picked."""

    @property
    def actor(self) -> str | None:
        """The one that was picked last."""
        return self.actors[-1] if self.actors else None

    def select(self, *actors: str, joint: str | None = None) -> None:
        self.actors, self.joint, self.asset = tuple(dict.fromkeys(actors)), joint, None
        self.detail = None

    def select_asset(self, path: str) -> None:
        """The actors stay selected, so that the asset can be dragged onto one."""
        self.asset, self.detail = path, None

    def inspect(self, draw: Callable[[], object] | None) -> None:
        """Show a state, a key or the like in the Inspector. None gives it back to the actors."""
        self.asset, self.detail = None, draw

    def toggle(self, actor: str) -> None:
        others = [each for each in self.actors if each != actor]
        self.select(*others, *[actor] * (actor not in self.actors))

    def keep(self, existing: Container[str]) -> None:
        """Let go of actors that are gone."""
        kept = tuple(each for each in self.actors if each in existing)
        if kept[-1:] != self.actors[-1:]:
            self.joint = None
        self.actors = kept
