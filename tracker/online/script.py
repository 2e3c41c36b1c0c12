"""What one rater is shown, in their language. The browser gets no file name, condition or right answer."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from markdown_it import MarkdownIt

from tracker.online.attention import check_form
from tracker.online.pictures import Pictures
from tracker.online.steps import Step, steps_of
from tracker.study.languages.lookup import Language
from tracker.study.manifest import Manifest
from tracker.study.model.forms import ANSWER_BYTES, Form, Question
from tracker.study.model.layout import place_element
from tracker.study.model.names import fill
from tracker.study.model.slides import FROM_FILE, Element, Slide
from tracker.study.planning.plan import Plan
from tracker.study.screen import Screen

Json = dict[str, Any]
LONGEST_TEXT_BYTES = 5000
# A CSS pixel is meant to look like a 96th of an inch at arm's length. Nothing better is known of a rater's screen.
_SIDE_PX = 10_000
_CSS_SCREEN = Screen(width_px=_SIDE_PX, height_px=_SIDE_PX, width_mm=2646, height_mm=2646, distance_mm=711)
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).disable("image")


def as_html(markdown: str) -> str:
    """HTML in the text stays text, and nothing in it loads."""
    return _MARKDOWN.render(markdown)


class Screenful(NamedTuple):
    """A slide with its columns filled in."""

    slide: Slide
    elements: list[Element]  # Those that show anything.
    words: list[str]  # Of each, in the rater's language.
    form: Form | None


@dataclass
class Script:
    manifest: Manifest
    plan: Plan
    language: Language
    checks: list[list[int]]
    pictures: Pictures

    @cached_property
    def steps(self) -> list[Step]:
        return steps_of(self.plan, self.checks)

    def pictures_of(self, step: Step) -> list[str]:
        return self.plan.pictures_of(self.plan.trials[step.plan_index]) if step.kind == "trial" else []

    def screens(self, step: Step) -> list[Screenful]:
        """A form outside the trials is one slide."""
        forms = self.plan.design.forms
        if step.kind == "trial":
            trial = self.plan.trials[step.plan_index]
            pairs = zip(self.plan.block_of(trial).slides, self.plan.slides_of(trial), strict=True)
            return [self._screenful(template, slide, trial.values) for template, slide in pairs]
        if step.kind == "check":
            form = check_form(self.language.texts, step.number)
        elif step.kind == "form":
            form = self.language.form(forms[self._block(step).form], self.plan.groups)
        else:
            return []
        return [Screenful(Slide(name=step.block, form=step.block), [], [], form)]

    def _screenful(self, template: Slide, slide: Slide, values: dict[str, str]) -> Screenful:
        pairs = zip(template.elements, slide.elements, strict=True)
        shown = [(written, each) for written, each in pairs if each.content or each.kind in ("cross", "probe")]
        words = [
            "" if each.kind in FROM_FILE else self.language.say(written.content, values) for written, each in shown
        ]
        form = self.language.form(self.plan.design.forms[slide.form], values) if slide.form else None
        return Screenful(slide, [each for _, each in shown], words, form)

    def _block(self, step: Step) -> Any:
        return next(block for block in self.plan.blocks if block.name == step.block)

    def background(self, slide: Slide) -> str:
        return slide.background or self.manifest.protocol.background

    def rest_colour(self, step: Step) -> str:
        return self._block(step).rest_colour or self.manifest.protocol.background

    def describe(self, step: Step) -> Json:
        done = sum(not trial.practice for trial in self.plan.trials[: step.plan_index])
        total = sum(not trial.practice for trial in self.plan.trials)
        described: Json = {"progress": done / max(1, total)}
        if not step.is_stored:
            return described | {"kind": "page"} | self._page(step, done, total)
        described |= {"kind": "form", "slides": [self._slide(screen) for screen in self.screens(step)]}
        if step.kind != "trial":
            return described
        block = self._block(step)
        return described | {
            "kind": "trial",
            "main": block.main_index,
            "exposed": [block.exposed[0], block.exposed[-1]],
            "lead_in_ms": 1000 * block.lead_in_s,
            "rest_colour": self.rest_colour(step),
            "last": step is self.steps[-1],
        }

    def _page(self, step: Step, done: int, total: int) -> Json:
        text = self.language.texts
        if step.kind == "practice-done":
            return {"title": text.practice_done_title, "text": text.practice_done, "button": text.start}
        if step.kind == "break":
            body = fill(text.break_text, {"done": done, "total": total})
            wait_ms = 1000 * self.manifest.protocol.break_min_s
            return {"title": text.break_title, "text": body, "button": text.proceed, "wait_ms": wait_ms}
        block = self._block(step)
        has_trials = block.kind == "trials"
        practice = text.practice if has_trials and self.plan.trials[step.plan_index].practice else ""
        return {
            "title": self.language.say(block.title, self.plan.groups),
            "html": as_html(f"{self.language.say(block.text, self.plan.groups)}\n\n{practice}"),
            "button": text.start if has_trials else text.proceed,
            "skippable": has_trials and any(slide.has_pictures for slide in block.slides),
        }

    def _slide(self, screen: Screenful) -> Json:
        slide = screen.slide
        seconds = duration_s(slide)
        return {
            "background": self.background(slide),
            "ends": "time" if slide.ends == "gaze" else slide.ends,
            "duration_ms": None if seconds is None else 1000 * seconds,
            "keys": list(slide.keys),
            "elements": [self._element(*pair) for pair in zip(screen.elements, screen.words, strict=True)],
            "form": screen.form and _form(screen.form),
        }

    def _element(self, element: Element, words: str) -> Json:
        """Its room is in shares of the window, which may change at any time, and its own size in CSS pixels."""
        slot = self.plan.design.slot(element.slot)
        room = place_element(_CSS_SCREEN, slot, Element(kind="text"), None, None)
        picture = self.pictures.checked(element.content) if element.kind in FROM_FILE else None
        described = {"kind": "picture" if picture else element.kind, "words": words}
        if picture:
            width_deg = element.width_deg or self.manifest.protocol.picture_width_deg
            width_px = _CSS_SCREEN.extent_px(float(width_deg)) if width_deg else picture.size[0]
            size = [width_px, width_px * picture.size[1] / picture.size[0]]
        else:
            size = list(place_element(_CSS_SCREEN, slot, element, None, None)[2:4])
        return described | {"room": [side / _SIDE_PX for side in room[:4]], "size": size}


def duration_s(slide: Slide) -> float | None:
    """With no gaze to wait for, a slide stays for as long as gaze would have had to rest."""
    return min(slide.gaze_rest_s, slide.seconds or math.inf) if slide.ends == "gaze" else slide.seconds


def _form(form: Form) -> Json:
    return form.model_dump(include={"title", "text", "reshow"}) | {"questions": list(map(_question, form.questions))}


def _question(question: Question) -> Json:
    return question.model_dump(include={"name", "kind", "text", "style", "ends", "other", "required"}) | {
        "span": question.span,
        "options": question.options,
        "labels": question.labels or question.options,
        "other_name": question.other_name,
        "most_bytes": LONGEST_TEXT_BYTES if question.is_private else ANSWER_BYTES,
    }
