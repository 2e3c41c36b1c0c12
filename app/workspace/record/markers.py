"""Record's choices for markers, and the flags that they amount to."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout

from app.workspace.preferences import Preferences
from app.workspace.widgets.basics import STRETCH, Choice, button, framed, row
from tracker.devices.markers.ports import BOXES, serial_ports
from tracker.errors import FovealError

KINDS = {"": "None", "serial": "Serial trigger box", "lsl": "Lab Streaming Layer (LSL)"}


class MarkerChoices(QObject):
    test_wanted = Signal()
    table_wanted = Signal()

    def __init__(self, form: QFormLayout, preferences: Preferences) -> None:
        super().__init__(form)
        self._form = form
        self._preferences = preferences
        self.kind = Choice("Markers", KINDS)
        self.port = Choice("Port")
        self.port.setEditable(True)
        self.box = Choice("Box", {name: box.label for name, box in BOXES.items()})
        self.gaze = QCheckBox("Stream gaze over LSL, to the local network")  # Never remembered.
        self.test = button("Send a test code", self.test_wanted.emit, "small")
        self.buttons = framed(row(self.test, button("Save the codes…", self.table_wanted.emit, "small"), STRETCH))
        for control in (self.kind, self.port, self.box):
            form.addRow(control.accessibleName(), control)
        form.addRow("", self.buttons)
        form.addRow(self.gaze)
        # A session that goes without its markers by oversight is lost for the EEG, so the last choice stays.
        self.kind.set_value(preferences.text("record/markers"))
        self.port.setEditText(preferences.text("record/port"))
        self.box.set_value(preferences.text("record/box"))
        self.kind.currentIndexChanged.connect(self._adapt)
        self._adapt()

    def port_arguments(self) -> list[str]:
        kind = self.kind.value()
        port = self.port.currentText().strip()
        for name, value in {"markers": kind, "port": port, "box": self.box.value()}.items():
            self._preferences.setValue(f"record/{name}", value)
        if kind != "serial":
            return [f"--markers={kind}"] if kind else []
        if not port:
            raise FovealError("Choose the trigger box's port, or set Markers to None.")
        return [f"--markers=serial:{port}", f"--box={self.box.value()}"]

    def gaze_arguments(self) -> list[str]:
        return ["--lsl-gaze"] if self.kind.value() == "lsl" and self.gaze.isChecked() else []

    def _adapt(self, *_: object) -> None:
        kind = self.kind.value()
        if kind == "serial":
            typed = self.port.currentText()
            self.port.set_options({name: name for name in serial_ports()})
            self.port.setEditText(typed)  # Never one that was not chosen: another instrument may be on it.
        self._form.setRowVisible(self.port, kind == "serial")
        self._form.setRowVisible(self.box, kind == "serial")
        self._form.setRowVisible(self.buttons, bool(kind))
        self._form.setRowVisible(self.gaze, kind == "lsl")
