"""Which SDK to use, and which device. Looking for devices broadcasts, so only a user's request may lead here."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec

from tracker.devices.base import TrackerNotFound
from tracker.devices.tobii.adding import add_on_folder
from tracker.devices.tobii.calls import bounded
from tracker.devices.tobii.link import FoundTobii, Sdk
from tracker.devices.tobii.research import ResearchSdk
from tracker.devices.tobii.titta import TittaSdk
from tracker.errors import FovealError

SDKS: dict[str, tuple[str, Callable[[], Sdk]]] = {
    "tobii-research": ("tobii_research", ResearchSdk),
    "titta-v2": ("TittaPy_v2", partial(TittaSdk, 2)),
    "titta-v1": ("TittaPy_v1", partial(TittaSdk, 1)),
}
SEARCH_LIMIT_S = 15.0
SEARCH_AGAIN_S = 0.5  # A first search often misses a device that is there.


def installed_sdks() -> list[str]:
    """Found without being imported."""
    return [name for name, (module, _) in SDKS.items() if find_spec(module) is not None]


def sdks_to_try(wanted: str | None) -> list[str]:
    """The two packages each bring a native layer of their own, so one process never loads both."""
    if wanted is not None and wanted not in SDKS:
        raise FovealError(f"There is no Tobii SDK called {wanted!r}. Choose from {', '.join(SDKS)}.")
    names = [name for name in installed_sdks() if wanted in (None, name)]
    if not names:
        python = f"Python {sys.version_info.major}.{sys.version_info.minor}"
        if wanted == "tobii-research" and sys.version_info >= (3, 11):
            raise FovealError(f"tobii-research exists only for Python 3.10, and this is {python}. Use --sdk titta-v2.")
        extra = "" if add_on_folder() else ' Or run `pip install ".[tobii]"` in Foveal\'s folder.'
        raise FovealError(f"{wanted or 'The Tobii SDK'} is not installed. Press Add Tobii's SDK in Record.{extra}")
    return names[:1] if names[0] == "tobii-research" else names


def spare_sdks() -> list[str]:
    """Those to try, each in a new process, when the default ones find nothing."""
    return [name for name in installed_sdks() if name == "titta-v1" and name not in sdks_to_try(None)]


def describe_sdks(wanted: str | None) -> str:
    names = sdks_to_try(wanted) + ([] if wanted else spare_sdks())
    packages = []
    for package in ("tobii-research", "tittapy"):
        with suppress(PackageNotFoundError):
            packages.append(f"{package} {version(package)}")
    return f"Tobii's SDK is installed ({', '.join(packages)}). Foveal tries {', then '.join(names)}."


def load_sdk(name: str) -> Sdk:
    def load() -> Sdk:
        try:
            return SDKS[name][1]()
        except (ImportError, OSError) as error:
            libraries = " On Linux it also needs the package libavahi-client3." if sys.platform == "linux" else ""
            raise FovealError(
                f"The Tobii SDK {name} cannot be loaded: {error}. Install it again.{libraries}"
            ) from error

    return bounded("loading its SDK", load, SEARCH_LIMIT_S)


def search(sdk: Sdk) -> list[FoundTobii]:
    def twice() -> list[FoundTobii]:
        if found := sdk.find():
            return found
        time.sleep(SEARCH_AGAIN_S)
        return sdk.find()

    return bounded("being looked for", twice, SEARCH_LIMIT_S)


def choose_device(wanted_sdk: str | None, device: str | None) -> tuple[Sdk, str]:
    """The SDK and the address of the one device that is meant. An address is used as it is, with no search."""
    names = sdks_to_try(wanted_sdk)
    others = []
    failures = []
    for name in names:
        try:
            sdk = load_sdk(name)
            if device is not None and "://" in device:
                bounded("connecting", partial(sdk.open, device))
                return sdk, device
            found = search(sdk)
        except FovealError as error:
            failures.append(error)
            continue
        matches = [one for one in found if device is None or one.serial_number.casefold() == device.strip().casefold()]
        if len(matches) == 1:
            return sdk, matches[0].address
        if matches:
            raise FovealError(f"Several Tobiis were found: {_listed(matches)}. Choose one with --device SERIAL.")
        others += found
    if others:
        raise TrackerNotFound(f"No Tobii has the serial {device}. Choose from {_listed(list(dict.fromkeys(others)))}.")
    if failures:
        raise TrackerNotFound(str(failures[0]))
    reaches_older = "titta-v1" in (installed_sdks() if wanted_sdk is None else names)
    older = "" if reaches_older else " An X2, X3, TX300, T or X series tracker needs the SDK titta-v1."
    raise TrackerNotFound(
        f"No Tobii was found. Check its cable and power, and that Eye Tracker Manager sees it.{older}"
    )


def _listed(devices: list[FoundTobii]) -> str:
    return ", ".join(f"{device.model} (serial {device.serial_number})" for device in devices)
