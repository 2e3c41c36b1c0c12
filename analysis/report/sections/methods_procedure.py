"""The part of the methods that tells who took part and what they were shown."""

import pandas as pd
from PIL import ImageColor

from analysis.dataset.picture_table import describe_set
from analysis.dataset.settings import AnalysisSettings
from analysis.report.wording import listing, number, span
from analysis.results.procedure import Procedure, Sample, Step
from analysis.results.results import Results
from tracker.wording import counted

# For one, and for several.
_ELEMENTS = {
    "picture": ("the picture", "pictures"),
    "scrambled": ("a phase-scrambled copy of the picture", "phase-scrambled copies"),
    "mean-luminance": ("a patch of the picture's mean luminance", "patches of mean luminance"),
    "text": ("text", "texts"),
    "cross": ("a fixation cross", "fixation crosses"),
    "probe": ("a probe", "probes"),
}
_ENDINGS = {"key": "until a key was pressed", "click": "until a click", "gaze": "until gaze rested on its target"}


def task_name(task: str) -> str:
    return f"the task “{task}”"


def participants(results: Results, with_private: bool) -> list[str]:
    dataset = results.dataset
    sessions = dataset.sessions[dataset.sessions["left_out"] == ""]
    noun = "participant" if dataset.kind == "real" else f"{dataset.kind} participant"
    shown = dataset.pictures.index.isin(dataset.presentations["picture"].unique()).sum()
    chosen = describe_set(dataset.settings)
    visits = dataset.trials["visit"].nunique()
    sentences = [
        f"The data come from {counted(sessions['participant'].nunique(), noun)} in {counted(len(sessions), 'session')}"
        f"{f' over {visits} visits' * (visits > 1)}, and {counted(shown, 'picture')}"
        f"{f' (chosen by: {chosen})' * (chosen != describe_set(AnalysisSettings()))}."
    ]
    if with_private and results.sample:
        return sentences + _sample(results.sample)
    if sessions["source"].ne("imported").any():
        sentences.append("[Any ages and genders are private: copy them from Methods in the window, or in private/.]")
    return sentences


def _sample(sample: Sample) -> list[str]:
    sentences = []
    if sample.genders:
        given = [f"{name} ({count})" for name, count in sample.genders.items()]
        rest = sample.size - sum(sample.genders.values())
        sentences.append(f"They gave their gender as {listing(given)}{f'; {rest} gave none' * (rest > 0)}.")
    if len(ages := sample.ages):
        spread = f", SD {number(ages.std(), 1)}" * (len(ages) > 1)
        who = "Their ages were" if len(ages) == sample.size else f"The ages of the {len(ages)} who gave one were"
        sentences.append(f"{who} {span(ages, 0)} years (mean {number(ages.mean(), 1)}{spread}).")
    return sentences


def procedure(results: Results) -> list[str]:
    dataset = results.dataset
    sentences = [sentence for each in results.procedures for sentence in _task(each, len(results.procedures) > 1)]
    seen = dataset.pictures[dataset.pictures.index.isin(dataset.presentations["picture"].unique())].dropna(
        subset="width_px"
    )
    if len(seen):
        scales = seen["px_per_degree"].dropna()
        sentences.append(
            f"Pictures were {span(seen['width_px'], 0)} pixels wide and {span(seen['height_px'], 0)} high"
            + (f", at {span(scales, 1)} pixels a degree." if len(scales) and dataset.kind != "online" else ".")
        )
    return sentences + _screens(dataset.sessions[dataset.sessions["left_out"] == ""])


def _task(task: Procedure, is_named: bool) -> list[str]:
    lead = f"In {task_name(task.task)}, participants" if is_named else "Participants"
    practice = f", after {span(task.practice_each, 0)} for practice" * bool(task.practice_each.any())
    sentences = [f"{lead} completed {span(task.trials_each, 0)} trials{practice}{_order(task)}."]
    if task.showings.gt(1).any():
        sentences.append(f"A participant saw each of their pictures in {span(task.showings, 0)} trials.")
    if any(len(step.shown_s) for step in task.steps):
        sentences.append(f"Each trial showed {', then '.join(_step(step, task) for step in task.steps)}.")
    return sentences + [_dealt(name, rule) for name, rule in task.dealt.items()]


def _order(task: Procedure) -> str:
    if task.order == "random":
        limit = "" if task.run_limit is None else ", with at most {} in a row of one {}".format(*task.run_limit)
        return f", in a random order of their own{limit}"
    return ", in a fixed order" if task.order == "table" else ""


def _dealt(name: str, rule: str) -> str:
    how = "rotated across participants in a Latin square" if rule == "rotate" else "counterbalanced across participants"
    return f"The condition “{name}” was even within each participant, and {how}."


def _step(step: Step, task: Procedure) -> str:
    if step.ended_by == "form":
        return "a page of questions"
    parts = [
        _ELEMENTS[kind][0] if count == 1 else f"{count} {_ELEMENTS[kind][1]}" for kind, count in step.elements.items()
    ]
    colours = listing(map(_colour, step.backgrounds), "or")
    if parts:
        shown = listing(parts) + f" on a {colours} background" * bool(colours and step.is_main)
    elif colours and not any(other.is_main and other.backgrounds == step.backgrounds for other in task.steps):
        shown = f"a plain {colours} mask"
    else:
        shown = "a blank screen"
    timed = f"for {span(step.shown_s, 1)} s" if len(step.shown_s) else ""
    return f"{shown} {_ENDINGS.get(step.ended_by, timed)}".strip()


def _colour(code: str) -> str:
    levels = set(ImageColor.getrgb(code)[:3])
    if len(levels) > 1:
        return code
    return {0: "black", 255: "white"}.get(levels.pop(), f"grey ({code})")


def _screens(sessions: pd.DataFrame) -> list[str]:
    columns = [f"screen_{name}" for name in ("width_px", "height_px", "width_mm", "height_mm", "distance_mm")]
    screens = sessions.reindex(columns=columns).dropna().astype(float).groupby(columns[:4])[columns[4]]
    described = [
        "{:.0f} × {:.0f} pixels ({:.0f} × {:.0f} mm)".format(*size) + f" at a stated {span(distances, 0)} mm"
        for size, distances in screens
    ]
    if len(described) > 1:
        return [f"The screens were {listing(described)}. Their data were combined in picture coordinates."]
    return [f"The screen was {screen}." for screen in described]
