"""BIDS, out and back in."""

import csv
import gzip
import json
import shutil
import subprocess
import sysconfig

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.exports.bids import ON_REQUEST, export_bids, subject_labels
from analysis.exports.even_rows import even_rows
from analysis.readers.files import read_recordings
from analysis.readers.importing.importer import import_files
from tests.readers.tables import FIXATIONS, SAMPLES, as_text, contents, pro_lab_rows
from tracker.errors import FovealError
from tracker.participants.identity import read_register
from tracker.participants.private import PrivateAnswers, write_private
from tracker.plain_trials import plain_slides, slide_row, slide_tables
from tracker.session.info import DeviceInfo, SessionInfo
from tracker.session.reader import Session
from tracker.session.tables import TABLES, blank_rows, make_row, make_rows
from tracker.session.writer import whole_session
from tracker.study.new import create_study

START_US = 95_802_892_153
SECRETS = ("TPSP1-0123", "2031-05-06", "Nonbinary", "=1+1 wistful", "secret_study")


def add_session(study, participant, samples=50, start_us=START_US, sent=slice(None), **info):
    rng, gaze = np.random.default_rng(1), blank_rows("gaze", samples)
    gaze["time_us"] = start_us + 8333 * np.arange(samples)
    gaze["device_time_us"] = 5 + 8331 * np.arange(samples)
    for eye in ("left", "right"):
        for what, columns in (
            ("gaze", ["x_px", "y_px"]),
            ("pupil", ["pupil_mm"]),
            ("eye", ["eye_x_mm", "eye_y_mm", "eye_z_mm"]),
        ):
            valid = gaze[f"{eye}_{what}_valid"] = rng.random(samples) > 0.1
            for column in columns:
                gaze[f"{eye}_{column}"] = np.where(
                    valid, rng.uniform(2, 8 if what == "pupil" else 900, samples), np.nan
                )
    times = dict.fromkeys(("onset_us", "planned_onset_us", "baseline_onset_us"), start_us + 100_001)
    place = {
        "left_px": 10,
        "top_px": 20,
        "width_px": 800,
        "height_px": 600,
        "picture_width_px": 400,
        "picture_height_px": 300,
    }
    span = {"start_us": start_us, "end_us": start_us + 50_000}
    device = DeviceInfo(model="Spectrum", serial_number=SECRETS[0])
    fields = {"source": "tobii", "screen": study.manifest.screen, "started_utc": f"{SECRETS[1]}T10:00:00+00:00"} | info
    path = study.sessions_dir / f"{len(study.session_paths())}.h5"
    with whole_session(path, SessionInfo(participant=participant, device=device, **fields)) as store:
        store.append("gaze", gaze[sent])
        trial = {
            "picture": "=a.jpg",
            "task": "sam",
            "block": "sam",
            "viewing": 1,
            "completed": True,
            "offset_us": start_us + 300_002,
        }
        trials = make_row("trials", **trial, **times, **place)
        page = {"trial": 0, "block": "sam"} | slide_row("rating", start_us + 300_002, start_us + 400_000, "form")
        store.append("trials", trials)
        for name, columns in slide_tables(trials, [*plain_slides(trials), page]).items():
            store.append(name, make_rows(name, columns))
        store.append("responses", make_row("responses", slide=1, question="valence", answer="7.1", value=7.1))
        store.append("markers", make_row("markers", time_us=start_us + 100_500, code=17, label="cats"))
        store.append("validations", make_row("validations", kind="validation", left_accuracy_deg=0.5, **span))
    write_private(
        study,
        path,
        PrivateAnswers(
            participant=participant, demographics={"gender": SECRETS[2], "age": "93"}, other_emotions={0: SECRETS[3]}
        ),
    )
    return path


