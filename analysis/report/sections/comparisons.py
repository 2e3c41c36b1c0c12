"""A section for each term that results are compared by."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.report.content import Heatmap, ReportTable, Section
from analysis.report.sections.effect_charts import means_chart
from analysis.report.sections.looking import map_figure
from analysis.report.sections.verdicts import f_clause, term_name, untested, verdicts
from analysis.report.wording import decimals_for, listing, number, p_value, with_interval
from analysis.results.comparisons import Comparison, Effect
from analysis.results.groups import Groups
from analysis.results.results import Results

_MAX_CHARTS = 12
_SCALES = {"linear": "as measured", "log": "logarithm", "sqrt": "square root", "logit": "log odds"}


def section_title(comparison: Comparison) -> str:
    return f"By {term_name(comparison)}"


def comparison_section(results: Results, comparison: Comparison) -> Section:
    section = Section(section_title(comparison), is_private=comparison.is_private)
    effects = comparison.effects
    groups = comparison.groups
    if groups:
        sizes = listing(f"{name} ({size} participants)" for name, size in groups.sizes.items())
        section.items.append(f"The groups are {sizes}.")
    held = listing(factor.name for factor in comparison.covariates)
    left_out = listing(sorted({name for effect in effects for name in effect.test.left_out}))
    paragraphs = [
        " ".join(verdicts(comparison, in_brief=True)),
        f"The models hold {held} constant." * bool(held and effects),
        f"Some models leave out {left_out}, which had too few participants, pictures or themes." * bool(left_out),
        " ".join(untested(comparison)),
    ]
    section.items += filter(None, paragraphs)
    drawn = sorted(effects, key=lambda effect: not effect.found)[:_MAX_CHARTS]
    section.items += [means_chart(comparison, effect) for effect in drawn]
    if groups:
        section.items += _group_maps(results, groups)
    tables = [_tests(effects), _main_effects(effects), _means(effects), _contrasts(effects), _trends(effects)]
    tables += [_agreement(groups)] if groups else []
    section.items += [table for table in (*tables, _models(effects)) if len(table.rows)]
    return section


def _tests(effects: list[Effect]) -> ReportTable:
    rows = [
        {
            "Measure": effect.measure.name,
            "Test": f_clause(effect.test),
            "p": p_value(effect.test.p),
            "Holm p": p_value(effect.p_holm),
            "Verdict": "found" if effect.found else "no evidence",
        }
        for effect in effects
    ]
    caption = f"Holm p allows for all {len(effects)} measures, and gives the verdict." * (len(effects) > 1)
    return ReportTable("Tests", pd.DataFrame(rows), caption)


def _main_effects(effects: list[Effect]) -> ReportTable:
    rows = [
        {"Measure": effect.measure.name, "Factor": name.replace("_", " "), "Test": f_clause(test), "p": p_value(test.p)}
        for effect in effects
        for name, test in list(effect.test.effects.items())[:-1]
    ]
    caption = "Each factor averaged over the other, with no correction. The verdict is on their interaction."
    return ReportTable("Main effects", pd.DataFrame(rows), caption, is_detail=True)


def _means(effects: list[Effect]) -> ReportTable:
    rows = []
    for effect in (effect for effect in effects if not effect.test.trends):
        means = effect.test.means
        decimals = decimals_for(min(mean.high - mean.low for mean in means))
        cells = {
            ", ".join(map(str, each.at)): with_interval(each.mean, each.low, each.high, decimals) for each in means
        }
        rows.append({"Measure": effect.measure.label} | cells)
    caption = (
        "With 95% intervals, for a typical participant, picture and theme. A measure that was modelled on another "
        "scale is turned back into its own units, and is then nearer its median than its plain mean."
    )
    return ReportTable("Estimated means", pd.DataFrame(rows).fillna(""), caption)


def _contrasts(effects: list[Effect]) -> ReportTable:
    rows = [
        {"Measure": effect.measure.label}
        | ({"Within": pair.within} if pair.within else {})
        | {
            "Comparison": f"{pair.second} − {pair.first}",
            "Difference [95% CI]": with_interval(pair.difference, pair.low, pair.high),
            "In SDs": number(pair.standardised, 2),
            "p": p_value(pair.p),
        }
        for effect in effects
        for pair in effect.test.contrasts
    ]
    caption = "Intervals and p-values allow for all the pairs of one measure (Bonferroni), not for other measures."
    return ReportTable("Contrasts", pd.DataFrame(rows), caption, is_detail=True)


def _trends(effects: list[Effect]) -> ReportTable:
    rows = [
        {"Measure": effect.measure.label}
        | ({"Within": trend.within} if trend.within else {})
        | {
            "Slope [95% CI]": with_interval(trend.slope, trend.low, trend.high),
            "In SDs": number(trend.standardised, 2),
            "p": p_value(trend.p),
        }
        for effect in effects
        for trend in effect.test.trends
    ]
    return ReportTable("Slopes", pd.DataFrame(rows), "The change for one unit of the factor, at its mean.")


def _models(effects: list[Effect]) -> ReportTable:
    rows = [
        {
            "Measure": effect.measure.name,
            "Scale": _SCALES[effect.test.scale],
            "Observations": effect.test.rows,
            "Model": effect.test.formula,
            "Singular": "yes" if effect.test.singular else "no",
        }
        for effect in effects
    ]
    caption = "In R's notation. In a singular fit some variance came out as zero, and the model is kept as it is."
    return ReportTable("Models", pd.DataFrame(rows), caption, is_detail=True)


def _group_maps(results: Results, groups: Groups) -> list[Heatmap]:
    """On one scale, so that their colours compare."""
    peak = max((float(np.nan_to_num(density).max()) for density in groups.maps.values()), default=0)
    maps = [map_figure(results, density, f"Mean fixation map: {name}") for name, density in groups.maps.items()]
    return [replace(each, value_range=(0, peak)) for each in maps]


def _agreement(groups: Groups) -> ReportTable:
    rows = groups.agreement.round({"observers": 1, "own": 3}).reset_index()
    caption = (
        "Each group on its own, cut at random to the size of the smallest on each picture. These scores share one map, "
        "so the test scores everybody against equal numbers from every group instead."
    )
    return ReportTable("Agreement within each group", rows.set_axis(["Group", "Observers", "IOVC"], axis=1), caption)
