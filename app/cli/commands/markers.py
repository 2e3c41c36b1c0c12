import json
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import AsJson
from tracker.devices.markers.ports import BOXES, DEFAULT_BOX, TEST_CODE, MarkerSpec, open_markers, parse_markers
from tracker.errors import FovealError

Markers = Annotated[
    str | None, typer.Option("--markers", metavar="serial:PORT|lsl", help="Where markers go. Default: nowhere.")
]
TriggerBox = Annotated[
    str | None, typer.Option("--box", metavar="|".join(BOXES), help=f"The trigger box's make. Default: {DEFAULT_BOX}.")
]
_LISTENER_WITHIN_S = 15


def marker_spec(markers: str | None, box: str | None) -> MarkerSpec | None:
    if markers is None and box is not None:
        raise FovealError("--box needs the box's port. Add --markers serial:PORT.")
    return None if markers is None else parse_markers(markers, box)


def command(
    study: Annotated[Path | None, typer.Argument(metavar="STUDY", help="List this study's codes.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="Save the list as a table.")] = None,
    markers: Markers = None,
    box: TriggerBox = None,
    as_json: AsJson = False,
) -> None:
    """List a study's marker codes, or with --markers send a test code."""
    spec = marker_spec(markers, box)
    if (study is None) == (spec is None) or (out and study is None):
        raise FovealError("Name a study to list its codes, or else give --markers to send a test code.")
    if spec is not None:
        _send_test_code(spec)
        typer.echo(json.dumps({"sent": TEST_CODE}) if as_json else f"Sent {TEST_CODE}. Look for it in your recording.")
    elif study is not None:
        _list_codes(study, out, as_json)


def _send_test_code(spec: MarkerSpec) -> None:
    from tracker.devices.base import local_us

    with closing(open_markers(spec, local_us)) as port:
        if not port.is_heard(_LISTENER_WITHIN_S):
            raise FovealError("No program took up the stream 'Foveal markers'. Have your recorder look for it now.")
        port.send(TEST_CODE, "test", local_us())
    if port.problem:
        raise FovealError(port.problem.partition(";")[0].rstrip(".") + ".")


def _list_codes(study: Path, out: Path | None, as_json: bool) -> None:
    import pandas as pd

    from analysis.exports.tables import write_csv
    from tracker.files import refuse_foreign_file
    from tracker.study.folder import open_study
    from tracker.study.planning.marker_codes import Code, MarkerCodes

    table = MarkerCodes(open_study(study).manifest).table
    if out is not None:
        refuse_foreign_file(out, b"code,label")
        write_csv(pd.DataFrame(table, columns=Code._fields), out)
    if as_json:
        typer.echo(json.dumps({"codes": [row._asdict() for row in table]}))
    else:
        typer.echo("\n".join([f"Saved in {out}"] * bool(out) + [f"{code:3}  {label}" for code, label in table]))
