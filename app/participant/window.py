"""The participant's window: pages as widgets, and over them a canvas for everything that is timed."""

import time
from collections.abc import Callable, Collection

from PySide6.QtCore import QCoreApplication, QEvent, QLocale, QObject, QPointF, QRect, QSize, QSizeF, Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent, QMouseEvent, QResizeEvent, QScreen
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from app.participant import style
from app.participant.canvas import Canvas
from app.participant.form_page import FormWidget
from app.participant.keyboard import InputClock, digit_of, key_names, keys_go_elsewhere
from app.participant.monitors import is_offscreen
from app.participant.pages import ENTER_KEYS, LEFT_ALIGNED, PageWidget, Setting, TextPage
from app.participant.painting import screen_transform
from app.participant.reading_page import ReadingWidget
from app.participant.tracker_pages import PositioningPage, VerdictPage
from tracker.protocol.views import FormPage, Input, Page, Positioning, Reading, Verdict
from tracker.study.languages.lookup import Language
from tracker.study.screen import Point, Screen

_WIDGETS: dict[type[Page], type[PageWidget]] = {
    Page: TextPage,
    Reading: ReadingWidget,
    FormPage: FormWidget,
    Positioning: PositioningPage,
    Verdict: VerdictPage,
}
_GO_KEYS = (*ENTER_KEYS, Qt.Key.Key_Space)
_PRESSES = QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick
_EXPOSE_WITHIN_S = 2.0


