"""The surface for timed screens. A frame is drawn ahead of its time, and `flip` only has to show it."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import QBackingStore, QOpenGLContext, QPainter, QRegion, QSurface, QSurfaceFormat, QWindow
from PySide6.QtOpenGL import QOpenGLPaintDevice

Renderer = Literal["auto", "opengl", "raster"]
Paint = Callable[[QPainter], None]
_GL_COLOR_BUFFER_BIT = 0x4000
_GL_RENDERER = 0x1F01
_SOFTWARE_RENDERERS = "llvmpipe", "softpipe", "swiftshader", "gdi generic", "basic render"


class Canvas(QWindow):
    """Painters work in device pixels, whatever the desktop's scale."""

    name = ""

    def __init__(self) -> None:
        super().__init__()
        self.setFlag(Qt.WindowType.WindowDoesNotAcceptFocus)
        self.uncovered = False  # What was drawn has been lost, and must be drawn again.

    def exposeEvent(self, event: QEvent) -> None:
        self.uncovered = True

    def draw(self, paint: Paint, only: QRect | None = None) -> None:
        """`only` is a hint that nothing outside it has changed."""
        raise NotImplementedError

    def flip(self) -> None:
        """Returns once the frame has been handed over, and with vertical sync once it is being scanned out."""
        raise NotImplementedError

    def release(self) -> None:
        """Free whatever Qt does not free along with the window."""


class RasterCanvas(Canvas):
    name = "raster"

    def __init__(self) -> None:
        super().__init__()
        self._store = QBackingStore(self)
        self._region = QRegion()

    def draw(self, paint: Paint, only: QRect | None = None) -> None:
        ratio = self.devicePixelRatio()
        if self._store.size() != self.size():
            self._store.resize(self.size())
            only = None
        self._region = QRegion(only if only is not None and ratio == 1 else QRect(QPoint(), self.size()))
        self._store.beginPaint(self._region)
        with QPainter(self._store.paintDevice()) as painter:
            painter.setClipRegion(self._region)
            painter.scale(1 / ratio, 1 / ratio)
            paint(painter)
        self._store.endPaint()

    def flip(self) -> None:
        self._store.flush(self._region)

    def release(self) -> None:
        del self._store  # Left to the garbage collector, it would outlive the display and crash the program's exit.


class OpenGLCanvas(Canvas):
    name = "opengl"

    def __init__(self, context: QOpenGLContext) -> None:
        super().__init__()
        self._context = context
        context.setParent(self)
        self.setSurfaceType(QSurface.SurfaceType.OpenGLSurface)
        self.setFormat(context.format())

    @classmethod
    def if_available(cls) -> "OpenGLCanvas | None":
        wanted = QSurfaceFormat()
        context = QOpenGLContext()
        wanted.setSwapInterval(1)
        wanted.setSwapBehavior(QSurfaceFormat.SwapBehavior.DoubleBuffer)
        wanted.setStencilBufferSize(8)
        wanted.setSamples(4)
        context.setFormat(wanted)
        return cls(context) if context.create() else None

    def is_software(self) -> bool:
        """Without a graphics card there is no vertical sync to gain, only time to lose."""
        if not self._context.makeCurrent(self):
            return True
        renderer = str(self._context.functions().glGetString(_GL_RENDERER)).lower()
        return any(name in renderer for name in _SOFTWARE_RENDERERS)

    def draw(self, paint: Paint, only: QRect | None = None) -> None:
        if self._context.makeCurrent(self):
            device = QOpenGLPaintDevice(self.size() * self.devicePixelRatio())
            with QPainter(device) as painter:
                paint(painter)
            self._context.functions().glFinish()

    def flip(self) -> None:
        if self.isExposed() and self._context.makeCurrent(self):
            self._context.swapBuffers(self)
            # A driver may queue the swap and return. Work on the next frame cannot finish until the swap is done.
            self._context.functions().glClear(_GL_COLOR_BUFFER_BIT)
            self._context.functions().glFinish()
