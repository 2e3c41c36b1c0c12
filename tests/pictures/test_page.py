import shutil

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from analysis.pictures.extraction.settings import load_feature_settings
from app.workspace.widgets.charts import ChartView
from tests.pictures.scenes import one, writing
from tests.workspace.fixtures import *  # noqa: F403
from tests.workspace.fixtures import PATIENCE_MS, choose, press
from tracker.study.folder import open_study


def keys(gallery):
    return [item.key for item in gallery.items]


def test_measuring_fills_the_gallery_and_the_correlations(open_page, shapes_study, qtbot):
    page = open_page(shapes_study, "features")
    press(page, "Measure the constructs")
    view = page.constructs
    assert keys(view.gallery)[:4] == ["disc.png", "hexagon.png", "square.png", "triangle.png"]
    assert (view.name.text(), view.reasons["simplicity"].text()) == ("disc.png", "Simplicity 0.97: 2 regions.")
    assert not view.segments.image.isNull()
    qtbot.waitUntil(lambda: view.gallery.thumbnail("disc.png") is not None, timeout=PATIENCE_MS)
    choose(view.by, "angularity")
    assert view.name.text() == "blade.png"

    page.tabs.setCurrentIndex(1)
    press(page, page.shapeless.text())
    assert "1 picture with neither" in page.correlations.sections[0].items[2]
    page.correlations.widget().findChildren(ChartView)[0].picture_clicked.emit("square.png")
    assert view.isVisible()
    assert view.name.text() == "square.png"


def test_sets_and_weights_are_chosen_in_the_window(open_page, shapes_study, answers, tmp_path):
    page = open_page(shapes_study, "features")
    page.tabs.setCurrentWidget(page.sets)
    for name, box in page.sets.boxes.items():
        box.setChecked(name == "luminance")
    press(page, "Measure")
    assert (page.sets.counts["luminance"].text(), page.sets.counts["colour"].text()) == ("6 of 6", "not yet")
    assert (shapes_study.results_dir / "features" / "luminance.csv").exists()
    (tmp_path / "vgg19.pth").write_bytes(b"weights")
    answers.paths.append(tmp_path)
    press(page, "Choose the folder of vgg19's weights")
    assert load_feature_settings(shapes_study).weights == {"vgg19": str(tmp_path.resolve())}


def test_flagged_pictures_are_accepted_dropped_and_put_back(open_page, make_study):
    study = make_study({"a.png": one("disc"), "b.png": one("disc"), "c.png": writing()})
    page = open_page(study, "features")
    view = page.screening
    page.tabs.setCurrentWidget(view)
    press(page, "Start screening")
    assert keys(view.gallery) == ["b.png", "c.png"]
    assert [label.text() for label in view.names] == ["b.png", "a.png"]
    press(page, "Drop")
    assert [picture.name for picture in open_study(study.folder).manifest.pictures] == ["a.png", "c.png"]
    press(page, "Accept")
    assert keys(view.gallery) == []
    choose(view.group, "dropped")
    press(page, "Undo")
    assert page.state.study.manifest == study.manifest


def test_a_study_without_picture_files_says_what_to_do(open_page, shapes_study):
    shutil.rmtree(shapes_study.folder / "pictures")
    page = open_page(shapes_study, "features")
    assert "locate their folder" in page.tabs.currentWidget().currentWidget().text.text()


def test_an_explicit_picture_is_blurred_until_it_is_clicked(open_page, make_study, colour_model):
    stripes = np.zeros((240, 320, 3), np.uint8)
    stripes[:, ::2, 0] = 255
    page = open_page(make_study({"a.png": Image.fromarray(stripes)}), "features")
    view = page.screening
    page.tabs.setCurrentWidget(view)
    press(page, "Start screening")

    def contrast():
        left, right = (view.views[0].image.pixelColor(x, 100).red() for x in (100, 101))
        return left - right

    assert (abs(contrast()) < 5, "Click the picture" in view.detail.text()) == (True, True)
    QTest.mouseClick(view.views[0], Qt.MouseButton.LeftButton)
    assert contrast() == 255


def test_design_blurs_what_the_command_flagged_as_explicit(open_page, make_study, colour_model, foveal, qtbot):
    halves = np.zeros((240, 320, 3), np.uint8)
    halves[:, :160, 0] = 255
    study = make_study({"a.png": Image.fromarray(halves)})
    assert "explicit" in foveal("screen", study.folder).out
    gallery = open_page(study, "design").pictures.gallery
    qtbot.waitUntil(lambda: gallery.thumbnail("a.png") is not None)

    def edge():
        image = gallery.thumbnail("a.png")
        left, right = (image.pixelColor(image.width() // 2 + x, 50).red() for x in (-3, 3))
        return left - right

    assert edge() < 100
    gallery.doubleClicked.emit(gallery.model().index(0))
    assert edge() == 255
    foveal("screen", study.folder, "--accept", "a.png")
    assert not open_page(study, "design").pictures.gallery.is_covered("a.png")
    Image.fromarray(halves[:, ::-1]).save(study.folder / "pictures" / "a.png")
    foveal("screen", study.folder)
    assert open_page(study, "design").pictures.gallery.is_covered("a.png")
