"""What Analyse does off the UI thread. Models and figures load late, so that stored results need not wait for them."""

from typing import TYPE_CHECKING

from analysis.dataset.dataset import load_dataset
from analysis.dataset.memo import Memo
from analysis.dataset.settings import AnalysisSettings
from analysis.last_run import LastRun
from analysis.report.snapshot import Snapshot, unpacked
from tracker.progress import Progress
from tracker.study.folder import Study

if TYPE_CHECKING:
    from analysis.results.results import Results


def look_up(study: Study, settings: AnalysisSettings, progress: Progress) -> tuple[LastRun, Snapshot | None]:
    last = LastRun(study, settings, progress)
    return last, unpacked(last.snapshot())


def compute(
    study: Study,
    settings: AnalysisSettings,
    last: LastRun,
    stored: Snapshot | None,
    steps: dict[str, str],
    progress: Progress,
) -> "tuple[Results, Snapshot]":
    from analysis.report.report import build_snapshot
    from analysis.results.results import compute_results

    dataset = load_dataset(study, settings, progress)
    dataset.memo = Memo(last.steps() | steps)
    results = compute_results(dataset, progress)
    return results, stored or build_snapshot(results)


def save(results: "Results", last: LastRun, share_private: bool, progress: Progress) -> None:
    from analysis.analyze import write_results

    write_results(results, last, progress, share_private)
