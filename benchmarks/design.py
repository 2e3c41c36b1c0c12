"""How quickly Design answers with a long trial table: `python -m benchmarks.design`.

Each figure is the longest pause of the window, from an action until all its work is done. On a busy machine only the
UI thread's own processor time means much.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication

from app.qt import start_qt
from app.workspace.launch import keep_responsive
from app.workspace.window import Window
from benchmarks.workspace import settle, wait
from tracker.study.folder import Study
from tracker.study.new import NormsRow, NormsTable, create_study
from tracker.study.presets.designs import design_of

PICTURES = 500


def customised_study(folder: Path) -> Study:
    rng = np.random.default_rng(0)
    (folder / "pictures").mkdir(parents=True)
    for number in range(PICTURES):
        Image.new("L", (40, 30), int(rng.integers(256))).save(folder / "pictures" / f"{number}.png")
    norms = NormsTable(folder, (1, 9), [NormsRow(str(n), {"valence": rng.uniform(1, 9)}) for n in range(PICTURES)])
    study, _ = create_study(folder, pictures=folder / "pictures", norms=norms, protocol="dot-probe")
    study.manifest.design = design_of(study.manifest)
    study.save()
    return study


def pauses(window: Window, study: Study, rows: int) -> Iterator[tuple[str, np.ndarray]]:
    def step(action: Callable[[], object]) -> np.ndarray:
        QTimer.singleShot(5, action)
        return np.maximum(wait(lambda: True, 500), settle(window))

    window.show_study(study, step="design")
    wait(lambda: window.steps and "design" in window.steps.pages)
    settle(window)
    page = window.steps.pages["design"]
    lines = [f"{n % PICTURES}.png\t{n * 7 % PICTURES}.png\tword {n}\t{'AB'[n % 2]}" for n in range(rows)]
    QGuiApplication.clipboard().setText("\n".join(["picture\tpartner\tword\tlist", *lines]))
    table = page.open_tab("Trial table")
    settle(window)
    yield "Pasting the table", step(table.paste_table)
    yield "Scrolling to its end", step(table.view.scrollToBottom)
    yield "Editing a cell", step(lambda: table.model.setData(table.model.index(rows - 1, 2), "changed"))
    yield "Undo", step(page.edits.undo)
    for name in ("Who gets what", "Protocol"):
        yield name, step(partial(page.open_tab, name))
    slides = page.open_tab("Protocol").slides
    yield "Choosing a slide", step(lambda: slides.strip.setCurrentRow(1))
    duration = page.open_tab("Protocol").panel("slide").form.editors["duration_s",]
    yield "Typing its duration", step(lambda: duration.write(0.75))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ["FOVEAL_SETTINGS"] = str(Path(scratch) / "settings.ini")
        start_qt()
        window = Window()
        keep_responsive(window)
        window.resize(1366, 740)
        window.show()
        short, long = (dict(pauses(window, customised_study(Path(scratch) / str(n)), n)) for n in (50, 5000))
        print(f"{'Longest pause in ms: wall clock (processor)':<45}{'50 rows':>14}{'5,000 rows':>14}")
        for name in short:
            print(f"{name:<45}" + "".join("{:.0f} ({:.0f})".format(*each[name]).rjust(14) for each in (short, long)))
        window.close()


if __name__ == "__main__":
    main()
