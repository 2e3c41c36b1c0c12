"""The widgets that take a form's answers. Each is one stop for Tab, and reports its answer as text."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QSizePolicy, QWidget

from app.participant import style
from app.participant.keyboard import digit_of
from app.participant.manikins import draw_manikin
from app.participant.pages import Setting, button, wrapped
from tracker.protocol.answers import as_number, fits
from tracker.study.model.forms import TICK_SEPARATOR, Question

_MORPH_MS = 140
_ARROWS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Down: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: 1}
_MOST_IN_A_ROW = 11
_ROW_LETTERS = 125  # About as many fit across the page.
_LONGEST_TEXT = 5000


class Field(QWidget):
    """`typed` follows `answered` when a single digit was the whole answer."""

    answered = Signal(str)
    typed = Signal()

    def __init__(self, question: Question, setting: Setting) -> None:
        super().__init__()
        self.question = question
        self.setting = setting
        self.answer = ""
        self._digits = ""
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_answer(self, answer: str) -> None:
        self.answer = answer

    def give(self, answer: str) -> None:
        if answer != self.answer:
            self.show_answer(answer)
            self.answered.emit(answer)

    def type_digit(self, digit: str, low: float, high: float) -> int | None:
        """The number typed so far, if it lies in the range. `1` and then `0` is ten where the range has one."""
        self._digits = self._digits + digit if int(self._digits + digit) <= high else digit
        return int(self._digits) if low <= int(self._digits) <= high else None

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._digits = ""
        self.show_answer(self.answer)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.show_answer(self.answer)


class Slider(Field):
    """Until it is touched it has no value and no handle, which would suggest one. It always runs left to right."""

    def __init__(self, question: Question, setting: Setting) -> None:
        super().__init__(question, setting)
        self._low, self._high = question.span
        self._figure = question.style != "slider"
        self._dragging = False
        middle = (self._low + self._high) / 2
        self._morph = QVariantAnimation(self, duration=_MORPH_MS, startValue=middle, endValue=middle)
        self._morph.valueChanged.connect(self._redraw)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMinimumHeight(setting.px(260 if self._figure else 90))

    def _redraw(self) -> None:
        self.update()

    def show_answer(self, answer: str) -> None:
        if answer and answer != self.answer:
            value = as_number(answer)
            glide = self._figure and self.isVisible() and not self._dragging
            start = self._morph.currentValue() if glide else value
            self._morph.stop()
            self._morph.setStartValue(start)
            self._morph.setEndValue(value)
            self._morph.start()
        self.answer = answer
        self.update()

    def position(self, value: float) -> QPointF:
        margin = self.setting.px(44)
        share = (value - self._low) / (self._high - self._low)
        return QPointF(margin + (self.width() - 2 * margin) * share, self.height() - self.setting.px(56))

    def _move(self, value: float) -> None:
        """In about a hundred steps: tenths on a scale of 1 to 9."""
        decimals = max(0, math.ceil(math.log10(50 / (self._high - self._low))))
        self.give(f"{round(min(self._high, max(self._low, value)), decimals):.15g}")

    def _move_to(self, event: QMouseEvent) -> None:
        left = self.position(self._low).x()
        right = self.position(self._high).x()
        self._move(self._low + (self._high - self._low) * (event.position().x() - left) / (right - left))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        on_the_line = event.position().y() > self.height() - self.setting.px(100)  # A click on the figure is no answer.
        if event.button() == Qt.MouseButton.LeftButton and on_the_line:
            self._move_to(event)
            self._dragging = True

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragging:
            self._move_to(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if digit := digit_of(event):
            if (number := self.type_digit(digit, self._low, self._high)) is not None:
                self._move(number)
                if self._high < 10:
                    self.typed.emit()
        elif event.key() in _ARROWS:
            start = as_number(self.answer) if self.answer else (self._low + self._high) / 2
            self._move(start + _ARROWS[Qt.Key(event.key())] * self._tick_step() / 2)
        else:
            event.ignore()

    def _tick_step(self) -> float:
        span = self._high - self._low
        return 1 if 2 <= span <= 12 and span % 1 == 0 else span / 10

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self._morph.currentValue()
        unit = self.setting.unit
        with style.smooth_painter(self) as painter:
            painter.setPen(style.pen(style.LINE, 8 * unit))
            painter.drawLine(self.position(self._low), self.position(self._high))
            self._paint_ticks(painter)
            if self.answer:
                painter.setPen(style.pen(style.INK if self.hasFocus() else style.ACCENT, 4 * unit))
                painter.setBrush(QColor(style.ACCENT))
                painter.drawEllipse(self.position(shown), 18 * unit, 18 * unit)
            if self._figure:
                side = min(self.width(), self.height() - 90 * unit)
                painter.translate(self.width() / 2, (self.height() - 90 * unit) / 2)
                painter.scale(side / 100, side / 100)
                draw_manikin(painter, self.question.style, 1 + 8 * (shown - self._low) / (self._high - self._low))

    def _paint_ticks(self, painter: QPainter) -> None:
        unit = self.setting.unit
        font = painter.font()
        font.setPixelSize(self.setting.px(21))
        painter.setFont(font)
        painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        painter.setPen(style.pen(style.ACCENT if self.hasFocus() else style.MUTED, 11 * unit))
        for count in range(round((self._high - self._low) / self._tick_step()) + 1):
            value = self._low + count * self._tick_step()
            point = self.position(value)
            painter.drawPoint(point)
            box = QRectF(point + QPointF(-44, 22) * unit, point + QPointF(44, 56) * unit)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"{value:.4g}")


class Buttons(Field):
    """A scale's steps, choices or ticks. A digit presses a step by its number, and a choice by its place."""

    def __init__(self, question: Question, setting: Setting) -> None:
        super().__init__(question, setting)
        self._cursor = 0
        self._by_keys = False
        labels = question.labels or question.options
        columns = len(labels) if question.kind == "scale" else _columns_for(labels)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(setting.px(10))
        self.buttons = {}
        for at, (option, text) in enumerate(zip(question.options, labels, strict=True)):
            chip = self.buttons[option] = button(wrapped(text, _ROW_LETTERS // columns + 2), "chip")
            chip.setCheckable(True)
            chip.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            chip.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Minimum)
            chip.clicked.connect(lambda _=False, option=option: self._click(option))
            grid.addWidget(chip, *divmod(at, columns))

    def _click(self, option: str) -> None:
        self._by_keys = False
        self.setFocus()
        self.press(option)

    def chosen(self) -> list[str]:
        return self.answer.split(TICK_SEPARATOR) if self.question.kind == "ticks" else [self.answer]

    def press(self, option: str) -> None:
        """Pressing an answer again takes it back, unless it is a scale's."""
        if self.question.kind == "ticks":
            ticks = set(self.chosen()) ^ {option}
            self.give(TICK_SEPARATOR.join(each for each in self.buttons if each in ticks))
        else:
            self.give("" if option == self.answer and self.question.kind == "choice" else option)
        self._cursor = list(self.buttons).index(option)
        self.show_answer(self.answer)

    def show_answer(self, answer: str) -> None:
        self.answer = answer
        for at, (option, chip) in enumerate(self.buttons.items()):
            chip.setChecked(option in self.chosen())
            # The whole row shows that it has the keyboard, since marking one button would suggest an answer.
            cursor = "" if not self.hasFocus() else "here" if self._by_keys and at == self._cursor else "near"
            style.set_property(chip, "cursor_is", cursor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        options = list(self.buttons)
        low, high = self.question.span if self.question.kind == "scale" else (1, len(options))
        if digit := digit_of(event):
            if (number := self.type_digit(digit, low, high)) is not None:
                self.press(options[int(number - low)])
                if high < 10 and self.question.kind != "ticks" and self.answer:
                    self.typed.emit()
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            step = _ARROWS[Qt.Key(event.key())] * (-1 if self.isRightToLeft() else 1)
            self._cursor = min(len(options) - 1, max(0, self._cursor + step * self._by_keys))
            self._by_keys = True
            self.show_answer(self.answer)
        elif event.key() == Qt.Key.Key_Space and self._by_keys:
            self.press(options[self._cursor])
        else:
            event.ignore()


def _columns_for(labels: list[str]) -> int:
    if len(labels) <= _MOST_IN_A_ROW and sum(style.letters_wide(text) + 4 for text in labels) <= _ROW_LETTERS + 20:
        return len(labels)
    return max(1, min(5, _ROW_LETTERS // (max(map(style.letters_wide, labels)) + 2)))


class Line(QLineEdit):
    """A number, or the participant's own words."""

    answered = Signal(str)
    typed = Signal()

    def __init__(self, question: Question, prompt: str) -> None:
        super().__init__(placeholderText=prompt, maxLength=_LONGEST_TEXT)
        self.question = question
        self.answer = ""
        self.setProperty("role", "chip")
        self.textEdited.connect(self._edited)

    def _edited(self, text: str) -> None:
        if self.question.kind == "text" and not fits(self.question, text):  # It would be cut off in the session.
            self.setText(self.answer)
        else:
            self.answer = text
            self.answered.emit(text)

    def show_answer(self, answer: str) -> None:
        """While somebody types, the box is ahead of the protocol and is left alone."""
        if not self.isModified() and self.text() != answer:
            self.answer = answer
            self.setText(answer)
