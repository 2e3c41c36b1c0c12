"""The real `Stage`: it puts screens up on their deadlines, and says when they really appeared."""

import gc
import statistics
import sys
from collections import deque
from collections.abc import Sequence

from PySide6.QtCore import QEventLoop, QPointF, QRect, Qt, QTimer
from PySide6.QtGui import QColor, QCursor, QScreen

from app.participant import style
from app.participant.canvas import Canvas, OpenGLCanvas, RasterCanvas, Renderer
from app.participant.decoder import Decoder
from app.participant.keyboard import InputClock
from app.participant.monitors import is_offscreen
from app.participant.painting import Artist, screen_transform
from app.participant.vsync import probe_vsync
from app.participant.window import ParticipantWindow
from tracker.devices.base import Clock
from tracker.errors import FovealError
from tracker.protocol.views import TARGET_MOVE_S, Blank, FormPage, Input, Page, Stimulus, Target, Timed, View
from tracker.study.languages.lookup import Language
from tracker.study.manifest import Manifest
from tracker.study.screen import Point, Screen

_TICK_US = 10_000
_FULL_SCREEN_WITHIN_US = 2_000_000
_RECLAIM_WITHIN_US = 500_000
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
        language: str | None = None,
    ) -> None:
        self.recording = self.vsync = False
        self.inputs: deque[Input] = deque()
        said = Language(manifest, language)
        self._now_us = now_us
        self._screen = screen
        self._text = said.texts
        self._pointer_is_gaze = pointer_is_gaze
        self._artist = Artist(screen, manifest.protocol)
        self._decoder = Decoder()
        self._clock = InputClock(now_us)
        self._view: Timed = Blank(manifest.protocol.background)
        self._drawn: Timed | None = None  # What waits behind the screen, if that is not what is up.
        self._onset_us = 0
        self._drawn_age_s = 0.0
        self._had_keyboard = False
        self._reclaimed_us: int | None = None
        self._swaps_us: deque[int] = deque(maxlen=15)
        self._loop = QEventLoop()
        self._timer = QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._loop.quit)
        self._switch_interval_s = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        self.window = ParticipantWindow(
            said, manifest.protocol.skip_key, screen, monitor, badge, self._clock, self._receive
        )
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

    def prepare(self, view: Stimulus) -> bool:
        return all(image is None or image.done() for image in self._decoder.images(view))

    def draw_ahead(self, view: Stimulus) -> None:
        if self.window.showing_canvas and self.prepare(view):
            self._draw(view, 0.0)
            self._drawn = view

    def present(self, view: View, at_us: int | None = None) -> int:
        notice = self._artist.notice = self._text.recording_notice if self.recording else ""
        if isinstance(view, Page):
            return self._present_page(view, notice)
        slide = view.slide if isinstance(view, Stimulus) else None
        clicks = (isinstance(view, Stimulus) and bool(view.hide_label)) or (slide is not None and slide.ends == "click")
        self.window.show_canvas(self._pointer_is_gaze or clicks)
        if self._drawn is not view or self.canvas.uncovered:
            self._draw(view, 0.0)
        self._drawn = None
        self._view = view
        if at_us is not None:
            self._listen_until(swap_time_us(at_us, self.frame_us, self.vsync, self._swaps_us))
        start_us = self._now_us()
        self.canvas.flip()
        self._onset_us = self._now_us()
        self._swaps_us.append(self._onset_us - start_us)
        self.window.response_keys = slide.keys if slide else ()
        return self._onset_us

    def _present_page(self, page: Page, notice: str) -> int:
        """Widgets take a moment to appear, so a slide is blanked first, and that is when it went."""
        slide_up = self.window.showing_canvas and isinstance(self._view, Stimulus)
        blanked_us = self.present(Blank(self._view.colour)) if slide_up else None
        self._drawn = None
        self._had_keyboard |= self.window.isActiveWindow()
        withheld = isinstance(page, FormPage) and page.form.reveals_private_answers
        self.window.show_page(page, "" if withheld else notice)
        self.reclaim_keyboard()
        return blanked_us or self._now_us()

    def size_problem(self) -> str:
        """A window that does not fill its monitor, as under a notch, would show everything smaller than is stored."""
        limit_us = self._now_us() + _FULL_SCREEN_WITHIN_US
        while not screen_transform(self._screen, self.window.surface_px()).isIdentity():
            if self._now_us() > limit_us:
                width, height = self.window.surface_px().toSize().toTuple()
                return (
                    f"The window got {width}x{height} pixels of the screen's {self._screen.width_px}x"
                    f"{self._screen.height_px}, so gaze and pictures would not line up. Use a monitor that it can "
                    "fill: one with no notch, and no bar that stays on top."
                )
            self._listen(10)
        return ""

    def reclaim_keyboard(self) -> None:
        if self.window.current_troubles() == {"lost_focus"}:
            self.window.activateWindow()

    def has_keyboard(self) -> bool:
        """Windows lets no program take it back. A desktop that never gave it has no keyboard to lose."""
        if "lost_focus" not in self.window.current_troubles():
            self._had_keyboard = True
            self._reclaimed_us = None
        elif self._reclaimed_us is None:
            self._reclaimed_us = self._now_us()
            if sys.platform != "win32":
                self.reclaim_keyboard()
        elif self._had_keyboard:
            return self._now_us() - self._reclaimed_us < _RECLAIM_WITHIN_US
        return True

    def _draw(self, view: Timed, age_s: float, only: QRect | None = None) -> None:
        futures = self._decoder.images(view) if isinstance(view, Stimulus) else []
        images = [future.result() if future else None for future in futures]
        self.canvas.uncovered = False
        self._drawn = None
        self._drawn_age_s = age_s
        surface_px = self.window.surface_px()
        self.canvas.draw(lambda painter: self._artist.paint(painter, surface_px, view, images, age_s), only)

    def _listen_until(self, time_us: int) -> None:
        """Keys are taken in, and so stamped, right up to the last stretch before a swap."""
        while (left_us := time_us - _SPIN_US - self._now_us()) >= 1000:
            self._listen(left_us // 1000)
        while self._now_us() < time_us:
            pass

    def _listen(self, milliseconds: int) -> None:
        self._clock.start_listening()
        self._timer.start(milliseconds)
        self._loop.exec()
        self._timer.stop()

    def update(self, page: Page) -> None:
        # With more input waiting, the widgets are ahead of the protocol, and would be dragged back.
        if self.window.page is not None and not self.inputs:
            self.window.page.show_page(page)

    def wait(self, until_us: int) -> Input | None:
        if not self.inputs:
            paced = self._keep_canvas_current() and self.vsync
            self._listen(0 if paced else max(0, min(_TICK_US, until_us - self._now_us() + 999)) // 1000)
        return self.inputs.popleft() if self.inputs else None

    def _keep_canvas_current(self) -> bool:
        """Draw a moving target's next frame, or whatever another window had covered. True if it drew."""
        view = self._view
        moving = isinstance(view, Target) and self._drawn_age_s < TARGET_MOVE_S + view.settle_s
        if not self.window.showing_canvas or not (moving or self.canvas.uncovered):
            return False
        only = None
        if isinstance(view, Target) and not self.canvas.uncovered:
            only = screen_transform(self._screen, self.window.surface_px()).mapRect(self._artist.target_path(view))
        self._draw(view, (self._now_us() - self._onset_us) / 1e6, only)
        self.canvas.flip()
        return True

    def pointer(self) -> Point | None:
        position = self.window.mapFromGlobal(QCursor.pos())
        if not self.window.rect().contains(position):
            return None
        return self.window.to_screen(QPointF(position))

    def troubles(self) -> set[str]:
        troubles = self.window.troubles
        self.window.troubles = set()
        return troubles | self.window.current_troubles()

    def close(self) -> None:
        self._decoder.close()
        self.window.dispose()
        sys.setswitchinterval(self._switch_interval_s)
        gc.unfreeze()
