"""State machines: their description, their JSON and their compiler."""

from amble.controller.compiler import ControllerError
from amble.controller.description import Controller, Parameter
from amble.controller.machines import Layer, State, StateMachine, Transition
from amble.controller.motions import Blend1D, Blend2D, BlendDirect, Play

__all__ = [
    "Blend1D",
    "Blend2D",
    "BlendDirect",
    "Controller",
    "ControllerError",
    "Layer",
    "Parameter",
    "Play",
    "State",
    "StateMachine",
    "Transition",
]
