import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QSizeF, Qt
from PySide6.QtGui import QImage, QKeyEvent, QPainter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel
from scipy import ndimage

from app.participant.decoder import Decoder
from app.participant.fonts import font_problem
from app.participant.manikins import draw_manikin
from app.participant.painting import Artist
from app.participant.stage import WindowStage
from tracker.colour import luminance_of_pixels
from tracker.devices.base import local_us
from tracker.protocol.views import Blank, FormPage, Input, Item, Option, Page, Reading, Stimulus, Target
from tracker.study.languages.lookup import Language
from tracker.study.manifest import Manifest
from tracker.study.model.forms import Form
from tracker.study.model.settings import ProtocolSettings
from tracker.study.model.slides import Slide
from tracker.study.model.texts import Texts
from tracker.study.pictures.files import picture_size
from tracker.study.presets.standard_forms import demographics_form, sam_form
from tracker.study.screen import place_picture

Key = Qt.Key
CONSENT = Page("consent", "Title", "<b>Body</b>", (Option("decline", "No"), Option("agree", "Yes & more")))
RATING = FormPage("rating", "Title", options=(Option("reshow", "Reshow"), Option("on", "Next")), form=sam_form(Texts()))


@pytest.fixture
def stage(qapp, screen):
    stage = WindowStage(Manifest(), screen, qapp.primaryScreen(), local_us)
    yield stage
    stage.close()
    assert stage.window not in QApplication.topLevelWidgets()


@pytest.fixture
def picture(tmp_path, screen):
    Image.new("RGB", (40, 30), "red").save(tmp_path / "red.png")
    return Stimulus("#000000", (Item("picture", place_picture(screen, 40, 30), path=tmp_path / "red.png"),))


def press(stage, *keys):
    for key in keys:
        QTest.keyClick(stage.window.windowHandle(), key)
    inputs = [Input(*event[:3]) for event in stage.inputs]
    stage.inputs.clear()
    return inputs


def pixels(image):
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., 2::-1]


def painted(size, paint):
    image = QImage(*size, QImage.Format.Format_RGB32)
    image.fill(0)
    with QPainter(image) as painter:
        paint(painter)
    return pixels(image)


def test_consent_takes_a_deliberate_choice(stage):
    stage.present(CONSENT)
    assert press(stage, Key.Key_Space, Key.Key_Return) == []
    assert press(stage, Key.Key_Right, Key.Key_Return) == [Input("choose", "agree")]
    assert press(stage, Key.Key_Left, Key.Key_Space) == [Input("choose", "decline")]


