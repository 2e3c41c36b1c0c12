"""The study's forms: their questions and scores."""

from collections.abc import Hashable
from pathlib import Path

from pydantic import Field
from PySide6.QtWidgets import QTabWidget, QWidget

from analysis.readers.tables.grid import read_grid
from app.workspace.design.edits import Edits
from app.workspace.design.form import Form
from app.workspace.design.norms import TABLE_FILTER
from app.workspace.design.strip import Card, Parts, Strip
from app.workspace.page import Context
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import (
    STRETCH,
    Choice,
    EmptyState,
    Label,
    button,
    column,
    framed,
    row,
    scrolling,
    stacked,
)
from tracker.errors import FovealError
from tracker.study.editing import blanks
from tracker.study.editing.changes import free_name, renamed_form, users_of_form, with_fields, with_questions
from tracker.study.editing.typed_tables import form_from_grid
from tracker.study.model import forms
from tracker.study.model.names import Name
from tracker.wording import counted, some_of

_FOR_KIND = {
    "scale": ("style", "low", "high", "ends", "labels"),
    "choice": ("choices", "labels", "other", "correct"),
    "ticks": ("choices", "labels", "other"),
    "number": ("low", "high", "correct"),
    "text": (),
}
_IMPORT_TIP = (
    "A row for each question, with the columns text, low and high, and if you like labels, score and reversed."
)


class NamedForm(forms.Form):
    name: Name = Field(description="What blocks and slides call it.")


def _beside(parts: Parts, form: Form) -> QWidget:
    return framed(row(parts, scrolling(framed(column(form, STRETCH, margin=4))), margin=6))


