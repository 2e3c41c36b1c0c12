"""Made-up sessions and studies of the sizes that the workspace benchmark needs."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

from tracker.session.info import SessionInfo
from tracker.session.plain import append_plain_trials
from tracker.session.reader import Session
from tracker.session.tables import blank_rows
from tracker.session.writer import whole_session
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import Study
from tracker.study.manifest import Manifest, Norms, Picture
from tracker.study.new import create_study
from tracker.study.screen import Screen

SCREEN = Screen(width_px=1920, height_px=1080, width_mm=528, height_mm=297, distance_mm=650)
SIZE = (1024, 768)
FIXATIONS_A_TRIAL = 15
OBSERVERS = 6  # In the study that holds the two lone sessions.


def _photographs(folder: Path, count: int) -> list[str]:
    folder.mkdir(parents=True)
    names = [f"{index:04}.jpg" for index in range(count)]
    Image.fromarray(data.astronaut()).resize(SIZE).save(folder / names[0], quality=90)
    for name in names[1:]:
        shutil.copyfile(folder / names[0], folder / name)
    return names


def minute_and_hour(folder: Path) -> tuple[Path, Path]:
    """Two lone 1200 Hz sessions of 6 s trials. The long one is the short one's minute sixty times over."""
    _photographs(folder / "pictures", 10)
    study, _ = create_study(folder, pictures=folder / "pictures", screen=SCREEN)
    study.manifest.protocol.picture_s, study.manifest.protocol.mask_s = 6, 0
    session = Session(simulate_study(study, OBSERVERS, rate_hz=1200)[0])
    start_us, end_us = session.trials["onset_us"][0], session.trials["offset_us"][-1]
    paths = folder / "minute.h5", folder / "hour.h5"
    for path, minutes in zip(paths, (1, 60), strict=True):
        gaze, trials = session.gaze(start_us, end_us), session.trials.copy()
        with whole_session(path, session.info, study.manifest) as store:
            repeated = []
            for _ in range(minutes):
                store.append("gaze", gaze)
                repeated.append(trials.copy())
                gaze["time_us"] += end_us - start_us
                trials["trial"] += len(trials)
                for name in ("baseline_onset_us", "onset_us", "offset_us"):
                    trials[name] += end_us - start_us
            append_plain_trials(store, np.concatenate(repeated))
    return paths


def large_study(folder: Path, observers: int, pictures: int) -> Path:
    """Sessions of fixations alone, which keeps the files small and the tables their full size."""
    random = np.random.default_rng(0)
    names = _photographs(folder / "pictures", pictures)
    listed = [Picture(path=f"pictures/{name}", norms=Norms(valence=random.uniform(1, 9))) for name in names]
    study = Study(folder, Manifest(px_per_degree=36, picture_px=SIZE, pictures=listed))
    study.save()
    trials = blank_rows("trials", pictures)
    trials["trial"], trials["picture"], trials["completed"] = np.arange(pictures), names, True
    trials["picture_width_px"], trials["picture_height_px"] = SIZE
    fixations = blank_rows("fixations", pictures * FIXATIONS_A_TRIAL)
    fixations["trial"] = trials["trial"].repeat(FIXATIONS_A_TRIAL)
    for observer in range(observers):
        fixations["x_px"], fixations["y_px"] = (random.normal(side / 2, side / 6, len(fixations)) for side in SIZE)
        fixations["duration_ms"] = random.gamma(4, 70, len(fixations))
        info = SessionInfo(participant=f"P{observer}", source="imported", simulated=True, complete=True)
        with whole_session(study.sessions_dir / f"P{observer}.h5", info) as store:
            append_plain_trials(store, trials)
            store.append("fixations", fixations)
    return folder
