"""Tobii's formats, with known answers."""

import json

import numpy as np
import pytest

from analysis.readers.files import read_recordings
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from analysis.readers.tables import sources
from tests.readers.tables import SCREEN, as_text, pro_lab_rows, sdk_dictionaries, without
from tracker.study.screen import Placement

REAL = [
    "prolab_decimal_comma.tsv",
    "prolab_microseconds_mm.tsv",
    "studio_old.tsv",
    "studio3.tsv",
    "sdk_semicolons.csv",
    "titta.tsv",
]


@pytest.mark.parametrize("name", REAL)
def test_real_exports_give_their_counts_and_rates(data, foveal, name):
    expected = json.loads((data / "exports/expected.json").read_text(encoding="utf-8"))[name]
    facts = json.loads(foveal("check", data / "exports" / name, "--json").out)
    assert facts["samples"] == expected["samples"]
    assert facts["rate_hz"] == pytest.approx(expected["rate_hz"], abs=0.15)


def test_real_studio_export_gives_its_picture_and_loses_its_sentinels(data):
    (recording,) = read_recordings(data / "exports/studio_old.tsv")
    (trial,) = recording.trials
    assert (trial["picture"], trial["onset_us"], trial["offset_us"]) == (b"SMI Label.bmp", 19_679_000, 24_618_000)
    assert Placement.of_trial(trial)[:4] == (465, 369, 351, 287)
    assert np.isnan(recording.gaze["left_x_px"]).sum() == np.isnan(recording.gaze["left_pupil_mm"]).sum() == 24
    assert np.nanmin(recording.gaze["right_x_px"]) > 0


def test_real_files_give_what_they_know_of_the_screen(data):
    (studio,) = read_recordings(data / "exports/studio3.tsv")
    assert studio.screen.model_dump() == pytest.approx(SCREEN | {"width_mm": 527, "distance_mm": 611}, abs=1)
    (titta,) = read_recordings(data / "exports/titta.tsv", SCREEN)
    assert titta.trials[["picture", "onset_us", "offset_us"]].tolist() == [
        (b"beer_positioning.jpg", 95820955537, 95850955300)
    ]


def test_a_metrics_export_is_told_which_export_to_make(data, foveal):
    result = foveal("check", data / "exports/prolab_metrics_no_gaze.tsv")
    assert result.status == 1 and "metrics export" in result.err and "Data export" in result.err


@pytest.mark.parametrize("left_out", [(), ("Sensor",), ("Sensor", "Validity")])
def test_pro_lab_events_and_mouse_rows_are_not_samples(write, left_out):
    (recording,) = read_recordings(write(as_text(without(pro_lab_rows(), *left_out))))
    gaze = recording.gaze
    assert gaze["time_us"].tolist() == list(range(0, 1_000_000, 10_000))
    assert np.flatnonzero(~gaze["left_gaze_valid"]).tolist() == [30]
    assert np.isnan(gaze["left_x_px"][30]) and gaze["right_x_px"][30] == 630 and gaze["right_pupil_mm"][0] == 3.25
    (trial,) = recording.trials
    assert (trial["picture"], trial["onset_us"], trial["offset_us"]) == (b"cat.png", 205_000, 605_000)
    assert Placement.of_trial(trial) == (240, 0, 1440, 1080, 800, 600)


def test_without_events_trials_follow_the_name_in_each_row(write):
    rows = [row for row in without(pro_lab_rows(), "Event") if row.get("Sensor")]
    trials = read_recordings(write(as_text(rows)))[0].trials
    assert trials[["picture", "onset_us", "offset_us"]].tolist()[-1] == (b"cat.png", 210_000, 610_000)


def test_a_picture_still_up_when_the_file_ends_is_not_completed(write):
    (trial,) = read_recordings(write(as_text(pro_lab_rows()[:50])))[0].trials
    assert not trial["completed"] and trial["offset_us"] == 450_000


def test_several_participants_each_start_their_own_clock(write):
    rows = pro_lab_rows("Ann") + pro_lab_rows("Bo") + pro_lab_rows("Ann", "Rec2")
    recordings = read_recordings(write(as_text(rows), "all.tsv"))
    assert [(each.name, each.samples) for each in recordings] == [
        ("all/Ann/Rec1", 100),
        ("all/Bo/Rec1", 100),
        ("all/Ann/Rec2", 100),
    ]


