"""Two groups of observers side by side on one picture, and the groups that the analyst makes up."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from analysis.dataset.dataset import Dataset
from analysis.dataset.observers import MIN_GROUP_SIZE
from analysis.dataset.settings import HAND_GROUPS
from analysis.report.content import CLASS_COLOURS
from app.workspace.analyse.maps import OVERLAYS, mapped_picture
from app.workspace.page import Context
from app.workspace.review.layers import draw_tag
from app.workspace.theme import theme
from app.workspace.widgets.basics import STRETCH, Choice, EmptyState, Label, button, column, framed, row, stacked
from app.workspace.widgets.gallery import Gallery, GalleryItem
from app.workspace.widgets.saving import save_painting
from app.workspace.widgets.table import DataTable
from app.workspace.widgets.table_model import natural_order
from tracker.progress import Progress
from tracker.wording import counted

if TYPE_CHECKING:
    from analysis.results.results import Results

MAP_FIT = (1000, 750)
SAVED_SIZE = QSize(1000, 410)
Side = tuple[str, QImage]


def _sides(dataset: Dataset, overlay: str, picture: str, groups: list[str], progress: Progress) -> list[Side]:
    sides = []
    fixations = dataset.fixations.iloc[dataset.mapped_rows.get(picture, [])]
    for group in groups:
        members = [who for who, own in dataset.groups.items() if own == group]
        own = fixations[fixations["participant"].isin(members)]
        count = own["participant"].nunique()
        if count < MIN_GROUP_SIZE:  # It would be one or two people's gaze, under their group's name.
            sides.append((f"{group}: under {MIN_GROUP_SIZE} observers on this picture", QImage()))
        else:
            caption = f"{group}: {counted(count, 'observer')}, {counted(len(own), 'fixation')}"
            sides.append((caption, mapped_picture(dataset, overlay, picture, MAP_FIT, members)))
    return sides


class MapPair(QWidget):
    sides: tuple[Side, ...] = ()

    def show_sides(self, sides: list[Side]) -> None:
        self.sides = tuple(sides)
        self.setAccessibleDescription("; ".join(caption for caption, _ in sides))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter, self.size(), theme().colours.text)

    def paint(self, painter: QPainter, size: QSize, ink: str) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(QColor(ink))
        line = painter.fontMetrics().height() + 8
        width = size.width() // 2 - 5
        for place, (caption, image) in enumerate(self.sides):
            fitted = image.size().scaled(width, size.height() - line, Qt.AspectRatioMode.KeepAspectRatio)
            left = place * (width + 10)
            caption = painter.fontMetrics().elidedText(caption, Qt.TextElideMode.ElideMiddle, width)
            painter.drawText(QRect(left, 0, width, line), Qt.AlignmentFlag.AlignCenter, caption)
            painter.drawImage(QRectF(QPointF(left + (width - fitted.width()) // 2, line), fitted), image)


class GroupsView(QWidget):
    def __init__(self, context: Context, edit_groups: Callable[[], None]) -> None:
        super().__init__()
        self._context = context
        self._dataset: Dataset | None = None
        self._picture = ""
        self.left = Choice("Left group")
        self.right = Choice("Right group")
        self.overlay = Choice("Overlay", OVERLAYS)
        self.pair = MapPair()
        self.pair.setAccessibleName("Two groups' heat maps")
        self.gallery = Gallery(context, "Pictures to compare on", 130)
        tools = row(self.left, Label("against"), self.right, STRETCH, self.overlay)
        for suffix in ("png", "svg"):
            tools.addWidget(button(suffix.upper(), partial(self._save, suffix), "quiet", f"Save as {suffix.upper()}"))
        note = Label(
            "Each map is scaled to its own peak. A smaller group's is patchier. The tests are under By, in the list.",
            "muted",
            wrap=True,
        )
        body = column(tools, self.pair, note, self.gallery, margin=12)
        body.setStretch(1, 3)
        body.setStretch(3, 2)
        empty = EmptyState(
            "No two groups to compare",
            f"Choose a demographics question under Group by, or put the participants into groups of your own. "
            f"A group needs {MIN_GROUP_SIZE} observers or more.",
            ("Make groups…", edit_groups),
        )
        self._stack = stacked(empty, framed(body))
        self.setLayout(column(self._stack))
        for choice in (self.left, self.right, self.overlay):
            choice.activated.connect(self._redraw)
        self.gallery.selected.connect(self._choose)

    def show_results(self, results: "Results") -> None:
        dataset = results.dataset
        groups = sorted(set(dataset.groups.values()))
        self._dataset = dataset if len(groups) > 1 and dataset.mapped_rows else None
        self._stack.setCurrentIndex(int(self._dataset is not None))
        if self._dataset is None:
            return
        for choice in (self.left, self.right):
            choice.set_options({group: group for group in groups})
        if self.left.value() == self.right.value():
            self.right.set_value(next(group for group in groups if group != self.left.value()))
        classes = dataset.pictures["valence_class"].fillna("")
        items = [
            GalleryItem(name, group, CLASS_COLOURS.get(group))
            for name, group in classes.items()
            if name in dataset.mapped_rows
        ]
        self.gallery.set_loader(partial(mapped_picture, dataset, "heat"))
        self.gallery.set_items(items)
        self.gallery.select(self._picture if self._picture in dataset.mapped_rows else items[0].key)

    def _choose(self, picture: str) -> None:
        self._picture = picture
        self._redraw()

    def _redraw(self) -> None:
        if self._dataset is not None:
            work = partial(
                _sides, self._dataset, self.overlay.value(), self._picture, [self.left.value(), self.right.value()]
            )
            self._context.tasks.run("group maps", work, self.pair.show_sides)

    def _save(self, suffix: str) -> None:
        def paint(painter: QPainter) -> None:
            self.pair.paint(painter, SAVED_SIZE, "#000000")
            if self._dataset and self._dataset.kind != "real":
                draw_tag(painter, QPointF(6, 30), f"{self._dataset.kind.capitalize()} data")

        save_painting(self._context, self, f"{self._picture} by group", suffix, SAVED_SIZE, paint)


class GroupsDialog(QDialog):
    def __init__(self, context: Context, participants: list[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Own groups")
        self.resize(420, 520)
        self._state = context.state
        self._groups = dict(context.state.settings.groups)
        self._participants = sorted(participants, key=natural_order)
        self.table = DataTable(context, "Participants and their groups")
        self.name = QLineEdit(placeholderText="Group name, or empty for none")
        self.name.setAccessibleName("Group name")
        assign = button("Put in group", self._assign)
        assign.setDefault(True)
        advice = (
            "Choose participants, with Shift or Ctrl for several, and name their group. These groups are not private: "
            "the results say who is in which."
        )
        note = Label(advice, "muted", wrap=True)
        buttons = row(STRETCH, button("Cancel", self.reject), button("Save groups", self._save, "primary"))
        self.setLayout(column(note, self.table, row(self.name, assign), buttons, margin=16))
        self.finished.connect(self.deleteLater)
        self._show()

    def _show(self) -> None:
        groups = [self._groups.get(who, "") for who in self._participants]
        self.table.set_frame(pd.DataFrame({"participant": self._participants, "group": groups}))

    def _assign(self) -> None:
        self._groups |= {chosen["participant"]: self.name.text().strip() for chosen in self.table.selection()}
        self._show()

    def _save(self) -> None:
        self._state.change_settings(
            groups={who: group for who, group in self._groups.items() if group}, group_by=HAND_GROUPS
        )
        self.accept()
