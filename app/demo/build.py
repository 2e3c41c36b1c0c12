"""The demo from start to report. Each step is skipped if it is done, so a demo that was stopped goes on."""

from collections.abc import Callable
from pathlib import Path

from app.demo.study import PAPERS, demo_title, write_demo_study
from tracker.errors import FovealError
from tracker.progress import Progress, no_progress
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import MANIFEST_NAME, Study, open_study

OBSERVERS = 12
FEATURE_SETS = ["gaze", "constructs"]


def build_demo(
    folder: Path,
    progress: Progress = no_progress,
    tell: Callable[[list[str]], object] | None = None,
    protocol: str = PAPERS,
) -> Study:
    """`tell` gets the findings, if the demo had to be analysed."""
    study = _demo_study(folder, protocol, progress)
    if (missing := OBSERVERS - len(study.session_paths())) > 0:
        simulate_study(study, missing, progress=progress)
    if missing > 0 or not (study.results_dir / "report.html").exists():
        found = _analyse(study, progress)
        if tell is not None:
            tell(found)
    return study


def _demo_study(folder: Path, protocol: str, progress: Progress) -> Study:
    if (folder / MANIFEST_NAME).exists():
        study = open_study(folder)
        if study.manifest.title == demo_title(protocol):
            drawn = all(picture.sha256 for picture in study.manifest.pictures) or study.session_paths()
            return study if drawn else write_demo_study(folder, protocol, progress)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise FovealError(f"{folder} holds something other than this demo. Choose an empty or new folder with --out.")
    return write_demo_study(folder, protocol, progress)


def _analyse(study: Study, progress: Progress) -> list[str]:
    from analysis.analyze import analyze
    from analysis.learning.classify import classify
    from analysis.learning.request import Request
    from analysis.pictures.extraction.extract import write_features
    from analysis.report.classifiers.wording import findings
    from analysis.report.report import findings as study_findings

    if study.manifest.protocol.name != PAPERS:
        return study_findings(analyze(study, progress=progress))
    write_features(study, ["constructs"], progress=progress)
    run = classify(study, Request(features=FEATURE_SETS), progress=progress)
    return [*study_findings(analyze(study, progress=progress)), *findings(run)]
