"""The simulated observer against its own ground truth."""

import threading

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

from tests.devices.driving import NINE, calibrate, gather_gaze, simulator, step, until, validate
from tracker.devices.base import Scene, SeenPicture, TrackerSpec
from tracker.devices.positioning import head_hint
from tracker.devices.registry import make_tracker
from tracker.devices.simulated import tracker as simulated
from tracker.devices.simulated.ratings import simulated_rating
from tracker.devices.simulated.settings import EFFECTS, PROFILES, Faults
from tracker.errors import FovealError
from tracker.study.screen import place_picture


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    spot = Image.new("RGB", (1000, 800), "#777777")
    ImageDraw.Draw(spot).ellipse((700, 150, 850, 300), fill="red")
    made = {"spot": spot, **{name: Image.new("RGB", (1000, 800), name) for name in ("white", "black")}}
    for name, picture in made.items():
        picture.save(folder / f"{name}.png")
    return {name: folder / f"{name}.png" for name in [*made, "missing"]}


def picture_scene(tracker, screen, path, **norms):
    return Scene("picture", tracker.now_us(), pictures=(SeenPicture(path, place_picture(screen, 1000, 800), norms),))


def view(screen, path, seconds, norms=None, **spec):
    tracker, clock = simulator(screen, **spec)
    calibrate(tracker, sleep=clock.sleep)
    tracker.drain()
    tracker.show(scene := picture_scene(tracker, screen, path, **(norms or {})))
    clock.sleep(seconds)
    events = pd.DataFrame(tracker.true_events()).eval("duration_ms = (end_us - start_us) / 1000")
    return tracker.drain()["gaze"], events[events.start_us > scene.time_us].iloc[:-1]


def during(gaze, event):
    return gaze[(gaze["time_us"] >= event.start_us) & (gaze["time_us"] < event.end_us)]


@pytest.mark.parametrize("rate_hz", [30, 60, 250, 1200, 12_000])
def test_it_keeps_its_rate(screen, rate_hz):
    tracker, clock = simulator(screen, rate_hz=rate_hz)
    clock.sleep(2)
    time_us = tracker.drain()["gaze"]["time_us"]
    assert len(time_us) == 2 * rate_hz and np.diff(time_us) == pytest.approx(1e6 / rate_hz, abs=1)


@pytest.mark.parametrize("spec", [{"rate_hz": 0}, {"rate_hz": np.nan}, {"profile": "best"}, {"effects": ("magic",)}])
def test_bad_settings_are_refused_with_the_choices(screen, spec):
    with pytest.raises(FovealError, match="Choose"):
        simulator(screen, **spec)


