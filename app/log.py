"""Errors reach the user in plain words, and their tracebacks go to a log file."""

import logging
import os
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from platformdirs import user_log_path

from tracker.errors import FovealError


def log_path() -> Path:
    return Path(os.environ.get("FOVEAL_LOG") or user_log_path("Foveal", appauthor=False) / "foveal.log")


def start_log() -> None:
    handler: logging.Handler = logging.NullHandler()
    with suppress(OSError):  # A read-only home is no reason not to run.
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=2_000_000, backupCount=1, encoding="utf-8", delay=True)
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(process)d %(levelname)s %(message)s")
    logging.captureWarnings(True)


def explain(error: BaseException) -> str:
    """Log an error and return what to tell the user."""
    if isinstance(error, FovealError):
        logging.warning("%s", error)
        return str(error)
    logging.error("Unexpected error", exc_info=error)
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'}: {error.strerror or error}. Check the path, its rights and free space."
    return f"Foveal met a fault of its own ({type(error).__name__}: {error}). Details are in {log_path()}."
