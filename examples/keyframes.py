"""Key a nod and a blink, save the keys, bake them, and record a walk back into keys."""

import numpy as np

import amble
from amble.geometry import quat_from_axis_angle
from amble.motion import Curve, Key, Keyframes, Recorder, join
from amble.samples import mannequin

hero = mannequin()

pitches = {0.0: 0, 0.3: 25, 0.6: -5, 1.0: 0}
nod = Curve(
    [Key(t, quat_from_axis_angle((1, 0, 0), angle), "cubic") for t, angle in pitches.items()]
)
blink = Curve([Key(0.2, 0), Key(0.3, 1, "constant"), Key(0.45, 0)])
curves = {"rotation:head": nod, "morph:eyeBlinkLeft": blink, "morph:eyeBlinkRight": blink}
Keyframes("Nod", curves, events=[(0.3, "agree")]).save("nod.json")

keys = Keyframes.load("nod.json")
slower = keys.with_curve("rotation:head", nod.move(-1, time=1.5))
twice = join([keys.bake(hero), slower.bake(hero)], name="NodTwice")
amble.save(hero.with_clips([twice]), "nod.glb")
print(f"Wrote nod.json and nod.glb, whose {twice.name} lasts {twice.duration:g} s")

animator, recorder = amble.Animator(hero, "Walk"), Recorder(hero)
for time in np.arange(61) / 60:
    recorder.capture(time, animator.evaluate()[0])
    animator.step(1 / 60)
take = recorder.keyframes("Take", tolerance=0.002, degrees=1)
count = sum(len(curve.keys) for curve in take.curves.values())
print(f"61 poses of the walk became {count} keys on {len(take.curves)} curves")
