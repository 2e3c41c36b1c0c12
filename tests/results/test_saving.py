"""Analyse beside other writers: nothing is lost, mixed or brought back."""

from analysis import analyze as analysing
from analysis.dataset.settings import Exclusion, load_settings, save_settings
from tests.results.studies import add_crowd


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
