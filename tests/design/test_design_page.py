import json

import pytest
from PySide6.QtWidgets import QLabel, QPushButton

from analysis.report.design import balance, overview
from app.workspace.child import Child
from app.workspace.widgets import dialogs
from tests.workspace.fixtures import press
from tracker.progress import no_progress
from tracker.session.info import SessionInfo
from tracker.session.writer import whole_session
from tracker.study.folder import MANIFEST_NAME, open_study
from tracker.study.model.settings import ProtocolSettings
from tracker.study.new import create_study


def saved(page):
    page.can_close()
    return open_study(page.state.study.folder).manifest


def add_norms(page, tmp_path):
    page.drop([tmp_path / "norms.csv"])
    page.pictures.norms.scale.setCurrentText("1-7")
    press(page, "Use these norms")


def test_a_study_is_made_by_dropping_and_the_scale_is_asked_for(open_page, tmp_path, pictures):
    page = open_page(create_study(tmp_path / "study")[0], "design")
    assert page.drop([tmp_path / "norms.csv", pictures])
    assert [item.caption for item in page.pictures.gallery.items] == ["no norms"] * 6
    add_norms(page, tmp_path)
    manifest = saved(page)
    assert [manifest.valence_class(p) for p in manifest.pictures[::2]] == ["unpleasant", "neutral", "pleasant"]
    page.pictures.search.setText("UNPLEASANT")
    assert [item.key for item in page.pictures.gallery.items] == ["0.png", "1.png"]
    page.pictures.search.setText("pleasant")
    assert [item.key for item in page.pictures.gallery.items] == ["4.png", "5.png"]


@pytest.mark.parametrize(("typed", "stored"), [("2,5", 2.5), ("-1", 5), ("five", 5), ("", 5), ("1,000", 5)])
def test_a_setting_is_checked_as_it_is_typed(page, answers, typed, stored):
    form = page.open_tab("Protocol").settings
    form.editors["picture_s",].widget.setText(typed)
    assert bool(form.problem) == (stored == 5)
    assert saved(page).protocol.picture_s == stored


def edit_by_hand(page, change):
    path = page.state.study.folder / MANIFEST_NAME
    manifest = json.loads(path.read_text(encoding="utf-8"))
    change(manifest)
    path.write_text(json.dumps(manifest))


def test_a_hand_edit_outlasts_typing_in_the_same_form_and_its_undoing(page):
    text = page.open_tab("Text").form
    edit_by_hand(page, lambda manifest: manifest["text"].update(consent="By hand"))
    text.editors["agree",].widget.setText("<b>Yes</b>")
    page.open_tab("Protocol").settings.editors["calibration", "drift_checks"].widget.setChecked(True)
    manifest = saved(page)
    assert (manifest.text.consent, manifest.text.agree) == ("By hand", "<b>Yes</b>")
    assert manifest.protocol.calibration.drift_checks
    assert page.open_tab("Text").form.editors["consent",].read() == "By hand"
    press(page, "Undo")
    press(page, "Undo")
    manifest = saved(page)
    assert (manifest.text.consent, manifest.text.agree) == ("By hand", "I agree")
    press(page, "Redo")
    assert saved(page).text.agree == "<b>Yes</b>"


def test_a_clash_with_a_hand_edit_is_reported_and_the_hand_edit_shown(page, window):
    form = page.open_tab("Protocol").settings
    edit_by_hand(page, lambda manifest: manifest["protocol"].update(picture_s=9))
    form.editors["picture_s",].widget.setText("3")
    page.edits.save()
    assert "picture_s" in window.banner.message.text()
    window.banner.dismiss()
    assert (saved(page).protocol.picture_s, form.editors["picture_s",].read()) == (9, "9")


def test_the_consent_editor_is_roomy_and_says_that_it_takes_markdown(page):
    tab = page.open_tab("Text")
    box = tab.form.editors["consent",].widget
    assert box.height() > 15 * box.fontMetrics().lineSpacing()
    assert any("Markdown" in label.text() for label in tab.findChildren(QLabel))


