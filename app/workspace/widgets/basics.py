"""Small widgets with safe defaults: text is never read as markup, and every control has a name."""

import html
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

STRETCH = None  # Among the items of a row or column: space that takes up the slack.
_FRAME = QSize(16, 44)  # Room for the title bar and borders, whose size is unknown until a window shows.


def resize_within_screen(window: QWidget, width: int, height: int) -> None:
    window.resize((window.screen().availableSize() - _FRAME).boundedTo(QSize(width, height)))


def set_role(widget: QWidget, role: str) -> None:
    """Labels: title, heading, muted, good, warning, bad, badge. Buttons: primary, quiet. Frames: card."""
    if (widget.property("role") or "") != role:
        widget.setProperty("role", role)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)


def plain_tip(text: str) -> str:
    """A tooltip that shows this text as it is. Qt would otherwise guess whether it is markup."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


class Label(QLabel):
    def __init__(self, text: str = "", role: str = "", wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setText(text)
        set_role(self, role)


class ElidedLabel(Label):
    """One line that shortens itself, so that a long name never widens the window."""

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(plain_tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def button(text: str, action: Callable[[], object] | None = None, role: str = "", tip: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(plain_tip(tip))
    set_role(made, role)
    if action:
        made.clicked.connect(lambda: action())
    return made


def filter_field(name: str, hint: str = "Filter") -> QLineEdit:
    field = QLineEdit(placeholderText=hint, clearButtonEnabled=True)
    field.setAccessibleName(name)
    field.setMaximumWidth(220)
    return field


class Choice(QComboBox):
    """A drop-down list of values, each with its wording. `activated` fires only for the user's own choice."""

    def __init__(self, name: str, options: Mapping[Any, str] | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.values: list[Any] = []
        self.setMaxVisibleItems(20)
        self.set_options(options or {})

    def set_options(self, options: Mapping[Any, str]) -> None:
        """Keeps the chosen value if it is still on offer."""
        chosen = [self.value()] if self.count() else []
        self.values = list(options)
        self.clear()
        self.addItems(list(options.values()))
        for value in chosen:
            self.set_value(value)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past a setting must not change it.

    def value(self) -> Any:
        return self.values[self.currentIndex()] if self.values else None

    def set_value(self, value: object) -> None:
        if value in self.values:
            self.setCurrentIndex(self.values.index(value))


def _filled(layout: QBoxLayout, items: tuple[QWidget | QLayout | None, ...], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def row(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def framed(layout: QLayout, role: str = "") -> QFrame:
    """A layout as a widget. The role `card` gives it a panel and a border."""
    frame = QFrame()
    set_role(frame, role)
    frame.setLayout(layout)
    return frame


def stacked(*widgets: QWidget) -> QStackedWidget:
    stack = QStackedWidget()
    for widget in widgets:
        stack.addWidget(widget)
    return stack


def scrolling(widget: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(widget)
    return area


class EmptyState(QWidget):
    """Says why a view is empty and what to do next. Each action is a button's text and what it does."""

    def __init__(self, title: str = "", text: str = "", *actions: tuple[str, Callable[[], object]]) -> None:
        super().__init__()
        self.title = Label(role="title", wrap=True)
        self.text = Label(role="muted", wrap=True)
        self._buttons = row()
        for label in (self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = column(STRETCH, self.title, self.text, row(STRETCH, self._buttons, STRETCH), STRETCH, spacing=12)
        layout = row(STRETCH, middle, STRETCH, margin=16)
        layout.setStretch(1, 3)
        self.setLayout(layout)
        self.say(title, text, *actions)

    def say(self, title: str, text: str = "", *actions: tuple[str, Callable[[], object]]) -> None:
        self.title.setText(title)
        self.text.setText(text)
        clear_layout(self._buttons)
        for index, (caption, action) in enumerate(actions):
            self._buttons.addWidget(button(caption, action, "" if index else "primary"))


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
