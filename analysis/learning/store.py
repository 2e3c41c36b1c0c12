"""Runs in results/classify/. One is handed out only while the study is still as it was when the run was made."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.exports.tables import write_csv
from analysis.learning.inputs import Inputs
from analysis.learning.runs import Run
from tracker.errors import FovealError
from tracker.files import safe_stem, write_text
from tracker.models import read_json, validated
from tracker.study.folder import Study

_SUFFIXES = (".json", ".csv", ".pictures.csv")


@dataclass
class StoredRuns:
    """Newest first. A stale run is good only for its request."""

    current: list[Run]
    stale: list[Run]


def runs_dir(study: Study) -> Path:
    return study.results_dir / "classify"


def has_runs(study: Study) -> bool:
    return any(runs_dir(study).glob("*.json"))


def run_path(study: Study, run: Run, suffix: str = ".json") -> Path:
    """Asking the same again replaces the run. Another seed makes another, so that no attempt is hidden."""
    request = run.request
    digest = hashlib.sha256(request.model_dump_json().encode()).hexdigest()[:8]
    return runs_dir(study) / f"{safe_stem(request.paper or '+'.join(request.features))}-{digest}{suffix}"


def store_run(study: Study, run: Run) -> None:
    write_text(run_path(study, run), run.model_dump_json(indent=1) + "\n")
    _write_tables(study, run)


def score_frame(run: Run) -> pd.DataFrame:
    rows = []
    for experiment in run.experiments:
        row = {"features": experiment.name} | experiment.model_dump(include={"target", "picture_set", "observers"})
        for prefix, score in (("", experiment.usual), ("grouped_", experiment.grouped)):
            if score:
                values = {
                    "pictures": sum(score.class_sizes),
                    "mean_accuracy": score.mean_accuracy,
                    "interval_low": score.interval[0],
                    "interval_high": score.interval[1],
                } | score.model_dump(include={"chance", "p_value", "p_corrected", "mcnemar_p"})
                row |= {prefix + name: value for name, value in values.items()}
        rows.append(row | {"skipped": experiment.skipped or experiment.grouped_skipped})
    return pd.DataFrame(rows).assign(scheme=run.request.scheme, groups=run.groups, simulated=run.simulated)


def _write_tables(study: Study, run: Run) -> None:
    write_csv(score_frame(run), run_path(study, run, ".csv"))
    if run.predictions:
        rows = pd.DataFrame([prediction.model_dump() for prediction in run.predictions])
        write_csv(rows.assign(simulated=run.simulated), run_path(study, run, ".pictures.csv"))


def forget_run(study: Study, run: Run, suffixes: tuple[str, ...] = _SUFFIXES) -> None:
    for suffix in suffixes:
        run_path(study, run, suffix).unlink(missing_ok=True)


def stored_runs(inputs: Inputs) -> StoredRuns:
    stored = StoredRuns([], [])
    for path in sorted(runs_dir(inputs.study).glob("[!.]*.json"), key=lambda path: -path.stat().st_mtime_ns):
        try:
            run = validated(Run, read_json(path), path)
        except FovealError as error:  # Results can be made again, so a damaged one never blocks the report.
            logging.warning("%s", error)
            continue
        if run.fingerprint == inputs.fingerprint(run):
            stored.current.append(run)
        else:
            stored.stale.append(run)
    return stored


def align_tables(study: Study, stored: StoredRuns) -> None:
    """A CSV file cannot say that it is out of date, so it exists only while its run is current."""
    for run in stored.stale:
        with suppress(OSError):  # It may be open in a spreadsheet.
            forget_run(study, run, _SUFFIXES[1:])
    for run in stored.current:
        if not run_path(study, run, ".csv").exists():
            _write_tables(study, run)
