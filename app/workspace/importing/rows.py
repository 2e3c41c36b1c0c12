"""A file's first rows, with the columns that Foveal reads brought to the front, and the trials found in it."""

from PySide6.QtWidgets import QTableWidget, QTableWidgetItem

from analysis.readers.columns.layout import Layout
from analysis.readers.recording.options import ROLES
from analysis.readers.recording.recording import Recording
from tracker.session.tables import blank_rows

_MOST_ROWS = 40
_MOST_TRIALS = 200
_MOST_COLUMNS = 150
_MOST_CHARACTERS = 60


class _ReadOnly(QTableWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()


class FoundTrials(_ReadOnly):
    def show_recording(self, recording: Recording | None) -> None:
        self.clear()
        trials = blank_rows("trials") if recording is None else recording.trials[:_MOST_TRIALS]
        shown_s = (trials["offset_us"] - trials["onset_us"]) / 1e6
        baseline_s = (trials["onset_us"] - trials["baseline_onset_us"]) / 1e6
        columns = {
            "Trial": [str(trial + 1) for trial in trials["trial"]],
            "Picture": [name.decode() or "None named" for name in trials["picture"]],
        }
        if recording is not None and recording.samples:
            columns["Onset (s)"] = [f"{(onset_us - recording.span_us[0]) / 1e6:.3f}" for onset_us in trials["onset_us"]]
            columns["Shown (s)"] = [f"{seconds:.3f}" for seconds in shown_s]
            columns["Baseline (s)"] = [f"{seconds:.3f}" if seconds else "None" for seconds in baseline_s]
        levels: dict[str, list[str]] = {}
        for trial, name, value in recording.tables.get("conditions", ()) if recording else ():
            if trial < len(trials):
                levels.setdefault(name.decode(), [""] * len(trials))[trial] = value.decode()
        self.setRowCount(len(trials))
        self.setColumnCount(len(columns) + len(levels))
        for place, (name, cells) in enumerate([*columns.items(), *levels.items()]):
            self.setHorizontalHeaderItem(place, QTableWidgetItem(name))
            for row, cell in enumerate(cells):
                self.setItem(row, place, QTableWidgetItem(cell[:_MOST_CHARACTERS]))
        self.resizeColumnsToContents()


class FirstRows(_ReadOnly):
    def show_layout(self, layout: Layout | None) -> None:
        self.clear()
        if layout is None:
            self.setRowCount(0)
            self.setColumnCount(0)
            return
        uses: dict[int, list[str]] = {}
        for role in (role for role in ROLES if role in layout.roles):
            uses.setdefault(layout.roles[role].number, []).append(ROLES[role])
        names = layout.table.columns
        order = list(dict.fromkeys([*uses, *range(len(names))]))[:_MOST_COLUMNS]
        self.setColumnCount(len(order))
        self.setRowCount(min(_MOST_ROWS, len(layout.table.head)))
        for place, number in enumerate(order):
            use = f"→ {', '.join(uses[number])}" if number in uses else ""
            self.setHorizontalHeaderItem(place, QTableWidgetItem(f"{names[number][:_MOST_CHARACTERS]}\n{use}"))
            for row, cell in enumerate(layout.table.head_cells(number)[:_MOST_ROWS]):
                self.setItem(row, place, QTableWidgetItem(cell[:_MOST_CHARACTERS]))
        self.resizeColumnsToContents()
