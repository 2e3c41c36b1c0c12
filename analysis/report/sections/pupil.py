"""The pupil's response, beside the two things known to drive it: luminance and arousal."""

import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.report.content import Chart, ReportTable, Section
from analysis.report.sections.movements import verdicts
from analysis.report.sections.shapes import by_class, class_points, mean_line
from analysis.report.wording import MISSING, p_clause, p_value, with_interval
from analysis.results import measures as gaze
from analysis.results.effects import Effect
from analysis.results.measures import Measures
from analysis.results.pupil_response import Brightness, without_brightness
from analysis.statistics.anova import between, slope
from tracker.study.manifest import VALENCE_CLASSES

_TIME = "Time from onset (ms)"
_CHANGE = "Change from baseline (mm)"


def pupil_curves(dataset: Dataset, measures: Measures) -> pd.DataFrame:
    """Each participant's mean curve for each class, as measured and at mean luminance."""
    trials = measures.trials.dropna(subset=gaze.PUPIL.column)
    curves = dataset.pupil.loc[trials.index].rename_axis(columns="time_ms")
    if curves.empty:
        return pd.DataFrame()
    keys = [trials["participant"], trials["valence_class"].fillna("")]
    versions = {"change_mm": curves}
    if measures.brightness is not None:
        versions["adjusted_mm"] = without_brightness(curves, trials, measures.brightness)
    long = {name: values.groupby(keys).mean().stack(future_stack=True) for name, values in versions.items()}
    return pd.DataFrame(long).dropna(subset="change_mm").reset_index()


def pupil_section(measures: Measures, curves: pd.DataFrame, effects: list[Effect]) -> Section:
    section = Section("Pupil")
    pictures = measures.pictures
    if curves.empty:
        measured = measures.trials["pupil_mm"].notna().any()
        lack = "a steady baseline screen before each picture, and over 1 s of viewing" if measured else "pupil sizes"
        section.items.append(f"The pupil's response cannot be computed: it needs {lack}, which these data lack.")
        return section
    band = "with the 95% interval over participants."
    if measures.brightness is None:
        section.items.append(
            "Pupil size follows brightness first, and without the picture files that were shown brightness cannot "
            "be taken out. So the pupil is not compared by valence class."
        )
    else:
        section.items.append(_account(pictures, measures.brightness, effects))
    usable = measures.trials[gaze.PUPIL.column].count()
    total = len(measures.trials)
    if usable < total:
        section.items[0] = f"{section.items[0]} {usable:,} of {total:,} trials had a baseline and a usable pupil."
    adjusted = by_class(curves.dropna(subset="adjusted_mm")) if measures.brightness else {}
    if adjusted:
        lines = [mean_line(name, _wide(part, "adjusted_mm")) for name, part in adjusted.items()]
        title = "Pupil response by valence class"
        caption = f"At mean luminance, {band}"
    else:
        lines = [mean_line("all", _wide(curves, "change_mm"))]
        title = "Pupil response"
        caption = f"As measured, {band}"
    section.items.append(Chart(title, _TIME, _CHANGE, lines, caption=caption))
    if points := class_points(pictures, "luminance", gaze.PUPIL.column):
        x_label = "Picture luminance (0 black, 1 white)"
        caption = "A point for each picture, as measured."
        section.items.append(Chart("Pupil response and luminance", x_label, gaze.PUPIL.label, points, caption=caption))
    levelled = pictures.assign(adjusted=measures.trials.groupby("picture")["pupil_adjusted_mm"].mean())
    if points := class_points(levelled, "arousal", "adjusted"):
        x_label = "Arousal (1 to 9)"
        caption = "A point for each picture, at mean luminance."
        section.items.append(Chart("Pupil response and arousal", x_label, gaze.PUPIL.label, points, caption=caption))
    if len(adjusted) > 1:
        section.items.append(_drivers(pictures.dropna(subset=gaze.PUPIL.column)))
    return section


def _wide(curves: pd.DataFrame, column: str) -> pd.DataFrame:
    return curves.pivot_table(column, "participant", "time_ms")


def _account(pictures: pd.DataFrame, brightness: Brightness, effects: list[Effect]) -> str:
    sentences = [
        "The response is the mean pupil size from 1 s after onset, less the baseline. Pupil size follows brightness "
        "first and arousal second, so tests adjust for the screen's luminance.",
        *verdicts([effect for effect in effects if effect.measure is gaze.PUPIL], "valence class"),
    ]
    if rise := slope(pictures[gaze.PUPIL.column], pictures["arousal"], brightness.covariates):
        sentences.append(
            f"Across pictures it changes by {with_interval(rise.slope, rise.low, rise.high)} mm for each point of "
            f"arousal (95% interval; {p_clause(rise.p)})."
        )
    return " ".join(sentences)


def _drivers(pictures: pd.DataFrame) -> ReportTable:
    rows = []
    for column, name in (("luminance", "Luminance (0 to 1)"), ("arousal", "Arousal (1 to 9)")):
        test = between(pictures[column], pictures["valence_class"], VALENCE_CLASSES)
        means = {f"{m.level} [95% CI]": with_interval(m.mean, m.low, m.high) for m in (test.means if test else [])}
        rows.append({"Measure": name, **means, "ANOVA p": p_value(test.p) if test else MISSING})
    caption = "If the classes differ in arousal, a difference in the pupil may be arousal's and not valence's."
    return ReportTable("Luminance and arousal by valence class", pd.DataFrame(rows).fillna(MISSING), caption)
