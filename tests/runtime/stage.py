"""A one-joint model whose X tells which clips play, and where they are."""

import numpy as np

import amble
from tests.rigs import chain, slide

RIG = chain()
MODEL = amble.Model(
    RIG,
    [
        *(slide(RIG, name, x) for x, name in enumerate("ABCDE")),
        slide(RIG, "ramp", 0, 1),
        slide(RIG, "slow", 0, 2, seconds=2),
    ],
)


def controller(*states, triggers="", **options):
    """States that play the clips of the same names."""
    made = amble.Controller()
    for name in states:
        made.add_state(name, name, **options)
    for name in triggers.split():
        made.add_trigger(name)
    return made


def x_of(animator, joint=0):
    values = animator.evaluate().positions[:, joint, 0]
    return float(values[0]) if len(values) == 1 else values


def run(animator, seconds, steps=1):
    """Step for a time, and return the events."""
    return [event for _ in range(steps) for event in animator.step(seconds / steps)]


def fire(animator, trigger, seconds=0.0):
    animator.set(trigger, True)
    return animator.step(seconds)


def states_of(animator, layer=0):
    status = animator.status(layer)
    return str(status.states[0]), str(status.next_states[0])


def weights_model(count):
    """Clip ci moves joint i alone to X = 1, so a pose spells out the weights."""
    rig = amble.Skeleton([f"j{i}" for i in range(count)], [-1] * count, np.zeros((count, 3)))
    return amble.Model(rig, [slide(rig, f"c{i}", 1, joint=i) for i in range(count)])
