"""Analyse beside other writers: nothing is lost, mixed or brought back."""

import errno
from pathlib import Path

import pytest

from analysis import analyze as analysing
from analysis.dataset.settings import AnalysisSettings, Exclusion, load_settings, save_settings
from tests.results.studies import add_crowd, everything_in


def meanwhile(monkeypatch, action):
    """Do something after the results are computed and before they are written."""
    write = analysing.write_results

    def late(*arguments, **options):
        action()
        return write(*arguments, **options)

    monkeypatch.setattr(analysing, "write_results", late)


def test_an_exclusion_saved_during_analyze_save_is_kept(study, foveal, monkeypatch, no_drawing):
    add_crowd(study, 2)
    exclusions = [Exclusion(participant="P0", reason="asleep")]
    excluding = load_settings(study).model_copy(update={"exclusions": exclusions})
    meanwhile(monkeypatch, lambda: save_settings(study, excluding))
    assert foveal("analyze", study.folder, "--detector", "I-VT", "--save").status == 0
    assert (load_settings(study).exclusions, load_settings(study).detector) == (exclusions, "ivt")


def test_somebody_withdrawn_during_the_analysis_does_not_come_back(study, foveal, monkeypatch, no_drawing):
    add_crowd(study, 3)
    save_settings(
        study, AnalysisSettings(groups={"P1": "late"}, exclusions=[Exclusion(participant="P1", reason="ill")])
    )
    meanwhile(monkeypatch, lambda: foveal("withdraw", study.folder, "--participant", "P1", "--yes"))
    outcome = foveal("analyze", study.folder, "--sigma-px", 9, "--save")
    assert (outcome.status, "withdrawn" in outcome.err) == (1, True)
    assert not list(study.folder.rglob("*.csv"))
    assert load_settings(study) == AnalysisSettings()


@pytest.mark.parametrize("trouble", ["a full disk", "a table open in Excel"])
def test_results_are_all_new_or_all_old(study, foveal, monkeypatch, no_drawing, trouble):
    add_crowd(study, 3)
    analysing.analyze(study)
    before = everything_in(study.folder)
    write_bytes = Path.write_bytes
    rename = Path.rename

    def full(path, data):
        if path.suffix == ".svg":
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        return write_bytes(path, data)

    def held_open(path, target):
        if path == study.results_dir / "trials.csv":
            raise PermissionError(errno.EACCES, "Sharing violation", str(path))
        return rename(path, target)

    monkeypatch.setattr(Path, *(("write_bytes", full) if "disk" in trouble else ("rename", held_open)))
    outcome = foveal("analyze", study.folder, "--sigma-px", 5)
    assert (outcome.status, str(study.results_dir) in outcome.err, "staging" in outcome.err) == (1, True, False)
    assert everything_in(study.folder) == before


def test_old_results_go_and_the_users_own_files_stay(study, no_drawing):
    add_crowd(study, 3)
    (study.results_dir / "figures").mkdir(parents=True)
    for name in ("ratings.csv", "figures/07 Gaze by gender.svg", "mine.csv", "figures/mine.svg"):
        (study.results_dir / name).write_text("before")
    analysing.analyze(study)
    kept = [path.name for path in study.results_dir.rglob("*.*") if path.read_bytes() == b"before"]
    assert sorted(kept) == ["mine.csv", "mine.svg"]
