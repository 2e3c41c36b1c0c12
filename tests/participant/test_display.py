import json
import os
import subprocess
import sys
from itertools import count

import numpy as np
import pytest

from app.participant.stage import WindowStage, swap_time_us
from tests.needs import missing
from tests.participant.desk import ROOT, STRICT_MEMORY, x_server


def probe(tmp_path, renderer="raster", **variables):
    command = [sys.executable, "-m", "tests.participant.probe", tmp_path / "noise.png", renderer]
    paths = os.pathsep.join([os.environ["PYTHONPATH"], str(ROOT)])
    environment = os.environ | STRICT_MEMORY | variables | {"PYTHONPATH": paths}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    if "has no OpenGL" in result.stderr or "Qt needs the system library" in result.stderr:
        missing(f"OpenGL and Qt's libraries: {result.stderr.splitlines()[-1]}")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("scale", "renderer"), [(1, "auto"), (1.25, "raster"), (1.5, "raster"), (2, "raster"), (1.5, "opengl")]
)
def test_pictures_and_targets_land_on_their_device_pixels_at_any_display_scale(tmp_path, scale, renderer):
    with x_server("1366x768") as display:
        seen = probe(tmp_path, renderer, DISPLAY=display, QT_QPA_PLATFORM="xcb", QT_SCALE_FACTOR=str(scale))
    assert (seen["scale"], seen["monitor_px"], seen["wrong_pixels"]) == (scale, [1366, 768], 0)
    assert seen["target"] == pytest.approx([1229, 77], abs=0.5)
    assert not seen["vsync"]  # Xvfb claims 60 Hz, but its swaps wait for nothing.


def test_every_screen_appears_on_a_second_monitor_at_a_negative_origin(tmp_path):
    monitors = [
        {"name": "experimenter", "x": 0, "y": 0, "width": 1920, "height": 1080},
        {"name": "participant", "x": -1366, "y": -200, "width": 1366, "height": 768},
    ]
    config = tmp_path / "monitors.json"
    config.write_text(json.dumps({"screens": monitors}), encoding="utf-8")
    # Relative, since Qt splits this variable at a drive letter's colon.
    seen = probe(tmp_path, QT_QPA_PLATFORM=f"offscreen:configfile={config.name}")
    assert (seen["monitor"], seen["corners"]) == ("participant", [[-1366, -200]] * 3)


@pytest.mark.parametrize("refresh_hz", [59.94, 60, 75, 144])
def test_with_vertical_sync_a_change_falls_on_the_nearest_frame(refresh_hz):
    frame_us = 1e6 / refresh_hz
    deadlines_us = np.random.default_rng(0).integers(1e6, 3e9, 1000)
    swaps_us = np.array([swap_time_us(deadline, round(frame_us), vsync=True) for deadline in deadlines_us])
    assert np.abs(np.ceil(swaps_us / frame_us) * frame_us - deadlines_us).max() <= frame_us / 2 + 1


def test_without_vertical_sync_a_swap_starts_early_by_its_usual_cost():
    assert swap_time_us(100_000, 16_000, False, [3000, 2000, 90_000]) == 97_000
    assert swap_time_us(100_000, 16_000, False, [90_000]) == 92_000


def test_the_display_test_reports_what_it_measured(qapp, foveal):
    result = foveal("display-test", "--json")
    report = json.loads(result.out)
    assert (report["renderer"], report["vsync"], report["changes"]) == ("raster", False, 30)
    assert result.status == (report["worst_error_ms"] > 10)
    assert "There is no monitor 9. Choose from 1:" in foveal("display-test", "--monitor", 9).err


@pytest.mark.parametrize(("late_us", "passes"), [(0, True), (4_000, True), (30_000, False)])
def test_the_display_test_fails_on_one_late_change(qapp, foveal, monkeypatch, late_us, passes):
    """The stage gives scripted onsets, so that a busy computer does not decide the verdict."""
    changes = count()
    monkeypatch.setattr(WindowStage, "present", lambda *shown: (shown[2:] or [0])[0] + late_us * (next(changes) == 7))
    result = foveal("display-test", "--json")
    report = json.loads(result.out)
    assert (result.status == 0, report["passed"], report["worst_error_ms"]) == (passes, passes, late_us / 1000)
