import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.events import detect
from analysis.events.detect import DETECTORS, detect_events
from analysis.events.samples import combine_eyes
from tests.events.recordings import STOPS, during, gaze_rows, lose, of_type, scanpath
from tracker.errors import FovealError
from tracker.session.stamps import missing_rows, sampling_rate_hz
from tracker.session.tables import EYES

each_detector = pytest.mark.parametrize("detector", DETECTORS)


def steady(rate_hz, **options):
    return scanpath(rate_hz, [STOPS[0]], dwell_ms=4000, **options)


def eyes_apart(gaze):
    gaze["left_x_px"] -= 40
    gaze["right_x_px"] += 40
    return gaze


@each_detector
@pytest.mark.parametrize("rate_hz", [60, 600])
@pytest.mark.parametrize("gone_ms", [40, 400, 2500])
def test_one_eye_dropping_out_makes_no_saccade(screen, detector, rate_hz, gone_ms):
    gaze = eyes_apart(steady(rate_hz))
    events = detect_events(lose(gaze, during(gaze, 700, 700 + gone_ms), ["left"]), screen, detector)
    assert events.type.tolist() == ["fixation"]


def test_eyes_that_take_turns_make_no_saccade(screen):
    gaze = eyes_apart(steady(120))
    first_half = during(gaze, 0, 2000)
    gaze = lose(lose(gaze, first_half, ["left"]), ~first_half, ["right"])
    assert of_type(detect_events(gaze, screen), "saccade").empty


def test_a_brief_dropout_leaves_the_gaze_point_where_it_was():
    gaze = eyes_apart(steady(120, noise_px=0))
    x, _ = combine_eyes(lose(gaze, during(gaze, 700, 1100), ["right"]))
    np.testing.assert_allclose(x, 960, atol=0.01)


def test_an_uncalibrated_eye_is_ignored(screen):
    assert detect_events(eyes_apart(steady(60)), screen, eyes="left").x[0] == pytest.approx(920, abs=1)


@pytest.mark.parametrize(("depth_mm", "amplitude_deg"), [(500, 9.37), (800, 5.89), (np.nan, 7.23), (0.5, 7.23)])
def test_degrees_use_the_measured_distance(screen, depth_mm, amplitude_deg):
    gaze = scanpath(120, STOPS[:2])
    for eye in EYES:
        gaze[f"{eye}_eye_z_mm"], gaze[f"{eye}_eye_valid"] = depth_mm, not np.isnan(depth_mm)
    assert of_type(detect_events(gaze, screen), "saccade").amplitude_deg[0] == pytest.approx(amplitude_deg, abs=0.05)


@pytest.mark.parametrize("rate_hz", [250, 1200])
def test_saccade_measures(screen, rate_hz):
    saccades = of_type(detect_events(scanpath(rate_hz, noise_px=0.3), screen), "saccade")
    turn = (saccades.direction_deg - [0, 90, 211, 116.6] + 180) % 360 - 180
    np.testing.assert_allclose(turn, 0, atol=0.5)
    np.testing.assert_allclose(saccades.slope_deg[1:], [90, 31, 116.6], atol=0.5)
    np.testing.assert_allclose(saccades.duration_ms, 40, atol=8)
    # The path is a smoothstep, whose peak speed is one and a half times its mean.
    np.testing.assert_allclose(saccades.peak_velocity_deg_s, 1.5 * saccades.amplitude_deg / 0.04, rtol=0.05)


def test_dispersion_is_width_plus_height(screen):
    time_ms = np.arange(100) * 10.0
    gaze = gaze_rows(time_ms, np.linspace(955, 965, 100), np.linspace(537, 543, 100))
    assert detect_events(gaze, screen).dispersion_deg[0] == pytest.approx(16 / screen.px_per_degree, rel=0.01)


@pytest.mark.parametrize("rate_hz", [60, 500])
def test_an_oscillation_after_a_saccade_is_not_fixation(screen, rate_hz):
    gaze = scanpath(rate_hz, STOPS[:2], noise_px=0.5)
    after_ms = np.maximum(gaze["time_us"] / 1000 - 600, 0)
    for eye in EYES:
        gaze[f"{eye}_x_px"] -= 70 * np.sin(after_ms * 2 * np.pi / 45) * np.exp(-after_ms / 14)
    events = detect_events(gaze, screen)
    assert events.type.tolist() == ["fixation", "saccade", "pso", "fixation"]
    assert 615 <= events.start_ms[3] <= 670


