"""The bar that chooses what results are compared by."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QFrame, QMenu

from app.workspace.page import Context
from app.workspace.widgets.basics import STRETCH, Choice, Label, button, plain_tip, row, set_role

_AS_CLASSES = " class"


class CompareBar(QFrame):
    chosen = Signal(str)  # With the term.

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._state = context.state
        self._choices: dict[str, list[str]] = {}
        self._numbers: set[str] = set()
        self.first = Choice("Compare by")
        self.second = Choice("Crossed with")
        self.second.setToolTip(plain_tip("Test whether the effect of the first depends on this."))
        self.as_classes = QCheckBox("In halves")
        self.as_classes.setToolTip(plain_tip("Split the numbers at their median, or by value if there are few."))
        self.held = button("", tip="Covariates: the comparison is made as if these did not vary.")
        self.held.setAccessibleName("Hold constant")
        self.held.setMenu(QMenu(self.held))
        self.held.menu().triggered.connect(self._hold)
        for choice in (self.first, self.second):
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            choice.setMinimumContentsLength(12)
            choice.activated.connect(self._choose)
        self.as_classes.clicked.connect(self._choose)
        set_role(self, "bar")
        title = Label("Compare by", "heading")
        self.setLayout(row(title, self.first, self.as_classes, Label("×"), self.second, self.held, STRETCH, margin=8))

    def offer(self, choices: dict[str, list[str]], numbers: set[str]) -> None:
        """`choices` are names by their kind, and `numbers` those of them that are continuous."""
        self._choices = choices
        self._numbers = numbers
        settings = self._state.settings
        names = self._names()
        asked = "; ".join(settings.compare)
        first, _, second = (part.strip() for part in asked.partition("*"))
        is_split = first not in names and first.removesuffix(_AS_CLASSES) in numbers
        first = first.removesuffix(_AS_CLASSES) if is_split else first
        if asked and not (first in names and second in ("", *names)):  # As it was typed into the settings.
            first = asked
            second = ""
        self.first.set_options({"": "Automatic"} | ({first: first} if first and first not in names else {}) | names)
        self.first.set_value(first)
        self.second.set_options({"": "Nothing"} | {name: text for name, text in names.items() if name != first})
        self.second.set_value(second)
        self.second.setEnabled(first in names)
        self.as_classes.setVisible(first in numbers)
        self.as_classes.setChecked(is_split)
        self._show_covariates(names, settings.covariates)

    def _names(self) -> dict[str, str]:
        return {
            name: name[:1].upper() + name[1:] + " (private)" * (kind == "private")
            for kind, names in self._choices.items()
            for name in names
        }

    def _show_covariates(self, names: dict[str, str], held: list[str]) -> None:
        self.held.setText(f"Holding {len(held)} constant" if held else "Hold constant")
        menu = self.held.menu()
        for action in menu.actions():
            menu.removeAction(action)
            action.deleteLater()
        for name, text in ({name: name for name in held} | names).items():
            action = menu.addAction(text.replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(name in held)
            action.setData(name)

    def _choose(self) -> None:
        first = self.first.value()
        if first and first not in self._names():
            return
        second = self.second.value() if self.second.value() != first else ""
        first += _AS_CLASSES * (first in self._numbers and self.as_classes.isChecked())
        term = first and "*".join(filter(None, [first, second]))
        self.chosen.emit(term)
        self._state.change_settings(compare=[term] if term else [])

    def _hold(self, action: QAction) -> None:
        others = [name for name in self._state.settings.covariates if name != action.data()]
        self._state.change_settings(covariates=others + [action.data()] * action.isChecked())