@pytest.mark.parametrize(
    ("clock", "step", "rate_hz"),
    [
        ("Recording timestamp", 1000 / 60, 60),
        ("Recording timestamp", 1000 / 1200, 1200),
        ("Recording timestamp", 1e6 / 1200, 1200),
        ("Recording timestamp [μs]", 1e6 / 30, 30),
        ("Recording timestamp [?s]", 1e6 / 60, 60),
        ("Computer timestamp [ms]", 1000 / 600, 600),
    ],
)
def test_the_time_unit_follows_from_the_header_or_the_step(write, clock, step, rate_hz):
    rows = [{clock: round(i * step), "Gaze point X": 5, "Gaze point Y": 6} for i in range(600)]
    assert read_recordings(write(as_text(rows)))[0].rate_hz == pytest.approx(rate_hz, rel=0.005)


def test_stamps_rounded_to_milliseconds_regain_the_devices_spacing(write):
    rows = [
        {
            "Recording timestamp": round(i / 1.2),
            "Eyetracker timestamp": 9000 + round(i * 1000 / 1.2),
            "Gaze point X": 5,
            "Gaze point Y": 6,
        }
        for i in range(120)
    ]
    steps = np.diff(read_recordings(write(as_text(rows)))[0].gaze["time_us"])
    assert steps.min() > 700 and steps.max() < 950


MEDIA = {"Presented Media position X [DACS px]": 240, "Presented Media position Y [DACS px]": 0}
MEDIA |= {"Presented Media width [px]": 1440, "Presented Media height [px]": 1080}


@pytest.mark.parametrize(
    ("clock", "name", "x", "y", "more"),
    [
        ("Recording timestamp [ms]", "Gaze point left {} [DACS px]", 480, 270, {}),
        ("Recording timestamp", "Gaze point left {} (DACSmm)", "132,0", "74,25", {}),
        ("Recording timestamp", "Gaze point {} [MCS norm]", 1 / 6, 0.25, MEDIA),
        ("RecordingTimestamp", "GazePointLeft{} (ADCSmm)", 132, 222.75, {}),
        ("RecordingTimestamp", "GazePoint{} (ADCSpx)", 480, 270, {}),
        ("system_time_stamp", "left_gaze_point_on_display_area_{}", 0.25, 0.25, {}),
    ],
)
def test_every_unit_and_origin_comes_to_the_same_pixel(write, clock, name, x, y, more):
    rows = [{clock: 10 * i, name.format("X"): x, name.format("Y"): y, **more} for i in range(5)]
    gaze = read_recordings(write(as_text(rows)), SCREEN)[0].gaze
    assert (gaze["left_x_px"][0], gaze["left_y_px"][0]) == pytest.approx((480, 270))


@pytest.mark.parametrize(
    ("header", "values", "asked"),
    [
        ("Recording timestamp,Gaze point X (DACSmm),Gaze point Y (DACSmm)", "5,6", "--screen-px WxH --screen-mm WxH"),
        ("Recording timestamp,Gaze point X (MCSnorm),Gaze point Y (MCSnorm)", "0.5,0.6", "where the picture stood"),
        ("timestamp,left_x,left_y", "-400,30", "--position-unit .* and --origin"),
        ("time_ms,x,y", "0.5,0.6", "--position-unit"),
    ],
)
def test_what_cannot_be_known_is_asked_for(write, header, values, asked):
    (recording,) = read_recordings(write(header + "\n" + "".join(f"{10 * i},{values}\n" for i in range(30))))
    assert recording.samples == 30
    with pytest.raises(NeedsAnswer, match=asked):
        _ = recording.gaze


def test_unknown_columns_are_read_once_they_are_mapped(write):
    path = write("Zeit;gx;gy\n0,00;-480;270\n0,01;0;0,5\n")
    with pytest.raises(NeedsAnswer, match=r"no column for time, x, y.*'Zeit'"):
        read_recordings(path)
    options = ReadOptions({"time": "zeit", "x": "gx", "y": "gy"}, position_unit="px", origin="centre-up")
    gaze = read_recordings(path, SCREEN, options)[0].gaze
    assert gaze[["time_us", "left_x_px", "left_y_px"]].tolist() == [(0, 480, 270), (10_000, 960, 539.5)]