@pytest.mark.parametrize("rate_hz", [30, 60, 250, 1200])
@pytest.mark.parametrize("noise_px", [0, 2, 15])
def test_a_jump_between_two_samples_parts_two_fixations(screen, rate_hz, noise_px):
    time_ms = np.arange(2 * rate_hz) * 1000 / rate_hz
    x, y = np.random.default_rng(4).normal(0, noise_px, (2, len(time_ms)))
    events = detect_events(gaze_rows(time_ms, x + np.where(time_ms < 1000, 800, 1100), y + 500), screen)
    assert [kind for kind in events.type if kind != "pso"] == ["fixation", "saccade", "fixation"]


@pytest.mark.parametrize("rate_hz", [30, 60, 300, 1200])
@pytest.mark.parametrize("noise_deg", [0, 0.05, 0.5, 1])
def test_noise_alone_is_one_fixation(screen, rate_hz, noise_deg):
    events = detect_events(steady(rate_hz, noise_px=noise_deg * screen.px_per_degree), screen)
    assert events.type.tolist() == ["fixation"]


@each_detector
@pytest.mark.parametrize("rate_hz", [60, 250, 1200])
@pytest.mark.parametrize("omitted", [False, True])
@pytest.mark.parametrize(("gap_ms", "fixations"), [(50, 1), (110, 2), (2000, 2)])
def test_only_short_gaps_are_bridged(screen, detector, rate_hz, omitted, gap_ms, fixations):
    gaze = steady(rate_hz)
    gap = during(gaze, 1000, 1000 + gap_ms)
    events = detect_events(gaze[~gap] if omitted else lose(gaze, gap), screen, detector)
    assert len(of_type(events, "fixation")) == fixations


@each_detector
@pytest.mark.parametrize(
    ("gap_ms", "how", "kind"),
    [(200, "invalid", "blink"), (1500, "invalid", "loss"), (200, "pupil seen", "loss"), (200, "omitted", "loss")],
)
def test_blinks_are_told_from_loss(screen, detector, gap_ms, how, kind):
    gaze = steady(120, pupil_mm=4)
    gap = during(gaze, 1000, 1000 + gap_ms)
    events = detect_events(
        gaze[~gap] if how == "omitted" else lose(gaze, gap, pupil=how == "invalid"), screen, detector
    )
    assert events.type.tolist() == ["fixation", kind, "fixation"]
    assert events.duration_ms[1] == pytest.approx(gap_ms, abs=20)


@pytest.mark.parametrize("rate_hz", [60, 500])
def test_the_lid_dragging_the_gaze_is_part_of_the_blink(screen, rate_hz):
    gaze = steady(rate_hz)
    for eye in EYES:
        gaze[f"{eye}_y_px"] += 250 * np.interp(gaze["time_us"] / 1000, [950, 1000, 1150, 1250], [0, 1, 1, 0]) ** 2
    events = detect_events(lose(gaze, during(gaze, 1000, 1150)), screen)
    assert events.type.tolist() == ["fixation", "blink", "fixation"]


def test_ivt_merges_close_fixations_and_discards_short_ones(screen):
    time_ms = np.arange(0, 2000, 2.0)
    x = np.full(len(time_ms), 960.0)
    x += np.interp(time_ms, [500, 502, 600], [0, 40, 0])  # Quickly away and slowly back: merged.
    x[time_ms >= 1000] += 200  # A stop of 60 ms, less the speed window: discarded.
    x[time_ms >= 1060] += 200
    fixations = of_type(detect_events(gaze_rows(time_ms, x, 540), screen, "I-VT"), "fixation")
    assert fixations[["start_ms", "end_ms"]].to_numpy().tolist() == [[10, 990], [1070, 1990]]


@pytest.mark.parametrize(("speed_deg_s", "kind"), [(28, "fixation"), (32, "saccade")])
def test_ivt_divides_at_30_degrees_a_second(screen, speed_deg_s, kind):
    time_ms = np.arange(0, 500, 4.0)
    gaze = gaze_rows(time_ms, *screen.deg_to_px(speed_deg_s * time_ms / 1000, 0 * time_ms))
    assert detect_events(gaze, screen, "ivt").type.tolist() == [kind]


