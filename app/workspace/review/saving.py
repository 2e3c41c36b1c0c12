"""The replay's Save menu."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QWidget

from analysis.dataset.dataset import load_dataset
from analysis.exports.tables import write_csv
from analysis.report.heat_maps import write_heat_maps
from app.workspace.page import Context
from app.workspace.review.area_editor import draw_areas
from app.workspace.review.drawing import paint_for_saving
from app.workspace.review.film import frame_times_ms, write_film
from app.workspace.widgets import dialogs
from app.workspace.widgets.saving import save_as, save_painting
from tracker.progress import Progress
from tracker.wording import counted

if TYPE_CHECKING:
    from app.workspace.review.replay import Replay


class SaveMenu(QMenu):
    def __init__(self, context: Context, replay: "Replay") -> None:
        super().__init__(replay)
        self._context = context
        self._replay = replay
        actions: dict[str, Callable[[], None]] = {}
        for what, save in (("Picture", self._save_picture), ("Traces", self._save_traces)):
            actions |= {f"{what} as {suffix.upper()}…": partial(save, suffix) for suffix in ("png", "svg")}
        for name in ("fixations", "saccades", "samples"):
            actions[f"{name.capitalize()} as CSV…"] = partial(self._save_table, name)
        actions["Replay as a film…"] = self._save_film
        actions["Heat maps of all pictures…"] = partial(save_heat_maps, context, replay)
        for text, action in actions.items():
            self.addAction(text, action)

    def _file_name(self, what: str) -> str:
        trial = self._replay.trial
        return f"{trial.recording.session.path.stem} trial {trial.number} {what}" if trial else what

    def _painter(self) -> Callable[..., None]:
        """Of the layers as they are now, at any time in the trial."""
        stage = self._replay.stage
        drawing = stage.drawing
        areas = partial(draw_areas, areas=stage.editor.areas)
        return lambda painter, time_ms: paint_for_saving(painter, drawing, time_ms, areas)

    def _save_picture(self, suffix: str) -> None:
        replay = self._replay
        if replay.trial is None:
            return
        paint = partial(self._painter(), time_ms=replay.playhead.time_ms)
        save_painting(self._context, replay, self._file_name("picture"), suffix, replay.stage.drawing.saved_size, paint)

    def _save_traces(self, suffix: str) -> None:
        replay = self._replay
        size = replay.traces_panel.size()
        save_painting(self._context, replay, self._file_name("traces"), suffix, size, replay.paint_traces)

    def _save_table(self, name: str) -> None:
        if trial := self._replay.trial:
            kind = trial.recording.session.info.kind
            about = {"participant": self._replay.participant, "trial": trial.number, "picture": trial.backdrop.name}
            rows = trial.tables[name].assign(**about, kind=kind)
            save_as(self._context, self._replay, self._file_name(name), "csv", partial(write_csv, rows))

    def _save_film(self) -> None:
        context = self._context
        playhead = self._replay.playhead
        times_ms = frame_times_ms(playhead.start_ms, playhead.end_ms, playhead.speed)
        if self._replay.trial and (path := dialogs.choose_save_path(self._replay, self._file_name("replay"), "mp4")):
            write = partial(write_film, path, self._replay.stage.drawing.saved_size, self._painter(), times_ms)
            context.tasks.run(f"save {path}", write, lambda _: context.notify(f"Saved {path}"), "Saving the film")


def save_heat_maps(context: Context, parent: QWidget) -> None:
    """Under the study's analysis settings, so that they are the maps that Analyse shows."""
    study = context.state.study
    settings = context.state.settings

    def write(folder: Path, progress: Progress) -> str:
        written = write_heat_maps(load_dataset(study, settings, progress), folder, progress)
        return f"Saved {counted(len(written), 'heat map')} in {written[0].parent}"

    if folder := dialogs.choose_folder(parent, "Choose where to put the heat maps"):
        context.tasks.run(f"save {folder}", partial(write, folder), context.notify, "Saving heat maps")
