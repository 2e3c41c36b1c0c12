"""A run's `_events.tsv`: a row for each trial, and one for each thing that happened beside its first picture."""

from collections import Counter
from typing import Any

from analysis.readers.bids.columns import event_columns, is_clock_time
from tracker.participants.private import PrivateAnswer
from tracker.session.reader import Session
from tracker.session.tables import TABLES
from tracker.study.model.forms import TICK_SEPARATOR
from tracker.study.screen import Placement

Row = dict[str, Any]
_HOUR_US = 3_600_000_000
_OF_ELEMENT = ("slot", "role", "sha256", *Placement._fields)
_MEANINGS = {
    "event": "trial, for a trial's main slide and first picture; else picture, scrambled, mean-luminance, text, "
    "probe, response or marker",
    "slide": "The name of the slide",
    "slot": "The place on the screen",
    "role": "The part that the element plays in the design",
    "text": "The words shown",
    "question": "The name of the question, score or slide that was answered",
    "answer": "The answer, with ticks joined by |",
    "correct": "1 for a right answer and 0 for a wrong one",
    "value": "The marker's code",
    "label": "What the code stands for",
}


class Events:
    """Times are seconds from `start_us`. Where that is None, no time is known."""

    def __init__(self, session: Session, start_us: int | None, ticks: dict[str, tuple[str, ...]]) -> None:
        self._session = session
        self._start_us = start_us
        self._ticks = ticks
        self._slides = {row["slide"]: row for row in session.records("slides")}
        self._trial_columns = event_columns("trials")
        self.meanings: dict[str, dict[str, str]] = column_meanings("trials", self._trial_columns)
        self.meanings |= {name: {"Description": meaning} for name, meaning in _MEANINGS.items()}
        self.meanings["response_time"] = {"Description": "From the slide's onset to the first answer", "Units": "s"}
        self._fixed = {*self.meanings, "duration", "stim_file", "HED", "channel", "sample"}

    def columns(self, private: list[PrivateAnswer]) -> dict[str, list[Any]]:
        trials = {row["trial"]: self._trial(row) for row in self._session.records("trials")}
        for row in self._session.records("conditions"):
            self._put(trials.get(row["trial"], {}), row["name"], "condition", row["value"], "A condition of the trial")
        others = [*self._elements(trials), *self._responses(trials), *self._markers()]
        for given in private:
            self._put(trials.get(given.trial, {}), given.question, "answer", given.answer, "A private answer")
        for row in others:
            if trial := trials.get(row.get("trial")):
                row |= {name: trial[name] for name in ("trial_type", "block", "practice")}
        rows = [*trials.values(), *others]
        rows.sort(key=lambda row: row["onset"] or 0)
        names = dict.fromkeys(["onset", "duration", *(name for row in rows for name in row)])
        return {name: [row.get(name) for row in rows] for name in names}

    def _seconds(self, time_us: int, is_clock: bool = True) -> float | None:
        # A stamp of 0 long before the start was never filled in, and would give away where the clock stood.
        if self._start_us is None or (is_clock and time_us == 0 and self._start_us > _HOUR_US):
            return None
        return (time_us - self._start_us * is_clock) / 1e6

    def _span(self, row: Row) -> Row:
        duration = self._seconds(max(0, row["offset_us"] - row["onset_us"]), is_clock=False)
        return {"onset": self._seconds(row["onset_us"]), "duration": duration}

    def _put(self, row: Row, name: str, prefix: str, value: object, meaning: str) -> None:
        """Under a name of the user's, which must not take another column's place."""
        name = " ".join(name.split())
        while name in self._fixed or self.meanings.get(name, {}).get("Description", meaning) != meaning:
            name = f"{prefix}_{name}"
        self.meanings[name] = {"Description": meaning}
        row[name] = value

    def _trial(self, trial: Row) -> Row:
        row = self._span(trial)
        for source, name in self._trial_columns.items():
            value = trial[source]
            row[name] = self._seconds(value, is_clock_time(source)) if source.endswith("_us") else value
        return row | {"event": "trial"}

    def _elements(self, trials: dict[int, Row]) -> list[Row]:
        """Not crosses, and not what Reshow brought back. Both are in the sidecar."""
        rows = []
        for element in self._session.records("presentations"):
            slide = self._slides.get(element["slide"])
            if slide is None or element["kind"] == "cross" or slide["name"] == "reshow":
                continue
            place = {"slide": slide["name"], **{name: element[name] for name in _OF_ELEMENT}}
            trial = trials.get(element["trial"])
            if trial and "slot" not in trial and slide["main"] and element["kind"] == "picture":
                trial |= place
                continue
            name = {"text" if element["kind"] in ("text", "probe") else "picture": element["name"]}
            rows.append(self._span(slide) | _in_trial(element) | {"event": element["kind"]} | place | name)
        return rows

    def _responses(self, trials: dict[int, Row]) -> list[Row]:
        """An answer is a column of its trial. Keys, clicks and answers outside trials are events in their own right."""
        responses = self._session.records("responses")
        asked = Counter((response["trial"], response["question"]) for response in responses)
        rows = []
        for response in responses:
            slide = self._slides.get(response["slide"], {})
            trial = trials.get(response["trial"])
            is_column = trial is not None and asked[response["trial"], response["question"]] == 1
            if trial and is_column:
                self._answer_columns(trial, response, slide)
            if not is_column or response["question"] == slide.get("name"):
                own = {name: response[name] for name in ("question", "answer", "correct")}
                when = {"onset": self._seconds(response["time_us"]), "duration": 0}
                about = {
                    "event": "response",
                    "slide": slide.get("name"),
                    "response_time": response["latency_ms"] / 1000,
                }
                rows.append(when | _in_trial(response) | about | own)
        return rows

    def _answer_columns(self, trial: Row, response: Row, slide: Row) -> None:
        question = response["question"]
        is_number = response["value"] == response["value"]
        answer = response["value"] if is_number else response["answer"]
        self._put(trial, question, "answer", answer, "The participant's answer")
        self._put(trial, f"{question}_latency_ms", "answer", response["latency_ms"], "From its slide's onset, in ms")
        if response["correct"] == response["correct"]:
            self._put(trial, f"{question}_correct", "answer", response["correct"], _MEANINGS["correct"])
        for option in self._ticks.get(question, ()):
            is_ticked = option in response["answer"].split(TICK_SEPARATOR)
            self._put(trial, option, question, is_ticked, f"This was ticked under {question}")
        if slide and not slide["main"]:
            for edge, meaning in (("onset", "appeared"), ("offset", "went")):
                time_s = self._seconds(slide[f"{edge}_us"])
                self._put(trial, f"{slide['name']}_{edge}", "slide", time_s, f"When that slide {meaning}, in seconds")

    def _markers(self) -> list[Row]:
        return [
            {"onset": self._seconds(row["time_us"]), "duration": 0, "event": "marker"}
            | {"value": row["code"], "label": row["label"]}
            for row in self._session.records("markers")
        ]


def _in_trial(row: Row) -> Row:
    return {"trial": row["trial"]} if row["trial"] >= 0 else {}


def column_meanings(table: str, names: dict[str, str]) -> dict[str, dict[str, str]]:
    meanings = {}
    for column in TABLES[table].columns:
        meaning = column.meaning.removesuffix(", on the tracker's system clock")
        described = {"Description": f"{meaning[0].upper()}{meaning[1:]} ({column.unit})"}
        if column.name.endswith("_us"):
            described = {"Description": meaning[0].upper() + meaning[1:], "Units": "s"}
        meanings[names.get(column.name, column.name)] = described
    return meanings
