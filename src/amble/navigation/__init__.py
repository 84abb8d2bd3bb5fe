"""Navigation meshes: the bake, its file, and queries."""

from amble.navigation.artifact import GENERATOR
from amble.navigation.inputs import AgentProfile, Link, Obstacle, PathSample
from amble.navigation.islands import Islands
from amble.navigation.mesh import NavMesh
from amble.navigation.paths import OffMeshError, Path, Paths, PathStatus

__all__ = [
    "GENERATOR",
    "AgentProfile",
    "Islands",
    "Link",
    "NavMesh",
    "Obstacle",
    "OffMeshError",
    "Path",
    "PathSample",
    "PathStatus",
    "Paths",
]
