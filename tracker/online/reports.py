"""What a browser reports of a finished step, and the session's rows that follow from it."""

from collections import Counter, defaultdict
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from tracker.errors import FovealError
from tracker.models import Model
from tracker.online.script import LONGEST_TEXT_BYTES, Screenful, Script, duration_s
from tracker.online.steps import Step
from tracker.participants.private import PrivateAnswer
from tracker.protocol.answers import FormState, Response, as_number, correctness
from tracker.protocol.slide_log import NO_TRIAL
from tracker.session.tables import make_row
from tracker.study.model.forms import Form
from tracker.study.model.slides import FROM_FILE, Element
from tracker.study.screen import Placement

Time = Annotated[float, Field(ge=-1e12, le=1e12)]  # Milliseconds since consent, on the browser's clock.
Pixels = Annotated[float, Field(ge=-1e5, le=1e5)]
_MOST_LATE_FRAMES = 10**6


class Refused(FovealError):
    """A request that Foveal's own page would never make."""


class Answer(Model):
    question: str = Field("", max_length=100)
    """Empty for a key or a click, whose answer is the key's name or the element's number."""
    answer: str = Field(max_length=LONGEST_TEXT_BYTES)
    first_ms: Time
    time_ms: Time


class Shown(Model):
    name: Literal["slide", "reshow", "lead-in", "skip"] = "slide"
    at: int = Field(0, ge=0)
    """Which of the step's slides it is."""
    planned_ms: Time
    onset_ms: Time
    offset_ms: Time
    ended_by: Literal["", "time", "key", "click", "form", "limit", "skip"]
    boxes: list[tuple[Pixels, Pixels, Pixels, Pixels]] = Field([], max_length=100)
    answers: list[Answer] = Field([], max_length=1000)


class Pause(Model):
    start_ms: Time
    end_ms: Time
    reason: Literal["escape", "hidden", "break", "connection", "reload"]


class Report(Model):
    shown: list[Shown] = Field(min_length=1, max_length=200)
    pauses: list[Pause] = Field([], max_length=50)
    hidden: bool = False
    lost_focus: bool = False
    frame_ms: float = Field(1000 / 60, ge=1, le=1000)
    window_px: tuple[Pixels, Pixels] = (0, 0)


def _us(time_ms: float) -> int:
    return round(1000 * time_ms)


def fill_in(form: Form, answers: list[Answer]) -> tuple[FormState, list[Response]]:
    state = FormState(form)
    responses = {}
    for each in answers:
        state.take(each.question, each.answer, _us(each.first_ms))
        if response := state.take(each.question, each.answer, _us(each.time_ms)):
            responses[each.question] = response
    return state, list(responses.values())


