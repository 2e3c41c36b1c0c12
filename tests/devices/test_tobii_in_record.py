"""A Tobii in Record. No SDK is downloaded: pip is given a folder with a made-up package."""

import sys
import zipfile

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from tests.workspace.fixtures import *  # noqa: F403
from tests.workspace.fixtures import press
from tracker.devices.tobii import adding, sdks
from tracker.errors import FovealError
from tracker.study.new import create_study


@pytest.fixture
def add_ons(tmp_path, monkeypatch):
    folder = tmp_path / "add-ons" / "3"
    monkeypatch.setattr(sys, "path", [*sys.path, str(folder)])
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", tmp_path.as_uri())
    monkeypatch.setattr(sdks, "SDKS", {"titta-v2": ("made_up_sdk", None)})
    return folder


def publish(folder):
    with zipfile.ZipFile(folder / "tittapy-2.1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("made_up_sdk.py", "")
        wheel.writestr("tittapy-2.1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tittapy\nVersion: 2.1.0\n")
        wheel.writestr("tittapy-2.1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("tittapy-2.1.0.dist-info/RECORD", "")


def test_the_sdk_is_added_only_once_the_terms_are_accepted(open_page, add_ons, tmp_path, screen):
    publish(tmp_path)
    page = open_page(create_study(tmp_path / "study", screen=screen)[0], "record")

    def answer(accepts):
        def in_dialog():
            offer = QApplication.activeModalWidget()
            offer.accepted_terms.setChecked(accepts)
            offer.add.click()
            if offer.isVisible():
                offer.reject()

        QApplication.processEvents()
        QTimer.singleShot(0, in_dialog)
        press(page, "Add Tobii's SDK…")
        return next(check.level for check in page.checks if check.name == "Tracker")

    assert answer(accepts=False) == "problem" and not add_ons.exists()
    assert answer(accepts=True) == "ok" and (add_ons / "made_up_sdk.py").exists()


def test_a_download_that_fails_says_why(add_ons):
    with pytest.raises(FovealError, match=r"could not be added \(No matching distribution.*connection"):
        adding.add_sdk()


def test_the_window_asks_for_a_tracking_mode_only_if_one_is_named(open_page, tmp_path, screen):
    setup = open_page(create_study(tmp_path / "study", screen=screen)[0], "record").setup
    assert setup.tracker_arguments() == ["--tracker=tobii"]
    setup.mode.setText("infant")
    assert setup.tracker_arguments() == ["--tracker=tobii", "--mode=infant"]
