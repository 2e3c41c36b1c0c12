"""The choices for one session, and the command line that they amount to."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from app.participant.monitors import describe_monitors
from app.workspace.preferences import Preferences
from app.workspace.record.markers import MarkerChoices
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import Choice, button, framed, row
from tracker.devices.drivers import DEFAULT_DRIVER, DRIVERS, Driver, Option, is_hardware
from tracker.errors import FovealError
from tracker.study.languages.translating import languages_offered
from tracker.study.manifest import Manifest
from tracker.study.presets.designs import design_of

TRACKERS = {driver.name: driver.label for driver in DRIVERS.values()}
EYES = {"both": "Both", "left": "Left only", "right": "Right only"}


def _number(name: str, most: int, when_zero: str, suffix: str = "") -> QSpinBox:
    box = QSpinBox(maximum=most, suffix=suffix)
    box.setSpecialValueText(when_zero)
    box.setKeyboardTracking(False)
    box.setAccessibleName(name)
    return box


def _text(name: str, hint: str) -> QLineEdit:
    line = QLineEdit(placeholderText=hint)
    line.setAccessibleName(name)
    return line


class Setup(QWidget):
    changed = Signal()  # Something that the checks depend on.

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.participant = _text("Participant ID", "A code, never a name")
        self.participant.setMaxLength(200)
        self.visit = Choice("Visit", {1: "1"})
        self.language = Choice("Language")
        self.tracker = Choice("Tracker", TRACKERS)
        self.eyes = Choice("Eyes", EYES)
        self.monitor = Choice("Monitor")
        self.rate = _number("Rate", 1200, "As the tracker is set", " Hz")
        self.trials = _number("Trials", 10**6, "All")
        self.device = _text("Device", "Serial number, if there are several")
        self.mode = _text("Tracking mode", "For adults, unless named")  # Never remembered: it may be for monkeys.
        self.licence = _text("Licence file", "If the tracker needs one")
        self.replay = _text("Gaze file", "")
        self.pilot = QCheckBox("Pilot: never pooled with real sessions")
        self.console = QCheckBox("Live console on the other monitor")
        self.console.setChecked(True)
        self._remembered = {"record/device": self.device, "record/licence": self.licence}
        for key, line in self._remembered.items():
            line.setText(preferences.text(key))
        last_used = preferences.text("record/tracker")
        # A stand-in that was tried in one study must not record the next one's participants.
        self.tracker.set_value(last_used if is_hardware(last_used) else DEFAULT_DRIVER.name)
        licence = self._with_browse(self.licence)
        replay = self._with_browse(self.replay)
        self._options: dict[Option, QWidget] = {
            "rate": self.rate,
            "device": self.device,
            "mode": self.mode,
            "licence": licence,
            "file": replay,
        }
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        who = (self.participant, self.visit, self.language)
        for control in (*who, self.tracker, *self._options.values(), self.eyes, self.monitor, self.trials):
            self._form.addRow(control.accessibleName(), control)
        self.markers = MarkerChoices(self._form, preferences)
        self._form.addRow(self.console)
        self._form.addRow(self.pilot)
        for signal in (self.tracker.currentIndexChanged, self.pilot.toggled, self.rate.valueChanged):
            signal.connect(self._adapt)
        application = QGuiApplication.instance()
        if isinstance(application, QGuiApplication):
            application.screenAdded.connect(self._list_monitors)
            application.screenRemoved.connect(self._list_monitors)
        self._list_monitors()
        self._adapt()

    @property
    def driver(self) -> Driver:
        return DRIVERS[self.tracker.value()]

    def show_study(self, manifest: Manifest) -> None:
        visits = len(design_of(manifest).visits)
        self.visit.set_options({visit: f"{visit} of {visits}" for visit in range(1, visits + 1)})
        self._form.setRowVisible(self.visit, visits > 1)
        self.language.set_options(languages_offered(manifest))

    def tracker_arguments(self) -> list[str]:
        driver = self.driver
        if "file" in driver.options:
            if not self.replay.text().strip():
                raise FovealError("Choose the gaze file to replay.")
            return [f"--tracker={driver.name}:{_absolute(self.replay)}"]
        values = {
            "rate": self.rate.value(),
            "device": self.device.text().strip(),
            "mode": self.mode.text().strip(),
            "licence": _absolute(self.licence),
        }
        options = {"tracker": driver.name} | {name: value for name, value in values.items() if name in driver.options}
        return [f"--{name}={value}" for name, value in options.items() if value]

    def monitor_arguments(self) -> list[str]:
        return [f"--monitor={self.monitor.value()}"] if self.monitor.value() else []

    def record_arguments(self) -> list[str]:
        """Each value is joined to its flag, so that an ID such as `--pilot` stays an ID."""
        self._preferences.setValue("record/tracker", self.tracker.value())
        for key, line in self._remembered.items():
            self._preferences.setValue(key, line.text())
        return [
            f"--participant={self.participant.text().strip()}",
            *[f"--visit={self.visit.value()}"] * (self.visit.count() > 1),
            f"--language={self.language.value()}",
            *self.tracker_arguments(),
            *self.monitor_arguments(),
            *self.markers.port_arguments(),
            *self.markers.gaze_arguments(),
            *[f"--eye={self.eyes.value()}"] * self.driver.calibrates,
            *[f"--trials={self.trials.value()}"] * bool(self.trials.value()),
            *["--pilot"] * self.pilot.isChecked(),
            *["--no-console"] * (not self.console.isChecked()),
        ]

    def _with_browse(self, line: QLineEdit) -> QWidget:
        def browse() -> None:
            if path := dialogs.choose_file(self, f"Choose the {line.accessibleName().lower()}"):
                line.setText(str(path))

        choose = button("Choose…", browse)
        choose.setAccessibleName(f"Choose the {line.accessibleName().lower()}")
        both = framed(row(line, choose))
        both.setAccessibleName(line.accessibleName())
        return both

    def _list_monitors(self, *_: object) -> None:
        monitors = dict(enumerate(describe_monitors(), start=1))
        self.monitor.set_options({0: "The one that fits the study"} | monitors)
        self._form.setRowVisible(self.console, len(monitors) > 1)

    def _adapt(self, *_: object) -> None:
        for option, control in self._options.items():
            self._form.setRowVisible(control, option in self.driver.options)
        self._form.setRowVisible(self.eyes, self.driver.calibrates)
        self.changed.emit()


def _absolute(line: QLineEdit) -> str:
    return str(Path(line.text().strip()).expanduser().absolute()) if line.text().strip() else ""
