"""Every command, start-up included, on a small study, one of the paper's size, and one ten times that.

python -m benchmarks.commands [small] [paper] [large]
"""

import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from PIL import Image

from benchmarks.analyze import OBSERVERS, PICTURES, add_observers, build_study
from benchmarks.common import measured_run
from tracker.study.folder import Study

# The largest has ten times the observers and, for the commands that read only pictures, ten times the pictures.
SIZES = {"small": (60, 4, 1), "paper": (PICTURES, OBSERVERS, 1), "large": (PICTURES, 10 * OBSERVERS, 10)}


def varied_copies(study: Study, folder: Path, times: int) -> Path:
    """Shifted, since a true copy would be served from the cache."""
    folder.mkdir()
    for path in sorted((study.folder / "pictures").iterdir()):
        with Image.open(path) as image:
            for copy in range(times):
                image.rotate(0, translate=(9 * copy, 0)).save(folder / f"{copy}_{path.name}")
    return folder


def time_commands(folder: Path, pictures: int, observers: int, copies: int) -> dict[str, str]:
    study = build_study(folder / "study", pictures, min(observers, OBSERVERS))
    add_observers(study, observers)
    sessions, pictures_only, bids = study.session_paths(), folder / "pictures-only", folder / "bids"
    commands = {
        "--help": ["--help"],
        "check, one session": ["check", sessions[0]],
        "new": ["new", pictures_only, "--pictures", varied_copies(study, folder / "pictures", copies)],
        "screen": ["screen", pictures_only],
        "features, constructs": ["features", pictures_only, "--sets", "constructs"],
        "events, every session": ["events", *sessions, "--out", folder / "events.csv"],
        "analyze": ["analyze", study.folder],
        "analyze again": ["analyze", study.folder],
        "classify, gaze": ["classify", study.folder, "--features", "gaze", "--no-report"],
        "export": ["export", study.folder, "--bids", bids],
        "import, that export": ["import", pictures_only, bids],
        "simulate, one more observer": ["simulate", study.folder, "--observers", 1, "--rate", 60],
        "withdraw": ["withdraw", study.folder, "--participant", "sim001", "--yes"],
    }
    cells = {}
    for name, arguments in commands.items():
        cells[name] = "{:.1f} s, {:.0f} MB".format(*measured_run([sys.executable, "-m", "app", *arguments]))
        print(name, cells[name], file=sys.stderr)
    shutil.rmtree(folder)
    return cells


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame({size: time_commands(Path(folder, size), *SIZES[size]) for size in sys.argv[1:] or SIZES})
    print(f"| Command | {' | '.join(table.columns)} |\n|---{'|---' * len(table.columns)}|")
    for name, cells in table.iterrows():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
