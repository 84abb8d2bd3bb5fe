"""State machines: their description, their JSON and their compiler."""

from amble.controller.compiler import ControllerError
from amble.controller.description import Controller, Parameter
from amble.controller.machines import Layer, State, StateMachine, Transition
from amble.controller.motions import Blend1D, Blend2D, BlendDirect, Match, MatchWeights, Play, Take

__all__ = [
    "Blend1D",
    "Blend2D",
    "BlendDirect",
    "Controller",
    "ControllerError",
    "Layer",
    "Match",
    "MatchWeights",
    "Parameter",
    "Play",
    "State",
    "StateMachine",
    "Take",
    "Transition",
]
