"""`foveal classify`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import AsJson, StudyFolder
from app.cli.output import terminal_progress
from tracker.errors import FovealError

if TYPE_CHECKING:
    from analysis.learning.runs import Run

_CUTS = "The cut-offs of the low and high {} classes, on 1-9. [default: {}]"


def command(
    folder: StudyFolder,
    features: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Feature sets, such as gaze, clip, vgg16 or constructs. Several are fused."),
    ] = None,
    group_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Hold out whole groups of this manifest column, such as theme.")
    ] = None,
    paper: Annotated[
        str | None, typer.Option(metavar="tavakoli|lu|both", help="Run a paper's whole table of experiments.")
    ] = None,
    scheme: Annotated[str, typer.Option(metavar="default|tavakoli|lu", help="How to train and test.")] = "default",
    target: Annotated[str, typer.Option(metavar="valence|arousal", help="What to predict.")] = "valence",
    valence_cuts: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help=_CUTS.format("valence", "4.5 6.63"))
    ] = None,
    arousal_cuts: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help=_CUTS.format("arousal", "3.7 6.4"))
    ] = None,
    category: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one content category in Tavakoli's third picture set.")
    ] = None,
    repeats: Annotated[int | None, typer.Option(metavar="N", help="Repeats of the cross-validation.")] = None,
    permutations: Annotated[int, typer.Option(metavar="N", help="Also test against N shuffles of the labels.")] = 0,
    seed: Annotated[int, typer.Option(metavar="N", help="Fixes the folds and all resampling.")] = 0,
    save_model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also train on every picture, for `foveal predict`.")
    ] = None,
    report: Annotated[bool, typer.Option(help="Bring results/report.html up to date.")] = True,
    as_json: AsJson = False,
) -> None:
    """Predict how pleasant pictures are, and show how much of that is content bias."""
    from analysis.learning.request import PAPERS, Request
    from tracker.models import validated
    from tracker.study.folder import open_study

    study = open_study(folder)
    fields = {
        "features": ",".join(features or []).split(","),
        "scheme": scheme.lower(),
        "target": target.lower(),
        "valence_cuts": valence_cuts,
        "arousal_cuts": arousal_cuts,
        "group_by": group_by,
        "category": category,
        "repeats": repeats,
        "permutations": permutations,
        "seed": seed,
    }
    given = {name: value for name, value in fields.items() if value is not None}
    paper = paper and paper.lower()
    papers: list[str | None] = [*PAPERS] if paper == "both" else [paper]
    requests = [validated(Request, given | {"paper": name}, "foveal classify") for name in papers]

    from analysis.learning.classify import classify, train_and_save
    from analysis.learning.labelling import NotEnoughData

    runs = []
    refusals = {}
    report_path = None
    with terminal_progress() as progress:
        if save_model:
            train_and_save(study, requests[0], save_model, progress)
        for request in requests:
            try:
                runs.append(classify(study, request, progress))
            except NotEnoughData as error:  # One paper's table may be possible where the other's is not.
                refusals[request.paper] = str(error)
        if not runs:
            raise FovealError(" ".join(refusals.values()))
        if report:
            from analysis.analyze import refresh_report

            try:
                report_path = refresh_report(study, progress=progress)
            except FovealError as error:
                typer.echo(f"The scores are stored, but the report was not updated. {error}", err=True)

    if as_json:
        summaries = {run.request.paper: run.summary() for run in runs}
        skipped = {name: {"skipped": why} for name, why in refusals.items()}
        typer.echo(json.dumps(summaries | skipped if paper == "both" else runs[0].summary(), indent=2))
        return
    for run in runs:
        _print_run(run)
    for refusal in refusals.values():
        typer.echo(f"Skipped: {refusal}")
    for label, path in (("Model", save_model), ("Report", report_path)):
        if path:
            typer.echo(f"{label}: {path}")


def _print_run(run: "Run") -> None:
    import shutil
    import textwrap

    import pandas as pd

    from analysis.report.classifiers.tables import reading_frame, scored_tables
    from analysis.report.classifiers.wording import findings, run_title, skipped

    def say(paragraph: str) -> None:
        typer.echo(textwrap.fill(paragraph, min(110, shutil.get_terminal_size((110, 24)).columns)) + "\n")

    for paragraph in (run_title(run), *findings(run)):
        say(paragraph)
    if len(run.experiments) > 1:
        for title, rows in scored_tables(run).items():
            typer.echo(f"{title}\n{reading_frame(rows).set_index('Features').rename_axis(None).to_string()}\n")
    for paragraph in skipped(run):
        say(paragraph)
    if not run.request.paper:
        score = run.headline
        matrix = pd.DataFrame(score.confusion, score.classes, score.classes).to_string(float_format="{:.1%}".format)
        held_out = f", with each {run.groups} held out" if run.request.group_by else ""
        typer.echo(f"True classes (rows) against predicted ones{held_out}\n{matrix}\n")
