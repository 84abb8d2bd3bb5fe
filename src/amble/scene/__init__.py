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
from amble.scene.validation import validate
from amble.scene.world import World

__all__ = [
    "Actor",
    "AddOverride",
    "Agent",
    "Animation",
    "Brush",
    "Camera",
    "Collider",
    "Finding",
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
    "Prefab",
    "Primitive",
    "Project",
    "PropertyOverride",
    "RemoveOverride",
    "ReparentOverride",
    "Scene",
    "SceneError",
    "Shape",
    "SkinnedMesh",
    "Slot",
    "Spawner",
    "StaticMesh",
    "ValueOverride",
    "World",
    "repair",
    "validate",
]
