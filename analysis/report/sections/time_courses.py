"""Curves over time, with the stretches in which they differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.dataset.pupil_table import CURVE_STEP_MS
from analysis.report.content import Chart, ReportTable, Section, Series
from analysis.report.sections.verdicts import term_name
from analysis.report.wording import listing, number, p_clause, p_value
from analysis.results.results import Results
from analysis.results.time_courses import LOOKING, CurveTest, TimeCourse
from analysis.statistics.clusters import PERMUTATIONS, ClusterTest
from analysis.statistics.estimates import NoTest

_MAX_LINES = 8
_SPAN_COLOUR = "#1c2430"


def time_course_sections(results: Results, is_private: bool) -> list[Section]:
    courses = [course for course in results.time_courses if course.is_private == is_private]
    if not courses:
        return []
    text = "Each line is the mean of the participants' means, in a 95% band over participants."
    if _tests(courses):
        text += (
            " A bar under the lines marks a cluster that a permutation test found, after Holm's correction for the "
            "curves of one term. It shows that the curves differ, but its ends are no test of when. The test also "
            "allows for the choice of pictures, so bands may part where it finds nothing."
        )
    section = Section("Private time courses" if is_private else "Time courses", [text], is_private)
    section.items += [_chart(course) for course in courses]
    rows = [
        {
            "Curves": f"{test.line} against {test.reference}" if test.line else _title(course),
            "From (ms)": each.start_ms,
            "To (ms)": each.end_ms,
            "Sum of F": number(each.mass),
            "p": p_value(each.p),
            "Holm p": p_value(each.p_holm),
        }
        for course in courses
        for test in course.tests
        for each in test.stretches
    ]
    if rows:
        section.items.append(ReportTable("Clusters", pd.DataFrame(rows), "All of them, found or not.", is_detail=True))
    return [section]


def time_course_methods(results: Results, with_private: bool) -> list[str]:
    tests = _tests([course for course in results.time_courses if with_private or not course.is_private])
    units = dict.fromkeys(f"{unit}s" for test in tests for unit in test.counts)
    sentence = (
        f"Time courses, in steps of {CURVE_STEP_MS:g} ms, were compared by cluster-based permutation tests. "
        f"Neighbouring steps with p < 0.05 formed a cluster, whose summed F was set against the largest in each of "
        f"{PERMUTATIONS:,} random sign flips of {listing(units)}"
        f"{' in turn, and the largest p-value was kept' * (len(units) > 1)}. "
        "Holm's method adjusted for the curves of each comparison."
    )
    return [sentence] * bool(tests)


def _tests(courses: Sequence[TimeCourse]) -> list[ClusterTest]:
    return [test.result for course in courses for test in course.tests if isinstance(test.result, ClusterTest)]


def _title(course: TimeCourse) -> str:
    what = f"Looking at {course.area or 'each area'}" if course.measure is LOOKING else "Pupil"
    return f"{what} over time" + (f", by {term_name(course.by)}" if course.by else "")


def _chart(course: TimeCourse) -> Chart:
    series = [
        Series(
            "band", name, line.index.to_numpy(float), *(line[column].to_numpy() for column in ("mean", "low", "high"))
        )
        for name, line in list(course.lines.items())[:_MAX_LINES]
    ]
    colours = {each.name: each.colour_at(index) for index, each in enumerate(series)}
    drawn = np.concatenate([np.r_[each.y, each.low, each.high] for each in series])
    bottom = np.nanmin(drawn, initial=0)
    step = 0.04 * (np.nanmax(drawn, initial=0) - bottom)
    for place, test in enumerate([test for test in course.tests if test.found], 1):
        ends_ms = np.array([each[:2] for each in test.found]).ravel()
        level = np.full(len(ends_ms), bottom - place * step)
        series.append(Series("spans", "", ends_ms, level, colour=colours.get(test.line, _SPAN_COLOUR)))
    sentences = [
        "At the mean luminance." * course.is_levelled,
        f"These are the first {_MAX_LINES} of {len(course.lines)} lines." * (len(course.lines) > _MAX_LINES),
        *(_verdict(course, test) for test in course.tests),
    ]
    label = course.measure.label if course.measure is LOOKING else f"Change from baseline ({course.measure.unit})"
    return Chart(_title(course), "Time from onset (ms)", label, series, caption=" ".join(filter(None, sentences)))


def _verdict(course: TimeCourse, test: CurveTest) -> str:
    what = "an interaction" if course.by and len(course.by.factors) > 1 else "a difference"
    what += f" between {test.line} and {test.reference}" * bool(test.line)
    if isinstance(test.result, NoTest):
        return f"There is no test of {what}, because {test.result.reason}."
    if not test.found:
        return f"There is no evidence of {what}."
    spans = (
        f"from {each.start_ms:,.0f} to {each.end_ms:,.0f} ms (Holm {p_clause(each.p_holm)})" for each in test.found
    )
    return f"There is {what}, with {'clusters' if len(test.found) > 1 else 'a cluster'} {listing(spans)}."