@pytest.fixture
def full(tmp_path, screen, write):
    study = create_study(tmp_path / SECRETS[4], screen=screen, title="Pictures")[0]
    add_session(study, "p01")
    add_session(study, "../x", simulated=True)
    add_session(study, "=1+1", samples=0, source="none")
    add_session(study, "p01", sitting=2, eyes="left")
    import_files(study, [write(SAMPLES, "plain.csv"), write(FIXATIONS), write(as_text(pro_lab_rows()), "lab.tsv")])
    return study


def all_text(folder):
    return "".join(
        (gzip.decompress(data) if path.suffix == ".gz" else data).decode() for path, data in contents(folder).items()
    )


def test_what_the_validator_misses(full, tmp_path, foveal):
    assert foveal("export", full.folder, "--bids", tmp_path / "bids").status == 0
    prefix = str(tmp_path / "bids/sub-p01/beh/sub-p01_task-sam_run-1_")

    def text(ending):
        with (gzip.open if ending.endswith(".gz") else open)(prefix + ending, "rt", encoding="utf-8") as file:
            return file.read()

    left, right = (json.loads(text(f"recording-eye{number}_physio.json")) for number in (1, 2))
    assert (left["PhysioType"], left["RecordedEye"], right["RecordedEye"]) == ("eyetrack", "left", "right")
    assert [left[name]["Units"] for name in left["Columns"][:4]] == ["us", "pixel", "pixel", "mm"]
    assert (left["AverageCalibrationError"], left["SamplingFrequency"]) == pytest.approx((0.5, 120), rel=1e-3)
    shown = json.loads(text("events.json"))["StimulusPresentation"]
    assert [shown[f"Screen{key}"] for key in ("Size", "Distance", "Resolution", "Origin")] == [
        [0.528, 0.297],
        0.65,
        [1920, 1080],
        ["top", "left"],
    ]
    lines = text("recording-eye1_physio.tsv.gz").splitlines()
    assert len(lines) == 50 and lines[0].startswith(f"{START_US}\t") and any("\tn/a\tn/a\t" in line for line in lines)
    event, marker = csv.DictReader(text("events.tsv").splitlines(), delimiter="\t")
    assert [event[key] for key in ("onset", "duration", "picture", "valence", "value")] == [
        "0.100001",
        "0.200001",
        "'=a.jpg",
        "7.1",
        "n/a",
    ]
    assert [marker[key] for key in ("onset", "event", "value", "label")] == ["0.1005", "marker", "17", "cats"]


def test_it_comes_back_the_same(full, tmp_path):
    export_bids(full, tmp_path / "bids")
    copy, _ = create_study(tmp_path / "copy")
    import_files(copy, [tmp_path / "bids"])

    def by_sitting(study):
        return {(each.info.participant, each.info.sitting): each for each in map(Session, study.session_paths())}

    before, after = by_sitting(full), by_sitting(copy)
    assert before.keys() == after.keys() and len(before) == 8
    for key, session in before.items():
        facts = [(each.info.kind, each.info.eyes, each.info.screen) for each in (session, after[key])]
        assert facts[0] == facts[1]
        for table in TABLES:
            for column in TABLES[table].dtype.names:
                np.testing.assert_array_equal(after[key].table(table)[column], session.table(table)[column])
    assert import_files(copy, [tmp_path / "bids"]).sessions == import_files(full, [tmp_path / "bids"]).sessions == []


def test_processes_write_the_same_files(full, tmp_path, request):
    export_bids(full, tmp_path / "one", ON_REQUEST)
    request.getfixturevalue("many_processes")
    export_bids(full, tmp_path / "many", ON_REQUEST)
    one, many = ({path.name: path.read_bytes() for path in (tmp_path / name).rglob("*.*")} for name in ("one", "many"))
    assert one == many


def test_personal_details_go_out_only_on_request(full, tmp_path):
    export_bids(full, tmp_path / "plain")
    assert [secret for secret in SECRETS if secret in all_text(tmp_path / "plain")] == []
    assert all(data[4:8] == bytes(4) for path, data in contents(tmp_path / "plain").items() if path.suffix == ".gz")
    export_bids(full, tmp_path / "all", ON_REQUEST)
    text = all_text(tmp_path / "all")
    assert [secret for secret in SECRETS if secret not in text] == []
    assert "\t'=1+1 wistful" in text and "Nonbinary\t89" in text


