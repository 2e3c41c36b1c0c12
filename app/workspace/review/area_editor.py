"""Drawing, moving and reshaping areas of interest on the picture."""

from itertools import count
from typing import Literal

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPainterPath, QPen

from analysis.dataset.settings import Area
from analysis.gaze.areas import contains
from app.workspace.review.layers import View, draw_tag
from app.workspace.widgets.charts import faded

Shape = Literal["rectangle", "ellipse", "polygon"]
COLOUR, TAG_COLOUR = "#FFFFFF", "#000000"
REACH_PX = 8
MIN_SIDE_PX = 4
ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


def _corners(area: Area) -> np.ndarray:
    if area.shape == "polygon":
        return np.array(area.points)
    (left, top), (right, bottom) = area.points
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def _outline(shape: str, points: list[QPointF]) -> QPainterPath:
    path = QPainterPath()
    if shape == "polygon":
        path.addPolygon(points)
        path.closeSubpath()
    else:
        (path.addRect if shape == "rectangle" else path.addEllipse)(QRectF(points[0], points[-1]).normalized())
    return path


def _draw_shape(painter: QPainter, view: View, shape: str, points: np.ndarray, name: str, chosen: bool) -> None:
    path = _outline(shape, [view.point(*point) for point in points])
    painter.fillPath(path, faded(COLOUR, 60 if chosen else 28))
    painter.strokePath(path, QPen(faded("#000000", 170), 4))
    painter.strokePath(path, QPen(QColor(COLOUR), 2))
    if name:
        draw_tag(painter, path.boundingRect().topLeft() + QPointF(3, 3), name, TAG_COLOUR)


def draw_areas(painter: QPainter, view: View, areas: list[Area]) -> None:
    for area in areas:
        _draw_shape(painter, view, area.shape, np.array(area.points), area.name, False)


