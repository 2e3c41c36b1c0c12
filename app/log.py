"""Errors reach the user in plain words, and their tracebacks go to a log file."""

import logging
import os
import re
import traceback
from collections.abc import Iterable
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
        logging.warning("%s", _without_words(error))
        return str(error)
    logging.error("Unexpected error\n%s", _without_words(error))
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'}: {error.strerror or error}. Check the path, its rights and free space."
    return f"Foveal met a fault of its own ({type(error).__name__}: {error}). Details are in {log_path()}."


def _without_words(error: BaseException) -> str:
    """Where it arose. Its message may name a participant, and no withdrawal can reach another login's log."""
    cause = f"{_without_words(error.__cause__)}\nThat caused:\n" if error.__cause__ else ""
    return f"{cause}Traceback:\n{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}"


def forget_in_log(ids: Iterable[str]) -> None:
    """Drop the lines that name a participant, as a warning or an older Foveal may have."""
    for name in ids:
        named = re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.IGNORECASE)
        for path in (log_path(), log_path().with_name(f"{log_path().name}.1")):
            # In place, since a running Foveal has it open.
            with suppress(OSError), path.open("r+", encoding="utf-8", errors="replace") as log:
                lines = [line for line in log if not named.search(line)]
                log.seek(0)
                log.writelines(lines)
                log.truncate()
