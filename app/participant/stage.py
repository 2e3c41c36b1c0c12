"""The real `Stage`: it puts screens up on their deadlines, and says when they really appeared."""

import gc
import statistics
import sys
import time
from collections import deque
from collections.abc import Sequence

from PySide6.QtCore import QEventLoop, QPointF, QRect, QSizeF, Qt, QTimer
from PySide6.QtGui import QColor, QCursor, QImage, QScreen

from app.participant import style
from app.participant.canvas import Canvas, OpenGLCanvas, RasterCanvas, Renderer
from app.participant.decoder import Decoder
from app.participant.monitors import is_offscreen
from app.participant.painting import Artist, screen_transform
from app.participant.vsync import probe_vsync
from app.participant.window import ParticipantWindow
from tracker.devices.base import Clock
from tracker.errors import FovealError
from tracker.protocol.views import TARGET_MOVE_S, Blank, Input, Page, Stimulus, Target, Timed, View
from tracker.study.manifest import Manifest
from tracker.study.screen import Point, Screen

_TICK_US = 10_000
# A sleep may overshoot, so the last stretch before a deadline is spent awake. On Windows, Python 3.10 sleeps in ticks
# of 15.6 ms, and macOS gathers timers to save power.
_SPIN_US = 1_500 if sys.platform == "linux" else 20_000
_SWITCH_INTERVAL_S = 0.0005  # How long the decoder's thread may keep this one from the interpreter.


