"""A playable third-person character, moved by motion matching.

    python examples/third_person.py [MODEL IDLE WALK RUN JUMP WAVE]

With a display it opens a window, for a keyboard or a gamepad. With none it plays a short script.
"""

import math
import sys

import numpy as np

import amble
from amble.render import Lines, Orbit, Renderer, Window
from amble.samples import mannequin

HELP = """\
            keyboard         gamepad
  move      WASD or arrows   left stick
  run       Shift            right trigger
  jump      Space            A
  wave      E                X
  look      drag, scroll     right stick"""
WALK, RUN, DEAD_ZONE = 1.4, 4.0, 0.2
UP = np.array([0.0, 1.0, 0.0])

if len(sys.argv) not in (1, 7):
    sys.exit(__doc__)
model = amble.load(sys.argv[1]) if sys.argv[1:] else mannequin()
*gaits, jump, wave = sys.argv[2:] or ("Idle", "Walk", "Run", "Jump", "Wave")

controller = amble.Controller()
controller.add_float("velocity_x")
controller.add_float("velocity_z")
controller.add_trigger("jump")
controller.add_trigger("wave")
controller.add_state("Move", amble.Match(gaits, turn_speed=540))
controller.add_state("Jump", jump, loop=False, root_motion="keep")
controller.add_transition("Move", "Jump", when="jump", duration=0.1)
controller.add_transition("Jump", "Move", exit_time=0.8)

arm = controller.add_layer("Arm", mask=amble.Mask.below(amble.humanoid_map(model)["rightUpperArm"]))
arm.add_state("Free")
arm.add_state("Wave", wave, loop=False, root_motion="keep")
arm.add_transition("Free", "Wave", when="wave")
arm.add_transition("Wave", "Free", exit_time=0.85)

player = amble.Animator(model, controller, root_motion="apply")
orbit = Orbit(target=UP.copy(), distance=5.5, yaw=180, pitch=14)
arrow, was_down = Lines(np.zeros((1, 2, 3)), width=3), set()


def play(dt, right, ahead, hurry):
    """One frame. The stick is seen from the camera, and `hurry` goes from 0 to 1."""
    across = orbit.camera().rotation[0]
    stick = (right * across + ahead * np.cross(UP, across)) / max(math.hypot(right, ahead), 1)
    velocity = stick * (WALK + (RUN - WALK) * hurry)
    player.set("velocity_x", velocity[0])
    player.set("velocity_z", velocity[2])
    player.step(dt)

    feet = player.positions[0] + 0.02 * UP
    arrow.segments = [[feet, feet + velocity / 2]]
    orbit.target += (feet + UP - orbit.target) * -math.expm1(-8 * dt)


def press(key):
    if trigger := {" ": "jump", "e": "wave"}.get(key.lower()):
        player.set(trigger, True)


def read_gamepad():
    """The first gamepad's four stick axes and its right trigger. Its buttons press keys."""
    import glfw

    pad = next(filter(glfw.joystick_is_gamepad, range(glfw.JOYSTICK_LAST + 1)), None)
    state = None if pad is None else glfw.get_gamepad_state(pad)
    if state is None:
        return np.zeros(5)
    buttons = {" ": glfw.GAMEPAD_BUTTON_A, "e": glfw.GAMEPAD_BUTTON_X}
    down = {key for key, button in buttons.items() if state.buttons[button]}
    for key in down - was_down:
        press(key)
    was_down.clear()
    was_down.update(down)
    sticks = np.reshape(state.axes[:4], (2, 2))
    sticks = sticks * (np.linalg.norm(sticks, axis=1, keepdims=True) > DEAD_ZONE)
    return [*sticks.flat, (state.axes[glfw.GAMEPAD_AXIS_RIGHT_TRIGGER] + 1) / 2]


def from_devices(dt):
    def held(*keys):
        return not window.held.isdisjoint(keys)

    right, back, look_right, look_down, trigger = read_gamepad()
    right += held("d", "ArrowRight") - held("a", "ArrowLeft")
    back += held("s", "ArrowDown") - held("w", "ArrowUp")
    orbit.turn(look_right * dt, look_down * dt / 2)
    play(dt, right, -back, max(trigger, held("Shift")))


def from_script(dt):
    """Walk off, wave, run to the right, jump and stand."""
    frame = player.ticks
    press({3: "e", 20: " "}.get(frame, ""))
    play(dt, *((0, 1, 0) if frame < 10 else (1, 0, 1) if frame < 20 else (0, 0, 0)))


if obstacle := Window.obstacle():
    renderer = Renderer(240, 160)
    renderer.record("third_person.gif", [player, arrow], orbit.camera, 30, 8, step=from_script)
    print(f"No window, since {obstacle}. Wrote third_person.gif.")
    print(f"The player ended at {player.positions[0].round(1)}.")
else:
    print(HELP)
    window = Window(Renderer(960, 600), [player, arrow], orbit, from_devices, press, "Third person")
    window.run()
