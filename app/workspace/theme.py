"""Light and dark looks. A widget picks a look with its `role` property, as `widgets.basics` does."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QWidget

CHOICES = ("system", "light", "dark")
_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Colours:
    window: str
    panel: str
    stripe: str
    border: str
    text: str
    muted: str
    accent: str  # For text and lines.
    fill: str  # Behind white text.
    selection: str
    good: str
    warning: str
    bad: str
    bad_fill: str


LIGHT = Colours(
    window="#f3f4f6", panel="#ffffff", stripe="#f7f8fa", border="#d3d7de", text="#1b1f27", muted="#5c6573",
    accent="#0068a5", fill="#0072b2", selection="#d5e9f7", good="#00755a", warning="#8f5f00", bad="#b84300",
    bad_fill="#fde9de",
)  # fmt: skip
DARK = Colours(
    window="#191c21", panel="#23272e", stripe="#282d35", border="#3c434e", text="#e7e9ed", muted="#a0a9b6",
    accent="#62b8ec", fill="#1478b5", selection="#24465f", good="#45cba2", warning="#f0b93f", bad="#ff9160",
    bad_fill="#48291b",
)  # fmt: skip


class Theme(QObject):
    """Widgets that paint themselves read `colours`, and connect one of their methods to `changed`."""

    changed = Signal()
    colours = LIGHT

    def apply(self, window: QWidget, choice: str) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.colours = DARK if choice == "dark" or (choice != "light" and system_is_dark) else LIGHT
        if QApplication.style().name() != "fusion":
            QApplication.setStyle("Fusion")
        QApplication.setPalette(_palette(self.colours))
        sheet = Template((_FOLDER / "theme.qss").read_text(encoding="utf-8"))
        window.setStyleSheet(sheet.substitute(asdict(self.colours), icons=(_FOLDER / "icons").as_posix()))
        self.changed.emit()


@cache
def theme() -> Theme:
    return Theme()


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.panel), QColor(colours.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)
    for roles, colour in (
        (texts, colours.text),
        ((role.Base, role.ToolTipBase), colours.panel),
        ((role.AlternateBase,), colours.stripe),
        ((role.PlaceholderText,), colours.muted),
        ((role.Highlight,), colours.selection),
        ((role.Link, role.Accent), colours.accent),
        ((role.Mid,), colours.border),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor("#868d98"))
    return palette
