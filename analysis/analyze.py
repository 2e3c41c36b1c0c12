"""From a study's sessions to its results folder."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from analysis.dataset.dataset import Dataset, NothingToAnalyse, load_dataset
from analysis.dataset.settings import AnalysisSettings, load_settings
from analysis.exports.tables import write_csv
from analysis.exports.tables_columns import TABLES
from analysis.report.content import Section
from analysis.report.document import Document, build_document
from analysis.report.maps import write_maps
from analysis.report.results import Results, compute_results
from analysis.report.sections.methods import versions
from tracker.errors import FovealError
from tracker.files import write_text
from tracker.models import read_json, validated
from tracker.progress import Progress, no_progress
from tracker.study.folder import Study

REPORT_NAME = "report.html"
STAMP_NAME = "run.json"
# Who is in which group is personal, and exclusions may name somebody who has since withdrawn.
_UNSTAMPED = {"groups", "exclusions"}


def analyze(study: Study, settings: AnalysisSettings | None = None, progress: Progress = no_progress) -> Results:
    """Load, compute and write. Without `settings`, the study's saved ones are used."""
    results = compute_results(load_dataset(study, settings, progress), progress)
    write_results(results, progress)
    return results


def write_results(results: Results, progress: Progress = no_progress) -> Path:
    """Write the tables, maps, figures and report, and return the report's path."""
    dataset = results.dataset
    study = results.dataset.study
    settings = dataset.settings.model_dump(mode="json", exclude=_UNSTAMPED)
    shown = json.dumps({key: value for key, value in settings.items() if key != "areas"}, indent=2, ensure_ascii=False)
    document = build_document(study, results, _stored_sections(study, dataset), shown, progress)
    write_maps(dataset, study.results_dir / "maps.h5", progress)
    # From here on nothing can be cancelled, so the folder never mixes the tables of two runs.
    _write_tables(study, results)
    stamp = {
        "versions": versions(),
        "kind": dataset.kind,
        "simulated": dataset.simulated,
        "task": dataset.task,
        "classes_from": dataset.class_source,
        "fingerprint": dataset.fingerprint,
        "settings": settings,
        "saved_settings": _saved_hash(study),
    }
    write_text(study.results_dir / STAMP_NAME, json.dumps(stamp, indent=2) + "\n")
    return _write_document(study, document)


def refresh_report(study: Study, progress: Progress = no_progress) -> Path:
    """Bring the report up to date after features or classifiers were stored. It needs no sessions."""
    try:
        analyze(study, _last_settings(study), progress)
    except NothingToAnalyse:
        document = build_document(study, None, _stored_sections(study, None), "", progress)
        for name in (STAMP_NAME, "maps.h5"):
            (study.results_dir / name).unlink(missing_ok=True)
        _write_tables(study, None)
        return _write_document(study, document)
    return study.results_dir / REPORT_NAME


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
    if any(study.results_dir.glob("features/*")):
        from analysis.report.sections.constructs import report_sections as picture_sections

        sections += picture_sections(study, None if dataset is None else dataset.pictures)
    if any(study.results_dir.glob("classify/*")):
        from analysis.report.classifiers.sections import report_sections as classifier_sections

        sections += classifier_sections(study, dataset)
    return sections


def _write_tables(study: Study, results: Results | None) -> None:
    for name in (*TABLES, "data_dictionary"):
        path = study.results_dir / f"{name}.csv"
        if results and name in results.tables:
            write_csv(results.tables[name], path)
        else:
            path.unlink(missing_ok=True)


def _write_document(study: Study, document: Document) -> Path:
    folder = study.results_dir / "figures"
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("[0-9][0-9]* *.svg"):
        stale.unlink()
    for name, svg in document.figures.items():
        (folder / name).write_bytes(svg)
    write_text(study.results_dir / REPORT_NAME, document.html)
    return study.results_dir / REPORT_NAME
