"""Each calibration and validation of a session, drawn on the screen's outline."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStackedWidget, QWidget

from app.workspace.page import Context
from app.workspace.review.layers import draw_tag
from app.workspace.theme import theme
from app.workspace.widgets.basics import STRETCH, Choice, EmptyState, Label, button, column, framed, row
from app.workspace.widgets.charts import faded, style_axes
from app.workspace.widgets.saving import save_painting
from app.workspace.widgets.table import DataTable
from tracker.session.reader import Session
from tracker.session.tables import EYES
from tracker.study.screen import Screen

EYE_COLOURS = {"left": "#2F9BDB", "right": "#E69F00"}
SAMPLES_A_TARGET = 120
_NAMES = {"practice": "Practice", "drift": "Drift check", "closing": "Closing", "full": "Full", "redo": "Redo"}
_MEASURES = {
    "accuracy_deg": "error (°)",
    "rms_deg": "RMS (°)",
    "sd_deg": "SD (°)",
    "loss": "loss",
    "samples": "samples",
}


@dataclass
class Attempt:
    name: str
    points: pd.DataFrame
    summary: str = ""
    samples: dict[str, np.ndarray] = field(default_factory=dict)  # For each eye, rows of x and y.


@dataclass
class Checks:
    calibrations: list[Attempt]
    validations: list[Attempt]
    screen: Screen | None
    kind: str


def load_checks(session: Session) -> Checks:
    checks = Checks([], [], session.info.screen, session.info.kind)
    points = session.frame("calibration_points")
    for place, attempt in enumerate(session.records("calibrations"), 1):
        name = f"{place}. {_NAMES.get(attempt['kind'], attempt['kind'])}: {attempt['status']}"
        own = points[points["attempt"] == attempt["attempt"]]
        checks.calibrations.append(Attempt(name, own, "Where the tracker placed each eye on its own targets."))
    points = session.frame("validation_points")
    for place, attempt in enumerate(session.records("validations"), 1):
        verdict = "passed" if attempt["passed"] else "failed, but overridden" if attempt["overridden"] else "failed"
        own = points[points["attempt"] == attempt["attempt"]]
        errors = {eye: attempt[f"{eye}_accuracy_deg"] for eye in EYES}
        summary = ", ".join(f"{eye} eye {error:.2f}°" for eye, error in errors.items() if np.isfinite(error))
        windows = [session.gaze(start, end) for start, end in own[["start_us", "end_us"]].to_numpy()]
        thinned = [gaze[:: 1 + len(gaze) // SAMPLES_A_TARGET] for gaze in windows]
        gaze = np.concatenate(thinned) if thinned else session.gaze(0, 0)
        samples = {eye: np.column_stack([gaze[f"{eye}_x_px"], gaze[f"{eye}_y_px"]]) for eye in EYES}
        name = f"{place}. {_NAMES.get(attempt['kind'], 'Validation')}: {verdict}"
        checks.validations.append(
            Attempt(name, own, f"Mean error: {summary}." if summary else "No gaze was measured.", samples)
        )
    return checks


class _Panel(QWidget):
    def __init__(self, context: Context, title: str) -> None:
        super().__init__()
        self._context = context
        self._title = title
        self._attempts: list[Attempt] = []
        self._screen: Screen | None = None
        self._kind = "real"
        self.choice = Choice(f"{title} attempt")
        self.choice.activated.connect(self._draw)
        self.plot = pg.PlotWidget(enableMenu=False)
        self.plot.setAccessibleName(f"{title}: targets and gaze on the screen")
        self.plot.setStyleSheet("border: none")
        self.plot.setAspectLocked(True)
        self.plot.invertY(True)
        self.plot.setAntialiasing(True)
        self.summary = Label(role="muted", wrap=True)
        self.table = DataTable(context, f"{title} targets", tools=False)
        head = row(Label(title, "heading"), self.choice, STRETCH, spacing=8)
        for suffix in ("png", "svg", "csv"):
            save = button(suffix.upper(), self.table.save if suffix == "csv" else partial(self._save, suffix), "quiet")
            save.setAccessibleName(f"Save {title} as {suffix.upper()}")
            head.addWidget(save)
        key = Label()
        key.setTextFormat(Qt.TextFormat.RichText)
        key.setText(
            "+ Target &nbsp; "
            + " &nbsp; ".join(
                f"<span style='color:{c}'>●</span> {eye.capitalize()} eye" for eye, c in EYE_COLOURS.items()
            )
        )
        self._figure = framed(column(key, self.plot, spacing=2))
        body = column(head, self.summary, self._figure, self.table, margin=10, spacing=6)
        body.setStretch(2, 3)
        body.setStretch(3, 2)
        self.setLayout(column(framed(body, "card")))
        theme().changed.connect(self._draw)

    def show_attempts(self, attempts: list[Attempt], checks: Checks) -> None:
        self._attempts = attempts
        self._screen = checks.screen
        self._kind = checks.kind
        self.choice.set_options(dict(enumerate(attempt.name for attempt in attempts)))
        self.choice.set_value(len(attempts) - 1)
        self.setVisible(bool(attempts))
        self._draw()

    def _draw(self) -> None:
        colours = theme().colours
        self.plot.clear()
        self.plot.setBackground(colours.panel)
        style_axes(self.plot.plotItem, "x (screen px)", "y (screen px)")
        if not self._attempts:
            return
        attempt = self._attempts[self.choice.value()]
        points = attempt.points
        targets = points[["target_x_px", "target_y_px"]].to_numpy(float)
        if screen := self._screen:
            corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * (screen.width_px, screen.height_px)
            self.plot.addItem(pg.PlotCurveItem(*corners.T, pen=colours.muted))
            self.plot.setRange(xRange=(0, screen.width_px), yRange=(0, screen.height_px), padding=0.03)
        for eye, colour in EYE_COLOURS.items():
            means = points[[f"{eye}_x_px", f"{eye}_y_px"]].to_numpy(float)
            known = np.isfinite(means).all(axis=1)
            self._dots(attempt.samples.get(eye, np.empty((0, 2))), size=2.5, brush=faded(colour, 90))
            self.plot.addItem(
                pg.PlotCurveItem(*np.hstack([targets, means])[known].reshape(-1, 2).T, connect="pairs", pen=colour)
            )
            self._dots(means, size=7, brush=colour)
        self._dots(targets, size=11, brush=colours.text, symbol="+")
        self.summary.setText(attempt.summary)
        headings = {"target_x_px": "x (px)", "target_y_px": "y (px)"}
        headings |= {
            f"{eye}_{key}": f"{eye[0].upper()} {text}"
            for key, text in _MEASURES.items()
            for eye in EYES
            if f"{eye}_{key}" in points
        }
        formats = {
            name: ("{:.0%}" if name.endswith("loss") else "{:.2f}").format
            for name in headings
            if name.endswith(("loss", "deg"))
        }
        self.table.kind = self._kind
        self.table.set_frame(points, headings, formats)

    def _dots(self, points: np.ndarray, **look: object) -> None:
        self.plot.addItem(pg.ScatterPlotItem(*points[np.isfinite(points).all(axis=1)].T, pen=pg.mkPen(None), **look))

    def _save(self, suffix: str) -> None:
        def paint(painter: QPainter) -> None:
            painter.fillRect(self._figure.rect(), theme().colours.panel)
            self._figure.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
            if self._kind != "real":
                draw_tag(painter, QPointF(self._figure.width() - 110, 0), f"{self._kind.capitalize()} data")

        save_painting(self._context, self, self._title, suffix, self._figure.size(), paint)


class CalibrationView(QStackedWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.calibration = _Panel(context, "Calibration")
        self.validation = _Panel(context, "Validation")
        self.addWidget(EmptyState("No calibration", "Imported, replayed, mouse and ratings-only sessions have none."))
        both = row(self.calibration, self.validation, margin=8)
        both.setStretch(0, 1)
        both.setStretch(1, 1)
        self.addWidget(framed(both))

    def show_checks(self, checks: Checks) -> None:
        self.calibration.show_attempts(checks.calibrations, checks)
        self.validation.show_attempts(checks.validations, checks)
        self.setCurrentIndex(int(bool(checks.calibrations or checks.validations)))
