"""Locomotion, a jump and a masked attack.

    python examples/knight.py [Knight.glb]

The model is KayKit's knight if you give its path, and otherwise amble's mannequin, which waves.
"""

import sys

import amble
from amble.render import Camera, Renderer
from amble.samples import mannequin

if len(sys.argv) > 1:
    model = amble.load(sys.argv[1])
    walk, run, jump, attack = "Walking_A", "Running_A", "Jump_Full_Short", "1H_Melee_Attack_Chop"
    # The file holds every weapon and shield at once.
    spare = ("Offhand", "2H_Sword", "Badge_Shield", "Rectangle_Shield", "Spike_Shield")
    model = model.replace(parts=[part for part in model.parts if not part.name.endswith(spare)])
else:
    model = mannequin()
    walk, run, jump, attack = "Walk", "Run", "Jump", "Wave"

controller = amble.Controller()
controller.add_float("speed")
controller.add_trigger("jump")
controller.add_trigger("attack")
controller.add_state("Move", amble.Blend1D("speed", {0.0: "Idle", 1.4: walk, 4.0: run}))
controller.add_state("Jump", jump, loop=False)
controller.add_transition("Move", "Jump", when="jump", duration=0.1)
controller.add_transition("Jump", "Move", exit_time=0.85)

upper = controller.add_layer("Upper", mask=amble.Mask.below("spine"))
upper.add_state("Free")
upper.add_state("Attack", attack, loop=False)
upper.add_transition("Free", "Attack", when="attack", duration=0.1)
upper.add_transition("Attack", "Free", exit_time=0.85)
controller.save("knight.controller.json")

animator = amble.Animator(model, controller)
FPS, PRESSES = 10, {12: "attack", 26: "jump"}


def step(dt):
    animator.set("speed", min(4.0, 3 * animator.ticks * dt))
    if animator.ticks in PRESSES:
        animator.set(PRESSES[animator.ticks], True)
    for change in animator.step(dt).entered:
        print(f"{animator.ticks * dt:.1f} s: layer {change.layer} enters {change.name}")


camera = Camera.orbit((0, 1.3, 0), 5, yaw=-40, pitch=10)
Renderer(240, 240).record("knight.gif", [animator], camera, 4 * FPS, FPS, step=step)
print("Wrote knight.gif. To steer it: amble play MODEL --controller knight.controller.json")
