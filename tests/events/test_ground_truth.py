"""The simulated tracker knows what its observer did. It shares no code with the default detector's training."""

import numpy as np
import pandas as pd
import pytest

from analysis.events.detect import detect_events
from benchmarks.events_accuracy import agreement, conditions, foveal_spans, score
from tests.devices.driving import calibrate, simulator
from tests.events.recordings import of_type
from tracker.devices.base import Scene, SeenPicture
from tracker.study.screen import place_picture


def free_viewing(screen, **spec):
    tracker, clock = simulator(screen, seed=3, **spec)
    calibrate(tracker, sleep=clock.sleep)
    tracker.show(Scene("picture", clock(), pictures=(SeenPicture(None, place_picture(screen, 1024, 768)),)))
    tracker.drain()
    start_us = clock()
    clock.sleep(40)
    gaze = tracker.drain()["gaze"]
    truth = pd.DataFrame(tracker.true_events())
    truth = truth[truth.end_us > start_us]
    return gaze, truth.assign(start_ms=truth.start_us / 1000, end_ms=truth.end_us / 1000)


def matched(truth, found, kind):
    """For each true event, the found one whose middle is nearest."""
    truth, found = of_type(truth, kind), of_type(found, kind)
    true_ms, found_ms = ((events.start_ms + events.end_ms).to_numpy() / 2 for events in (truth, found))
    distance_ms = np.abs(true_ms[:, None] - found_ms)
    assert len(found) == pytest.approx(len(truth), rel=0.05, abs=1)
    assert np.sum(distance_ms.min(axis=1) > 80) <= max(1, 0.05 * len(truth))
    return truth, found.iloc[distance_ms.argmin(axis=1)].reset_index(drop=True)


@pytest.mark.parametrize(
    ("profile", "rate_hz"),
    [
        *(("standard", rate) for rate in (30, 60, 90, 120, 150, 250, 300, 600, 1200, 2000)),
        ("consumer", 60),
        ("research", 600),
        ("left-eye", 120),
    ],
)
def test_the_truth_is_recovered_at_every_rate(screen, profile, rate_hz):
    gaze, truth = free_viewing(screen, profile=profile, rate_hz=rate_hz)
    found = detect_events(gaze, screen)
    true, fixations = matched(truth, found, "fixation")
    assert abs((fixations.duration_ms - (true.end_ms - true.start_ms)).median()) < 25
    assert np.hypot(fixations.x - true.x_px, fixations.y - true.y_px).median() < 0.5 * screen.px_per_degree
    true, saccades = matched(truth, found, "saccade")
    assert (saccades.amplitude_deg / true.amplitude_deg).median() == pytest.approx(1, abs=0.05)
    matched(truth, found, "blink")


def test_agreement_is_scored_rightly():
    truth = np.repeat([1, 2, 1, 0], [4, 2, 4, 2])
    found = [("fixation", 0, 4), ("saccade", 4, 6), ("fixation", 6, 7)]
    np.testing.assert_allclose(agreement([truth], [found]), [10 / 19, 1, 0.5])


def test_agreement_with_human_coders_holds(data):
    floors = [(0.8, 0.86, 0.95), (0.69, 0.73, 0.88), (0.66, 0.7, 0.84), (0.87, 0.93), (0.85, 0.89), (0.82, 0.85)]
    floors.append((0.78, 0.8, 0.92))
    for (name, recordings), floor in zip(conditions(data).items(), floors, strict=True):
        scores, failures = score(recordings, foveal_spans)
        assert not failures
        assert (scores[~np.isnan(scores)] >= np.array(floor) - 0.01).all(), (name, scores)
