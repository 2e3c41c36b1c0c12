"""Faults that users have met in other tools' event detection."""

import numpy as np
import pytest

from analysis.events.detect import DETECTORS, detect_events
from analysis.gaze.density import density_map
from analysis.readers.files import read_recordings
from tests.events.recordings import STOPS, analyse, during, gaze_rows, lose, of_type, scanpath
from tracker.session.stamps import sampling_rate_hz

each_detector = pytest.mark.parametrize("detector", DETECTORS)


def assert_finds_the_stops(events, tolerance_px=4):
    np.testing.assert_allclose(of_type(events, "fixation")[["x", "y"]], STOPS, atol=tolerance_px)


@each_detector
@pytest.mark.parametrize("rate_hz", [30, 60, 120, 250, 1200])
def test_defaults_work_at_each_rate(screen, detector, rate_hz):
    # An I-DT window opens in a saccade's tail, where the least noise can break it.
    events = detect_events(scanpath(rate_hz, noise_px=0 if detector == "idt" else 1), screen, detector)
    assert_finds_the_stops(events)
    saccades = of_type(events, "saccade")
    np.testing.assert_allclose((saccades.start_ms + saccades.end_ms) / 2, [580, 1180, 1780, 2380], atol=40)
    np.testing.assert_allclose(saccades.amplitude_deg, [7.23, 4.81, 14.03, 5.4], atol=0.2)


@each_detector
@pytest.mark.parametrize("rate_hz", [60, 300, 1200])
@pytest.mark.parametrize("pattern", ["random", "alternate"])
def test_losing_half_the_samples_invents_no_event(screen, detector, rate_hz, pattern):
    gaze = scanpath(rate_hz, [STOPS[0]], dwell_ms=5000, noise_px=2)
    lost = np.random.default_rng(1).random(len(gaze)) < 0.5 if pattern == "random" else np.arange(len(gaze)) % 2 == 0
    events = detect_events(lose(gaze, lost), screen, detector)
    fixations = of_type(events, "fixation")
    assert of_type(events, "saccade").empty
    assert fixations.duration_ms.sum() > 2500
    np.testing.assert_allclose(fixations[["x", "y"]], [STOPS[0]] * len(fixations), atol=4)


@each_detector
def test_a_lost_half_holds_no_event(screen, detector):
    gaze = scanpath(120)
    events = detect_events(lose(gaze, during(gaze, 1500, 3000)), screen, detector)
    assert events[events.end_ms > 1500].type.tolist() == ["loss"]


@each_detector
@pytest.mark.parametrize("rows", [0, 1, 2, 3, 600])
def test_losing_every_sample_gives_only_loss(screen, detector, rows):
    gaze = lose(scanpath(300), slice(None))[:rows]
    assert set(detect_events(gaze, screen, detector).type) <= {"loss"}


@pytest.mark.parametrize("rate_hz", [30, 60, 90, 120, 300, 600, 1200])
@pytest.mark.parametrize("stamps", ["fractional", "rounded", "uneven"])
def test_uneven_and_rounded_stamps_give_the_right_rate(screen, rate_hz, stamps):
    gaze = scanpath(rate_hz)
    if stamps == "rounded":
        gaze["time_us"] = gaze["time_us"].round(-3)
    if stamps == "uneven":
        gaze["time_us"] += (np.random.default_rng(2).uniform(-0.25, 0.25, len(gaze)) * 1e6 / rate_hz).astype(int)
    assert sampling_rate_hz(gaze["time_us"]) == pytest.approx(rate_hz, rel=0.005)
    events = detect_events(gaze, screen)
    assert_finds_the_stops(events)
    assert (events.duration_ms > 0).all()
    assert of_type(events, "loss").empty


@each_detector
def test_the_last_sample_counts_once_and_the_next_not_at_all(screen, detector):
    gaze = scanpath(100, noise_px=2)
    time_ms = gaze["time_us"] / 1000
    events = detect_events(gaze, screen, detector)
    assert (events.start_ms.to_numpy()[1:] >= events.end_ms.to_numpy()[:-1]).all()
    for fixation in of_type(events, "fixation").itertuples():
        inside = (time_ms >= fixation.start_ms) & (time_ms < fixation.end_ms)
        assert fixation.duration_ms == 10 * inside.sum()
        assert fixation.x == pytest.approx(gaze["left_x_px"][inside].mean(dtype=float), abs=1e-6)


@each_detector
@pytest.mark.parametrize("blink_ms", [0, 150])
def test_fixations_at_the_edges_are_kept(screen, detector, blink_ms):
    gaze = scanpath(250)
    events = detect_events(lose(gaze, ~during(gaze, blink_ms, 3000 - blink_ms)), screen, detector)
    assert np.isfinite(events[["start_ms", "end_ms"]].to_numpy()).all()
    assert_finds_the_stops(events)
    fixations = of_type(events, "fixation")
    assert fixations.start_ms.iloc[0] == pytest.approx(blink_ms, abs=15)
    assert fixations.end_ms.iloc[-1] == pytest.approx(3000 - blink_ms, abs=15)


def test_off_picture_fixations_are_counted_apart_and_not_moved(screen, tmp_path):
    gaze = scanpath(120, [(700.5, 400.5), (200, 400), (1000.5, 700.5)], noise_px=0)
    found = analyse(tmp_path, screen, gaze, [(0, 1800)])
    np.testing.assert_allclose(found.fixations[["x", "y"]], [(70.25, 80.25), (-180, 80), (220.25, 230.25)], atol=0.5)
    assert found.fixations.on_picture.tolist() == [True, False, True]
    assert found.trials.loss[0] == 0
    density = density_map(found.fixations.x, found.fixations.y, (400, 300), 5)
    assert density.sum() == pytest.approx(1)
    assert density[:, 0].sum() == pytest.approx(0, abs=1e-9)


def test_the_stamps_win_over_the_stated_rate(screen, tmp_path):
    found = analyse(tmp_path, screen, scanpath(200), [(0, 3000)], device={"rate_hz": 500})
    assert found.sessions.loc[0, "rate_hz"] == pytest.approx(200)
    assert found.sessions.loc[0, "loss"] == 0
    assert found.fixations.duration_ms.median() == pytest.approx(560, abs=20)


def test_the_lund_recording_published_as_500_hz_is_200_hz(data):
    (recording,) = read_recordings(data / "coded" / "lund" / "UL47_img_konijntjes.csv")
    assert sampling_rate_hz(recording.gaze["time_us"]) == pytest.approx(200, rel=0.005)


def test_rows_that_never_came_are_loss(screen, tmp_path):
    gaze = scanpath(600, dwell_ms=2000)
    sent = np.ones(len(gaze), bool)
    sent[np.random.default_rng(3).choice(np.arange(1, len(gaze) - 1), len(gaze) // 10, replace=False)] = False
    found = analyse(tmp_path, screen, gaze[sent], [(0, 10_000)])
    assert found.sessions.loc[0, "rate_hz"] == pytest.approx(600, rel=0.001)
    assert found.trials.loss[0] == pytest.approx(0.1, abs=1e-6)
    assert len(found.fixations) == len(STOPS)


def test_a_pupil_on_every_third_row_is_no_loss(screen, tmp_path):
    time_ms = np.arange(360) * 1000 / 120
    gaze = gaze_rows(time_ms, 960, 540, np.where(np.arange(360) % 3, np.nan, 4.0))
    trial = analyse(tmp_path, screen, gaze, [(500, 2500)]).trials.iloc[0]
    assert (trial.loss, trial.pupil_loss) == (0, 0)
    assert trial.pupil_mm == pytest.approx(4)
