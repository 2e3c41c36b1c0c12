import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.study.screen import Screen, place_picture

SQUARE = Screen(width_px=1000, height_px=1000, width_mm=1000, height_mm=1000, distance_mm=500)


def test_known_angles():
    assert SQUARE.px_to_deg(1000, 500) == pytest.approx((45, 0))
    assert SQUARE.px_to_deg(500, 0) == pytest.approx((0, -45))
    assert SQUARE.px_to_deg(1000, 500, distance_mm=500 * np.sqrt(3)) == pytest.approx((30, 0))
    assert SQUARE.extent_deg(1000, 1000) == pytest.approx((90, 90))
    assert SQUARE.px_per_degree == pytest.approx(8.7275, abs=1e-4)


@given(st.floats(-500, 2500), st.floats(-500, 1500))
def test_degrees_convert_back(screen, x, y):
    assert screen.deg_to_px(*screen.px_to_deg(x, y)) == pytest.approx((x, y), abs=1e-6)


def test_a_picture_stands_at_its_own_size_or_at_an_angle(screen):
    assert place_picture(screen, 1024, 768)[:4] == (448, 156, 1024, 768)
    assert place_picture(SQUARE, 40, 20, width_deg=60)[2:4] == (577, 289)


@given(st.integers(1, 9000), st.integers(1, 9000))
def test_a_picture_is_never_cropped(screen, width, height):
    place = place_picture(screen, width, height)
    assert place.left_px >= 0 and place.left_px + place.width_px <= screen.width_px
    assert place.top_px >= 0 and place.top_px + place.height_px <= screen.height_px
    corner = place.left_px + place.width_px, place.top_px + place.height_px
    assert place.to_picture(*corner) == pytest.approx((width, height))
    assert place.to_screen(width, height) == pytest.approx(corner)


@pytest.mark.parametrize(("width_mm", "distance_mm"), [(528, 65), (52.8, 650), (300, 60), (528, 0.65), (24, 650)])
def test_centimetres_metres_and_inches_are_not_taken_for_millimetres(width_mm, distance_mm):
    with pytest.raises(ValueError, match="give both in millimetres"):
        Screen(width_px=1920, height_px=1080, width_mm=width_mm, height_mm=width_mm / 2, distance_mm=distance_mm)


@pytest.mark.parametrize(("width_mm", "distance_mm"), [(70, 350), (1190, 500), (3000, 700), (300, 3000)])
def test_a_phone_and_a_projector_are_screens(width_mm, distance_mm):
    screen = Screen(width_px=1920, height_px=1080, width_mm=width_mm, height_mm=width_mm / 2, distance_mm=distance_mm)
    assert screen.extent_deg(1920, 0)[0] == pytest.approx(2 * np.degrees(np.arctan(width_mm / 2 / distance_mm)))