def test_a_pilots_answers_do_not_replace_a_real_participants(study, tmp_path):
    add_session(study, "p")
    pilot = add_session(study, "p", pilot=True)
    write_private(study, pilot, PrivateAnswers(participant="p", demographics={"gender": "Made up"}))
    export_bids(study, tmp_path / "bids", ["demographics"])
    people = pd.read_csv(tmp_path / "bids/participants.tsv", sep="\t")
    assert dict(zip(people["kind"], people["gender"], strict=True)) == {"real": SECRETS[2], "pilot": "Made up"}


def test_a_calendar_clock_does_not_give_the_date_away(study, tmp_path):
    add_session(study, "p", start_us=1_564_666_170_330_000)
    export_bids(study, tmp_path / "bids")
    assert "15646661" not in all_text(tmp_path / "bids")
    (recording,) = read_recordings(tmp_path / "bids")
    assert (recording.gaze["time_us"][1], recording.trials["onset_us"][0]) == (8333, 100_001)


def test_labels_are_legal_and_distinct():
    assert subject_labels(["p-1", "p1", "P_1", "../", "Zoë"]) == {
        "p1": "p1",
        "P_1": "P1x2",
        "p-1": "p1x3",
        "../": "x",
        "Zoë": "Zoe",
    }


def test_nothing_is_overwritten_and_a_failure_leaves_nothing(full, tmp_path):
    with pytest.raises(FovealError, match="not an empty folder"):
        export_bids(full, tmp_path)

    def progress(stage, done, total):
        if done == 3:
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        export_bids(full, tmp_path / "out/bids", progress=progress)
    assert [*tmp_path.glob("out/*"), *tmp_path.glob(".*")] == []


def test_a_rows_number_tells_its_time_across_gaps(study, tmp_path):
    sent = np.random.default_rng(0).random(7000) > 0.03
    sent[[0, -1]] = True
    sent[3000:3500] = False
    original = Session(add_session(study, "p", samples=7000, sent=sent, pupil_unit="arbitrary"))
    export_bids(study, tmp_path / "bids")
    (path,) = (tmp_path / "bids").rglob("*eye1_physio.tsv.gz")
    sidecar = json.loads(path.with_name(path.name.replace("tsv.gz", "json")).read_text())
    rows = pd.read_csv(path, sep="\t", names=sidecar["Columns"])
    np.testing.assert_allclose(rows.index / sidecar["SamplingFrequency"], (rows.timestamp - START_US) / 1e6, atol=1e-4)
    assert (rows.padded == ~sent).all() and rows.x_coordinate[~sent].isna().all()
    (recording,) = read_recordings(tmp_path / "bids")
    assert recording.gaze.tobytes() == original.gaze().tobytes()
    assert (sidecar["pupil_size"]["Units"], recording.pupil_unit) == ("arbitrary", "arbitrary")


@given(st.lists(st.tuples(st.integers(40, 400), st.floats(0, 3000)), min_size=1, max_size=30), st.floats(30, 1200))
def test_gaps_of_any_length_leave_no_growing_error(stretches, rate_hz):
    period_us = 1e6 / rate_hz
    steps = [[period_us] * count + [2 * period_us + 1000 * gap_ms] for count, gap_ms in stretches]
    time_us = np.cumsum(np.concatenate(steps)).round().astype(np.int64)
    rows = even_rows(time_us)
    assert (np.diff(rows.places) > 0).all()
    assert np.abs(rows.places * 1e6 / rows.rate_hz - (time_us - time_us[0])).max() < period_us


