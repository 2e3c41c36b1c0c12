from functools import partial

import numpy as np
import pandas as pd
import pytest

from analysis.events import slides
from analysis.events.detect import DETECTORS
from analysis.events.pupil import clean_pupil
from analysis.events.slides import session_events, traced_events
from tests.events.recordings import PLACEMENT, STOPS, analyse, during, gaze_rows, lose, scanpath, write_session
from tracker.errors import FovealError
from tracker.participants.summary import trial_loss
from tracker.session.reader import Session
from tracker.session.tables import blank_rows
from tracker.study.screen import Placement

NO_GAZE = blank_rows("gaze")


@pytest.fixture
def analysed(screen, tmp_path):
    return partial(analyse, tmp_path, screen)


def traced(session, trial, detector="default"):
    rows = session.table("slides")
    rows = rows[rows["main"] & (rows["trial"] == trial)]
    return traced_events(session, rows, rows["onset_us"][0], detector)


def test_fixations_are_cut_to_the_trial_and_put_in_picture_pixels(analysed):
    found = analysed(scanpath(250), [(300, 1500)])
    fixations = found.fixations
    np.testing.assert_allclose(fixations[["x", "y"]], [(200, 150), (350, 150), (350, 50)], atol=1)
    assert fixations.early.tolist() == [True, False, False]
    assert fixations.cut.tolist() == [False, False, True]
    assert (fixations.start_ms[0], fixations.end_ms[2]) == (0, 1200)
    np.testing.assert_allclose(found.saccades.length_px, [150, 100], atol=1)
    np.testing.assert_allclose(found.saccades.start_ms, [260, 860], atol=8)
    assert found.trials[["fixation_count", "saccade_count"]].to_numpy().tolist() == [[3, 2]]


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("rate_hz", [30, 120, 1200])
def test_one_trial_gives_what_the_session_gives(screen, tmp_path, monkeypatch, detector, rate_hz):
    gaze = scanpath(rate_hz, STOPS * 12, dwell_ms=330, noise_px=4)
    gaze = gaze_rows(gaze["time_us"] / 1000, gaze["left_x_px"], gaze["left_y_px"], 4 + np.sin(gaze["time_us"] / 1e6))
    gaze["left_x_px"] += 30
    gaze = lose(lose(gaze, during(gaze, 3000, 9500), ["right"]), during(gaze, 13_000, 13_200))
    spans = [(start, start + 3000) for start in range(500, 17_000, 4000)]
    session = write_session(tmp_path / "s.h5", screen, np.delete(gaze, np.s_[5::41]), spans, steady_ms=500)
    monkeypatch.setattr(slides, "BLOCK_ROWS", 12 * rate_hz)
    whole = session_events(session, detector)
    for trial in range(len(spans)):
        one = traced(session, trial, detector)
        for name in ("fixations", "saccades", "quality"):
            table = getattr(whole, name)
            expected = table[table.slide == one.quality.slide[0]].reset_index(drop=True)
            pd.testing.assert_frame_equal(getattr(one, name), expected, atol=1e-3)
        np.testing.assert_allclose(one.pupil.sizes, whole.pupil.of_spans([trial]).sizes, atol=1e-3)


def test_traces_show_gaps_and_each_eye(screen, tmp_path):
    gaze = scanpath(100, pupil_mm=4)
    gaze = lose(gaze, during(gaze, 700, 800), ["left"])[~during(gaze, 1400, 1600)]
    one = traced(write_session(tmp_path / "s.h5", screen, gaze, [(600, 2000)]), 0)
    samples = one.samples.set_index("time_ms")
    assert (samples.index[0], samples.index[-1]) == (-500, 1890)
    assert samples.loc[150, ["x", "left_x", "right_x"]].isna().tolist() == [False, True, False]
    assert samples.x.loc[800:990].isna().all()
    assert one.events.query("type == 'loss'")[["start_ms", "end_ms"]].to_numpy().tolist() == [[800, 1000]]


def test_loss_counts_invalid_rows_and_silence(analysed):
    gaze = scanpath(100, dwell_ms=6000)
    gaze = lose(lose(gaze, during(gaze, 1000, 1200)), during(gaze, 1500, 1900), ["left"])
    gaze = gaze[~during(gaze, 5000, 15_000)]
    found = analysed(gaze, [(0, 2000), (4000, 16_000), (9000, 10_000), (14_000, 18_000), (29_000, 31_000)])
    np.testing.assert_allclose(found.trials.loss, [0.1, 10 / 12, 1, 0.25, 0.5])
    first = found.trials.iloc[0]
    assert (first.left_loss, first.right_loss, first.blink_count) == pytest.approx((0.3, 0.1, 1))
    assert found.sessions.loss[0] == pytest.approx(13.2 / 21)


