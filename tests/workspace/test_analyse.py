import pandas as pd
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from analysis.dataset.settings import load_settings
from app.workspace.analyse.groups import GroupsDialog
from app.workspace.widgets.charts import ChartView
from tests.workspace.fixtures import PATIENCE_MS, choose, click_row, press


@pytest.fixture
def page(open_page, simulated):
    return open_page(simulated, "analyse")


def test_every_section_draws_and_a_point_opens_its_picture(page, window):
    for section in page.report_sections:
        page.show_view(section.title)
        assert page.sections.sections == [section]
    page.show_view("Agreement between observers")
    QApplication.processEvents()
    chart = next(view for view in page.sections.widget().findChildren(ChartView) if view.points)
    chart.grab()
    x, y, picture = chart.points[-1]
    at = chart.mapFromScene(chart.plotItem.vb.mapViewToScene(QPointF(x, y)))
    QTest.mouseClick(chart.viewport(), Qt.MouseButton.LeftButton, pos=at)
    replay = window.steps.pages["review"].replay
    assert (window.steps.step, replay.title.text()) == ("review", picture)
    assert replay.subtitle.text().endswith("among 6 analysed observers")


def test_the_gallery_sorts_and_filters_and_a_row_opens_its_trial(page, window):
    page.show_view("Heat maps")
    choose(page.pictures.measure, "valence")
    assert [item.key for item in page.pictures.gallery.items] == ["c.png", "b.png", "a.png"]
    page.pictures.filter.setText("pleasant")
    assert [item.caption for item in page.pictures.gallery.items] == ["Valence: 8"]
    page.show_view("Tables")
    choose(page.tables.choice, "trials")
    wanted = page.tables.table.row_at(8)
    click_row(page.tables.table, 8)
    trial = window.steps.pages["review"].replay.trial
    assert (trial.recording.name, trial.number) == (wanted["session"], wanted["trial"])


def test_settings_are_saved_and_give_the_commands_numbers(page, simulated, foveal):
    before = page.results.tables["pictures"]["iovc_mean"].tolist()
    page.settings.fields["sigma_deg"].setValue(0.25)
    page.settings.fields["max_loss"].setValue(40)
    assert (load_settings(simulated).sigma_deg, load_settings(simulated).max_loss) == (0.25, 0.4)
    live = page.results.tables["pictures"]["iovc_mean"].tolist()
    assert live != before
    assert foveal("analyze", simulated.folder).status == 0
    assert pd.read_csv(simulated.results_dir / "pictures.csv")["iovc_mean"].tolist() == pytest.approx(live, abs=1e-4)


def test_a_bad_filter_takes_the_results_away_until_it_is_mended(open_page, study):
    page = open_page(study, "analyse")
    QTest.keyClicks(page.settings.filters, "colour=red")
    QTest.keyClick(page.settings.filters, Qt.Key.Key_Return)
    assert "names no column" in page.message.text.text()
    assert not page.save_button.isEnabled()
    press(page, "Back to defaults")
    assert len(page.results.tables["pictures"]) == 3


def test_two_groups_stand_side_by_side_and_can_be_made_by_hand(page, simulated):
    page.show_view("Groups side by side")
    assert [caption.split(",")[0] for caption, _ in page.groups.pair.sides] == [
        "Man: 3 observers",
        "Woman: 3 observers",
    ]
    assert page.groups.pair.sides[0][1] != page.groups.pair.sides[1][1]
    press(page, "Edit own groups…")
    dialog = page.findChild(GroupsDialog)
    for name, first in (("early", 0), ("late", 3)):
        click_row(dialog.table, first)
        click_row(dialog.table, first + 2, Qt.KeyboardModifier.ShiftModifier)
        dialog.name.setText(name)
        press(dialog, "Put in group")
    press(dialog, "Save groups")
    assert load_settings(simulated).groups["sim004"] == "late"
    assert page.groups.pair.sides[0][0].startswith("early: 3 observers")


def test_compare_by_opens_the_comparison_and_is_saved(page, simulated):
    choose(page.compare.first, "valence")
    assert page.sections.sections[0].title == "By valence"
    press(page, "In halves")
    choose(page.compare.second, "gender")
    assert load_settings(simulated).compare == ["valence class*gender"]
    assert page.sections.sections[0].is_private


def test_women_against_men_is_one_click_away_and_is_shared_only_on_request(page, simulated, answers, monkeypatch):
    monkeypatch.setattr("analysis.report.figures.render", lambda item, stamp: b"<svg/>")
    page.show_view("By gender")
    assert page.sections.sections[0].items[0] == "The groups are Man (3 participants) and Woman (3 participants)."
    press(page, "With private results")
    for is_shared in (True, False):
        press(page, "Save report")
        assert ("Woman" in (simulated.results_dir / "report.html").read_text("utf-8")) == is_shared


def test_somebody_withdrawn_by_a_command_leaves_the_open_page(page, window, simulated, foveal, qtbot):
    foveal("withdraw", simulated.folder, "--participant", "sim002", "--yes")
    press(page, "Save report")
    assert "withdrawn" in window.banner.message.text()
    window.banner.dismiss()
    assert not (simulated.results_dir / "trials.csv").exists()
    qtbot.waitUntil(lambda: "sim002" not in set(page.results.tables["trials"]["participant"]), timeout=PATIENCE_MS)


def test_all_heat_maps_are_saved_at_once(page, answers, tmp_path):
    page.show_view("Heat maps")
    answers.paths.append(tmp_path)
    press(page, "Save all…")
    assert sorted(path.name for path in (tmp_path / "heat maps").iterdir()) == ["a.png", "b.png", "c.png"]


def test_stored_results_show_before_anything_is_computed(open_page, study, foveal, monkeypatch):
    monkeypatch.setattr("analysis.report.figures.render", lambda item, stamp: b"<svg/>")
    foveal("analyze", study.folder)
    monkeypatch.setattr("app.workspace.analyse.page.AnalysePage._show_results", lambda *_: None)
    page = open_page(study, "analyse")
    for section in page.report_sections:
        page.show_view(section.title)
        assert page.views.currentWidget() is page.sections
    assert page.report_sections[0].title == "Summary"
    page.show_view("Tables")
    assert page.message.text.text() == "Reading the sessions…"
