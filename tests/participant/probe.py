"""Shows a picture, a target and a page on a stage, and reports what reached the display."""

import json
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image, ImageGrab
from PySide6.QtGui import QGuiApplication

from app.participant.monitors import choose_monitor, is_offscreen, monitor_px, start_unscaled_qt
from app.participant.stage import WindowStage
from tracker.devices.base import local_us
from tracker.protocol.views import Item, Page, Stimulus, Target
from tracker.study.geometry import TYPICAL_SCREEN
from tracker.study.manifest import Manifest
from tracker.study.screen import place_picture


def shown(stage, view):
    until_us = stage.present(view) + 500_000 * isinstance(view, Target)  # Until it has arrived and shrunk.
    while local_us() < until_us:
        stage.wait(until_us)
    for _ in range(2):  # The display may ask for a redraw, and must then have shown that too.
        stage.wait(0)
        QGuiApplication.sync()
    return None if is_offscreen() else np.asarray(ImageGrab.grab().convert("RGB"))


def main(path, renderer):
    start_unscaled_qt()
    screen = TYPICAL_SCREEN.model_copy(update={"width_px": 1366, "height_px": 768})
    monitor = choose_monitor(None, screen)
    report = {"monitor_px": monitor_px(monitor, screen), "corners": []}
    picture = np.random.default_rng(0).integers(1, 256, (301, 403, 3), np.uint8)
    Image.fromarray(picture).save(path)
    item = Item("picture", place_picture(screen, 403, 301), path=path)
    views = Stimulus("#000000", (item,)), Target("#808080", (1229, 77), (683, 384), 0.1)
    with closing(WindowStage(Manifest(), screen, monitor, local_us, renderer=renderer)) as stage:
        grabs = []
        for view in (*views, Page("page", "Title")):
            grabs.append(shown(stage, view))
            surface = stage.window if isinstance(view, Page) else stage.canvas
            report["corners"].append(surface.mapToGlobal(stage.window.rect().topLeft()).toTuple())
    if not is_offscreen():
        expected = np.zeros((768, 1366, 3), np.uint8)
        expected[233:534, 481:884] = picture
        report["wrong_pixels"] = int((grabs[0] != expected).any(axis=2).sum())
        rows, columns = np.nonzero(grabs[1][..., 0] != 128)
        report["target"] = columns.mean() + 0.5, rows.mean() + 0.5
    print(json.dumps(report | stage.facts))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
