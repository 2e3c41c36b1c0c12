import json

import numpy as np
import pytest

from analysis.events.slides import session_events
from analysis.readers.files import read_recordings
from tests.protocol.bench import make_study
from tracker.session.reader import Session
from tracker.study.model.texts import Texts
from tracker.study.screen import Screen

QUICK = {"picture_s": 0.2, "mask_s": 0.1, "sam_picture_s": 0.2, "sam_lead_in_s": 0.1, "demographics": []}


@pytest.fixture
def study(tmp_path, qapp):
    """As `foveal new` leaves it: placeholder consent, and no screen."""
    study = make_study(tmp_path, 3, screen=None, name="combined", **QUICK)
    study.manifest.text = Texts()
    study.save()
    return study


@pytest.mark.parametrize(("tracker", "window"), [("none", True), ("mouse", False)])
def test_the_autopilot_runs_a_session_with_or_without_a_display(study, foveal, monkeypatch, tracker, window):
    monkeypatch.setattr("app.participant.record.has_display", lambda: window)
    flags = "--participant", "Zoë/1", "--tracker", tracker, "--trials", 2, "--autopilot", "--json"
    result = foveal("record", study.folder, *flags)
    assert result.status == 0, result.err
    session = Session(*study.session_paths())
    assert json.loads(result.out)["session"] == str(session.path)
    assert (session.info.participant, session.info.kind, session.info.complete) == ("Zoë/1", "simulated", True)
    assert session.trials["task"].tolist() == [b"free-viewing", b"sam"]
    assert session.gaze()["left_gaze_valid"].any() == (tracker == "mouse")
    assert session.info.details["display"]["renderer"] == ("raster" if window else "none")
    assert "is taken" in foveal("record", study.folder, *flags).err


def test_a_preview_stores_nothing(study, foveal):
    before = sorted(study.folder.rglob("*"))
    result = foveal("record", study.folder, "--preview", "--tracker", "none", "--trials", 1, "--autopilot")
    assert (result.status, result.out, sorted(study.folder.rglob("*"))) == (0, "Nothing was stored.\n", before)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tracker none", "Add --participant"),
        ("--participant P --tracker eyelink", "no tracker called 'eyelink'"),
        ("--participant P --tracker replay", "replay:FILE"),
        ("--participant P --tracker replay:absent.csv", "absent.csv"),
        ("--participant P --tracker none", "placeholder consent"),
        ("--participant P --tracker tobii --pilot", "degrees cannot be guessed"),
        ("--participant P --tracker tobii --autopilot", "No Tobii was found"),
        ("--participant P --tracker simulated --resume", "to resume"),
        ("--participant P --tracker simulated --rate 0", "cannot run at 0 Hz"),
        ("--participant P --tracker simulated --screen-px 0x0", "width_px"),
    ],
)
def test_what_cannot_be_recorded_gets_one_message_and_leaves_nothing(study, foveal, flags, message):
    result = foveal("record", study.folder, *flags.split())
    assert (result.status, study.session_paths()) == (1, [])
    assert message in result.err


def test_a_real_recording_is_replayed_sample_for_sample(tmp_path, qapp, foveal, data):
    folder = data / "coded" / "lund"
    screen = Screen(width_px=1024, height_px=768, width_mm=380, height_mm=300, distance_mm=670)
    study, path = make_study(tmp_path, 3, screen=screen, mask_s=0.5), sorted(folder.glob("*.csv"))[0]
    result = foveal("record", study.folder, "--participant", "R", "--tracker", f"replay:{path}", "--autopilot")
    assert result.status == 0, result.err
    session, original = Session(*study.session_paths()), read_recordings(path)[0].gaze
    stored = session.gaze()
    np.testing.assert_array_equal(np.diff(stored["time_us"]), np.diff(original["time_us"]))
    for column in ("left_x_px", "left_y_px", "left_gaze_valid"):
        np.testing.assert_array_equal(stored[column], original[column])
    assert (session.info.kind, session.info.end_reason, session.info.screen) == ("replay", "replay-ended", screen)
    assert len(session_events(session).fixations.query("slide == slide.min()")) > 8
