"""A form: ratings, demographics or a questionnaire."""

from functools import partial
from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from app.participant import style
from app.participant.fields import Buttons, Line, Slider
from app.participant.pages import ENTER_KEYS, LEFT_ALIGNED, PageWidget, button
from app.participant.style import label
from tracker.protocol.views import FormPage, Input
from tracker.study.model.forms import Question

_CARDS_IN_A_ROW = 3
_RIGHT_ALIGNED = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def _has_manikin(question: Question) -> bool:
    return question.kind == "scale" and question.style not in ("buttons", "slider")


class FormWidget(PageWidget[FormPage]):
    def lay_out(self) -> None:
        px = self.setting.px
        self.fields: dict[str, Slider | Buttons | Line] = {}
        self._frames: dict[str, QFrame] = {}
        self._typed_in: QWidget | None = None  # The field that a digit has just moved on from.
        self._missing: tuple[str, ...] = ()
        content = QWidget()
        self._questions = QVBoxLayout(content)
        self._questions.setContentsMargins(0, 0, px(10), 0)
        self._questions.setSpacing(px(6))
        self._add_questions()
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setWidget(content)
        self.column.setContentsMargins(px(80), px(10), px(70), px(30))
        self.column.setSpacing(px(16))
        self.column.addWidget(self.scroller, stretch=1)
        self.column.addLayout(self.button_row)
        self._hint = label("", "small")
        self.button_row.addWidget(self._hint, stretch=1)
        for name, caption, _ in self.page.options:
            self.buttons[name] = button(caption, "main" if name == "on" else "")
            self.buttons[name].clicked.connect(partial(self.setting.send, Input("choose", name)))
            self.button_row.insertWidget(-1 if name == "on" else 0, self.buttons[name])

    def _add_questions(self) -> None:
        questions = self._questions
        questions.addStretch(1)
        is_one_card = [_has_manikin(question) for question in self.page.form.questions] == [True]
        for text, role in (self.page.title, "form-title"), (self.page.body, "end"):
            if text:
                heading = label(text, role, Qt.AlignmentFlag.AlignCenter if is_one_card else LEFT_ALIGNED)
                heading.setIndent(self.setting.px(12))
                questions.addWidget(heading)
        for manikins, run in groupby(self.page.form.questions, _has_manikin):
            for at, question in enumerate(run):
                if not manikins:
                    questions.addWidget(self._frame(question))
                    continue
                if at % _CARDS_IN_A_ROW == 0:
                    row = QHBoxLayout()
                    row.setSpacing(self.setting.px(24))
                    questions.addLayout(row, stretch=100)
                row.addWidget(self._frame(question), stretch=1)
        questions.addStretch(1)

    def _frame(self, question: Question) -> QFrame:
        """A question with its words. It is outlined while its answer is missing."""
        px = self.setting.px
        card = _has_manikin(question)
        frame = self._frames[question.name] = QFrame()
        frame.setObjectName("card" if card else "question")
        column = QVBoxLayout(frame)
        column.setContentsMargins(px(10), px(8 if card else 2), px(10), px(8))
        column.setSpacing(px(6))
        if card:
            frame.setMaximumSize(px(820), px(540))
        explanation = getattr(self.setting.text, f"{question.style}_help") if card and self.page.first_time else ""
        if question.text:
            column.addWidget(label(question.text, "heading", Qt.AlignmentFlag.AlignCenter if card else LEFT_ALIGNED))
        if explanation:
            column.addWidget(label(explanation, "small"))
        field = self._add_field(question.name, self._field(question))
        field.setAccessibleName(" ".join([question.text, *question.ends]).strip() or question.name)
        column.addWidget(field, stretch=card)
        if question.ends:
            column.addWidget(self._ends(question, field))
        if question.other and isinstance(field, Buttons):
            other = self._add_field(question.other_name, Line(Question(name="other", kind="text"), question.other))
            other.answered.connect(partial(self._choose_other, field))
            column.addWidget(other)
        return frame

    def _field(self, question: Question) -> Slider | Buttons | Line:
        if question.options:
            return Buttons(question, self.setting)
        if question.kind == "scale":
            return Slider(question, self.setting)
        return Line(question, "" if question.required else self.setting.text.no_answer)

    def _add_field(self, name: str, field: Slider | Buttons | Line) -> Slider | Buttons | Line:
        self.fields[name] = field
        field.answered.connect(partial(self.answer, name))
        field.typed.connect(partial(self._move_on, field))
        return field

    def _ends(self, question: Question, field: QWidget) -> QWidget:
        """Numbers rise from left to right in every language, and each end's words stay under its number."""
        ends = QWidget()
        row = QHBoxLayout(ends)
        row.setContentsMargins(self.setting.px(20), 0, self.setting.px(20), 0)
        for text, side in zip(question.ends, (LEFT_ALIGNED, _RIGHT_ALIGNED), strict=True):
            row.addWidget(label(text, "end", side | Qt.AlignmentFlag.AlignAbsolute), stretch=1)
        for widget in (ends, field):
            widget.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        return ends

    def _choose_other(self, buttons: Buttons, text: str) -> None:
        last = buttons.question.choices[-1]
        if text.strip() and last not in buttons.chosen():
            buttons.press(last)

    def _move_on(self, field: Slider | Buttons | Line) -> None:
        """After a digit, to the next question. Optional ticks are passed over, so that a row of digits fills a page."""
        fields = list(self.fields.items())
        later = fields[[each for _, each in fields].index(field) + 1 :]
        stops = [each for name, each in later if name in self._frames]
        stops = [each for each in stops if each.question.kind != "ticks" or each.question.required]
        self._focus(stops[0] if stops else self.buttons["on"])
        self._typed_in = field

    def _focus(self, widget: QWidget) -> None:
        widget.setFocus(Qt.FocusReason.TabFocusReason)
        self._typed_in = None
        if widget in self.fields.values():
            self.scroller.ensureWidgetVisible(widget.parentWidget() or widget, 0, self.setting.px(80))

    def step_focus(self, forward: bool) -> None:
        """Tab. Straight after a digit it counts from that digit's question, so typing one as well skips nothing."""
        stops: list[QWidget] = [*self.fields.values(), *reversed(self.buttons.values())]
        here = self._typed_in if forward and self._typed_in else self.focusWidget()
        at = stops.index(here) + (1 if forward else -1) if here in stops else 0
        self._focus(stops[at % len(stops)])

    def answer(self, name: str, value: str) -> None:
        self._typed_in = None
        super().answer(name, value)

    def start_focus(self) -> QWidget:
        unanswered = (field for name, field in self.fields.items() if name in self._frames and not field.answer)
        return next(unanswered, self.buttons["on"])

    def show_page(self, page: FormPage) -> None:
        super().show_page(page)
        text = self.setting.text
        for name, field in self.fields.items():
            field.show_answer(page.answers.get(name, ""))
        for name, frame in self._frames.items():
            style.set_property(frame, "missing", name in page.missing)
        if page.missing and not self._missing:
            self._focus(self.fields[page.missing[0]])
        self._missing = page.missing
        sliders = isinstance(next(iter(self.fields.values())), Slider)
        self._hint.setText(text.missing if page.missing else text.rating_hint if sliders else text.form_hint)
        style.set_property(self._hint, "role", "alert" if page.missing else "small")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Space alone never leaves the page, and nor does Enter in a box that is being typed in."""
        if event.key() in ENTER_KEYS and isinstance(self.focusWidget(), Line):
            self.step_focus(True)
        elif event.key() in ENTER_KEYS:
            self._missing = ()
            focused = (name for name, widget in self.buttons.items() if widget is self.focusWidget())
            self.setting.send(Input("choose", next(focused, "on")))
        elif event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.scroller.keyPressEvent(event)