@pytest.mark.parametrize(("pilot", "agrees", "stored"), [(False, False, 5), (False, True, 3), (True, False, 3)])
def test_a_change_after_a_real_session_needs_agreement(page, answers, pilot, agrees, stored):
    study = page.state.study
    info = SessionInfo(participant="P1", source="tobii", screen=study.manifest.screen, pilot=pilot)
    with whole_session(study.sessions_dir / "P1.h5", info, study.manifest):
        pass
    answers.confirm = agrees
    page.open_tab("Study").form.editors["title",].widget.setText("Harmless")
    editor = page.open_tab("Protocol").settings.editors["picture_s",]
    editor.widget.setText("3")
    assert (saved(page).title, saved(page).protocol.picture_s, editor.read()) == ("Harmless", stored, str(stored))


def test_a_colour_is_picked(page, monkeypatch):
    monkeypatch.setattr(dialogs, "choose_colour", lambda *_: "#336699")
    page.open_tab("Protocol").settings.editors["background",].widget.findChild(QPushButton).click()
    assert saved(page).protocol.background == "#336699"


def test_the_pupil_warning_offers_a_baseline_and_then_goes(page):
    tab = page.open_tab("Protocol")
    press(tab, "Add a scrambled baseline")
    assert [card.title for card in tab.slides.strip.cards] == ["baseline", "picture", "mask"]
    assert saved(page).protocol.baseline == "scrambled"
    assert not any(label.isVisible() and "swamp" in label.text() for label in tab.findChildren(QLabel))


def test_pictures_are_set_aside_or_removed_and_their_files_stay(page, answers, pictures):
    page.open_tab("Pictures")
    page.pictures.gallery.select("2.png")
    press(page, "Use for practice")
    page.pictures.gallery.select("3.png")
    press(page, "Remove")
    assert [(p.name, p.practice) for p in saved(page).pictures[2:4]] == [("2.png", True), ("4.png", False)]
    assert (pictures / "3.png").exists()


def test_the_overview_and_the_balance_give_known_figures(page, tmp_path):
    add_norms(page, tmp_path)
    facts = overview(page.state.study).facts
    assert facts["Visual angle"] == "23.0° wide\n13.0° high"  # 264 by 148.5 mm from 650 mm.
    assert facts["Valence classes"] == "2 unpleasant\n2 neutral\n2 pleasant"
    _, table, luminance, *_ = balance(page.state.study, no_progress).items
    assert table.rows["Mean luminance"].tolist() == pytest.approx([0.0015, 0.2055, 0.9565], abs=0.002)
    assert luminance.caption.startswith("Unbalanced: pleasant")


def test_only_the_instructions_that_the_protocol_shows_are_offered(page):
    tab = page.open_tab("Text")
    tab.topic.set_value("free_viewing_title")
    tab.show_design()
    shown = {name for (name,), editor in tab.form.editors.items() if not editor.widget.isHidden()}
    assert {"free_viewing", "skip_hint"} <= shown and not {"consent", "sam", "dot_probe"} & shown


def test_a_refused_value_is_not_forgotten_behind_another_tab(page):
    editor = page.open_tab("Protocol").settings.editors["picture_s",].widget
    editor.setText("five")
    page.open_tab("Study")
    assert page.unsaved.text().startswith("Not saved under Protocol. Picture (s): Enter a number")
    page.open_tab("Protocol")
    editor.setText("4")
    page.open_tab("Study")
    assert page.unsaved.isHidden()


def test_preview_shows_a_few_trials_of_each_block(page, monkeypatch):
    started = []
    monkeypatch.setattr(Child, "start", lambda _, arguments: started.extend(arguments))
    page.edits.set(protocol=ProtocolSettings(name="combined"))
    press(page, "Preview")
    assert started[2:] == ["--preview", "--visit=1", "--trials=6"]
