"""Markers from the design to the other end of the cable."""

import os

import numpy as np
import pandas as pd
import pytest

from tests.devices.lsl_listener import can_listen, listen_to
from tests.devices.trigger_boxes import PseudoBox
from tests.protocol.bench import Cue, make_study, sit
from tracker.devices.markers.ports import Marker, NoMarkers
from tracker.errors import FovealError
from tracker.protocol.marking import Marking
from tracker.session.reader import Session
from tracker.study.model.design import Design
from tracker.study.planning.marker_codes import MarkerCodes
from tracker.study.planning.plan import make_plan

QUICK = {"picture_s": 0.1, "mask_s": 0.05, "demographics": []}


class Port(NoMarkers):
    def __init__(self):
        self.sent = []

    def send(self, code, label, event_us):
        if not self.problem:
            self.sent.append(Marker(event_us, code, label))

    def take_sent(self):
        sent, self.sent = self.sent, []
        return sent


def marked(study, *cues, port=None):
    return sit(study, *cues, source="none", marking=Marking(port or Port(), MarkerCodes(study.manifest)))


def own_design(rows, conditions=(), **slide):
    slides = [{"name": "word", "elements": [{"kind": "text", "content": "{word}"}], "duration_s": 1, **slide}]
    table = {"rows": rows, "conditions": list(conditions)}
    block = {"kind": "trials", "name": "task", "table": "words", "slides": slides}
    return Design.model_validate({"visits": [{"blocks": [block]}], "tables": {"words": table}})


def test_each_valence_class_has_a_code_that_goes_out_with_its_pictures(tmp_path):
    study = make_study(tmp_path, 7, practice_trials=1)
    assert MarkerCodes(study.manifest).table == [
        (1, "free-viewing: picture, valence class=neutral"),
        (2, "free-viewing: picture, valence class=pleasant"),
        (3, "free-viewing: picture, valence class=unpleasant"),
        (4, "free-viewing practice: picture"),
    ]
    session = marked(study).session
    trials = session.frame("trials")
    by_class = trials["picture"].str[1].astype(int).mod(3).map({0: 3, 1: 1, 2: 2})
    markers = session.table("markers")
    assert markers["code"].tolist() == by_class.mask(trials["practice"], 4).tolist()
    assert markers["time_us"].tolist() == trials["onset_us"].tolist()


@pytest.mark.parametrize("name", ["sam", "combined", "pairs", "array", "dot-probe", "regulation", "recognition"])
def test_the_table_holds_every_code_of_every_participant(tmp_path, name):
    manifest = make_study(tmp_path, 15, name=name, practice_trials=1).manifest
    codes = MarkerCodes(manifest)
    assert len({row.code for row in codes.table}) == len({row.label for row in codes.table}) == len(codes.table)
    for number in range(1, 5):
        plan = make_plan(manifest, number, number=number)
        for trial in plan.trials:
            block = plan.block_of(trial)
            slides = codes.of_trial(block, trial.values, trial.practice)
            assert slides[block.main_index].onset in codes.table


def test_answers_have_codes_and_a_column_can_give_a_slide_its_own(tmp_path):
    rows = [{"word": "cat", "code": 1}, {"word": "dog", "code": 40}, {"word": "eel", "code": ""}]
    design = own_design(rows, marker="{code}", ends="key", duration_s=None, keys={"F": "no", "J": "yes"})
    study = make_study(tmp_path, design=design)
    labels = {code: label.removeprefix("task: word") for code, label in MarkerCodes(study.manifest).table}
    assert labels == {1: "", 2: "", 3: ", answer=no", 4: ", answer=yes", 40: ""}
    session = marked(study).session
    markers = session.frame("markers")
    responses = session.frame("responses")
    assert sorted(markers["code"][::2]) == [1, 2, 40]
    assert markers["code"][1::2].tolist() == responses["answer"].map({"no": 3, "yes": 4}).tolist()
    assert markers["time_us"][1::2].tolist() == responses["time_us"].tolist()


