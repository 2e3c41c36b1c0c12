import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from app.workspace import commands
from tests.design.test_design_page import saved
from tests.workspace.fixtures import choose, press
from tracker.study.planning.plan import make_plan
from tracker.study.presets.catalogue import CATALOGUE
from tracker.study.presets.designs import design_of


def pick(menu, text):
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == text).trigger()


def type_in(form, name, text):
    widget = form.editors[name,].widget
    (getattr(widget, "setPlainText", None) or getattr(widget, "setEditText", None) or widget.setText)(text)


def shown_form(tab, name):
    from app.workspace.design.form import Form

    return next(form for form in tab.findChildren(Form) if form.isVisible() and (name,) in form.editors)


@pytest.fixture
def blank(page):
    choose(page.open_tab("Protocol").preset, "own")
    return page


@pytest.mark.parametrize("protocol", ["pairs", "recognition"])
def test_a_template_is_ready_to_preview_from_one_dialog(window, tmp_path, pictures, protocol):
    commands.new_study(window)
    dialog = QApplication.activeModalWidget()
    cards = dialog.protocol
    spot = cards.visualItemRect(cards.item(list(CATALOGUE).index(protocol))).center()
    QTest.mouseClick(cards.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(path) for path in (pictures, tmp_path / "norms.csv")])
    copy = Qt.DropAction.CopyAction
    dialog.dropEvent(QDropEvent(QPointF(), copy, dropped, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier))
    assert not dialog.create_button.isEnabled()
    dialog.questions.scale.setCurrentText("1-7")
    press(dialog, "Create")
    QApplication.processEvents()
    page = window.steps.pages["design"]
    assert page.preview.isEnabled()
    assert len(make_plan(saved(page), 0).trials) == {"pairs": 2, "recognition": 9}[protocol]


def test_columns_of_norms_are_asked_for(page, tmp_path):
    (tmp_path / "mine.csv").write_text("Bild;Wert\n0;1,5\n5;6\n")
    page.drop([tmp_path / "mine.csv"])
    questions = page.pictures.norms
    choose(questions.columns["picture"], "Bild")
    choose(questions.columns["valence"], "Wert")
    questions.scale.setCurrentText("1-7")
    press(page, "Use these norms")
    assert [picture.norms.valence for picture in saved(page).pictures] == [1.5, None, None, None, None, 6]


def test_customise_keeps_the_design_and_undo_gives_the_preset_back(page):
    before = design_of(saved(page))
    press(page.open_tab("Protocol"), "Customise")
    assert saved(page).design == before
    press(page, "Undo")
    assert saved(page).design is None


def test_slides_are_added_edited_moved_and_removed(blank):
    tab = blank.open_tab("Protocol")
    pick(tab.slides.menu, "Question with keys")
    type_in(shown_form(tab, "keys"), "keys", "left = old\nright = new")
    type_in(shown_form(tab, "keys"), "duration_s", "1,5")
    type_in(shown_form(tab, "content"), "content", "Seen?")
    assert [card.caption for card in tab.slides.strip.cards] == ["3 s", "until a key, 1.5 s"]
    type_in(shown_form(tab, "keys"), "name", "picture")
    assert "each needs a name of its own" in shown_form(tab, "keys").problem
    type_in(shown_form(tab, "keys"), "name", "memory")
    press(tab, "Earlier: slide")
    first, _ = saved(blank).design.visits[0].blocks[1].slides
    assert (first.name, first.keys, first.elements[0].content) == ("memory", {"Left": "old", "Right": "new"}, "Seen?")
    press(tab, "Remove: slide")
    press(tab, "Remove: slide")
    assert "At least one" in tab.slides.refused.text()
    assert len(saved(blank).design.visits[0].blocks[1].slides) == 1


def test_a_questionnaire_is_imported_renamed_and_asked_in_two_visits(blank, tmp_path, answers):
    tab = blank.open_tab("Protocol")
    pick(tab.visits[0].menu, "A new form")
    press(tab, "Edit its questions")
    forms = blank.open_tab("Forms")
    (tmp_path / "mood.csv").write_text("name,text,low,high,reversed\ncalm,I am calm,1,4,yes\ntense,I am tense,1,4,\n")
    blank.drop([tmp_path / "mood.csv"])
    type_in(forms.question, "name", "relaxed")
    type_in(forms.page, "name", "mood")
    tab = blank.open_tab("Protocol")
    pick(next(b for b in tab.findChildren(QPushButton) if b.text() == "Add visit").menu(), "Like the last one")
    type_in(shown_form(tab, "after_days"), "after_days", "7")
    design = saved(blank).design
    assert [(visit.after_days, visit.blocks[-1].form) for visit in design.visits] == [(0, "mood"), (7, "mood")]
    (score,) = design.forms["mood"].scores
    assert (score.items, score.reversed) == (["relaxed", "tense"], ["relaxed"])


def test_a_scale_can_become_a_choice(blank):
    forms = blank.open_tab("Forms")
    QApplication.processEvents()
    press(forms, "New form")
    forms.question.editors["kind",].widget.set_value("choice")
    assert forms.question.editors["choices",].widget.isVisible()
    type_in(forms.question, "choices", "Tea\nCoffee")
    assert saved(blank).design.forms["questionnaire"].questions[0].options == ["Tea", "Coffee"]


def test_a_table_is_pasted_edited_and_given_conditions(blank):
    tab = blank.open_tab("Trial table")
    QGuiApplication.clipboard().setText("Picture\tword\r\n0\tsad\r\n1.PNG\tsad\r\n2\tglad\r\n3\tglad\r\n")
    press(tab, "Paste table")
    tab.model.setData(tab.model.index(3, 1), "mad")
    pick(tab.conditions.menu, "The column word")
    pick(tab.conditions.menu, "New, rotated across people")
    pick(tab.conditions.menu, "New, assigned to groups")
    design = saved(blank).design
    assert design.table("pictures").rows[1:4:2] == [
        {"picture": "1.png", "word": "sad"},
        {"picture": "3.png", "word": "mad"},
    ]
    assert design.groups == {"group": ["A", "B"]}
    people = blank.open_tab("Who gets what")
    got = {}
    for number in (1, 3, 4):
        people.number.setValue(number)
        got[number] = people.about.text()[:9], {row["picture"]: row["condition"] for row in people.model.rows}
    assert [group for group, _ in got.values()] == ["Group: A.", "Group: A.", "Group: B."]
    assert all(got[1][1][picture] != level for picture, level in got[3][1].items())


def test_a_table_that_names_an_unknown_picture_keeps_preview_shut(blank):
    tab = blank.open_tab("Trial table")
    tab.model.setData(tab.model.index(0, 0), "unicorn.png")
    saved(blank)
    assert not blank.preview.isEnabled()
