"""The constructs and their correlations, as sections for the report and the workspace."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.dataset.dataset import load_pictures
from analysis.pictures.extraction.extract import cached_features
from analysis.pictures.extraction.settings import load_feature_settings
from analysis.pictures.sets import CONSTRUCTS, shapeless
from analysis.report.content import PALETTE, Chart, ReportTable, Section, Series
from analysis.report.sections.shapes import class_points
from analysis.report.wording import listing, number, p_value, with_interval
from analysis.results.correlations import MIN_PICTURES, RATINGS, correlations
from analysis.statistics.anova import ALPHA
from tracker.study.folder import Study
from tracker.wording import counted

TITLE = "Roundness, angularity and simplicity"
MEANINGS = {
    "roundness": "Roundness is how closely the best large outline follows a whole circle.",
    "angularity": "Angularity is how long and lean the best slanted outline is.",
    "simplicity": "Simplicity falls as the picture splits into more regions.",
}
EXTREMES = 5


@dataclass
class Scores:
    """`pictures` has the constructs and the ratings. `kind` is that of any sessions behind the ratings."""

    pictures: pd.DataFrame
    correlations: pd.DataFrame
    notes: list[str]
    kind: str


def load_scores(study: Study, pictures: pd.DataFrame | None = None) -> Scores | None:
    """From what has been measured for the pictures as they now are, so never stale. None if nothing has been."""
    measured = cached_features(study, "constructs")
    if measured is None:
        return None
    pictures = load_pictures(study) if pictures is None else pictures
    joined = pictures.reindex(columns=[*RATINGS, "valence_class"]).join(measured[list(CONSTRUCTS)], how="inner")
    notes = []
    if lacking := len(pictures) - len(joined):
        notes.append(f"Left out: {counted(lacking, 'picture')} that could not be read, or changed since measuring.")
    if load_feature_settings(study).drop_shapeless:
        notes.append(f"Left out: {counted(shapeless(joined).sum(), 'picture')} with neither roundness nor angularity.")
        joined = joined[~shapeless(joined)]
    table = correlations(joined)
    own = [name for name in table["rating"].unique() if pictures[name].equals(pictures.get(f"{name}_mean"))]
    kind = pictures.attrs.get("kind", "real") if own else "real"
    if own:
        notes.append(f"{listing(own).capitalize()}: means of this study's {'own' if kind == 'real' else kind} ratings.")
    if norms := [name for name in table["rating"].unique() if name not in own]:
        notes.append(f"{listing(norms).capitalize()}: the pictures' norms, mapped onto 1-9.")
    return Scores(joined, table, notes, kind)


def findings(scores: Scores) -> list[str]:
    """The correlations that pass Holm's correction, in words."""
    if scores.correlations.empty:
        return [f"Correlations need norms or ratings for at least {MIN_PICTURES} pictures whose scores differ."]
    found = scores.correlations[scores.correlations["p_holm"] < ALPHA]
    return [
        f"{row['construct'].capitalize()} {'rises' if row['r'] > 0 else 'falls'} with {row['rating']}, "
        f"r = {with_interval(row['r'], row['low'], row['high'], 2)}."
        for _, row in found.iterrows()
    ] or ["No construct shows a correlation with any rating, after Holm's correction."]


def report_sections(study: Study, pictures: pd.DataFrame | None = None) -> list[Section]:
    scores = load_scores(study, pictures)
    return [] if scores is None else score_sections(scores)


def score_sections(scores: Scores) -> list[Section]:
    section = Section(TITLE, [" ".join([*MEANINGS.values(), "Each runs from 0 to 1, after Lu et al. (2017)."])])
    section.items += [" ".join(findings(scores)), *filter(None, [" ".join(scores.notes)])]
    if len(scores.correlations):
        section.items.append(_correlation_table(scores.correlations))
        section.items += [_scatter(scores.pictures, row) for _, row in scores.correlations.iterrows()]
    if len(scores.pictures):
        section.items += [_spread(scores.pictures), _extremes(scores.pictures)]
    return [section]


def _correlation_table(table: pd.DataFrame) -> ReportTable:
    rows = [
        {
            "Construct": row["construct"].capitalize(),
            "Rating": row["rating"],
            "Pictures": row["pictures"],
            "Pearson's r [95% CI]": with_interval(row["r"], row["low"], row["high"], 2),
            "p": p_value(row["p"]),
            "Holm p": p_value(row["p_holm"]),
            "Spearman's ρ": number(row["spearman"], 2),
        }
        for _, row in table.iterrows()
    ]
    caption = "Across pictures. Holm p allows for every row. What a picture shows may lie behind a correlation."
    return ReportTable("Correlations with ratings", pd.DataFrame(rows), caption)


def _scatter(pictures: pd.DataFrame, row: pd.Series) -> Chart:
    construct = row["construct"]
    rating = row["rating"]
    x, y = pictures[[construct, rating]].dropna().to_numpy(float).T
    ends = np.array([x.min(), x.max()])
    line = Series("line", "least squares", ends, np.polyval(np.polyfit(x, y, 1), ends), colour=PALETTE[2])
    return Chart(
        f"{construct.capitalize()} and {rating}",
        f"{construct.capitalize()} (0-1)",
        f"{rating.capitalize()} ({'1-7' if rating == 'liking' else '1-9'})",
        [*class_points(pictures, construct, rating), line],
        caption=f"r = {with_interval(row['r'], row['low'], row['high'], 2)}, {counted(row['pictures'], 'picture')}.",
    )


def _spread(pictures: pd.DataFrame) -> Chart:
    series = [
        Series("box", name, np.full(len(pictures), place), pictures[name].to_numpy(), pictures=list(pictures.index))
        for place, name in enumerate(CONSTRUCTS)
    ]
    return Chart("Spread of the scores", "Construct", "Score (0-1)", series, list(CONSTRUCTS), y_range=(0, 1))


def _extremes(pictures: pd.DataFrame) -> ReportTable:
    count = min(EXTREMES, max(1, len(pictures) // 2))
    rows = [
        {"Construct": name.capitalize(), "End": end, "picture": picture, "Score": number(score, 2)}
        for name in CONSTRUCTS
        for end, part in (("highest", pictures[name].nlargest(count)), ("lowest", pictures[name].nsmallest(count)))
        for picture, score in part.items()
    ]
    return ReportTable("Highest and lowest scores", pd.DataFrame(rows))
