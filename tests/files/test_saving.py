"""A save never discards somebody else's edit."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tracker.saving import EditConflict
from tracker.study.folder import Study, open_study
from tracker.study.manifest import Manifest, Picture


@pytest.fixture
def folder(tmp_path):
    Study(tmp_path, Manifest(pictures=[Picture(path="a.jpg"), Picture(path="b.jpg")])).save()
    return tmp_path


def test_edits_of_different_settings_are_both_kept(folder):
    first = open_study(folder)
    second = open_study(folder)
    first.manifest.text.consent = "By hand"
    first.manifest.pictures[0].tags["theme"] = "dogs"
    del first.manifest.pictures[1]
    first.save()
    second.manifest.text.debrief = "In the window"
    second.manifest.pictures[0].practice = True
    second.manifest.pictures.append(Picture(path="c.jpg"))
    second.save()
    manifest = open_study(folder).manifest
    assert (manifest.text.consent, manifest.text.debrief) == ("By hand", "In the window")
    assert manifest.pictures == [Picture(path="a.jpg", tags={"theme": "dogs"}, practice=True), Picture(path="c.jpg")]
    assert second.manifest == manifest


def test_two_values_for_one_setting_keep_the_first_and_say_so(folder):
    studies = [open_study(folder), open_study(folder)]
    for study, text in zip(studies, ("First", "Second"), strict=True):
        study.manifest.text.consent = text
    studies[0].save()
    with pytest.raises(EditConflict, match=r"text\.consent"):
        studies[1].save()
    assert open_study(folder).manifest.text.consent == "First"


def test_saves_at_the_same_moment_take_turns(folder):
    def add(number):
        study = open_study(folder)
        study.manifest.pictures.append(Picture(path=f"{number}.jpg"))
        study.save()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(40)))
    assert len(open_study(folder).manifest.pictures) == 42
    assert [path.name for path in folder.iterdir()] == ["stimuli_manifest.json"]
