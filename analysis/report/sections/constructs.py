"""The constructs and their correlations, as sections for the report and the workspace."""

import numpy as np
import pandas as pd

from analysis.pictures.sets import CONSTRUCTS
from analysis.report.content import PALETTE, Chart, ReportTable, Section, Series
from analysis.report.sections.shapes import class_points
from analysis.report.wording import listing, number, p_value, with_interval
from analysis.results.correlations import MIN_PICTURES, Scores
from analysis.statistics.anova import ALPHA
from tracker.wording import counted

TITLE = "Roundness, angularity and simplicity"
MEANINGS = {
    "roundness": "Roundness is how closely the best large outline follows a whole circle.",
    "angularity": "Angularity is how long and lean the best slanted outline is.",
    "simplicity": "Simplicity falls as the picture splits into more regions.",
}
EXTREMES = 5


def notes_on(scores: Scores) -> list[str]:
    notes = []
    if scores.unmeasured:
        lacking = counted(scores.unmeasured, "picture")
        notes.append(f"Left out: {lacking} that could not be read, or changed since measuring.")
    if scores.shapeless is not None:
        notes.append(f"Left out: {counted(scores.shapeless, 'picture')} with neither roundness nor angularity.")
    if scores.own:
        whose = "own" if scores.kind == "real" else scores.kind
        notes.append(f"{listing(scores.own).capitalize()}: means of this study's {whose} ratings.")
    if norms := [name for name in scores.correlations["rating"].unique() if name not in scores.own]:
        notes.append(f"{listing(norms).capitalize()}: the pictures' norms, mapped onto 1-9.")
    return notes


def _interval(row: pd.Series) -> str:
    return with_interval(row["estimate"], row["low"], row["high"], 2)


def _estimate(row: pd.Series) -> str:
    return f"r = {_interval(row)}" if row["themes"] == row["pictures"] else f"β = {_interval(row)} allowing for themes"


def findings(scores: Scores) -> list[str]:
    """The correlations that pass Holm's correction, in words."""
    if scores.correlations.empty:
        return [f"Correlations need norms or ratings for at least {MIN_PICTURES} pictures whose scores differ."]
    found = scores.correlations[scores.correlations["p_holm"] < ALPHA]
    return [
        f"{row['construct'].capitalize()} {'rises' if row['estimate'] > 0 else 'falls'} with {row['rating']}, "
        f"{_estimate(row)}."
        for _, row in found.iterrows()
    ] or ["No construct shows a correlation with any rating, after Holm's correction."]


def score_sections(scores: Scores) -> list[Section]:
    section = Section(TITLE, [" ".join([*MEANINGS.values(), "Each runs from 0 to 1, after Lu et al. (2017)."])])
    section.items += [" ".join(findings(scores)), *filter(None, [" ".join(notes_on(scores))])]
    if len(scores.correlations):
        section.items.append(_correlation_table(scores.correlations))
        section.items += [_scatter(scores.pictures, row) for _, row in scores.correlations.iterrows()]
    if len(scores.pictures):
        section.items += [_spread(scores.pictures), _extremes(scores.pictures)]
    return [section]


def _correlation_table(table: pd.DataFrame) -> ReportTable:
    by_theme = (table["themes"] < table["pictures"]).any()
    rows = [
        {
            "Construct": row["construct"].capitalize(),
            "Rating": row["rating"],
            "Pictures": row["pictures"],
            **({"Themes": row["themes"], "Pearson's r": number(row["r"], 2)} if by_theme else {}),
            "β [95% CI]" if by_theme else "Pearson's r [95% CI]": _interval(row),
            "p": p_value(row["p"]),
            "Holm p": p_value(row["p_holm"]),
            "Spearman's ρ": number(row["spearman"], 2),
        }
        for _, row in table.iterrows()
    ]
    caption = "Across pictures. Holm p allows for every row. What a picture shows may lie behind a correlation."
    if by_theme:
        caption += " Pictures of one theme are alike, so p and β, the slope in SDs, allow each theme its own level."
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
        f"{rating.capitalize()} (mean rating)",
        [*class_points(pictures, construct, rating), line],
        caption=f"{_estimate(row)}, {counted(row['pictures'], 'picture')}.",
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
