"""`foveal predict`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import AsJson
from app.cli.output import terminal_progress
from tracker.files import refuse_foreign_file


def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="Saved by `foveal classify` or `foveal learn-norms`.")],
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Pictures and folders of pictures, or one study.")
    ],
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="Write the table here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score new pictures with a saved model."""
    from analysis.exports.tables import write_csv
    from analysis.learning.predict import predict
    from analysis.report.classifiers.wording import SIMULATED

    if out:
        refuse_foreign_file(out, b"picture,predicted,", b"picture,norms_from,")
    with terminal_progress() as progress:
        table, notes = predict(model, paths, progress)
    for note in [*notes, *([SIMULATED] if table["simulated"].any() else [])]:
        typer.echo(note, err=True)
    if out:
        write_csv(table, out)
    if as_json:
        typer.echo(json.dumps({"pictures": table.to_dict("records"), "notes": notes}, indent=2))
    elif out:
        typer.echo(f"Scored {len(table)} pictures: {out}")
    else:
        typer.echo(table.drop(columns="simulated").to_string(index=False, float_format="{:.2f}".format))