class Rows:
    """Those of one step. `counts` says how many rows each table of the sitting has so far."""

    def __init__(self, script: Script, step: Step, report: Report, counts: Counter[str]) -> None:
        self._script = script
        self._step = step
        self._report = report
        self._counts = counts
        self._screens = script.screens(step)
        self._trial = counts["trials"] if step.kind == "trial" else NO_TRIAL
        self._main = (
            script.plan.block_of(script.plan.trials[step.plan_index]).main_index if step.kind == "trial" else None
        )
        self._rows: dict[str, list[np.ndarray]] = defaultdict(list)
        self.private: list[PrivateAnswer] = []
        self._check()
        for shown in report.shown:
            self._add_slide(shown)
        for pause in report.pauses:
            self._add("pauses", start_us=_us(pause.start_ms), end_us=_us(pause.end_ms), reason=pause.reason)
        if step.kind == "trial":
            self._add_trial()
        self.tables = {table: np.concatenate(rows) for table, rows in self._rows.items()}

    def _check(self) -> None:
        order = [shown.at for shown in self._report.shown if shown.name == "slide"]
        if order != sorted(set(order)) or any(shown.at >= len(self._screens) for shown in self._report.shown):
            raise Refused("These are not the slides of that step.")
        if any(shown.offset_ms < shown.onset_ms for shown in self._report.shown):
            raise Refused("A slide ends before it begins.")
        if self._main is None and [(shown.name, shown.ended_by) for shown in self._report.shown] != [("slide", "form")]:
            raise Refused("The form was not finished.")

    def _add(self, table: str, **values: object) -> None:
        self._rows[table].append(make_row(table, **values))

    def _next(self, table: str) -> int:
        return self._counts[table] + len(self._rows.get(table, ()))

    def _timing(self, shown: Shown) -> dict[str, int]:
        planned_s = duration_s(self._screens[shown.at].slide) if shown.name == "slide" else None
        late_frames = round((shown.onset_ms - shown.planned_ms) / self._report.frame_ms)
        return {
            "planned_onset_us": _us(shown.planned_ms),
            "onset_us": _us(shown.onset_ms),
            "offset_us": _us(shown.offset_ms),
            "planned_duration_us": _us(1000 * (planned_s or 0)),
            "late_frames": min(_MOST_LATE_FRAMES, max(0, late_frames)),
        }

    def _add_slide(self, shown: Shown) -> None:
        screen = self._screens[shown.at]
        is_own = shown.name == "slide"
        is_blank = shown.name in ("lead-in", "skip")
        colour = self._script.rest_colour(self._step) if is_blank else self._script.background(screen.slide)
        place = {"slide": self._next("slides"), "trial": NO_TRIAL if shown.name == "lead-in" else self._trial}
        self._add(
            "slides",
            block=self._step.block,
            name=screen.slide.name if is_own else shown.name,
            main=is_own and shown.at == self._main,
            ended_by=shown.ended_by,
            background="" if is_own and screen.form else colour.lower(),
            **place,
            **self._timing(shown),
        )
        for element, described in [] if is_blank else self._elements(shown):
            role = element.role or element.slot
            self._add("presentations", kind=element.kind, slot=element.slot, role=role, **place, **described)
        for response in self._responses(screen, shown) if is_own else []:
            self._add_response(response, shown, place)

    def _elements(self, shown: Shown) -> list[tuple[Element, dict]]:
        elements = self._screens[shown.at].elements
        if len(shown.boxes) != len(elements):
            raise Refused("These are not the elements of that slide.")
        found = []
        for element, box in zip(elements, shown.boxes, strict=True):
            picture = self._script.pictures.checked(element.content) if element.kind in FROM_FILE else None
            placement = Placement(*box, *(picture.size if picture else (0, 0)))
            described = {"name": element.content, "sha256": picture.sha256 if picture else ""}
            found.append((element, described | placement._asdict()))
        return found

    def _responses(self, screen: Screenful, shown: Shown) -> list[Response]:
        slide = screen.slide
        if screen.form:
            state, responses = fill_in(screen.form, shown.answers)
            if shown.ended_by == "form" and state.missing():
                raise Refused(f"The form lacks a fitting answer to {state.missing()[0]!r}.")
            return responses + state.scores(_us(shown.offset_ms))
        if not shown.answers:
            missed = shown.ended_by == "limit" or (shown.ended_by == "time" and slide.correct)
            miss = Response(slide.name, "", _us(shown.offset_ms), correct=correctness("", slide.correct))
            return [miss] if slide.takes_response and missed else []
        roles = {f"#{at}": each.role or each.slot for at, each in enumerate(screen.elements) if slide.ends == "click"}
        answer = (slide.keys | roles).get(shown.answers[0].answer)
        if answer is None:
            raise Refused("That slide takes no such key or click.")
        time_us = _us(shown.answers[0].time_ms)
        return [Response(slide.name, answer, time_us, time_us, as_number(answer), correctness(answer, slide.correct))]

    def _add_response(self, response: Response, shown: Shown, place: dict[str, int]) -> None:
        given = {"question": response.question, "answer": response.answer}
        if response.private:
            self.private.append(PrivateAnswer(block=self._step.block, trial=self._trial, **given))
            return
        self._add(
            "responses",
            response=self._next("responses"),
            value=response.value,
            time_us=response.time_us,
            latency_ms=np.nan if response.first_us is None else response.first_us / 1000 - shown.onset_ms,
            correct=response.correct,
            **place,
            **given,
        )

    def _add_trial(self) -> None:
        """Its row stands for the main slide or, if that never came, for the first exposed one."""
        plan = self._script.plan
        report = self._report
        trial = plan.trials[self._step.plan_index]
        block = plan.block_of(trial)
        own = {shown.at: shown for shown in report.shown if shown.name == "slide"}
        shown = own.get(block.main_index) or own.get(block.exposed.start)
        if shown is None:
            raise Refused("The trial showed nothing.")
        skipped = any(each.ended_by == "skip" for each in own.values())
        first = next((described for each, described in self._elements(shown) if each.kind == "picture"), {"name": ""})
        self._add(
            "trials",
            trial=self._trial,
            plan_index=self._step.plan_index,
            block=block.name,
            row=trial.row,
            task=block.task or block.name,
            viewing=trial.viewing,
            practice=trial.practice,
            completed=shown.at == block.main_index and bool(shown.ended_by) and not skipped,
            skipped=skipped,
            hidden=report.hidden,
            lost_focus=report.lost_focus,
            baseline_onset_us=_us(shown.onset_ms),
            picture=first.pop("name"),
            **first,
            **self._timing(shown),
        )
        for name, value in plan.conditions_of(trial).items():
            self._add("conditions", trial=self._trial, name=name, value=value)
