"""Put a motion on a character, with its mirror image, and save both in a GLB.

python examples/retarget.py [MOTION CHARACTER]

With no files, the mannequin's wave goes onto a bare SMPL skeleton.
"""

import sys

import amble
from amble.motion import smpl_skeleton
from amble.samples import mannequin

if len(sys.argv) == 3:
    clip, character = amble.load(sys.argv[1]).clips[0], amble.load(sys.argv[2])
else:
    clip, character = mannequin().clips["Wave"], amble.Model(smpl_skeleton())

theirs, ours = amble.humanoid_map(clip.skeleton), amble.humanoid_map(character)
for bone, joint in ours.items():
    print(f"{bone:24} {theirs.get(bone, '-'):24} {joint}")

moved = amble.retarget(clip, onto=character)
character = character.with_clips({"retargeted": moved, "mirrored": amble.mirror(moved)})
amble.save(character, "retargeted.glb")
print("Wrote retargeted.glb")
