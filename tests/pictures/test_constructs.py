import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy.ndimage import median_filter
from skimage.color import rgb2lab
from skimage.measure import label

from analysis.pictures.features import constructs, segmentation
from analysis.pictures.features.fits import least_squares_ellipse, pratt_circle
from analysis.pictures.features.spaces import to_lab
from analysis.pictures.features.working_picture import WorkingPicture, load_working_picture
from analysis.report.overlay import CIRCLE_COLOUR, ELLIPSE_COLOUR, segments_image, with_shapes
from tests.pictures.scenes import FINISHES, draw, one, several

VARIANTS = [{"finish": finish} for finish in FINISHES] + [
    {"size": (160, 120), "finish": "noise"},
    {"size": (700, 1200)},
    {"size": (400, 400), "finish": "stripes", "ground": (128, 128, 128), "inks": [(175, 175, 175)]},
    {"ground": (10, 10, 10), "inks": [(36, 36, 36)]},
]


def scores(image):
    return constructs.measure(WorkingPicture(image))


@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_drawn_shapes_are_ranked_as_the_eye_ranks_them(options):
    kinds = "disc", "square", "triangle", "blade", "bar"
    disc, square, triangle, blade, bar = (scores(one(kind, **options)) for kind in kinds)
    assert disc["roundness"] > 0.9 > 0.65 > square["roundness"] > triangle["roundness"] > blade["roundness"]
    assert blade["angularity"] > 0.7
    assert max(disc["angularity"], bar["angularity"]) < 0.1


@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_simplicity_falls_as_shapes_are_added(options):
    simplicity = [scores(several(count, **options))["simplicity"] for count in (0, 3, 12)]
    assert simplicity[0] == 1 > simplicity[1] > simplicity[2]


def test_the_circle_and_ellipse_are_those_that_were_drawn():
    image = draw([("disc", 0.25, 0.5, 0.2), ("blade", 0.7, 0.5, 0.25)])
    found = scores(image)
    assert [found[f"circle_{part}"] for part in ("x", "y", "radius")] == pytest.approx([0.25, 0.375, 0.15], abs=0.003)
    assert (found["ellipse_x"], found["ellipse_y"]) == pytest.approx((0.7, 0.375), abs=0.01)
    assert found["ellipse_slope_deg"] == pytest.approx(40, abs=1)
    assert found["regions"] == 3
    drawn = np.asarray(with_shapes(image, found, ["roundness", "angularity"]))
    for colour, centre in ((CIRCLE_COLOUR, 0.25), (ELLIPSE_COLOUR, 0.7)):
        columns = np.nonzero((drawn == Image.new("RGB", (1, 1), colour).getpixel((0, 0))).all(axis=2))[1]
        assert columns.mean() / drawn.shape[1] == pytest.approx(centre, abs=0.01)
    assert segments_image(WorkingPicture(image)).getpixel((240, 360)) == pytest.approx((200, 40, 40), abs=3)


def test_large_round_regions_win_and_specks_straight_edges_and_the_frame_do_not():
    assert scores(draw([("disc", 0.2, 0.2, 0.03), ("disc", 0.6, 0.5, 0.3)]))["circle_radius"] > 0.2
    assert scores(one("disc", 0.012))["roundness"] == 0
    halves = Image.new("RGB", (400, 400), "navy")
    ImageDraw.Draw(halves).polygon([(0, 150), (400, 260), (400, 400), (0, 400)], "gold")
    assert (scores(halves)["roundness"], scores(halves)["angularity"]) == (0, 0)
    assert scores(one("post"))["angularity"] == 0


def test_a_ball_of_several_colours_is_still_round():
    ball = Image.new("RGB", (400, 300), "white")
    for start, colour in enumerate(("red", "blue", "green", "black")):
        ImageDraw.Draw(ball).pieslice((100, 50, 300, 250), 90 * start, 90 * start + 90, colour)
    assert scores(ball)["roundness"] > 0.9


def test_a_blank_picture_has_defined_scores():
    found = scores(Image.new("RGB", (300, 200), "grey"))
    assert [found[name] for name in ("roundness", "angularity", "simplicity", "regions")] == [0, 0, 1, 1]


def test_regions_are_connected_and_numbered_without_gaps():
    pixels = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
    regions = WorkingPicture(Image.fromarray(pixels)).regions
    assert label(regions + 1, connectivity=1).max() == regions.max() + 1 == len(np.unique(regions)) > 10


def test_the_quick_median_and_cielab_agree_with_the_libraries():
    rgb = np.random.default_rng(0).integers(0, 256, (3, 20, 30), np.uint8)
    assert np.array_equal(segmentation._median(rgb), median_filter(rgb, (1, 3, 3), mode="nearest"))
    assert to_lab(rgb) == pytest.approx(rgb2lab(rgb, channel_axis=0), abs=0.02)


@given(st.floats(-500, 500), st.floats(2, 300), st.floats(0.3, 6))
def test_pratt_recovers_a_circle_from_any_arc(x, radius, arc):
    angles = np.linspace(0, arc, 40)
    points = np.c_[x + radius * np.cos(angles), 7 + radius * np.sin(angles)]
    assert pratt_circle(points) == pytest.approx((x, 7, radius), abs=1e-4)


@given(st.floats(1.2, 60), st.floats(1, 179))
def test_the_ellipse_fit_recovers_an_ellipse(ratio, slope_deg):
    angles = np.linspace(0, 6.2, 50)
    points = (5 * ratio * np.cos(angles) + 5j * np.sin(angles)) * np.exp(-1j * np.radians(slope_deg)) + (30 + 40j)
    found = least_squares_ellipse(np.c_[points.real, points.imag])
    assert found == pytest.approx((30, 40, 5 * ratio, 5, slope_deg), rel=1e-3)


def test_points_on_a_line_have_no_circle_and_no_ellipse():
    line = np.c_[np.arange(30.0), 2 * np.arange(30.0)]
    assert pratt_circle(line) is None
    assert least_squares_ellipse(line) is None


def test_photographs_spread_over_the_scales(data):
    folder = data / "oasis" / "pictures"
    found = [constructs.measure(load_working_picture(path)) for path in sorted(folder.glob("*.jpg"))[::28]]
    for name in ("roundness", "angularity", "simplicity"):
        low, high = np.percentile([values[name] for values in found], [20, 80])
        assert 0.05 < low < high - 0.08 < 0.85
    assert constructs.measure(load_working_picture(folder / "Moon 1.jpg"))["roundness"] > 0.9
