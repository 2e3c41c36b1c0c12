"""Every picture with its heat map, in the order of any measure."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from PySide6.QtWidgets import QCheckBox, QWidget

from analysis.report.content import CLASS_COLOURS
from analysis.report.heat_maps import write_heat_maps
from app.workspace.analyse.maps import OVERLAYS, mapped_picture
from app.workspace.page import Context
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Choice, Label, button, column, filter_field, row
from app.workspace.widgets.gallery import Gallery, GalleryItem
from app.workspace.widgets.table_model import arranged, cell_text, even_format, heading_of
from tracker.wording import counted

if TYPE_CHECKING:
    from analysis.results.results import Results

_FIRST = ("iovc_mean", "valence", "arousal", "entropy_bits")
_NOT_MEASURES = {"picture", "width_px", "height_px", "px_per_degree", "sigma_px", "simulated", "file"}


class PicturesView(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._results: Results | None = None
        self.measure = Choice("Sort by")
        self.overlay = Choice("Overlay", OVERLAYS)
        self.descending = QCheckBox("Highest first")
        self.descending.setChecked(True)
        self.filter = filter_field("Filter the pictures", "Name, class, tag")
        self.note = Label(role="muted", wrap=True)
        self.gallery = Gallery(context, "Pictures with their heat maps", 200)
        tools = row(Label("Sort by"), self.measure, self.descending, STRETCH, self.overlay, self.filter)
        self.locate = button("Locate pictures…", lambda: dialogs.locate_pictures(self, context.state), "quiet")
        self.save_all = button("Save all…", self._save_all, "quiet", "Every picture with its heat map, as PNG files")
        foot = row(self.note, self.locate, self.save_all)
        foot.setStretch(0, 1)
        self.setLayout(column(tools, self.gallery, foot, margin=12))
        for signal in (self.measure.activated, self.descending.toggled, self.filter.textChanged):
            signal.connect(self._arrange)
        self.overlay.activated.connect(self._redraw)
        self.gallery.opened.connect(context.state.open_picture)

    def show_results(self, results: "Results") -> None:
        self._results = results
        table = results.tables["pictures"]
        names = [name for name in dict.fromkeys([*_FIRST, *table]) if name in table and name not in _NOT_MEASURES]
        self.measure.set_options(
            {name: heading_of(name) for name in names if table[name].notna().any()} | {"picture": "Name"}
        )
        self.locate.setVisible(bool(results.dataset.pictures["file"].isin(["missing", "none"]).any()))
        self._redraw()
        self._arrange()

    def _save_all(self) -> None:
        def saved(paths: list[Path]) -> None:
            self._context.notify(f"Saved {counted(len(paths), 'heat map')} in {paths[0].parent}")

        if self._results and (folder := dialogs.choose_folder(self, "Choose where to put the folder of heat maps")):
            work = partial(write_heat_maps, self._results.dataset, folder)
            self._context.tasks.run("heat maps", work, saved, "Saving the heat maps")

    def _redraw(self) -> None:
        if self._results:
            self.gallery.set_loader(partial(mapped_picture, self._results.dataset, self.overlay.value()))

    def _arrange(self) -> None:
        if self._results is None:
            return
        table = self._results.tables["pictures"]
        measure = self.measure.value()
        texts = {name: cell_text for name in table if table[name].dtype.kind == "O" and name != "file"}
        table = table.iloc[arranged(table, texts, self.filter.text(), (measure, not self.descending.isChecked()))]
        heading = heading_of(measure)
        values = self._results.tables["pictures"][measure].to_numpy()
        text_of = even_format(values) if values.dtype.kind == "f" else cell_text
        self.gallery.set_items(
            [
                GalleryItem(
                    name,
                    (group if isinstance(group, str) else "")
                    if measure == "picture"
                    else f"{heading}: {'–' if pd.isna(value) else text_of(value)}",
                    CLASS_COLOURS.get(group),
                    f"Valence class: {group}" if group in CLASS_COLOURS else "",
                )
                for name, value, group in zip(
                    table["picture"], table[measure], table["valence_class"].fillna(""), strict=True
                )
            ]
        )
        dots = " Dots: orange unpleasant, grey neutral, blue pleasant." * bool(table["valence_class"].notna().any())
        self.note.setText(
            f"{counted(len(table), 'picture')}. Each map is scaled to its own peak. A click opens the picture.{dots}"
        )
