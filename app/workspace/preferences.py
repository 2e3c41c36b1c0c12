"""What the window remembers between runs. None of it affects a result."""

import os
from pathlib import Path

from platformdirs import user_config_path
from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QSplitter

MAX_RECENT = 8


class Preferences(QSettings):
    def __init__(self) -> None:
        path = os.environ.get("FOVEAL_SETTINGS") or user_config_path("Foveal", appauthor=False) / "settings.ini"
        super().__init__(str(path), QSettings.Format.IniFormat)

    def text(self, key: str, default: str = "") -> str:
        value = self.value(key)
        return value if isinstance(value, str) else default

    def data(self, key: str) -> QByteArray:
        value = self.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def recent(self) -> list[Path]:
        return [Path(line) for line in self.text("recent").split("\n") if line]

    def add_recent(self, path: Path) -> None:
        paths = list(dict.fromkeys([path, *self.recent()]))[:MAX_RECENT]
        self.setValue("recent", "\n".join(map(str, paths)))

    def remember_splitter(self, key: str, splitter: QSplitter) -> None:
        """Put a filled splitter back as the user left it, and keep track of it from now on."""
        splitter.restoreState(self.data(f"layout/{key}"))
        splitter.splitterMoved.connect(lambda *_: self.setValue(f"layout/{key}", splitter.saveState()))