class AreaEditor(QObject):
    """Works on a copy while the mouse is down, and offers the result once, so that one drag is one undo."""

    edited = Signal(object, str)  # The picture's areas, and what was done.
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.areas: list[Area] = []
        self.size = (1, 1)
        self.tool: Shape | None = None
        self.chosen: int | None = None
        self._draft: np.ndarray = np.empty((0, 2))  # The last point follows the mouse.
        self._dragging = False
        self._grip: np.ndarray | int | None = None  # Where a moved area was taken hold of, or a polygon's corner.

    def set_areas(self, areas: list[Area], size: tuple[int, int]) -> None:
        self.areas = areas
        self.size = size
        if self.chosen is not None and self.chosen >= len(areas):
            self.choose(None)
        self.changed.emit()

    def choose(self, index: int | None, tool: Shape | None = None) -> None:
        self.chosen = index
        self.tool = tool
        self._draft = np.empty((0, 2))
        self._dragging = False
        self._grip = None
        self.changed.emit()

    def rename(self, index: int, name: str) -> None:
        renamed = self.areas[index].model_copy(update={"name": name})
        self.edited.emit([*self.areas[:index], renamed, *self.areas[index + 1 :]], "rename area")

    def remove(self) -> None:
        if (index := self.chosen) is not None:
            self.choose(None)
            self.edited.emit(self.areas[:index] + self.areas[index + 1 :], "delete area")

    def press(self, at: QPointF, view: View) -> bool:
        """False if the press is not the editor's, and so pans the picture."""
        point = np.array(view.to_picture(at))
        if self.tool == "polygon":
            if len(self._draft) > 3 and np.hypot(*(self._draft[0] - point)) * view.scale < REACH_PX:
                self.finish_polygon()
            else:
                self._draft = np.vstack([self._draft[:-1], *[self._inside(point)] * 2])
        elif self.tool:
            self._draft = np.array([self._inside(point)] * 2)
            self._dragging = True
        elif not self._take_corner(point, view):
            hits = [index for index, area in enumerate(self.areas) if contains(area, point[:1], point[1:])[0]]
            self.choose(min(hits, key=lambda index: np.ptp(self.areas[index].points, axis=0).prod(), default=None))
            if self.chosen is None:
                return False
            self._draft = np.array(self.areas[self.chosen].points)
            self._dragging = True
            self._grip = point
        self.changed.emit()
        return True

    def move(self, at: QPointF, view: View) -> None:
        point = np.array(view.to_picture(at))
        if isinstance(self._grip, np.ndarray) and self.chosen is not None:
            self._draft = self._shifted(np.array(self.areas[self.chosen].points), point - self._grip)
        elif len(self._draft):
            self._draft[self._grip if isinstance(self._grip, int) else -1] = self._inside(point)
        else:
            return
        self.changed.emit()

    def release(self) -> None:
        if self._dragging:
            self._offer(self._draft)

    def finish_polygon(self) -> None:
        if self.tool == "polygon" and len(self._draft) > 3:
            self._offer(self._draft[:-1])

    def key(self, event: QKeyEvent) -> bool:
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Escape:
            self.choose(None)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and len(self._draft):
            self.finish_polygon()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.tool:  # With no mouse: start in the middle.
            shares = (
                [(0.5, 0.35), (0.65, 0.65), (0.35, 0.65)] if self.tool == "polygon" else [(0.35, 0.35), (0.65, 0.65)]
            )
            self._offer(np.array(shares) * self.size)
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.remove()
        elif key in ARROWS and self.chosen is not None:
            points = np.array(self.areas[self.chosen].points)
            step = np.array(ARROWS[key]) * max(self.size) / 200
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._offer(self._inside(points + (points - points.min(axis=0)) * step / np.ptp(points, axis=0)))
            else:
                self._offer(self._shifted(points, step))
        else:
            return False
        return True

    def draw(self, painter: QPainter, view: View) -> None:
        shapes = [(area.shape, np.array(area.points), area.name) for area in self.areas]
        if len(self._draft) and self.chosen is not None:
            shapes[self.chosen] = (shapes[self.chosen][0], self._draft, shapes[self.chosen][2])
        elif len(self._draft) and self.tool:
            shapes.append((self.tool, self._draft, ""))
        for index, shape in enumerate(shapes):
            _draw_shape(painter, view, *shape, index == self.chosen)
        if self.chosen is not None and not self._dragging:
            painter.setPen(QColor(TAG_COLOUR))
            painter.setBrush(Qt.GlobalColor.white)
            for corner in _corners(self.areas[self.chosen]):
                painter.drawEllipse(view.point(*corner), 4, 4)

    def _take_corner(self, point: np.ndarray, view: View) -> bool:
        if self.chosen is None:
            return False
        area = self.areas[self.chosen]
        corners = _corners(area)
        distances = np.hypot(*(corners - point).T) * view.scale
        nearest = int(distances.argmin())
        if distances[nearest] <= REACH_PX:
            self._dragging = True
            self._draft, self._grip = (
                (corners, nearest) if area.shape == "polygon" else (corners[[nearest - 2, nearest]], 1)
            )
        return self._dragging

    def _inside(self, points: np.ndarray) -> np.ndarray:
        return points.clip(0, self.size)

    def _shifted(self, points: np.ndarray, shift: np.ndarray) -> np.ndarray:
        return points + shift.clip(np.minimum(0, -points.min(axis=0)), np.maximum(0, self.size - points.max(axis=0)))

    def _offer(self, points: np.ndarray) -> None:
        areas = list(self.areas)
        index = self.chosen
        shape = self.tool
        if np.ptp(points, axis=0).min() < MIN_SIDE_PX:  # A slip of the hand.
            self.choose(index, shape)
            return
        if index is not None:
            name = areas[index].name
            shape = areas[index].shape
        else:
            taken = {area.name for area in areas}
            name = next(f"Area {n}" for n in count(1) if f"Area {n}" not in taken)
            index = len(areas)
        assert shape is not None
        points = points if shape == "polygon" else np.sort(points, axis=0)
        areas[index : index + 1] = [Area(name=name, shape=shape, points=points.round(1).tolist())]
        what = "draw area" if self.tool else "change area"
        self.choose(None)
        self.edited.emit(areas, what)
        self.choose(index if index < len(self.areas) else None)
