"""Errors in plain words. Tracebacks go to the log."""

import logging

from app.log import log_path
from tracker.errors import FovealError


def explain(error: BaseException) -> str:
    """Log an error and return what to tell the user."""
    if isinstance(error, FovealError):
        logging.warning("%s", error)
        return str(error)
    logging.error("Error in the window", exc_info=error)
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'}: {error.strerror or error}. Check the path, its rights and free space."
    return f"Foveal met a fault of its own ({type(error).__name__}: {error}). Details are in {log_path()}."
