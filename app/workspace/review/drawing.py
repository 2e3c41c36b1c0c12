"""A moment of a trial: the slide that was up, with the gaze on it. Safe to paint off the UI thread."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPen

from app.workspace.review import layers
from app.workspace.review.layers import Fixations, View
from app.workspace.review.trial import Element, Slide
from app.workspace.widgets.heat import NO_PICTURE

SCREEN = "#111214"
FORM = "#33373e"
SAVED_SIDE_PX = 800
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap


@dataclass
class Drawing:
    """What to draw. A layer that is switched off is None or false."""

    size: tuple[int, int] = (4, 3)
    image: QImage = field(default_factory=QImage)  # The picture in focus, with its heat map or spotlight.
    slides: list[Slide] = field(default_factory=list)
    screen_rect: QRectF | None = None
    whole_screen: bool = False
    samples: dict[str, np.ndarray] | None = None
    raw: bool = False
    scanpath: bool = False
    crowd: Fixations | None = None
    areas: bool = True
    heat_key: QImage | None = None
    mark: str = ""  # Stamped on a saved picture, such as "Simulated data".

    @property
    def extent(self) -> QRectF:
        return self.screen_rect if self.whole_screen and self.screen_rect else QRectF(0, 0, *self.size)

    @property
    def saved_size(self) -> QSize:
        return self.extent.size().scaled(SAVED_SIDE_PX, SAVED_SIDE_PX, Qt.AspectRatioMode.KeepAspectRatio).toSize()

    def extent_at(self, time_ms: float) -> QRectF:
        """The whole screen, for a form or for words that stood outside the picture's place."""
        if not (self.slides and self.screen_rect):
            return self.extent
        slide = slide_at(self.slides, time_ms)
        fits = not slide.is_form and all(self.extent.contains(each.rect.center()) for each in slide.elements)
        return self.extent if fits else self.screen_rect

    def heat_key_at(self, time_ms: float) -> QImage | None:
        return self.heat_key if slide_at(self.slides, time_ms).in_focus else None

    def fitted(self, room: QSizeF, time_ms: float, margin: float = 0) -> View:
        extent = self.extent_at(time_ms)
        scale = min((room.width() - 2 * margin) / extent.width(), (room.height() - 2 * margin) / extent.height())
        centre = extent.center() * scale
        return View(scale, room.width() / 2 - centre.x(), room.height() / 2 - centre.y())


def slide_at(slides: list[Slide], time_ms: float) -> Slide:
    """At its very end a slide is still up, so that its whole scanpath can be seen."""
    ending = [slide for slide in slides if slide.end_ms == time_ms]
    begun = [slide for slide in slides if slide.start_ms <= time_ms]
    going_on = [slide for slide in begun if time_ms < slide.end_ms]
    return ending[0] if ending else (going_on or begun or slides[:1])[-1]


def paint_moment(
    painter: QPainter,
    view: View,
    drawing: Drawing,
    time_ms: float,
    draw_areas: Callable[[QPainter, View], None],
    sized: Callable[[QImage, QRectF], QImage] = lambda image, _: image,
) -> None:
    """`sized` may give a picture shrunk beforehand to the rectangle that it is to fill."""
    slide = slide_at(drawing.slides, time_ms)
    whole = time_ms >= slide.end_ms
    ground = QColor(slide.background or (FORM if slide.is_form else SCREEN))
    screen = view.rect(drawing.extent_at(time_ms))
    painter.fillRect(screen.toRect(), ground)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    ink = QColor("#000000" if ground.lightness() > 150 else "#ffffff")
    if slide.is_form:
        _draw_element(painter, screen, Element("text", f"Form: {slide.name}", "", screen, None, False), ink)
    for element in slide.elements:
        rect = view.rect(element.rect)
        image = drawing.image if element.in_focus else element.image
        if image is None:
            _draw_element(painter, rect, element, ink)
        else:
            painter.drawImage(rect.toRect(), sized(image, rect))
    if slide.in_focus and not any(element.in_focus for element in slide.elements):  # Maps of the bare screen.
        painter.setOpacity(0.5 if slide.elements else 1)
        painter.drawImage(view.rect(QRectF(0, 0, *drawing.size)).toRect(), drawing.image)
        painter.setOpacity(1)
    if drawing.areas and len(slide.elements) > 1:
        _draw_slots(painter, view, slide.elements)
    if slide.in_focus and drawing.crowd:
        layers.draw_crowd(painter, view, drawing.crowd, time_ms, whole)
    if slide.in_focus and drawing.areas:
        draw_areas(painter, view)
    if drawing.samples and drawing.raw:
        layers.draw_raw(painter, view, drawing.samples, slide.start_ms, time_ms)
    if drawing.scanpath:
        layers.draw_scanpath(painter, view, Fixations.of(slide.fixations), time_ms, whole)
    if drawing.samples and not whole:
        layers.draw_gaze_point(painter, view, drawing.samples, time_ms)
    _draw_answers(painter, screen, slide, np.inf if whole else time_ms)