def test_too_many_conditions_are_refused_with_a_way_out(tmp_path):
    design = own_design([{"word": f"w{number}"} for number in range(255)], [{"name": "word"}])
    with pytest.raises(FovealError, match=r"need 255 marker codes.*`marker` of their own"):
        MarkerCodes(make_study(tmp_path, design=design).manifest)


def test_a_box_that_fails_pauses_the_session_until_it_is_back(tmp_path):
    port = Port()
    fails = Cue("stimulus", 0, 0.5, lambda _: setattr(port, "problem", "Check the cable."))
    returns = Cue("problem", 0, 9, lambda _: setattr(port, "problem", ""))
    run = marked(make_study(tmp_path, 3, demographics=[]), fails, returns, port=port)
    assert run.column("pauses", "reason") == ["markers"] and run.pages("problem")[0].warning == "Check the cable."
    assert run.column("markers", "time_us") == run.column("trials", "onset_us")
    assert run.column("trials", "completed") == [True] * 3


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="this system has no pseudo-terminals")
def test_a_trigger_box_gets_what_the_session_and_bids_say(tmp_path, foveal, monkeypatch):
    monkeypatch.setattr("app.participant.record.has_display", lambda: False)
    study = make_study(tmp_path / "study", **QUICK)
    box = PseudoBox(tmp_path)
    flags = "--participant", "p", "--tracker", "mouse", "--autopilot", "--markers", f"serial:{box.name}"
    assert "cannot be opened" in foveal("record", study.folder, *flags).err and not study.session_paths()
    box.plug_in()
    try:
        assert foveal("markers", flags[-2], flags[-1]).status == foveal("record", study.folder, *flags).status == 0
    finally:
        box.unplug()
    codes = Session(*study.session_paths()).table("markers")["code"].tolist()
    assert list(box.data.replace(b"\0", b"")) == [255, *codes] and sorted(codes) == [1, 1, 2, 2, 3, 3]
    assert foveal("export", study.folder, "--bids", tmp_path / "bids").status == 0
    events = pd.read_csv(next((tmp_path / "bids").rglob("sub-*_events.tsv")), sep="\t")
    assert events.query("event == 'marker'")["value"].tolist() == codes


def test_the_table_is_saved_but_never_over_another_file(tmp_path, foveal):
    study = make_study(tmp_path / "study")
    assert foveal("markers", study.folder, "--out", tmp_path / "codes.csv").status == 0
    assert list(pd.read_csv(tmp_path / "codes.csv").itertuples(index=False)) == MarkerCodes(study.manifest).table
    assert "did not write it" in foveal("markers", study.folder, "--out", study.folder / "p0.png").err


def test_an_lsl_inlet_gets_the_sessions_markers_and_gaze(tmp_path):
    if not can_listen():
        pytest.skip("LSL is tested only with pylsl, in a network namespace with nothing but loopback")
    study = make_study(tmp_path, **QUICK)
    flags = "--participant", "p", "--tracker", "mouse", "--autopilot", "--markers", "lsl", "--lsl-gaze"
    heard = listen_to("record", study.folder, *flags)
    assert heard["status"] == 0, heard["output"]
    session = Session(*study.session_paths())
    markers = heard["streams"]["Markers"]
    assert markers["values"] == [[str(code)] for code in session.table("markers")["code"]]
    assert markers["stamps_us"] == pytest.approx(session.trials["onset_us"], abs=1000)
    stream = heard["streams"]["Gaze"]
    stored = session.gaze()[-len(stream["values"]) :]
    np.testing.assert_array_equal(np.array(stream["values"])[:, 3], stored["right_x_px"])
    assert stream["stamps_us"] == pytest.approx(stored["time_us"], abs=1000)
    assert "<label>left_pupil_mm</label>" in stream["description"]
