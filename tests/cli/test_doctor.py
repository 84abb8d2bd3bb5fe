"""`amble doctor`, and what drawing commands say when they cannot draw."""

import sys
from types import SimpleNamespace

import pytest

from amble import _native
from amble.render.gpu import device

pytestmark = pytest.mark.usefixtures("gpu")


@pytest.fixture(params=["no wgpu", "no adapter", "no device"])
def fix(request, monkeypatch):
    """Takes away the means to draw, and gives the command that would bring it back."""
    if request.param == "no wgpu":
        for name in [name for name in sys.modules if name.startswith("amble.render")]:
            monkeypatch.delitem(sys.modules, name)
        monkeypatch.setitem(sys.modules, "wgpu", None)
        return "pip install '.[render]'"

    def refuse(**_):
        raise RuntimeError("Request adapter failed")

    monkeypatch.setattr(device, "_open", device._open.__wrapped__)
    if request.param == "no device":
        info = {"device": "A card", "backend_type": "OpenGL"}
        card = SimpleNamespace(info=info, features=(), request_device_sync=refuse)
        monkeypatch.setattr(device.wgpu.gpu, "request_adapter_sync", lambda **_: card)
        return "A card could not be opened through OpenGL"
    monkeypatch.setattr(device.wgpu.gpu, "request_adapter_sync", refuse)
    return "mesa-vulkan-drivers" if sys.platform == "linux" else "graphics driver"


def test_it_names_the_adapter_the_simd_level_and_the_threads(run, gpu):
    status, printed = run("doctor", "--check-gpu")
    assert status == 0
    facts = dict(line.split(maxsplit=1) for line in printed.splitlines())
    assert facts["adapter"].startswith(gpu.name)
    assert facts["simd"] == _native.simd_level()
    assert int(facts["threads"].split()[0]) == _native.thread_count()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("doctor", 0), ("doctor --check-gpu", 1), ("demo", 1), ("play hero.glb --clip Run", 1)],
)
def test_without_a_way_to_draw_it_gives_the_fix(run, fix, arguments, expected):
    status, printed = run(*arguments.split())
    assert status == expected and fix in printed
