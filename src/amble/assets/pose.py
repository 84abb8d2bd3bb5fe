"""One pose of one model."""

from dataclasses import dataclass

from amble.support.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Pose:
    """Where a model's J joints are. The arrays are float32 and the caller's own."""

    positions: Floats
    """(J, 3) model space."""
    matrices: Floats
    """(J, 4, 4) model space."""
    palette: Floats
    """(S, 3, 4) from mesh space to model space: each skin's joints, then the rigid parts."""
    local_translations: Floats
    """(J, 3) local space."""
    local_rotations: Floats
    """(J, 4) local space."""
    local_scales: Floats
    """(J, 3) local space."""
    morphs: Floats
    """(M,) weights, in the order of `Model.morph_names`."""

    def __repr__(self) -> str:
        return f"<Pose of {len(self.positions)} joints>"
