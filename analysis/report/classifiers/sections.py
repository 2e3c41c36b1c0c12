"""Stored runs as sections, for the report and the workspace."""

from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from analysis.learning.inference import Score
from analysis.learning.inputs import Inputs
from analysis.learning.papers import CURVE_SETS
from analysis.learning.runs import ALL_PICTURES, Experiment, Run
from analysis.learning.store import align_tables, has_runs, stored_runs
from analysis.report.classifiers.tables import reading_frame, row_name, scored_tables
from analysis.report.classifiers.wording import findings, method, run_title, skipped
from analysis.report.content import Chart, Heatmap, ReportTable, Section, Series
from analysis.report.wording import percent
from tracker.study.folder import Study
from tracker.study.manifest import VALENCE_CLASSES

if TYPE_CHECKING:
    from analysis.dataset.dataset import Dataset

MOST_CATEGORIES = 20
MOST_MISTAKES = 20
ACCURACY_AXIS = "Mean accuracy (%)"
_COLUMNS = "Holm p is corrected for the number of experiments."
_CONTENT_COLUMNS = (
    " Unseen content is the accuracy with each {} held out whole. From content is the share of the accuracy above "
    "chance that is then lost."
)


def report_sections(study: Study, dataset: "Dataset | None" = None) -> list[Section]:
    """Every run that is still true of the study. The others are named, with no numbers."""
    if not has_runs(study):
        return []
    stored = stored_runs(Inputs(study, dataset=dataset))
    align_tables(study, stored)
    sections = [run_section(run) for run in stored.current]
    if stored.stale:
        titles = "; ".join(run_title(run) for run in stored.stale)
        text = f"The data, settings or software have changed since these were run, so they are not shown: {titles}."
        sections.append(Section("Classifications that are out of date", [f"{text} Classify again to bring them back."]))
    return sections


def run_section(run: Run) -> Section:
    section = Section(run_title(run), list(findings(run)))
    figures = _paper_items(run) if run.request.paper else _single_items(run)
    for figure in figures:
        figure.title += " (simulated)" if run.simulated else ""
    section.items += [*figures, *skipped(run), method(run)]
    return section


def confusion_matrices(run: Run, experiment: Experiment) -> list[Heatmap]:
    where = f", {experiment.picture_set}" if run.request.paper else ""
    scores = ((where, experiment.usual), (f", each {run.groups} held out", experiment.grouped))
    return [_confusion(f"Confusion: {row_name(experiment)}{how}", score) for how, score in scores if score]


def _single_items(run: Run) -> list[Chart | Heatmap | ReportTable]:
    items: list[Chart | Heatmap | ReportTable] = [*confusion_matrices(run, run.experiments[0])]
    if len(run.experiments) > 1:
        items.append(_accuracy_chart("Accuracy of each set", run, run.experiments))
    items.append(_score_table("Scores", run, run.experiments))
    wrong = [each for each in run.predictions if each.predicted != each.actual]
    if wrong:
        worst = sorted(wrong, key=lambda each: each.share_correct)[:MOST_MISTAKES]
        rows = pd.DataFrame([each.model_dump(exclude={"share_correct"}) for each in worst])
        caption = f"{len(worst)} of the {len(wrong)} pictures that were mostly put in a wrong class."
        items.append(ReportTable("Misclassified pictures", rows, caption))
    return items


def _paper_items(run: Run) -> list[Chart | Heatmap | ReportTable]:
    tables = scored_tables(run)
    items: list[Chart | Heatmap | ReportTable] = []
    for title, rows in tables.items():
        items += [_accuracy_chart(title, run, rows), _score_table(f"Scores: {title.lower()}", run, rows)]
    for rows in tables.values():  # Each table's best row, side by side.
        items += confusion_matrices(run, max(rows, key=lambda row: row.usual.mean_accuracy if row.usual else 0))
    if curve := [row for row in run.experiments if row.observers]:
        items.append(_observer_chart(curve))
    of_sets = {ALL_PICTURES: run.categories} | run.categories_within
    items += [_category_chart(picture_set, categories) for picture_set, categories in of_sets.items() if categories]
    items.append(_all_confusions(tables))
    return items


