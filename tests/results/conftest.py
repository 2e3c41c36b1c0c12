import pytest

from analysis.report import figures
from tests.results.studies import make_study


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path / "study")


@pytest.fixture
def no_drawing(monkeypatch):
    """Figures take most of a small report's time, and have tests of their own."""
    monkeypatch.setattr(figures, "render", lambda item, stamp: f"<svg>{item.title} {stamp}</svg>".encode())
