"""Files that would give a wrong result if they were taken at their word."""

import json
import shlex

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.events.detect import detect_events
from analysis.readers.files import read_recordings
from analysis.readers.importing.importer import import_files
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from tests.readers.tables import FLAGS, SCREEN, as_text, sdk_dictionaries
from tracker.errors import FovealError

ARRIVALS = {
    "jitter": lambda ms, period, rng: ms + rng.exponential(0.4 * period, len(ms)),
    "windows clock": lambda ms, period, rng: np.ceil(ms / 15.625) * 15.625,
    "once a frame": lambda ms, period, rng: np.ceil(ms / 16.667) * 16.667,
    "bursts": lambda ms, period, rng: np.where(ms % 1000 < 150, ms // 1000 * 1000 + 150, ms),
}


def table(time_ms, **columns):
    rng = np.random.default_rng(0)
    columns = {"x": rng.uniform(100, 1800, len(time_ms)), "y": rng.uniform(100, 900, len(time_ms))} | columns
    rows = zip(np.round(time_ms, 3), *columns.values(), strict=True)
    return as_text([dict(zip(("time_ms", *columns), row, strict=True)) for row in rows], ",")


@pytest.mark.parametrize("arrival", ARRIVALS)
@settings(max_examples=8)
@given(rate_hz=st.sampled_from([60, 90, 120, 150, 300]), seed=st.integers(0, 1000), gap=st.sampled_from([0, 45]))
def test_stamps_on_arrival_give_the_true_rate_and_loss(arrival, rate_hz, seed, gap, tmp_path_factory):
    sampled_ms = np.delete(3 + np.arange(1500) * 1000 / rate_hz, slice(1000, 1000 + gap))
    stamps = np.maximum.accumulate(ARRIVALS[arrival](sampled_ms, 1000 / rate_hz, np.random.default_rng(seed)))
    path = tmp_path_factory.mktemp("arrival") / "gaze.csv"
    path.write_text(table(stamps))
    (recording,) = read_recordings(path)
    assert recording.rate_hz == pytest.approx(rate_hz, rel=0.005)
    assert recording.loss == pytest.approx(gap / 1500, abs=0.005)


def test_bursts_give_the_events_of_a_steady_stream(write, screen):
    rng = np.random.default_rng(1)
    sampled_ms = np.arange(1200) * 1000 / 120
    gaze = {axis: np.repeat(rng.uniform(200, 900, 30), 40) + rng.normal(0, 2, 1200) for axis in "xy"}
    found = []
    for stamps in (sampled_ms, ARRIVALS["bursts"](sampled_ms, 0, rng)):
        (recording,) = read_recordings(write(table(stamps, **gaze)))
        found.append(detect_events(recording.gaze, screen, "default", recording.eyes))
    assert found[1]["type"].tolist() == found[0]["type"].tolist()
    np.testing.assert_allclose(found[1]["start_ms"], found[0]["start_ms"], atol=3)


@pytest.mark.parametrize("own_stamps", [False, True])
@pytest.mark.parametrize("times", [3, 40])
def test_repeated_rows_count_once(own_stamps, times, write):
    polls = np.arange(120 * times)
    stamps = (polls / times if own_stamps else polls // times) * 1000 / 60
    (recording,) = read_recordings(write(table(stamps, x=100 + polls // times, y=polls * 0 + 7)))
    assert (recording.samples, round(recording.rate_hz), recording.loss) == (120, 60, 0)


def test_a_second_person_is_not_taken_for_a_restarting_clock(write):
    text = table(np.tile(np.arange(60) * 20, 2), picture=np.repeat(["a", "b", "a", "b"], 30))
    with pytest.raises(FovealError, match="runs backwards at line 62"):
        read_recordings(write(text))


def test_an_sdk_dump_with_its_own_time_column_is_asked_only_for_that(write):
    path = write(as_text([{"when": 10 * i, **dict(list(row.items())[2:])} for i, row in enumerate(sdk_dictionaries())]))
    with pytest.raises(NeedsAnswer, match=r"no column for time\."):
        read_recordings(path)
    (recording,) = read_recordings(path, SCREEN, ReadOptions({"time": "when"}))
    assert recording.gaze["left_x_px"][0] == 480


def test_unix_time_that_fits_two_units_is_asked_about(write):
    with pytest.raises(NeedsAnswer, match="--time-unit"):
        read_recordings(write(table(1.7e12 + 500 * np.arange(40)).replace("time_ms", "timestamp")))


@pytest.mark.parametrize(
    ("columns", "size", "doubt"),
    [
        ({"x": np.linspace(-900, 900, 60), "y": np.tile([-300, -100, 200], 20)}, {}, "outside the screen"),
        ({"x": np.linspace(3, 20, 60), "y": np.linspace(3, 15, 60)}, {}, "one corner"),
        ({}, {"width_mm": 297, "height_mm": 528}, "far from square"),
        ({"picture": np.arange(60)}, {}, "one sample"),
        ({"time_ms": 200 * np.arange(60)}, {}, "5 samples a second"),
    ],
)
def test_the_implausible_gets_a_question_and_no_session(columns, size, doubt, study, write):
    path = write(table(**{"time_ms": 10 * np.arange(60)} | columns))
    with pytest.raises(NeedsAnswer, match=f"{doubt}.*--as-is"):
        import_files(study, [path], SCREEN | size)
    assert not study.session_paths()
    assert len(import_files(study, [path], SCREEN | size, ReadOptions(as_is=True)).sessions) == 1


def test_the_awkward_files(data, foveal, study, monkeypatch):
    monkeypatch.chdir(data / "awkward")
    for name, case in json.loads((data / "awkward" / "expected.json").read_text()).items():
        right = case["right"]
        done = foveal(*shlex.split(case["command"].replace("STUDY", shlex.quote(str(study.folder))))[1:])
        if "outcome" in right:
            assert "'Look X [px]'" in done.err and "--column" in done.err
        elif "trial_ms" in right:
            trials = read_recordings(study.session_paths()[0])[0].trials
            assert ((trials["offset_us"] - trials["onset_us"]) / 1000).tolist() == right["trial_ms"]
        elif "first_px" in right:
            gaze = read_recordings(data / "awkward" / name, SCREEN)[0].gaze
            assert [gaze["left_x_px"][0], gaze["left_y_px"][0]] == right["first_px"]
        else:
            facts = json.loads(done.out)
            facts["distinct_samples"] = facts["samples"]
            for key in right.keys() - {"otherwise", "excluded"}:
                assert facts[key] == pytest.approx(right[key], rel=0.001), name
    assert foveal("import", study.folder, "slow_unix_ms.csv", *FLAGS).status


def test_a_command_asks_only_for_flags_that_it_has(foveal, study, write, tmp_path):
    path = write("picture,across,down,duration_ms\na,10,20,200\n")
    mapped = "--column", "x=across", "--column", "y=down"
    assert "1 fixation," in foveal("check", path, *mapped).out
    assert "no gaze samples" in foveal("events", path, *mapped, "--out", tmp_path / "events.csv").err
    assert "--participant" in foveal("import", study.folder, path, *mapped).err
    assert "--position-unit" in foveal("import", study.folder, path, *mapped, "--participant", "s1").err