def test_a_datalad_data_set_is_read_through_its_links(study, tmp_path):
    add_session(study, "p")
    export_bids(study, tmp_path / "bids")
    store = tmp_path / "bids/.git/annex/objects"
    store.mkdir(parents=True)
    for number, path in enumerate(sorted((tmp_path / "bids/sub-p").rglob("*.gz"))):
        try:
            path.symlink_to(path.rename(store / f"MD5E-{number}.tsv.gz"))
        except OSError:
            pytest.skip("This account may not make links.")
    assert [recording.samples for recording in read_recordings(tmp_path / "bids")] == [50]
    (store / "MD5E-0.tsv.gz").unlink()
    with pytest.raises(FovealError, match="datalad get"):
        read_recordings(tmp_path / "bids")


def test_what_a_killed_export_of_the_first_release_left_is_not_published(study, tmp_path):
    add_session(study, "p")
    (tmp_path / "bids/.exporting-x").mkdir(parents=True)
    (tmp_path / "bids/.exporting-x/dates.json").write_text(SECRETS[1])
    export_bids(study, tmp_path / "bids")
    assert [path.name for path in (tmp_path / "bids").glob(".*")] == []


def test_two_people_under_one_id_are_two_subjects_and_come_back_as_two(study, tmp_path):
    for token in ("a" * 32, "b" * 32):
        add_session(study, "p01", person=token)
    export_bids(study, tmp_path / "bids")
    copy, _ = create_study(tmp_path / "copy")
    import_files(copy, [tmp_path / "bids"])
    assert len(list((tmp_path / "bids").glob("sub-*"))) == len(read_register(copy).people) == 2


@pytest.mark.parametrize(("origin", "x", "y"), [(["bottom", "left"], 10, 500), (["center", "center"], 410, 200)])
def test_another_tools_data_set_with_inherited_sidecars(tmp_path, write, origin, x, y):
    (tmp_path / "sub-1/beh").mkdir(parents=True)
    write("{}", "dataset_description.json")
    shown = {
        "ScreenOrigin": origin,
        "ScreenResolution": [800, 600],
        "ScreenSize": [0.4, 0.3],
        "ScreenDistance": 0.6,
    }
    write(json.dumps({"StimulusPresentation": shown}), "task-a_events.json")
    sidecar = {
        "Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"],
        "RecordedEye": "right",
        "StartTime": -1,
    }
    sidecar |= {"timestamp": {"Units": "ms"}, "x_coordinate": {"Units": "pixel"}, "pupil_size": {"Units": "a.u."}}
    write(json.dumps(sidecar), "task-a_physio.json")
    write("onset\tduration\tstim_file\n0.5\t2\timages/cat.jpg\n", "sub-1/beh/sub-1_task-a_events.tsv")
    path = write(
        gzip.compress(b"7000\t10\t100\t4\n7002\tn/a\tn/a\tn/a\n"), "sub-1/beh/sub-1_task-a_recording-eye1_physio.tsv.gz"
    )
    (recording,) = read_recordings(path)
    assert recording.gaze[["time_us", "right_x_px", "right_y_px", "right_pupil_valid"]][0].tolist() == (
        7_000_000,
        x,
        y,
        True,
    )
    assert recording.trials[["picture", "onset_us", "offset_us"]].tolist() == [(b"cat.jpg", 8_500_000, 10_500_000)]
    assert (recording.screen.width_mm, recording.pupil_unit) == (400, "arbitrary")


VALIDATOR = shutil.which("bids-validator-deno", path=sysconfig.get_path("scripts"))


@pytest.mark.skipif(VALIDATOR is None, reason="bids-validator-deno is not installed")
def test_the_validator_finds_no_error(full, tmp_path):
    export_bids(full, tmp_path / "bids", ON_REQUEST)
    result = subprocess.run([VALIDATOR, tmp_path / "bids", "--json"], capture_output=True, check=False)
    assert [issue for issue in json.loads(result.stdout)["issues"]["issues"] if issue["severity"] == "error"] == []
