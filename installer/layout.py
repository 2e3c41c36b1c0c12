"""Lays out all that the installer copies: Windows's own Python with Foveal in it, and the `foveal` command."""

import io
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
# pip judges conditions by the computer that it runs on. `.ci/wine` fails if this list lacks one.
_ONLY_ON_WINDOWS = ["colorama", "tzdata"]
# With this list Python ignores PYTHONPATH and any other Python on the computer. Add-ons outlive an upgrade.
_SEARCH_PATH = ["Lib", "DLLs", ".", r"Lib\site-packages", rf"..\add-ons\{PYTHON}"]
_COMMAND = 'from app.cli.main import main\n\nif __name__ == "__main__":\n    main()\n'
_UNUSED = "bin etc libs conda-meta include share Scripts Tools Library/include Library/lib Lib/idlelib Lib/test"
_UNUSED_IN_PACKAGES = (
    "bin pyarrow/include PySide6/include PySide6/metatypes PySide6/qml PySide6/typesystems "
    "networkx/**/tests pandas/tests pyarrow/tests scipy/**/tests sklearn/**/tests"
)


def lay_out(folder: Path, extras: str) -> None:
    """Fill `folder` with `runtime` and `bin`. It runs on Linux, and nothing of Windows's is run."""
    if not sys.version.startswith(f"{PYTHON}."):  # pip picks each library's pin and build by its own Python.
        sys.exit(f"Run this with Python {PYTHON}, which the installer holds.")
    runtime = folder.absolute() / "runtime"
    with tempfile.TemporaryDirectory() as scratch:
        _add_python(runtime, Path(scratch))
        _add_foveal(runtime / "Lib/site-packages", extras, Path(scratch))
    (runtime / f"python{PYTHON.replace('.', '')}._pth").write_text("\n".join(_SEARCH_PATH) + "\n", encoding="utf-8")
    _add_command(folder / "bin/foveal.exe", runtime)


def _add_python(runtime: Path, scratch: Path) -> None:
    create = ["micromamba", "create", "-q", "-y", "-r", scratch / "mamba", "-p", runtime, "--platform", "win-64"]
    _run(*create, "-c", "conda-forge", f"python={PYTHON}", "pip")
    _delete_folders(runtime, _UNUSED)
    for symbols in runtime.rglob("*.pdb"):
        symbols.unlink()


def _add_foveal(packages: Path, extras: str, scratch: Path) -> None:
    pip = [sys.executable, "-m", "pip", "-q", "--disable-pip-version-check"]
    _run(*pip, "wheel", "--no-deps", "-w", scratch, ROOT)
    (wheel,) = scratch.glob("*.whl")
    for_windows = ["--platform", "win_amd64", "--only-binary=:all:", "-c", ROOT / "constraints.txt"]
    into = ["--target", packages, "--upgrade", "--no-compile", "--no-warn-conflicts"]
    _run(*pip, "install", *for_windows, *into, f"{wheel}[{extras}]", *_ONLY_ON_WINDOWS)
    _delete_folders(packages, _UNUSED_IN_PACKAGES)
    for origin in packages.glob("*.dist-info/direct_url.json"):  # It names a folder of this computer.
        origin.unlink()


def _add_command(path: Path, runtime: Path) -> None:
    """As pip makes a command, but finding Python beside itself. A batch file would mangle arguments with & or ^."""
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.writestr("__main__.py", _COMMAND)
    launcher = (runtime / "Lib/site-packages/pip/_vendor/distlib/t64.exe").read_bytes()
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(launcher + b"#!<launcher_dir>\\..\\runtime\\python.exe\r\n" + script.getvalue())


def _delete_folders(parent: Path, patterns: str) -> None:
    for folder in [found for pattern in patterns.split() for found in parent.glob(pattern)]:
        shutil.rmtree(folder, ignore_errors=True)


def _run(*command: object) -> None:
    subprocess.run([str(part) for part in command], check=True)
