"""Materials, lights, shadows and lines."""

import numpy as np
import pytest

import amble
from amble.assets import Image, Material, Part, Texture
from amble.render import Camera, Characters, Environment, Light, Lines, Placed, Renderer
from amble.samples import mannequin
from tests.render.scenes import FRONT, pixel, puppet, rigid, square, texture, void
from tests.rigs import X, Y, Z, turn

MATTE = Material(base_color=(0.5, 0.5, 0.5, 1), roughness=1)
DARK = {"ambient": 0, "ground_color": (0, 0, 0), "sun_intensity": 0}
RED, GREEN, BLUE, GREY = (255, 0, 0), (0, 255, 0), (0, 0, 255), (128, 128, 128)


def srgb(linear):
    return 255 * (1.055 * np.power(linear, 1 / 2.4) - 0.055)


def colors(subjects, *places, **environment):
    image = void(**environment).render(subjects, FRONT).color.astype(int)
    return np.array([image[pixel(*place)][:3] for place in places or [(0, 0)]])


def corners(subjects):
    """Top left, top right, bottom left, bottom right."""
    return colors(subjects, (-0.3, 0.3), (0.3, 0.3), (-0.3, -0.3), (0.3, -0.3))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [RED, GREEN, BLUE, GREY]),
        ({"offset": (0.5, 0)}, [GREEN, RED, GREY, BLUE]),
        ({"offset": (0.5, 0), "wrap": ("clamp", "clamp")}, [GREEN, GREEN, GREY, GREY]),
        ({"offset": (0, 1), "wrap": ("mirror", "mirror")}, [BLUE, GREY, RED, GREEN]),
        ({"scale": (1, 0.5)}, [RED, GREEN, RED, GREEN]),
        # A quarter turn takes (u, v) to (v, -u).
        ({"rotation": np.pi / 2}, [BLUE, RED, GREY, GREEN]),
        ({"uv_set": 2}, [GREY] * 4),
    ],
)
def test_texture_coordinates(options, expected):
    image = texture([[RED, GREEN], [BLUE, GREY]], **options)
    uvs = [square().uvs[0], np.zeros((4, 2)), np.full((4, 2), 0.75)]
    mesh = square(material=Material(base_color_texture=image, unlit=True), uvs=uvs)
    np.testing.assert_allclose(corners(rigid(mesh)), expected, atol=1)


def test_tint_vertex_colour_and_base_colour_multiply():
    material = Material(base_color=(1, 1, 0.5, 1), unlit=True)
    animator = amble.Animator(puppet(material=material, colors=[(1, 0.25, 1, 1)] * 4), count=2)
    animator.positions[:, 0] = -1, 1
    found = colors(Characters(animator, tint=[(1, 1, 1), (0.2, 1, 0.5)]), (-1, 0), (1, 0))
    np.testing.assert_allclose(found, srgb([(1, 0.25, 0.5), (0.2, 0.25, 0.25)]), atol=1)


def test_an_undecodable_texture_warns_once_and_is_left_out():
    broken = Texture(Image(b"\x89PNG not really", "image/png", "skin"))
    model = rigid(square(material=Material(base_color_texture=broken, unlit=True)))
    with pytest.warns(amble.AmbleWarning, match="'skin' is left out"):
        assert colors(model).tolist() == [[255] * 3]
    assert colors(model).tolist() == [[255] * 3]


def test_an_alpha_mask_cuts_colour_labels_and_shadow():
    holes = texture([[(255, 255, 255, 255), (255, 255, 255, 100)]])
    leaf = rigid(square((1, 0.3), Material(base_color_texture=holes, alpha_mode="mask")))
    subjects = [Placed(leaf, (0, 1, 1), ids=3), rigid(square((2, 2), MATTE))]
    frame = void(sun_direction=(0, -1, -1)).render(subjects, FRONT)
    assert [frame.ids[pixel(x, 4 / 3)] for x in (-0.6, 0.6)] == [3, -1]
    shaded, lit, open_wall = (frame.color[pixel(*at)][0] for at in ((-0.5, 0), (0.5, 0), (0.5, -1)))
    assert shaded < 0.6 * lit
    assert abs(int(lit) - open_wall) <= 2


