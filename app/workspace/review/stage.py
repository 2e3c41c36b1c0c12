"""The picture with its layers of gaze. The wheel zooms, a drag pans, and a double click fits it again."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from app.workspace.review import layers
from app.workspace.review.area_editor import ARROWS, AreaEditor
from app.workspace.review.drawing import Drawing, paint_moment, slide_at
from app.workspace.review.layers import View
from app.workspace.theme import theme

SURROUND = "#2b2e34"
MARGIN_PX = 8
PAN_STEP_PX = 30
ZOOM_RANGE = (0.25, 40.0)
ZOOM_KEYS = {Qt.Key.Key_Plus: 1.25, Qt.Key.Key_Equal: 1.25, Qt.Key.Key_Minus: 0.8}


class Stage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.drawing = Drawing()
        self.editor = AreaEditor(self)
        self.editor.changed.connect(self._editor_changed)
        self._time_ms = 0.0
        self._zoom = 1.0
        self._pan = QPointF()
        self._panning_from: QPointF | None = None
        self._shrunk: dict[int, tuple[QSize, QImage]] = {}
        self.setAccessibleName("The picture with the gaze on it")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.setMinimumSize(240, 140)

    def set_drawing(self, drawing: Drawing) -> None:
        if drawing.extent != self.drawing.extent:
            self.fit()
        self.drawing = drawing
        self._shrunk.clear()
        self.update()

    @property
    def _can_edit(self) -> bool:
        """Areas belong to the picture in focus, so only while it is up."""
        return (
            self.drawing.areas and bool(self.drawing.slides) and slide_at(self.drawing.slides, self._time_ms).in_focus
        )

    def set_time(self, time_ms: float) -> None:
        self._time_ms = time_ms
        self.update()

    @property
    def view(self) -> View:
        fitted = self.drawing.fitted(QSizeF(self.size()), self._time_ms, MARGIN_PX)
        centre = QRectF(self.rect()).center()
        corner = centre + (QPointF(fitted.left, fitted.top) - centre) * self._zoom + self._pan
        return View(fitted.scale * self._zoom, corner.x(), corner.y())

    def fit(self) -> None:
        self._zoom = 1.0
        self._pan = QPointF()
        self.update()

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        factor = float(np.clip(self._zoom * factor, *ZOOM_RANGE)) / self._zoom
        offset = QPointF() if about is None else about - QRectF(self.rect()).center()
        self._zoom = self._zoom * factor
        self._pan = offset + (self._pan - offset) * factor
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        view = self.view
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(SURROUND))
            if self.drawing.slides:
                paint_moment(painter, view, self.drawing, self._time_ms, self.editor.draw, self._sized)
                layers.draw_heat_key(painter, self.drawing.heat_key_at(self._time_ms), self.size())
            if self.hasFocus():
                painter.setPen(QColor(theme().colours.accent))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5))

    def _sized(self, image: QImage, rect: QRectF) -> QImage:
        """The painter's own scaling skips pixels when it shrinks much, so shrink properly, once."""
        size = (rect.size() / self._zoom * self.devicePixelRatioF()).toSize()
        if self._zoom > 1.01 or size.width() >= image.width() or size.isEmpty():
            return image
        key = image.cacheKey()
        if key not in self._shrunk or self._shrunk[key][0] != size:
            self._shrunk[key] = size, image.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
        return self._shrunk[key][1]

    def _editor_changed(self) -> None:
        self.setCursor(Qt.CursorShape.CrossCursor if self.editor.tool else Qt.CursorShape.ArrowCursor)
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.0015 ** event.angleDelta().y(), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        editing = self._can_edit and event.button() == Qt.MouseButton.LeftButton
        if not (editing and self.editor.press(event.position(), self.view)):
            self._panning_from = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._panning_from is None:
            self.editor.move(event.position(), self.view)
        else:
            self._pan = self._pan + event.position() - self._panning_from
            self._panning_from = event.position()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._panning_from = None
        self.editor.release()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.editor.tool:
            self.editor.finish_polygon()
        else:
            self.fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ZOOM_KEYS:
            self.zoom(ZOOM_KEYS[Qt.Key(event.key())])
        elif event.key() == Qt.Key.Key_0:
            self.fit()
        elif not (self._can_edit and self.editor.key(event)):
            if event.key() not in ARROWS:
                super().keyPressEvent(event)
                return
            self._pan -= QPointF(*ARROWS[Qt.Key(event.key())]) * PAN_STEP_PX
            self.update()
