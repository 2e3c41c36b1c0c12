"""Adding Tobii's SDK to this copy of Foveal. It may not be passed on, so each user fetches it, under Tobii's terms."""

import importlib
import subprocess
import sys
from pathlib import Path

from tracker.errors import FovealError

TERMS_URL = "https://go.tobii.com/tobii-pro-sdk-license-agreement"
TERMS = (
    "It is for non-commercial research only. Commercial or medical use needs another licence from Tobii.",
    "You may not pass it on, copy it for others or take it apart.",
    "Before gaze is stored, the participant must be asked and told the purpose, and shown when it is recorded.",
)
PACKAGE = "tittapy~=2.1.0"  # It holds both generations of the SDK, and so drives every supported tracker.
_LIMIT_S = 600


def add_on_folder() -> Path | None:
    """An installed Foveal has one, which outlives an upgrade. Elsewhere packages go into the environment."""
    return next((Path(entry) for entry in sys.path if Path(entry).parent.name == "add-ons"), None)


def add_sdk() -> None:
    """Downloads it. Call this only once the user has accepted the terms."""
    folder = add_on_folder()
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check"]
    command += ["--only-binary=:all:", "--no-deps", *([f"--target={folder}", "--upgrade"] if folder else []), PACKAGE]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=_LIMIT_S
        )
    except subprocess.TimeoutExpired as error:
        raise FovealError("Tobii's SDK took too long to download. Check the connection, and try again.") from error
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2].removeprefix("ERROR: ")
        raise FovealError(f"Tobii's SDK could not be added ({cause}). Check the internet connection, and try again.")
    importlib.invalidate_caches()
