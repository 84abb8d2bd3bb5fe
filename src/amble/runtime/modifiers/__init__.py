"""Pose modifiers: an ordered stack that corrects the blended pose."""
