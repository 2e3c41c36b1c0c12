"""The pages about the eye tracker: where to sit, and how the calibration went."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from app.participant import style
from app.participant.pages import LEFT_ALIGNED, PageWidget
from app.participant.style import label
from tracker.devices.positioning import head_centre
from tracker.protocol.views import Positioning, Verdict
from tracker.study.screen import Screen

_ARROW_ANGLES = {"right": 0, "down": 90, "left": 180, "up": 270}
_SMOOTHING = 0.35
EYE_COLOURS = style.ACCENT, "#e7a0e8"


class PositioningPage(PageWidget[Positioning]):
    def fill(self) -> None:
        self._mirror = _Mirror(self.page)
        self._hint = label("", "instruction")
        self._mirror.setFixedHeight(self.setting.px(500))
        self.add_centred(self._mirror, 900)
        self.column.addWidget(self._hint)

    def show_page(self, page: Positioning) -> None:
        super().show_page(page)
        self._hint.setText(page.body)
        self._mirror.follow(page)


class _Mirror(QWidget):
    """The head as in a mirror: it moves the way the participant does, and grows as they come closer."""

    def __init__(self, page: Positioning) -> None:
        super().__init__()
        self._page = page
        self._centre: tuple[float, ...] | None = None

    def follow(self, page: Positioning) -> None:
        self._page = page
        centre = head_centre(page.head)
        if centre is not None:
            before = self._centre or centre
            self._centre = tuple(old + _SMOOTHING * (new - old) for old, new in zip(before, centre, strict=True))
        elif page.hint == "no_eyes":  # In a blink the head stays, with its eyes shut.
            self._centre = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = QColor(style.GOOD if self._page.hint == "good" else style.WARNING)
        with style.smooth_painter(self) as painter:
            frame = QPainterPath()
            frame.addRoundedRect(QRectF(self.rect()), self.height() / 20, self.height() / 20)
            painter.fillPath(frame, QColor(style.CARD))
            painter.setClipPath(frame)
            painter.translate(QRectF(self.rect()).center())
            painter.scale(self.height() / 100, self.height() / 100)
            if self._centre is not None:
                self._head(painter, self._centre, colour)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(style.pen(style.INK, 0.8, Qt.PenStyle.DotLine))
            painter.drawEllipse(QPointF(), 27, 34)
            if self._page.hint in _ARROW_ANGLES:
                painter.rotate(_ARROW_ANGLES[self._page.hint])
                painter.setPen(style.pen(style.INK, 2))
                painter.drawPolyline([QPointF(39, -7), QPointF(45, 0), QPointF(39, 7)])

    def _head(self, painter: QPainter, centre: tuple[float, ...], colour: QColor) -> None:
        x, y, z = (min(1.0, max(0.0, value)) - 0.5 for value in centre)
        painter.save()
        painter.translate(130 * x, 70 * y)
        painter.scale(1 - 1.1 * z, 1 - 1.1 * z)
        painter.setBrush(colour)
        painter.drawEllipse(QPointF(), 24, 31)
        painter.setPen(style.pen(style.BACKGROUND, 1.4))
        for side, eye in zip((-9, 9), self._page.head, strict=True):
            painter.setBrush(QColor(style.BACKGROUND))
            if eye is None:
                painter.drawLine(QPointF(side - 3, -4), QPointF(side + 3, -4))
            else:
                painter.drawEllipse(QPointF(side, -4), 2.4, 2.8)
        mouth = QPainterPath(QPointF(-7, 13))
        mouth.quadTo(0, 20 if self._page.hint == "good" else 13, 7, 13)
        painter.strokePath(mouth, painter.pen())
        painter.restore()


class VerdictPage(PageWidget[Verdict]):
    def fill(self) -> None:
        self.column.setSpacing(self.setting.px(22))
        self.column.addWidget(label(self.page.body, "body"))
        if self.page.marks:
            plot = _Plot(self.page, self.setting.screen)
            screen = self.setting.screen
            plot.setFixedHeight(self.setting.px(380))
            self.add_centred(plot, min(1400, round(380 * screen.width_px / screen.height_px)))
        if self.page.figures:
            self.add_centred(self._figures(), 676)

    def _figures(self) -> QWidget:
        table = QWidget()
        grid = QGridLayout(table)
        grid.setSpacing(self.setting.px(6))
        for column, name in enumerate(self.setting.text.measure_names, start=1):
            grid.addWidget(label(name, "small"), 0, column)
        for row, (eye, accuracy_deg, rms_deg, loss) in enumerate(self.page.figures, start=1):
            heading = label(f"● {eye}", "end", LEFT_ALIGNED)
            heading.setStyleSheet(f"color: {EYE_COLOURS[self.setting.text.eye_names.index(eye)]}")
            grid.addWidget(heading, row, 0)
            angles = ["–" if math.isnan(angle) else f"{angle:.2f}°" for angle in (accuracy_deg, rms_deg)]
            for column, figure in enumerate([*angles, f"{loss:.0%}"], start=1):
                grid.addWidget(label(figure, "end"), row, column)
        return table


class _Plot(QWidget):
    """The screen in small: each target, where each eye was found to look, and the dots to redo."""

    def __init__(self, page: Verdict, screen: Screen) -> None:
        super().__init__()
        self._page = page
        self._screen = screen

    def _place(self, point: tuple[float, float]) -> QPointF:
        x, y = self._screen.px_to_normalised(*point)
        return QPointF(float(x) * self.width(), float(y) * self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        size = self.height() / 100
        with style.smooth_painter(self) as painter:
            painter.setBrush(QColor(style.CARD))
            painter.drawRoundedRect(self.rect(), 5 * size, 5 * size)
            for mark in self._page.marks:
                target = self._place(mark.target)
                measured = any(mark.gaze)
                painter.setBrush(QColor(style.WARNING if mark.bad else style.CARD if measured else style.LINE))
                painter.setPen(style.pen(style.MUTED, size / 2) if measured else style.pen(style.CARD, size))
                radius = size * (4.5 if measured else 3 if mark.bad else 2)
                painter.drawEllipse(target, radius, radius)
                if mark.bad:
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    painter.setPen(style.pen(style.WARNING, size * 0.7))
                    painter.drawEllipse(target, 6 * size, 6 * size)
                for gaze, colour in zip(mark.gaze, EYE_COLOURS, strict=True):
                    if gaze is not None:
                        painter.setBrush(QColor(colour))
                        painter.setPen(style.pen(colour, size / 2))
                        painter.drawLine(target, self._place(gaze))
                        painter.drawEllipse(self._place(gaze), size, size)
            if self._page.passed:
                painter.translate(QRectF(self.rect()).center())
                painter.setPen(style.pen(style.GOOD, 3 * size))
                painter.drawPolyline([QPointF(x, y) * size for x, y in ((-11, 1), (-3, 9), (12, -9))])