class ParticipantWindow(QWidget):
    def __init__(
        self,
        language: Language,
        skip_key: str,
        screen: Screen,
        monitor: QScreen,
        badge: str,
        clock: InputClock,
        send: Callable[[Input], None],
    ) -> None:
        super().__init__()
        self.setObjectName("window")
        self.setWindowTitle("Foveal session")
        self.page: PageWidget | None = None
        self.troubles: set[str] = set()
        self._canvas: Canvas | None = None
        self._holder: QWidget | None = None
        self.response_keys: Collection[str] = ()  # Of the slide that is up.
        self._send = send
        self._clock = clock
        self._skip_key = skip_key.upper()
        self.setLocale(QLocale(language.code))  # Chinese and Japanese share letters, but not their shapes.
        if language.right_to_left:
            self.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        area = monitor.geometry()
        if is_offscreen():  # There is no monitor to fill, so the window is the session's screen.
            area = QRect(area.topLeft(), QSize(screen.width_px, screen.height_px) / monitor.devicePixelRatio())
        unit = style.unit_of(area.width(), area.height())
        self._setting = Setting(language.texts, screen, unit, send, language.right_to_left)
        self._lay_out(badge)
        self.setScreen(monitor)
        self.setGeometry(area)
        if is_offscreen():
            self.setWindowFlag(Qt.WindowType.FramelessWindowHint)
            self.show()
        else:
            self.showFullScreen()
        self.windowHandle().installEventFilter(self)
        _await(self.windowHandle().isExposed)
        self.activateWindow()

    def _lay_out(self, badge: str) -> None:
        px = self._setting.px
        self.setStyleSheet(style.style_sheet(self._setting.unit))
        self._column = QVBoxLayout(self)
        top = QHBoxLayout()
        self._column.setSizeConstraint(QVBoxLayout.SizeConstraint.SetNoConstraint)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(0)
        top.setContentsMargins(px(30), px(18), px(30), px(4))
        self.notice = style.label("", "small")
        self._dot = style.label("", "small")
        self.notice.setWordWrap(False)
        self._dot.setStyleSheet(f"color: {style.RECORDING}")
        top.addWidget(style.label(badge, "small", LEFT_ALIGNED))
        top.addStretch(1)
        top.addWidget(self._dot)
        top.addSpacing(px(10))
        top.addWidget(self.notice)
        self._column.addLayout(top)

    def use_canvas(self, canvas: Canvas) -> None:
        if self._holder is not None:
            self._holder.hide()
            self._holder.deleteLater()
        self._canvas, self._holder = canvas, QWidget.createWindowContainer(canvas, self)
        self._holder.setGeometry(self.rect())
        canvas.installEventFilter(self)

    @property
    def showing_canvas(self) -> bool:
        return self._holder is not None and self._holder.isVisible()

    def show_canvas(self, pointer: bool) -> None:
        assert self._canvas is not None and self._holder is not None
        for surface in (self, self._canvas):
            surface.setCursor(Qt.CursorShape.ArrowCursor if pointer else Qt.CursorShape.BlankCursor)
        if not self.showing_canvas:
            self._remove_page()
            self._holder.show()
            _await(lambda: self._canvas is None or self._canvas.isExposed() or not self.windowHandle().isExposed())

    def show_page(self, page: Page, notice: str) -> None:
        self._remove_page()
        self.notice.setText(notice)
        self._dot.setText("●" if notice else "")
        self.page = _WIDGETS[type(page)](page, self._setting)
        self._column.addWidget(self.page, stretch=1)
        self.page.show()
        self._column.activate()
        self.page.start_focus().setFocus()
        self.unsetCursor()
        if self._holder is not None:
            self._holder.hide()
        self.repaint()

    def _remove_page(self) -> None:
        if self.page is not None:
            self._column.removeWidget(self.page)
            self.page.hide()
            self.page.deleteLater()
            self.page = None

    def current_troubles(self) -> set[str]:
        hidden = not self.isVisible() or self.isMinimized() or not self.windowHandle().isExposed()
        active = self.isActiveWindow() or (self._canvas is not None and self._canvas.isActive())
        focused = active and not keys_go_elsewhere()
        return {name for name, holds in (("hidden", hidden), ("lost_focus", not focused)) if holds}

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keys are seen here before any widget gets them."""
        if isinstance(event, QKeyEvent) and event.type() != QEvent.Type.ShortcutOverride:
            return self._take_key(event)
        if isinstance(event, QMouseEvent) and event.type() in _PRESSES:
            time_us = self._clock.stamp(event)
            if watched is self._canvas:
                self.activateWindow()
                self._send(Input("click", time_us=time_us, point=self.to_screen(event.position())))
        return False

    def _take_key(self, event: QKeyEvent) -> bool:
        key = event.key()
        pressed = event.type() == QEvent.Type.KeyPress
        fresh = pressed and not event.isAutoRepeat()
        time_us = self._clock.stamp(event)
        if key == Qt.Key.Key_Escape:
            if fresh:
                self._send(Input("escape"))
            return True
        if self.showing_canvas:
            names = key_names(event) if fresh else []
            for name in [each for each in names if each in (self._skip_key, *self.response_keys)][:1] or names[:1]:
                self._send(Input("skip" if name == self._skip_key else "key", name, time_us=time_us))
            return True
        if key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab) and self.page is not None:
            if pressed:
                self.page.step_focus(forward=key == Qt.Key.Key_Tab)
            return True
        # A key that is held down must not run through the pages, or down the rating scales.
        return event.isAutoRepeat() and (key in _GO_KEYS or bool(digit_of(event)))

    def surface_px(self) -> QSizeF:
        return QSizeF(self.size()) * self.devicePixelRatio()

    def to_screen(self, position: QPointF) -> Point:
        """From a place in the window to the session's screen pixels."""
        inverse, _ = screen_transform(self._setting.screen, self.surface_px()).inverted()
        on_screen = inverse.map(position * self.devicePixelRatio())
        return on_screen.x(), on_screen.y()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.ActivationChange, QEvent.Type.WindowStateChange) and self.isVisible():
            self.troubles |= self.current_troubles()
        super().changeEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._holder is not None:
            self._holder.setGeometry(self.rect())

    def closeEvent(self, event: QCloseEvent) -> None:
        """The session is closed and the debrief shown first."""
        event.ignore()
        self._send(Input("close"))

    def dispose(self) -> None:
        self.windowHandle().removeEventFilter(self)
        if self._canvas is not None:
            self._canvas.removeEventFilter(self)
            self._canvas.release()
        self._canvas = self._holder = self.page = None
        self.hide()
        self.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def _await(done: Callable[[], bool]) -> None:
    limit_s = time.perf_counter() + _EXPOSE_WITHIN_S
    QCoreApplication.processEvents()
    while not done() and time.perf_counter() < limit_s:
        time.sleep(0.001)
        QCoreApplication.processEvents()
