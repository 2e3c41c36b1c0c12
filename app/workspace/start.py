"""The start page: a new study, an old one, or the demo."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPushButton, QWidget

from app.qt import ICON
from app.workspace.widgets.basics import STRETCH, Label, column, framed, plain_tip, row, set_role
from tracker import VERSION

_TILES_IN_A_ROW = 3


def _tile(title: str, text: str, action: Callable[[], object]) -> QPushButton:
    tile = QPushButton()
    set_role(tile, "tile")
    tile.setAccessibleName(title)
    tile.setAccessibleDescription(text)
    tile.setAutoDefault(True)
    tile.setLayout(column(Label(title, "heading"), Label(text, "muted", wrap=True), STRETCH, margin=14, spacing=4))
    tile.setMinimumHeight(3 * tile.fontMetrics().height() + 38)
    tile.clicked.connect(lambda: action())
    return tile


class StartPage(QWidget):
    recent_chosen = Signal(object)

    def __init__(self, actions: list[tuple[str, str, Callable[[], object]]]) -> None:
        super().__init__()
        mark = Label()
        mark.setPixmap(QPixmap(str(ICON)))
        mark.setScaledContents(True)
        mark.setFixedSize(64, 64)
        name = column(
            Label("Foveal", "hero"), Label("Eye-tracking studies of how pictures make people feel", "muted"), spacing=0
        )
        tiles = column(spacing=12)
        for first in range(0, len(actions), _TILES_IN_A_ROW):
            line = row(spacing=12)
            for action in actions[first : first + _TILES_IN_A_ROW]:
                line.addWidget(_tile(*action), 1)
            tiles.addLayout(line)
        self.recent = QListWidget()
        self.recent.setAccessibleName("Recent studies and sessions")
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        set_role(self.recent, "nav")
        self.recent.itemClicked.connect(self._choose)
        self.recent.itemActivated.connect(self._choose)
        self._recent_heading = Label("Recent", "heading")
        hint = Label(f"Or drop a study, a session file or a folder of pictures here.   Version {VERSION}", "muted")
        body = framed(
            column(row(mark, name, STRETCH, spacing=16), tiles, self._recent_heading, self.recent, hint, spacing=16)
        )
        body.setFixedWidth(760)
        self.setLayout(column(STRETCH, row(STRETCH, body, STRETCH), STRETCH, margin=16))

    def set_recent(self, paths: list[Path]) -> None:
        self._paths = paths
        self.recent.clear()
        for path in paths:
            QListWidgetItem(f"{path.name}   —   {path.parent}", self.recent).setToolTip(plain_tip(str(path)))
        self.recent.setFixedHeight(min(6, len(paths)) * (self.fontMetrics().height() + 15) + 4)
        self.recent.setVisible(bool(paths))
        self._recent_heading.setVisible(bool(paths))

    def _choose(self, item: QListWidgetItem) -> None:
        self.recent_chosen.emit(self._paths[self.recent.row(item)])
