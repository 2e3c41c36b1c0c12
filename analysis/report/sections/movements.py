"""Fixations and saccades: their distributions, and the first paper's own tests of them."""

import numpy as np
import pandas as pd

from analysis.report.content import Chart, ReportTable, Section, Series
from analysis.report.sections.shapes import class_boxes
from analysis.report.wording import number, p_clause, p_value, percent, with_interval
from analysis.results import measures
from analysis.results.anovas import ALL, PaperAnova
from analysis.results.descriptives import by_class
from analysis.results.results import Results


def movements_section(results: Results) -> Section:
    fixations = results.dataset.fixations
    trials = results.gaze.trials
    saccades = results.dataset.saccades[results.dataset.saccades["on_picture"]]
    sentences = [
        f"{trials['fixations_on_picture'].sum():,} fixations fell on the pictures and "
        f"{trials['fixations_off_picture'].sum():,} off them, where they are counted apart.",
        f"Another {fixations['early'].sum():,} began before the picture appeared, and are in no map or mean."
        * bool(fixations["early"].any()),
        "Where only fixations are known, a saccade is the step from one fixation to the next."
        * (not trials["has_gaze"].all()),
    ]
    section = Section("Fixations and saccades", [" ".join(filter(None, sentences))])
    sample_ms = 1000 / trials["rate_hz"].where(trials["rate_hz"] > 0).fillna(1000).median()
    length = results.gaze.length
    for measure, values in (
        (measures.DURATION, fixations["duration_ms"][fixations["timed"]]),
        (length, saccades[length.column.removeprefix("saccade_")]),
        (measures.SLOPE, saccades["slope_deg"]),
    ):
        if values.count() > 1:
            section.items.append(_histogram(measure, values.dropna().to_numpy(), sample_ms))
    return section


def _histogram(measure: measures.Measure, values: np.ndarray, sample_ms: float) -> Chart:
    if measure is measures.SLOPE:
        edges = np.linspace(0, 180, 31)
        caption = "0 and 180 are level, and 90 is upright. Tests use the tilt, which folds this onto 0 to 90."
    else:
        top = max(np.quantile(values, 0.995), 1e-6)
        # Durations come in whole samples, so bins of any other width would show stripes.
        grain = sample_ms if measure is measures.DURATION else top / 3000
        width = grain * np.ceil(top / 30 / grain)
        edges = np.arange(0, top + 2 * width, width) - grain / 2
        caption = f"Median {number(np.median(values))}, mean {number(values.mean())}, SD {number(values.std(ddof=1))}."
    share = 100 * np.histogram(values, edges)[0] / len(values)
    series = Series("bars", measure.name, (edges[1:] + edges[:-1]) / 2, share)
    return Chart(f"{measure.name}: distribution", measure.label, "Share (%)", [series], caption=caption)


def paper_sections(results: Results) -> list[Section]:
    anovas = results.anovas
    if not anovas:
        return []
    pictures = results.gaze.pictures
    lead = (
        "These are the tests of Tavakoli, Laaksonen and Rahtu (2017), for comparison with that paper: one-way ANOVA "
        "on the pictures' means, with Tukey-Kramer pairs. They take no account of who saw what, or of themes, so "
        "Foveal draws no verdict from them. Slope is the paper's plain mean from 0 to 180°, which cannot tell level "
        "saccades from upright ones."
    )
    section = Section("Tavakoli et al.'s ANOVAs", [lead])
    for picture_set, measure, test in anovas:
        if picture_set == ALL:
            parts = f"F({test.df_effect:g}, {test.df_error:g}) = {number(test.f, 2)}", p_clause(test.p)
            caption = "A point for each picture. {}, {}.".format(*(part.replace(" ", "\xa0") for part in parts))
            section.items.append(class_boxes(pictures, measure.column, measure.name, measure.label, caption))
    section.items += [_class_sizes(pictures), _tests(anovas), _pairs(anovas)]
    return [section]


def _class_sizes(pictures: pd.DataFrame) -> ReportTable:
    seen = pictures[pictures["observers"] > 0]
    parts = by_class(seen)
    total = sum(part["fixations_on_picture"].sum() for part in parts.values())
    rows = [
        {
            "Class": name,
            "Pictures": len(part),
            "Valence, mean (SD)": f"{number(part['valence'].mean(), 2)} ({number(part['valence'].std(), 2)})",
            "Fixations": int(part["fixations_on_picture"].sum()),
            "Share of fixations": percent(part["fixations_on_picture"].sum() / total if total else np.nan),
        }
        for name, part in parts.items()
    ]
    unclassed = seen["valence_class"].isna().sum()
    caption = "On 1-9, under 4 is unpleasant and over 6 is pleasant."
    caption += f" {unclassed} pictures have no class." * bool(unclassed)
    return ReportTable("Classes", pd.DataFrame(rows), caption)


def _tests(anovas: list[PaperAnova]) -> ReportTable:
    rows = [
        {
            "Pictures": picture_set,
            "Measure": measure.name,
            "F": number(test.f, 2),
            "df": f"{test.df_effect:g}, {test.df_error:g}",
            "p": p_value(test.p),
            "η² [95% CI]": with_interval(test.eta_squared, test.eta_squared_low, test.eta_squared_high, 3),
        }
        for picture_set, measure, test in anovas
    ]
    caption = "Gender-agreed pictures are those that men's and women's norms put in the same class."
    return ReportTable("One-way ANOVA", pd.DataFrame(rows), caption * any(each.picture_set != ALL for each in anovas))


def _pairs(anovas: list[PaperAnova]) -> ReportTable:
    rows = [
        {
            "Pictures": picture_set,
            "Measure": measure.label,
            "Comparison": f"{pair.second} − {pair.first}",
            "Difference [95% CI]": with_interval(pair.difference, pair.low, pair.high),
            "Hedges' g": number(pair.hedges_g, 2),
            "p": p_value(pair.p),
        }
        for picture_set, measure, test in anovas
        for pair in test.pairs
    ]
    caption = "Intervals and p-values allow for all the pairs of one measure."
    return ReportTable("Tukey-Kramer comparisons", pd.DataFrame(rows), caption, is_detail=True)
