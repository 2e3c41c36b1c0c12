"""`foveal analyze`."""

import json
import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.options import AsJson, StudyFolder
from app.cli.output import terminal_progress
from tracker.errors import FovealError
from tracker.progress import Progress

if TYPE_CHECKING:
    from analysis.dataset.settings import AnalysisSettings
    from analysis.last_run import LastRun
    from tracker.study.folder import Study

_Number = float | None
_Word = str | None


def _option(metavar: str, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text)


def command(
    study: StudyFolder,
    compare: Annotated[
        list[str] | None,
        _option("TERM", "Such as arousal or 'cue*valence class'. May be repeated."),
    ] = None,
    covariates: Annotated[
        list[str] | None, _option("NAME", "What to hold constant. May be repeated.", "--covariate")
    ] = None,
    sigma_px: Annotated[_Number, _option("N", "The blur's SD in picture pixels. Default: 1 degree.")] = None,
    sigma_deg: Annotated[_Number, _option("N", "The blur's SD in degrees.")] = None,
    weight: Annotated[_Word, _option("count|duration", "What a fixation adds to a density map.")] = None,
    window_ms: Annotated[_Word, _option("A-B", "Only gaze and pupil in this span after onset.")] = None,
    pupil_baseline_ms: Annotated[_Word, _option("A:B", "The pupil's baseline. Default: -200:0.")] = None,
    pupil_response_ms: Annotated[_Word, _option("A-B", "The pupil's response. Default: from 1000 to the end.")] = None,
    picture_set: Annotated[_Word, _option("all|gender-agreed", "Which pictures to analyse.")] = None,
    filters: Annotated[
        list[str] | None, _option("TEST", "Such as category=Animal or 'arousal>5'. May be repeated.", "--filter")
    ] = None,
    classes: Annotated[_Word, _option("norms|ratings", "Where valence classes come from.")] = None,
    group_by: Annotated[_Word, _option("NAME", "A demographics question, `groups` or `none`.")] = None,
    task: Annotated[_Word, _option("NAME", "The task whose gaze is analysed.")] = None,
    kind: Annotated[_Word, _option("KIND", "real, pilot, simulated, replay or mouse sessions.")] = None,
    detector: Annotated[_Word, _option("NAME", "The event detector.")] = None,
    max_loss: Annotated[_Number, _option("SHARE", "Exclude trials that lost more. Default: 0.25.")] = None,
    save: Annotated[bool, typer.Option("--save", help="Keep these options in the study's analysis.json.")] = False,
    share_private: Annotated[
        bool, typer.Option("--share-private", help="Put what comes from private answers into results/ too, this once.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Turn a study's sessions into tables, statistics and a report, in its results folder."""
    from analysis.dataset.settings import AnalysisSettings, load_settings, save_settings
    from analysis.last_run import REPORT_NAME, LastRun, private_results_dir
    from tracker.models import validated
    from tracker.study.folder import open_study

    opened = open_study(study)
    saved = load_settings(opened)
    if sigma_px is not None and sigma_deg is not None:
        raise FovealError("--sigma-px and --sigma-deg both set the blur. Give one of them.")
    if group_by:
        _check_grouping(opened, saved, group_by)
    given = {
        "compare": compare or None,
        "covariates": covariates or None,
        "sigma_px": sigma_px,
        "sigma_deg": sigma_deg,
        "weight": weight,
        "window_ms": _parse_span("--window-ms", window_ms),
        "pupil_baseline_ms": _parse_span("--pupil-baseline-ms", pupil_baseline_ms),
        "pupil_response_ms": _parse_span("--pupil-response-ms", pupil_response_ms),
        "picture_set": picture_set,
        "filters": filters or None,
        "classes": classes,
        "group_by": group_by,
        "task": task,
        "kind": kind,
        "detector": detector,
        "max_loss": max_loss,
    }
    changes: dict[str, object] = {name: value for name, value in given.items() if value is not None}
    if sigma_deg is not None:
        changes["sigma_px"] = None
    if group_by == "none":
        changes["group_by"] = None
    settings = validated(AnalysisSettings, saved.model_dump() | changes, "The options")
    with terminal_progress() as progress:
        last = LastRun(opened, settings, progress)
        stored = last.summary(share_private)
        summary = stored or _analyse(opened, settings, last, changes, share_private, progress)
    if save:
        save_settings(opened, settings, saved)

    report = opened.results_dir / REPORT_NAME
    private_report = str(private_results_dir(opened) / REPORT_NAME) if summary.pop("has_private") else None
    terms = ", ".join(summary.pop("private_terms"))
    lines = [summary.pop("warning"), *summary["findings"], *(f"Note: {note}" for note in summary["notes"])]
    if as_json:
        typer.echo(json.dumps({"report": str(report), "private_report": private_report} | summary))
        return
    if terms:
        shared = "is now in results/ too, which can give them away" if share_private else "stays private"
        lines.append(f"The comparison by {terms} uses private answers, and {shared}: {private_report}")
    typer.echo("\n".join([*filter(None, lines), f"The report is {report}, and the tables are beside it."]))


def _analyse(
    study: "Study", settings: "AnalysisSettings", last: "LastRun", asked: dict, share_private: bool, progress: Progress
) -> dict[str, Any]:
    """A term that was typed is refused if it is unknown. A saved one is only reported."""
    from analysis.analyze import write_results
    from analysis.dataset.dataset import load_dataset
    from analysis.dataset.memo import Memo
    from analysis.results.factors import find_factor, find_term
    from analysis.results.results import compute_results

    dataset = load_dataset(study, settings, progress)
    dataset.memo = Memo(last.steps())
    for term in asked.get("compare", ()):
        find_term(dataset, term, progress)
    for name in asked.get("covariates", ()):
        find_factor(dataset, name, progress)
    results = compute_results(dataset, progress)
    return write_results(results, last, progress, share_private)


def _check_grouping(study: "Study", saved: "AnalysisSettings", group_by: str) -> None:
    from analysis.dataset.observers import grouping_choices
    from tracker.study.model.settings import QUESTIONS

    groupings = dict.fromkeys([*QUESTIONS, *grouping_choices(study, saved), "none"])
    if group_by not in groupings:
        raise FovealError(f"Observers cannot be grouped by {group_by!r}. Choose one of: {', '.join(groupings)}.")


def _parse_span(flag: str, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(-?\d+(?:\.\d+)?)\s*[-–:]\s*(-?\d+(?:\.\d+)?)\s*", text)
    if match is None:
        raise FovealError(f"{flag} takes a start and an end, such as 0-2000, but got {text!r}.")
    return float(match[1]), float(match[2])
