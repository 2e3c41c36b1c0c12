import numpy as np
import pytest
from PIL import ExifTags, Image

from tracker.errors import FovealError
from tracker.study.pictures.files import find_pictures, load_picture, mean_luminance, picture_size


@pytest.mark.parametrize(
    ("name", "image", "colour"),
    [
        ("grey.png", Image.new("L", (8, 8), 100), (100, 100, 100)),
        ("deep.png", Image.fromarray(np.full((8, 8), 100 * 257, np.uint16)), (100, 100, 100)),
        ("cmyk.jpg", Image.new("CMYK", (8, 8), (0, 255, 255, 0)), (255, 0, 0)),
        ("clear.png", Image.new("RGBA", (8, 8), (255, 0, 0, 0)), (0, 0, 200)),
        ("half.png", Image.new("LA", (8, 8), (255, 128)), (128, 128, 228)),
        ("clear.gif", Image.new("RGBA", (8, 8), (255, 0, 0, 0)), (0, 0, 200)),
    ],
)
def test_every_mode_shows_its_right_colour(tmp_path, name, image, colour):
    image.save(tmp_path / name)
    assert load_picture(tmp_path / name, background="#0000c8").getpixel((4, 4)) == pytest.approx(colour, abs=2)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_exif_rotation_is_applied_also_when_shrinking(tmp_path, name):
    image, exif = Image.new("RGB", (800, 400)), Image.Exif()
    image.paste("white", (0, 0, 400, 400))
    exif[ExifTags.Base.Orientation] = 6  # The file's left is the picture's top.
    image.save(tmp_path / name, exif=exif)
    shown = load_picture(tmp_path / name, fit=(100, 100))
    assert (picture_size(tmp_path / name), shown.size) == ((400, 800), (50, 100))
    assert shown.getpixel((25, 10))[0] > 250 and shown.getpixel((25, 90))[0] < 5


def test_a_cut_off_picture_is_named(tmp_path):
    Image.effect_noise((200, 200), 50).save(tmp_path / "a.jpg")
    (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:2000])
    with pytest.raises(FovealError, match=r"a\.jpg cannot be read"):
        load_picture(tmp_path / "a.jpg")


def test_hidden_files_are_not_pictures(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("A.JPG", "._A.JPG", "notes.txt", "sub/b.png"):
        (tmp_path / name).touch()
    assert [path.name for path in find_pictures(tmp_path)] == ["A.JPG", "b.png"]


@pytest.mark.parametrize("size", [(40, 30), (2000, 1500)])
def test_mean_luminance_is_linear_and_counts_the_background(tmp_path, size):
    image = Image.new("RGBA", size, (0, 0, 0, 0))
    image.paste((0, 255, 0, 255), (0, 0, size[0] // 2, size[1]))
    image.save(tmp_path / "half.png")
    assert mean_luminance(tmp_path / "half.png") == pytest.approx(0.7152 / 2, abs=1e-4)
    assert mean_luminance(tmp_path / "half.png", "#808080") == pytest.approx((0.7152 + 0.2159) / 2, abs=1e-4)
