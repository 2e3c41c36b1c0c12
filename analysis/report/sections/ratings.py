"""The ratings, after Lu et al. (2017): distributions, the valence-arousal plane, emotions and agreement."""

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.ratings import by_rater, norms_agreement, reliability
from analysis.report.content import Chart, ReportTable, Section, Series
from analysis.report.sections.shapes import by_class, class_points
from analysis.report.wording import number, with_interval
from tracker.session.tables import EMOTIONS, SCALES
from tracker.wording import counted

_TOP = {"valence": 9, "arousal": 9, "dominance": 9, "liking": 7}


def ratings_summary(dataset: Dataset) -> str | None:
    kept = dataset.ratings[dataset.ratings["excluded"] == ""]
    least = dataset.settings.min_raters
    if dataset.ratings.empty:
        return None
    raters = dataset.pictures["raters"].dropna()
    few = f" {counted(int((raters < least).sum()), 'picture')} had under {least} raters, and so no mean."
    return (
        f"{counted(kept['participant'].nunique(), 'participant')} gave {counted(len(kept), 'usable rating')} of "
        f"{counted(len(raters), 'picture')}.{few if (raters < least).any() else ''}"
    )


def ratings_section(dataset: Dataset) -> Section:
    section = Section("Ratings", [f"{ratings_summary(dataset)} An untouched scale counts as missing."])
    wanted = [*SCALES, *EMOTIONS, *(f"{scale}_latency_ms" for scale in SCALES)]
    ratings = dataset.ratings.assign(**{name: np.nan for name in wanted if name not in dataset.ratings})
    kept = ratings[ratings["excluded"] == ""]
    answers = by_rater(ratings)
    pictures = dataset.pictures.assign(**{f"{s}_mean": np.nan for s in SCALES if s not in dataset.scales})
    if kept.empty:
        return section
    section.items += [_distribution(scale, kept[scale].dropna()) for scale in SCALES if kept[scale].count()]
    if points := class_points(pictures, "valence_mean", "arousal_mean"):
        caption = "Each picture's mean ratings, coloured by its class."
        labels = "Valence (1 to 9)", "Arousal (1 to 9)"
        section.items.append(Chart("Valence and arousal", *labels, points, y_range=(1, 9), caption=caption))
    if points := class_points(pictures, "norm_valence", "valence_mean"):
        same = Series("line", "equal", np.array([1, 9]), np.array([1, 9]), colour="#555555")
        labels = "Valence in the norms (1 to 9)", "Valence rated here (1 to 9)"
        section.items.append(Chart("Ratings and norms", *labels, [*points, same], caption="A point for each picture."))
    section.items += [_emotions(answers, pictures), *_agreement_tables(kept, answers, pictures)]
    return section


def _distribution(scale: str, values: pd.Series) -> Chart:
    steps = np.arange(1, _TOP[scale] + 1)
    counts = np.histogram(values, np.append(steps, _TOP[scale] + 1) - 0.5)[0]
    series = Series("bars", scale, steps - 1, counts)
    caption = f"Mean {number(values.mean(), 2)}, SD {number(values.std(), 2)}."
    label = f"{scale.capitalize()} (1 to {_TOP[scale]})"
    return Chart(f"{scale.capitalize()} ratings", label, "Ratings", [series], list(map(str, steps)), caption=caption)


def _emotions(answers: pd.DataFrame, pictures: pd.DataFrame) -> Chart:
    ticks = (answers[list(EMOTIONS)] > 0).groupby("picture").sum().join(pictures["valence_class"])
    parts = by_class(ticks) | {"no class": ticks[ticks["valence_class"].isna()]}
    series = [
        Series("bars", name, np.arange(len(EMOTIONS)), part[list(EMOTIONS)].sum().to_numpy(float))
        for name, part in parts.items()
        if len(part)
    ]
    return Chart(
        "Emotions", "Emotion", "Times ticked", series, list(EMOTIONS), caption="By the picture's valence class."
    )


def _agreement_tables(kept: pd.DataFrame, answers: pd.DataFrame, pictures: pd.DataFrame) -> list[ReportTable]:
    raters = [
        {
            "Scale": scale,
            "Pictures": found.pictures,
            "Raters each": round(found.raters_each, 1),
            "One rater [95% CI]": with_interval(found.single, found.single_low, found.single_high, 2),
            "Mean of raters": number(found.mean, 2),
            "Krippendorff's α": number(found.alpha, 2),
            "Median latency (s)": number(kept[f"{scale}_latency_ms"].dropna().astype(float).median() / 1000, 1),
        }
        for scale in SCALES
        if (found := reliability(answers[scale]))
    ]
    norms = [
        {
            "Scale": scale,
            "Pictures": match.pictures,
            "Pearson's r [95% CI]": with_interval(match.r, match.low, match.high, 2),
            "Mean difference": number(match.difference, 2),
            "Mean absolute difference": number(match.absolute_difference, 2),
        }
        for scale in SCALES[:3]
        if (match := norms_agreement(pictures[f"{scale}_mean"], pictures[f"norm_{scale}"]))
    ]
    tables = [
        ReportTable(
            "Inter-rater reliability",
            pd.DataFrame(raters),
            "One-way intraclass correlations, ICC(1,1) and ICC(1,k). Latency runs from the page's onset to the answer.",
        ),
        ReportTable(
            "Agreement with the norms",
            pd.DataFrame(norms),
            "Differences are this study's means less the norms, on 1-9.",
        ),
    ]
    return [table for table in tables if len(table.rows)]
