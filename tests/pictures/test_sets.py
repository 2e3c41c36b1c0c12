from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter
from skimage import data as samples

from analysis.pictures.features import colour, composition, faces, luminance, phow, shape, signature, texture
from analysis.pictures.features.working_picture import WorkingPicture, load_working_picture
from analysis.pictures.sets import HANDMADE, SETS
from tests.pictures.scenes import one

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (360, 480, 3), np.uint8))


def flat(fill, size=(64, 48)):
    return Image.new("RGB", size, fill)


def stripes(period):
    return Image.fromarray(np.tile(np.arange(480) % period < period / 2, (200, 1))).convert("RGB")


@pytest.mark.parametrize(
    "image", [flat("black"), flat("white", (1, 1)), flat("red", (3000, 2)), NOISE.resize((9, 400))], ids=range(4)
)
def test_every_set_gives_finite_values_for_odd_pictures(image):
    working = WorkingPicture(image)
    for name in HANDMADE:
        values = SETS[name].module.measure(working)
        assert set(values) == set(SETS[name].module.COLUMNS)
        assert np.isfinite([value for key, value in values.items() if key not in SETS[name].details]).all()
    assert phow.measure(working).sum() == pytest.approx(1)
    assert signature.measure(working)[0] < 128


def test_luminance_is_linear_light(tmp_path):
    assert luminance.measure(WorkingPicture(flat((128, 128, 128)))) == pytest.approx(
        {"luminance": 0.2159, "contrast": 0}, abs=1e-4
    )
    assert luminance.measure(WorkingPicture(stripes(120))) == pytest.approx({"luminance": 0.5, "contrast": 0.5})
    Image.new("RGBA", (8, 8)).save(tmp_path / "clear.png")
    assert luminance.measure(load_working_picture(tmp_path / "clear.png", "#ffffff"))["luminance"] == pytest.approx(1)


@pytest.mark.parametrize("name", list(colour.NAMED_COLOURS))
def test_colours_get_their_names(name):
    fill = {"brown": "sienna", "green": "forestgreen", "blue": "royalblue", "red": "crimson"}.get(name, name)
    assert (
        colour._overall(
            *(view.reshape(3, -1) for view in (WorkingPicture(flat(fill)).rgb, WorkingPicture(flat(fill)).hsv))
        )[f"share_{name}"]
        == 1
    )


def test_colour_of_red_beside_its_complement():
    red = colour.measure(WorkingPicture(flat("red")))
    assert (red["pleasure"], red["arousal"], red["dominance"]) == pytest.approx((0.91, 0.29, -0.44))
    assert (red["hue_cos"], red["hue_spread"], red["itten_hue_max"]) == pytest.approx((1, 0, 0), abs=1e-5)
    assert red["area_warm"] > 0.9
    halves = flat("red", (480, 200))
    halves.paste("cyan", (240, 0, 480, 200))
    both = colour.measure(WorkingPicture(halves))
    assert (both["hue_spread"], both["itten_extension"], both["itten_hue_count"]) == pytest.approx(
        (1, 0.5, 2), abs=0.02
    )
    assert both["itten_complements"] > 0.5


def test_texture_tells_fine_from_coarse_and_stripes_from_noise():
    fine, coarse, noise = (texture.measure(WorkingPicture(image)) for image in (stripes(8), stripes(64), NOISE))
    assert coarse["tamura_coarseness"] > 1.5 * fine["tamura_coarseness"] > 2 * noise["tamura_coarseness"]
    assert fine["tamura_contrast"] == pytest.approx(0.5)
    assert fine["tamura_directionality"] == pytest.approx(1)
    assert noise["tamura_directionality"] < 0.05
    assert fine["wavelet_brightness_1"] > 4 * coarse["wavelet_brightness_1"]
    # Sideways, 119 of 479 neighbours differ by 15 levels. Downwards none does.
    assert fine["cooccurrence_brightness_contrast"] == pytest.approx(119 / 479 * 225 / 2)