@pytest.mark.parametrize("lost", ["0,0", "-1,-1", "-1280,-1024", "-9999,-9999", ",", "NaN,7", "inf,7"])
def test_codes_for_loss_become_missing(write, lost):
    gaze = read_recordings(write(f"time_ms,x,y\n0,0,5\n10,{lost}\n20,-1,300\n"))[0].gaze
    np.testing.assert_array_equal(gaze["left_x_px"], [0, np.nan, -1])


@pytest.mark.parametrize(("found", "lost"), [(1, 0), (0, 4), ("True", "False")])
def test_either_convention_for_validity(write, found, lost):
    rows = "".join(f"{10 * i},{50 + i},6,{found}\n" for i in range(20))
    gaze = read_recordings(write(f"timestamps,x,y,validity\n{rows}200,7,7,{lost}\n"))[0].gaze
    assert gaze["left_gaze_valid"].tolist() == [True] * 20 + [False] and gaze["time_us"][1] == 10_000


def test_a_clock_that_a_spreadsheet_rounded_gives_way_to_the_other(write):
    rows = [row | {"system_time_stamp": "1,56467E+15"} for row in sdk_dictionaries()]
    assert read_recordings(write(as_text(rows)), SCREEN)[0].gaze["time_us"][:2].tolist() == [500, 10_501]


def test_rows_that_never_came_count_as_loss(write):
    (recording,) = read_recordings(
        write("time_ms,x,y\n" + "".join(f"{10 * i},5,6\n" for i in range(1000) if i % 10 != 5))
    )
    assert (recording.rate_hz, recording.loss) == pytest.approx((100, 0.1))


@pytest.mark.parametrize(
    "dump",
    [
        lambda rows: as_text(rows, ";"),
        json.dumps,
        lambda rows: json.dumps(rows, indent=2),
        lambda rows: "\n".join(map(repr, rows)),
    ],
)
def test_sdk_dictionaries_in_any_dump(write, dump):
    gaze = read_recordings(write(dump(sdk_dictionaries())), SCREEN)[0].gaze
    assert len(gaze) == 30 and np.flatnonzero(~gaze["right_gaze_valid"]).tolist() == [1]
    columns = ["time_us", "device_time_us", "left_x_px", "left_y_px", "right_x_px", "left_pupil_mm", "left_eye_z_mm"]
    assert gaze[columns][0].tolist() == (7_000_000, 500, 480, 540, 960, 3.5, 640)


def test_a_dump_that_stops_in_mid_row_is_read_with_a_warning(write):
    (recording,) = read_recordings(write(as_text(sdk_dictionaries(), ";")[:-45]), SCREEN)
    assert recording.samples == 30 and "cut off in line 31" in recording.notes[0]
    assert not recording.gaze["right_gaze_valid"][-1]


@pytest.mark.parametrize(("on", "off"), [("stim on: C:\\pictures\\a.jpg", "stim off"), ("onset_a.jpg", "offset_a.jpg")])
def test_messages_beside_the_gaze_give_the_trials(write, on, off):
    write(f"system_time_stamp\tmsg\n7010000\tfix on\n7050000\t{on}\n7200000\t{off}\n", "p1_msg.tsv")
    write("system_time_stamp\tmsg\n7000000\tonset_other.jpg\n", "p2_msg.tsv")
    trials = read_recordings(write(as_text(sdk_dictionaries()), "p1.tsv"))[0].trials
    assert trials[["picture", "onset_us", "offset_us"]].tolist() == [(b"a.jpg", 7_050_000, 7_200_000)]


def test_old_studio_details_above_the_header_are_used(write):
    rows = [
        {"Timestamp": 20 * i, "Number": i, "GazePointXLeft": 5, "GazePointYLeft": 6, "ValidityLeft": i}
        for i in range(5)
    ]
    above = "Data properties:\n\nRecording resolution:\t1280 x 1024\nParticipant:\tKim\n\n"
    (recording,) = read_recordings(write(above + as_text(rows)))
    assert (recording.participant, recording.eyes, recording.geometry) == (
        "Kim",
        "left",
        {"width_px": 1280, "height_px": 1024},
    )
    assert recording.gaze["left_gaze_valid"].tolist() == [True, True, False, False, False]


