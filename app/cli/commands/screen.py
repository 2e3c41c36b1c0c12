"""`foveal screen`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.options import AsJson
from app.cli.output import terminal_progress
from tracker.errors import FovealError
from tracker.files import refuse_foreign_file

if TYPE_CHECKING:
    from analysis.pictures.screening.flags import Flag, Screened

_Names = list[str] | None


def _names(text: str) -> Any:
    return typer.Option(metavar="WHAT", help=f"{text} May be repeated.")


def command(
    path: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder of pictures, or a study.")],
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="Write the flags to this table.")] = None,
    accept: Annotated[
        _Names, _names("Keep a picture, or every duplicate, face, text, explicit or unreadable one.")
    ] = None,
    drop: Annotated[_Names, _names("Take a picture, or all of such a kind, out of the study. Files stay.")] = None,
    undo: Annotated[_Names, _names("Take back the decision on a picture, or on `all`.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Cores to use. Default: all.")] = None,
    as_json: AsJson = False,
) -> None:
    """Flag near-duplicates, faces, pictures that are mostly text, and nude or gory ones."""
    import pandas as pd

    from analysis.exports.tables import write_csv
    from analysis.pictures.screening.flags import Flag, screen_folder
    from tracker.study.folder import MANIFEST_NAME
    from tracker.wording import counted

    if out and out.suffix.lower() != ".csv":
        raise FovealError(f"--out writes a table, so {out} must end in .csv.")
    if out:
        refuse_foreign_file(out, ",".join(Flag._fields).encode())
    dropped: list[str] = []
    if is_study := path.name == MANIFEST_NAME or (path / MANIFEST_NAME).is_file():
        screened, dropped = _screen_and_decide(path, accept or [], drop or [], undo or [], jobs)
    elif accept or drop or undo:
        raise FovealError(f"{path} is not a study, so it cannot keep decisions. Make one with `foveal new --pictures`.")
    else:
        with terminal_progress() as progress:
            screened = screen_folder(path, progress, jobs)
    count = screened.pictures
    flags = screened.flags
    if out:
        write_csv(pd.DataFrame(flags, columns=list(Flag._fields)), out)
    if as_json:
        found = {"pictures": count, "flags": [flag._asdict() for flag in flags], "dropped": dropped}
        typer.echo(json.dumps(found | {"not_checked": screened.not_checked}))
        return
    for flag in flags:
        typer.echo(f"{flag.kind:<11}{flag.picture}: {flag.detail}")
    if dropped:
        typer.echo(f"Dropped {counted(len(dropped), 'picture')} from the study. The files stay; --undo puts them back.")
    advice = " Decide with --accept and --drop, or under Features in the window." if flags and is_study else ""
    typer.echo(f"Flagged {len({flag.picture for flag in flags}):,} of {counted(count, 'picture')}.{advice}")
    if screened.not_checked:
        typer.echo(screened.not_checked)


def _screen_and_decide(
    path: Path, accept: list[str], drop: list[str], undo: list[str], jobs: int | None
) -> tuple["Screened", list[str]]:
    from analysis.pictures.screening import decisions
    from analysis.pictures.screening.flags import KINDS, screen_study
    from tracker.study.folder import open_study

    study = open_study(path)
    decided = decisions.load_decisions(study)
    known = {picture.name for picture in study.manifest.pictures} | set(decided.dropped)
    for flag, given, words in (("--accept", accept, KINDS), ("--drop", drop, KINDS), ("--undo", undo, ("all",))):
        for name in set(given) - known - set(words):
            raise FovealError(f"{flag} takes a picture's file name or {', '.join(words)}. {path} has no {name!r}.")
    if undo:
        study = decisions.undo(study, known if "all" in undo else undo)
    with terminal_progress() as progress:
        screened = screen_study(study, progress, jobs)
    decisions.note_explicit(study, screened)

    def still_open() -> list["Flag"]:
        return decisions.open_flags(screened, decisions.load_decisions(study))

    def meant(given: list[str]) -> list[str]:
        listed = {picture.name for picture in study.manifest.pictures}
        return sorted(listed & {*given, *(flag.picture for flag in still_open() if flag.kind in given)})

    if accept:
        decisions.accept(study, screened, meant(accept))
    if dropped := meant(drop):
        study = decisions.drop(study, screened, dropped)
    return screened._replace(pictures=len(study.manifest.pictures), flags=still_open()), dropped
