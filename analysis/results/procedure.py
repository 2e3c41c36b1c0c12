"""What the sessions show of how the study was run, and on whom."""

from typing import NamedTuple, get_args

import pandas as pd

from analysis.dataset import cache
from analysis.dataset.dataset import Dataset
from analysis.results.gaze_measures import valence_classes
from tracker.study.model.design import VALENCE_CLASS, Design
from tracker.study.model.forms import Manikin


class Step(NamedTuple):
    """One slide of a task's trials."""

    name: str
    elements: dict[str, int]  # How many of each kind it usually held.
    shown_s: pd.Series
    ended_by: str
    backgrounds: list[str]
    is_main: bool


class Procedure(NamedTuple):
    task: str
    steps: list[Step]
    trials_each: pd.Series  # By participant.
    practice_each: pd.Series
    showings: pd.Series  # How many of a participant's trials held each picture that they saw.
    order: str  # `random` or `table`. Empty if the sessions do not say, or differ.
    run_limit: tuple[int, str] | None  # The most trials in a row with one value of this column.
    dealt: dict[str, str]  # The conditions that were counterbalanced, each with its rule.
    manikins: set[str]  # The questions that had one.


class Sample(NamedTuple):
    """From the private answers."""

    size: int
    ages: pd.Series
    genders: dict[str, int]


def procedures(dataset: Dataset) -> list[Procedure]:
    found = []
    designs = _designs(dataset)
    for task, rows in dataset.trials.groupby("task", sort=False):
        trials = rows[rows["completed"] & ~rows["practice"]]
        each = trials.groupby("participant")
        classes = trials.get(VALENCE_CLASS, valence_classes(dataset, trials))
        if len(trials):
            practice = rows["practice"].groupby(rows["participant"]).sum()
            shown = dataset.presentations[dataset.presentations["trial_row"].isin(trials.index)]
            found.append(
                Procedure(
                    str(task),
                    _steps(dataset, trials),
                    each.size(),
                    practice,
                    shown.groupby(["participant", "picture"], observed=True)["trial_row"].nunique(),
                    *_rules(designs, trials.assign(**{VALENCE_CLASS: classes})),
                )
            )
    return found


def _designs(dataset: Dataset) -> list[Design | None]:
    """The different ones that the analysed sessions ran under. An imported session has none."""
    names = set(dataset.trials["session"])
    designs: list[Design | None] = []
    for session in (session for person in dataset.register.people for session in person.sessions):
        if session.path.name in names:
            design = cache.planned(session.path, cache.open_session(session.path)[1]).blocks
            designs += [design] * (design not in designs)
    return designs


def _rules(
    designs: list[Design | None], trials: pd.DataFrame
) -> tuple[str, tuple[int, str] | None, dict[str, str], set[str]]:
    """Only what holds for every session."""
    tasks = set(trials["task"])
    blocks = [
        (design, block)
        for design in filter(None, designs)
        for visit in design.visits
        for block in visit.trial_blocks.values()
        if (block.task or block.name) in tasks
    ]
    if not blocks or None in designs:
        return "", None, {}, set()
    orders = {block.order for _, block in blocks}
    limits = {block.max_run and (block.max_run, block.run_column) for _, block in blocks}
    limit = limits.pop() if len(limits) == 1 else None
    is_limited = limit and limit[1] in trials and trials[limit[1]].nunique() > 1
    dealt = [
        {(each.name, each.rule) for each in design.table(block.table).conditions if each.rule != "given"}
        for design, block in blocks
    ]
    forms = [
        design.forms[slide.form] for design, block in blocks for slide in block.slides if slide.form in design.forms
    ]
    manikins = {each.name for form in forms for each in form.questions if each.style in get_args(Manikin)}
    order = orders.pop() if len(orders) == 1 else ""
    return order, limit if limit and is_limited else None, dict(sorted(set.intersection(*dealt))), manikins


def _steps(dataset: Dataset, trials: pd.DataFrame) -> list[Step]:
    """The slides that most of these trials had, in their order."""
    slides = dataset.slides[dataset.slides["trial_row"].isin(trials.index)]
    slides = slides.assign(place=slides.groupby("trial_row").cumcount())
    elements = pd.concat(
        [dataset.presentations[["slide_row"]].assign(kind="picture"), dataset.elements[["slide_row", "kind"]]]
    )
    steps = []
    for name in slides.groupby("name")["place"].median().sort_values(kind="stable").index:
        rows = slides[slides["name"] == name]
        if rows["trial_row"].nunique() > len(trials) / 2:
            kinds = elements.loc[elements["slide_row"].isin(rows.index), "kind"].value_counts(sort=False) / len(rows)
            ended_by = rows["ended_by"].replace("limit", None).mode()
            steps.append(
                Step(
                    name=name,
                    elements={str(kind): round(count) for kind, count in kinds.items() if round(count)},
                    shown_s=rows["shown_ms"].dropna() / 1000,
                    ended_by=next(iter(ended_by), "time"),
                    backgrounds=sorted(set(rows["background"]) - {""}),
                    is_main=bool(rows["main"].any()),
                )
            )
    return steps


def sample_of(dataset: Dataset) -> Sample | None:
    if not dataset.private_answers:
        return None
    answers = pd.DataFrame(dataset.private_answers.values()).rename(columns=str.casefold)
    answers = answers.loc[:, ~answers.columns.duplicated()].reindex(columns=["age", "gender"])
    genders = answers["gender"].dropna().astype(str).str.strip().str.casefold().value_counts()
    ages = pd.to_numeric(answers["age"], errors="coerce").dropna()
    return Sample(dataset.trials["participant"].nunique(), ages, {str(name): count for name, count in genders.items()})
