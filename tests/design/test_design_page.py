import json

import pytest
from PIL import Image

from analysis.report.design import balance, overview
from tests.workspace.fixtures import press
from tracker.progress import no_progress
from tracker.study.folder import MANIFEST_NAME, open_study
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


def saved(page):
    page.can_close()
    return open_study(page.state.study.folder).manifest


def add_norms(page, tmp_path):
    page.drop([tmp_path / "norms.csv"])
    page.pictures.scale.setCurrentText("1-7")
    press(page, "Use these norms")


def test_a_study_is_made_by_dropping_and_the_scale_is_asked_for(open_page, tmp_path, pictures):
    page = open_page(create_study(tmp_path / "study")[0], "design")
    assert page.drop([tmp_path / "norms.csv", pictures])
    assert [item.caption for item in page.pictures.gallery.items] == ["no norms"] * 6
    add_norms(page, tmp_path)
    manifest = saved(page)
    assert [manifest.valence_class(p) for p in manifest.pictures[::2]] == ["unpleasant", "neutral", "pleasant"]
    page.pictures.search.setText("UNPLEASANT")
    assert [item.key for item in page.pictures.gallery.items] == ["0.png", "1.png"]
    page.pictures.search.setText("pleasant")
    assert [item.key for item in page.pictures.gallery.items] == ["4.png", "5.png"]


@pytest.mark.parametrize(("typed", "stored"), [("2,5", 2.5), ("-1", 5), ("five", 5), ("", 5), ("1,000", 5)])
def test_a_setting_is_checked_as_it_is_typed(page, answers, typed, stored):
    page.tabs.setCurrentIndex(1)
    page.forms["protocol"].editors["picture_s",].widget.setText(typed)
    assert bool(page.forms["protocol"].problem) == (stored == 5)
    assert saved(page).protocol.picture_s == stored


def test_nested_settings_and_text_are_saved_and_a_hand_edit_is_kept(page):
    path = page.state.study.folder / MANIFEST_NAME
    path.write_text(json.dumps(json.loads(path.read_text(encoding="utf-8")) | {"title": "By hand"}))
    page.tabs.setCurrentIndex(1)
    page.forms["protocol"].editors["calibration", "drift_checks"].widget.setChecked(True)
    page.tabs.setCurrentIndex(3)
    page.forms["text"].editors["consent",].widget.setPlainText("<b>Mine</b>\nSecond line")
    manifest = saved(page)
    assert (manifest.title, manifest.text.consent) == ("By hand", "<b>Mine</b>\nSecond line")
    assert manifest.protocol.calibration.drift_checks


def test_pictures_are_set_aside_or_removed_and_their_files_stay(page, answers, pictures):
    page.pictures.gallery.select("2.png")
    press(page, "Use for practice")
    page.pictures.gallery.select("3.png")
    press(page, "Remove")
    assert [(p.name, p.practice) for p in saved(page).pictures[2:4]] == [("2.png", True), ("4.png", False)]
    assert (pictures / "3.png").exists()


def test_the_overview_and_the_balance_give_known_figures(page, tmp_path):
    add_norms(page, tmp_path)
    facts = overview(page.state.study).facts
    assert facts["Visual angle"] == "23.0° wide\n13.0° high"  # 264 by 148.5 mm from 650 mm.
    assert facts["Valence classes"] == "2 unpleasant\n2 neutral\n2 pleasant"
    _, table, luminance, *_ = balance(page.state.study, no_progress).items
    assert table.rows["Mean luminance"].tolist() == pytest.approx([0.0015, 0.2055, 0.9565], abs=0.002)
    assert luminance.caption.startswith("Unbalanced: pleasant")
