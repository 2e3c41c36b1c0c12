"""Copying areas of interest between pictures, and bringing them in from files."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from analysis.dataset.dataset import load_pictures
from analysis.dataset.settings import AnalysisSettings, Area
from analysis.gaze.area_import import Areas, Size, Sizes, merged, read_area_table, read_masks, scaled
from app.workspace.page import Context
from app.workspace.review.edits import Edits
from app.workspace.widgets import dialogs
from tracker.progress import Progress
from tracker.wording import counted

if TYPE_CHECKING:
    from app.workspace.review.replay import Replay


class AreaMenu(QMenu):
    """What is copied is the chosen area, with all the shapes of its name, or else all of the picture's areas."""

    def __init__(self, context: Context, replay: "Replay", edits: Edits) -> None:
        super().__init__(replay)
        self._context = context
        self._replay = replay
        self._edits = edits
        self._copied: tuple[list[Area], Size] | None = None
        self._copy = self.addAction("Copy", self._remember)
        self._paste = self.addAction("Paste onto this picture", self._paste_here)
        self._copy_to_all = self.addAction("Copy to all pictures", self._spread)
        self.addSeparator()
        self.addAction("Import a table…", self._import_table)
        self.addAction("Import masks…", self._import_masks)
        self.aboutToShow.connect(self._enable)

    def _chosen(self) -> tuple[list[Area], Size]:
        editor = self._replay.stage.editor
        name = None if editor.chosen is None else editor.areas[editor.chosen].name
        return [area for area in editor.areas if name in (None, area.name)], editor.size

    def _enable(self) -> None:
        trial = self._replay.trial
        for action in (self._copy, self._copy_to_all):
            action.setEnabled(bool(self._chosen()[0]))
        self._paste.setEnabled(bool(self._copied and trial and trial.backdrop.name))

    def _remember(self) -> None:
        self._copied = self._chosen()

    def _paste_here(self) -> None:
        if self._copied and (trial := self._replay.trial):
            self._add({trial.backdrop.name: scaled(*self._copied, trial.size)})

    def _spread(self) -> None:
        chosen = self._chosen()
        self._add_later(lambda sizes, _: {name: scaled(*chosen, size) for name, size in sizes.items()})

    def _import_table(self) -> None:
        if path := dialogs.choose_file(self._replay, "Choose a table of areas", "Tables (*.csv *.tsv *.txt *.xlsx)"):
            self._add_later(lambda sizes, _: read_area_table(path, sizes))

    def _import_masks(self) -> None:
        title = "Choose masks, named like beach_face.png"
        if paths := dialogs.choose_files(self._replay, title, "Masks (*.png *.bmp *.tif *.tiff *.jpg *.jpeg)"):
            self._add_later(partial(read_masks, paths))

    def _add_later(self, make: Callable[[Sizes, Progress], Areas]) -> None:
        study = self._context.state.study

        def work(progress: Progress) -> Areas:
            sizes = load_pictures(study, AnalysisSettings())[["width_px", "height_px"]].fillna(0).astype(int)
            return make({name: (w, h) if w and h else None for name, w, h in sizes.itertuples()}, progress)

        self._context.tasks.run("add areas", work, self._add, "Adding areas")

    def _add(self, added: Areas) -> None:
        self._replay.sidebar.layers["areas"].setChecked(True)
        self._edits.set_areas(merged(self._context.state.settings.areas, added), "add areas")
        names = {area.name for areas in added.values() for area in areas}
        self._context.notify(f"Put {counted(len(names), 'area')} on {counted(len(added), 'picture')}.")
