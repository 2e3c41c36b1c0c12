import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QSizeF, Qt
from PySide6.QtGui import QImage, QKeyEvent, QPainter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from app.participant.decoder import Decoder
from app.participant.manikins import draw_manikin
from app.participant.painting import Artist
from app.participant.stage import WindowStage
from tracker.devices.base import local_us
from tracker.protocol.views import Blank, Input, Option, Page, Rating, Stimulus, Target
from tracker.study.manifest import Manifest
from tracker.study.pictures import picture_size
from tracker.study.screen import place_picture
from tracker.study.settings import ProtocolSettings
from tracker.study.texts import Texts

Key = Qt.Key
CONSENT = Page("consent", "Title", "<b>Body</b>", (Option("decline", "No"), Option("agree", "Yes & more")))
RATING = Rating("rating", "Title", options=(Option("reshow", "Reshow"), Option("on", "Next")))


@pytest.fixture
def stage(qapp, screen):
    stage = WindowStage(Manifest(), screen, qapp.primaryScreen(), local_us)
    yield stage
    stage.close()
    assert stage.window not in QApplication.topLevelWidgets()


@pytest.fixture
def picture(tmp_path, screen):
    Image.new("RGB", (40, 30), "red").save(tmp_path / "red.png")
    return Stimulus("#000000", tmp_path / "red.png", place_picture(screen, 40, 30))


def press(stage, *keys):
    for key in keys:
        QTest.keyClick(stage.window.windowHandle(), key)
    inputs = list(stage.inputs)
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
    assert press(stage, Key.Key_A, Key.Key_X, Key.Key_Escape) == [Input("skip"), Input("escape")]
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


def test_four_digits_and_enter_fill_the_rating_page(stage):
    stage.present(RATING)
    assert press(stage, Key.Key_Space) == []
    assert press(stage, "2", "9", "5", "7", Key.Key_Return) == [
        *map(Input, ["answer"] * 4, ["valence", "arousal", "dominance", "liking"], [2, 9, 5, 7]),
        Input("choose", "on"),
    ]


def test_a_slider_has_no_value_until_its_line_is_clicked(stage):
    stage.present(RATING)
    slider = stage.window.page.sliders["arousal"]
    QTest.mouseClick(slider, Qt.MouseButton.LeftButton, pos=QPoint(slider.width() // 2, 20))
    assert (slider.value, list(stage.inputs)) == (None, [])
    QTest.mouseClick(slider, Qt.MouseButton.LeftButton, pos=slider.position(6.3).toPoint())
    assert list(stage.inputs) == [Input("answer", "arousal", 6.3)]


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
        return painted((1920, 1080), lambda painter: artist.paint(painter, QSizeF(1920, 1080), view, image, 9))

    assert frame(picture).any(axis=2).sum() == 40 * 30
    assert (frame(Blank("#808080")) == 128).all()
    assert frame(picture, notice_on_pictures=True)[:60].any()
    assert frame(Target("#000000", (960, 540), (960, 540), 1))[:60].any()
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
    shown = pixels(decoder.image(Stimulus("#0000ff", path, place_picture(screen, *picture_size(path)))).result())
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
