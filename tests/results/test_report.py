import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from analysis.analyze import analyze, refresh_report
from analysis.dataset.dataset import load_dataset
from analysis.dataset.settings import AnalysisSettings, Area, save_settings
from analysis.exports.tables import write_csv
from analysis.report import document
from analysis.report.content import Chart, Heatmap, Series
from analysis.report.figures import render, save_figure
from analysis.report.sections.methods_procedure import procedure
from analysis.results.results import compute_results
from tests.results.studies import (
    SCREEN,
    add_crowd,
    add_fixations,
    add_recording,
    every_picture,
    everything_in,
    make_study,
)
from tracker.participants.private import read_private
from tracker.progress import Cancelled
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import open_study
from tracker.study.model.settings import ProtocolSettings


def report_of(study):
    return (study.results_dir / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def combined(tmp_path_factory):
    protocol = ProtocolSettings(name="combined", picture_s=2, mask_s=0.5, sam_picture_s=3, sam_lead_in_s=0.5)
    folder = tmp_path_factory.mktemp("combined")
    study = make_study(folder, (2, 3, 5, 5.5, 7, 8), files=True, screen=SCREEN, protocol=protocol, title="<i>Cats</i>")
    simulate_study(study, 7, 60)
    for path, answers in read_private(study):
        answers.keep("sam", 0, "emotions_other", "SECRET-FEELING")
        if answers.participant == "sim007":
            answers.keep("last", -1, "gender", "SECRET-GENDER")
        path.write_text(answers.model_dump_json(), "utf-8")
    area = Area(name="=left", shape="rectangle", points=[(0, 0), (200, 300)])
    save_settings(study, AnalysisSettings(areas={"p0.png": [area]}))
    return study, analyze(study)


def test_the_report_stands_alone_and_says_what_was_recorded(combined):
    html = report_of(combined[0])
    assert "<i>" not in html
    assert html.count("src=") == html.count('src="data:') > 25
    assert html.count("href=") == html.count('href="#')
    assert str(combined[0].folder) not in html
    for fact in (
        *("7 simulated participants", "measured 60 Hz", "800 × 600 pixels", "on 9 points", "at a stated 600 mm"),
        "the picture on a black background for 2.0 s, then a plain grey (#808080) mask for 0.5 s",
        "in a random order of their own, with at most 3 in a row of one valence class",
        "Valence: picture means",
    ):
        assert fact in html
    assert html.index("Effects of valence class") < html.index('class="findings"')


def test_every_output_is_marked_simulated(combined):
    folder = combined[0].results_dir
    assert "SIMULATED DATA" in report_of(combined[0])
    assert all(
        pd.read_csv(path)["simulated"].all()
        for path in [*folder.glob("*.csv"), *folder.glob("models/*")]
        if "dictionary" not in path.name
    )
    assert all(b"SIMULATED" in path.read_bytes() for path in (folder / "figures").iterdir())
    assert json.loads((folder / "run.json").read_text("utf-8"))["simulated"]
    with h5py.File(folder / "maps.h5") as file:
        assert file.attrs["simulated"]
        assert file["maps"][:].sum(axis=(1, 2)) == pytest.approx(np.ones(6))
        assert "group_maps" not in file


def test_the_dictionary_covers_every_column_and_each_is_filled_somewhere(combined):
    folder = combined[0].results_dir
    dictionary = pd.read_csv(folder / "data_dictionary.csv")
    assert set(dictionary["file"]) | {"data_dictionary.csv"} == {path.name for path in folder.glob("*.csv")}
    never_filled = set()
    for name, rows in dictionary.groupby("file"):
        table = pd.read_csv(folder / name)
        assert list(table) == list(rows["column"])
        never_filled |= {column for column in table if table[column].isna().all() and not column.startswith("norm_")}
    of_other_designs = {
        "correct",
        "displays",
        "partners",
        "themes",
        "second_level",
        "within",
        "role",
        "reason",
        "gender_agreed",
    }
    assert never_filled - of_other_designs <= {"closing_error_deg", "excluded", "left_out", "protocol_differences"}


def test_nothing_private_reaches_the_results(combined):
    study, results = combined
    assert b"SECRET" not in everything_in(study.results_dir)
    assert b"Woman" not in everything_in(study.results_dir)
    assert b"Woman" in everything_in(study.private_dir / "results")
    assert not any(table.astype(str).isin(["Woman", "Man"]).any(axis=None) for table in results.tables.values())


def test_results_hold_without_private_and_after_a_withdrawal(combined, tmp_path, no_drawing):
    shutil.copytree(combined[0].folder, tmp_path / "copy", ignore=shutil.ignore_patterns("private", "sim002.h5"))
    study = open_study(tmp_path / "copy")
    results = analyze(study)
    assert len(results.tables["participants"]) == len(list(study.results_dir.rglob("*.npz"))) == 6
    assert b"sim002" not in everything_in(study.results_dir)
    assert b"Woman" not in everything_in(study.results_dir)


@pytest.mark.parametrize(("shareable", "changed", "embedded"), [(False, False, 0), (True, False, 3), (True, True, 2)])
def test_pixels_are_embedded_only_where_shareable(tmp_path, monkeypatch, no_drawing, shareable, changed, embedded):
    study, given, real = make_study(tmp_path, files=True, pictures_shareable=shareable), [], document.map_image
    add_crowd(study, 2)
    if changed:
        Image.new("RGB", (9, 9)).save(tmp_path / "p0.png")
    monkeypatch.setattr(document, "map_image", lambda density, picture: given.append(picture) or real(density, picture))
    analyze(study)
    assert (len(given), sum(picture is not None for picture in given)) == (3, embedded)


def test_what_cannot_be_computed_is_empty_and_said(tmp_path, no_drawing):
    study = make_study(tmp_path, picture_px=None, px_per_degree=None)
    add_crowd(study, 3)
    tables = analyze(study).tables
    assert (
        tables["pictures"][["iovc_mean", "entropy_bits", "saccade_length_deg", "pupil_change_mm"]].isna().all(axis=None)
    )
    assert tables["trials"][["loss", "blink_count", "late_frames", "looking_away_percent"]].isna().all(axis=None)
    assert tables["pictures"]["saccade_length_px"].gt(0).all()
    for said in ("IOVC cannot be computed", "Centre bias cannot be computed", "Set picture_px"):
        assert said in report_of(study)


RATED = {"task": "sam", "rating": {"valence": 5}}
ODD_STUDIES = {
    "one fixation": lambda study: add_fixations(study, "A", {"p0.png": [(5, 5, 200)]}),
    "all off the picture": lambda study: [add_fixations(study, who, {"p0.png": [(-5, 5, 200)]}) for who in "AB"],
    "no durations": lambda study: [add_fixations(study, who, {"p0.png": [(5, 5, np.nan)] * 2}) for who in "AB"],
    "unlisted pictures": lambda study: [add_fixations(study, who, {"new.png": [(5, 5, 200)]}) for who in "AB"],
    "all gaze lost": lambda study: add_recording(study, "A", every_picture(study, lost=1)),
    "only practice": lambda study: add_recording(study, "A", every_picture(study, practice=True, **RATED)),
    "ratings alone": lambda study: [
        add_recording(study, who, every_picture(study, **RATED), source="none") for who in "ABC"
    ],
    "identical observers": lambda study: [add_recording(study, who, every_picture(study)) for who in "ABCDEF"],
    "gaze and tables": lambda study: (add_crowd(study, 2), add_recording(study, "A", every_picture(study))),
}


@pytest.mark.parametrize("name", ODD_STUDIES)
def test_odd_studies_give_a_report_with_no_nan(tmp_path, no_drawing, name):
    study = make_study(tmp_path, (2, 2, 8, 8))
    ODD_STUDIES[name](study)
    analyze(study, AnalysisSettings(group_by="groups", groups=dict(zip("ABCDEF", "xxxyyy", strict=True))))
    assert not {"nan", "inf", "None"} & set(report_of(study).replace("<", " ").replace(">", " ").split())
    assert len(pd.read_csv(study.results_dir / "pictures.csv")) >= 4
    assert "x" in pd.read_csv(study.results_dir / "fixations.csv")


def test_tags_never_replace_results(study):
    study.manifest.pictures[0].tags = dict.fromkeys(["iovc_mean", "valence_class", "file", "liking", "picture"], "mine")
    add_crowd(study, 2)
    row = compute_results(load_dataset(study)).tables["pictures"].iloc[0]
    assert (row["valence_class"], row["tag_iovc_mean"], row["tag_file"]) == ("unpleasant", "mine", "mine")
    assert 0.5 < row["iovc_mean"] < 1


def test_cancelling_leaves_the_last_results_whole(study, no_drawing):
    add_crowd(study, 2)
    analyze(study)
    before = everything_in(study.results_dir)

    def cancel(stage, done, total):
        if stage == "Writing density maps":
            raise Cancelled

    with pytest.raises(Cancelled):
        analyze(study, AnalysisSettings(sigma_px=5), cancel)
    assert everything_in(study.results_dir) == before


def test_refreshing_keeps_the_last_flags_and_needs_no_sessions(study, foveal, no_drawing):
    add_crowd(study, 2)
    summary = json.loads(foveal("analyze", study.folder, "--sigma-px", 7, "--filter", "valence>4", "--json").out)
    assert (summary["pictures"], summary["trials"], summary["simulated"]) == (2, 4, False)
    refresh_report(study)
    assert list(pd.read_csv(study.results_dir / "pictures.csv")["sigma_px"]) == [7, 7]
    shutil.rmtree(study.sessions_dir)
    assert "no session" in refresh_report(study).read_text("utf-8")
    assert not list(study.results_dir.glob("*.csv"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "no sessions yet"),
        (["--sigma-px", 0], "sigma_px"),
        (["--sigma-px", "nan"], "sigma_px"),
        (["--window-ms", "soon"], "0-2000"),
        (["--group-by", "height"], "gender"),
        (["--detector", "best"], "ivt"),
    ],
)
def test_bad_input_gets_one_message(study, foveal, flags, message):
    outcome = foveal("analyze", study.folder, *flags)
    assert (outcome.status, outcome.out) == (1, "")
    assert message in outcome.err


