"""Charts and tables that several sections share."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from analysis.report.content import Chart, ReportTable, Series
from analysis.report.wording import decimals_for, number, p_value, with_interval
from analysis.results.effects import Effect
from analysis.statistics.anova import ALPHA, Comparison
from tracker.study.manifest import VALENCE_CLASSES


def by_class(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each valence class that has any, from unpleasant to pleasant."""
    parts: dict[str, pd.DataFrame] = {name: rows[rows["valence_class"] == name] for name in VALENCE_CLASSES}
    return {name: part for name, part in parts.items() if len(part)}


def class_boxes(pictures: pd.DataFrame, column: str, title: str, y_label: str, caption: str = "") -> Chart:
    """A box for each valence class, of one value a picture. One box for all, if there are no classes."""
    known = pictures.dropna(subset=column)
    parts = by_class(known) or {"all pictures": known}
    series = [
        Series("box", name, np.full(len(part), place), part[column].to_numpy(float), pictures=list(part.index))
        for place, (name, part) in enumerate(parts.items())
    ]
    return Chart(title, "Valence class" if by_class(known) else "", y_label, series, list(parts), caption=caption)


def class_points(pictures: pd.DataFrame, x: str, y: str) -> list[Series]:
    """A point for each picture, coloured by its class."""
    known = pictures.dropna(subset=[x, y])
    parts = by_class(known) | {"no class": known[known["valence_class"].isna()]}
    return [
        Series("points", name, part[x].to_numpy(float), part[y].to_numpy(float), pictures=list(part.index))
        for name, part in parts.items()
        if len(part)
    ]


def mean_line(name: str, rows: pd.DataFrame) -> Series:
    """The mean of each column, whose labels are the x values, in a 95% band over the rows."""
    rows = rows.dropna(axis=1, how="all").astype(float)
    mean = rows.mean().to_numpy()
    half = (rows.sem() * stdtrit(rows.count() - 1, 1 - ALPHA / 2)).fillna(0).to_numpy()
    return Series("line", name, rows.columns.to_numpy(float), mean, mean - half, mean + half)


def tests_table(effects: list[Effect], caption: str) -> ReportTable:
    rows = [
        {
            "Measure": effect.measure.name,
            "Across": unit,
            "F": number(test.f, 2),
            "df": _degrees_of_freedom(test),
            "p": p_value(test.p),
            "η² [95% CI]": with_interval(test.eta_squared, test.eta_squared_low, test.eta_squared_high, 3),
            "Holm p": p_value(effect.p_holm) if place == 0 else "",
            "Verdict": ("differs" if effect.found else "no evidence") if place == 0 else "",
        }
        for effect in effects
        for place, (unit, test) in enumerate(effect.tests.items())
    ]
    return ReportTable("Analysis of variance", pd.DataFrame(rows), caption)


def _degrees_of_freedom(test: Comparison) -> str:
    return ", ".join(f"{round(df, 1):g}" for df in (test.df_effect, test.df_error))


def means_table(effects: list[Effect], unit: str, caption: str) -> ReportTable:
    rows = []
    for effect in effects:
        means = effect.tests[unit].means
        decimals = decimals_for(min(mean.high - mean.low for mean in means))
        cells = {f"{mean.level} [95% CI]": with_interval(mean.mean, mean.low, mean.high, decimals) for mean in means}
        rows.append({"Measure": effect.measure.label} | cells)
    return ReportTable("Means", pd.DataFrame(rows).fillna(""), caption)


def pairs_table(effects: list[Effect], unit: str) -> ReportTable:
    rows = [
        {
            "Measure": effect.measure.label,
            "Comparison": f"{pair.second} − {pair.first}",
            "Difference [95% CI]": with_interval(pair.difference, pair.low, pair.high),
            "Hedges' g": number(pair.hedges_g, 2),
            "p": p_value(pair.p),
        }
        for effect in effects
        for pair in effect.tests[unit].pairs
    ]
    caption = f"Across {unit}. Intervals and p-values allow for all the pairs of one measure."
    return ReportTable("Tukey-Kramer comparisons", pd.DataFrame(rows), caption)
