"""What a test does when a data set or a program that it needs is missing."""

import os

import pytest


def missing(what):
    """Skip on a user's computer. CI installs everything, so there a skip would only hide a test."""
    if os.environ.get("CI"):
        pytest.fail(f"CI lacks {what}", pytrace=False)
    pytest.skip(f"needs {what}", allow_module_level=True)