def test_titta_for_matlab_names_its_tables_and_places_its_pictures_its_own_way(write):
    rows = [
        {
            "systemTimeStamp": 7_000_000 + 10_000 * i,
            "left_gazePoint_onDisplayArea_x": 0.25,
            "left_gazePoint_onDisplayArea_y": 0.5,
            "left_gazePoint_valid": 1,
        }
        for i in range(30)
    ]
    messages = "7050000\tSTIM ON: hare [1].jpg [560 240 1360 840]\n7200000\tSTIM OFF: hare [1].jpg\n"
    write(f"timestamp\tmessage\n{messages}7210000\tstim_on_b.jpg\n", "t_messages.tsv")
    first, second = read_recordings(write(as_text(rows), "t_gaze.tsv"))[0].trials
    assert (first["picture"], first["onset_us"], first["offset_us"]) == (b"hare [1].jpg", 7_050_000, 7_200_000)
    assert Placement.of_trial(first)[:4] == (560, 240, 800, 600)
    assert second["picture"] == b"b.jpg" and np.isnan(second["left_px"])


def test_a_scripts_own_clock_and_pictures_beside_the_sdks_columns(write):
    rows = [
        {"timestamp": 0.01 * i, "image": "ab"[i // 15], "left_gaze_point_on_display_area": ["0.25", "0.5"]}
        for i in range(30)
    ]
    (recording,) = read_recordings(write(as_text(rows)), SCREEN)
    assert recording.gaze["left_x_px"].tolist() == [480] * 30
    assert recording.trials[["picture", "offset_us"]].tolist() == [(b"a", 150_000), (b"b", 300_000)]


@pytest.mark.parametrize("block_bytes", [600, 1 << 20])
def test_a_picture_ends_with_its_rows_where_the_time_between_pictures_was_left_out(write, monkeypatch, block_bytes):
    monkeypatch.setattr(sources, "BLOCK_BYTES", block_bytes)
    rows = "".join(f"{7000 * trial + 10 * i:05},5,6,{trial}\n" for trial in range(3) for i in range(49))
    trials = read_recordings(write(f"time_ms,x,y,picture\n{rows}"))[0].trials
    assert (trials["offset_us"] - trials["onset_us"]).tolist() == [490_000] * 3


def test_a_screen_recording_is_no_picture_however_late_its_rows_begin(write):
    rows = [{"RecordingTimestamp": 0, "StudioEvent": "ScreenRecStarted"}] + [
        {"RecordingTimestamp": 9000 + i, "MediaName": "Screen 1", "GazePointX (ADCSpx)": 5, "GazePointY (ADCSpx)": 6}
        for i in range(5)
    ]
    (recording,) = read_recordings(write(as_text(rows)))
    assert (recording.samples, len(recording.trials)) == (5, 0)


def test_recordings_with_no_participant_are_not_taken_for_one_person(write):
    rows = without(pro_lab_rows(recording="Rec1") + pro_lab_rows(recording="Rec2"), "Participant")
    assert [each.participant for each in read_recordings(write(as_text(rows), "all.tsv"))] == ["all_Rec1", "all_Rec2"]


@pytest.mark.parametrize("lost_rows", [0, 12_000])
def test_the_decimal_mark_is_that_of_the_numbers_wherever_they_begin(write, lost_rows):
    header = "Recording timestamp;Presented Stimulus name;Gaze point X;Gaze point Y;Pupil diameter left\n"
    cells = [";;"] * lost_rows + ["512;384;2,397"] * 3000
    rows = "".join(f"{8 * i};2352.1;{values}\n" for i, values in enumerate(cells))
    pupils = read_recordings(write(header + rows))[0].gaze["left_pupil_mm"]
    assert pupils[lost_rows:] == pytest.approx(2.397)


def test_a_unit_that_the_values_belie_is_asked_for(write):
    samples = write("time_ms,x,y\n" + "".join(f"{i / 100},5,6\n" for i in range(30)))
    fixations = write("participant,picture,x,y,duration_ms\n" + "s,a,5,6,0.25\n" * 30, "fixations.csv")
    for path in (samples, fixations):
        with pytest.raises(NeedsAnswer, match="in ms, but its values look like s"):
            read_recordings(path)
    assert read_recordings(samples, options=ReadOptions(time_unit="s"))[0].rate_hz == pytest.approx(100)
    assert read_recordings(samples, options=ReadOptions(time_unit="ms"))[0].rate_hz == pytest.approx(100_000)
