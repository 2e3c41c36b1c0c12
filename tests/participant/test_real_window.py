"""Whole sessions in a real window, worked by real key and mouse events."""

import time

import numpy as np
import pytest
from PIL import Image

from tests.devices.stand_in.hook import stand_in_environment
from tests.participant.desk import sit_down
from tests.protocol.bench import make_study
from tracker.participants.private import read_private
from tracker.session.reader import Session
from tracker.study.manifest import Picture
from tracker.study.pictures.files import load_picture
from tracker.study.screen import Screen

SCREEN = Screen(width_px=1366, height_px=768, width_mm=528, height_mm=297, distance_mm=650)


@pytest.mark.parametrize("tracker", ["simulated", "tobii"])
def test_a_combined_session_from_consent_to_thanks(tmp_path, tracker):
    timings = {"picture_s": 3, "mask_s": 0.2, "sam_picture_s": 0.3, "sam_lead_in_s": 0.2}
    calibration = {"settle_s": 0.3, "measure_s": 0.5, "attempts": 100}  # A busy computer may spoil some.
    study = make_study(tmp_path, 0, SCREEN, name="combined", calibration=calibration, **timings)
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (3, 400, 500, 3), np.uint8)):
        Image.fromarray(pixels).save(tmp_path / f"{number}.png")
        study.manifest.pictures.append(Picture(path=f"{number}.png"))
    study.save()
    device = stand_in_environment(rate_hz=120, display_mm=(528, 297))
    with sit_down(study.folder, "--participant", "P01", "--tracker", tracker, **device) as desk:
        desk.wait_for("consent")
        desk.click("agree")
        desk.wait_for("demographics")
        desk.do("type", "27")
        desk.keys("Tab", "1")
        desk.click("on")
        while desk.wait_for("positioning", "calibrate", "failed", "passed", "instructions") != "instructions":
            desk.keys("space")
        desk.do("keydown", "space")  # Held through the first picture.
        desk.wait_for("picture")
        time.sleep(0.3)
        shown = np.asarray(desk.screenshot())
        ((path, (left, top, width, height, *_)),) = desk.screen["pictures"]
        picture = np.asarray(load_picture(tmp_path / path))
        np.testing.assert_array_equal(shown[top : top + height, left : left + width], picture)
        assert shown.sum() == picture.sum()
        desk.wait_for("picture")
        desk.keys("x")
        desk.wait_for("break")
        desk.do("keyup", "space")
        desk.keys("Return")
        desk.wait_for("instructions")
        desk.click("on")
        desk.wait_for("rating")
        desk.drag("valence 5", "valence 8")
        for control in ("arousal 3", "dominance 9", "emotions awe", "liking 6", "emotions_other"):
            desk.click(control)
        desk.do("type", "wistful x")
        desk.click("reshow")
        desk.wait_for("reshow")
        time.sleep(0.45)
        desk.do("click", 1)
        desk.wait_for("rating")
        desk.keys("Escape")
        desk.wait_for("paused")
        desk.keys("space")
        desk.wait_for("rating")
        desk.click("on")
        desk.wait_for("rating")
        desk.keys("2", "7", "4", "1", "Return")
        desk.wait_for("debrief")
        desk.keys("space")
        status, output = desk.finish()
    assert (status, "Trials: 4 whole, 1 skipped" in output) == (0, True), output
    session = Session(*study.session_paths())
    assert (session.info.complete, session.info.kind) == (True, "real" if tracker == "tobii" else "simulated")
    assert session.table("validations")["passed"][-1]
    assert not (session.trials["lost_focus"] | session.trials["hidden"]).any()
    assert len(session.gaze(*session.trials[0][["onset_us", "offset_us"]].item())) > 300
    answers = session.frame("responses").pivot(index="trial", columns="question", values="answer").fillna("")
    assert answers[["valence", "arousal", "dominance", "liking", "emotions"]].values.tolist() == [
        ["8", "3", "9", "6", "awe|other"],
        ["2", "7", "4", "1", ""],
    ]
    ((_, private),) = read_private(study)
    assert [(row.trial, row.answer) for row in private.answers] == [(-1, "27"), (-1, "Woman"), (3, "wistful x")]


def test_a_killed_window_keeps_a_half_given_rating_and_the_session_resumes(tmp_path):
    study = make_study(tmp_path, 2, SCREEN, name="sam", sam_picture_s=0.3, sam_lead_in_s=0.1, demographics=[])
    flags = study.folder, "--participant", "P01", "--tracker", "mouse"
    with sit_down(*flags) as desk:
        desk.wait_for("consent")
        desk.do("mousemove", 40, 300, "key", "Right", "Return")
        desk.wait_for("instructions")
        desk.keys("space")
        desk.wait_for("rating")
        desk.keys("7", "Escape")
        desk.wait_for("paused")
        desk.process.kill()
        desk.finish()  # The recorder shares the pipe, so it has gone too when this returns.
    first = Session(*study.session_paths())
    assert (first.table("responses")["value"].tolist(), first.table("slides")["ended_by"][-1]) == ([7], b"")
    assert (first.live, first.info.complete, first.info.end_reason) == (False, False, "crash")
    gaze = first.gaze(*first.trials[0][["onset_us", "offset_us"]].item())
    assert set(gaze[["left_x_px", "left_y_px"]].tolist()) == {(40, 300)}
    with sit_down(*flags) as desk:
        desk.wait_for("consent")
        desk.keys("Right", "Return")
        desk.wait_for("instructions")
        desk.keys("space")
        desk.wait_for("rating")
        desk.process.terminate()
        desk.wait_for("debrief")
        assert desk.finish()[0] == 0
    second = Session(study.session_paths()[1])
    assert (second.trials["plan_index"].tolist(), second.info.end_reason) == ([1], "signal")
