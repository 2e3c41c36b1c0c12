"""A grid of thumbnails that loads only those in view, off the UI thread."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from app.workspace.page import Context
from app.workspace.theme import theme
from app.workspace.widgets.basics import plain_tip
from app.workspace.widgets.images import blurred, load_image
from app.workspace.widgets.table_model import ROOT, Index, Role
from tracker.errors import FovealError
from tracker.progress import Progress

# Gets an item's key and the size to fit, on a worker thread.
Loader = Callable[[str, tuple[int, int]], QImage]
CACHED_THUMBNAILS = 400
BATCH = 4
PAD = 6


@dataclass(frozen=True)
class GalleryItem:
    key: str  # The first line. With the default loader, a picture's name.
    caption: str = ""
    colour: str | None = None  # A dot before the caption, such as the valence class's.
    tip: str = ""


class _Items(QAbstractListModel):
    items: Sequence[GalleryItem] = ()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.items)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        item = self.items[index.row()]
        if role == Role.ToolTipRole:
            return plain_tip("\n".join(filter(None, [item.key, item.tip or item.caption])))
        return f"{item.key} {item.caption}" if role == Role.DisplayRole else None


class _Tile(QStyledItemDelegate):
    def __init__(self, gallery: "Gallery") -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._gallery.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        gallery = self._gallery
        colours = theme().colours
        item = gallery.items[index.row()]
        metrics = gallery.fontMetrics()
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(Qt.PenStyle.NoPen)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setBrush(QColor(colours.selection))
            painter.drawRoundedRect(option.rect.adjusted(1, 1, -1, -1), 5, 5)
        frame = option.rect.adjusted(PAD, PAD, -PAD, -PAD - 2 * metrics.height() - 4)
        painter.fillRect(frame, QColor(colours.window))
        first = QRect(frame.left(), frame.bottom() + 4, frame.width(), metrics.height())
        second = first.translated(0, metrics.height())
        if item.colour:
            painter.setBrush(QColor(item.colour))
            painter.drawEllipse(second.left(), second.center().y() - 3, 8, 8)
            second.setLeft(second.left() + 13)
        painter.setPen(QColor(colours.text))
        painter.drawText(first, metrics.elidedText(item.key, Qt.TextElideMode.ElideMiddle, first.width()))
        painter.setPen(QColor(colours.muted))
        painter.drawText(second, metrics.elidedText(item.caption, Qt.TextElideMode.ElideRight, second.width()))
        image = gallery.thumbnail(item.key)
        if image is not None and image.isNull():
            painter.drawText(frame, Qt.AlignmentFlag.AlignCenter, "No picture")
        elif image is not None:
            target = QRect(frame.topLeft(), image.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio))
            target.moveCenter(frame.center())
            painter.drawImage(target, image)
            if gallery.is_covered(item.key):
                painter.fillRect(target, QColor(0, 0, 0, 110))
                painter.setPen(QColor("white"))
                painter.drawText(frame, Qt.AlignmentFlag.AlignCenter, "Double-click\nto see")
        painter.restore()


class Gallery(QListView):
    """Shows the study's pictures by name, unless `set_loader` says otherwise. Signals carry the item's key."""

    opened = Signal(str)  # A click, or Enter.
    selected = Signal(str)
    uncovered = Signal()

    def __init__(self, context: Context, name: str, width: int = 168) -> None:
        super().__init__()
        self._context = context
        self._width = width
        self._key = f"thumbnails {id(self)}"
        self._items = _Items(self)
        self._images: OrderedDict[str, QImage] = OrderedDict()
        self._wanted: dict[str, None] = {}
        self._loader: Loader | None = None
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._load_more)
        self.setAccessibleName(name)
        self.setModel(self._items)
        self.setItemDelegate(_Tile(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().valueChanged.connect(self._forget_wanted)
        self.clicked.connect(self._open)
        self.doubleClicked.connect(lambda index: self.uncover(self.items[index.row()].key))
        self.selectionModel().currentChanged.connect(self._select)
        self._fit_grid()

    @property
    def items(self) -> Sequence[GalleryItem]:
        return self._items.items

    def set_items(self, items: Sequence[GalleryItem]) -> None:
        """Thumbnails already loaded are kept; those that were missing are tried again."""
        self._items.beginResetModel()
        self._items.items = items
        self._items.endResetModel()
        self._images = OrderedDict((key, image) for key, image in self._images.items() if not image.isNull())

    def set_loader(self, loader: Loader | None) -> None:
        """Draw every thumbnail anew, with this function or else from the study's picture files."""
        self._context.tasks.cancel(self._key)
        self._loader = loader
        self._images.clear()
        self.viewport().update()

    def selected_keys(self) -> list[str]:
        return [self.items[index.row()].key for index in self.selectedIndexes()]

    def select(self, key: str) -> None:
        for place, item in enumerate(self.items):
            if item.key == key:
                self.setCurrentIndex(self._items.index(place))

    def thumbnail(self, key: str) -> QImage | None:
        """None until it has loaded, and a null image if it cannot."""
        if key in self._images:
            self._images.move_to_end(key)
            return blurred(self._images[key]) if self.is_covered(key) else self._images[key]
        self._wanted[key] = None
        self._timer.start()
        return None

    def is_covered(self, key: str) -> bool:
        return key in self._context.state.covered

    def uncover(self, key: str) -> None:
        if self.is_covered(key):
            self._context.state.covered.remove(key)
            self.viewport().update()
            self.uncovered.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_grid()
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.uncover(self.items[self.currentIndex().row()].key)
            self._open(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _fit_grid(self) -> None:
        room = max(self._width, self.viewport().width() - 2)
        width = room // round(room / self._width)
        self.setGridSize(QSize(width, (width - 2 * PAD) * 3 // 4 + 2 * PAD + 2 * self.fontMetrics().height() + 4))
        self.verticalScrollBar().setSingleStep(24)

    def _forget_wanted(self) -> None:
        self._wanted.clear()
        self.viewport().update()

    def _load_more(self) -> None:
        keys = [key for key in self._wanted if key not in self._images][:BATCH]
        if not keys or self._context.tasks.busy(self._key):
            return
        study = self._context.state.study
        loader = self._loader
        width = round(1.2 * self._width * self.devicePixelRatioF())

        def from_file(key: str, fit: tuple[int, int]) -> QImage:
            picture = next((picture for picture in study.manifest.pictures if picture.name == key), None)
            return load_image(study.picture_path(picture), fit) if picture else QImage()

        def load(progress: Progress) -> dict[str, QImage]:
            images = {}
            for key in keys:
                try:
                    images[key] = (loader or from_file)(key, (width, width * 3 // 4))
                except FovealError:
                    images[key] = QImage()
            return images

        self._context.tasks.run(self._key, load, self._loaded)

    def _loaded(self, images: dict[str, QImage]) -> None:
        self._images.update(images)
        while len(self._images) > CACHED_THUMBNAILS:
            self._images.popitem(last=False)
        self._forget_wanted()

    def _open(self, index: QModelIndex) -> None:
        self.opened.emit(self.items[index.row()].key)

    def _select(self, index: QModelIndex) -> None:
        if index.isValid():
            self.selected.emit(self.items[index.row()].key)
