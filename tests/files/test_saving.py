"""A save never discards somebody else's edit."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tracker.models import Model
from tracker.saving import EditConflict, save_changes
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


class Records(Model):
    items: list[dict[str, int | str]]


def merged(tmp_path, *versions):
    """Each word is a record, and its letters are fields. A capital is a changed field, and `x:` gives a name."""

    def record(word):
        name, _, fields = word.rpartition(":")
        return {letter.lower(): letter for letter in fields} | ({"name": name} if name else {})

    base, ours, theirs, expected = (Records(items=[record(word) for word in text.split()]) for text in versions)
    (tmp_path / "list.json").touch()
    return save_changes(tmp_path / "list.json", base, ours, lambda: theirs) == expected


@pytest.mark.parametrize(
    "versions",
    [
        ("ab", "Ab", "aB", "AB"),
        ("a b", "A b", "a B", "A B"),
        ("a b", "A b", "a b c", "A b c"),
        ("a a b", "a A b", "a a B", "a A B"),
        ("a b", "b", "a b c", "b c"),
        ("a b", "b", "b", "b"),
        ("x:a z:c", "x:a y:b z:c", "x:a z:C", "x:a y:b z:C"),
        ("x:a y:b", "y:b x:a", "x:A y:b", "y:b x:A"),
    ],
)
def test_lists_such_as_visits_and_blocks_keep_both_edits_and_their_order(tmp_path, versions):
    assert merged(tmp_path, *versions)


@pytest.mark.parametrize(
    "versions", [("ab", "Ab", "aB c"), ("a b", "A b", "b"), ("x:a", "x:A", ""), ("a b c", "b a c", "a c b")]
)
def test_lists_are_not_merged_by_guessing(tmp_path, versions):
    with pytest.raises(EditConflict):
        merged(tmp_path, *versions, "")
