"""What the manifest says today changes nothing about what was recorded."""

import shutil

import pandas as pd
import pytest

from analysis.dataset.dataset import load_dataset
from analysis.dataset.settings import AnalysisSettings, Area, Exclusion
from tests.protocol.bench import make_study
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import open_study


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    study = make_study(tmp_path_factory.mktemp("facts") / "study", picture_s=2, picture_width_deg=20)
    simulate_study(study, 3, rate_hz=60)
    return study


@pytest.fixture
def study(recorded, tmp_path):
    return open_study(shutil.copytree(recorded.folder, tmp_path / "study"))


def rename(study, number, name):
    picture = study.manifest.pictures[number]
    (study.folder / picture.path).rename(study.folder / name)
    picture.path = name


@pytest.mark.parametrize("keeps_hash", [True, False])
def test_a_picture_renamed_mid_study_stays_one_picture(study, keeps_hash):
    rename(study, 0, "snake.png")
    if not keeps_hash:
        study.manifest.pictures[0].sha256 = None
    study.save()
    simulate_study(study, 1, rate_hz=60)
    area = Area(name="head", shape="ellipse", points=[(0, 0), (9, 9)])
    dataset = load_dataset(study, AnalysisSettings(areas={"p0.png": [area]}))
    assert len(dataset.pictures) == 6
    assert dataset.pictures.loc["snake.png", ["valence", "file"]].tolist() == [2, "same"]
    assert dataset.presentations.query("picture == 'snake.png'")["participant"].nunique() == 4
    assert dataset.settings.areas == {"snake.png": [area]}
    left_out = load_dataset(study, AnalysisSettings(exclusions=[Exclusion(reason="torn", picture="p0.png")]))
    assert "snake.png" not in left_out.mapped_rows


def test_two_pictures_that_swap_names_keep_their_gaze(study):
    before = load_dataset(study).fixations["picture"].astype(str)
    for number, name in ((0, "spare.png"), (1, "p0.png"), (0, "p1.png")):
        rename(study, number, name)
    after = load_dataset(study).fixations["picture"].astype(str)
    assert after.tolist() == before.replace({"p0.png": "p1.png", "p1.png": "p0.png"}).tolist()


def test_no_later_change_of_the_protocol_changes_a_result(study, foveal):
    def results():
        assert foveal("analyze", study.folder).status == 0
        return [pd.read_csv(study.results_dir / f"{name}.csv") for name in ("trials", "pictures", "tests")]

    before = results()
    assert before[0]["pupil_adjusted_mm"].notna().any()
    study.manifest.protocol.background = "#ff0000"
    study.manifest.protocol.picture_width_deg = 5
    study.manifest.screen = study.manifest.screen.model_copy(update={"distance_mm": 900})
    study.manifest.pictures[0].practice = True
    study.save()
    for then, now in zip(before, results(), strict=True):
        pd.testing.assert_frame_equal(then, now)
