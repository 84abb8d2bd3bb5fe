"""The windows that show and change a scene."""
