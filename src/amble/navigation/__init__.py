"""Navigation meshes: the bake, its file and queries; and crowds that walk them."""

from amble.navigation.agent_fields import AgentStatus
from amble.navigation.crowd import Crowd
from amble.navigation.inputs import AgentProfile, Link, Obstacle, PathSample
from amble.navigation.mesh import NavMesh
from amble.navigation.paths import OffMeshError, Path, Paths, PathStatus
from amble.navigation.walking import locomotion

__all__ = [
    "AgentProfile",
    "AgentStatus",
    "Crowd",
    "Link",
    "NavMesh",
    "Obstacle",
    "OffMeshError",
    "Path",
    "PathSample",
    "PathStatus",
    "Paths",
    "locomotion",
]
