"""`foveal [PATH]`"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    path: Annotated[Path | None, typer.Argument(metavar="[PATH]", help="A study's folder or a session file.")] = None,
) -> None:
    """Open the window, on a study or a session file if given."""
    from app.qt import check_qt
    from app.workspace.opening import is_foreign, open_path

    if path is not None and not is_foreign(path):
        open_path(path)  # A wrong path is told where it was typed.
    check_qt()
    from app.workspace.launch import open_window

    open_window(path)
