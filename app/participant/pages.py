"""Pages of text and buttons. A page only reports what the participant does; the protocol decides what follows."""

import textwrap
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QPointF, QRegularExpression, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPaintEvent, QRegularExpressionValidator, QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyledItemDelegate,
    QVBoxLayout,
    QWidget,
)

from app.participant import style
from app.participant.style import label
from tracker.protocol.views import Asked, Demographics, Input, Page
from tracker.study.screen import Screen
from tracker.study.texts import Texts

P = TypeVar("P", bound=Page)
ENTER_KEYS = Qt.Key.Key_Return, Qt.Key.Key_Enter
LEFT_ALIGNED = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_TEXT_WIDTH = 1240
_LONG_TEXT = 260  # Characters. Longer text is read, not glanced at, so it is set flush left.


@dataclass(frozen=True)
class Setting:
    """What every page needs to know."""

    text: Texts
    screen: Screen
    unit: float
    send: Callable[[Input], None]

    def px(self, size: float) -> int:
        return round(size * self.unit)


def button(text: str, role: str = "") -> QPushButton:
    made = QPushButton(text.replace("&", "&&"))
    made.setProperty("role", role)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    return made


class PageWidget(QWidget, Generic[P]):
    """A heading, whatever `fill` adds, and a row of buttons."""

    def __init__(self, page: P, setting: Setting) -> None:
        super().__init__()
        self.page, self.setting = page, setting
        self.buttons: dict[str, QPushButton] = {}
        self.button_row, self.column = QHBoxLayout(), QVBoxLayout(self)
        self.button_row.setSpacing(setting.px(20))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.lay_out()
        self.show_page(page)

    def lay_out(self) -> None:
        px, column = self.setting.px, self.column
        column.setContentsMargins(px(60), px(10), px(60), px(40))
        column.setSpacing(px(30))
        column.addStretch(1)
        column.addWidget(label(self.page.title, "title"))
        self.fill()
        if self.page.warning:
            warning = label(self.page.warning, "warning")
            self.add_centred(warning, _TEXT_WIDTH)
            warning.setFixedWidth(self.even_width(warning))
        column.addSpacing(px(6))
        column.addLayout(self.button_row)
        column.addStretch(1)
        column.addWidget(label(self.hint(), "small"))

    def hint(self) -> str:
        if len(self.page.options) > 1:
            return self.setting.text.choice_hint
        # A lone button that is no default, such as Stop, is not one to invite a click on.
        return self.setting.text.key_hint if self.page.default and self.page.name != "debrief" else ""

    def fill(self) -> None:
        raise NotImplementedError

    def add_centred(self, widget: QWidget, width: int) -> None:
        row = QHBoxLayout()
        widget.setFixedWidth(self.setting.px(width))
        row.addWidget(widget)
        self.column.addLayout(row)

    def even_width(self, text: QLabel) -> int:
        """The least width that takes no more lines, so that centred text ends in no lone word."""
        text.setStyleSheet(style.style_sheet(self.setting.unit))  # It is measured before it is in the window.
        text.ensurePolished()
        text.setMinimumWidth(0)
        widest = self.setting.px(_TEXT_WIDTH)
        height = text.heightForWidth(widest)
        narrowest = bisect_left(
            range(widest), True, widest // 2, key=lambda width: text.heightForWidth(width) <= height
        )
        return min(widest, narrowest + self.setting.px(20))

    def showEvent(self, event: QShowEvent) -> None:
        """Buttons do not wrap by themselves, and a translation's labels are often too long for their row."""
        room = self.window().width() - 2 * self.column.contentsMargins().left()
        crowded = [row for row in self.column.findChildren(QHBoxLayout) if row.minimumSize().width() > room]
        for each in self.findChildren(QPushButton):
            if any(row.indexOf(each) >= 0 for row in crowded):
                each.setText(textwrap.fill(each.text(), max(12, len(each.text()) * 2 // 3), break_long_words=False))
                each.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Minimum)

    def start_focus(self) -> QWidget:
        """The page itself, where Space and Enter choose the default."""
        return self

    def show_page(self, page: P) -> None:
        """Bring the widgets into line with the page."""
        self.page = page
        if list(self.buttons) != [option.name for option in page.options]:
            self._make_buttons()
        for option in page.options:
            self.buttons[option.name].setEnabled(option.enabled)

    def _make_buttons(self) -> None:
        while item := self.button_row.takeAt(0):
            if old := item.widget():
                if old.hasFocus():
                    self.setFocus()
                old.hide()
                old.deleteLater()
        self.buttons = {}
        self.button_row.addStretch()
        for name, text, _ in self.page.options:
            self.buttons[name] = button(text, "main" if name == self.page.default else "")
            self.buttons[name].clicked.connect(partial(self.setting.send, Input("choose", name)))
            self.button_row.addWidget(self.buttons[name])
        self.button_row.addStretch()

    def answer(self, name: str, value: str | float | bool) -> None:
        self.setting.send(Input("answer", name, value))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (*ENTER_KEYS, Qt.Key.Key_Space):
            focused = (name for name, widget in self.buttons.items() if widget is self.focusWidget())
            if name := next(focused, self.page.default):
                self.setting.send(Input("choose", name))
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right) and self.buttons:
            self._focus_beside_default(-1 if event.key() == Qt.Key.Key_Left else 1)

    def _focus_beside_default(self, step: int) -> None:
        names = list(self.buttons)
        start = names.index(self.page.default) if self.page.default in names else 0 if step < 0 else len(names)
        self.buttons[names[min(len(names) - 1, max(0, start + step))]].setFocus()


class TextPage(PageWidget[Page]):
    def fill(self) -> None:
        long = len(self.page.body) > _LONG_TEXT
        body = label(self.page.body, "", LEFT_ALIGNED) if long else label(self.page.body, "body")
        margin = self.setting.px(30) if long else (self.setting.px(_TEXT_WIDTH) - self.even_width(body)) // 2
        body.setContentsMargins(margin, 0, margin, 0)
        self.scroller = _Scroller(body)
        self.add_centred(self.scroller, _TEXT_WIDTH)
        if self.page.progress is not None:
            bar = QProgressBar(textVisible=False, maximum=1000, value=round(1000 * self.page.progress))
            self.add_centred(bar, 800)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.scroller.keyPressEvent(event)
        else:
            super().keyPressEvent(event)


class _Scroller(QScrollArea):
    """As tall as its text, and scrolling only where the screen has no room for that."""

    def __init__(self, text: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self._text = text
        self.setWidget(text)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Maximum)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def sizeHint(self) -> QSize:
        return QSize(self.width(), self._text.heightForWidth(self.width()) + 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)


class _Choices(QComboBox):
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with style.smooth_painter(self) as painter:
            size, tip = self.height() / 8, QPointF(self.width() - self.height() / 2, self.height() * 0.56)
            painter.setPen(style.pen(style.MUTED, size / 3))
            painter.drawPolyline([tip - QPointF(size, size), tip, tip + QPointF(size, -size)])


class DemographicsPage(PageWidget[Demographics]):
    def fill(self) -> None:
        self.column.addWidget(label(self.page.body))
        form, self.fields = QWidget(), {}
        grid = QGridLayout(form)
        grid.setSpacing(self.setting.px(18))
        for row, question in enumerate(self.page.questions):
            self.fields[question.name] = field = self._field(question)
            field.setAccessibleName(question.label)
            field.setFixedWidth(self.setting.px(620))
            grid.addWidget(label(question.label, align=LEFT_ALIGNED), row, 0)
            grid.addWidget(field, row, 1)
        self.add_centred(form, 1000)

    def _field(self, question: Asked) -> QLineEdit | QComboBox:
        if question.choices:
            choices = _Choices()
            choices.setItemDelegate(QStyledItemDelegate(choices))  # The usual one ignores the style sheet.
            choices.addItems([self.setting.text.no_answer, *question.choices])
            choices.activated.connect(lambda index: self.answer(question.name, ("", *question.choices)[index]))
            return choices
        line = QLineEdit(placeholderText=self.setting.text.no_answer, maxLength=200)
        if question.name == "age":
            line.setValidator(QRegularExpressionValidator(QRegularExpression(r"[0-9]{0,3}"), line))
        line.textEdited.connect(partial(self.answer, question.name))
        return line

    def hint(self) -> str:
        return ""

    def start_focus(self) -> QWidget:
        return next(iter(self.fields.values()))

    def show_page(self, page: Demographics) -> None:
        super().show_page(page)
        for name, field in self.fields.items():
            answer = str(page.answers.get(name, ""))
            if isinstance(field, QLineEdit):
                sync_text(field, answer)
            else:
                field.setCurrentIndex(max(0, field.findText(answer)))
                field.setProperty("answered", bool(answer))
                field.style().polish(field)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in a field goes to the next one, so that it cannot end the page by accident."""
        if event.key() in ENTER_KEYS and self.focusWidget() in self.fields.values():
            self.focusNextChild()
        else:
            super().keyPressEvent(event)


def sync_text(line: QLineEdit, text: str) -> None:
    """While somebody types, the box is ahead of the protocol and is left alone."""
    if not line.isModified() and line.text() != text:
        line.setText(text)
