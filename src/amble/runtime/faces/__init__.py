"""ARKit's 52 blend shapes on a model's morph targets, live or from a recording."""
