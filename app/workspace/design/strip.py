"""A row or column of cards to choose from, and the buttons that add, move and remove what they stand for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPen
from PySide6.QtWidgets import (
    QListView,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from app.workspace.design.form import refusal
from app.workspace.theme import theme
from app.workspace.widgets.basics import STRETCH, Label, button, column, framed, plain_tip, row
from tracker.errors import FovealError
from tracker.study.editing.changes import free_name

Index = QModelIndex | QPersistentModelIndex
_GAP = 3
_PAD = 7


@dataclass(frozen=True)
class Card:
    title: str
    caption: str = ""
    image: QImage | None = None


class _CardPainter(QStyledItemDelegate):
    def __init__(self, strip: "Strip") -> None:
        super().__init__(strip)
        self._strip = strip

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._strip.card_size

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        card = self._strip.cards[index.row()]
        colours = theme().colours
        metrics = self._strip.fontMetrics()
        chosen = bool(option.state & QStyle.StateFlag.State_Selected)
        focused = bool(option.state & QStyle.StateFlag.State_HasFocus)
        frame = option.rect.adjusted(_GAP, _GAP, -_GAP, -_GAP)
        inner = frame.adjusted(_PAD, _PAD, -_PAD, -_PAD + 2)
        caption = QRect(inner.left(), inner.bottom() - metrics.height(), inner.width(), metrics.height())
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(QPen(QColor(colours.accent if chosen or focused else colours.border), 1 + focused))
        painter.setBrush(QColor(colours.selection if chosen else colours.panel))
        painter.drawRoundedRect(frame, 6, 6)
        if card.image is not None:
            painter.drawImage(QRect(inner.topLeft(), self._strip.image_size), card.image)
        lines = (
            (card.title, colours.text, caption.translated(0, -metrics.height())),
            (card.caption, colours.muted, caption),
        )
        for text, colour, place in lines:
            painter.setPen(QColor(colour))
            painter.drawText(
                place, metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, place.width())
            )
        painter.restore()


class Strip(QListWidget):
    """`width` is what a card has room for, and `image_height` its picture's."""

    def __init__(self, name: str, width: int, image_height: int = 0, upright: bool = False) -> None:
        super().__init__()
        self.cards: Sequence[Card] = ()
        self.image_size = QSize(width, image_height)
        text_height = 2 * self.fontMetrics().height() + (0 if image_height else -5)
        self.card_size = QSize(width + 2 * (_GAP + _PAD), image_height + text_height + 2 * (_GAP + _PAD))
        self.setAccessibleName(name)
        self.setItemDelegate(_CardPainter(self))
        self.setStyleSheet("QListWidget { background: transparent; border: none; }")
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        if upright:
            self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.setFixedWidth(self.card_size.width() + 12)
        else:
            self.setFlow(QListView.Flow.LeftToRight)
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.setFixedHeight(self.card_size.height() + 11)
            self.setGridSize(self.card_size)

    def show_cards(self, cards: Sequence[Card], chosen: int) -> None:
        """Emits nothing. With -1, none is chosen."""
        self.blockSignals(True)
        while self.count() > len(cards):
            self.takeItem(self.count() - 1)
        self.cards = cards
        for index, card in enumerate(cards):
            item = self.item(index) or QListWidgetItem(self)
            item.setText(f"{card.title}, {card.caption}")  # For screen readers.
            item.setToolTip(plain_tip(f"{card.title}\n{card.caption}"))
        if self.currentRow() != chosen or not self.selectedItems():
            self.setCurrentRow(chosen)
        self.blockSignals(False)
        self.viewport().update()


class Parts(QWidget):
    """A list in the design, such as a block's slides. `apply` gets the changed list, and may raise a ValueError."""

    chosen = Signal()

    def __init__(
        self, noun: str, strip: Strip, blanks: Callable[[], Mapping[str, Any]], apply: Callable[[list], object]
    ) -> None:
        super().__init__()
        self.strip = strip
        self.items: Sequence[Any] = ()
        self.index = 0  # -1 while the choice lies elsewhere.
        self._blanks = blanks
        self._apply = apply
        upright = strip.flow() == QListView.Flow.TopToBottom
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        add = button(f"Add {noun}", role="small")
        add.setMenu(self.menu)
        self._earlier = button("↑" if upright else "←", partial(self._move, -1), "small", "Earlier")
        self._later = button("↓" if upright else "→", partial(self._move, 1), "small", "Later")
        self._remove = button("Remove", self._remove_chosen, "small")
        for control, name in ((self._earlier, "Earlier"), (self._later, "Later"), (self._remove, "Remove")):
            control.setAccessibleName(f"{name}: {noun}")
        self.refused = Label(role="bad", wrap=True)
        self.refused.hide()
        moves = row(self._earlier, self._later, self._remove, spacing=3)
        if upright:
            self.controls = framed(column(add, moves, margin=_GAP, spacing=3))
            self.setLayout(column(self.controls, self.refused, strip, spacing=2))
            self.setFixedWidth(strip.width())
        else:
            self.controls = framed(column(add, moves, STRETCH, margin=1, spacing=2))
            line = row(strip, self.controls)
            line.setStretch(0, 1)
            self.setLayout(column(line, self.refused, spacing=0))
        strip.currentRowChanged.connect(self._choose)

    @property
    def current(self) -> Any:
        return self.items[self.index] if 0 <= self.index < len(self.items) else None

    def show_items(self, items: Sequence[Any], cards: Sequence[Card]) -> None:
        self.items = items
        self.index = min(self.index, max(0, len(items) - 1))
        self.strip.show_cards(cards, self.index if items else -1)
        self._earlier.setEnabled(self.index > 0)
        self._later.setEnabled(0 <= self.index < len(items) - 1)
        self._remove.setEnabled(self.current is not None)

    def with_current(self, item: Any) -> list:
        return [item if index == self.index else each for index, each in enumerate(self.items)]

    def add(self, blank: Any) -> None:
        """After the chosen one, under a name that is free."""
        if hasattr(blank, "name"):
            blank = blank.model_copy(update={"name": free_name(blank.name, [item.name for item in self.items])})
        at = len(self.items) if self.current is None else self.index + 1
        self._change([*self.items[:at], blank, *self.items[at:]], at)

    def _fill_menu(self) -> None:
        self.menu.clear()
        for text, blank in self._blanks().items():
            self.menu.addAction(text.replace("&", "&&"), partial(self.add, blank))

    def _choose(self, index: int) -> None:
        self.index = index
        self.refused.hide()
        self.chosen.emit()

    def _move(self, step: int) -> None:
        items = list(self.items)
        items.insert(self.index + step, items.pop(self.index))
        self._change(items, self.index + step)

    def _remove_chosen(self) -> None:
        self._change([item for index, item in enumerate(self.items) if index != self.index], max(0, self.index - 1))

    def _change(self, items: list, index: int) -> None:
        try:
            self._apply(items)
        except (ValueError, FovealError) as error:
            self.refused.setText(f"Not changed. {refusal(error) if isinstance(error, ValueError) else error}")
            self.refused.show()
        else:
            self._choose(index)
