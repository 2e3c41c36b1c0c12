"""Validation measures and positioning hints."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.calibration.quality import mean_quality, measure_target, precision
from tracker.devices.base import Head
from tracker.devices.positioning import head_hint
from tracker.session.tables import EYES, blank_rows


def gaze_at(screen, x_deg, y_deg):
    gaze = blank_rows("gaze", len(x_deg))
    gaze["time_us"] = np.arange(len(gaze)) * 10_000
    gaze["left_x_px"], gaze["left_y_px"] = screen.deg_to_px(x_deg, y_deg)
    gaze["left_gaze_valid"] = True
    return gaze


def test_known_answers(screen):
    gaze = gaze_at(screen, np.tile([1.5, 2.5], 60), np.zeros(120))
    (row,) = measure_target(gaze, (960, 540), screen, 100_000, 1_100_000, 100, attempt=3)
    measures = ["left_accuracy_deg", "left_rms_deg", "left_sd_deg", "left_bcea_deg2", "left_loss", "attempt"]
    assert row[measures].tolist() == pytest.approx((2, 1, 0.5, 0, 0, 3), abs=1e-4)
    assert row["right_loss"] == 1 and np.isnan(row["right_accuracy_deg"])


def test_loss_counts_invalid_rows_and_rows_that_never_came(screen):
    gaze = np.delete(gaze_at(screen, np.zeros(100), np.zeros(100)), slice(0, None, 10))
    assert measure_target(gaze, (960, 540), screen, 0, 1_000_000, 100)["left_loss"] == pytest.approx(0.1)
    gaze["left_gaze_valid"][:5], gaze["left_x_px"][:5], gaze["left_y_px"][5:10] = False, 0, np.nan
    (row,) = measure_target(gaze, (960, 540), screen, 0, 1_000_000, 100)
    assert (row["left_loss"], row["left_accuracy_deg"]) == pytest.approx((0.2, 0))


@pytest.mark.parametrize("count", [0, 1, 2])
def test_too_few_samples_give_missing_values_and_no_warning(screen, count):
    row = measure_target(gaze_at(screen, np.ones(count), np.ones(count)), (960, 540), screen, 0, 1_000_000, None)
    quality = mean_quality(row)
    assert np.isnan(quality["left_rms_deg"]) and np.isnan(quality["left_accuracy_deg"]) == (count == 0)


@given(st.integers(0, 1000), st.floats(0.01, 5), st.floats(-20, 20), st.floats(0, 6.3))
def test_precision_scales_with_the_scatter_and_ignores_place_and_turn(seed, scale, shift, turn):
    points = np.random.default_rng(seed).normal(size=(30, 2)) @ [1, 0.5j]
    moved = points * scale * np.exp(1j * turn) + shift
    expected = np.multiply(precision(points.real, points.imag), (scale, scale, scale**2))
    assert precision(moved.real, moved.imag) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("rate_hz", [120, 600])
def test_measures_match_etdqualitizer_on_real_recordings(data, screen, rate_hz, monkeypatch):
    etdq = pytest.importorskip("ETDQualitizer", reason="the etdqualitizer package is not installed")
    # The package takes its covariance's eigenvectors to be real, which the newest NumPy promises only from `eigh`.
    monkeypatch.setattr(np.linalg, "eig", np.linalg.eigh)
    table = pd.read_csv(data / "validation" / f"spectrum_{rate_hz}hz.tsv", sep="\t")
    their_screen = etdq.ScreenConfiguration(528, 297, 1920, 1080, 650)
    targets = table[table.target_id > 0].groupby("target_id")
    assert len(targets) == 9
    worst = 0.0
    for _, part in targets:
        gaze = blank_rows("gaze", len(part))
        gaze["time_us"] = (part.timestamp * 1000).round()
        for eye in EYES:
            gaze[f"{eye}_x_px"], gaze[f"{eye}_y_px"] = part[f"{eye}_x"] + 960, part[f"{eye}_y"] + 540
            gaze[f"{eye}_gaze_valid"] = part[f"{eye}_x"].notna()
        x, y = part.tar_x.iloc[0], part.tar_y.iloc[0]
        span_us = gaze["time_us"][0], gaze["time_us"][-1] + round(1e6 / rate_hz)
        (ours,) = measure_target(gaze, (x + 960, y + 540), screen, *span_us, rate_hz)
        for eye in EYES:
            x_px, y_px, time_ms = part[[f"{eye}_x", f"{eye}_y", "timestamp"]].to_numpy().T
            theirs = etdq.DataQuality(x_px, y_px, time_ms / 1000, "pixels", their_screen)
            expected = {
                "accuracy_deg": theirs.accuracy(*their_screen.pix_to_deg(x, y))[0],
                "rms_deg": theirs.precision_RMS_S2S()[0],
                "sd_deg": theirs.precision_STD()[0],
                "bcea_deg2": theirs.precision_BCEA()[0],
            }
            worst = max(worst, *(abs(ours[f"{eye}_{name}"] - value) for name, value in expected.items()))
            assert ours[f"{eye}_loss"] == pytest.approx(max(0, theirs.data_loss_from_expected(rate_hz)) / 100, abs=0.01)
    print(f"largest difference: {worst:.1e}")
    assert worst < 1e-6


@pytest.mark.parametrize(
    ("left", "right", "eyes", "hint"),
    [
        ((0.42, 0.5, 0.5), (0.58, 0.5, 0.5), "both", "good"),
        (None, None, "both", "no_eyes"),
        ((0.42, 0.5, 0.5), None, "both", "one_eye"),
        ((0.3, 0.5, 0.5), None, "left", "good"),
        ((0.42, 0.5, 0.5), None, "right", "no_eyes"),
        ((0.9, 0.5, 0.5), None, "both", "left"),
        ((0.1, 0.5, 0.5), (0.26, 0.5, 0.5), "both", "right"),
        ((0.42, 0.9, 0.7), (0.58, 0.9, 0.7), "both", "up"),
        ((0.42, 0.1, 0.5), (0.58, 0.1, 0.5), "both", "down"),
        ((0.42, 0.75, 0.9), (0.58, 0.75, 0.9), "both", "closer"),
        ((0.42, 0.5, 0.2), (0.58, 0.5, 0.2), "both", "back"),
    ],
)
def test_the_hint_names_the_most_useful_move(left, right, eyes, hint):
    assert head_hint(Head(left, right), eyes) == hint
