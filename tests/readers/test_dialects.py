"""The ways in which other labs' files of one kind differ."""

import re

import h5py
import numpy as np
import pandas as pd
import pytest

from analysis.readers.files import read_recordings
from analysis.readers.importing.importer import import_files
from analysis.readers.recording.message_trials import common_messages
from analysis.readers.recording.messages import Message
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from tests.readers import trackers
from tests.readers.tables import SCREEN, as_text
from tests.readers.test_other_trackers import assert_is
from tests.readers.trackers import HEIGHT, WIDTH
from tracker.session.reader import Session

RUN = trackers.experiment(7)
REPORT = ["pygaze initiation report start", f"display resolution: {WIDTH}x{HEIGHT}", "display size in cm: 53.0x30.0"]


def assert_gaze(recording, run=RUN):
    assert recording.gaze["left_gaze_valid"].tolist() == run.valid.tolist()
    np.testing.assert_allclose(recording.gaze["left_x_px"][run.valid], run.x[run.valid], atol=0.01)
    np.testing.assert_allclose(recording.gaze["left_y_px"][run.valid], run.y[run.valid], atol=0.01)
    assert recording.rate_hz == pytest.approx(1000 / run.period_ms)


@pytest.mark.parametrize("lost", ["-1", "0.0001", "NaN", "9999", "100000000.0"])
def test_an_asc_file_may_write_any_number_for_lost_gaze(lost, write):
    assert_is(*read_recordings(write(trackers.asc(RUN).replace("\t   .", f"\t{lost}"))), RUN)


def test_an_asc_file_may_count_from_the_centre_and_upward(write):
    run = trackers.experiment(7)
    run.x, run.y = RUN.x - 960, 540 - RUN.y
    text = trackers.asc(run)
    assert_is(*read_recordings(write(text.replace("0 0 1919 1079", "-960 540 960 -540"))), RUN)
    assert_is(*read_recordings(write(text), options=ReadOptions(origin="centre-up")), RUN)


@pytest.mark.parametrize(("eyes", "stored"), [(("LEFT", "RIGHT"), "both"), (("RIGHT",), "left")])
def test_an_asc_file_may_hold_samples_alone(eyes, stored, write):
    lines = [line for line in trackers.asc(RUN, eyes).splitlines(True) if line[0].isdigit()]
    (recording,) = read_recordings(write("".join(lines)))
    assert_gaze(recording)
    assert (recording.eyes, len(recording.trials)) == (stored, 0)


def test_a_picture_loaded_with_no_place_is_in_the_middle(write):
    (recording,) = read_recordings(write(trackers.asc(RUN, before=lambda _: [(0, "!V IMGLOAD CENTER a.jpg")])))
    assert recording.showings[0].placement == {"centre_x": 960, "centre_y": 540}


@pytest.mark.parametrize("form", ["table", "cut table", "tags"])
def test_a_gazepoint_log_has_zeros_between_its_messages(form, write):
    said = dict(enumerate(REPORT)) | {10: "START_TRIAL", 30: "STOP_TRIAL"}
    rows = [
        {"TIME": time / 1000, "TIME_TICK": time, "BPOGX": x / WIDTH, "BPOGY": y / HEIGHT, "BPOGV": int(valid)}
        | {"USER": said.get(at, 0)}
        for at, (time, _, x, y, _, valid) in enumerate(RUN.rows())
    ]
    tags = ["<REC " + "".join(f'{name}="{value}" ' for name, value in row.items()) + "/>\r\n" for row in rows]
    texts = {"table": as_text(rows), "cut table": as_text(rows) + "99", "tags": '<ACK ID="X" />\r\n' + "".join(tags)}
    (recording,) = read_recordings(write(texts[form]))
    assert_gaze(recording)
    assert [message.text for message in recording.messages] == ["START_TRIAL", "STOP_TRIAL"]
    assert recording.geometry == {"width_px": WIDTH, "height_px": HEIGHT, "width_mm": 530, "height_mm": 300}
    assert recording.trials[["onset_us", "offset_us"]].tolist() == [tuple(1000 * RUN.time_ms[[10, 30]])]


def test_an_old_pygaze_log_starts_again_in_each_trial_and_lists_its_events_last(write):
    lines = ["Recording date:\t2015/01/01", f"Recording resolution\t{WIDTH} x {HEIGHT}", "", *REPORT]
    for trial in RUN.trials:
        start, end = RUN.span_ms(trial)
        eyes = "\t".join(f"GazePointX{eye}\tGazePointY{eye}\tValidity{eye}" for eye in ("Left", "Right"))
        lines.append(f"TimeStamp\t{eyes}\tGazePointX\tGazePointY\tEvent")
        for time, _, x, y, _, valid in RUN.rows(trial):
            lines.append(f"{time - start}.0\t" + (f"{x}\t{y}\t0\t" if valid else "-1.0\t-1.0\t4\t") * 2 + "0.5\t0.5\t")
        said = {0: "start_trial", 1: f"var image {RUN.pictures[trial]}", end - start: "stop_trial"}
        lines += [f"{time}.0" + "\t" * 9 + text for time, text in said.items()]
    (recording,) = read_recordings(write("\n".join(lines) + "\n"))
    assert_gaze(recording)
    assert [name.decode() for name in recording.trials["picture"]] == RUN.pictures
    lengths_ms = [np.ptp(RUN.span_ms(trial)) for trial in RUN.trials]
    assert (recording.trials["planned_duration_us"] / 1000).tolist() == lengths_ms


