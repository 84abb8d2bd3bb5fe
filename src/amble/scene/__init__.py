"""Projects, scenes and prefabs, their validation, and the worlds that run them."""

from amble.scene.actor import (
    Actor,
    AddOverride,
    Include,
    Prefab,
    PropertyOverride,
    RemoveOverride,
    ReparentOverride,
    ValueOverride,
)
from amble.scene.components import (
    Agent,
    Animation,
    Brush,
    Camera,
    Collider,
    Hitbox,
    Hitboxes,
    ImportedModel,
    Light,
    NavBounds,
    NavLink,
    NavObstacle,
    NavSample,
    Primitive,
    Shape,
    SkinnedMesh,
    Slot,
    Spawner,
    StaticMesh,
)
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
    "Actor",
    "AddOverride",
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
    "Include",
    "Light",
    "Manifest",
    "NavBounds",
    "NavLink",
    "NavObstacle",
    "NavSample",
    "ParameterTrack",
    "Prefab",
    "Primitive",
    "Project",
    "PropertyOverride",
    "RemoveOverride",
    "ReparentOverride",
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
    "ValueOverride",
    "World",
    "new_project",
    "repair",
    "validate",
]
