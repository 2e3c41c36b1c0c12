import pytest
from PIL import Image

from tests.workspace.fixtures import *  # noqa: F403
from tracker.study.new import create_study


@pytest.fixture
def pictures(tmp_path):
    (tmp_path / "pictures").mkdir()
    for number, grey in enumerate([0, 10, 120, 130, 245, 255]):
        Image.new("L", (960, 540), grey).save(tmp_path / f"pictures/{number}.png")
    (tmp_path / "norms.csv").write_text("picture,valence\n0,1\n1,2\n2,4\n3,4\n4,6\n5,7\n")
    return tmp_path / "pictures"


@pytest.fixture
def page(open_page, tmp_path, pictures, screen):
    return open_page(create_study(tmp_path / "study", pictures=pictures, screen=screen)[0], "design")
