"""From a study's sessions to its results folder. What comes from private answers goes to private/results/."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.dataset.dataset import Dataset, NothingToAnalyse, load_dataset
from analysis.dataset.memo import Memo
from analysis.dataset.settings import HAND_GROUPS, AnalysisSettings, load_settings
from analysis.exports.tables import write_csv
from analysis.last_run import REPORT_NAME, LastRun, private_results_dir
from analysis.report.content import Section
from analysis.report.document import Document, build_document
from analysis.report.report import Report, build_report, build_snapshot, private_report, summary
from analysis.report.sections.methods import versions
from analysis.report.snapshot import packed
from analysis.results.columns import DICTIONARY, TABLES, documented
from analysis.results.comparison_tables import MODELS_FOLDER, comparison_tables, model_files
from analysis.results.comparisons import Comparison
from analysis.results.results import Results, compute_results, result_tables
from analysis.results.stored_maps import write_maps
from tracker.errors import FovealError
from tracker.files import list_folder, make_folder
from tracker.models import read_json, validated
from tracker.progress import Progress, no_progress
from tracker.staging import staged
from tracker.study.folder import Study

STAMP_NAME = "run.json"
SCRIPT_NAME = "models.R"
MAPS_NAME = "maps.h5"
_FIGURES_FOLDER = "figures"
# These name participants, and so may name somebody who has since withdrawn.
_UNSTAMPED = {"groups", "exclusions"}


def analyze(study: Study, settings: AnalysisSettings | None = None, progress: Progress = no_progress) -> Results:
    """Load, compute and write. Without `settings`, the study's saved ones are used."""
    settings = settings or load_settings(study)
    last = LastRun(study, settings, progress)
    dataset = load_dataset(study, settings, progress)
    dataset.memo = Memo(last.steps())
    results = compute_results(dataset, progress)
    write_results(results, last, progress)
    return results


def write_results(
    results: Results, last: LastRun, progress: Progress = no_progress, share_private: bool = False
) -> dict[str, Any]:
    """Write the tables, maps, figures and report, all or none, and return their summary.

    Even with `share_private`, nobody's own private answer is written to results/.
    """
    dataset = results.dataset
    study = dataset.study
    settings = dataset.settings.model_dump(mode="json", exclude=_UNSTAMPED)
    shown = json.dumps({key: value for key, value in settings.items() if key != "areas"}, indent=2, ensure_ascii=False)
    report = build_report(results, share_private)
    report.body += _stored_sections(study, dataset)
    stamp = {
        "versions": versions(),
        "kind": dataset.kind,
        "simulated": dataset.simulated,
        "task": dataset.task,
        "classes_from": dataset.class_source,
        "fingerprint": dataset.fingerprint,
        "holds_private_results": report.is_private,
        "settings": settings,
        "saved_settings": _saved_hash(study),
    }
    groups = dataset.groups if dataset.settings.group_by == HAND_GROUPS else {}
    models = [
        *results.shown_comparisons(with_private=False),
        *results.task_tests,
        *filter(None, [results.pupil_by_arousal]),
    ]
    tables = result_tables(results, True) if share_private else results.tables
    with staged(study.results_dir, study.folder, dataset.register.require_current) as staging:
        staging.obsolete += _written_before(study.results_dir)
        with ThreadPoolExecutor(1) as pool:  # Arrow writes without the interpreter's lock, which drawing needs.
            writing = pool.submit(_write_tables, tables, models, dataset, staging.path)
            document = build_document(study, report, dataset.memo, progress, results, shown)
            private = build_document(study, private_report(results), dataset.memo, progress) if results.sample else None
            write_maps(dataset, groups if len(set(groups.values())) > 1 else {}, staging.path / MAPS_NAME, progress)
            writing.result()
        (staging.path / STAMP_NAME).write_text(json.dumps(stamp, indent=2) + "\n", "utf-8")
        _write_document(document, staging.path)
        last.note_written(staging.path, study.results_dir)
    if private:
        _write_private(results, private, last)
    said = summary(results, share_private)
    last.save(dataset.register, share_private, said, packed(build_snapshot(results)), dataset.memo.used)
    return said


def refresh_report(study: Study, progress: Progress = no_progress) -> Path:
    """Bring the report up to date after features or classifiers were stored. It needs no sessions."""
    try:
        analyze(study, _last_settings(study), progress)
    except NothingToAnalyse:
        document = build_document(study, Report(body=_stored_sections(study, None)), Memo(), progress)
        with staged(study.results_dir, study.folder) as staging:
            staging.obsolete += _written_before(study.results_dir)
            _write_document(document, staging.path)
    return study.results_dir / REPORT_NAME


def _write_private(results: Results, document: Document, last: LastRun) -> None:
    dataset = results.dataset
    folder = private_results_dir(dataset.study)
    comparisons = [comparison for comparison in results.comparisons if comparison.is_private]
    with staged(folder, dataset.study.folder, dataset.register.require_current) as staging:
        staging.obsolete += _written_before(folder)
        _write_tables(documented(comparison_tables(comparisons), dataset), comparisons, dataset, staging.path)
        _write_document(document, staging.path)
        last.note_written(staging.path, folder)


def _saved_hash(study: Study) -> str:
    return hashlib.sha256(load_settings(study).model_dump_json(exclude=_UNSTAMPED).encode()).hexdigest()[:16]


def _last_settings(study: Study) -> AnalysisSettings:
    """Those of the last run, with its flags, unless others have been saved since."""
    saved = load_settings(study)
    path = study.results_dir / STAMP_NAME
    with suppress(OSError, FovealError, KeyError, TypeError):
        stamp = read_json(path)
        if stamp["saved_settings"] == _saved_hash(study):
            return validated(AnalysisSettings, saved.model_dump() | stamp["settings"], path)
    return saved


def _stored_sections(study: Study, dataset: Dataset | None) -> list[Section]:
    """What `features` and `classify` have stored. Their code is imported only if there is something."""
    sections = []
    if list_folder(study.results_dir / "features"):
        from analysis.report.sections.constructs import score_sections
        from analysis.results.correlations import load_scores

        scores = load_scores(study, dataset.pictures, dataset.kind) if dataset else load_scores(study)
        sections += score_sections(scores) if scores else []
    if list_folder(study.results_dir / "classify"):
        from analysis.report.classifiers.sections import report_sections

        sections += report_sections(study, dataset)
    return sections


def _written_before(folder: Path) -> list[Path]:
    """What an earlier analysis may have left. The user's own files beside them stay."""
    names = [*(f"{name}.csv" for name in (*TABLES, DICTIONARY)), STAMP_NAME, SCRIPT_NAME, MAPS_NAME]
    figures = list_folder(folder / _FIGURES_FOLDER, "[0-9][0-9]* *.svg")
    return [*(folder / name for name in names), *figures, *list_folder(folder / MODELS_FOLDER, "[0-9]*-*-*.csv")]


def _write_tables(tables: dict[str, pd.DataFrame], compared: list[Comparison], dataset: Dataset, folder: Path) -> None:
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
    models, script = model_files(compared)
    for name, rows in models.items():
        write_csv(rows.assign(simulated=dataset.simulated), folder / name)
    if models:
        (folder / SCRIPT_NAME).write_text(script, "utf-8")


def _write_document(document: Document, folder: Path) -> None:
    make_folder(folder / _FIGURES_FOLDER)
    for name, svg in document.figures.items():
        (folder / _FIGURES_FOLDER / name).write_bytes(svg)
    (folder / REPORT_NAME).write_text(document.html, "utf-8")
