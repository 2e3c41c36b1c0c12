"""The bar that chooses what results are compared by."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QStandardItemModel
from PySide6.QtWidgets import QCheckBox, QFrame, QMenu

from analysis.results.factors import Choosable
from app.workspace.page import Context
from app.workspace.widgets.basics import STRETCH, Choice, Label, button, plain_tip, row, set_role

_AS_CLASSES = " class"
_KINDS = {
    "picture": "Pictures",
    "trial": "Trials and answers",
    "participant": "Participants",
    "private": "Private answers",
    "feature": "Picture features",
}


def _capital(name: str) -> str:
    return name[:1].upper() + name[1:]


class CompareBar(QFrame):
    chosen = Signal(str)  # With the term.

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._state = context.state
        self._choices: dict[str, Choosable] = {}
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
            choice.setMaxVisibleItems(36)
            choice.activated.connect(self._choose)
        self.as_classes.clicked.connect(self._choose)
        set_role(self, "bar")
        title = Label("Compare by", "heading")
        self.setLayout(row(title, self.first, self.as_classes, Label("×"), self.second, self.held, STRETCH, margin=8))

    def offer(self, choices: dict[str, Choosable]) -> None:
        self._choices = choices
        settings = self._state.settings
        asked = "; ".join(settings.compare)
        first, _, second = (part.strip() for part in asked.partition("*"))
        is_split = first not in choices and self._is_number(first.removesuffix(_AS_CLASSES))
        first = first.removesuffix(_AS_CLASSES) if is_split else first
        if asked and not (first in choices and second in ("", *choices)):  # As it was typed into the settings.
            first = asked
            second = ""
        self._fill(self.first, {"": "Automatic"} | ({first: first} if first and first not in choices else {}), first)
        self._fill(self.second, {"": "Nothing"}, second)
        self.second.setEnabled(first in choices)
        self.as_classes.setVisible(self._is_number(first))
        self.as_classes.setChecked(is_split)
        self._show_covariates(settings.covariates)

    def _is_number(self, name: str) -> bool:
        return name in self._choices and self._choices[name].is_number

    def _fill(self, choice: Choice, options: dict, chosen: str) -> None:
        """Each kind stands under a heading, which cannot be chosen."""
        for kind, heading in _KINDS.items():
            names = {name: _capital(name) for name, each in self._choices.items() if each.kind == kind}
            options |= {(kind,): heading.upper()} | names if names else {}
        choice.set_options(options)
        choice.set_value(chosen)
        choice.view().setMinimumWidth(choice.view().sizeHintForColumn(0) + 24)
        model = choice.model()
        for place, value in enumerate(options):
            if isinstance(value, tuple) and isinstance(model, QStandardItemModel):
                model.item(place).setEnabled(False)

    def _show_covariates(self, held: list[str]) -> None:
        self.held.setText(f"Holding {len(held)} constant" if held else "Hold constant")
        menu = self.held.menu()
        for action in menu.actions():
            menu.removeAction(action)
            action.deleteLater()
        for name in dict.fromkeys([*self._choices, *held]):
            action = menu.addAction(_capital(name).replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(name in held)
            action.setData(name)

    def _choose(self) -> None:
        first = self.first.value()
        if first and first not in self._choices:
            return
        second = self.second.value() if self.second.value() != first else ""
        first += _AS_CLASSES * (self._is_number(first) and self.as_classes.isChecked())
        term = first and "*".join(filter(None, [first, second]))
        self.chosen.emit(term)
        self._state.change_settings(compare=[term] if term else [])

    def _hold(self, action: QAction) -> None:
        others = [name for name in self._state.settings.covariates if name != action.data()]
        self._state.change_settings(covariates=others + [action.data()] * action.isChecked())
