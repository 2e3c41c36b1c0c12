import pytest

from tests.statistics.in_r import has_r


@pytest.fixture
def r_folder(tmp_path):
    if not has_r():
        pytest.skip("R with lmerTest and emmeans is not installed")
    return tmp_path