def swap_time_us(deadline_us: int, frame_us: int, vsync: bool, recent_swaps_us: Sequence[int] = ()) -> int:
    """When to start a swap so that it takes effect closest to the deadline.

    With vertical sync that is at the next frame, so one made half a frame early hits the nearest. Without, it is a
    copy, which starts early by as long as the latest ones took.
    """
    return deadline_us - (frame_us // 2 if vsync else min(frame_us // 2, statistics.median_low(recent_swaps_us or [0])))


class WindowStage:
    lead_us = 60_000

    def __init__(
        self,
        manifest: Manifest,
        screen: Screen,
        monitor: QScreen,
        now_us: Clock,
        badge: str = "",
        renderer: Renderer = "auto",
        pointer_is_gaze: bool = False,
    ) -> None:
        self.recording = self.vsync = False
        self.inputs: deque[Input] = deque()
        self._now_us, self._screen, self._text, self._pointer_is_gaze = now_us, screen, manifest.text, pointer_is_gaze
        self._artist, self._decoder = Artist(screen, manifest.protocol), Decoder()
        self._view: Timed = Blank(manifest.protocol.background)
        self._onset_us, self._drawn_age_s = 0, 0.0
        self._swaps_us: deque[int] = deque(maxlen=15)
        self._loop, self._timer = QEventLoop(), QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._loop.quit)
        self._switch_interval_s = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        self.window = ParticipantWindow(manifest, screen, monitor, badge, self._receive)
        refresh_hz = monitor.refreshRate() or 60.0
        self.frame_us = round(1e6 / refresh_hz)
        self.facts: dict = {"monitor": monitor.name(), "refresh_hz": refresh_hz, "scale": monitor.devicePixelRatio()}
        try:
            self.canvas = self._choose_canvas(renderer, refresh_hz)
        except BaseException:
            self.close()
            raise
        self.facts |= {"renderer": self.canvas.name, "vsync": self.vsync}
        gc.freeze()  # Collections then skip all that was imported, and take well under a frame.

    def _choose_canvas(self, renderer: Renderer, refresh_hz: float) -> Canvas:
        """OpenGL is there for vertical sync. Where swaps do not wait for it, a plain copy keeps time better."""
        opengl = None if renderer == "raster" or is_offscreen() else OpenGLCanvas.if_available()
        if opengl is not None:
            self.window.use_canvas(opengl)
            self.window.show_canvas(pointer=False)
            if renderer == "opengl" or not opengl.is_software():
                self.vsync = probe_vsync(lambda: self._swap_blank(opengl), refresh_hz)
            if self.vsync or renderer == "opengl":
                return opengl
        elif renderer == "opengl":
            raise FovealError("This display has no OpenGL. Leave out --renderer, or update the graphics driver.")
        raster = RasterCanvas()
        self.window.use_canvas(raster)
        return raster

    def _swap_blank(self, canvas: Canvas) -> None:
        canvas.draw(lambda painter: painter.fillRect(painter.viewport(), QColor(style.BACKGROUND)))
        canvas.flip()

    def _receive(self, event: Input, *_: object) -> None:
        self.inputs.append(event)
        self._loop.quit()

    def prepare(self, picture: Stimulus) -> bool:
        return self._decoder.image(picture).done()

    def present(self, view: View, at_us: int | None = None) -> int:
        notice = self._artist.notice = self._text.recording_notice if self.recording else ""
        if isinstance(view, Page):
            return self._present_page(view, notice)
        self.window.show_canvas(self._pointer_is_gaze or (isinstance(view, Stimulus) and bool(view.hide_label)))
        self._draw(view, 0.0)
        self._view = view
        if at_us is not None:
            self._sleep_until(swap_time_us(at_us, self.frame_us, self.vsync, self._swaps_us))
        start_us = self._now_us()
        self.canvas.flip()
        self._onset_us = self._now_us()
        self._swaps_us.append(self._onset_us - start_us)
        if isinstance(view, Blank):  # The skip key must work at the next picture.
            self.reclaim_keyboard()
        return self._onset_us

    def _present_page(self, page: Page, notice: str) -> int:
        """Widgets take a moment to appear, so a picture is blanked first, and that is when it went."""
        picture_up = self.window.showing_canvas and isinstance(self._view, Stimulus)
        blanked_us = self.present(Blank(self._view.colour)) if picture_up else None
        self.window.show_page(page, notice)
        self.reclaim_keyboard()
        return blanked_us or self._now_us()

    def reclaim_keyboard(self) -> None:
        if self.window.current_troubles() == {"lost_focus"}:
            self.window.activateWindow()

    def _draw(self, view: Timed, age_s: float, only: QRect | None = None) -> None:
        image: QImage | None = self._decoder.image(view).result() if isinstance(view, Stimulus) else None
        self.canvas.uncovered, self._drawn_age_s = False, age_s
        self.canvas.draw(lambda painter: self._artist.paint(painter, self._surface_px(), view, image, age_s), only)

    def _surface_px(self) -> QSizeF:
        return QSizeF(self.window.size()) * self.window.devicePixelRatio()

    def _sleep_until(self, time_us: int) -> None:
        time.sleep(max(0, time_us - _SPIN_US - self._now_us()) / 1e6)
        while self._now_us() < time_us:
            pass

    def update(self, page: Page) -> None:
        # With more input waiting, the widgets are ahead of the protocol, and would be dragged back.
        if self.window.page is not None and not self.inputs:
            self.window.page.show_page(page)

    def wait(self, until_us: int) -> Input | None:
        if not self.inputs:
            paced = self._keep_canvas_current() and self.vsync
            self._timer.start(0 if paced else max(0, min(_TICK_US, until_us - self._now_us() + 999)) // 1000)
            self._loop.exec()
            self._timer.stop()
        return self.inputs.popleft() if self.inputs else None

    def _keep_canvas_current(self) -> bool:
        """Draw a moving target's next frame, or whatever another window had covered. True if it drew."""
        view = self._view
        moving = isinstance(view, Target) and self._drawn_age_s < TARGET_MOVE_S + view.settle_s
        if not self.window.showing_canvas or not (moving or self.canvas.uncovered):
            return False
        only = None
        if isinstance(view, Target) and not self.canvas.uncovered:
            only = screen_transform(self._screen, self._surface_px()).mapRect(self._artist.target_path(view))
        self._draw(view, (self._now_us() - self._onset_us) / 1e6, only)
        self.canvas.flip()
        return True

    def pointer(self) -> Point | None:
        position = self.window.mapFromGlobal(QCursor.pos())
        if not self.window.rect().contains(position):
            return None
        to_screen, _ = screen_transform(self._screen, self._surface_px()).inverted()
        on_screen = to_screen.map(QPointF(position) * self.window.devicePixelRatio())
        return on_screen.x(), on_screen.y()

    def troubles(self) -> set[str]:
        troubles, self.window.troubles = self.window.troubles, set()
        return troubles | self.window.current_troubles()

    def close(self) -> None:
        self._decoder.close()
        self.window.dispose()
        sys.setswitchinterval(self._switch_interval_s)
        gc.unfreeze()
