"""An analysis redoes only what has changed, and always gives what a fresh one would."""

import shutil

import pytest
from PIL import Image

from analysis import analyze as analysing
from analysis.dataset.settings import AnalysisSettings, load_settings, save_settings
from analysis.gaze import congruency
from analysis.last_run import LastRun
from analysis.report import figures
from analysis.report.report import build_snapshot
from analysis.report.snapshot import packed, unpacked
from tests.results.studies import add_crowd, add_fixations, everything_in, make_study
from tracker.participants.details import change_details

pytestmark = pytest.mark.usefixtures("no_drawing")


@pytest.fixture
def study(tmp_path):
    study = make_study(tmp_path / "study", (2, 2, 8, 8), files=True)
    add_crowd(study, 3)
    return study


def calls_of(monkeypatch, module, name):
    calls = []
    function = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given, **named: calls.append(given) or function(*given, **named))
    return calls


def test_a_repeat_says_the_same_without_analysing_until_something_changes(study, foveal, monkeypatch):
    runs = calls_of(monkeypatch, analysing, "write_results")
    first = foveal("analyze", study.folder)
    assert (foveal("analyze", study.folder).out, len(runs)) == (first.out, 1)
    table = study.results_dir / "tests.csv"
    written = table.read_bytes()
    table.write_text("spoilt in a spreadsheet")
    foveal("analyze", study.folder)
    assert table.read_bytes() == written
    assert LastRun(study, load_settings(study)).summary(share_private=True) is None


@pytest.mark.parametrize(
    "change",
    [
        lambda study: add_fixations(study, "late", {"p0.png": [(1, 1, 200)]}),
        lambda study: study.session_paths()[0].unlink(),
        lambda study: Image.new("RGB", (4, 3)).save(study.folder / "p0.png"),
        lambda study: save_settings(study, AnalysisSettings(sigma_px=9)),
        lambda study: change_details(study, False, lambda _: {"P0": {"arm": "a"}}),
        lambda study: change_details(study, True, lambda _: {"P0": {"age": "31"}}),
        lambda study: setattr(study.manifest.pictures[0].norms, "valence", 5),
    ],
)
def test_every_input_counts_as_a_change(study, change):
    change_details(study, True, lambda _: {"P0": {"age": "30"}})
    register = analysing.load_dataset(study).register
    LastRun(study, load_settings(study)).save(register, False, {}, None, {})
    assert LastRun(study, load_settings(study)).is_current
    change(study)
    assert not LastRun(study, load_settings(study)).is_current


def test_a_changed_setting_redoes_only_what_it_touches_and_gives_fresh_results(study, monkeypatch):
    analysing.analyze(study)
    scored = calls_of(monkeypatch, congruency, "iovc")
    drawn = calls_of(monkeypatch, figures, "render")
    settings = AnalysisSettings(compare=["valence class", "category"])
    analysing.analyze(study, settings)
    assert not scored
    assert drawn
    assert all("category" in item.title for (item,) in drawn)
    shutil.rmtree(study.results_dir / "cache")
    reused = everything_in(study.results_dir)
    analysing.analyze(study, settings)
    shutil.rmtree(study.results_dir / "cache")
    assert everything_in(study.results_dir) == reused


def test_the_stored_snapshot_is_the_computed_one_and_damage_only_costs_time(study):
    computed = build_snapshot(analysing.analyze(study))
    stored = unpacked(LastRun(study, load_settings(study)).snapshot())
    assert repr(packed(stored.sections)) == repr(packed(computed.sections))
    (study.results_dir / "cache" / "last-run.zip").write_bytes(b"PK")
    assert LastRun(study, load_settings(study)).snapshot() is None
