import pytest

from tests.lab.people import small_study


@pytest.fixture
def study(tmp_path, screen):
    return small_study(tmp_path / "here", screen)


@pytest.fixture
def other_station(tmp_path, screen):
    return small_study(tmp_path / "there", screen)
