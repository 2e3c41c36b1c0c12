"""The pupil and looking at each area over time, by each term, with the stretches in which the curves differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.pupil_table import CURVE_STEP_MS
from analysis.results.biases import Biases
from analysis.results.comparisons import Comparison, factor_columns, light_columns, objection
from analysis.results.contests import in_company
from analysis.results.factors import KEYS
from analysis.results.gaze_measures import GazeMeasures
from analysis.results.looking_curves import Curves, looking_curves
from analysis.results.measures import Measure
from analysis.results.observations import tested_areas, with_units
from analysis.results.pupil_response import without_brightness
from analysis.statistics.anova import ALPHA, holm
from analysis.statistics.clusters import ClusterTest, compare_curves
from analysis.statistics.estimates import NoTest
from analysis.statistics.scores import over_people
from tracker.progress import Progress

LOOKING = Measure("looking_percent", "Looking", "% of fixation time", "share of fixation time in the area")


class Stretch(NamedTuple):
    start_ms: float
    end_ms: float
    mass: float
    p: float
    p_holm: float


@dataclass
class CurveTest:
    line: str  # The line that is set against `reference`. Both are empty for a test of all the lines.
    reference: str
    edges_ms: np.ndarray  # Of the steps that were tested.
    result: ClusterTest | NoTest
    stretches: list[Stretch] = field(default_factory=list)

    @property
    def found(self) -> list[Stretch]:
        return [stretch for stretch in self.stretches if stretch.p_holm < ALPHA]


@dataclass
class TimeCourse:
    measure: Measure
    area: str  # Empty for the pupil, and where each line is an area.
    by: Comparison | None
    lines: dict[str, pd.DataFrame]  # By time: the mean over participants, with its interval.
    tests: list[CurveTest]
    is_levelled: bool = False  # The lines are as they would be at the mean brightness.

    @property
    def is_private(self) -> bool:
        return self.by is not None and self.by.is_private


def time_courses(
    dataset: Dataset,
    gaze: GazeMeasures,
    area_trials: pd.DataFrame,
    biases: Biases | None,
    comparisons: Sequence[Comparison],
    progress: Progress,
) -> list[TimeCourse]:
    looking = looking_curves(dataset, area_trials[area_trials["area"].isin(tested_areas(area_trials))])
    areas = {str(name): looking.take(at) for name, at in looking.rows.groupby("area").indices.items()}
    courses = []
    if areas:
        lines = {name: _line(curves) for name, curves in areas.items()}
        courses.append(
            TimeCourse(LOOKING, "", None, lines, list(_contests(dataset, biases, looking)) if biases else [])
        )
        _adjust(courses)
    pupil, levelled = _pupil_curves(dataset, gaze)
    for done, comparison in enumerate(comparisons):
        progress("Testing time courses", done, len(comparisons))
        found = [_by_term(dataset, comparison, LOOKING, name, curves, curves.values) for name, curves in areas.items()]
        found.append(_by_term(dataset, comparison, gaze.pupil, "", pupil, levelled))
        family = [course for course in found if course]
        _adjust(family)
        courses += family
    if len(pupil.rows) and not any(course.measure == gaze.pupil and not course.is_private for course in courses):
        courses.append(TimeCourse(gaze.pupil, "", None, {"all": _line(pupil)}, []))
    return courses


def _pupil_curves(dataset: Dataset, gaze: GazeMeasures) -> tuple[Curves, np.ndarray]:
    """As measured, and as they would be at the mean brightness."""
    curves = dataset.pupil.loc[gaze.trials.index].dropna(how="all").dropna(axis=1, how="all")
    trials = gaze.trials.loc[curves.index]
    alone = dataset.presentations.drop_duplicates("trial_row", keep=False).set_index("trial_row")
    rows = trials[["participant", "session", "visit", "trial"]].join(alone[["picture", "presentation_row"]])
    rows["presentation_row"] = rows["presentation_row"].fillna(-1).astype(int)
    levelled = curves
    if gaze.brightness is not None and len(curves):
        rows = rows.join(gaze.brightness.covariates)
        levelled = without_brightness(curves, trials, gaze.brightness)
    rows = rows.reset_index(names="trial_row")
    return Curves(rows, curves.to_numpy(float), curves.columns.to_numpy(float)), levelled.to_numpy(float)


def _by_term(
    dataset: Dataset, comparison: Comparison, measure: Measure, area: str, curves: Curves, drawn: np.ndarray
) -> TimeCourse | None:
    """None where the term does not vary over these rows."""
    if curves.rows.empty or not comparison.factors:
        return None
    term = [factor.column for factor in comparison.factors]
    light = light_columns(comparison, curves.rows)
    rows = curves.rows[[*KEYS, *curves.rows.filter(regex=r"^brightness_\d$")]]
    rows = rows.assign(picture=rows["picture"].mask(rows["picture"] == ""))
    rows = rows.assign(**factor_columns(comparison, rows))
    known = np.flatnonzero(rows[term].notna().all(axis=1))
    curves = curves._replace(rows=rows).take(known)
    tested = curves.times_ms >= (dataset.settings.window_ms or (0,))[0]
    if curves.rows[term].nunique().min() < 2 or not tested.any():
        return None
    rows = with_units(dataset, curves.rows)
    shown = curves._replace(values=drawn[known]) if light else curves
    classes = [_classes(rows[factor.column], factor.name) for factor in comparison.factors]
    groups = pd.Series(np.arange(len(rows)), rows.index).groupby(classes, observed=True)
    lines = {", ".join(map(str, key)): _line(shown.take(at.to_numpy())) for key, at in groups}
    held = [factor.column for factor in comparison.covariates if rows[factor.column].notna().any()]
    reason = objection(comparison, "trials", rows, measure)
    arguments = rows, curves.values[:, tested], term, [*held, *light]
    result = NoTest(reason) if reason else dataset.memo.call(ClusterTest | NoTest, compare_curves, *arguments)
    return TimeCourse(
        measure,
        area,
        comparison,
        lines,
        [CurveTest("", "", _edges(measure, curves.times_ms[tested]), result)],
        bool(light),
    )


def _classes(values: pd.Series, name: str) -> pd.Series:
    """Numbers are tested as they are, but drawn as their lower and upper halves."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values
    middle = values.median()
    is_high = values > middle if middle < values.max() else values >= middle
    return pd.Series(pd.Categorical.from_codes(is_high.astype(int), [f"lower {name}", f"higher {name}"]), values.index)


