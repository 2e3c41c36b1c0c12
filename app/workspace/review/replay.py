"""One trial: its slides, the traces and the playhead between them."""

import numpy as np
import pandas as pd
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QHideEvent, QImage, QPainter, QShowEvent
from PySide6.QtWidgets import QLabel, QSplitter, QWidget

from analysis.dataset.dataset import Dataset
from analysis.gaze.areas import area_measures
from analysis.gaze.density import density_map
from app.workspace.page import Context
from app.workspace.review.area_menu import AreaMenu
from app.workspace.review.drawing import Drawing
from app.workspace.review.edits import Edits
from app.workspace.review.layers import Fixations, draw_tag
from app.workspace.review.overview import Overview
from app.workspace.review.playhead import Playhead, Transport
from app.workspace.review.saving import SaveMenu
from app.workspace.review.sidebar import Sidebar, trial_facts
from app.workspace.review.slide_strip import SlideStrip
from app.workspace.review.stage import Stage
from app.workspace.review.traces import EVENTS, Traces
from app.workspace.review.trial import Trial, with_times
from app.workspace.theme import theme
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Choice, ElidedLabel, Label, button, column, framed, row, scrolling
from app.workspace.widgets.heat import blended, heat_image, map_shape
from tracker.wording import counted

# For looking only, where nothing says how large a degree is. The analysis makes no map at all then.
GUESSED_DEGREES_ACROSS = 30


