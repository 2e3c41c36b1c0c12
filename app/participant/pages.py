"""Pages of text and buttons. A page only reports what the participant does; the protocol decides what follows."""

import textwrap
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QScrollBar,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from app.participant import style
from app.participant.style import label
from tracker.protocol.views import Input, Page
from tracker.study.model.texts import Texts
from tracker.study.screen import Screen

P = TypeVar("P", bound=Page)
ENTER_KEYS = Qt.Key.Key_Return, Qt.Key.Key_Enter
LEFT_ALIGNED = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
SCROLL_KEYS = {
    Qt.Key.Key_Up: QScrollBar.SliderAction.SliderSingleStepSub,
    Qt.Key.Key_Down: QScrollBar.SliderAction.SliderSingleStepAdd,
    Qt.Key.Key_PageUp: QScrollBar.SliderAction.SliderPageStepSub,
    Qt.Key.Key_PageDown: QScrollBar.SliderAction.SliderPageStepAdd,
    Qt.Key.Key_Home: QScrollBar.SliderAction.SliderToMinimum,
    Qt.Key.Key_End: QScrollBar.SliderAction.SliderToMaximum,
}
TEXT_WIDTH = 1240
LONG_TEXT = 260  # Characters. Longer text is read, not glanced at, so it is set flush left.


@dataclass(frozen=True)
class Setting:
    """What every page needs to know."""

    text: Texts
    screen: Screen
    unit: float
    send: Callable[[Input], None]
    right_to_left: bool = False

    def px(self, size: float) -> int:
        return round(size * self.unit)


def button(text: str, role: str = "") -> QPushButton:
    made = QPushButton(text.replace("&", "&&"))
    made.setProperty("role", role)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    return made


def wrapped(text: str, letters: int) -> str:
    """A button does not wrap its words by itself. Chinese and Japanese break anywhere, and other scripts at spaces."""
    wide = style.letters_wide(text) > len(text)
    return textwrap.fill(text, max(2, letters // 2 if wide else letters), break_long_words=wide)


class PageWidget(QWidget, Generic[P]):
    """A heading, whatever `fill` adds, and a row of buttons."""

    def __init__(self, page: P, setting: Setting) -> None:
        super().__init__()
        self.page = page
        self.setting = setting
        self.buttons: dict[str, QPushButton] = {}
        self.button_row = QHBoxLayout()
        self.column = QVBoxLayout(self)
        self.button_row.setSpacing(setting.px(20))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.lay_out()
        self.show_page(page)

    def lay_out(self) -> None:
        px = self.setting.px
        column = self.column
        column.setContentsMargins(px(60), px(10), px(60), px(40))
        column.setSpacing(px(30))
        column.addStretch(1)
        column.addWidget(label(self.page.title, "title"))
        self.fill()
        if self.page.warning:
            warning = label(self.page.warning, "warning")
            self.add_centred(warning, TEXT_WIDTH)
            warning.setFixedWidth(self.even_width(warning))
        column.addSpacing(px(6))
        column.addLayout(self.button_row)
        column.addStretch(1)
        self.hint_label = label(self.hint(), "small")
        column.addWidget(self.hint_label)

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
        widest = self.setting.px(TEXT_WIDTH)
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

    def step_focus(self, forward: bool) -> None:
        self.focusNextPrevChild(forward)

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

    def answer(self, name: str, value: str) -> None:
        self.setting.send(Input("answer", name, value))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (*ENTER_KEYS, Qt.Key.Key_Space):
            focused = (name for name, widget in self.buttons.items() if widget is self.focusWidget())
            if name := next(focused, self.page.default):
                self.setting.send(Input("choose", name))
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right) and self.buttons:
            self._focus_beside_default(-1 if (event.key() == Qt.Key.Key_Left) != self.isRightToLeft() else 1)

    def _focus_beside_default(self, step: int) -> None:
        names = list(self.buttons)
        start = names.index(self.page.default) if self.page.default in names else 0 if step < 0 else len(names)
        self.buttons[names[min(len(names) - 1, max(0, start + step))]].setFocus()


class TextPage(PageWidget[Page]):
    def fill(self) -> None:
        long = len(self.page.body) > LONG_TEXT
        body = label(self.page.body, "", LEFT_ALIGNED) if long else label(self.page.body, "body")
        margin = self.setting.px(30) if long else (self.setting.px(TEXT_WIDTH) - self.even_width(body)) // 2
        body.setContentsMargins(margin, 0, margin, 0)
        self.scroller = _Scroller(body)
        self.add_centred(self.scroller, TEXT_WIDTH)
        if self.page.progress is not None:
            bar = QProgressBar(textVisible=False, maximum=1000, value=round(1000 * self.page.progress))
            self.add_centred(bar, 800)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in SCROLL_KEYS:
            self.scroller.verticalScrollBar().triggerAction(SCROLL_KEYS[Qt.Key(event.key())])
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
