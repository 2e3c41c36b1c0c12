"""All of a study's numbers. Nothing here writes a result, so a window can show them for any settings."""

from dataclasses import dataclass, field

import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.gaze import congruency
from analysis.gaze.areas import area_measures, pooled_areas
from analysis.results import measures
from analysis.results.anovas import PaperAnova, anova_tables, paper_anovas, pupil_drivers
from analysis.results.biases import Biases, attention_biases, bias_tables
from analysis.results.columns import documented
from analysis.results.comparison_tables import comparison_tables
from analysis.results.comparisons import Comparison, compare_study, run_comparison
from analysis.results.descriptives import CentreBias, centre_bias
from analysis.results.factors import find_factor, has_lone_pictures
from analysis.results.gaze_measures import GazeMeasures, measure_gaze, pooled_mean, valence_classes
from analysis.results.memory import Memory, recognition_memory
from analysis.results.observations import Observations, answer_observations, gaze_observations
from analysis.results.procedure import Procedure, Sample, procedures, sample_of
from analysis.results.pupil_response import pupil_curves
from analysis.results.quality import exclusion_counts, participant_quality
from analysis.results.questionnaires import questionnaire_scores
from analysis.results.ratings import RatingResults, rating_results
from analysis.results.time_courses import TimeCourse, course_tables, time_courses
from analysis.statistics import anova
from tracker.progress import Progress, no_progress


@dataclass
class Results:
    dataset: Dataset
    gaze: GazeMeasures
    comparisons: list[Comparison]  # Private ones among them.
    biases: Biases | None
    memory: Memory | None
    time_courses: list[TimeCourse]  # Likewise.
    anovas: list[PaperAnova]
    iovc_by_count: pd.DataFrame
    centre_bias: CentreBias | None
    pupil_curves: pd.DataFrame
    pupil_by_arousal: Comparison | None
    pupil_drivers: dict[str, anova.Anova]
    area_trials: pd.DataFrame
    areas: pd.DataFrame  # A row for each picture and area.
    pooled_areas: pd.DataFrame
    ratings: RatingResults
    questionnaires: pd.DataFrame
    quality: pd.DataFrame
    exclusions: pd.DataFrame
    procedures: list[Procedure]
    sample: Sample | None  # Private.
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # Each is written as NAME.csv. None is private.

    @property
    def task_tests(self) -> list[Comparison]:
        """Those that a task brings with it, whatever is compared."""
        return [found.tests for found in (self.biases, self.memory) if found]

    def shown_comparisons(self, with_private: bool) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if with_private or not comparison.is_private]


def compute_results(dataset: Dataset, progress: Progress = no_progress) -> Results:
    gaze = measure_gaze(dataset, progress)
    area_trials, areas = area_measures(dataset)
    observations = [*gaze_observations(dataset, gaze, area_trials), *answer_observations(dataset)]
    biases = attention_biases(dataset)
    comparisons = compare_study(dataset, observations + (biases.observations if biases else []), progress)
    results = Results(
        dataset=dataset,
        gaze=gaze,
        comparisons=comparisons,
        biases=biases,
        memory=recognition_memory(dataset),
        time_courses=time_courses(dataset, gaze, area_trials, biases, comparisons, progress),
        anovas=paper_anovas(gaze) if has_lone_pictures(dataset) else [],
        iovc_by_count=congruency.by_observer_count(dataset, progress),
        centre_bias=centre_bias(dataset),
        pupil_curves=pupil_curves(dataset, gaze.trials, gaze.brightness),
        pupil_by_arousal=_pupil_by_arousal(dataset, gaze, observations[0]),
        pupil_drivers=pupil_drivers(gaze),
        area_trials=area_trials,
        areas=areas,
        pooled_areas=pooled_areas(area_trials),
        ratings=rating_results(dataset),
        questionnaires=questionnaire_scores(dataset),
        quality=participant_quality(dataset),
        exclusions=exclusion_counts(dataset),
        procedures=procedures(dataset),
        sample=sample_of(dataset),
    )
    results.tables = result_tables(results)
    return results


def _pupil_by_arousal(dataset: Dataset, gaze: GazeMeasures, trials: Observations) -> Comparison | None:
    if gaze.brightness is None or "arousal" not in dataset.factors:
        return None
    comparison = Comparison("arousal, for the pupil alone", [find_factor(dataset, "arousal trend")])
    run_comparison(dataset, comparison, [trials._replace(measures=[gaze.pupil])], no_progress)
    return comparison if comparison.effects else None


def result_tables(results: Results, with_private: bool = False) -> dict[str, pd.DataFrame]:
    dataset = results.dataset
    gaze = results.gaze
    unit = gaze.pupil.column.rpartition("_")[2]
    means = {each.column: pooled_mean(gaze.trials, each, ["participant"]) for each in measures.OF_TRIALS}
    measured = gaze.trials[gaze.trials.columns.difference(dataset.trials.columns)]
    trials = dataset.trials.join(measured.rename(columns={"pupil_adjusted": f"pupil_adjusted_{unit}"}))
    people = results.quality.assign(**means).join(results.questionnaires)
    groups = dataset.assigned.rename(columns=lambda name: f"{name}_group" if name in people else name)
    tables = {
        "fixations": dataset.fixations,
        "saccades": dataset.saccades,
        "trials": trials.assign(valence_class=valence_classes(dataset, trials)),
        "presentations": dataset.presentations.assign(valence_class=valence_classes(dataset, dataset.presentations)),
        "responses": dataset.responses,
        "pictures": gaze.pictures.reset_index(),
        "participants": people.join(groups).reset_index(),
        "sessions": dataset.sessions,
        "ratings": dataset.ratings,
        "exclusions": results.exclusions,
        **comparison_tables([*results.task_tests, *results.shown_comparisons(with_private)]),
        **course_tables([course for course in results.time_courses if with_private or not course.is_private]),
        **bias_tables(results.biases),
        "recognition": results.memory.people if results.memory else pd.DataFrame(),
        **anova_tables(results.anovas),
        "centre_bias": results.centre_bias.fits if results.centre_bias else pd.DataFrame(),
        "pupil": results.pupil_curves.rename(columns={name: f"{name}_{unit}" for name in ("change", "adjusted")}),
        "areas": results.areas,
        "pooled_areas": results.pooled_areas,
        "area_trials": results.area_trials,
    }
    return documented(tables, dataset)
