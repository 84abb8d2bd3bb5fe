"""The files that the animation windows edit."""

from amble.controller import Controller
from amble.editor.documents.document import Kind
from amble.motion import Keyframes, tables
from amble.motion.tables import RetargetTable
from amble.scene.project import SEQUENCE as SEQUENCE_SUFFIX
from amble.scene.sequence import Sequence

CONTROLLER = Kind(
    "controller", "amble.controller", ".controller.json", Controller.from_json, Controller.to_json
)
KEYFRAMES = Kind(
    "keyframes", "amble.keyframes", ".keys.json", Keyframes.from_json, Keyframes.to_json
)
SEQUENCE = Kind("sequence", "amble.sequence", SEQUENCE_SUFFIX, Sequence.from_json, Sequence.to_json)
TABLE = Kind(
    "retargeting table",
    tables.FORMAT,
    ".retarget.json",
    RetargetTable.from_json,
    RetargetTable.to_json,
)
