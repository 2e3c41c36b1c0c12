import pytest
from PIL import Image

from analysis.dataset.settings import AnalysisSettings, Exclusion, save_settings
from analysis.pictures.extraction.extract import cache_path, picture_features
from tests.session.counting import INFO
from tracker.participants.private import PrivateAnswers, write_private
from tracker.session.writer import SessionWriter, whole_session
from tracker.study.new import create_study

LEAVER = "../leaver"


@pytest.fixture
def study(tmp_path):
    (tmp_path / "pictures").mkdir()
    Image.new("RGB", (64, 48)).save(tmp_path / "pictures/a.png")
    study = create_study(tmp_path / "study", pictures=tmp_path / "pictures")[0]
    for name, participant in (("first", LEAVER), ("second", LEAVER), ("other", "stayer")):
        path = study.sessions_dir / f"{name}.h5"
        with whole_session(path, INFO.model_copy(update={"participant": participant})):
            write_private(study, path, PrivateAnswers(participant=participant))
    save_settings(study, AnalysisSettings(groups={LEAVER: "a"}, exclusions=[Exclusion(reason="x", participant=LEAVER)]))
    picture_features(study, ["luminance"])
    for path in (study.results_dir / "fixations.csv", study.results_dir / "cache/events"):
        path.write_text(LEAVER)
    return study


def mentions(study, word):
    return sorted(p.name for p in study.folder.rglob("*") if p.is_file() and word.encode() in p.read_bytes())


def test_nothing_of_a_withdrawn_participant_is_left(study, foveal):
    (study.sessions_dir / ".half-rebuilt.tmp").write_text(LEAVER)
    (study.folder / ".importing-killed").mkdir()
    (study.folder / ".importing-killed/0.h5").write_text(LEAVER)
    assert len(mentions(study, LEAVER)) == 9
    assert foveal("withdraw", study.folder, "--participant", LEAVER, "--yes").status == 0
    assert mentions(study, LEAVER) == []
    assert mentions(study, "stayer") == ["other.h5", "other.json"]
    assert cache_path(study).exists()


def test_an_unknown_or_live_participant_deletes_nothing(study, foveal):
    assert "no participant 'leaver'" in foveal("withdraw", study.folder, "--participant", "leaver", "--yes").err
    writer = SessionWriter(
        study.sessions_dir / "third.h5", INFO.model_copy(update={"participant": LEAVER}), study.manifest
    )
    assert "still being recorded" in foveal("withdraw", study.folder, "--participant", LEAVER, "--yes").err
    writer.close()
    assert len(mentions(study, LEAVER)) == 8
