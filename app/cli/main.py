"""The `foveal` command. Each module in `commands/` is one subcommand, and only the one asked for is imported."""

import ctypes
import glob
import io
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

import typer

from app.cli import commands
from app.log import explain, start_log
from tracker import VERSION

HELP = "Eye-tracking studies of how pictures make people feel. `foveal [PATH]` opens the window."
# The order of a study, for --help. Commands that are not named come last.
ORDER = ["demo", "new", "record", "simulate", "check", "events", "import", "analyze", "features", "classify", "export"]
_ERROR_ICON = 0x10


def command_modules() -> dict[str, str]:
    """Command name to module name. `import_.py` is `import`, and `display_test.py` is `display-test`."""
    found = {info.name.rstrip("_").replace("_", "-"): info.name for info in pkgutil.iter_modules(commands.__path__)}
    return {name: found[name] for name in [*ORDER, *found] if name in found}


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"foveal {VERSION}")
        raise typer.Exit


def build_app(only: str | None = None) -> typer.Typer:
    app = typer.Typer(help=HELP, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback()
    def options(
        version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version and exit."),
    ) -> None: ...

    for name, module in command_modules().items():
        if only in (None, name):
            app.command(name)(import_module(f"{commands.__name__}.{module}").command)
    return app


def _with_command(arguments: list[str]) -> list[str]:
    """`foveal` and `foveal PATH` mean `foveal open`. A bare word that is no file is left to fail as a command."""
    if not arguments:
        return ["open"]
    first = arguments[0]
    if first in command_modules() or first.startswith("-") or (first.isalpha() and not Path(first).exists()):
        return arguments
    return ["open", *arguments]


def _show_error(message: str) -> None:
    if sys.platform == "win32" and sys.stderr is None:  # Started from the Start menu, and Qt may be what failed.
        ctypes.windll.user32.MessageBoxW(None, message, "Foveal", _ERROR_ICON)
    else:
        typer.echo(f"Error: {message}", err=True)


def run(arguments: list[str]) -> int:
    """Run a command and return its exit status. Users get one message; tracebacks go to the log."""
    arguments = _with_command(arguments)
    try:
        build_app(arguments[0] if arguments[0] in command_modules() else None)(arguments, prog_name="foveal")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except Exception as error:
        _show_error(explain(error))
        return 1
    return 0


def expand_wildcards(arguments: list[str]) -> list[str]:
    """As a shell would, which Windows's do not. There only * and ? are wild, and what matches nothing stays."""
    expanded = []
    for argument in arguments:
        is_pattern = not argument.startswith("-") and ("*" in argument or "?" in argument)
        matches = glob.glob(argument.replace("[", "[[]")) if is_pattern else []  # noqa: PTH207
        expanded += sorted(matches) or [argument]
    return expanded


def main() -> None:
    on_windows = sys.platform == "win32"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A pipe gets Windows's code page, which lacks most letters.
            stream.reconfigure(encoding="utf-8" if on_windows else None, errors="backslashreplace")
    start_log()
    sys.exit(run(expand_wildcards(sys.argv[1:]) if on_windows else sys.argv[1:]))
