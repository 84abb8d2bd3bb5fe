"""A Live Link Face take on a character, fed live and then saved as a clip.

    python examples/face.py [TAKE.csv [MODEL]]

With no take, it writes a short one: the jaw opens while the left eye winks.
"""

import math
import sys
from pathlib import Path

import amble
from amble.samples import mannequin

path = Path(sys.argv[1] if len(sys.argv) > 1 else "wink.csv")
model = amble.load(sys.argv[2]) if len(sys.argv) > 2 else mannequin()
if len(sys.argv) == 1:
    swells = [math.sin(math.pi * frame / 59) for frame in range(60)]
    rows = [f"12:00:00:{i:02}.000,2,{each**4:.4f},{each:.4f}" for i, each in enumerate(swells)]
    path.write_text("\n".join(["Timecode,BlendShapeCount,EyeBlinkLeft,JawOpen", *rows]))

take = amble.FaceTake.load(path)
animator = amble.Animator(model)
face = animator.add(amble.Face())
print(f"{len(face.mapping)} shapes are mapped, and {len(face.unmapped)} have no target")

for share in (0, 0.25, 0.5):
    face.shapes = take.at(share * take.duration)  # or any (N, 52) array from a tracker
    weights = zip(model.morph_names, animator.evaluate().morphs[0], strict=True)
    print(", ".join(f"{name} {weight:.2f}" for name, weight in weights))

amble.save(model.with_clips([take.clip(model)]), "face.glb")
print("Wrote face.glb")