def test_an_unsteady_rate_is_not_loss(analysed):
    gaze = scanpath(60, dwell_ms=6000)
    gaze["time_us"] += np.random.default_rng(0).uniform(-5000, 5000, len(gaze)).astype(int)
    assert analysed(gaze, [(1000, 29_000)]).trials.loss[0] < 0.002


def test_precision_is_that_of_the_noise_within_fixations(analysed, screen):
    trial = analysed(scanpath(600, noise_px=0.1 * screen.px_per_degree), [(0, 3000)]).trials.iloc[0]
    assert (trial.rms_deg, trial.sd_deg, trial.bcea_deg2) == pytest.approx((0.2, 0.1414, 0.0716), rel=0.08)


def pupil_trace(size_mm, rate_hz=120):
    time_ms = np.arange(6 * rate_hz) * 1000 / rate_hz
    noise = np.random.default_rng(0).normal(0, 0.003, len(time_ms))
    return gaze_rows(time_ms, 960, 540, size_mm(time_ms) + noise)


def dilation(time_ms):
    return np.interp(time_ms, [1200, 1800], [3.0, 3.5])


@pytest.mark.parametrize("rate_hz", [30, 120, 1200])
def test_the_baseline_is_subtracted_and_artefacts_are_removed(analysed, rate_hz):
    gaze = pupil_trace(dilation, rate_hz)
    for start_ms, end_ms, size_mm in [(2500, 2501, 6), (2960, 3190, 3.3), (4000, 4100, 12)]:
        for eye in ("left", "right"):
            gaze[f"{eye}_pupil_mm"][during(gaze, start_ms, end_ms)] = size_mm
    found = analysed(lose(gaze, during(gaze, 3000, 3150)), [(1000, 5000)], steady_ms=500)
    assert (found.trials.pupil_baseline_mm[0], found.trials.pupil_change_mm[0]) == pytest.approx((3, 0.5), abs=0.005)
    np.testing.assert_allclose(found.pupil.loc[0, 1050:].dropna(), 0.5, atol=0.01)


def test_long_pupil_gaps_stay_empty(analysed):
    gaze = pupil_trace(dilation)
    found = analysed(lose(gaze, during(gaze, 2000, 2100) | during(gaze, 3000, 3400)), [(1000, 5000)])
    empty = found.pupil.columns[found.pupil.loc[0].isna()]
    assert (empty.min(), empty.max()) == (1950, 2400)


@pytest.mark.parametrize(("frequency_hz", "gain"), [(0.5, 1), (4, 0.707), (15, 0)])
def test_the_pupil_is_low_passed_at_4_hz(frequency_hz, gain):
    gaze = pupil_trace(lambda time_ms: 4 + 0.1 * np.sin(2 * np.pi * frequency_hz * time_ms / 1000), 600)
    curve = clean_pupil(np.array([1_000_000]), np.array([5_000_000]), gaze, True).at(np.arange(50, 4001, 50))
    assert curve.std() * 2**0.5 / 0.1 == pytest.approx(gain, abs=0.02)


def test_there_is_no_baseline_without_a_steady_screen(analysed):
    trial = analysed(pupil_trace(dilation), [(1000, 5000)], source="tobii").trials.iloc[0]
    assert np.isnan([trial.pupil_baseline_mm, trial.pupil_change_mm]).all()
    assert trial.pupil_mm == pytest.approx(3.44, abs=0.01)


def test_an_imported_recording_has_a_baseline_before_the_picture(analysed):
    found = analysed(pupil_trace(dilation), [(1000, 5000)])
    assert found.trials.pupil_change_mm[0] == pytest.approx(0.5, abs=0.005)
    assert not any("baseline" in note for note in found.notes)


def test_with_nothing_recorded_before_the_picture_the_baseline_is_its_first_moments(analysed):
    gaze = pupil_trace(lambda time_ms: dilation(time_ms - 100))
    found = analysed(gaze[during(gaze, 1000, 5000)], [(1000, 5000)])
    assert found.trials.pupil_change_mm[0] == pytest.approx(0.5, abs=0.005)
    assert any("the first 200 ms" in note for note in found.notes)


