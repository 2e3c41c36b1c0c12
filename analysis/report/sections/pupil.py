"""The pupil's response, beside the two things known to drive it: luminance and arousal."""

import pandas as pd

from analysis.dataset.settings import AnalysisSettings
from analysis.report.content import Chart, ReportTable, Section
from analysis.report.sections.shapes import class_points
from analysis.report.wording import MISSING, p_clause, p_value, with_interval
from analysis.results.results import Results

_DRIVERS = {"luminance": "Luminance (0 to 1)", "arousal": "Arousal (1 to 9)"}


def response_span(settings: AnalysisSettings) -> str:
    start, end = settings.pupil_window_ms
    return f"from {start:g} ms after onset" + (" until the picture went" if end is None else f" to {end:g} ms")


def baseline_span(results: Results) -> str:
    usual = "from {:g} to {:g} ms".format(*results.dataset.settings.pupil_baseline_ms).replace("-", "−")
    late = results.gaze.trials.dropna(subset=results.gaze.pupil.column)["pupil_late_baseline"]
    first = "in the first 200 ms after onset"
    return first if late.all() else f"{usual}, or {first} where nothing was recorded before" if late.any() else usual


def pupil_section(results: Results) -> Section:
    section = Section("Pupil")
    gaze = results.gaze
    span = response_span(results.dataset.settings)
    usable = gaze.trials[gaze.pupil.column].count()
    if not usable:
        measured = gaze.trials["pupil_loss"].lt(1).any()
        lack = f"a steady screen before each picture, and viewing {span}" if measured else "pupil sizes"
        section.items.append(f"The pupil's response cannot be computed: it needs {lack}, which these data lack.")
        return section
    sentences = [f"The response is the mean pupil size {span}, less its mean {baseline_span(results)}."]
    if usable < len(gaze.trials):
        sentences.append(f"{usable:,} of {len(gaze.trials):,} trials had a baseline and a usable pupil.")
    if gaze.brightness is None:
        sentences.append(
            "Pupil size follows brightness first, and without the picture files that were shown brightness cannot "
            "be taken out. So the pupil is not compared between pictures."
        )
    else:
        sentences.append("Pupil size follows brightness first and arousal second, so tests adjust for luminance.")
    for effect in results.pupil_by_arousal.effects if results.pupil_by_arousal else ():
        rise = effect.test.trends[0]
        sentences.append(
            f"It changes by {with_interval(rise.slope, rise.low, rise.high)} {gaze.pupil.unit} for each point of "
            f"arousal (95% interval from a mixed model; {p_clause(rise.p)}, uncorrected)."
        )
    section.items.append(" ".join(sentences))
    if points := class_points(gaze.pictures, "luminance", gaze.pupil.column):
        x_label = "Picture luminance (0 black, 1 white)"
        caption = "A point for each picture, as measured."
        section.items.append(Chart("Pupil response and luminance", x_label, gaze.pupil.label, points, caption=caption))
    alone = gaze.trials[gaze.trials["pictures"] == 1]
    levelled = gaze.pictures.assign(adjusted=alone.groupby("picture")["pupil_adjusted"].mean())
    if points := class_points(levelled, "arousal", "adjusted"):
        caption = "A point for each picture, at mean luminance."
        title = "Pupil response and arousal"
        section.items.append(Chart(title, _DRIVERS["arousal"], gaze.pupil.label, points, caption=caption))
    if results.pupil_drivers:
        section.items.append(_drivers(results))
    return section


def _drivers(results: Results) -> ReportTable:
    rows = [
        {"Measure": _DRIVERS[column]}
        | {f"{mean.level} [95% CI]": with_interval(mean.mean, mean.low, mean.high) for mean in test.means}
        | {"ANOVA p": p_value(test.p)}
        for column, test in results.pupil_drivers.items()
    ]
    caption = (
        "If the classes differ in arousal, a difference in the pupil may be arousal's and not valence's. "
        "To tell them apart, hold arousal constant."
    )
    return ReportTable("Luminance and arousal by valence class", pd.DataFrame(rows).fillna(MISSING), caption)
