"""Computing a study's results. Nothing here writes a result, so a window can show them for any settings."""

from dataclasses import dataclass

import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.notes import KIND_WARNINGS
from analysis.dataset.picture_table import describe_set
from analysis.exports.tables_columns import documented
from analysis.gaze import congruency
from analysis.gaze.areas import area_measures
from analysis.gaze.centre_bias import scaled_fixations
from analysis.report.content import Section
from analysis.report.sections import looking, movements, pupil, quality, ratings
from analysis.report.sections.methods import methods_section
from analysis.results.effects import Effect, compared_groups, effect_tables, group_effects, valence_effects
from analysis.results.measures import (
    DURATION,
    FIXATIONS,
    IOVC,
    LENGTH,
    LENGTH_PX,
    PUPIL,
    SLOPE,
    Measures,
    measure_study,
    pooled_mean,
)
from tracker.progress import Progress, no_progress
from tracker.wording import counted


@dataclass
class Results:
    dataset: Dataset
    sections: list[Section]  # The first is the summary, and the last is the methods.
    tables: dict[str, pd.DataFrame]  # Each is written as NAME.csv.
    findings: list[str]


def compute_results(dataset: Dataset, progress: Progress = no_progress) -> Results:
    measures = measure_study(dataset, progress)
    by_count = congruency.by_observer_count(dataset, progress)
    groups = compared_groups(dataset)
    scores = congruency.by_group(dataset, groups, progress) if groups else pd.DataFrame()
    by_group = group_effects(dataset, measures, scores["all"]) if groups else []
    progress("Testing", 0, 1)
    by_valence = valence_effects(measures)
    participants = quality.participant_quality(dataset)
    excluded = quality.exclusion_counts(dataset)
    scaled = scaled_fixations(dataset)
    fits = looking.centre_bias_table(scaled)
    curves = pupil.pupil_curves(dataset, measures)
    area_trials, areas = area_measures(dataset)

    findings = _findings(dataset, measures, by_valence, by_group)
    warning = [KIND_WARNINGS[dataset.kind]] if dataset.kind in KIND_WARNINGS else []
    sections = [Section("Summary", [*warning, *findings, *dataset.notes])]
    if len(dataset.fixations):
        sections += [
            movements.movements_section(dataset, measures),
            movements.valence_section(dataset, measures, by_valence),
            looking.congruency_section(measures, by_count),
            looking.centre_bias_section(dataset, scaled, fits),
            pupil.pupil_section(measures, curves, by_valence),
        ]
        if dataset.settings.group_by:
            sections.append(movements.groups_section(dataset, by_group, scores, scaled))
    if len(areas):
        sections.append(looking.areas_section(areas))
    if len(dataset.ratings):
        sections.append(ratings.ratings_section(dataset))
    sections += [
        quality.quality_section(dataset, participants),
        quality.exclusions_section(dataset, excluded),
        methods_section(dataset, participants, any(effect.measure is PUPIL for effect in by_valence)),
    ]

    for measure in (DURATION, FIXATIONS, LENGTH, LENGTH_PX, SLOPE, IOVC, PUPIL):
        participants[measure.column] = pooled_mean(measures.trials, measure, ["participant"])
    trials = dataset.trials.join(measures.trials.drop(columns=[*dataset.trials.columns, "valence_class"]))
    tables = {
        "fixations": dataset.fixations,
        "saccades": dataset.saccades,
        "trials": trials.assign(valence_class=trials["picture"].map(dataset.pictures["valence_class"])),
        "pictures": measures.pictures.reset_index(),
        "participants": participants.reset_index(),
        "sessions": dataset.sessions,
        "ratings": dataset.ratings,
        "exclusions": excluded,
        **effect_tables([*by_valence, *by_group]),
        "centre_bias": fits,
        "pupil": curves,
        "areas": areas,
        "area_trials": area_trials,
    }
    return Results(dataset, sections, documented(tables, dataset.simulated), findings)


def _findings(dataset: Dataset, measures: Measures, by_valence: list[Effect], by_group: list[Effect]) -> list[str]:
    trials = measures.trials
    settings = dataset.settings
    size = (
        f"{counted(trials['participant'].nunique(), 'participant')} made {counted(len(dataset.fixations), 'fixation')} "
        f"on {counted(trials['picture'].nunique(), 'picture')}. "
    )
    findings = [
        size * bool(len(trials)) + quality.exclusions_summary(dataset),
        f"Picture set: {describe_set(settings)}." if settings.filters or settings.picture_set != "all" else None,
        "Time window: {:g} to {:g} ms after onset.".format(*settings.window_ms) if settings.window_ms else None,
        looking.congruency_summary(measures),
        *movements.verdicts(by_valence, "valence class"),
        *movements.verdicts([effect for effect in by_group if effect.found], movements.group_factor(dataset)),
        ratings.ratings_summary(dataset),
    ]
    return [finding for finding in findings if finding]
