"""How long after a picture's swap its marker leaves, and whether any is lost.

It uses the display if there is one (`xvfb-run -a` will do). A pseudo-terminal stands in for the trigger box, and LSL
runs in a network namespace of its own. The recorder stores 1200 samples a second meanwhile.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from app.qt import has_display
from benchmarks.common import ROOT
from benchmarks.timing import TRIALS, make_study
from tests.devices.lsl_listener import can_listen, listen_to
from tests.devices.trigger_boxes import PseudoBox
from tracker.session.reader import Session

FLAGS = "--participant", "timing", "--tracker", "mouse", "--rate", "1200", "--autopilot"


def report(route: str, session: Session, codes: list[int], times_us: list[float]) -> None:
    stored = session.table("markers")["code"].tolist()
    if codes != stored or len(codes) != len(session.trials):
        raise SystemExit(f"{route}: {len(session.trials)} pictures, {len(stored)} markers stored, {len(codes)} read.")
    delays_ms = (np.array(times_us) - session.trials["onset_us"]) / 1000
    spread = " | ".join(f"{ms:.2f}" for ms in np.percentile(abs(delays_ms), [50, 99, 100]))
    print(f"| {route} | {len(codes)} | {spread} |", flush=True)


def main() -> None:
    if not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    print("| From the swap until | Markers, none lost | Median, ms | 99th percentile | Worst |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        study = make_study(Path(scratch, "serial"), (1024, 768), TRIALS, picture_s=0.05, mask_s=0.05)
        box = PseudoBox(Path(scratch)).plug_in()
        command = [sys.executable, "-m", "app", "record", str(study.folder), *FLAGS, f"--markers=serial:{box.name}"]
        subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
        box.unplug()
        session = Session(*study.session_paths())
        codes = [byte for byte, _ in box.received if byte]
        report("The write to the port begins", session, codes, session.table("markers")["time_us"].tolist())
        report("Another process has read it", session, codes, [time_us for byte, time_us in box.received if byte])
        if not can_listen():
            print("\nLSL was left out: it needs pylsl and a network namespace.")
            return
        study = make_study(Path(scratch, "lsl"), (1024, 768), TRIALS, picture_s=0.05, mask_s=0.05)
        stream = listen_to("record", study.folder, *FLAGS, "--markers=lsl")["streams"]["Markers"]
        session = Session(*study.session_paths())
        codes = [int(code) for (code,) in stream["values"]]
        report("Its LSL stamp", session, codes, stream["stamps_us"])
        report("An LSL inlet in another process has it", session, codes, stream["arrivals_us"])


if __name__ == "__main__":
    main()
