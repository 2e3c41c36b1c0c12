"""Where people looked: congruency, centre bias and areas of interest."""

import numpy as np
import pandas as pd

from analysis.report.content import Chart, Heatmap, ReportTable, Section, Series
from analysis.report.sections.shapes import class_points
from analysis.report.wording import number
from analysis.results.descriptives import mean_band
from analysis.results.measures import ENTROPY, IOVC
from analysis.results.observations import MAX_TESTED_AREAS
from analysis.results.results import Results

_ACROSS = "Across (−1 left, 1 right)"
_DOWN = "Down (−1 top, 1 bottom)"


def congruency_summary(results: Results) -> str | None:
    scored = results.gaze.pictures.dropna(subset="iovc_mean")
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


def congruency_section(results: Results) -> Section:
    section = Section("Agreement between observers")
    summary = congruency_summary(results)
    if summary is None:
        section.items.append("IOVC cannot be computed: it needs two observers of a picture with a known size and blur.")
        return section
    pictures = results.gaze.pictures
    section.items.append(f"{summary} IOVC rises with the number of observers, so compare studies only at equal counts.")
    baseline = ("centre alone", float(pictures["iovc_centre"].mean()))
    if len(by_count := results.iovc_by_count):
        caption = f"Random subsets of the observers of {len(by_count)} pictures, with the 95% interval over pictures."
        line = [Series("line", "IOVC", *mean_band(by_count))]
        section.items.append(
            Chart("IOVC by number of observers", "Observers", IOVC.label, line, None, baseline, caption=caption)
        )
    points = class_points(pictures, ENTROPY.column, IOVC.column)
    caption = "A point for each picture. The more widely gaze spreads, the higher the entropy of its map."
    section.items.append(Chart("IOVC and entropy", ENTROPY.label, IOVC.label, points, caption=caption))
    return section


def centre_bias_section(results: Results) -> Section:
    section = Section("Centre bias")
    if results.centre_bias is None:
        section.items.append("Centre bias cannot be computed: it needs fixations on pictures of a known size.")
        return section
    scaled, fits, density = results.centre_bias
    fit = fits.iloc[0]
    names = ["Pictures", "Fixations", "Mean across", "Mean down", "SD across", "SD down"]
    section.items += [
        f"With each picture scaled to run from −1 to 1, fixations centre on {number(fit.mean_x, 3)} across and "
        f"{number(fit.mean_y, 3)} down, with SDs of {number(fit.sd_x, 2)} and {number(fit.sd_y, 2)}.",
        map_figure(results, density, "Mean fixation map"),
        _projection("Horizontal projection", _ACROSS, scaled["x"], fit.mean_x, fit.sd_x),
        _projection("Vertical projection", _DOWN, scaled["y"], fit.mean_y, fit.sd_y),
        ReportTable("Fitted Gaussians", fits.round(3).set_axis(names, axis=1)),
    ]
    return section


def map_figure(results: Results, density: np.ndarray, title: str) -> Heatmap:
    caption = f"All pictures together, by fixation {results.dataset.settings.weight}."
    return Heatmap(title, _ACROSS, _DOWN, density, "Density (1 = even spread)", (-1, 1, 1, -1), caption=caption)


def _projection(title: str, label: str, positions: pd.Series, mean: float, sd: float) -> Chart:
    density, edges = np.histogram(positions, 40, (-1, 1), density=True)
    series = [Series("bars", "fixations", (edges[1:] + edges[:-1]) / 2, density, colour="#56B4E9")]
    if sd > 0:
        x = np.linspace(-1, 1, 101)
        bell = np.exp(-0.5 * ((x - mean) / sd) ** 2) / (sd * np.sqrt(2 * np.pi))
        series.append(Series("line", "fitted Gaussian", x, bell, colour="#D55E00"))
    return Chart(title, label, "Probability density", series)


def areas_section(results: Results) -> Section:
    pooled = results.pooled_areas
    tested = (
        f"The {MAX_TESTED_AREAS} areas that most trials had are" if len(pooled) > MAX_TESTED_AREAS else "Each area is"
    )
    lead = f"Areas of one name are pooled across pictures. {tested} tested in every comparison, like any measure."
    caption = (
        "Means over trials. Time to first and first fixation count only the trials in which the area was fixated, "
        "and fixation tables without start times give no time to first. Total fixation sums fixations, without the "
        "saccades between them. A visit is an unbroken run of fixations in the area."
    )
    tables = [
        ReportTable("Each area", _area_rows(pooled, {"area": "Area", "pictures": "Pictures"}), caption),
        ReportTable("Each picture", _area_rows(results.areas, {"picture": "picture", "area": "Area"}), is_detail=True),
    ]
    return Section("Areas of interest", [lead, *tables])


def _area_rows(summary: pd.DataFrame, keys: dict[str, str]) -> pd.DataFrame:
    names = {
        "share_of_observers": "Observers who looked (%)",
        "time_to_first_fixation_ms": "Time to first (ms)",
        "first_fixation_ms": "First fixation (ms)",
        "fixation_count": "Fixations",
        "total_fixation_ms": "Total fixation (ms)",
        "visits": "Visits",
        "revisits": "Revisits",
    }
    rows = summary.assign(share_of_observers=100 * summary["share_of_observers"])[[*keys, *names]]
    rows = rows.round({name: 0 if name.endswith(("_ms", "observers")) else 2 for name in names})
    return rows.rename(columns=keys | names)
