"""A drop-down list in which several names can be ticked."""

from collections.abc import Collection, Iterable

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy

_MOST_NAMES = 150
_MOST_CHARACTERS = 26


class Ticks(QPushButton):
    changed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__("None")
        self.setAccessibleName(name)
        self.setAutoDefault(False)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.names = QMenu(self)
        self.setMenu(self.names)
        self.names.triggered.connect(self._on_ticked)
        self._chosen: tuple[str, ...] | None = None

    def chosen(self) -> tuple[str, ...] | None:
        """None until the user has changed a tick."""
        return self._chosen

    def forget(self) -> None:
        self._chosen = None

    def offer(self, names: Iterable[str], found: Collection[str] = ()) -> None:
        """`found` are ticked until the user chooses."""
        ticked = found if self._chosen is None else self._chosen
        self.names.clear()
        for name in list(dict.fromkeys([*ticked, *filter(None, names)]))[:_MOST_NAMES]:
            action = QAction(name.replace("&", "&&"), self.names, checkable=True)
            action.setData(name)
            action.setChecked(name in ticked)
            self.names.addAction(action)
        self.setEnabled(not self.names.isEmpty())
        self._show(ticked)

    def _on_ticked(self) -> None:
        self._chosen = tuple(action.data() for action in self.names.actions() if action.isChecked())
        self._show(self._chosen)
        self.changed.emit()

    def _show(self, names: Collection[str]) -> None:
        text = ", ".join(names) or "None"
        short = text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"
        self.setText(f"{short}  ▾".replace("&", "&&"))
