"""The log file, where tracebacks go instead of to the user."""

import logging
import os
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from platformdirs import user_log_path


def log_path() -> Path:
    return Path(os.environ.get("FOVEAL_LOG") or user_log_path("Foveal", appauthor=False) / "foveal.log")


def start_log() -> None:
    handler: logging.Handler = logging.NullHandler()
    with suppress(OSError):  # A read-only home is no reason not to run.
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=2_000_000, backupCount=1, encoding="utf-8", delay=True)
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(process)d %(levelname)s %(message)s")
    logging.captureWarnings(True)
