"""The rating page: three manikins on sliders, emotions, and liking."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QHBoxLayout, QLineEdit, QPushButton, QVBoxLayout, QWidget

from app.participant import style
from app.participant.manikins import draw_manikin
from app.participant.pages import ENTER_KEYS, LEFT_ALIGNED, PageWidget, button, sync_text
from app.participant.style import label
from tracker.protocol.views import Input, Rating
from tracker.session.tables import EMOTIONS

_MORPH_MS = 140
_ARROW_STEPS = {Qt.Key.Key_Left: -0.5, Qt.Key.Key_Down: -0.5, Qt.Key.Key_Right: 0.5, Qt.Key.Key_Up: 0.5}


def _digit(event: QKeyEvent) -> int:
    return int(event.text()) if event.text().isdecimal() else 0


class ManikinSlider(QWidget):
    """From 1 to 9 in tenths. Until it is touched it has no value and no handle, which would suggest one."""

    moved = Signal(float)

    def __init__(self, scale: str) -> None:
        super().__init__()
        self.scale = scale
        self.value: float | None = None
        self._dragging = False
        self._morph = QVariantAnimation(self, duration=_MORPH_MS, startValue=5.0, endValue=5.0)
        self._morph.valueChanged.connect(self._redraw)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def _redraw(self) -> None:
        self.update()

    def set_value(self, value: float, glide: bool = True) -> None:
        start = self._morph.currentValue() if glide else value
        self.value = value
        self._morph.stop()
        self._morph.setStartValue(start)
        self._morph.setEndValue(value)
        self._morph.start()

    def position(self, value: float) -> QPointF:
        margin = self.width() * 0.08
        return QPointF(margin + (self.width() - 2 * margin) * (value - 1) / 8, self.height() * 0.86)

    def _move(self, value: float, glide: bool = True) -> None:
        value = round(min(9.0, max(1.0, value)), 1)
        if value != self.value:
            self.set_value(value, glide)
            self.moved.emit(value)

    def _value_at(self, event: QMouseEvent) -> float:
        left, right = self.position(1).x(), self.position(9).x()
        return 1 + 8 * (event.position().x() - left) / (right - left)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        # A click on the figure is no answer.
        self._dragging = event.button() == Qt.MouseButton.LeftButton and event.position().y() > self.height() * 0.75
        if self._dragging:
            self._move(self._value_at(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragging:
            self._move(self._value_at(event), glide=False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if _digit(event):
            self._move(float(_digit(event)))
            self.focusNextChild()
        elif event.key() in _ARROW_STEPS:
            self._move((self.value or 5) + _ARROW_STEPS[Qt.Key(event.key())])
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        shown, size = self._morph.currentValue(), self.height() / 100
        with style.smooth_painter(self) as painter:
            painter.setPen(style.pen(style.LINE, 2 * size))
            painter.drawLine(self.position(1), self.position(9))
            font = painter.font()
            font.setPixelSize(max(1, round(5 * size)))
            painter.setFont(font)
            for step in range(1, 10):
                painter.setPen(style.pen(style.ACCENT if self.hasFocus() else style.MUTED, 2.6 * size))
                painter.drawPoint(self.position(step))
                box = QRectF(self.position(step) + QPointF(-10, 6) * size, self.position(step) + QPointF(10, 14) * size)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(step))
            if self.value is not None:
                painter.setPen(style.pen(style.INK if self.hasFocus() else style.ACCENT, size))
                painter.setBrush(QColor(style.ACCENT))
                painter.drawEllipse(self.position(shown), 4.4 * size, 4.4 * size)
            painter.translate(self.width() / 2, 39 * size)
            painter.scale(0.76 * size, 0.76 * size)
            draw_manikin(painter, self.scale, shown)


class RatingPageWidget(PageWidget[Rating]):
    def lay_out(self) -> None:
        px, text, column = self.setting.px, self.setting.text, self.column
        column.setContentsMargins(px(90), px(18), px(90), px(30))
        column.setSpacing(px(14))
        column.addStretch(1)
        column.addWidget(label(self.page.title, "heading", LEFT_ALIGNED))
        self.sliders: dict[str, ManikinSlider] = {}
        self._row([self._card(scale) for scale in ("valence", "arousal", "dominance")], spacing=24, stretch=100)
        self._section(text.rating_emotions)
        self.emotions = dict(zip(EMOTIONS, map(self._chip, text.emotion_names), strict=True))
        for name, chip in self.emotions.items():
            chip.clicked.connect(partial(self._tick, name))
        self._row(list(self.emotions.values()))
        self.other = QLineEdit(placeholderText=text.other_emotion, maxLength=500)
        self.other.setProperty("role", "chip")
        self.other.textEdited.connect(self._type)
        column.addWidget(self.other)
        self._section(text.rating_liking)
        self.liking = QButtonGroup(self)
        for step, name in enumerate(text.liking_steps, start=1):
            self.liking.addButton(self._chip(name), step)
        self.liking.idClicked.connect(lambda step: self.answer("liking", float(step)))
        self._row(list(self.liking.buttons()))
        column.addStretch(1)
        column.addSpacing(px(10))
        column.addLayout(self.button_row)
        for name, caption, _ in self.page.options:
            self.buttons[name] = button(caption, "main" if name == "on" else "")
            self.buttons[name].clicked.connect(partial(self.setting.send, Input("choose", name)))
            self.button_row.addWidget(self.buttons[name])
        self.button_row.insertWidget(1, label(text.rating_hint, "small"), stretch=1)

    def _section(self, heading: str) -> None:
        self.column.addSpacing(self.setting.px(12))
        self.column.addWidget(label(heading, "heading", LEFT_ALIGNED))

    def _row(self, widgets: list[QWidget], spacing: int = 10, stretch: int = 0) -> None:
        row = QHBoxLayout()
        row.setSpacing(self.setting.px(spacing))
        for widget in widgets:
            row.addWidget(widget, stretch=1)
        self.column.addLayout(row, stretch)

    def _chip(self, text: str) -> QPushButton:
        chip = button(text, "chip")
        chip.setCheckable(True)
        return chip

    def _card(self, scale: str) -> QFrame:
        px, card = self.setting.px, QFrame()
        card.setObjectName("card")
        low, high = getattr(self.setting.text, f"{scale}_ends")
        self.sliders[scale] = slider = ManikinSlider(scale)
        slider.setAccessibleName(f"{low}, 1, to {high}, 9")
        slider.setMinimumHeight(px(260))
        slider.moved.connect(partial(self.answer, scale))
        card.setMaximumHeight(px(490))
        column, ends = QVBoxLayout(card), QHBoxLayout()
        column.setContentsMargins(px(14), px(14), px(14), px(14))
        column.setSpacing(0)
        ends.setContentsMargins(px(24), 0, px(24), 0)
        ends.addWidget(label(low, "end", LEFT_ALIGNED))
        ends.addWidget(label(high, "end", Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter))
        column.addWidget(slider, stretch=1)
        column.addLayout(ends)
        return card

    def _tick(self, name: str, *_: object) -> None:
        self.answer(name, self.emotions[name].isChecked())

    def _type(self, text: str) -> None:
        self.answer("other_text", text)
        if text.strip() and not self.emotions["other"].isChecked():
            self.emotions["other"].click()

    def start_focus(self) -> QWidget:
        return next((slider for slider in self.sliders.values() if slider.value is None), self.buttons["on"])

    def show_page(self, page: Rating) -> None:
        super().show_page(page)
        for scale, slider in self.sliders.items():
            if scale in page.answers and page.answers[scale] != slider.value:
                slider.set_value(float(page.answers[scale]), glide=self.isVisible())
        for name, chip in self.emotions.items():
            chip.setChecked(bool(page.answers.get(name)))
        if "liking" in page.answers:
            self.liking.button(int(page.answers["liking"])).setChecked(True)
        sync_text(self.other, str(page.answers.get("other_text", "")))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Four digits and Enter fill the page. Space alone never leaves it."""
        if 1 <= _digit(event) <= 7:
            self.liking.button(_digit(event)).click()
            self.buttons["on"].setFocus()
        elif event.key() in ENTER_KEYS and self.focusWidget() is self.other:
            self.focusNextChild()
        elif event.key() in ENTER_KEYS:
            self.setting.send(Input("choose", "reshow" if self.focusWidget() is self.buttons["reshow"] else "on"))
