"""Posing on the device, from the clip weights that the tick works out on the host."""
