import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageEnhance, ImageOps
from skimage import data as samples

from analysis.pictures.extraction import deep
from analysis.pictures.features.duplicates import THUMBNAIL_PX, near_duplicates
from analysis.pictures.features.text import text_score
from analysis.pictures.features.working_picture import WorkingPicture
from analysis.pictures.screening.flags import MOSTLY_TEXT
from tests.pictures.scenes import one, several, writing
from tracker.study.folder import open_study


def photograph(name):
    return Image.fromarray(getattr(samples, name)()).convert("RGB")


def test_copies_are_found_and_different_pictures_are_not():
    cat = photograph("chelsea")
    copies = [cat.resize((120, 80)), ImageOps.mirror(cat), ImageEnhance.Brightness(cat).enhance(1.3)]
    copies += [cat.crop((40, 25, 411, 275)), cat.crop((40, 20, 451, 300))]
    others = [*map(photograph, ("coffee", "rocket", "camera")), one("disc"), one("square"), writing(), writing(seed=1)]
    others += [Image.new("RGB", (9, 9), fill) for fill in ("white", "grey")]
    size = THUMBNAIL_PX, THUMBNAIL_PX
    pairs = near_duplicates(np.stack([image.convert("L").resize(size, Image.BOX) for image in [cat, *copies, *others]]))
    assert [later for earlier, later in sorted(pairs) if earlier == 0] == [1, 2, 3, 4, 5]
    assert max(later for _, later in pairs) == 5


def test_pages_slides_and_scans_are_text_and_a_caption_is_not():
    texts = [writing(), writing(11, 34), writing(70, 3), writing(30, 8, ink="yellow", paper="navy"), photograph("page")]
    assert min(text_score(WorkingPicture(image).grey) for image in texts) >= MOSTLY_TEXT
    captioned = photograph("coffee")
    captioned.paste(writing(18, 1, (300, 70)))
    others = [captioned, several(20), photograph("brick"), photograph("gravel"), photograph("coins")]
    assert max(text_score(WorkingPicture(image).grey) for image in others) < MOSTLY_TEXT


@pytest.fixture
def study(make_study):
    cat = photograph("chelsea")
    pictures = {"a small.jpg": cat.resize((200, 133)), "cat.png": cat, "twin.png": cat, "page.png": writing()}
    return make_study(pictures | {"person.jpg": photograph("astronaut"), "bad.png": b"?"}, {"page.png": 3})


def flagged(result):
    return {flag["picture"]: (flag["kind"], flag["original"]) for flag in json.loads(result.out)["flags"]}


def test_a_folder_is_screened_and_left_as_it_was(foveal, study, tmp_path):
    folder = study.folder / "pictures"
    assert flagged(foveal("screen", folder, "--json", "--out", tmp_path / "flags.csv")) == {
        "a small.jpg": ("duplicate", "cat.png"),
        "twin.png": ("duplicate", "cat.png"),
        "person.jpg": ("face", ""),
        "page.png": ("text", ""),
        "bad.png": ("unreadable", ""),
    }
    assert len(pd.read_csv(tmp_path / "flags.csv")) == 5
    assert len(list(folder.iterdir())) == 6
    assert "not a study" in foveal("screen", folder, "--drop", "face").err
    assert "not a folder with pictures" in foveal("screen", tmp_path / "absent").err


def test_decisions_are_kept_and_can_be_undone(foveal, study):
    assert "has no 'faces'" in foveal("screen", study.folder, "--drop", "faces").err
    result = foveal("screen", study.folder, "--json", "--accept", "twin.png", "--drop", "duplicate", "--drop", "text")
    assert list(flagged(result)) == ["person.jpg", "bad.png"]
    names = [picture.name for picture in open_study(study.folder).manifest.pictures]
    assert names == ["cat.png", "twin.png", "person.jpg", "bad.png"]
    assert len(list((study.folder / "pictures").iterdir())) == 6

    writing(40, 5).save(study.folder / "pictures" / "twin.png")
    assert flagged(foveal("screen", study.folder, "--json"))["twin.png"] == ("text", "")
    foveal("screen", study.folder, "--drop", "cat.png")
    foveal("screen", study.folder, "--undo", "all")
    assert open_study(study.folder).manifest == study.manifest


def test_without_the_deep_extra_it_says_what_was_not_checked(foveal, study):
    assert "Nude and gory pictures were not looked for" in foveal("screen", study.folder).out
    assert json.loads(foveal("screen", study.folder, "--json").out)["not_checked"]


def test_a_models_flags_are_dropped_by_kind_and_need_no_model_the_second_time(
    foveal, make_study, colour_model, monkeypatch
):
    study = make_study({f"{colour}.png": Image.new("RGB", (90, 60), colour) for colour in ("red", "lime", "blue")})
    result = foveal("screen", study.folder, "--json")
    assert flagged(result) == {"red.png": ("explicit", ""), "lime.png": ("face", "")}
    assert not json.loads(result.out)["not_checked"]
    monkeypatch.delattr(deep, "run_network")
    assert json.loads(foveal("screen", study.folder, "--json", "--drop", "explicit").out)["dropped"] == ["red.png"]


def test_screening_again_changes_nothing_and_takes_no_lock(foveal, make_study, colour_model, monkeypatch):
    study = make_study({"a.png": Image.new("RGB", (320, 240), "red")})
    assert "explicit" in foveal("screen", study.folder).out
    monkeypatch.setattr("analysis.pictures.screening.decisions.locked", None)
    again = foveal("screen", study.folder)
    assert (again.status, "explicit" in again.out) == (0, True)
