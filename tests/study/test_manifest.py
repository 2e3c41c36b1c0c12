import json
import shutil
from pathlib import Path

import pytest

from tracker.errors import FovealError
from tracker.files import decode_text
from tracker.study.folder import MANIFEST_NAME, Study, open_study
from tracker.study.manifest import Manifest, Norms, Picture


@pytest.mark.parametrize(
    ("scale", "valence", "expected"),
    [((1, 9), 3.99, "unpleasant"), ((1, 9), 4, "neutral"), ((1, 7), 4.75, "neutral"), ((1, 7), 4.76, "pleasant")],
)
def test_classes_come_from_norms_mapped_onto_one_to_nine(scale, valence, expected):
    picture = Picture(path="a.jpg", norms=Norms(valence=valence))
    assert Manifest(norms_scale=scale, pictures=[picture]).valence_class(picture) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_manifest_reads_as_editors_save_it(tmp_path, encoding):
    text = json.dumps({"$schema": "x.json", "title": "Größe", "pictures": [{"path": "p\\é.jpg"}]}, ensure_ascii=False)
    (tmp_path / MANIFEST_NAME).write_text(text, encoding=encoding)
    open_study(tmp_path).save()
    manifest = open_study(tmp_path).manifest
    assert (manifest.title, manifest.pictures[0].name, manifest.schema_path) == ("Größe", "é.jpg", "x.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"title": "a"\n"version": 1}', "line 3"),
        ("", "is empty"),
        ('{"version": 99, "new": 1}', "version 99"),
        ('{"protocol": {"picture_seconds": 5}}', "protocol.picture_seconds: not a known key"),
        ('{"protocol": {"picture_s": -1}}', "protocol.picture_s"),
        ('{"title": "a", "title": "b"}', "`title` twice"),
        ('{"pictures": [{"path": "a/x.jpg"}, {"path": "b/x.jpg"}]}', "2 pictures are called 'x.jpg'"),
        ('{"norms_scale": [1, 7], "pictures": [{"path": "x", "norms": {"valence": 8}}]}', "outside the scale 1-7"),
    ],
)
def test_a_wrong_manifest_names_the_cause(tmp_path, text, cause):
    (tmp_path / MANIFEST_NAME).write_text(text)
    with pytest.raises(FovealError, match=cause):
        open_study(tmp_path)


def test_a_copied_study_finds_its_pictures(tmp_path):
    (tmp_path / "pictures").mkdir()
    (tmp_path / "pictures/a.jpg").touch()
    study = Study(tmp_path / "study", Manifest(pictures=[Picture(path="../pictures/a.jpg")]))
    study.save()
    study.locate_pictures(tmp_path / "pictures")
    copy = open_study(shutil.copytree(study.folder, tmp_path / "far/away"))
    assert copy.picture_path(copy.manifest.pictures[0]) == tmp_path.resolve() / "pictures/a.jpg"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("name", ["€5.jpg", "a→b.jpg", "0¿.jpg", "猫.jpg"])
def test_valid_utf8_is_never_taken_for_another_encoding(name, encoding):
    text = f"picture,valence\r\n{name},3\r\n{name},3\r\n"
    assert decode_text(text.encode(encoding), Path("norms.csv")) == text
