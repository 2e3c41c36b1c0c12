import pytest

from tests.needs import missing
from tests.statistics.in_r import has_r


@pytest.fixture
def r_folder(tmp_path):
    if not has_r():
        missing("R with lmerTest and emmeans")
    return tmp_path
