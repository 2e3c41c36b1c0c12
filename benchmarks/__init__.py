"""Timings, with the same thread settings as the program."""

import app  # noqa: F401