def paint_for_saving(
    painter: QPainter, drawing: Drawing, time_ms: float, draw_areas: Callable[[QPainter, View], None]
) -> None:
    paint_moment(painter, drawing.fitted(QSizeF(drawing.saved_size), time_ms), drawing, time_ms, draw_areas)
    layers.draw_heat_key(painter, drawing.heat_key_at(time_ms), drawing.saved_size)
    if drawing.mark:
        layers.draw_tag(painter, QPointF(6, 6), drawing.mark)


def _draw_element(painter: QPainter, rect: QRectF, element: Element, ink: QColor) -> None:
    """A session stores where things stood and not their pixels, so these are sketches."""
    painter.save()
    painter.setPen(QPen(ink, 2))
    centre = rect.center()
    if element.kind == "cross":
        reach = max(4.0, min(rect.width(), rect.height()) / 2)
        painter.drawLine(centre - QPointF(reach, 0), centre + QPointF(reach, 0))
        painter.drawLine(centre - QPointF(0, reach), centre + QPointF(0, reach))
    elif element.kind == "probe" and not element.name:
        painter.setBrush(ink)
        painter.drawEllipse(centre, 4, 4)
    else:
        words = element.name
        if element.kind not in ("text", "probe"):
            painter.fillRect(rect.toRect(), QColor(NO_PICTURE))
            painter.setPen(Qt.GlobalColor.white)
            words = element.name if element.kind == "picture" else f"{element.kind} {element.name}"
        font = QFont(painter.font())
        font.setPixelSize(16 if len(words) < 40 else 12)
        painter.setFont(font)
        room = QRectF(0, 0, max(rect.width(), 240), max(rect.height(), 120))
        room.moveCenter(centre)
        painter.drawText(room, _CENTRED, words)
    painter.restore()


def _draw_slots(painter: QPainter, view: View, elements: list[Element]) -> None:
    for element in elements:
        if element.kind == "picture":
            rect = view.rect(element.rect)
            painter.setPen(QPen(QColor("#ffffff"), 1, Qt.PenStyle.DashLine))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(rect)
            layers.draw_tag(painter, rect.topLeft() - QPointF(0, painter.fontMetrics().height() + 3), element.label)


def _draw_answers(painter: QPainter, screen: QRectF, slide: Slide, time_ms: float) -> None:
    """Each appears when it was given."""
    if slide.answers.empty:
        return
    line = painter.fontMetrics().height() + 4
    top = screen.bottom() - 6 - line * len(slide.answers)
    for place, answer in enumerate(slide.answers.to_dict("records")):
        if answer["time_ms"] <= time_ms:
            after = "" if np.isnan(answer["latency_ms"]) else f"  ({answer['latency_ms']:.0f} ms)"
            at = QPointF(screen.left() + 6, top + line * place)
            layers.draw_tag(painter, at, f"{answer['question']}: {answer['text']}{after}")
