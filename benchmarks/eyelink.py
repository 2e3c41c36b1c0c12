"""A 500 MB EyeLink ASC file: `foveal import`, start-up and writing included, against pymovements' `from_asc` alone.

The file is made up here: both eyes at 1000 Hz, with the tracker's events, blinks and an experiment's messages.
`python -m benchmarks.eyelink 0.05 PYTHON` uses 0.05 GB, and the pymovements that another Python has.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import measured_run
from tracker.session.reader import Session
from tracker.study.new import create_study

ROWS_A_TRIAL = 5000
_PYMOVEMENTS = "import sys, pymovements; pymovements.gaze.from_asc(sys.argv[1])"
_OPENING = """MSG\t{before} TRIALID {trial}
MSG\t{before} RECCFG CR 1000 2 1 LR
MSG\t{before} GAZE_COORDS 0.00 0.00 1919.00 1079.00
START\t{start} \tLEFT\tRIGHT\tSAMPLES\tEVENTS
PUPIL\tAREA
EVENTS\tGAZE\tLEFT\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2
SAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2
MSG\t{start} !V IMGLOAD FILL photo{trial}.jpg
"""
_CLOSING = """END\t{end} \tSAMPLES\tEVENTS\tRES\t  35.16\t  35.13
MSG\t{end} !V TRIAL_VAR cue {cue}
MSG\t{end} TRIAL_RESULT 0
"""


def _trial_template() -> tuple[str, np.ndarray]:
    """A trial's lines with a place for each stamp, and those stamps from the trial's start."""
    rng = np.random.default_rng(0)
    lines = []
    stamps = []
    for row in range(ROWS_A_TRIAL):
        eyes = [f"\t{x:7.1f}\t{y:7.1f}\t{area:7.1f}" for x, y, area in rng.uniform(100, 1000, (2, 3))]
        lines.append("%d" + ("\t   .\t   .\t    0.0" * 2 if row < 150 else "".join(eyes)) + "\t.....")
        stamps.append(row)
        if row % 250 == 249:
            for eye in "LR":
                lines += [f"EFIX {eye}   %d\t%d\t220\t  513.9\t  391.2\t    985", f"SFIX {eye}   %d"]
                stamps += [row - 219, row, row]
    return "\n".join(lines) + "\n", np.array(stamps)


def write_asc(path: Path, size: float) -> int:
    """Returns the number of samples."""
    template, stamps = _trial_template()
    trial = 0
    with path.open("w", encoding="ascii") as file:
        file.write("** CONVERTED FROM made-up.edf\nMSG\t1 DISPLAY_COORDS 0 0 1919 1079\n")
        while file.tell() < size:
            start = 1_000_000 + trial * (ROWS_A_TRIAL + 2000)
            file.write(_OPENING.format(before=start - 20, start=start, trial=trial))
            file.write(template % tuple((stamps + start).tolist()))
            file.write(_CLOSING.format(end=start + ROWS_A_TRIAL, cue=trial % 2))
            trial += 1
    return trial * ROWS_A_TRIAL


def _cost(command: list) -> tuple[float, float]:
    """Seconds of processor time on all cores, which a busy machine disturbs little, and peak megabytes."""
    before = os.times()
    seconds, megabytes = measured_run(command)
    after = os.times()
    # Windows does not count a child's time.
    return (sum(after[2:4]) - sum(before[2:4])) or seconds, megabytes


def main(gigabytes: float = 0.5, python: str = sys.executable) -> None:
    with tempfile.TemporaryDirectory() as folder:
        asc = Path(folder) / "p1.asc"
        samples = write_asc(asc, gigabytes * 1e9)
        study = create_study(Path(folder) / "study")[0]
        screen = "--screen-mm", "528x297", "--distance-mm", "650"
        costs = {"foveal import": _cost([sys.executable, "-m", "app", "import", study.folder, asc, *screen])}
        if Session(study.session_paths()[0]).sample_count != samples:
            raise SystemExit("The import lost samples.")
        if subprocess.run([python, "-c", "import pymovements"], capture_output=True, check=False).returncode:
            print("pymovements is not installed, so there is nothing to compare with.")
        else:
            costs["pymovements"] = _cost([python, "-W", "ignore", "-c", _PYMOVEMENTS, asc])
    print(f"| {gigabytes:g} GB, {samples:,} samples | Processor time | Peak memory |\n|---|---|---|")
    for name, (seconds, megabytes) in costs.items():
        print(f"| {name} | {seconds:.1f} s | {megabytes:,.0f} MB |")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 0.5, *sys.argv[2:3])
