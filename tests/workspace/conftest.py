import shutil

import numpy as np
import pytest
from PIL import Image

from tests.workspace.fixtures import *  # noqa: F403
from tracker.session.info import SessionInfo
from tracker.session.plain import append_plain_trials
from tracker.session.tables import blank_rows
from tracker.session.writer import whole_session
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import open_study
from tracker.study.manifest import Norms
from tracker.study.new import create_study
from tracker.study.screen import Screen

SCREEN = Screen(width_px=1000, height_px=800, width_mm=400, height_mm=320, distance_mm=600)
# Where the made-up eye rests in each trial, in the pixels of a 400x300 picture, for 400 ms each.
STOPS = [(50, 50), (350, 50), (350, 250), (50, 250), (200, 150)]
COLOURS = {"a.png": (200, 30, 30), "b.png": (30, 200, 30), "c.png": (30, 30, 200)}


def draw_pictures(folder):
    folder.mkdir(parents=True)
    for name, colour in COLOURS.items():
        Image.new("RGB", (400, 300), colour).save(folder / name)
    return folder


def write_session(study, participant, lost=(0, 0, 0), with_trials=True, pilot=False, visit=1):
    """Three 2 s trials at 250 Hz. `lost` is the share of each that is missing, from its end."""
    gaze, trials = blank_rows("gaze", 1500), blank_rows("trials", 3)
    gaze["time_us"] = np.arange(1500) * 4000
    points = np.tile(np.repeat(STOPS, 100, axis=0), (3, 1)) + np.array([300, 250])
    points = points + np.random.default_rng(list(participant.encode())).normal(0, 0.3, points.shape)
    seen = np.arange(1500) % 500 < 500 * (1 - np.repeat(lost, 500))
    for eye in ("left", "right"):
        gaze[f"{eye}_x_px"], gaze[f"{eye}_y_px"] = np.where(seen, points.T, np.nan)
        gaze[f"{eye}_gaze_valid"] = seen
    pictures = study.manifest.pictures
    trials["trial"], trials["picture"], trials["sha256"] = range(3), list(COLOURS), [p.sha256 for p in pictures]
    trials["onset_us"] = trials["baseline_onset_us"] = np.arange(3) * 2_000_000
    trials["offset_us"], trials["completed"], trials["task"] = trials["onset_us"] + 2_000_000, True, "free-viewing"
    trials["left_px"], trials["top_px"] = 300, 250
    trials["width_px"] = trials["picture_width_px"] = 400
    trials["height_px"] = trials["picture_height_px"] = 300
    info = SessionInfo(
        participant=participant, source="imported", screen=SCREEN, complete=True, pilot=pilot, visit=visit
    )
    path = study.sessions_dir / f"{participant.replace('<b>', '')}{'-pilot' * pilot}{'_' * (visit - 1)}.h5"
    with whole_session(path, info, study.manifest) as store:
        store.append("gaze", gaze)
        append_plain_trials(store, trials if with_trials else trials[:0])
    return path


def new_study(folder):
    study, _ = create_study(folder, pictures=draw_pictures(folder / "pictures"), screen=SCREEN)
    for picture, valence in zip(study.manifest.pictures, (2, 5, 8), strict=True):
        picture.norms = Norms(valence=valence)
    study.save()
    return study


@pytest.fixture
def study(tmp_path):
    """P2 has a good, a fair and a poor trial. P10 is all good."""
    made = new_study(tmp_path / "study")
    write_session(made, "P2", lost=(0, 0.2, 0.6))
    write_session(made, "P10")
    return made


@pytest.fixture(scope="session")
def _simulated(tmp_path_factory):
    made = new_study(tmp_path_factory.mktemp("simulated") / "study")
    made.manifest.protocol.name = "combined"
    made.manifest.protocol.picture_s = made.manifest.protocol.sam_picture_s = 3
    made.save()
    simulate_study(made, 6, rate_hz=60)
    return made.folder


@pytest.fixture
def simulated(_simulated, tmp_path):
    return open_study(shutil.copytree(_simulated, tmp_path / "simulated"))