class FormsTab(QWidget):
    def __init__(self, context: Context, edits: Edits) -> None:
        super().__init__()
        self._context = context
        self._edits = edits
        self.choice = Choice("Form")
        self.choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.choice.activated.connect(self.show_design)
        self._use = Label(role="muted", wrap=True)
        self.questions = Parts(
            "question", Strip("Questions", 190, upright=True), self._blank_questions, self._set_questions
        )
        self.scores = Parts("score", Strip("Scores", 190, upright=True), self._blank_scores, self._set_scores)
        for parts in (self.questions, self.scores):
            parts.chosen.connect(self.show_design)
        self.question = Form(
            forms.Question,
            lambda value, field: self._set_questions(self.questions.with_current(value), field),
            wide=True,
        )
        self.question.editors["kind",].on_change(self._show_fields)
        self.score = Form(
            forms.Score,
            lambda value, field: self._set_scores(self.scores.with_current(value), field),
            offered=("items", "reversed"),
            wide=True,
        )
        self.page = Form(NamedForm, self._set_page, skip=("questions", "scores"), wide=True)
        self.parts = QTabWidget(documentMode=True)
        self.parts.addTab(_beside(self.questions, self.question), "Questions")
        self.parts.addTab(_beside(self.scores, self.score), "Scores")
        self.parts.addTab(framed(column(self.page, STRETCH, margin=10)), "Heading and name")
        tools = (
            button("New form", self._add_blank),
            button("Import questions…", self._import, tip=_IMPORT_TIP),
            button("Remove form", self._remove),
        )
        top = row(Label("Form"), self.choice, self._use, *tools)
        top.setStretch(2, 1)
        self._empty = EmptyState()
        self._stack = stacked(self._empty, framed(column(top, self.parts, margin=10)))
        self.setLayout(column(self._stack))

    @property
    def _form(self) -> forms.Form:
        return self._edits.design.forms[self.choice.value()]

    def open_form(self, name: str) -> None:
        self.show_design()
        self.choice.set_value(name)
        self.questions.index = 0
        self.show_design()

    def show_design(self) -> None:
        design = self._edits.design
        is_own = self._edits.manifest.design is not None
        self._stack.setCurrentIndex(is_own and bool(design.forms))
        if not is_own:
            customise = "Customise", lambda: self._edits.set(design=self._edits.design)
            self._empty.say(
                "Your own scales and questionnaires",
                "Customise the protocol to change its forms or to add others.",
                customise,
            )
            return
        if not design.forms:
            self._empty.say(
                "No forms yet",
                f"Type the questions in, or import a table. {_IMPORT_TIP}",
                ("New form", self._add_blank),
                ("Import questions…", self._import),
            )
            return
        self.choice.set_options({name: name for name in design.forms})
        name = self.choice.value()
        form = self._form
        users = users_of_form(design, name)
        self._use.setText(
            f"Shown in {some_of(users)}." if users else "Not shown yet: add it as a block or a slide, under Protocol."
        )
        self.page.show_value(NamedForm(name=name, **vars(form)), self.choice.currentIndex())
        self.questions.show_items(form.questions, [Card(each.name, each.text or each.kind) for each in form.questions])
        question = self.questions.current
        self.question.show_value(question, (name, self.questions.index))
        self._show_fields()
        cards = [
            Card(each.name, f"{each.method} of {counted(len(each.items), 'item')}, {len(each.reversed)} reversed")
            for each in form.scores
        ]
        self.scores.show_items(form.scores, cards)
        self.score.setVisible(bool(form.scores))
        if score := self.scores.current:
            self.score.offer(items=self._countable(), reversed=score.items)
            self.score.show_value(score, (name, self.scores.index))

    def _show_fields(self, *_: object) -> None:
        """Those of the kind that is chosen, even while the question does not yet suit it."""
        kind = self.question.editors["kind",].read()
        filled = [name for name in ("labels", "choices") if getattr(self.questions.current, name, None)]
        self.question.show_only(("name", "kind", "text", "required", "private", *_FOR_KIND[kind], *filled))

    def _countable(self) -> list[str]:
        return [question.name for question in self._form.questions if question.kind in ("scale", "number")]

    def _blank_questions(self) -> dict[str, forms.Question]:
        chosen = self.questions.current
        stem = chosen.name.rstrip("0123456789 ") or "item"
        return {"Like the chosen one": with_fields(chosen, name=stem, text="")} | blanks.QUESTIONS

    def _blank_scores(self) -> dict[str, forms.Score]:
        if not (items := self._countable()):
            raise FovealError("A score counts scales or numbers. Add such a question first.")
        name = f"{self.choice.value()[:14]} score"
        return {f"A {method}": forms.Score(name=name, items=items, method=method) for method in ("sum", "mean")}

    def _set_form(self, name: str, form: forms.Form, field: Hashable = None) -> None:
        design = self._edits.design
        self._edits.set(field, design=with_fields(design, forms=design.forms | {name: form}))

    def _set_questions(self, questions: list[forms.Question], field: Hashable = None) -> None:
        self._set_form(self.choice.value(), with_questions(self._form, questions), field)

    def _set_scores(self, scores: list[forms.Score], field: Hashable = None) -> None:
        self._set_form(self.choice.value(), with_fields(self._form, scores=scores), field)

    def _set_page(self, page: NamedForm, field: Hashable) -> None:
        fields = vars(page).copy()
        name = fields.pop("name")
        design = renamed_form(self._edits.design, self.choice.value(), name)
        self.choice.values[self.choice.currentIndex()] = name
        self._edits.set(field, design=with_fields(design, forms=design.forms | {name: forms.Form(**fields)}))

    def _add_blank(self) -> None:
        name = free_name("questionnaire", self._edits.design.forms)
        self._set_form(name, blanks.FORM)
        self.open_form(name)

    def _import(self) -> None:
        if path := dialogs.choose_file(self, "Choose a table of questions", TABLE_FILTER):
            self.import_table(path)

    def import_table(self, path: Path) -> None:
        """Into the chosen form if that is still blank, and else as a new one."""
        own = self._edits.design.forms
        is_blank = own.get(self.choice.value()) == blanks.FORM
        name = self.choice.value() if is_blank else free_name(path.stem[:14], own)

        def take(form: forms.Form) -> None:
            self._set_form(name, form)
            self.open_form(name)

        self._context.tasks.run(
            "read questions", lambda _: form_from_grid(read_grid(path), name, path), take, "Reading the table"
        )

    def _remove(self) -> None:
        design = self._edits.design
        name = self.choice.value()
        if users := users_of_form(design, name):
            raise FovealError(f"The form {name!r} is shown in {some_of(users)}. Remove it there first, under Protocol.")
        self._edits.set(
            design=with_fields(design, forms={key: form for key, form in design.forms.items() if key != name})
        )