class Replay(QWidget):
    focus_chosen = Signal(str)

    def __init__(self, context: Context, edits: Edits) -> None:
        super().__init__()
        self._context = context
        self.trial: Trial | None = None
        self.overview: Overview | None = None
        self.playhead = Playhead(self)
        self.stage = Stage()
        self.traces = Traces(self.playhead)
        self.transport = Transport(self.playhead)
        self.strip = SlideStrip(self.playhead)
        self.focus = Choice("The picture that areas, maps and other observers are shown on")
        self.focus.setToolTip(self.focus.accessibleName())
        self.focus.activated.connect(lambda _: self.focus_chosen.emit(self.focus.value()))
        self.focus.hide()
        self.sidebar = Sidebar(context, self.stage.editor, edits)
        self.title = ElidedLabel(role="heading")
        self.subtitle = ElidedLabel(role="muted")
        self.problem = ElidedLabel(role="warning")
        locate = button("Locate pictures…", lambda: dialogs.locate_pictures(self, context.state), "quiet")
        self._problem_row = framed(row(self.problem, locate, STRETCH))
        self._key = QLabel(textFormat=Qt.TextFormat.RichText)
        self._key.setMinimumWidth(1)
        self.traces_panel = framed(column(self._key, self.traces, margin=4, spacing=0), "card")
        self._no_samples = Label(role="muted", wrap=True)
        self.save_button = button("Save…", role="quiet")
        self.save_button.setMenu(SaveMenu(context, self))
        upper = column(self._problem_row, self.stage, self.strip, self.transport, self._no_samples, spacing=6)
        upper.setStretch(1, 1)
        splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=6)
        splitter.addWidget(framed(upper))
        splitter.addWidget(self.traces_panel)
        splitter.setCollapsible(0, False)
        splitter.setStretchFactor(0, 3)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([420, 190])
        context.preferences.remember_splitter("review replay", splitter)
        # The page puts this beside its tabs, which leaves more height for the picture.
        self.header = framed(row(self.title, self.focus, self.subtitle, self.save_button))
        side = scrolling(self.sidebar)
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setFixedWidth(self.sidebar.minimumSizeHint().width() + 16)
        layout = row(splitter, side, spacing=4)
        layout.setContentsMargins(0, 6, 0, 0)
        self.setLayout(layout)
        self.playhead.moved.connect(self.stage.set_time)
        self.sidebar.layers_changed.connect(self.redraw)
        self.sidebar.tool_chosen.connect(self._begin_drawing)
        self.stage.editor.edited.connect(lambda areas, text: edits.set_areas({self._picture: areas}, text))
        self.sidebar.more.setMenu(AreaMenu(context, self, edits))
        theme().changed.connect(self._show_key)
        self._show_key()
        self._problem_row.hide()

    @property
    def _picture(self) -> str:
        return self.trial.backdrop.name if self.trial else ""

    @property
    def participant(self) -> str:
        if self.trial is None:
            return ""
        recording = self.trial.recording
        return self.overview.participant_of(recording) if self.overview else recording.session.info.participant

    def show_trial(self, trial: Trial) -> None:
        before = self.trial
        self.trial = trial
        again = before is not None and (before.recording.name, before.number) == (trial.recording.name, trial.number)
        has_samples = bool(len(trial.samples["time_ms"]))
        self.playhead.set_trial(trial, again and before is not None and before.backdrop.name == trial.backdrop.name)
        self.traces.set_trial(trial, again)
        self.strip.show_slides(trial.slides)
        self.focus.set_options({name: name for name in trial.pictures})
        self.focus.set_value(trial.backdrop.name)
        self.focus.setVisible(len(trial.pictures) > 1)
        self.title.setVisible(len(trial.pictures) < 2)
        self.traces_panel.setVisible(has_samples)
        self._no_samples.setVisible(not has_samples)
        self._no_samples.setText(
            "This session holds fixations but no samples. It has no traces. Fixations with no start times are "
            "replayed end to end."
            if len(trial.fixations)
            else "No gaze was recorded in this trial."
        )
        self.title.setText(trial.backdrop.name or "No picture")
        self.problem.setText(trial.backdrop.problem)
        self._problem_row.setVisible(bool(trial.backdrop.problem))
        self.sidebar.show_facts(trial_facts(trial))
        self.sidebar.detector.setEnabled(has_samples)
        for tool in self.sidebar.tools.values():
            tool.setEnabled(bool(trial.backdrop.name))
        if before is None or before.backdrop.name != trial.backdrop.name:
            self.stage.editor.choose(None)
        self.redraw()

    def redraw(self) -> None:
        """After a change of trial, layers, areas or exclusions."""
        if (trial := self.trial) is None:
            return
        settings = self._context.state.settings
        shown = self.sidebar.shown_layers()
        info = trial.recording.session.info
        areas = settings.areas.get(self._picture, [])
        self.stage.editor.set_areas(areas, trial.size)
        self.sidebar.detector.set_value(settings.detector)
        others = self._others(trial) if "crowd" in shown or areas else None
        crowd = others.fixations if others and "crowd" in shown else None
        if others and areas:
            self._context.tasks.run(
                "areas", lambda _: area_measures(others, trial.backdrop.name)[1], self.sidebar.show_measures
            )
        who = f"{self.participant}, {'part' if trial.recording.in_pieces else 'trial'} {trial.number}"
        if "crowd" in shown and self.overview and self.overview.datasets:
            who += f", among {counted(0 if crowd is None else crowd['participant'].nunique(), 'analysed observer')}"
        self.subtitle.setText(who)
        maps = self._maps(trial, trial.fixations if crowd is None else crowd, shown)
        self.stage.set_drawing(
            Drawing(
                size=trial.size,
                image=blended(trial.backdrop.image, trial.size, (800, 600), maps),
                slides=trial.slides,
                screen_rect=trial.screen_rect,
                whole_screen="screen" in shown or trial.needs_screen,
                samples=trial.samples if len(trial.samples["time_ms"]) else None,
                raw="raw" in shown,
                scanpath="scanpath" in shown,
                crowd=None if crowd is None else Fixations.of(with_times(crowd, crowd["trial_row"])),
                areas="areas" in shown,
                heat_key=heat_image(np.linspace(0, 1, 64)[None]) if "heat" in shown else None,
                mark="" if info.kind == "real" else f"{info.kind.capitalize()} data",
            )
        )

    def showEvent(self, event: QShowEvent) -> None:
        self.header.show()

    def hideEvent(self, event: QHideEvent) -> None:
        self.header.hide()
        self.playhead.pause()

    def _begin_drawing(self) -> None:
        self.playhead.pause()
        self.playhead.seek(self.playhead.rest_ms)
        self.stage.setFocus()

    def _others(self, trial: Trial) -> Dataset | None:
        kind = trial.recording.session.info.kind
        settings = self._context.state.settings
        return self.overview.of_picture(kind, trial.task, self._picture, settings) if self.overview else None

    def _maps(self, trial: Trial, fixations: pd.DataFrame, shown: set[str]) -> list[QImage]:
        wanted = [layer for layer in ("spotlight", "heat") if layer in shown]
        if not wanted:
            return []
        settings = self._context.state.settings
        rows = fixations[~fixations["early"]]
        px_per_degree = np.nan_to_num(trial.px_per_degree, nan=trial.size[0] / GUESSED_DEGREES_ACROSS)
        sigma_px = settings.sigma_px or settings.sigma_deg * px_per_degree
        weights = rows["duration_ms"] if settings.weight == "duration" else None
        density = density_map(rows["x"], rows["y"], trial.size, sigma_px, weights, map_shape(trial.size))
        return [heat_image(density, layer == "spotlight") for layer in wanted]

    def _show_key(self) -> None:
        colours = theme().colours
        keys = [
            (colours.accent, "━", "x"),
            (colours.bad, "━", "y"),
            *((c, "■", name) for name, c, _ in EVENTS.values()),
            (colours.text, "▼", "Answer"),
        ]
        self._key.setText(
            "&nbsp;&nbsp; ".join(f"<span style='color:{c}'>{mark}</span> {name}" for c, mark, name in keys)
        )
        self._key.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def paint_traces(self, painter: QPainter) -> None:
        painter.fillRect(self.traces_panel.rect(), theme().colours.panel)
        self._key.render(painter, self._key.pos(), renderFlags=QWidget.RenderFlag.DrawChildren)
        painter.save()
        painter.translate(self.traces.pos())
        self.traces.paint_plots(painter)
        painter.restore()
        if self.stage.drawing.mark:
            draw_tag(painter, QPointF(4, 3), self.stage.drawing.mark)
