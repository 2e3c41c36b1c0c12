"""A 1 GB Pro Lab export: `foveal import`, start-up and writing included, against `pandas.read_csv` alone.

The files are made up here, in Pro Lab's layout with decimal commas and with event and mouse rows mixed in.
`python -m benchmarks.importing 0.2` uses files of 0.2 GB.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import measured_run
from tracker.study.new import create_study

ROWS_A_TRIAL, TRIALS_A_RECORDING, STEP_US = 3000, 100, 1667
_PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1], sep='\\t', decimal=',')"
_EYES, _XY = ("left", "right"), "XY"
_ALWAYS = {"Sensor": "Eye Tracker", "Participant name": "@participant", "Presented Stimulus name": "@picture"}
_ON_REQUEST = {
    "Project name": "Affective pictures",
    "Export date": "01.03.2024",
    "Recording name": "@participant recording",
    "Recording date": "12.02.2024",
    "Recording start time": "10:31:07.412",
    "Recording duration": "512345",
    "Timeline name": "Timeline1",
    "Recording Fixation filter name": "Tobii I-VT (Fixation)",
    "Recording software version": "1.232.52758",
    "Recording resolution height": "1080",
    "Recording resolution width": "1920",
    "Recording monitor latency": "10,00",
    "Presented Media name": "@picture.jpg",
    "Presented Media width": "1440",
    "Presented Media height": "1080",
    "Presented Media position X (DACSpx)": "240",
    "Presented Media position Y (DACSpx)": "0",
    "Original Media width": "1024",
    "Original Media height": "768",
    "Eye movement type": "Fixation",
    "Gaze event duration": "283",
    "Mouse position X": "",
    "Mouse position Y": "",
}


def _measured(wide: bool) -> dict[str, list[str]]:
    rng, columns = np.random.default_rng(0), {}
    lost = rng.random(ROWS_A_TRIAL) < 0.05

    def add(name: str, values: np.ndarray, digits: int) -> None:
        columns[name] = [
            "" if gone else f"{v:.{digits}f}".replace(".", ",") for v, gone in zip(values, lost, strict=True)
        ]

    for eye in _EYES:
        point = {axis: rng.uniform(100, 1000, ROWS_A_TRIAL) for axis in _XY}
        for axis, values in point.items():
            add(f"Gaze point {eye} {axis} (DACSmm)", values * 0.275, 1)
            if wide:
                add(f"Gaze point {eye} {axis}", values, 0)
                add(f"Gaze point {eye} {axis} (MCSnorm)", values / 1440, 4)
                add(f"Gaze point {axis}", values, 0)
                add(f"Fixation point {axis}", values, 0)
        for axis, middle in zip("XYZ", (260, 110, 640), strict=True):
            add(f"Gaze direction {eye} {axis}", rng.uniform(-1, 1, ROWS_A_TRIAL), 5)
            add(f"Eye position {eye} {axis} (DACSmm)", rng.normal(middle, 3, ROWS_A_TRIAL), 1)
        add(f"Pupil diameter {eye}", rng.normal(3, 0.2, ROWS_A_TRIAL), 3)
        add(f"Eye openness {eye}", rng.normal(9, 0.5, ROWS_A_TRIAL), 3)
        columns[f"Validity {eye}"] = ["Invalid" if gone else "Valid" for gone in lost]
    return columns


def write_export(path: Path, size: float, wide: bool) -> tuple[int, int]:
    """Returns the numbers of gaze rows and of columns."""
    fixed = _ALWAYS | (_ON_REQUEST if wide else {}) | {"Event": "", "Event value": ""}
    measured = _measured(wide)
    tails = ["\t".join([*fixed.values(), *cells]) for cells in zip(*measured.values(), strict=True)]

    def aside(changes: dict[str, str]) -> str:
        return "\t".join([*(fixed | changes).values(), *[""] * len(measured)])

    tails[0], tails[-1] = (
        aside({"Sensor": "", "Event": f"ImageStimulus{edge}", "Event value": "@picture"}) for edge in ("Start", "End")
    )
    tails[100] = aside({"Sensor": "Mouse"})
    template, trial = "".join(f"%d\t%d\t{tail}\r\n" for tail in tails), 0
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        file.write("\t".join(["Recording timestamp", "Computer timestamp", *fixed, *measured]) + "\r\n")
        while file.tell() < size:
            person, picture = divmod(trial, TRIALS_A_RECORDING)
            stamps = (picture * ROWS_A_TRIAL + np.arange(ROWS_A_TRIAL)) * STEP_US
            text = template % tuple(np.column_stack([stamps, stamps + 10**10]).ravel().tolist())
            file.write(text.replace("@participant", f"P{person}").replace("@picture", f"photo{picture}"))
            trial += 1
    return trial * (ROWS_A_TRIAL - 3), 2 + len(fixed) + len(measured)


def main(gigabytes: float = 1.0) -> None:
    print("| Export | Gaze rows | `foveal import` | `pandas.read_csv` | Times as fast |")
    print("|---|---|---|---|---|")
    for wide in (True, False):
        with tempfile.TemporaryDirectory() as folder:
            export, study = Path(folder) / "export.tsv", Path(folder) / "study"
            rows, columns = write_export(export, gigabytes * 1e9, wide)
            create_study(study)
            screen = "--screen-px", "1920x1080", "--screen-mm", "528x297"
            ours = measured_run([sys.executable, "-m", "app", "import", str(study), str(export), *screen])
            theirs = measured_run([sys.executable, "-W", "ignore", "-c", _PANDAS, str(export)])
        cells = [f"{seconds:.1f} s, {megabytes:,.0f} MB" for seconds, megabytes in (ours, theirs)]
        ratio = f"{theirs[0] / ours[0]:.1f}"
        print(f"| {gigabytes:g} GB, {columns} columns | {rows:,} | {cells[0]} | {cells[1]} | {ratio} |", flush=True)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:2]))
