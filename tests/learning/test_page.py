import pytest

from analysis.report.content import Heatmap
from tests.workspace.fixtures import *  # noqa: F403
from tests.workspace.fixtures import press


@pytest.fixture
def page(open_page, study, monkeypatch):
    reports = []
    monkeypatch.setattr("app.workspace.classify.page.refresh_report", lambda study, progress: reports.append(study))
    page = open_page(study, "classify")
    page.reports = reports
    return page


def test_classify_shows_a_result_and_withdraws_it_when_the_study_changes(page, qapp):
    assert page.empty.title.text() == "Nothing has been classified yet"
    assert page.form.ticked() == ["gaze"]
    page.form.tick("duration")
    press(page, "Classify")
    (section,) = page.view.sections
    assert section.title == "Classifying valence from duration"
    assert any(isinstance(item, Heatmap) for item in section.items)
    assert len(page.reports) == 1

    page.state.change_settings(filters=["theme!=theme 0"])
    assert not page.view.sections
    assert page.empty.title.text() == "This result is out of date"
    qapp.processEvents()
    press(page, "Run it again")
    assert "on 30 pictures" in page.view.sections[0].items[0]


def test_cut_offs_show_the_class_sizes_they_give(page):
    assert "12 unpleasant, 12 neutral, 12 pleasant" in page.form.sizes.text()
    page.form.scheme.set_value("lu")
    page.form.cuts["valence"][0].setValue(5.5)
    assert "24 low valence, 12 high valence" in page.form.sizes.text()
    page.form.target.set_value("arousal")
    assert "Too few pictures" in page.form.sizes.text()


def test_a_failure_is_shown_and_the_buttons_come_back(page, window):
    page.form.tick("clip")
    press(page, "Classify")
    assert "deep" in window.banner.message.text()
    window.banner.dismiss()
    assert page.form.start.isEnabled()


def test_one_button_runs_a_papers_table(page, monkeypatch):
    monkeypatch.setattr("analysis.learning.papers.TAVAKOLI_ROWS", (("duration",),))
    page.state.study.manifest.pictures = [
        picture.model_copy(update={"tags": {}}) for picture in page.state.study.manifest.pictures
    ]
    press(page, "Table of Tavakoli et al. (2017)")
    assert page.view.sections[0].title == "The experiments of Tavakoli et al. (2017)"
    assert not page.save_button.isEnabled()


def test_a_model_is_saved_used_and_its_result_removed(page, answers, tmp_path, study):
    page.form.tick("luminance")
    press(page, "Classify")
    answers.paths += [tmp_path / "model.npz", tmp_path / "model.npz", study.folder / "pictures"]
    press(page, "Save model…")
    press(page, "Remove")
    assert not list(study.results_dir.glob("classify/*"))
    press(page, "Score pictures…")
    assert page.view.sections[0].items[-1].rows["predicted"].tolist()[:3] == ["unpleasant", "neutral", "pleasant"]