@pytest.mark.parametrize(
    ("settings", "change_mm"),
    [
        ({"window_ms": (0, 150)}, 0),
        ({"pupil_response_ms": (200, 800)}, 0.25),
        ({"pupil_baseline_ms": (400, 600)}, 0.25),
    ],
)
def test_the_pupils_windows_are_settings(analysed, settings, change_mm):
    found = analysed(pupil_trace(dilation), [(1000, 5000)], settings, steady_ms=500)
    assert found.trials.pupil_change_mm[0] == pytest.approx(change_mm, abs=0.01)


def test_a_pupil_in_a_trackers_own_units_changes_in_percent(analysed):
    gaze = pupil_trace(lambda time_ms: 400 * dilation(time_ms))
    found = analysed(gaze, [(1000, 5000)], pupil_unit="arbitrary")
    assert (found.pupil_unit, found.pupil_column) == ("%", "pupil_change_percent")
    assert [found.trials.pupil_change_percent[0], found.pupil.loc[0, 2000]] == pytest.approx([16.67, 16.67], abs=0.02)
    assert found.trials[["pupil_change_mm", "pupil_baseline_mm", "pupil_mm"]].isna().all(axis=None)


def test_level_and_upright_saccades_differ_in_tilt(analysed):
    level = [(700, 540), (1200, 530), (700, 520), (1200, 530), (700, 540)]
    upright = [(960, 300), (970, 800), (980, 300), (970, 800), (960, 300)]
    saccades = analysed(scanpath(250, level + upright), [(0, 2900), (3000, 6000)]).saccades.groupby("trial")
    np.testing.assert_allclose(saccades.slope_deg.mean(), [90, 90], atol=1)
    np.testing.assert_allclose(saccades.tilt_deg.mean(), [1.1, 88.9], atol=0.3)


def test_imported_fixations_give_saccades_between_neighbours(tmp_path):
    rows = [(0, 10, 50, 200), (0, 40, 10, 300), (0, 500, 10, 100), (2, 5, 5, 250)]
    unplaced = Placement(np.nan, np.nan, np.nan, np.nan, 400, 300)
    found = analyse(tmp_path, None, NO_GAZE, [(0, 0)] * 3, placement=unplaced, fixations=rows)
    assert found.fixations.on_picture.tolist() == [True, True, False, True]
    assert not found.fixations[["early", "cut"]].to_numpy().any()
    np.testing.assert_allclose(found.saccades[["length_px", "slope_deg"]], [(50, 53.13), (460, 0)], atol=0.01)
    assert found.saccades.length_deg.isna().all()
    assert found.trials.fixation_count.tolist() == [3, 0, 1]
    assert found.trials.loss.isna().all()
    assert traced(Session(tmp_path / "sessions" / "s.h5"), 2).fixations.duration_ms.tolist() == [250]


def test_imported_fixations_have_degrees_where_the_screen_is_known(screen, tmp_path):
    rows = [(0, 200, 150, 200), (0, 350, 150, 200)]
    found = session_events(write_session(tmp_path / "s.h5", screen, NO_GAZE, [(0, 0)], 0, PLACEMENT, rows))
    assert found.saccades.amplitude_deg[0] == pytest.approx(7.23, abs=0.01)


def test_a_session_with_no_trials_gives_empty_tables(screen, tmp_path):
    found = session_events(write_session(tmp_path / "s.h5", screen, scanpath(60), []))
    assert found.fixations.empty and found.quality.empty


def test_what_cannot_be_analysed_is_named(tmp_path):
    session = write_session(tmp_path / "s.h5", None, scanpath(60), [(0, 1000)])
    with pytest.raises(FovealError, match=r"s\.h5 does not say how large the screen was"):
        session_events(session)


@pytest.mark.parametrize("rate_hz", [60, 250])
def test_the_experimenter_is_told_the_same_loss_as_the_analyst(screen, tmp_path, rate_hz):
    gaze = scanpath(rate_hz, STOPS * 6)
    gaze = lose(gaze, during(gaze, 1000, 1500))
    gaze = gaze[~during(gaze, 3500, 3750) & ~during(gaze, 6500, 10_500)]
    session = write_session(tmp_path / "s.h5", screen, gaze, [(500, 2500), (3000, 5500), (6000, 11_000)])
    np.testing.assert_allclose(trial_loss(session), [0.25, 0.1, 0.8], atol=0.01)
    np.testing.assert_allclose(trial_loss(session), session_events(session).quality["loss"], atol=1e-9)