def test_see_through_surfaces_blend_from_back_to_front():
    def pane(color, alpha):
        material = Material(base_color=(*color, alpha), alpha_mode="blend", unlit=True)
        return rigid(square(material=material))

    red = Placed(pane((1, 0, 0), 0.25), [Z, -Z], ids=[0, 1])
    blue = Placed(pane((0, 0, 1), 0.75), ids=2)
    frame = void().render([red, blue], FRONT)
    expected = 255 * np.array([0.25 + 0.75 * 0.25 * 0.25, 0, 0.75 * 0.75])
    np.testing.assert_allclose(frame.color[32, 32], [*expected, 255], atol=2)
    assert frame.ids[32, 32] == 2


def test_back_faces_show_only_if_double_sided_and_mirroring_keeps_the_front():
    def seen(model, **placing):
        frame = void().render(Placed(model, ids=0, **placing), FRONT)
        return frame.normals[32, 32].round(2).tolist() if frame.ids[32, 32] == 0 else None

    one_sided, two_sided = rigid(square()), rigid(square(material=Material(double_sided=True)))
    assert seen(one_sided, rotation=turn(Y, 180)) is None
    assert seen(two_sided, rotation=turn(Y, 180)) == [0, 0, 1]
    assert seen(one_sided, scale=(-1, 1, 1)) == [0, 0, 1]
    mirror = amble.Skeleton(["j"], [-1], [(0, 0, 0)], scales=[(-1, 1, 1)])
    assert seen(amble.Model(mirror, parts=[Part("part", 0, [square()])])) == [0, 0, 1]


@pytest.mark.parametrize("tangents", [[(1, 0, 0, 1)] * 4, None])
@pytest.mark.parametrize(("texel", "leans"), [((218, 128, 218), Y), ((128, 218, 218), -X)])
def test_normal_maps_turn_with_the_skin(tangents, texel, leans):
    material = Material(base_color=MATTE.base_color, roughness=1, normal_texture=texture([[texel]]))
    quarter = ("rotation", turn(Z, 90), turn(Z, 90))
    bumpy = amble.Animator(puppet(quarter, material=material, tangents=tangents), "move")
    tilted = rigid(square(material=MATTE, normals=[(leans + Z) / 2**0.5] * 4))
    for sun in ((0.6, 0, -1), (0, 0.6, -1)):
        found, expected = (colors(each, sun_direction=sun) for each in (bumpy, tilted))
        np.testing.assert_allclose(found, expected, atol=2)


def test_metal_occlusion_and_emissive_maps_act_as_their_factors_do():
    mapped = Material(
        metallic=1,
        roughness=1,
        metallic_roughness_texture=texture([[(0, 102, 204)]]),
        occlusion_texture=texture([[(0, 255, 255)]]),
        emissive=(0.2, 0.2, 0.2),
        emissive_texture=texture([[GREEN]]),
    )
    plain = Material(metallic=0.8, roughness=0.4, emissive=(0, 0.2, 0))
    found = colors(rigid(square(material=mapped)), sky_color=(1, 1, 1))
    expected = colors(rigid(square(material=plain)), ground_color=(0, 0, 0))
    np.testing.assert_allclose(found, expected, atol=1)


def test_lights_follow_lamberts_law_and_the_inverse_square():
    wall = rigid(square((2, 2), MATTE))
    # Diffuse 0.96 * 0.5 and specular 0.04 / 4, less the tone map's 0.04.
    expected = srgb(0.48 + 0.01 - 0.04)
    for light in (
        Light("directional", direction=-Z, intensity=np.pi),
        Light("directional", direction=(-(3**0.5), 0, -1), intensity=2 * np.pi),
        Light("point", 2 * Z, intensity=4 * np.pi),
        Light("spot", 3 * Z, -Z, intensity=9 * np.pi, inner_angle=5, outer_angle=10),
    ):
        np.testing.assert_allclose(colors([wall, light], **DARK), expected, atol=2)
    assert not colors([wall, light], (0.7, 0), **DARK).any()
    assert not colors([wall, Light("point", 2 * Z, intensity=50, range=1.9)], **DARK).any()
    pair = [Light("directional", direction=-Z, color=each, intensity=2) for each in (X, Z)]
    assert (colors([wall, *pair], **DARK)[0] > 100).tolist() == [True, False, True]


