"""The one table of trackers. It loads quickly, and loads no driver or SDK until one is built."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

from tracker.errors import FovealError

if TYPE_CHECKING:
    from tracker.session.info import Source

# Each is a flag of `foveal record` and a row in Record. `file` is given after the name, as in `replay:FILE`.
Option = Literal["rate", "device", "licence", "sdk", "mode", "profile", "file"]


@dataclass(frozen=True)
class Driver:
    name: "Source"  # As typed after --tracker, and as a session stores it.
    label: str  # In the window.
    in_methods: str  # Ends "Gaze came from ...".
    builder: str  # `module:function`, which makes a `Tracker` from a spec, a screen and a clock.
    options: tuple[Option, ...] = ()
    calibrates: bool = False
    streams_gaze: bool = True
    hardware: bool = False  # It measures a real person's eyes, and tells its model.
    manufacturer: str | None = None
    sdk_check: str | None = None  # `module:function`, which names the SDK that would be used or raises FovealError.
    spare_sdks: str | None = None  # `module:function`, which lists those to try if the default one finds no device.

    @property
    def needs_exact_screen(self) -> bool:
        """Real gaze is judged in degrees, so a guessed screen would give wrong results."""
        return self.hardware

    def describe_sdk(self, wanted: str | None = None) -> str:
        """What would be used, found without loading it. Raises FovealError if it is not installed."""
        return resolve_name(self.sdk_check)(wanted) if self.sdk_check else "This tracker needs no SDK."


DRIVERS: dict[str, Driver] = {
    driver.name: driver
    for driver in (
        Driver(
            "tobii",
            "Tobii",
            "a Tobii tracker",
            "tracker.devices.tobii.tracker:build",
            ("rate", "device", "licence", "sdk", "mode"),
            calibrates=True,
            hardware=True,
            manufacturer="Tobii",
            sdk_check="tracker.devices.tobii.sdks:describe_sdks",
            spare_sdks="tracker.devices.tobii.sdks:spare_sdks",
        ),
        Driver(
            "simulated",
            "Simulated observer",
            "Foveal's simulated tracker",
            "tracker.devices.simulated.tracker:SimulatedTracker",
            ("rate", "profile"),
            calibrates=True,
            manufacturer="Foveal (simulated)",
        ),
        Driver("mouse", "The mouse, in place of gaze", "the mouse pointer", "tracker.devices.mouse:build", ("rate",)),
        Driver("replay", "Replay of a gaze file", "a replayed recording", "tracker.devices.replay:build", ("file",)),
        Driver("none", "None (ratings only)", "no tracker", "tracker.devices.none:build", streams_gaze=False),
    )
}
DEFAULT_DRIVER = DRIVERS["tobii"]
TRACKER_CHOICES = [driver.name + ":FILE" * ("file" in driver.options) for driver in DRIVERS.values()]


def parse_tracker(text: str) -> tuple[Driver, Path | None]:
    """What follows --tracker, as a driver and the file that it names."""
    name, _, file = text.partition(":")
    driver = DRIVERS.get(name)
    if driver is None or ("file" in driver.options) != bool(file):
        raise FovealError(f"There is no tracker called {text!r}. Choose from {', '.join(TRACKER_CHOICES)}.")
    return driver, Path(file).expanduser() if file else None


def is_hardware(source: str) -> bool:
    """Whether a session's `source` names a real tracker."""
    return source in DRIVERS and DRIVERS[source].hardware
