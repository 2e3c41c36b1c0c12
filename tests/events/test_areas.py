import numpy as np
import pytest
from PIL import Image, ImageDraw

from analysis.dataset.settings import Area
from analysis.gaze.area_import import merged, read_area_table, read_masks
from analysis.gaze.areas import contains
from tracker.errors import FovealError

SIZES = {"red_car.jpg": (400, 300), "red.jpg": (400, 300)}


def inside(areas, name):
    y, x = np.mgrid[:300, :400] + 0.5
    return np.any([contains(area, x, y) for area in areas if area.name == name], axis=0)


@pytest.mark.parametrize(
    "text",
    [
        "picture,area,left,top,width,height\nred.jpg,face,10.5,20,100,50\n",
        "My areas\n\nImage;AOI;X1;Y1;X2;Y2\nRED;face;10,5;20;110,5;70\n\n",
        "picture\tarea\tshape\tpoints\nred.jpg\tface\tRectangle\t(10.5, 20) (110.5, 70)\n",
    ],
)
def test_a_table_gives_the_same_area_however_it_is_saved(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    expected = Area(name="face", shape="rectangle", points=[(10.5, 20), (110.5, 70)])
    assert read_area_table(tmp_path / "a.csv", SIZES) == {"red.jpg": [expected]}


def test_a_row_with_no_picture_goes_onto_all_and_replaces_its_namesake(tmp_path):
    (tmp_path / "a.csv").write_text("picture,area,points\n,sky,0 0 400 0 200 100\n")
    old = [Area(name=name, shape="ellipse", points=[(0, 0), (9, 9)]) for name in ("sky", "sun")]
    areas = merged({"red.jpg": old}, read_area_table(tmp_path / "a.csv", SIZES))
    assert [(area.name, area.shape) for area in areas["red.jpg"]] == [("sun", "ellipse"), ("sky", "polygon")]
    assert len(areas["red_car.jpg"]) == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("blue.jpg,a,1,1,50,50", "line 2: 'blue.jpg' is no picture"),
        ("red.jpg,a,1,,50,50", "line 2 lacks a position"),
        ("red.jpg,a,900,500,50,50", "not the screen's"),
        ("red.jpg,a,0.1,0.1,0.5,0.5", "from 0 to 1"),
        ("red.jpg,a,10,10,0,50", "no width"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, row, message):
    (tmp_path / "a.csv").write_text(f"picture,area,left,top,width,height\n{row}\n")
    with pytest.raises(FovealError, match=message):
        read_area_table(tmp_path / "a.csv", SIZES)


@pytest.mark.parametrize(("suffix", "zoom"), [("png", 1), ("jpg", 1), ("png", 2)])
def test_a_mask_keeps_its_holes_and_separate_parts(tmp_path, suffix, zoom):
    mask = Image.new("L", (400, 300))
    draw = ImageDraw.Draw(mask)
    draw.ellipse((20, 20, 220, 220), 255)
    for hole in ((60, 100, 100, 140), (130, 100, 170, 140)):
        draw.ellipse(hole, 0)
    draw.rectangle((300, 200, 399, 299), 255)
    path = tmp_path / f"red_car_left wheel.{suffix}"
    mask.resize((400 * zoom, 300 * zoom), Image.Resampling.BILINEAR).save(path)
    areas = read_masks([path], SIZES)["red_car.jpg"]
    assert {area.name for area in areas} == {"left wheel"}
    assert (inside(areas, "left wheel") != (np.asarray(mask) > 0)).sum() < 40


def test_each_label_of_a_mask_is_an_area_named_after_its_folder(tmp_path):
    labels = np.zeros((300, 400), np.uint8)
    labels[:100, :100] = 1
    labels[:100, 100:300] = 2
    (tmp_path / "object").mkdir()
    Image.fromarray(labels).save(tmp_path / "object/red.png")
    areas = read_masks([tmp_path / "object/red.png"], SIZES)["red.jpg"]
    assert [inside(areas, f"object {label}").sum() for label in (1, 2)] == [10_000, 20_000]


@pytest.mark.parametrize(
    ("name", "pixels", "message"),
    [
        ("blue.png", np.full((300, 400), 255), "not named after a picture"),
        ("red.png", np.full((400, 400), 255), "must cover just its picture"),
        ("red.png", np.zeros((300, 400)), "black all over"),
        ("red.png", np.random.default_rng(0).integers(0, 255, (300, 400)), "looks like a photograph"),
    ],
)
def test_what_is_no_mask_is_named(tmp_path, name, pixels, message):
    Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / name)
    with pytest.raises(FovealError, match=message):
        read_masks([tmp_path / name], SIZES)
