"""The ratings, after Lu et al. (2017): distributions, the valence-arousal plane, chosen options and agreement."""

import numpy as np
import pandas as pd

from analysis.report.content import Chart, ReportTable, Section, Series
from analysis.report.sections.shapes import class_points
from analysis.report.wording import number, with_interval
from analysis.results.descriptives import by_class
from analysis.results.measures import scale_range
from analysis.results.ratings import RatingResults
from analysis.results.results import Results
from tracker.session.questions import Question
from tracker.wording import counted

_BINS = 16


def ratings_summary(results: Results) -> str | None:
    if results.dataset.ratings.empty:
        return None
    kept = results.ratings.kept
    least = results.dataset.settings.min_raters
    raters = results.dataset.pictures["raters"].dropna()
    few = f" {counted(int((raters < least).sum()), 'picture')} had under {least} raters, and so no mean."
    rated = f" of {counted(len(raters), 'picture')}" * bool(len(raters))
    who = counted(kept["participant"].nunique(), "participant")
    return f"{who} gave {counted(len(kept), 'usable rating')}{rated}.{few if (raters < least).any() else ''}"


def ratings_section(results: Results) -> Section:
    section = Section("Ratings", [f"{ratings_summary(results)} An untouched scale counts as missing."])
    ratings = results.ratings
    pictures = results.dataset.pictures
    scales = results.dataset.scales
    if ratings.kept.empty:
        return section
    for name, question in scales.items():
        if len(means := pictures[f"{name}_mean"].dropna()):
            section.items.append(_distribution(name, question, means, "picture means", "Pictures"))
        elif len(single := ratings.kept[name].dropna()):
            section.items.append(_distribution(name, question, single, "single ratings", "Ratings"))
    if points := class_points(pictures, "valence_mean", "arousal_mean"):
        caption = "Each picture's mean ratings, coloured by its class."
        across, up = (_label(name, scales[name]) for name in ("valence", "arousal"))
        section.items.append(Chart("Valence and arousal", across, up, points, caption=caption))
    if "valence" in ratings.agreement:
        points = class_points(pictures, "norm_valence", "valence_mean")
        same = Series("line", "equal", np.array([1, 9]), np.array([1, 9]), colour="#555555")
        labels = "Valence in the norms (1 to 9)", "Valence rated here (1 to 9)"
        section.items.append(Chart("Ratings and norms", *labels, [*points, same], caption="A point for each picture."))
    if results.dataset.ticks and len(ratings.chosen):
        section.items.append(_chosen(ratings.chosen, results.dataset.ticks))
    section.items += [table for table in (_reliability(ratings), _agreement(ratings)) if len(table.rows)]
    return section


def _label(name: str, question: Question) -> str:
    return f"{name.capitalize()} ({scale_range(question)})"


def _distribution(name: str, question: Question, values: pd.Series, what: str, y_label: str) -> Chart:
    low = values.min() if question.low is None else min(question.low, values.min())
    high = values.max() if question.high is None else max(question.high, values.max())
    counts, edges = np.histogram(values, _BINS, (low, high))
    series = Series("bars", name, (edges[1:] + edges[:-1]) / 2, counts)
    caption = f"Mean {number(values.mean(), 2)}, SD {number(values.std(), 2)}."
    return Chart(f"{name.capitalize()}: {what}", _label(name, question), y_label, [series], caption=caption)


def _chosen(chosen: pd.DataFrame, options: list[str]) -> Chart:
    parts = by_class(chosen) | {"no class": chosen[chosen["valence_class"].isna()]}
    series = [
        Series("bars", name, np.arange(len(options)), part[options].sum().to_numpy(float))
        for name, part in parts.items()
        if len(part)
    ]
    return Chart("Options chosen", "Option", "Times chosen", series, options, caption="By the picture's valence class.")


def _reliability(ratings: RatingResults) -> ReportTable:
    rows = [
        {
            "Scale": scale,
            "Pictures": found.pictures,
            "Raters each": round(found.raters_each, 1),
            "One rater [95% CI]": with_interval(found.single, found.single_low, found.single_high, 2),
            "Mean of raters": number(found.mean, 2),
            "Krippendorff's α": number(found.alpha, 2),
            "Median latency (s)": number(ratings.latency_ms[scale] / 1000, 1),
        }
        for scale, found in ratings.reliability.items()
    ]
    caption = "One-way intraclass correlations, ICC(1,1) and ICC(1,k). Latency runs from the page's onset."
    return ReportTable("Inter-rater reliability", pd.DataFrame(rows), caption)


def _agreement(ratings: RatingResults) -> ReportTable:
    rows = [
        {
            "Scale": scale,
            "Pictures": match.pictures,
            "Pearson's r [95% CI]": with_interval(match.r, match.low, match.high, 2),
            "Mean difference": number(match.difference, 2),
            "Mean absolute difference": number(match.absolute_difference, 2),
        }
        for scale, match in ratings.agreement.items()
    ]
    caption = "Differences are this study's means less the norms, on 1-9."
    return ReportTable("Agreement with the norms", pd.DataFrame(rows), caption)