def test_e_prime_has_a_finer_clock_and_other_names_for_the_pupil(write):
    table = pd.read_csv(write(trackers.eprime(RUN)), sep="\t").drop(columns="TETTime")
    table = table.assign(RTTimeMicro=table["RTTime"] * 1000, RTTime=table["RTTime"] - 1)
    table = table.rename(columns=lambda name: re.sub(r"DiameterPupil(\w+)", r"\1PupilDiameter", name))
    assert_is(*read_recordings(write(table.to_csv(sep="\t", index=False)), SCREEN), RUN)


def test_a_fixation_report_may_give_ends_and_call_its_pictures_anything(study, write):
    rows = [
        {"RECORDING_SESSION_LABEL": "s1", "TRIAL_LABEL": f"Trial: {at // 2 + 1}", "item": f"scene{at // 2}"}
        | {"CURRENT_FIX_START": 300 * (at % 2), "CURRENT_FIX_END": 300 * (at % 2) + 200 + at}
        | {"CURRENT_FIX_X": "892,10", "CURRENT_FIX_Y": "564,20"}
        for at in range(4)
    ]
    path = write(as_text(rows))
    assert read_recordings(path)[0].tables["fixations"]["duration_ms"].tolist() == [200, 201, 202, 203]
    with pytest.raises(NeedsAnswer, match="--picture-variable"):
        import_files(study, [path])
    (session,) = import_files(study, [path], options=ReadOptions(picture_variable="item")).sessions
    assert Session(session).trials["picture"].tolist() == [b"scene0", b"scene1"]


@pytest.mark.parametrize(("stem", "participant"), [("ab_7_faces_2025-03-01_10h15.02.113", "ab_7"), ("p2", "p2")])
def test_a_builder_files_session_is_no_participant_and_its_validation_no_trial(stem, participant, tmp_path):
    path = trackers.iohub(RUN, tmp_path / f"{stem}.hdf5")
    texts = np.array([b"BEGIN_SEQUENCE 9", b"SYNCTIME 0 0.1,0.1", b"DONE_SEQUENCE 9", b"hello"])
    with h5py.File(path, "a") as file:
        group = file["data_collection"]
        group["session_meta_data"] = trackers.structured({"session_id": 1, "code": b"001", "user_variables": b"{}"})
        group["experiment_meta_data"] = trackers.structured({"code": b"faces"})
        del group["events/experiment/MessageEvent"]
        times = RUN.time_ms[5:9] / 1000
        group["events/experiment/MessageEvent"] = trackers.structured({"session_id": 1, "time": times, "text": texts})
    (recording,) = read_recordings(path, SCREEN)
    assert_is(recording, RUN)
    assert recording.participant == participant
    assert [message.text for message in recording.messages] == ["hello"]


def test_a_sample_report_may_have_several_messages_in_a_cell(write):
    text = trackers.sample_report(RUN).replace(f"\t.\t{RUN.pictures[0]}", f"\tready;SYNCTIME\t{RUN.pictures[0]}", 1)
    assert [message.text for message in read_recordings(write(text))[0].messages] == ["ready", "SYNCTIME"]


def test_what_holds_for_many_files_is_said_once(study, write):
    paths = [write(trackers.gazepoint(trackers.experiment(seed)), f"p{seed}.csv") for seed in range(3)]
    (note,) = [note for note in import_files(study, paths).notes if "starts again" in note]
    assert "p0.csv" in note
    assert note.endswith("Likewise for 2 more files.")


def test_messages_are_offered_by_the_words_that_tell_them_apart():
    texts = [f"photo {edge} {name}.jpg" for name in "ab" for edge in ("on", "off")]
    texts += ["show dog", "show cat", "start_a.jpg", "start_b.jpg", "!V TRIAL_VAR a 1"]
    offered = common_messages([Message(0, text) for text in texts])
    assert offered == ["photo on", "photo off", "show", "start_"]


def test_stamps_that_only_jitter_are_kept(write):
    time_ms = np.round(np.arange(600) * 1000 / 60 + np.random.default_rng(0).normal(0, 2, 600), 3)
    (recording,) = read_recordings(write(as_text([{"time_ms": time, "x": time, "y": 5} for time in time_ms])))
    assert recording.gaze["time_us"].tolist() == np.rint(time_ms * 1000).tolist()
    assert (round(recording.rate_hz), recording.loss, recording.notes) == (60, 0, [])