def _score_table(title: str, run: Run, rows: list[Experiment]) -> ReportTable:
    caption = _COLUMNS + (_CONTENT_COLUMNS.format(run.groups) if any(row.grouped for row in rows) else "")
    return ReportTable(title, reading_frame(rows), caption)


def _confusion(title: str, score: Score) -> Heatmap:
    return Heatmap(
        title,
        "Predicted class",
        "True class",
        (100 * np.array(score.confusion)).round(1),
        "Share of the true class (%)",
        row_names=score.classes,
        column_names=score.classes,
        value_range=(0, 100),
        caption=f"Mean accuracy {percent(score.mean_accuracy)}: the mean of the diagonal.",
    )


def _all_confusions(tables: dict[str, list[Experiment]]) -> ReportTable:
    rows = [
        {"Experiment": title, "Features": row_name(row)}
        | {
            f"True {name.split()[0]}": " / ".join(f"{100 * share:.0f}" for share in shares)
            for name, shares in zip(row.usual.classes, row.usual.confusion, strict=True)
        }
        for title, experiments in tables.items()
        for row in experiments
        if row.usual
    ]
    caption = "Each cell gives the percentages predicted as each class, in the order of the columns."
    return ReportTable("Every confusion matrix", pd.DataFrame(rows), caption)


def _series(kind: Literal["bars", "line"], name: str, points: list[tuple[int, Score]]) -> Series:
    x = np.array([position for position, _ in points])
    y, low, high = 100 * np.array([(score.mean_accuracy, *score.interval) for _, score in points]).T
    return Series(kind, name, x, y, low, high)


def _accuracy_chart(title: str, run: Run, rows: list[Experiment]) -> Chart:
    usual = [(index, row.usual) for index, row in enumerate(rows) if row.usual]
    series = [_series("bars", "usual", usual)]
    if grouped := [(index, row.grouped) for index, row in enumerate(rows) if row.grouped]:
        series.append(_series("bars", f"each {run.groups} held out", grouped))
    names = [row_name(row) for row in rows]
    chance = ("chance", 100 * usual[0][1].chance)
    caption = "Bars carry 95% intervals. The dashed line is chance."
    return Chart(title, "Features", ACCURACY_AXIS, series, names, chance, (0, 100), caption)


def _observer_chart(curve: list[Experiment]) -> Chart:
    points = {
        name: [(row.observers, row.usual) for row in curve if row.name == name and row.observers and row.usual]
        for name in CURVE_SETS
    }
    return Chart(
        "Accuracy against the number of observers",
        "Observers of each picture (count)",
        ACCURACY_AXIS,
        [_series("line", name, each) for name, each in points.items()],
        reference_y=("chance", 100 / len(VALENCE_CLASSES)),
        caption=f"On {curve[0].picture_set}, with observers drawn at random for each. Bands are 95% intervals.",
    )


def _category_chart(picture_set: str, categories: dict[str, list[int]]) -> Heatmap:
    commonest = sorted(categories, key=lambda name: -sum(categories[name]))[:MOST_CATEGORIES]
    shares = {name: 100 * np.array(categories[name]) / sum(categories[name]) for name in commonest}
    names = sorted(shares, key=lambda name: shares[name][0] - shares[name][-1], reverse=True)
    return Heatmap(
        f"Detected ImageNet category against valence: {picture_set}",
        "Valence class",
        "Detected category (pictures)",
        np.array([shares[name] for name in names]).round(),
        "Share of the category (%)",
        row_names=[f"{name} ({sum(categories[name])})" for name in names],
        column_names=list(VALENCE_CLASSES),
        value_range=(0, 100),
        caption=f"The {len(names)} commonest of {len(categories)} categories. Where a category falls in one class, "
        "a classifier can score by recognising what is pictured.",
    )