def _contests(dataset: Dataset, biases: Biases, looking: Curves) -> Iterator[CurveTest]:
    """Each role against the reference, picture for picture, in the trials that showed both."""
    slots = in_company(dataset).groupby(["trial_row", "role", "area"]).size().rename("pictures").reset_index()
    slots = slots.merge(looking.rows[["trial_row", "area"]].reset_index(), on=["trial_row", "area"])
    shares = pd.DataFrame(looking.values[slots["index"]] / slots[["pictures"]].to_numpy())
    shares = shares.groupby([slots["trial_row"], slots["role"]]).mean()
    for (role, reference), rows in biases.contests.drop_duplicates(["trial_row", "role"]).groupby(
        ["role", "reference"]
    ):
        own, other = (
            shares.reindex(pd.MultiIndex.from_frame(rows[["trial_row", side]])) for side in ("role", "reference")
        )
        result = compare_curves(with_units(dataset, rows), own.to_numpy() - other.to_numpy(), [])
        yield CurveTest(str(role), str(reference), _edges(LOOKING, looking.times_ms), result)


def _edges(measure: Measure, times_ms: np.ndarray) -> np.ndarray:
    """Looking is summed over bins, but the pupil is sampled at moments, and nothing is known beyond the last."""
    edges_ms = np.append(times_ms - CURVE_STEP_MS / 2, times_ms[-1:] + CURVE_STEP_MS / 2)
    return edges_ms if measure is LOOKING else edges_ms.clip(times_ms[:1], times_ms[-1:])


def _line(curves: Curves) -> pd.DataFrame:
    people = pd.DataFrame(curves.values, columns=curves.times_ms).groupby(curves.rows["participant"].to_numpy()).mean()
    line = over_people(people).rename_axis("time_ms")
    return line[line["participants"] >= max(1, line["participants"].max() / 2)]


def _adjust(courses: list[TimeCourse]) -> None:
    """Holm's correction over the tests of one term. A test's other clusters share the factor of its best one."""
    tests = [(test, test.result) for course in courses for test in course.tests if isinstance(test.result, ClusterTest)]
    for (test, result), p_holm in zip(tests, holm([result.p for _, result in tests]), strict=True):
        for start, stop, mass, p in result.clusters:
            test.stretches.append(
                Stretch(test.edges_ms[start], test.edges_ms[stop], mass, p, min(1.0, p * p_holm / result.p))
            )


def course_tables(courses: Sequence[TimeCourse]) -> dict[str, pd.DataFrame]:
    lines = []
    clusters = []
    for course in courses:
        keys = {"factor": course.by.term if course.by else "", "measure": course.measure.column}
        for name, line in course.lines.items():
            is_area = course.measure is LOOKING and not course.area
            names = {"area": name, "level": ""} if is_area else {"area": course.area, "level": name}
            lines.append(line.reset_index().assign(**keys, **names))
        for test in course.tests:
            names = {"area": test.line or course.area, "reference": test.reference}
            clusters += [keys | names | each._asdict() | {"found": each.p_holm < ALPHA} for each in test.stretches]
    return {
        "time_courses": pd.concat(lines, ignore_index=True) if lines else pd.DataFrame(),
        "clusters": pd.DataFrame(clusters),
    }
