"""Builds the per-user Windows installer: `python -m installer.build`, on Linux, with micromamba and makensis."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from app.qt import ICON
from installer.layout import ROOT, lay_out
from tracker import VERSION


def build(path: Path) -> None:
    if missing := [tool for tool in ("micromamba", "makensis") if not shutil.which(tool)]:
        sys.exit(f"Install {' and '.join(missing)} first. On Debian, makensis is in the package nsis.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lay_out(folder, "lsl")
        if tobii := [*folder.rglob("*[Tt]obii_research*"), *folder.rglob("TittaPy*")]:
            sys.exit(f"{tobii[0].name} is part of Tobii's SDK, which may not be passed on.")
        shutil.copy(ROOT / "installer/user_path.py", folder / "runtime")
        shutil.copy(ROOT / "LICENSE", folder / "runtime/LICENSE_FOVEAL.txt")
        Image.open(ICON).save(folder / "runtime/foveal.ico")
        path.parent.mkdir(parents=True, exist_ok=True)
        settings = {"VERSION": VERSION, "FILES": folder, "OUT": path.absolute()}
        defines = [f"-D{name}={value}" for name, value in settings.items()]
        # makensis syncs its scratch file after every file that it packs, which can take most of the time.
        makensis = ["eatmydata", "makensis"] if shutil.which("eatmydata") else ["makensis"]
        subprocess.run([*makensis, "-V2", *defines, str(ROOT / "installer/foveal.nsi")], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / f"dist/Foveal-{VERSION}-setup.exe")
    arguments = parser.parse_args()
    build(arguments.out)
    print(f"{arguments.out}: {arguments.out.stat().st_size / 1e6:.0f} MB")
