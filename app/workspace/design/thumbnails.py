"""Small pictures of slides."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPolygonF

from tracker.colour import relative_luminance
from tracker.study.model.design import Design
from tracker.study.model.slides import FROM_FILE, SLOTS, Element, Slide

Pictures = Callable[[str], QImage | None]  # None where a picture is unknown, or has not loaded yet.
_SHARPNESS = 2
_SKIES = ("#56B4E9", "#E69F00", "#CC79A7", "#F0E442")
_SMOOTH = Qt.TransformationMode.SmoothTransformation


def timing(slide: Slide) -> str:
    """Such as `2 s`, `0.5–1 s` or `until a key`."""
    seconds = slide.seconds
    longest = f"–{seconds + slide.jitter_s:g}" if seconds is not None and slide.jitter_s else ""
    time = slide.duration_s if seconds is None else f"{seconds:g}{longest} s"
    until = {"key": "until a key", "click": "until a click", "gaze": "until looked at", "form": "until answered"}
    if slide.ends == "time":
        return str(time)
    return until[slide.ends] + (f", {time}" if time and slide.ends != "gaze" else "")


def slides_image(slides: Sequence[Slide], design: Design, background: str, size: QSize, pictures: Pictures) -> QImage:
    """One slide fills the image. Several lie in a cascade, as a paper's figure draws a trial."""
    image = QImage(size * _SHARPNESS, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    count = len(slides)
    share = 1 / count - 0.012 * (count > 1)
    screen = QSizeF(
        image.width() * share, min(image.height(), image.width() * share * 0.66) if count > 1 else image.height()
    )
    with QPainter(image) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        for index, slide in enumerate(slides):
            along = index / max(1, count - 1)
            corner = QPointF(along * (image.width() - screen.width()), along * (image.height() - screen.height()))
            _draw_slide(painter, QRectF(corner, screen), slide, design, background, pictures)
    return image


def _draw_slide(
    painter: QPainter, screen: QRectF, slide: Slide, design: Design, background: str, pictures: Pictures
) -> None:
    colour = slide.background if slide.background and "{" not in slide.background else background
    ink = QColor("black" if relative_luminance(colour) > 0.18 else "white")
    painter.setPen(QColor("#868d98"))
    painter.setBrush(QColor(colour))
    painter.drawRect(screen)
    painter.setPen(ink)
    if slide.form in design.forms:
        _draw_form(painter, screen, min(3, len(design.forms[slide.form].questions)))
    for index, element in enumerate(slide.elements):
        slot = design.slots.get(element.slot) or SLOTS.get(element.slot, SLOTS["centre"])
        place = QRectF(0, 0, min(slot.width, 0.8) * screen.width(), min(slot.height, 0.8) * screen.height())
        place.moveCenter(screen.topLeft() + QPointF(slot.x * screen.width(), slot.y * screen.height()))
        if element.kind in FROM_FILE:
            _draw_picture(painter, place, element, pictures(element.content), _SKIES[index % len(_SKIES)])
        else:
            _draw_mark(painter, screen, place.center(), element, ink)


def _draw_form(painter: QPainter, screen: QRectF, questions: int) -> None:
    for line in range(1, questions + 1):
        for step in range(5):
            centre = QPointF((0.22 + 0.14 * step) * screen.width(), line / (questions + 1) * screen.height())
            painter.setBrush(painter.pen().color() if step == (2 * line + 1) % 5 else Qt.GlobalColor.transparent)
            painter.drawEllipse(screen.topLeft() + centre, screen.width() / 28, screen.width() / 28)


def _draw_picture(painter: QPainter, place: QRectF, element: Element, picture: QImage | None, sky: str) -> None:
    shape = QSizeF(4, 3) if picture is None else QSizeF(picture.size())
    frame = QRectF(QPointF(), shape.scaled(place.size(), Qt.AspectRatioMode.KeepAspectRatio))
    frame.moveCenter(place.center())
    if element.kind == "mean-luminance" or (element.kind == "scrambled" and picture is None):
        painter.fillRect(frame, QColor("#777777"))
    elif picture is not None and element.kind == "scrambled":  # Only a likeness of it.
        painter.drawImage(frame, picture.scaled(5, 4, Qt.AspectRatioMode.IgnoreAspectRatio, _SMOOTH))
    elif picture is not None:
        painter.drawImage(frame, picture)
    else:
        hills = [(0, 1), (0, 0.8), (0.3, 0.35), (0.55, 0.72), (0.72, 0.55), (1, 0.85), (1, 1)]
        painter.save()
        painter.fillRect(frame, QColor(sky))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor("#00755a"))
        painter.drawPolygon(
            QPolygonF([frame.topLeft() + QPointF(x * frame.width(), y * frame.height()) for x, y in hills])
        )
        painter.restore()


def _draw_mark(painter: QPainter, screen: QRectF, centre: QPointF, element: Element, ink: QColor) -> None:
    arm = screen.height() / 12
    if element.kind == "cross":
        painter.fillRect(QRectF(centre.x() - arm, centre.y() - 1, 2 * arm, 2), ink)
        painter.fillRect(QRectF(centre.x() - 1, centre.y() - arm, 2, 2 * arm), ink)
    elif element.kind == "probe" and not element.content:
        painter.setBrush(ink)
        painter.drawEllipse(centre, arm / 2, arm / 2)
    else:
        font = painter.font()
        at_edge = abs(centre.y() - screen.center().y()) > 0.4 * screen.height()
        font.setPixelSize(max(1, round(screen.height() / (11 if at_edge else 6))))
        painter.setFont(font)
        width = 2 * min(centre.x() - screen.left(), screen.right() - centre.x())
        text = painter.fontMetrics().elidedText(
            " ".join(element.content.split()), Qt.TextElideMode.ElideRight, round(width)
        )
        painter.drawText(
            QRectF(centre.x() - width / 2, centre.y() - 2 * arm, width, 4 * arm), Qt.AlignmentFlag.AlignCenter, text
        )
