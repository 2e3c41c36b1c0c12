"""The look of the participant's pages. Sizes are for 1920x1080, and scale with the window."""

import re
from unicodedata import east_asian_width

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QLabel, QWidget

# Dark, so that a page after a picture does not dazzle. Blue and amber stay apart for colour-blind eyes.
BACKGROUND, CARD, RAISED, LINE = "#171b23", "#212734", "#2c3445", "#4a556b"
INK, MUTED, ACCENT, GOOD, WARNING, RECORDING = "#eef1f6", "#a6b0c3", "#7fc0ff", "#6fdcb4", "#ffc163", "#ff6b6b"

_SHEET = f"""
QWidget {{ color: {INK}; font-size: 28px; }}
QWidget#window, QScrollArea, QScrollArea > QWidget > QWidget {{ background: {BACKGROUND}; border: none; }}
QLabel[role="title"] {{ font-size: 54px; font-weight: 600; padding-top: 6px; }}
QLabel[role="form-title"] {{ font-size: 36px; font-weight: 600; }}
QLabel[role="heading"] {{ font-size: 28px; font-weight: 600; }}
QLabel[role="body"] {{ font-size: 32px; }}
QLabel[role="instruction"] {{ font-size: 44px; font-weight: 600; }}
QLabel[role="small"] {{ font-size: 22px; color: {MUTED}; }}
QLabel[role="alert"] {{ font-size: 26px; color: {WARNING}; }}
QLabel[role="end"] {{ font-size: 24px; }}
QLabel[role="warning"] {{ color: {WARNING}; background: #2d2a25; border-radius: 14px; padding: 20px 30px; }}
QFrame#card {{ background: {CARD}; border: 3px solid {CARD}; border-radius: 20px; }}
QFrame#question {{ border: 3px solid {BACKGROUND}; border-radius: 20px; }}
QFrame#card[missing="true"], QFrame#question[missing="true"] {{ border-color: {WARNING}; }}
QTextEdit {{ background: {CARD}; border: none; border-radius: 14px; }}
QTextEdit[role="short"] {{ background: {BACKGROUND}; font-size: 32px; }}
QPushButton {{
    background: {RAISED}; border: 3px solid {RAISED}; border-radius: 14px; padding: 16px 36px; outline: none;
}}
QPushButton:hover {{ background: {LINE}; border-color: {LINE}; }}
QPushButton[role="chip"] {{ font-size: 23px; padding: 12px 14px; }}
QPushButton[role="main"], QPushButton:checked {{ background: {ACCENT}; border-color: {ACCENT}; color: {BACKGROUND}; }}
QPushButton[role="main"] {{ font-weight: 600; padding: 16px 64px; }}
QPushButton[cursor_is="near"] {{ border-color: {LINE}; }}
QPushButton:focus, QPushButton[cursor_is="here"] {{ border-color: {INK}; }}
QPushButton:disabled {{ background: {CARD}; border-color: {CARD}; color: {LINE}; }}
QLineEdit {{
    background: {CARD}; border: 3px solid {RAISED}; border-radius: 12px; padding: 10px 16px;
    placeholder-text-color: #8792a8; selection-background-color: {ACCENT}; selection-color: {BACKGROUND};
}}
QLineEdit[role="chip"] {{ font-size: 23px; padding: 8px 14px; }}
QLineEdit:focus {{ border-color: {ACCENT}; }}
QProgressBar {{ background: {RAISED}; border: none; border-radius: 6px; max-height: 14px; }}
QProgressBar::chunk {{ background: {ACCENT}; border-radius: 6px; }}
QScrollBar:vertical {{ background: {CARD}; width: 18px; border-radius: 8px; }}
QScrollBar::handle:vertical {{ background: {MUTED}; min-height: 60px; border-radius: 8px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
"""


def unit_of(width: float, height: float) -> float:
    return min(width / 1920, height / 1080)


def style_sheet(unit: float) -> str:
    return re.sub(r"(\d+)px", lambda size: f"{max(1, round(int(size[1]) * unit))}px", _SHEET)


def label(text: str, role: str = "", align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignCenter) -> QLabel:
    """A study's text is never taken for markup."""
    made = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText, alignment=align)
    made.setText(text)
    made.setProperty("role", role)
    return made


def set_property(widget: QWidget, name: str, value: object) -> None:
    """One that the style sheet selects by."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()


def letters_wide(text: str) -> int:
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)


def pen(colour: str | QColor, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def smooth_painter(widget: QWidget) -> QPainter:
    painter = QPainter(widget)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    return painter
