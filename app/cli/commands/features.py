"""`foveal features`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from analysis.pictures.sets import SETS
from app.cli.options import AsJson, StudyFolder
from app.cli.output import terminal_progress
from tracker.errors import FovealError

if TYPE_CHECKING:
    from tracker.study.folder import Study


def command(
    study: StudyFolder,
    sets: Annotated[
        str, typer.Option(metavar="A,B", help=f"Any of {', '.join(SETS)}. `handmade` is the first seven.")
    ] = "constructs",
    weights: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SET=MODEL", help="A deep set's model: a name, a folder or `default`. The study keeps it."
        ),
    ] = None,
    drop_shapeless: Annotated[
        bool | None,
        typer.Option(
            "--drop-shapeless/--keep-shapeless",
            help="Whether correlations leave out pictures with neither roundness nor angularity. The study keeps it.",
        ),
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Cores to use. Default: all.")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    report: Annotated[bool, typer.Option(help="Put the constructs' correlations into report.html.")] = True,
    as_json: AsJson = False,
) -> None:
    """Measure a study's pictures, and write a table for each feature set."""
    from analysis.pictures.extraction.extract import write_features
    from analysis.pictures.extraction.settings import load_feature_settings, save_feature_settings, with_weights
    from tracker.study.folder import open_study
    from tracker.wording import counted

    opened = open_study(study)
    settings = saved = load_feature_settings(opened)
    for choice in weights or []:
        name, equals, model = choice.partition("=")
        if not equals:
            raise FovealError(f"--weights takes a set and its model, such as vgg19=FOLDER, but got {choice!r}.")
        settings = with_weights(settings, name, model)
    if drop_shapeless is not None:
        settings = settings.model_copy(update={"drop_shapeless": drop_shapeless})
    with terminal_progress() as progress:
        written = write_features(opened, sets.split(","), progress, jobs, cluster, settings)
    if settings != saved:
        save_feature_settings(opened, settings, saved)
    for message in written.problems.values():
        typer.echo(f"Left out: {message}", err=True)

    files = {name: str(path) for name, path in written.files.items()}
    summary = {"pictures": written.pictures, "unreadable": written.problems, "files": files}
    lines = [f"Measured {counted(written.pictures, 'picture')}.", *(f"Wrote {path}" for path in files.values())]
    if "constructs" in files and report:
        try:
            _correlate(opened, summary, lines)
        except FovealError as error:  # The tables are whole, and they are what was asked for.
            typer.echo(f"The report was not brought up to date: {error}", err=True)
    typer.echo(json.dumps(summary) if as_json else "\n".join(lines))


def _correlate(study: "Study", summary: dict[str, Any], lines: list[str]) -> None:
    from analysis.report.sections.constructs import findings, notes_on
    from analysis.results.correlations import load_scores

    if (scores := load_scores(study)) is None:
        return
    summary.update(correlations=scores.correlations.to_dict("records"), simulated=scores.kind == "simulated")
    lines += [*findings(scores), *notes_on(scores)]
    if len(scores.correlations):
        from analysis.analyze import refresh_report

        with terminal_progress() as progress:
            summary["report"] = str(refresh_report(study, progress))
        lines.append(f"The report is {summary['report']}.")
