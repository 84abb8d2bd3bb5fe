"""Looking at one model: any of its clips, its morphs, its humanoid map, and a retarget onto it."""

from dataclasses import replace
from pathlib import Path

import msgspec

from amble.assets import Clip, Model, Pose
from amble.editor.documents.animation.clock import Clock
from amble.editor.documents.document import Document
from amble.editor.documents.kinds import TABLE
from amble.editor.documents.memo import Memo
from amble.editor.documents.workspace import Workspace
from amble.errors import AmbleError, InvalidValueError
from amble.formats import save
from amble.motion import retarget
from amble.motion.humanoid import describe, find_bones
from amble.motion.tables import RetargetTable


class Rig:
    """A model of the project, with the table that corrects its humanoid map."""

    def __init__(self, workspace: Workspace, path: str, model: Model) -> None:
        self.workspace, self.path, self.model = workspace, path, model
        file = Path(path).with_suffix(TABLE.suffix).as_posix()
        self.document: Document[RetargetTable] = (
            workspace.open(TABLE, file)
            if workspace.exists(file)
            else workspace.blank(TABLE, file, RetargetTable())
        )
        self._bones: Memo[dict[str, str]] = Memo()

    @property
    def table(self) -> dict[str, str]:
        """The bones that were chosen by hand."""
        return self.document.value.target_table

    @property
    def bones(self) -> dict[str, str]:
        """The joint of each human bone that has one, even if the rig is no humanoid."""

        def find() -> dict[str, str]:
            names = self.model.skeleton.names
            usable = {bone: joint for bone, joint in self.table.items() if joint in names}
            tree, given, _ = describe(self.model, usable)
            return {bone: names[joint] for bone, joint in find_bones(tree, given).items()}

        return self._bones.get((self.table,), find)

    def assign(self, bone: str, joint: str | None) -> None:
        """Give a bone a joint, which any other bone gives up. With None, it is found again."""
        table = {b: j for b, j in self.table.items() if b != bone and j != joint}
        self._set("Map bone", table if joint is None else table | {bone: joint})

    def reset(self) -> None:
        self._set("Reset humanoid map", {})

    def _set(self, label: str, table: dict[str, str]) -> None:
        changed = msgspec.structs.replace(self.document.value, target_table=table)
        self.workspace.change(label, {self.document: changed})


class Preview:
    """Nothing here is saved but the humanoid map."""

    def __init__(self, rig: Rig) -> None:
        self.rig, self.clock = rig, Clock()
        self.clip: str | None = next(iter(rig.model.clips.names), None)
        self.morphs: dict[int, float] = {}
        """The weights that sliders hold, in place of the clip's."""
        self.dual_quaternion = False
        self.source: Rig | None = None
        self.source_clip: str | None = None
        self.plant_feet = True
        self._retargeted: Memo[Clip | str] = Memo()

    @property
    def duration(self) -> float:
        return 0.0 if self.clip is None else self.rig.model.clips[self.clip].duration

    def pose(self) -> Pose:
        pose = self.rig.model.pose(self.clip, self.clock.time)
        morphs = pose.morphs.copy()
        morphs[list(self.morphs)] = list(self.morphs.values())
        return replace(pose, morphs=morphs)

    def take_from(self, source: Rig) -> None:
        """Choose the model whose clips are retargeted."""
        if not source.model.clips:
            raise InvalidValueError(f"{source.path} has no clips to retarget")
        self.source, self.source_clip = source, source.model.clips.names[0]

    def retargeted(self) -> Clip | str:
        """The source's clip on this model, or why there is none."""
        source, clip, rig = self.source, self.source_clip, self.rig
        if source is None or clip is None:
            return "Choose a source to take a clip from."

        def carry() -> Clip | str:
            try:
                return retarget(
                    source.model.clips[clip],
                    rig.model,
                    source_table=source.bones if source.table or source.model.humanoid else None,
                    target_table=rig.table,
                    joints=rig.document.value.joints or None,
                    plant_feet=self.plant_feet,
                )
            except AmbleError as error:
                return str(error)

        inputs = source, clip, source.table, rig.document.value, self.plant_feet
        return self._retargeted.get(inputs, carry)

    def save_retargeted(self, file: Path) -> None:
        """Write a model of the bare rig and that clip."""
        if isinstance(clip := self.retargeted(), str):
            raise InvalidValueError(clip)
        save_clip(self.rig.model, clip, file)


def save_clip(model: Model, clip: Clip, file: Path) -> None:
    """Write one clip as a file that an actor can list among its libraries."""
    # glTF keeps a morph's weights only on the mesh that has it.
    morphs = any(curve.channel == "morph" for curve in clip.curves)
    carrier = model if morphs else Model(model.skeleton, name=clip.name)
    save(carrier.replace(clips=[clip]), file)