def test_a_studys_text_is_not_taken_for_markup(stage):
    stage.present(CONSENT)
    assert {label.textFormat() for label in stage.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    assert stage.window.page.buttons["agree"].shortcut().isEmpty()


def test_a_held_key_chooses_once(stage):
    stage.present(Page("page", "Title", "", (Option("on", "Go"),), "on"))
    for repeat in (False, True, True):
        event = QKeyEvent(QEvent.Type.KeyPress, Key.Key_Space, Qt.KeyboardModifier.NoModifier, " ", repeat)
        QApplication.sendEvent(stage.window.windowHandle(), event)
    assert list(stage.inputs) == [Input("choose", "on")]


def test_during_a_picture_the_pointer_is_hidden_and_keys_skip_or_pause(stage, picture):
    stage.present(picture)
    assert stage.canvas.cursor().shape() == Qt.CursorShape.BlankCursor
    assert press(stage, Key.Key_A, Key.Key_X, Key.Key_Escape) == [
        Input("key", "A"),
        Input("skip", "X"),
        Input("escape"),
    ]
    stage.present(CONSENT)
    assert (stage.window.cursor().shape(), stage.window.showing_canvas) == (Qt.CursorShape.ArrowCursor, False)


def test_a_screen_waits_for_its_deadline(stage, picture):
    due_us = local_us() + 30_000
    assert stage.present(picture, due_us) >= due_us


def test_closing_the_window_asks_the_session_first(stage):
    stage.window.close()
    assert (stage.window.isVisible(), list(stage.inputs)) == (True, [Input("close")])


def test_a_moment_of_being_minimised_is_remembered(stage):
    stage.present(Blank("#000000"))
    stage.troubles()
    stage.window.showMinimized()
    stage.window.showNormal()
    assert "hidden" in stage.troubles()


def answers(**given):
    return [*(Input("answer", name, str(value)) for name, value in given.items()), Input("choose", "on")]


def test_four_digits_and_enter_fill_the_rating_page(stage):
    stage.present(RATING)
    assert press(stage, Key.Key_Space) == []
    assert press(stage, *"2957", Key.Key_Return) == answers(valence=2, arousal=9, dominance=5, liking=7)


def test_the_rating_hint_can_be_followed_to_the_letter(stage):
    stage.present(RATING)
    pressed = press(stage, "8", Key.Key_Tab, "2", Key.Key_Tab, "5", Key.Key_Return)
    assert pressed == answers(valence=8, arousal=2, dominance=5)


def test_every_kind_of_question_can_be_answered_by_keys(stage):
    questions = [
        {"name": "ten", "low": 0, "high": 10},
        {"name": "line", "style": "slider", "low": 0, "high": 100},
        {"name": "some", "kind": "ticks", "choices": ["a", "b", "c"]},
        {"name": "one", "kind": "choice", "choices": ["yes", "no"]},
        {"name": "count", "kind": "number"},
    ]
    stage.present(FormPage("form", "", options=(Option("on", "Go"),), form=Form(questions=questions)))
    tab = Key.Key_Tab
    keys = *"10", tab, *"75", tab, *"31", tab, Key.Key_Right, Key.Key_Right, Key.Key_Space, tab, *"42"
    given = {event.name: event.value for event in press(stage, *keys, Key.Key_Return, Key.Key_Return)}
    assert given == {"ten": "10", "line": "75", "some": "a|c", "one": "no", "count": "42", "on": ""}


def test_a_slider_has_no_value_until_its_line_is_clicked(stage):
    stage.present(RATING)
    slider = stage.window.page.fields["arousal"]
    QTest.mouseClick(slider, Qt.MouseButton.LeftButton, pos=QPoint(slider.width() // 2, 20))
    assert (slider.answer, list(stage.inputs)) == ("", [])
    QTest.mouseClick(slider, Qt.MouseButton.LeftButton, pos=slider.position(6.3).toPoint())
    assert list(stage.inputs) == [Input("answer", "arousal", "6.3")]


def visible_texts(stage):
    return {label.text(): label for label in stage.window.page.findChildren(QLabel) if label.isVisible()}


def test_the_manikins_are_explained_the_first_time_and_open_questions_are_marked(stage):
    stage.present(replace(RATING, first_time=True))
    assert {Texts().valence_help, Texts().arousal_help, Texts().dominance_help} <= set(visible_texts(stage))
    stage.present(RATING)
    stage.update(replace(RATING, missing=("arousal",)))
    assert Texts().valence_help not in visible_texts(stage)
    assert Texts().missing in visible_texts(stage)
    assert press(stage, "3") == [Input("answer", "arousal", "3")]


def test_no_label_of_the_demographics_is_clipped(stage):
    form = demographics_form(Texts(), ProtocolSettings().demographics)
    stage.present(FormPage("demographics", form.title, form.text, (Option("on", "Go"),), form=form))
    labels = visible_texts(stage)
    assert "Ethnic group" in labels
    assert all(label.height() >= label.heightForWidth(label.width()) for label in labels.values())


def test_a_long_consent_is_markdown_and_is_seen_to_its_end_with_the_notice_in_view(stage):
    body = "# Purpose\n\n**Bold** and <b>not</b>\nnext line\n\n" + "- A point that has to be read.\n" * 60
    stage.present(Reading("consent", "Title", body, CONSENT.options, notice="Gaze is recorded.", after_reading="agree"))
    page = stage.window.page
    assert page.text.toPlainText().splitlines()[:3] == ["Purpose", "Bold and <b>not</b>", "next line"]
    assert page.text.verticalScrollBar().value() == 0
    assert not visible_texts(stage)["Gaze is recorded."].visibleRegion().isEmpty()
    assert (press(stage, Key.Key_Right, Key.Key_Return), page.buttons["agree"].isEnabled()) == ([], False)
    press(stage, *[Key.Key_PageDown] * 10, Key.Key_Home)
    assert press(stage, Key.Key_Right, Key.Key_Return) == [Input("choose", "agree")]


def test_arabic_is_mirrored_and_a_scales_ends_stay_with_their_numbers(qapp, screen):
    language = Language(Manifest(), "ar")
    form = language.form(sam_form(Texts()), {})
    with closing(WindowStage(Manifest(), screen, qapp.primaryScreen(), local_us, language="ar")) as stage:
        stage.present(replace(RATING, form=form))
        page = stage.window.page
        low, high = (visible_texts(stage)[end] for end in form.questions[0].ends)
        slider = page.fields["valence"]
        middle = slider.mapToGlobal(slider.position(5).toPoint()).x()
        assert low.mapToGlobal(low.rect().center()).x() < middle < high.mapToGlobal(high.rect().center()).x()
        assert low.alignment() & Qt.AlignmentFlag.AlignAbsolute
        assert page.buttons["on"].x() < page.buttons["reshow"].x()


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS numbers its keys differently")
@pytest.mark.parametrize(
    ("key", "text", "scan_code", "expected"),
    [
        (0x0427, "ч", 45, Input("skip", "X")),
        (0x0621, "ء", 45, Input("skip", "X")),
        (0x0410, "а", 33, Input("key", "F")),
        (Key.Key_Ampersand, "&", 2, Input("key", "1")),
        (Key.Key_U, "u", 33, Input("key", "F")),
    ],
    ids=["Russian", "Arabic", "Russian answer", "French digit", "Dvorak"],
)
def test_keys_work_by_position_under_any_layout(stage, picture, key, text, scan_code, expected):
    stage.present(replace(picture, slide=Slide(name="pick", ends="key", keys=["f", "1"])))
    code = scan_code + 8 * (sys.platform != "win32")
    event = QKeyEvent(QEvent.Type.KeyPress, key, Qt.KeyboardModifier.NoModifier, code, 0, 0, text)
    QApplication.sendEvent(stage.window.windowHandle(), event)
    assert press(stage) == [expected]


def test_a_window_that_cannot_fill_the_screen_says_so(stage):
    assert stage.size_problem() == ""
    stage.window.resize(1920, 1043)
    assert "1920x1043 pixels of the screen's 1920x1080" in stage.size_problem()


@pytest.mark.parametrize("kind", ["scrambled", "mean-luminance"])
def test_a_baseline_copy_is_as_bright_as_its_picture_and_shows_nothing_of_it(qapp, tmp_path, screen, kind):
    original = np.zeros((120, 160, 3), np.uint8)
    original[20:70, 30:90] = 250, 200, 40
    Image.fromarray(original).save(tmp_path / "a.png")
    item = Item(kind, place_picture(screen, 160, 120), path=tmp_path / "a.png")
    with closing(Decoder()) as decoder:
        copy = pixels(decoder.images(Stimulus("#000000", (item,)))[0].result())
    light, copied = (luminance_of_pixels(np.moveaxis(each, 2, 0)) for each in (original, copy))
    assert copied.mean() == pytest.approx(light.mean(), rel=0.03)
    assert copied[20:70, 30:90].mean() < 0.6 * light[20:70, 30:90].mean()
    assert (copied.std() > 0.01) == (kind == "scrambled")


@pytest.mark.parametrize("scale", ["valence", "arousal", "dominance"])
def test_a_manikin_changes_at_every_step_and_never_jumps(qapp, scale):
    def figure(rating):
        def paint(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(50, 50)
            draw_manikin(painter, scale, rating)

        return painted((100, 100), paint).astype(int)

    steps = np.abs(np.diff([figure(tenths / 10) for tenths in range(10, 91)], axis=0)).sum(axis=(1, 2, 3))
    assert 0 < steps.min() <= steps.max() < 4 * np.median(steps)


def test_only_the_picture_is_on_screen_unless_the_study_asks_for_more(qapp, screen, picture):
    image = QImage(40, 30, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.red)

    def frame(view, **protocol):
        artist = Artist(screen, ProtocolSettings(**protocol), "Recording")
        images = [image] if view is picture else []
        return painted((1920, 1080), lambda painter: artist.paint(painter, QSizeF(1920, 1080), view, images, 9))

    assert frame(picture).any(axis=2).sum() == 40 * 30
    assert (frame(Blank("#808080")) == 128).all()
    assert frame(picture, notice_on_pictures=True)[:60].any()
    assert frame(Target("#000000", (960, 540), (960, 540), 1))[:60].any()
    white = frame(Target("#000000", (960, 540), (960, 540), 1)).min(axis=2) > 200
    assert ndimage.label(ndimage.binary_erosion(white, iterations=2))[1] == 1  # The notice has no dot of its own.
    assert (frame(picture, photodiode="bottom-right")[-60:, -60:] == 255).all()
    assert not frame(Blank("#808080"), photodiode="bottom-right")[-60:, -60:].any()


@pytest.mark.parametrize("kind", ["rotated", "grey", "cmyk", "transparent", "too-large"])
def test_unusual_pictures_are_shown_whole_upright_and_in_colour(qapp, tmp_path, screen, kind):
    size = (4000, 3000) if kind == "too-large" else (41, 30)
    mode = {"grey": "L", "cmyk": "CMYK", "transparent": "RGBA"}.get(kind, "RGB")
    image, exif = Image.new("RGB", size, (200, 40, 40)).convert(mode), Image.Exif()
    if kind == "transparent":
        image.putalpha(0)
    exif[274] = 6 if kind == "rotated" else 1
    path = tmp_path / ("a.png" if kind == "transparent" else "a.jpg")
    image.save(path, exif=exif)
    decoder = Decoder()
    item = Item("picture", place_picture(screen, *picture_size(path)), path=path)
    shown = pixels(decoder.images(Stimulus("#0000ff", (item,)))[0].result())
    decoder.close()
    assert shown.shape[:2] == {"rotated": (41, 30), "too-large": (1080, 1440)}.get(kind, (30, 41))
    assert shown[-1, -1] == pytest.approx(
        {"grey": [88] * 3, "transparent": [0, 0, 255]}.get(kind, [200, 40, 40]), abs=3
    )


@pytest.mark.parametrize(
    ("options", "default", "hint"),
    [(["on"], "on", Texts().key_hint), (["stop", "on"], "on", Texts().choice_hint), (["override"], None, "")],
)
def test_the_foot_of_a_page_never_invites_a_click_on_the_experimenters_button(stage, options, default, hint):
    stage.present(Page("page", "Title", "", tuple(Option(name, name) for name in options), default))
    assert stage.window.page.hint() == hint


def test_labels_too_long_for_their_row_are_wrapped_and_not_cut(stage):
    def shown(label):
        stage.present(Page("page", "Title", "", tuple(Option(str(number), label) for number in range(5))))
        return stage.window.page.buttons["0"]

    assert shown("Go on").text() == "Go on"
    words = "Ja ja"
    while "\n" not in (button := shown(words)).text():
        assert button.width() >= button.sizeHint().width() and len(words) < 200
        words += " ja"
    assert button.width() >= button.sizeHint().width() and button.text().split() == words.split()


def test_letters_that_no_font_has_are_named(qapp):
    assert font_problem(Manifest(), "de") == ""
    assert "U+31349" in font_problem(Manifest(text=Texts(consent="\U00031349")), None)