def test_tone_mapping_keeps_bright_light_apart():
    wall = rigid(square(material=MATTE))
    levels = [colors(wall, sun_direction=-Z, exposure=each)[0, 0] for each in (1, 2, 3, 6)]
    assert (np.diff(levels) > 0).all()
    assert levels[-1] < 255


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_a_caster_out_of_view_shades_the_ground_where_it_should(scale):
    roof = Placed(rigid(square()), np.array([-6, 6, 0]) * scale, turn(X, -90), scale)
    renderer = void(ground=0.0, sun_direction=(1, -1, 0), scale=scale)
    camera = Camera.look_at((0, 4 * scale, 0), (0, 0, 0), np.degrees(2 * np.arctan(0.5)))
    image = renderer.render(roof, camera).color[..., 0]
    expected = np.zeros((64, 64), bool)
    expected[24:40, 24:40] = True
    np.testing.assert_array_equal(image < (int(image.min()) + image.max()) / 2, expected)
    renderer.environment.shadows = False
    assert np.ptp(renderer.render(roof, camera).color[..., 0]) < 15


def test_shadows_near_the_camera_stay_sharp_in_a_large_scene():
    slats = Placed(rigid(square()), [(-0.3, 1, 0), (0.3, 1, 0)], turn(X, -90), (0.1, 1, 1))
    hills = Placed(rigid(square()), [(x, 1, -55) for x in range(-60, 61, 20)])
    camera = Camera.look_at((0, 0.8, 2), (0, 0, 0), 90)
    alone, among = (
        void(ground=0.0, sun_direction=(0, -1, 0.01))
        .render(each, camera)
        .color[28:, :, 0]
        .astype(int)
        for each in ([slats], [slats, hills])
    )
    assert np.ptp(alone) > 60
    assert np.abs(among - alone).max() < 10


def test_far_from_the_origin_the_picture_is_the_same():
    def picture(place):
        animator = amble.Animator(mannequin(), "Walk")
        animator.positions[0] = place
        camera = Camera.orbit(np.add(place, (0, 1, 0)), 3)
        return Renderer(48, 48, environment=Environment(shadows=False)).render(animator, camera)

    near, far = picture((0, 0, 0)), picture((4e6, 0, -6e6))
    np.testing.assert_array_equal(far.ids, near.ids)
    np.testing.assert_allclose(far.color, near.color, atol=1)


@pytest.mark.parametrize("on_top", [False, True])
def test_lines_hide_behind_things_unless_on_top(on_top):
    level = Lines([[(-9, -5 / 128, -1), (9, -5 / 128, -1)]], color=Y, width=2, on_top=on_top)
    frame = void().render([rigid(square()), level], FRONT)
    assert frame.color[32, 4].tolist() == [*GREEN, 255]
    assert frame.color[32, 32, 0] == (0 if on_top else 255)
    assert not frame.color[29, 4, :3].any()
    assert np.isinf(frame.depth[32, 4])


def test_a_line_from_behind_the_camera_is_clipped():
    image = void().render(Lines([[(0, -1, 50), (0, -1, 0)]], width=3), FRONT).color[..., 0]
    assert image[49:, 32].all()
    assert not image[:47].any()


def test_skeletons_are_drawn_through_the_skin():
    animator, camera = amble.Animator(mannequin(), "Run"), Camera.orbit((0, 1, 0), 3, 60)
    plain, boned = (
        void().render(Characters(animator, skeleton=each), camera).color for each in (False, True)
    )
    joints = animator.evaluate().world_positions[0]
    knee, hip = (joints[mannequin().skeleton.index(name)] for name in ("lowerleg.l", "upperleg.l"))
    x, y, _ = camera.project((knee + hip) / 2, 64, 64).round().astype(int)
    assert boned[y, x, 0] > plain[y, x, 0] + 80