def test_a_seed_fixes_the_samples_however_often_they_are_drained(screen, pictures):
    def record(seed, drains):
        tracker, clock = simulator(screen, seed=seed, profile="consumer")
        parts = []
        for path in (pictures["spot"], pictures["white"], None):
            tracker.show(picture_scene(tracker, screen, path, valence=8, arousal=7))
            for _ in range(drains):
                clock.sleep(3 / drains)
                parts.append(tracker.drain()["gaze"].tobytes())
        return b"".join(parts)

    assert record(1, 1) == record(1, 100) != record(2, 1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("profile", ["research", "standard", "consumer"])
def test_calibration_really_removes_the_offset(screen, profile, seed):
    tracker, clock = simulator(screen, profile=profile, seed=seed)
    rate_hz = PROFILES[profile].rate_hz
    assert validate(tracker, screen, rate_hz, clock.sleep)["left_accuracy_deg"] > 1.5
    assert calibrate(tracker, sleep=clock.sleep).status == "success"
    quality = validate(tracker, screen, rate_hz, clock.sleep)
    assert quality["left_accuracy_deg"] < 0.7 and quality["right_accuracy_deg"] < 0.7
    assert quality["left_rms_deg"] == pytest.approx(2 * PROFILES[profile].noise_deg, rel=0.3)


def test_looking_elsewhere_spoils_a_calibration_and_a_redo_mends_it(screen):
    tracker, clock = simulator(screen)
    calibrate(tracker, NINE[1:], clock.sleep, leave=False)
    assert step(tracker, "collect", NINE[0], clock.sleep).ok and step(tracker, "compute").ok
    assert validate(tracker, screen, 120, clock.sleep)["left_accuracy_deg"] > 2
    tracker.show(Scene("target", tracker.now_us(), NINE[0]))
    clock.sleep(0.3)
    for action in ("discard", "collect", "compute"):
        assert step(tracker, action, NINE[0], clock.sleep).ok
    assert validate(tracker, screen, 120, clock.sleep)["left_accuracy_deg"] < 0.7


def test_poor_tracking_fails_validation_and_one_eye_calibrates_alone(screen):
    tracker, clock = simulator(screen, profile="poor")
    calibrate(tracker, sleep=clock.sleep)
    quality = validate(tracker, screen, 60, clock.sleep)
    assert quality["left_accuracy_deg"] > 1 and quality["left_loss"] > 0.1
    tracker, clock = simulator(screen, profile="right-eye")
    assert calibrate(tracker, sleep=clock.sleep).status == "right-only"
    quality = validate(tracker, screen, 120, clock.sleep)
    assert quality["left_loss"] == 1 and quality["right_accuracy_deg"] < 0.7


def test_the_samples_show_the_true_events(screen, pictures):
    gaze, events = view(screen, pictures["white"], 60, profile="research", rate_hz=1200, seed=1)
    assert np.array_equal(events.start_us[1:], events.end_us[:-1])
    fixations, saccades, blinks = (events[events.type == kind] for kind in ("fixation", "saccade", "blink"))
    assert 200 < fixations.duration_ms.mean() < 330 and 3 < saccades.amplitude_deg.mean() < 7 and 2 < len(blinks) < 25
    errors_px = [np.nanmean(during(gaze, one)["left_x_px"]) - one.x_px for one in fixations.head(40).itertuples()]
    assert np.median(np.abs(errors_px)) < 0.3 * screen.px_per_degree
    assert all(during(gaze, blink)["left_gaze_valid"].mean() < 0.6 for blink in blinks.itertuples())

    slope, intercept = np.polyfit(saccades.amplitude_deg, saccades.duration_ms, 1)
    assert (slope, intercept) == pytest.approx((2.2, 21), rel=0.15)
    longest = saccades.loc[saccades.amplitude_deg.idxmax()]
    x_deg, y_deg = screen.px_to_deg(*(during(gaze, longest)[f"left_{axis}_px"][::4] for axis in "xy"))
    assert 350 < np.hypot(np.diff(x_deg), np.diff(y_deg)).max() * 300 < 750
    wobble = during(gaze, events.loc[longest.name + 1])
    assert 0.2 < np.hypot(np.ptp(wobble["left_x_px"]), np.ptp(wobble["left_y_px"])) / screen.px_per_degree < 1


def test_what_is_salient_draws_the_eyes(screen, pictures):
    def share_on_spot(name):
        events = view(screen, pictures[name], 60)[1].query("type == 'fixation'")
        x, y = place_picture(screen, 1000, 800).to_picture(events.x_px, events.y_px)
        assert x.between(0, 1000).all() and y.between(0, 800).all()
        return (np.hypot(x - 775, y - 225) < 100).mean()

    assert share_on_spot("spot") > 0.4 and share_on_spot("white") < 0.1 and share_on_spot("missing") < 0.1


@pytest.mark.parametrize("effects", [EFFECTS, *((effect,) for effect in EFFECTS), ()])
def test_each_effect_is_there_only_when_planted(screen, pictures, effects):
    def measures(name="white", **norms):
        gaze, events = view(screen, pictures[name], 200, norms, effects=effects, rate_hz=30)
        return np.array(
            [
                np.log(events.query("type == 'fixation'").duration_ms.mean()),
                np.log(events.query("type == 'saccade'").amplitude_deg.mean()),
                np.nanmedian(gaze["left_pupil_mm"]),
            ]
        )

    duration, length, pupil = measures(valence=8, arousal=8) - measures(valence=2, arousal=3)
    assert duration == pytest.approx(0.24 * ("fixation-duration" in effects), abs=0.06)
    assert length == pytest.approx(-0.28 * ("saccade-length" in effects), abs=0.09)
    assert pupil == pytest.approx(0.3 * ("pupil-arousal" in effects), abs=0.01)
    darker = measures("black")[2] - measures("white")[2]
    assert darker > 1 if "pupil-brightness" in effects else abs(darker) < 0.01


def test_the_participant_sits_too_far_back_until_shown(screen):
    tracker, clock = simulator(screen)
    gather_gaze(tracker, 30, clock.sleep)
    assert head_hint(tracker.head()) == "closer"
    tracker.show(Scene("positioning", tracker.now_us()))
    clock.sleep(3)
    gaze = tracker.drain()["gaze"]
    assert head_hint(tracker.head()) == "good" and np.nanmedian(gaze["left_eye_z_mm"][-30:]) == pytest.approx(
        650, abs=25
    )


def test_in_real_time_a_slow_picture_holds_nothing_up(screen, pictures, monkeypatch):
    decoded, look_at = threading.Event(), simulated.look_at
    monkeypatch.setattr(simulated, "look_at", lambda path: decoded.wait(60) and look_at(path))
    tracker = make_tracker(TrackerSpec("simulated", effects=("pupil-brightness",)), screen)
    tracker.connect()
    tracker.show(picture_scene(tracker, screen, pictures["black"]))
    at_first_mm = np.nanmean(gather_gaze(tracker)["left_pupil_mm"])
    decoded.set()
    until(lambda: bool((tracker.drain()["gaze"]["left_pupil_mm"] > at_first_mm + 0.4).any()))
    tracker.close()


def test_unplugged_it_stays_silent_until_connected_again(screen):
    tracker, clock = simulator(screen, faults=Faults(unplugged_s=((1, 2),), silent_s=((4, 4.5),)))
    clock.sleep(1.5)
    with pytest.raises(FovealError, match="unplugged"):
        tracker.connect()
    clock.sleep(1.5)
    tracker.connect()
    clock.sleep(2)
    seconds = tracker.drain()["gaze"]["device_time_us"] // 1_000_000
    assert np.bincount(seconds).tolist() == [120, 0, 0, 120, 60]


def test_calibration_faults(screen):
    tracker, clock = simulator(screen, faults=Faults(failed_calibrations=1, missed_collects=(13,)))
    assert calibrate(tracker, sleep=clock.sleep).status == "failed"
    points = calibrate(tracker, sleep=clock.sleep).points
    assert points[["target_x_px", "target_y_px"]].tolist() == NINE[:4] + NINE[5:]


def test_ratings_follow_the_norms():
    rng = np.random.default_rng(0)
    low, high, unknown = (
        pd.DataFrame([simulated_rating(norms, rng) for _ in range(300)])
        for norms in ({"valence": 2.5, "arousal": 7}, {"valence": 7, "arousal": 3}, {"valence": None})
    )
    assert [low.valence.mean(), high.valence.mean(), unknown.valence.mean()] == pytest.approx([2.5, 7, 5], abs=0.25)
    assert (low.arousal.mean(), high.arousal.mean()) == pytest.approx((7, 3), abs=0.25)
    assert low.fear.mean() > 0.2 > high.fear.mean() and high.contentment.mean() > 0.2 > low.contentment.mean()
    assert low.liking.min() == 1 and high.liking.max() == 7
    assert simulated_rating({}, rng)["valence"] in range(1, 10)
