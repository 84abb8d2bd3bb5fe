"""Projects, scenes and prefabs, their validation, and the worlds that run them."""

from amble.scene.actor import (
    Actor,
    Prefab,
)
from amble.scene.colliders import WorldHits
from amble.scene.components import (
    IK,
    Agent,
    Animation,
    Brush,
    Camera,
    Collider,
    Hitbox,
    Hitboxes,
    ImportedModel,
    Light,
    Look,
    NavBounds,
    NavLink,
    NavObstacle,
    NavSample,
    Primitive,
    Reach,
    Shape,
    SkinnedMesh,
    Slot,
    Spawner,
    StaticMesh,
)
from amble.scene.events import WorldEvent
from amble.scene.findings import Finding, SceneError
from amble.scene.manifest import Manifest
from amble.scene.project import Project
from amble.scene.repairs import repair
from amble.scene.scene import Scene
from amble.scene.sequence import (
    CameraTrack,
    ClipTrack,
    Cue,
    EventTrack,
    FloatTrack,
    ParameterTrack,
    Sequence,
    Shot,
    Strip,
    TransformTrack,
)
from amble.scene.sequencer import Sequencer
from amble.scene.starter import new_project
from amble.scene.validation import validate
from amble.scene.world import World

__all__ = [
    "IK",
    "Actor",
    "Agent",
    "Animation",
    "Brush",
    "Camera",
    "CameraTrack",
    "ClipTrack",
    "Collider",
    "Cue",
    "EventTrack",
    "Finding",
    "FloatTrack",
    "Hitbox",
    "Hitboxes",
    "ImportedModel",
    "Light",
    "Look",
    "Manifest",
    "NavBounds",
    "NavLink",
    "NavObstacle",
    "NavSample",
    "ParameterTrack",
    "Prefab",
    "Primitive",
    "Project",
    "Reach",
    "Scene",
    "SceneError",
    "Sequence",
    "Sequencer",
    "Shape",
    "Shot",
    "SkinnedMesh",
    "Slot",
    "Spawner",
    "StaticMesh",
    "Strip",
    "TransformTrack",
    "World",
    "WorldEvent",
    "WorldHits",
    "new_project",
    "repair",
    "validate",
]
