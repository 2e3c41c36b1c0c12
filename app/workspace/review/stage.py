"""The picture with its layers of gaze. The wheel zooms, a drag pans, and a double click fits it again."""

from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from app.workspace.review import layers
from app.workspace.review.area_editor import ARROWS, AreaEditor
from app.workspace.review.layers import Fixations, View
from app.workspace.theme import theme

SURROUND, SCREEN = "#2b2e34", "#111214"
MARGIN_PX = 8
PAN_STEP_PX = 30
ZOOM_RANGE = (0.25, 40.0)
ZOOM_KEYS = {Qt.Key.Key_Plus: 1.25, Qt.Key.Key_Equal: 1.25, Qt.Key.Key_Minus: 0.8}
SAVED_SIDE_PX = 800


@dataclass
class Scene:
    """What to draw. A layer that is switched off is None."""

    size: tuple[int, int] = (4, 3)
    image: QImage = field(default_factory=QImage)  # The picture, with its heat map or spotlight.
    duration_ms: float = 0.0
    screen_rect: QRectF | None = None
    whole_screen: bool = False
    samples: dict[str, np.ndarray] | None = None
    raw: bool = False
    scanpath: Fixations | None = None
    crowd: Fixations | None = None
    areas: bool = True
    heat_key: QImage | None = None
    mark: str = ""  # Stamped on a saved picture, such as "Simulated data".


class Stage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.scene = Scene()
        self.editor = AreaEditor(self)
        self.editor.changed.connect(self._editor_changed)
        self._time_ms = 0.0
        self._zoom, self._pan = 1.0, QPointF()
        self._panning_from: QPointF | None = None
        self._shrunk: tuple[tuple[int, QSize], QImage] | None = None
        self.setAccessibleName("The picture with the gaze on it")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.setMinimumSize(240, 140)

    def set_scene(self, scene: Scene) -> None:
        if (scene.size, scene.whole_screen) != (self.scene.size, self.scene.whole_screen):
            self.fit()
        self.scene = scene
        self.update()

    def set_time(self, time_ms: float) -> None:
        self._time_ms = time_ms
        self.update()

    @property
    def view(self) -> View:
        fitted = self._fitted(QSizeF(self.size()), MARGIN_PX)
        centre = QRectF(self.rect()).center()
        corner = centre + (QPointF(fitted.left, fitted.top) - centre) * self._zoom + self._pan
        return View(fitted.scale * self._zoom, corner.x(), corner.y())

    def fit(self) -> None:
        self._zoom, self._pan = 1.0, QPointF()
        self.update()

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        factor = float(np.clip(self._zoom * factor, *ZOOM_RANGE)) / self._zoom
        offset = QPointF() if about is None else about - QRectF(self.rect()).center()
        self._zoom, self._pan = self._zoom * factor, offset + (self._pan - offset) * factor
        self.update()

    def saved_size(self) -> QSize:
        return self._extent().size().scaled(SAVED_SIDE_PX, SAVED_SIDE_PX, Qt.AspectRatioMode.KeepAspectRatio).toSize()

    def paint_for_saving(self, painter: QPainter) -> None:
        view = self._fitted(QSizeF(self.saved_size()), 0)
        self._paint(painter, view, self.scene.image, handles=False)
        layers.draw_heat_key(painter, self.scene.heat_key, self.saved_size())
        if self.scene.mark:
            layers.draw_tag(painter, QPointF(6, 6), self.scene.mark)

    def paintEvent(self, event: QPaintEvent) -> None:
        view = self.view
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(SURROUND))
            if not self.scene.image.isNull():
                self._paint(painter, view, self._image_for(view), handles=True)
                layers.draw_heat_key(painter, self.scene.heat_key, self.size())
            if self.hasFocus():
                painter.setPen(QColor(theme().colours.accent))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5))

    def _extent(self) -> QRectF:
        scene = self.scene
        return scene.screen_rect if scene.whole_screen and scene.screen_rect else QRectF(0, 0, *scene.size)

    def _fitted(self, room: QSizeF, margin: float) -> View:
        extent = self._extent()
        scale = min((room.width() - 2 * margin) / extent.width(), (room.height() - 2 * margin) / extent.height())
        centre = extent.center() * scale
        return View(scale, room.width() / 2 - centre.x(), room.height() / 2 - centre.y())

    def _image_for(self, view: View) -> QImage:
        """The painter's own scaling skips pixels when it shrinks much, so shrink properly, once."""
        image = self.scene.image
        size = (QSizeF(*self.scene.size) * view.scale / self._zoom * self.devicePixelRatioF()).toSize()
        if self._zoom > 1.01 or size.width() >= image.width() or size.isEmpty():
            return image
        if self._shrunk is None or self._shrunk[0] != (image.cacheKey(), size):
            self._shrunk = (image.cacheKey(), size), image.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
        return self._shrunk[1]

    def _paint(self, painter: QPainter, view: View, image: QImage, handles: bool) -> None:
        scene, time_ms = self.scene, self._time_ms
        whole = time_ms >= scene.duration_ms
        if scene.whole_screen and scene.screen_rect:
            painter.fillRect(view.rect(scene.screen_rect), QColor(SCREEN))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(view.rect(QRectF(0, 0, *scene.size)).toRect(), image)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if scene.crowd:
            layers.draw_crowd(painter, view, scene.crowd, time_ms, whole)
        if scene.areas:
            self.editor.draw(painter, view, handles)
        if scene.samples and scene.raw:
            layers.draw_raw(painter, view, scene.samples, time_ms)
        if scene.scanpath:
            layers.draw_scanpath(painter, view, scene.scanpath, time_ms, whole)
        if scene.samples and not whole:
            layers.draw_gaze_point(painter, view, scene.samples, time_ms)

    def _editor_changed(self) -> None:
        self.setCursor(Qt.CursorShape.CrossCursor if self.editor.tool else Qt.CursorShape.ArrowCursor)
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.0015 ** event.angleDelta().y(), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        editing = self.scene.areas and event.button() == Qt.MouseButton.LeftButton
        if not (editing and self.editor.press(event.position(), self.view)):
            self._panning_from = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._panning_from is None:
            self.editor.move(event.position(), self.view)
        else:
            self._pan, self._panning_from = self._pan + event.position() - self._panning_from, event.position()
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
        elif not (self.scene.areas and self.editor.key(event)):
            if event.key() not in ARROWS:
                super().keyPressEvent(event)
                return
            self._pan -= QPointF(*ARROWS[Qt.Key(event.key())]) * PAN_STEP_PX
            self.update()
