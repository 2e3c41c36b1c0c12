"""Where people looked: congruency, centre bias and areas of interest."""

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.gaze.centre_bias import fit_gaussian, mean_map
from analysis.report.content import Chart, Heatmap, ReportTable, Section, Series
from analysis.report.sections.shapes import by_class, class_points, mean_line
from analysis.report.wording import number
from analysis.results import measures as gaze
from analysis.results.measures import Measures

_ACROSS = "Across (−1 left, 1 right)"
_DOWN = "Down (−1 top, 1 bottom)"


def congruency_summary(measures: Measures) -> str | None:
    scored = measures.pictures.dropna(subset="iovc_mean")
    if scored.empty:
        return None
    least = int(scored["iovc_observers"].min())
    most = int(scored["iovc_observers"].max())
    spread = f" (SD {number(scored['iovc_mean'].std(), 3)} over pictures)" if len(scored) > 1 else ""
    return (
        f"Inter-observer visual congruency (IOVC) is {number(scored['iovc_mean'].mean(), 3)}{spread} with "
        f"{least if least == most else f'{least} to {most}'} observers a picture. Guessing the centre alone "
        f"scores {number(scored['iovc_centre'].mean(), 3)}, and chance is 0.5."
    )


def congruency_section(measures: Measures, by_count: pd.DataFrame) -> Section:
    section = Section("Agreement between observers")
    summary = congruency_summary(measures)
    if summary is None:
        section.items.append("IOVC cannot be computed: it needs two observers of a picture with a known size and blur.")
        return section
    pictures = measures.pictures
    section.items.append(f"{summary} IOVC rises with the number of observers, so compare studies only at equal counts.")
    baseline = ("centre alone", float(pictures["iovc_centre"].mean()))
    if len(by_count):
        caption = f"Random subsets of the observers of {len(by_count)} pictures, with the 95% interval over pictures."
        line = [mean_line("IOVC", by_count)]
        section.items.append(
            Chart("IOVC by number of observers", "Observers", gaze.IOVC.label, line, None, baseline, caption=caption)
        )
    points = class_points(pictures, gaze.ENTROPY.column, gaze.IOVC.column)
    caption = "A point for each picture. The more widely gaze spreads, the higher the entropy of its map."
    section.items.append(Chart("IOVC and entropy", gaze.ENTROPY.label, gaze.IOVC.label, points, caption=caption))
    return section


def centre_bias_table(scaled: pd.DataFrame) -> pd.DataFrame:
    parts = {"all": scaled, **by_class(scaled)} if len(scaled) > 1 else {}
    return pd.DataFrame([{"pictures": name, **fit_gaussian(part)._asdict()} for name, part in parts.items()])


def centre_bias_section(dataset: Dataset, scaled: pd.DataFrame, fits: pd.DataFrame) -> Section:
    section = Section("Centre bias")
    if fits.empty:
        section.items.append("Centre bias cannot be computed: it needs fixations on pictures of a known size.")
        return section
    fit = fit_gaussian(scaled)
    section.items += [
        f"With each picture scaled to run from −1 to 1, fixations centre on {number(fit.mean_x, 3)} across and "
        f"{number(fit.mean_y, 3)} down, with SDs of {number(fit.sd_x, 2)} and {number(fit.sd_y, 2)}.",
        map_figure(dataset, scaled, "Mean fixation map"),
        _projection("Horizontal projection", _ACROSS, scaled["x"], fit.mean_x, fit.sd_x),
        _projection("Vertical projection", _DOWN, scaled["y"], fit.mean_y, fit.sd_y),
    ]
    names = ["Pictures", "Fixations", "Mean across", "Mean down", "SD across", "SD down"]
    section.items.append(ReportTable("Fitted Gaussians", fits.round(3).set_axis(names, axis=1)))
    return section


def map_figure(dataset: Dataset, scaled: pd.DataFrame, title: str) -> Heatmap:
    density = mean_map(dataset, scaled)
    caption = f"All pictures together, by fixation {dataset.settings.weight}."
    return Heatmap(title, _ACROSS, _DOWN, density, "Density (1 = even spread)", (-1, 1, 1, -1), caption=caption)


def _projection(title: str, label: str, positions: pd.Series, mean: float, sd: float) -> Chart:
    density, edges = np.histogram(positions, 40, (-1, 1), density=True)
    series = [Series("bars", "fixations", (edges[1:] + edges[:-1]) / 2, density, colour="#56B4E9")]
    if sd > 0:
        x = np.linspace(-1, 1, 101)
        bell = np.exp(-0.5 * ((x - mean) / sd) ** 2) / (sd * np.sqrt(2 * np.pi))
        series.append(Series("line", "fitted Gaussian", x, bell, colour="#D55E00"))
    return Chart(title, label, "Probability density", series)


def areas_section(summary: pd.DataFrame) -> Section:
    names = {
        "picture": "picture",
        "area": "Area",
        "share_of_observers": "Observers who looked (%)",
        "time_to_first_fixation_ms": "Time to first (ms)",
        "first_fixation_ms": "First fixation (ms)",
        "fixation_count": "Fixations",
        "total_fixation_ms": "Total fixation (ms)",
        "visits": "Visits",
        "revisits": "Revisits",
    }
    rows = summary.assign(share_of_observers=100 * summary["share_of_observers"])[list(names)]
    rows = rows.round({name: 0 if name.endswith(("_ms", "observers")) else 2 for name in list(names)[2:]})
    caption = (
        "Means over trials. Time to first and first fixation count only the trials in which the area was fixated, "
        "and imported fixation tables give no time to first. Total fixation sums fixations, without the saccades "
        "between them. A visit is an unbroken run of fixations in the area."
    )
    return Section("Areas of interest", [ReportTable("Measures for each area", rows.rename(columns=names), caption)])
