"""Figures of a comparison: all its effects at a glance, and each measure's estimated means."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from analysis.report.content import Chart, Series
from analysis.report.sections.verdicts import f_clause, term_name
from analysis.report.wording import number, p_clause
from analysis.results.comparisons import Comparison, Effect
from analysis.statistics.estimates import Contrast, EstimatedMean, MixedTest, Trend

_MAX_CONTRASTS = 6


def effects_chart(comparison: Comparison) -> Chart:
    """A row for each measure, in SDs, so that measures with unlike units share one axis."""
    points = defaultdict(list)
    for place, effect in enumerate(comparison.effects):
        for name, *values in _standardised(effect.test):
            points[name].append((place, *values, effect.found))
    series = []
    for name, rows in list(points.items())[:_MAX_CONTRASTS]:
        x, y, low, high, found = np.array(rows, float).T
        spans_zero = (low * high <= 0) & (len(comparison.factors) == 1)
        series.append(Series("means", name, x, y, low, high, faint=(found == 0) | spans_zero))
    is_trend = any(effect.test.trends for effect in comparison.effects)
    label = "Change in SDs for one SD of the factor" if is_trend else "Difference in SDs of one observation"
    label += f" ({series[0].name})" if len(series) == 1 and series[0].name else ""
    what = "an interaction" if len(comparison.factors) > 1 else "a finding"
    caption = f"Estimates with 95% intervals. Full colour marks {what} that survives Holm's correction."
    if len(points) > _MAX_CONTRASTS:
        caption += f" These are the first {_MAX_CONTRASTS} of {len(points)} contrasts."
    names = [effect.measure.name for effect in comparison.effects]
    title = f"Effects of {term_name(comparison)}"
    return Chart(title, "", label, series, names, ("", 0), caption=caption, horizontal=True)


def _standardised(test: MixedTest) -> Iterator[tuple[str, float, float, float]]:
    estimates: list[tuple[str, float, Trend | Contrast]] = [
        (each.within, each.slope, each) for each in test.trends
    ] or [
        (f"{each.second} − {each.first}{', ' * bool(each.within)}{each.within}", each.difference, each)
        for each in test.contrasts
    ]
    for name, value, each in estimates:
        scale = each.standardised / value if value else np.nan
        yield name, each.standardised, each.low * scale, each.high * scale


def means_chart(comparison: Comparison, effect: Effect) -> Chart:
    """A continuous factor runs along the axis. Otherwise the first does, and the second has the colours."""
    test = effect.test
    is_number = [not isinstance(level, str) for level in test.means[0].at]
    along = is_number.index(True) if any(is_number) else 0
    lines: dict[str, list[EstimatedMean]] = defaultdict(list)
    for mean in test.means:
        other = mean.at[1 - along] if len(mean.at) > 1 else ""
        if not isinstance(other, str):
            other = f"{comparison.factors[1 - along].name} {number(other)}"
        lines[other or ("" if any(is_number) else str(mean.at[0]))].append(mean)
    classes = None if any(is_number) else list(dict.fromkeys(str(mean.at[along]) for mean in test.means))
    series = []
    for name, means in lines.items():
        x = [classes.index(str(mean.at[along])) if classes else mean.at[along] for mean in means]
        y, low, high = np.array([(mean.mean, mean.low, mean.high) for mean in means]).T
        series.append(Series("means" if classes else "band", name, np.array(x, float), y, low, high))
    parts = f_clause(test), p_clause(test.p), f"Holm {p_clause(effect.p_holm)}"
    tested = ", ".join(part.replace(" ", "\xa0") for part in parts)
    caption = f"Estimated means with 95% intervals. {'Interaction: ' * (len(is_number) > 1)}{tested}."
    label = comparison.factors[along].name
    title = f"{effect.measure.name} by {term_name(comparison)}"
    return Chart(title, label[:1].upper() + label[1:], effect.measure.label, series, classes, caption=caption)
