import numpy as np
import pytest
from PIL import Image

from tests.protocol.bench import make_study
from tracker.errors import FovealError
from tracker.participants.private import read_demographics
from tracker.protocol.preflight import design_warnings, preflight
from tracker.session.reader import Session
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import Study
from tracker.study.geometry import session_screen
from tracker.study.manifest import Manifest, Norms, Picture
from tracker.study.model.texts import Texts
from tracker.study.stimuli import check_pictures


def test_one_error_names_every_missing_damaged_or_changed_picture(tmp_path):
    study = make_study(tmp_path, 4)
    (tmp_path / "p0.png").unlink()
    (tmp_path / "p1.png").write_bytes((tmp_path / "p1.png").read_bytes()[:60])
    Image.new("RGB", (5, 5)).save(tmp_path / "p2.png")
    with pytest.raises(FovealError, match=r"p0.png is missing.*\n.*p1.png cannot be read.*\n.*p2.png has changed.*$"):
        check_pictures(study, study.manifest.pictures)


def test_preflight_tells_problems_from_warnings(tmp_path):
    study = make_study(tmp_path)
    assert {check.level for check in preflight(study)} == {"ok"}
    study.manifest.screen, study.manifest.text = None, Texts()

    def levels(**session):
        return {check.name: check.level for check in preflight(study, **session) if check.level != "ok"}

    assert levels() == {"Consent": "problem", "Screen": "problem"}
    assert levels(pilot=True) == {"Consent": "warning", "Screen": "problem"}
    assert levels(source="simulated") == {"Consent": "warning"}


def test_the_design_warns_of_what_it_cannot_do_as_asked(screen):
    pictures = [Picture(path=f"{n}.jpg", width_px=4000, height_px=3000, norms=Norms(valence=8)) for n in range(6)]
    manifest = Manifest(pictures=pictures, protocol={"practice_trials": 1})
    practice, runs, size = design_warnings(manifest, screen)
    assert ("0.jpg" in practice, "up to 5" in runs, size.startswith("6 of the pictures")) == (True,) * 3


def test_degrees_are_never_guessed_where_they_matter(tmp_path, screen):
    described, bare = make_study(tmp_path / "a", 1), make_study(tmp_path / "b", 1, screen=None)
    assert session_screen(described, {}, (1920, 1080), exact=True) == (screen, False)
    with pytest.raises(FovealError, match="this monitor has 1366x768"):
        session_screen(described, {}, (1366, 768), exact=True)
    with pytest.raises(FovealError, match="add --screen-mm and --distance-mm"):
        session_screen(bare, {}, (1920, 1080), exact=True)
    flags = {"width_mm": 528, "height_mm": 297, "distance_mm": 650}
    assert session_screen(bare, flags, (1920, 1080), exact=True) == (screen, False)
    guessed, assumed = session_screen(described, {}, (1000, 500), exact=False)
    assert (guessed.width_px, guessed.width_mm / guessed.height_mm, assumed) == (1000, 2, True)


def test_simulate_is_repeatable_marked_and_adds_to_what_is_there(tmp_path, foveal):
    studies = [make_study(tmp_path / name, 2, name="combined") for name in "abc"]
    for study, seed in zip(studies, (1, 1, 2), strict=True):
        assert foveal("simulate", study.folder, "--observers", 1, "--rate", 60, "--seed", seed).status == 0
    first, again, other = (Session(study.session_paths()[0]) for study in studies)
    assert first.gaze().tobytes() == again.gaze().tobytes() != other.gaze().tobytes()
    assert np.median(np.diff(first.gaze()["time_us"])) == pytest.approx(1e6 / 60, abs=1)
    assert (first.info.kind, first.info.complete, (first.table("responses")["question"] == b"valence").sum()) == (
        "simulated",
        True,
        2,
    )
    assert [path.name for path in simulate_study(studies[0], 2)] == ["sim002.h5", "sim003.h5"]
    assert [answers["gender"] for answers in read_demographics(studies[0]).values()] == ["Woman", "Man", "Woman"]


def test_published_norms_with_no_pictures_or_screen_can_be_simulated(tmp_path):
    study = Study(tmp_path, Manifest(picture_px=(1024, 768), pictures=[Picture(path="a.jpg"), Picture(path="b.jpg")]))
    assert Session(*simulate_study(study, 1)).trials["width_px"].tolist() == [1024, 1024]


@pytest.mark.parametrize("flags", [("--rate", 5), ("--profile", "best"), ("--effects", "magic")])
def test_simulate_refuses_what_it_does_not_have(tmp_path, foveal, flags):
    study = make_study(tmp_path, 1)
    result = foveal("simulate", study.folder, "--observers", 1, *flags)
    assert (result.status, "Choose" in result.err, study.session_paths()) == (1, True, [])
