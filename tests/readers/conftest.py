import pytest

from analysis.readers.tables import sources
from tracker.study.new import create_study


@pytest.fixture
def write(tmp_path):
    """Write text or bytes exactly as given."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def study(tmp_path, screen):
    return create_study(tmp_path / "study", screen=screen)[0]


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a small file span many blocks."""
    monkeypatch.setattr(sources, "BLOCK_BYTES", 2048)
