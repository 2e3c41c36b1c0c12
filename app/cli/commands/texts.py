"""`foveal texts`"""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import StudyFolder
from tracker.errors import FovealError


def command(
    folder: StudyFolder,
    language: Annotated[str, typer.Option(metavar="CODE", help="Such as de, ja or pt-BR.")],
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="Write the table for a translator.")] = None,
    table: Annotated[Path | None, typer.Option("--in", metavar="TABLE", help="Take the filled table in.")] = None,
) -> None:
    """Write all that participants read to one table, or take its translations in."""
    from analysis.readers.translations import read_translations, write_translations
    from tracker.study.folder import open_study
    from tracker.wording import counted

    study = open_study(folder)
    if out is not None and table is None:
        missing = write_translations(study.manifest, language, out)
        typer.echo(f"Wrote {out}, with {counted(missing, 'translation')} missing. Take it back in with --in.")
    elif table is not None and out is None:
        manifest, notes = read_translations(study.manifest, language, table)
        study.with_manifest(manifest).save()
        typer.echo("\n".join(notes))
    else:
        raise FovealError("Give either --out CSV, to write the texts, or --in TABLE, to take translations in.")
