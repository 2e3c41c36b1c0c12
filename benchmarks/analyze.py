"""`foveal analyze` on a simulated study the size of Tavakoli et al.'s: 20 observers, 397 trials, 60 Hz.

`--ten-times` adds a run with 200 observers, which takes some minutes and 3 GB of disk.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from app.demo.drawing import PALETTES, SIZE_PX, draw_scene
from benchmarks.common import measured_run
from benchmarks.iovc import plain_iovc
from tracker.files import sha256_of
from tracker.participants.identity import new_token
from tracker.session.reader import Session
from tracker.session.tables import EYES, TABLES
from tracker.session.writer import whole_session
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import Study
from tracker.study.manifest import Manifest, Norms, Picture
from tracker.study.model.settings import ProtocolSettings
from tracker.study.screen import Screen

PICTURES, REPEATS, OBSERVERS = 382, 15, 20
# Simulating takes longer than analysing, so the other observers are these with their gaze displaced.
SIMULATED = 4
SCREEN = Screen(width_px=1600, height_px=1200, width_mm=386, height_mm=290, distance_mm=675)


def build_study(folder, picture_count=PICTURES, observers=OBSERVERS):
    rng, pictures = np.random.default_rng(0), []
    (folder / "pictures").mkdir(parents=True)
    for number in range(picture_count):
        path = folder / "pictures" / f"{number:03}.jpg"
        draw_scene("block", int(rng.integers(3, 9)), str(rng.choice(list(PALETTES))), number).save(path)
        norms = Norms(valence=rng.uniform(2, 8), arousal=rng.uniform(2, 7))
        size = {"width_px": SIZE_PX[0], "height_px": SIZE_PX[1]}
        pictures.append(Picture(path=f"pictures/{path.name}", sha256=sha256_of(path), norms=norms, **size))
    study = Study(folder, Manifest(screen=SCREEN, protocol=ProtocolSettings(repeats=REPEATS), pictures=pictures))
    study.save()
    simulate_study(study, SIMULATED, 60)
    add_observers(study, observers)
    return study


def add_observers(study, total):
    originals = [Session(path) for path in study.session_paths()[:SIMULATED]]
    for number in range(len(study.session_paths()) + 1, total + 1):
        original, name = originals[number % SIMULATED], f"sim{number:03}"
        tables = {table: original.table(table) for table in TABLES}
        for axis, shift_px in zip("xy", np.random.default_rng(number).normal(0, 25, 2), strict=True):
            for eye in EYES:
                tables["gaze"][f"{eye}_{axis}_px"] += shift_px
        info = original.info.model_copy(update={"participant": name, "person": new_token()})
        with whole_session(study.sessions_dir / f"{name}.h5", info, study.manifest) as store:
            for table, rows in tables.items():
                store.append(table, rows)
        answers = (study.private_dir / f"{original.path.stem}.json").read_text("utf-8")
        answers = answers.replace(original.info.participant, name).replace(original.info.person, info.person)
        (study.private_dir / f"{name}.json").write_text(answers, "utf-8")


def timed_analysis(study, *flags):
    """Seconds and peak megabytes of the whole command, start-up included."""
    return measured_run([sys.executable, "-m", "app", "analyze", str(study.folder), *flags])


def plain_seconds(study):
    """The plain IOVC of every picture, from its time on three."""
    fixations = pd.read_csv(study.results_dir / "fixations.csv").query("mapped")
    start = time.perf_counter()
    for number in range(3):
        rows = fixations[fixations["picture"] == f"{number:03}.jpg"]
        plain_iovc(*(rows[name].to_numpy() for name in ("x", "y", "participant")), SIZE_PX, SCREEN.px_per_degree)
    return (time.perf_counter() - start) / 3 * PICTURES


def main():
    with tempfile.TemporaryDirectory() as folder:
        study = build_study(Path(folder) / "study")
        runs = {"From raw sessions to the report": timed_analysis(study)}
        runs["Again, with nothing changed"] = timed_analysis(study)
        runs["With another term to compare by"] = timed_analysis(study, "--compare", "arousal")
        plain_s = plain_seconds(study)
        add_observers(study, OBSERVERS + 1)
        runs["After adding one participant"] = timed_analysis(study)
        print("| Run | Seconds | Peak MB | Plain IOVC alone |\n|---|---|---|---|")
        for label, (seconds, peak) in runs.items():
            print(f"| {label} | {seconds:.1f} | {peak:.0f} | {plain_s:.0f} s, {plain_s / seconds:.0f} times as long |")
        if "--ten-times" in sys.argv:
            add_observers(study, 10 * OBSERVERS)
            shutil.rmtree(study.results_dir)
            print("| 200 observers, from raw sessions | {:.1f} | {:.0f} | |".format(*timed_analysis(study)))


if __name__ == "__main__":
    main()
