"""What is computed from private answers stays under private/ unless it is asked for."""

import json
import shutil

import pandas as pd
import pytest

from analysis.dataset.settings import AnalysisSettings, save_settings
from tests.results.studies import add_crowd, everything_in, make_study
from tracker.participants.details import change_details

pytestmark = pytest.mark.usefixtures("no_drawing")


@pytest.fixture
def study(tmp_path):
    study = make_study(tmp_path / "study", (2, 2, 8, 8))
    add_crowd(study, 6)
    answer(study, ["Woman"] * 3 + ["Man"] * 3)
    return study


def answer(study, genders, first_age=20):
    rows = {f"P{number}": {"gender": gender, "age": str(first_age + number)} for number, gender in enumerate(genders)}
    change_details(study, True, lambda _: rows)


def test_the_shared_results_are_the_same_whatever_was_answered(study, foveal):
    save_settings(study, AnalysisSettings(compare=["valence class", "age*valence class"]))

    def shared():
        outcome = foveal("analyze", study.folder, "--json")
        return outcome.out, everything_in(study.results_dir)

    first = shared()
    for genders in (["Woman", "Man"] * 3, ["Woman"] * 6):
        answer(study, genders, first_age=40)
        assert shared() == first


def test_women_against_men_and_the_sample_are_in_the_private_report(study, foveal):
    outcome = foveal("analyze", study.folder)
    folder = study.private_dir / "results"
    assert str(folder / "report.html") in outcome.out
    assert set(pd.read_csv(folder / "means.csv")["level"]) == {"Woman", "Man"}
    report = (folder / "report.html").read_text("utf-8")
    assert all(text in report for text in ("PRIVATE", "woman (3)", "20 to 25 years (mean 22.5"))
    assert b"oman" not in everything_in(study.results_dir)
    shutil.rmtree(study.private_dir)
    assert foveal("analyze", study.folder).status == 0
    assert not study.private_dir.exists()


@pytest.mark.parametrize("flags", [["--compare", "gender"], ["--group-by", "age"], ["--covariate", "age"]])
def test_asking_for_a_comparison_is_not_asking_to_share_it(study, foveal, flags):
    assert foveal("analyze", study.folder, *flags).status == 0
    shared = everything_in(study.results_dir)
    assert not any(word in shared for word in (b"Woman", b"upper half", b",age,"))
    assert pd.read_csv(study.private_dir / "results" / "tests.csv")["p"].notna().any()


def test_private_results_are_shared_for_one_run_on_request(study, foveal):
    assert foveal("analyze", study.folder, "--share-private", "--save").status == 0
    assert set(pd.read_csv(study.results_dir / "tests.csv")["factor"]) == {"valence class", "gender"}
    assert "woman (3)" in (study.results_dir / "report.html").read_text("utf-8")
    assert json.loads((study.results_dir / "run.json").read_bytes())["holds_private_results"]
    assert b"Woman" not in everything_in(study.results_dir / "models")
    foveal("analyze", study.folder)
    assert b"oman" not in everything_in(study.results_dir)
