"""What Jupyter is given to show."""

import base64
import io
import re

import numpy as np
import PIL.Image
import pytest

import amble
from amble.motion import trim
from amble.render import RenderError
from amble.samples import mannequin
from tests.navigation import levels


def picture(thing):
    (data,) = re.findall(r'src="data:image/\w+;base64,([^"]+)"', thing._repr_html_())
    return PIL.Image.open(io.BytesIO(base64.b64decode(data)))


def test_a_model_a_clip_and_a_mesh_draw_themselves(gpu):
    clip = picture(trim(mannequin().clips["Run"], 0, 0.16))
    first = np.array(clip.convert("RGB"))
    clip.seek(1)
    assert (first != np.array(clip.convert("RGB"))).any()
    for thing in (mannequin(), levels.bake(levels.floor(0, 0, 10, 10))):
        pixels = np.array(picture(thing).convert("RGB"), int)
        assert abs(pixels[120, 180] - pixels[120, 2]).max() > 30


def test_names_stay_text_and_no_adapter_leaves_the_facts(monkeypatch):
    def refuse(*_, **__):
        raise RenderError("there is no <adapter>")

    monkeypatch.setattr(amble.render, "Renderer", refuse)
    idle = mannequin().clips["Idle"]
    page = mannequin().replace(name="<script>", clips={"<img onerror=x>": idle})._repr_html_()
    assert "&lt;script&gt;" in page and "&lt;img onerror=x&gt;" in page
    assert "No picture: there is no &lt;adapter&gt;" in page
    assert "<script" not in page and "<img" not in page


def test_an_absent_engine_names_its_extra(monkeypatch):
    import sys

    monkeypatch.setitem(sys.modules, "pygfx", None)
    monkeypatch.delitem(sys.modules, "amble.adapters.pygfx", raising=False)
    with pytest.raises(amble.AmbleError, match=r"pip install '\.\[pygfx\]'"):
        amble.adapters.PygfxCharacters  # noqa: B018