@given(st.integers(0, 10_000))
def test_idt_agrees_with_the_algorithm_as_published(screen, seed):
    rng = np.random.default_rng(seed)
    path = np.cumsum(rng.normal(0, 0.04, (300, 2)) * np.where(rng.random((300, 1)) < 0.03, 30, 1), axis=0)
    expected, start = [], 0
    while start + 10 <= len(path):
        stop = start + 10
        if np.ptp(path[start:stop], axis=0).sum() > 1:
            start += 1
            continue
        while stop < len(path) and np.ptp(path[start : stop + 1], axis=0).sum() <= 1:
            stop += 1
        expected.append([10 * start, 10 * stop])
        start = stop + 1
    events = detect_events(gaze_rows(np.arange(300) * 10.0, *screen.deg_to_px(*path.T)), screen, "idt")
    assert of_type(events, "fixation")[["start_ms", "end_ms"]].to_numpy().tolist() == expected


@each_detector
@pytest.mark.parametrize("rate_hz", [60, 1200])
def test_blocks_leave_no_seam(screen, monkeypatch, detector, rate_hz):
    gaze = scanpath(rate_hz, STOPS * 6, dwell_ms=400, noise_px=3)
    gaze = np.delete(lose(gaze, during(gaze, 3900, 4100)), np.s_[::37])
    whole = detect_events(gaze, screen, detector)
    monkeypatch.setattr(detect, "BLOCK_ROWS", len(gaze) // 3)
    pd.testing.assert_frame_equal(detect_events(gaze, screen, detector), whole)


def test_rows_out_of_order_and_a_far_clock_change_nothing(screen):
    gaze = scanpath(120)
    moved = np.random.default_rng(5).permutation(gaze)
    moved["time_us"] += 1_800_000_000_000_000
    near, far = detect_events(gaze, screen), detect_events(moved, screen)
    np.testing.assert_allclose(far.start_ms - 1_800_000_000_000, near.start_ms, atol=1e-3)


@given(
    st.sampled_from(list(DETECTORS)),
    st.sampled_from([0.001, 0.8, 4, 17, 1000]),
    st.lists(
        st.tuples(st.sampled_from([0, 1, 1, 1, 1, 2, 50, 10**5]), st.floats(width=32) | st.floats(500, 520)),
        max_size=120,
    ),
)
def test_any_input_gives_ordered_finite_events(screen, detector, period_ms, rows):
    steps, x = np.array(rows).reshape(-1, 2).T
    events = detect_events(gaze_rows(np.cumsum(steps) * period_ms, x, 300), screen, detector)
    assert (events.end_ms > events.start_ms).all()
    assert (events.start_ms.to_numpy()[1:] >= events.end_ms.to_numpy()[:-1]).all()
    assert np.isfinite(of_type(events, "fixation")[["x", "y", "dispersion_deg"]].to_numpy()).all()


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_omitted_rows_do_not_change_the_rate(share):
    time_us = np.rint(np.arange(6000) * 1e6 / 60)[np.random.default_rng(6).random(6000) > share]
    assert sampling_rate_hz(time_us) == pytest.approx(60, rel=1e-3)


def test_a_late_stamp_is_not_a_missing_row():
    after, counts = missing_rows(np.array([0, 10, 26, 30, 40, 50, 80, 90.0]), 10)
    assert (after.tolist(), counts.tolist()) == ([5], [2])


def test_an_unknown_detector_is_refused_with_the_choices(screen):
    with pytest.raises(FovealError, match="default, ivt, idt"):
        detect_events(steady(60), screen, "best")


@pytest.mark.parametrize(("shift_deg", "fixations"), [(0, 1), (0.45, 12), (0.8, 12)])
def test_small_saccades_stand_out_from_a_fast_trackers_noise(screen, shift_deg, fixations):
    stops = [(960 + shift_deg * screen.px_per_degree * (stop % 2), 540) for stop in range(12)]
    gaze = scanpath(1000, stops, dwell_ms=350, noise_px=0.12 * screen.px_per_degree, saccade_ms=20)
    assert len(of_type(detect_events(gaze, screen), "fixation")) == fixations