def test_analysis_loads_neither_scikit_learn_nor_qt():
    code = "import sys, analysis.analyze; sys.exit(bool({'sklearn', 'PySide6', 'torch'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_names_stay_text_in_figures(tmp_path):
    names = ["$a^$", "_b <&>", "猫"]
    chart = Chart("$x^$", "", "", [Series("bars", name, np.arange(3), np.ones(3)) for name in names])
    chart.categories = [f"{name}!" for name in names]
    text = "".join(ElementTree.fromstring(render(chart)).itertext())
    assert all(text.count(name) == 2 for name in names)
    save_figure(Heatmap("$x^$", "", "", np.eye(3), "share", None, names, names), tmp_path / "matrix.png")
    with Image.open(tmp_path / "matrix.png") as image:
        assert image.width > 1000


def test_csv_round_trips_and_runs_no_formula(tmp_path):
    frame = pd.DataFrame({"=name": ["=1+1", 'Mü, "x"', None], "n": [-1.5, np.nan, 1 / 3], "ok": [True, False, True]})
    write_csv([frame, frame], tmp_path / "t.csv")
    expected = frame.rename(columns={"=name": "'=name"}).replace("=1+1", "'=1+1")
    read = pd.read_csv(tmp_path / "t.csv")
    pd.testing.assert_frame_equal(
        read.fillna({"'=name": ""}), pd.concat([expected] * 2, ignore_index=True).fillna({"'=name": ""})
    )


@pytest.mark.parametrize("times", [1, 3])
def test_methods_say_when_pictures_were_repeated(tmp_path, times):
    protocol = ProtocolSettings(name="pairs", pair_s=0.5, gap_s=0.1, times=times, practice_trials=0)
    study = make_study(tmp_path, (2, 2.5, 5, 5.5), files=True, screen=SCREEN, protocol=protocol)
    simulate_study(study, 2, 60)
    said = [each for each in procedure(compute_results(load_dataset(study))) if "each of their pictures" in each]
    assert said == ["A participant saw each of their pictures in 3 trials."] * (times > 1)