def test_composition_counts_lines_and_sees_a_sharp_centre():
    square, triangle = (composition.measure(WorkingPicture(one(kind))) for kind in ("square", "triangle"))
    assert (square["static_lines"], square["slanted_lines"], square["region_count"]) == (4, 0, 2)
    assert (triangle["static_lines"], triangle["slanted_lines"]) == (1, 2)
    assert square["centre_brightness"] == pytest.approx(200 / 255, abs=0.02)
    shallow = NOISE.filter(ImageFilter.GaussianBlur(8))
    shallow.paste(NOISE.crop((120, 90, 360, 270)), (120, 90))
    assert composition.measure(WorkingPicture(shallow))["depth_of_field_brightness"] > 0.7


def test_shape_tells_corners_from_curves():
    disc, square, triangle, blade = (
        shape.measure(WorkingPicture(one(k))) for k in ("disc", "square", "triangle", "blade")
    )
    assert (square["angle_mean"], triangle["angle_mean"]) == pytest.approx((90, 60), abs=12)
    assert disc["curved_share"] > 0.95
    assert square["curved_share"] == 0
    assert disc["curve_radius_mean"] == pytest.approx(0.225, abs=0.005)
    assert square["region_circularity_mean"] == pytest.approx(np.pi / 4, abs=0.02)
    assert blade["segment_slope_from_30"] + blade["segment_slope_from_40"] > 0.9


def test_faces_are_found_in_colour_and_in_grey():
    astronaut = Image.fromarray(samples.astronaut())
    for image in (astronaut, astronaut.convert("L").convert("RGB")):
        (face,) = faces.find_faces(WorkingPicture(image))
        assert (face.x, face.y) == pytest.approx((210, 108), abs=15)
    assert faces.measure(WorkingPicture(Image.fromarray(samples.coffee())))["face_count"] == 0
    assert faces.measure(WorkingPicture(flat((224, 172, 140))))["skin_share"] == 1


def test_sift_points_along_the_gradient_and_leaves_out_flat_places():
    image = flat("black", (480, 100))
    ImageDraw.Draw(image).rectangle((240, 0, 480, 100), "red")
    for descriptors, left_out in phow.dense_sift(WorkingPicture(image).rgb):
        live = descriptors.reshape(-1, 3, 8, 16)
        assert 0 < len(live) < (len(live) + left_out) / 4
        assert np.linalg.norm(live[:, 0, 0], axis=1) == pytest.approx(1, abs=1e-3)
        assert not live[:, 1:].any()


@pytest.mark.parametrize("degrees", range(0, 360, 15))
def test_sift_shares_a_gradient_between_the_two_nearest_orientations(degrees):
    y, x = np.indices((48, 48), np.float32)
    ramp = (0.01 * (x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees)))).astype(np.float32)
    weights = phow._triangles(48, 8)
    apart = (degrees - 45 * np.arange(8) + 180) % 360 - 180
    expected = 0.01 * np.maximum(0, 1 - np.abs(apart) / 45)
    assert phow._binned_gradients(ramp, weights, weights)[:, 2, 3] == pytest.approx(expected, abs=1e-7)


def test_phow_is_a_bag_of_4096_words_that_tells_pictures_apart():
    cat = Image.fromarray(samples.chelsea())
    images = (cat, cat.crop((9, 7, 440, 295)), Image.fromarray(samples.rocket()))
    bag, shifted, other = (np.sqrt(phow.measure(WorkingPicture(image))) for image in images)
    assert bag.shape == (4096,)
    assert np.count_nonzero(bag) > 1500
    assert bag @ shifted > bag @ other + 0.2


def test_the_manual_explains_every_column():
    manual = (Path(__file__).parents[2] / "docs" / "feature-columns.md").read_text(encoding="utf-8")
    named = [column for name in HANDMADE if name != "shape" for column in SETS[name].module.COLUMNS]
    assert [name for name in [*named, *shape.QUANTITIES] if f"`{name}`" not in manual] == []
