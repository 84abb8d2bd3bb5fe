"""What cannot be tested on a machine whose only adapter is OpenGL's."""

from tests import corpus


def rule_out(what):
    from amble.render.gpu.device import shared_gpu

    if shared_gpu().backend == "OpenGL":
        corpus.unavailable(f"{what} needs a Vulkan driver")
