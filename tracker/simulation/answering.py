"""How a simulated participant answers forms and slides."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from tracker.devices.simulated.ratings import RATER_SD, simulated_rating
from tracker.devices.simulated.settings import MEMORY_GAIN, SLOWER_RESPONSE_S, is_favoured
from tracker.protocol.views import FormPage, Input, Stimulus
from tracker.study.model.forms import TICK_SEPARATOR, Question

_TICKED = 0.25
_PROBE_RIGHT = 0.96
_JUDGEMENT_RIGHT = 0.72


class Answerer:
    def __init__(
        self, rng: np.random.Generator, person_rng: np.random.Generator, effects: Collection[str], gender: int | None
    ) -> None:
        """`person_rng` is the same at every visit. `gender` is an index into the choices, for groups of equal size."""
        self._rng = rng
        self._effects = effects
        self._gender = gender
        self._own_rng = rng.spawn(1)[0]
        self._trait = person_rng.uniform(0.2, 0.8)
        self._own_speed = person_rng.lognormal(0, 0.12)
        self._last_pictures = Stimulus("")

    def form(self, page: FormPage) -> list[tuple[str, str]]:
        """Each change in turn, so ticks come one by one. In a trial, a scale follows the picture's norms."""
        pictures = page.seen.pictures if page.seen else []
        rating = simulated_rating(pictures[0].norms, self._rng) if pictures else {}
        reversed_items = {item for score in page.form.scores for item in score.reversed}
        changes = []
        # Scales first, as people do on the rating page.
        for question in sorted(page.form.questions, key=lambda question: bool(rating) and question.kind != "scale"):
            changes += [(question.name, answer) for answer in self._answers(question, rating, reversed_items)]
        return changes

    def _answers(self, question: Question, rating: Mapping[str, float], reversed_items: Collection[str]) -> list[str]:
        rng = self._rng
        choices = question.choices
        if question.kind == "scale":
            return [f"{self._on_scale(question, rating, question.name in reversed_items):g}"]
        if question.kind == "ticks":
            ticks = [each for each in choices if rating.get(each, self._own_rng.random() < _TICKED)]
            ticks = ticks or choices[: question.required]
            return [TICK_SEPARATOR.join(ticks[: count + 1]) for count in range(len(ticks))]
        if question.kind == "number":
            low, high = (18, 45) if question.name == "age" else question.span
            return [f"{rng.integers(math.ceil(low), math.floor(high) + 1) if high - low >= 1 else low:g}"]
        if question.kind == "text":
            return ["simulated"] if question.required else []
        if question.name == "gender":
            return [choices[(int(rng.integers(2)) if self._gender is None else self._gender) % len(choices)]]
        if question.correct in choices and rng.random() < _JUDGEMENT_RIGHT:
            return [question.correct]
        return [choices[rng.integers(len(choices))]]

    def _on_scale(self, question: Question, rating: Mapping[str, float], reverse: bool) -> float:
        low, high = question.span
        if question.name in rating:
            share = (rating[question.name] - 1) / (6 if question.name == "liking" else 8)
        else:
            share = (rating["valence"] - 1) / 8 if rating else self._trait
            share = self._own_rng.normal(1 - share if reverse else share, RATER_SD / 8)
        return min(high, max(low, round(low + share * (high - low), 0 if high - low >= 2 else 2)))

    def slide(self, view: Stimulus) -> tuple[float, Input] | None:
        """The key or click, after how many seconds."""
        slide = view.slide
        rng = self._own_rng
        before = self._last_pictures
        if view.pictures:
            self._last_pictures = view
        if slide is None or not slide.takes_response:
            return None
        inputs = {answer: Input("key", key) for key, answer in slide.keys.items()}
        if slide.ends == "click":
            inputs = {item.role: Input("click", point=item.placement.centre_px) for item in view.items}
        probes = [item.slot for item in view.items if item.kind == "probe"]
        behind = [picture.role for picture in before.pictures if picture.slot in probes]
        delay_s = (0.42 if probes else 0.9) * self._own_speed * rng.lognormal(0, 0.15)
        if behind and "slower-response" in self._effects and not is_favoured(behind[0], self._effects):
            delay_s += SLOWER_RESPONSE_S
        right = _PROBE_RIGHT if probes else _JUDGEMENT_RIGHT + self._memory_gain()
        answers = list(inputs)
        if slide.correct in inputs:
            wrong = [answer for answer in answers if answer != slide.correct]
            answers = wrong if wrong and rng.random() > right else [slide.correct]
        return (delay_s, inputs[answers[rng.integers(len(answers))]]) if answers else None

    def _memory_gain(self) -> float:
        valences = [picture.norms.get("valence", 5) for picture in self._last_pictures.pictures]
        emotional = any(abs(valence - 5) > 1 for valence in valences)
        return MEMORY_GAIN * (emotional and "better-memory" in self._effects)
