"""A block's rows as a spreadsheet, beside the conditions that are dealt to them."""

from collections.abc import Callable, Hashable
from itertools import chain
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QTableView, QWidget

from analysis.readers.tables.grid import read_grid
from app.workspace.design.edits import Edits
from app.workspace.design.form import Form, refusal
from app.workspace.design.norms import TABLE_FILTER
from app.workspace.design.rows import Rows, rows_view
from app.workspace.design.strip import Card, Parts, Strip
from app.workspace.page import Context
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Choice, Label, button, column, framed, row, scrolling
from tracker.errors import FovealError
from tracker.study.editing.changes import Factor, factors_of, free_name, with_factors, with_fields, with_table
from tracker.study.editing.typed_tables import Grid, pasted_grid, trial_rows, with_cells, with_file_names
from tracker.study.model.design import PICTURES, VALENCE_CLASS, Design, Row, TrialTable
from tracker.study.planning.example import column_names
from tracker.study.rows import table_rows
from tracker.wording import counted, some_of

_MOST_LEVELS = 24


class TableTab(QWidget):
    def __init__(self, context: Context, edits: Edits) -> None:
        super().__init__()
        self._context = context
        self._edits = edits
        self._shown: tuple = ()
        self.table = Choice("Trial table")
        self.table.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.table.activated.connect(self.show_design)
        self.model = Rows(self, lambda number, name, text: self._set_cells(number, [name], [[text]]))
        self.view = rows_view("Rows of the trial table", self.model)
        self._editable = self.view.editTriggers()
        self._about = Label(role="muted", wrap=True)
        more = button("Edit")
        menu = QMenu(more)
        menu.addAction("Add a row", lambda: self._set_rows([*self._own_rows(), {}]))
        menu.addAction("Add a column…", self._add_column)
        menu.addAction("Remove the chosen rows", self._remove_rows)
        menu.addAction("Remove the chosen column", self._remove_column)
        menu.addSeparator()
        menu.addAction("Go back to a row for each picture", lambda: self._set_rows(None))
        menu.addAction("Rows for each participant…", self._limit_rows)
        menu.addAction("New table…", self._add_table)
        more.setMenu(menu)
        paste = button(
            "Paste table",
            self.paste_table,
            tip="Replace the rows by cells copied from a spreadsheet, with the column names in the first row.",
        )
        self._tools = framed(row(paste, button("Import…", self._import), more))
        self._customise = button(
            "Customise", lambda: edits.set(design=edits.design), tip="Make the table yours to edit."
        )
        for keys, action in (
            (QKeySequence.StandardKey.Paste, self._paste_cells),
            (QKeySequence.StandardKey.Copy, self._copy),
            (QKeySequence.StandardKey.Delete, self._clear),
        ):
            QShortcut(keys, self.view, action, context=Qt.ShortcutContext.WidgetShortcut)
        self.conditions = Parts("condition", Strip("Conditions", 150), self._blank_conditions, self._set_conditions)
        self.conditions.chosen.connect(self.show_design)
        self.condition = Form(
            Factor,
            lambda factor, field: self._set_conditions(self.conditions.with_current(factor), field),
            labels={"name": "Column", "within": "Even within", "sets": "Also fills"},
            offered=("within",),
        )
        self._details = scrolling(framed(column(self.condition, STRETCH)))
        top = row(Label("Table"), self.table, self._about, self._tools, self._customise)
        top.setStretch(2, 1)
        layout = column(
            top, self.view, Label("Conditions", "heading"), self.conditions, self._details, margin=10, spacing=6
        )
        layout.setStretch(1, 1)
        layout.setStretch(4, 1)
        self.setLayout(layout)

    @property
    def _name(self) -> str:
        return self.table.value()

    def show_design(self) -> None:
        manifest = self._edits.manifest
        design = self._edits.design
        is_own = manifest.design is not None
        used = [block.table for visit in design.visits for block in visit.trial_blocks.values()]
        self.table.set_options({name: name for name in [*used, *design.tables] or [PICTURES]})
        table = design.table(self._name)
        if self._shown != (table.rows, manifest.pictures, manifest.norms_scale):
            self._shown = table.rows, manifest.pictures, manifest.norms_scale
            rows = table_rows(manifest, design, self._name)
            own = dict.fromkeys(["picture"] if table.rows is None else chain.from_iterable(table.rows))
            known = dict.fromkeys(chain.from_iterable(rows))
            filled = [name for name in known if name not in own and any(each.get(name) for each in rows)]
            filled.sort(key=lambda name: name != VALENCE_CLASS)
            self.model.show_rows(rows, [*own, *filled], set(own))
        each = f", {table.per_participant} for each participant" if table.per_participant else ""
        self._about.setText(f"{counted(len(self.model.rows), 'row')}{each}. Grey columns come from the pictures.")
        self._customise.setVisible(not is_own)
        for control in (self._tools, self.conditions.controls):
            control.setVisible(is_own)
        self.view.setEditTriggers(self._editable if is_own else QTableView.EditTrigger.NoEditTriggers)
        factors = factors_of(design, self._name)
        self.conditions.show_items(factors, [Card(each.name, self._caption(each)) for each in factors])
        factor = self.conditions.current
        self._details.setVisible(is_own and factor is not None)
        if factor is not None:
            self.condition.show_only(
                [name for name in Factor.model_fields if name != "within" or factor.rule in ("balance", "rotate")]
            )
            self.condition.offer(within=self.model.columns)
            self.condition.show_value(factor, (self._name, self.conditions.index))

    def _caption(self, factor: Factor) -> str:
        return factor.rule if factor.rule == "given" else f"{factor.rule}: {some_of(factor.levels)}"

    def _blank_conditions(self) -> dict[str, Factor]:
        taken = [factor.name for factor in self.conditions.items]
        blank = {}
        for name in self.model.columns:
            levels = list(dict.fromkeys(each[name] for each in self.model.rows if each.get(name)))
            if name not in taken:
                blank[f"The column {name}"] = Factor(name=name, levels=levels if len(levels) <= _MOST_LEVELS else [])
        sides = {"other side": ["right", "left"]}
        return blank | {
            "Side, balanced within each person": Factor(
                name="side", rule="balance", levels=["left", "right"], sets=sides
            ),
            "New, rotated across people": Factor(name="condition", rule="rotate", levels=["A", "B"]),
            "New, assigned to groups": Factor(name="group", rule="assign", levels=["A", "B"]),
        }

    def _set_conditions(self, factors: list[Factor], field: Hashable = None) -> None:
        design = with_factors(self._edits.design, self._name, factors)
        if field is not None:  # Groups are listed last, so a change of rule may move the chosen condition.
            chosen = factors[self.conditions.index].name
            self.conditions.index = [each.name for each in factors_of(design, self._name)].index(chosen)
        self._edits.set(field, design=design)

    def _change(self, change: Callable[[Design], Design]) -> None:
        if self._edits.manifest.design is None:
            raise FovealError("The protocol makes this table. Press Customise to edit it.")
        try:
            self._edits.set(design=change(self._edits.design))
        except ValueError as error:
            raise FovealError(f"The table was not changed. {refusal(error)}") from error

    def _own_rows(self) -> list[Row]:
        rows = self._edits.design.table(self._name).rows
        return [{"picture": each["picture"]} for each in self.model.rows] if rows is None else rows

    def _set_rows(self, rows: list[Row] | None) -> None:
        self._change(lambda design: with_table(design, self._name, rows=rows))

    def _set_cells(self, first_row: int, columns: list[str], grid: Grid) -> None:
        rows = with_cells(self._own_rows(), first_row, columns, grid)
        self._set_rows(with_file_names(rows, self._edits.manifest, self._edits.design))

    def _take(self, grid: Grid, source: object) -> None:
        self._set_rows(trial_rows(grid, self._edits.manifest, self._edits.design, self._name, source))

    def paste_table(self) -> None:
        self._take(pasted_grid(QGuiApplication.clipboard().text()), "What was copied")

    def _paste_cells(self) -> None:
        grid = pasted_grid(QGuiApplication.clipboard().text())
        at = self.view.currentIndex()
        known = {name.casefold() for name in column_names(self._edits.manifest, self._edits.design, self._name)}
        if not at.isValid() or (at.row() == 0 and len(grid) > 1 and known & {cell.casefold() for cell in grid[0]}):
            self.paste_table()
        else:
            self._set_cells(at.row(), self.model.columns[at.column() :], grid)

    def _copy(self) -> None:
        lines: dict[int, list[str]] = {}
        for index in sorted(self.view.selectedIndexes(), key=lambda index: (index.row(), index.column())):
            lines.setdefault(index.row(), []).append(index.data())
        QGuiApplication.clipboard().setText("\n".join(map("\t".join, lines.values())))

    def _clear(self) -> None:
        rows = [dict(each) for each in self._own_rows()]
        for index in self.view.selectedIndexes():
            rows[index.row()][self.model.columns[index.column()]] = ""
        self._set_rows(rows)

    def _import(self) -> None:
        if path := dialogs.choose_file(self, "Choose a table of trials", TABLE_FILTER):
            self.import_table(path)

    def import_table(self, path: Path) -> None:
        self._context.tasks.run(
            "read trials", lambda _: read_grid(path), lambda grid: self._take(grid, path), "Reading the table"
        )

    def _add_column(self) -> None:
        if name := dialogs.ask_text(self, "The new column's name"):
            name = free_name(name, self.model.columns) if name != "practice" else name
            self._set_rows([each | {name: each.get(name, "")} for each in self._own_rows() or [{}]])

    def _remove_rows(self) -> None:
        chosen = {index.row() for index in self.view.selectedIndexes()}
        self._set_rows([each for number, each in enumerate(self._own_rows()) if number not in chosen])

    def _remove_column(self) -> None:
        chosen = {self.model.columns[index.column()] for index in self.view.selectedIndexes()}
        self._set_rows([{name: cell for name, cell in each.items() if name not in chosen} for each in self._own_rows()])

    def _limit_rows(self) -> None:
        text = dialogs.ask_text(self, "How many rows each participant gets: the least shown so far. Empty means all.")
        if text is not None:
            self._change(lambda design: with_table(design, self._name, per_participant=text or None))

    def _add_table(self) -> None:
        if name := dialogs.ask_text(self, "The new table's name. Then choose it in a block of trials."):
            name = free_name(name, [PICTURES, *self._edits.design.tables])
            self._change(lambda design: with_fields(design, tables=design.tables | {name: TrialTable()}))
            self.table.set_value(name)
            self.show_design()
