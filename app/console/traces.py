"""The last seconds of gaze and pupil size, for each eye."""

import numpy as np
import pyqtgraph as pg

from app.console.views import EYE_COLOURS
from app.workspace.theme import theme
from tracker.session.tables import EYES
from tracker.study.screen import Screen

SPAN_US = 6_000_000
_MOST_POINTS = 900


class Traces(pg.GraphicsLayoutWidget):
    def __init__(self, screen: Screen) -> None:
        super().__init__()
        colours = theme().colours
        self.setBackground(colours.panel)
        self.setAccessibleName("Gaze and pupil traces")
        self._curves = {}
        rows = {
            "x_px": ("x (px)", screen.width_px),
            "y_px": ("y (px)", screen.height_px),
            "pupil_mm": ("Pupil (mm)", 8),
        }
        for place, (column, (label, top)) in enumerate(rows.items()):
            plot = self.addPlot(row=0, col=place, enableMenu=False)
            plot.setMouseEnabled(False, False)
            plot.hideButtons()
            plot.setRange(xRange=(-SPAN_US / 1e6, 0), yRange=(0, top), padding=0.04)
            plot.invertY(column == "y_px")
            for side, text in (("left", label), ("bottom", "Time (s)")):
                axis = plot.getAxis(side)
                axis.enableAutoSIPrefix(False)
                axis.setLabel(text)
                axis.setPen(colours.border)
                axis.setTextPen(colours.muted)
            for eye in EYES:
                self._curves[f"{eye}_{column}"] = pg.PlotCurveItem(pen=EYE_COLOURS[eye], connect="finite")
                plot.addItem(self._curves[f"{eye}_{column}"])

    def present(self, gaze: np.ndarray) -> None:
        if len(gaze):
            rows = gaze[:: max(1, len(gaze) // _MOST_POINTS)]
            seconds = (rows["time_us"] - gaze["time_us"][-1]) / 1e6
            for column, curve in self._curves.items():
                curve.setData(seconds, rows[column].astype(float))
