"""A study's results in words and figures, in the order in which they are read."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from analysis.dataset.notes import KIND_WARNINGS
from analysis.dataset.picture_table import describe_set
from analysis.dataset.settings import HAND_GROUPS
from analysis.report.content import Chart, Section
from analysis.report.sections import biases, comparisons, looking, memory, movements, pupil, quality, ratings, verdicts
from analysis.report.sections.effect_charts import effects_chart
from analysis.report.sections.methods import methods_section
from analysis.report.sections.questionnaires import questionnaires_section
from analysis.report.sections.time_courses import time_course_sections
from analysis.report.snapshot import Snapshot
from analysis.report.wording import MISSING, number, percent
from analysis.results.comparisons import Comparison
from analysis.results.factors import factor_choices, private_questions
from analysis.results.results import Results
from tracker.wording import counted


@dataclass
class Report:
    kind: str = "real"  # Of the sessions behind it.
    tiles: list[tuple[str, str]] = field(default_factory=list)  # A value and what it is.
    effects: list[Chart] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    body: list[Section] = field(default_factory=list)
    closing: list[Section] = field(default_factory=list)  # Quality, exclusions and methods.

    @property
    def sections(self) -> list[Section]:
        warning = [KIND_WARNINGS[self.kind]] if self.kind in KIND_WARNINGS else []
        return [Section("Summary", [*warning, *self.effects, *self.findings, *self.notes]), *self.body, *self.closing]

    @property
    def is_private(self) -> bool:
        return any(section.is_private for section in self.sections)


def build_report(results: Results, with_private: bool = False) -> Report:
    """The summary never holds anything private. With `with_private`, sections marked as such may."""
    dataset = results.dataset
    shared = results.shown_comparisons(with_private=False)
    body = [biases.biases_section(results.biases)] if results.biases else []
    body += [memory.memory_section(results.memory)] if results.memory else []
    body += [comparisons.comparison_section(results, each) for each in results.shown_comparisons(with_private)]
    body += time_course_sections(results, is_private=False)
    body += time_course_sections(results, is_private=True) if with_private else []
    if len(dataset.fixations):
        body += [
            *movements.paper_sections(results),
            movements.movements_section(results),
            looking.congruency_section(results),
            looking.centre_bias_section(results),
            pupil.pupil_section(results),
        ]
    if len(results.areas):
        body.append(looking.areas_section(results))
    if len(dataset.ratings):
        body.append(ratings.ratings_section(results))
    if len(results.questionnaires):
        body.append(questionnaires_section(results.questionnaires))
    closing = [quality.quality_section(results), quality.exclusions_section(results)]
    closing.append(methods_section(results, with_private))
    charts = [biases.overview_chart(results.biases)] if results.biases and results.biases.tests.effects else []
    charts += [memory.memory_chart(results.memory)] if results.memory else []
    return Report(
        dataset.kind, _tiles(results), charts + _effects(shared), findings(results), dataset.notes, body, closing
    )


def build_snapshot(results: Results) -> Snapshot:
    dataset = results.dataset
    return Snapshot(
        kind=dataset.kind,
        sections=build_report(results, with_private=True).sections,
        tested=len(results.task_tests) + len(results.comparisons),
        titles={each.term: comparisons.section_title(each) for each in results.comparisons},
        has_fixations=bool(len(dataset.fixations)),
        has_private=results.sample is not None,
        tasks=dataset.trials["task"].unique().tolist(),
        groupings=private_questions(dataset) + [HAND_GROUPS] * bool(dataset.settings.groups),
        choices=factor_choices(dataset),
    )


def summary(results: Results, share_private: bool) -> dict[str, Any]:
    """What the command says. `private_terms` and `has_private` are for the analyst alone."""
    dataset = results.dataset
    private = [comparison for comparison in results.comparisons if comparison.is_private]
    scores = results.tables["pictures"]["iovc_mean"].dropna()
    return {
        "kind": dataset.kind,
        "simulated": dataset.simulated,
        "participants": dataset.trials["participant"].nunique(),
        "pictures": len(dataset.pictures),
        "trials": len(dataset.analysed),
        "fixations": len(dataset.fixations),
        "iovc_mean": scores.mean() if len(scores) else None,
        "findings": findings(results)
        + [text for each in private if share_private for text in verdicts.summary_of(each)],
        "notes": dataset.notes,
        "warning": KIND_WARNINGS.get(dataset.kind),
        "private_terms": [comparison.term for comparison in private],
        "has_private": results.sample is not None,
    }


def private_report(results: Results) -> Report:
    """Only what the shared report leaves out."""
    private = [comparison for comparison in results.comparisons if comparison.is_private]
    return Report(
        kind=results.dataset.kind,
        effects=_effects(private),
        findings=[sentence for comparison in private for sentence in verdicts.summary_of(comparison)],
        body=[comparisons.comparison_section(results, comparison) for comparison in private]
        + time_course_sections(results, is_private=True),
        closing=[methods_section(results, with_private=True)],
    )


def findings(results: Results) -> list[str]:
    dataset = results.dataset
    trials = results.gaze.trials
    settings = dataset.settings
    size = (
        f"{counted(trials['participant'].nunique(), 'participant')} made {counted(len(dataset.fixations), 'fixation')} "
        f"on {counted(results.gaze.presentations['picture'].nunique(), 'picture')}. "
    )
    shared = results.shown_comparisons(with_private=False)
    sentences = [
        *(biases.bias_findings(results.biases) if results.biases else ()),
        *(memory.memory_findings(results.memory) if results.memory else ()),
        *(sentence for comparison in shared for sentence in verdicts.summary_of(comparison)),
        None
        if shared or results.task_tests
        else verdicts.ONLY_PRIVATE
        if _only_private(results)
        else verdicts.NOTHING_COMPARED,
        size * bool(len(trials)) + quality.exclusions_summary(dataset),
        f"Picture set: {describe_set(settings)}." if settings.filters or settings.picture_set != "all" else None,
        "Time window: {:g} to {:g} ms after onset.".format(*settings.window_ms) if settings.window_ms else None,
        looking.congruency_summary(results),
        ratings.ratings_summary(results),
    ]
    return [sentence for sentence in sentences if sentence]


def _only_private(results: Results) -> bool:
    settings = results.dataset.settings
    return bool(results.comparisons and (settings.compare or settings.covariates))


def _effects(compared: list[Comparison]) -> list[Chart]:
    return [effects_chart(comparison) for comparison in compared if comparison.effects]


def _tiles(results: Results) -> list[tuple[str, str]]:
    dataset = results.dataset
    people = results.quality
    rated = len(results.ratings.kept)
    answered = dataset.responses.loc[dataset.responses["excluded"] == "", "participant"]
    tiles = [
        (f"{len(np.union1d(dataset.analysed['participant'].unique(), answered.unique())):,}", "participants"),
        (f"{dataset.pictures.index.isin(dataset.presentations['picture'].unique()).sum():,}", "pictures"),
        (f"{len(dataset.fixations):,}" if len(dataset.fixations) else MISSING, "fixations"),
        (f"{rated:,}" if rated else MISSING, "ratings"),
        (number(results.gaze.pictures["iovc_mean"].mean(), 3), "mean IOVC"),
        (f"{number(people['calibration_error_deg'].mean(), 2)}°", "validation error"),
        (percent(people["loss"].mean()), "data loss"),
    ]
    return [tile for tile in tiles if not tile[0].startswith(MISSING)]
