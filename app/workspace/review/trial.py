"""All that the replay shows of one trial. Loaded off the UI thread, reading only that trial's samples."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from analysis.dataset.cache import content_hash
from analysis.dataset.sittings import assumed_px_per_degree
from analysis.events.trials import TrialEvents, trial_events
from app.workspace.widgets.images import load_image
from tracker.errors import FovealError
from tracker.session.reader import Session
from tracker.session.tables import blank_rows
from tracker.study.folder import Study
from tracker.study.manifest import Picture
from tracker.study.pictures import picture_size
from tracker.study.screen import Placement

PICTURE_FIT = (2048, 1536)
TRACED = ("time_ms", "x", "y", "speed_deg_s", "pupil_mm")
PIECE_US = 20_000_000
UNTIMED_FIXATION_MS = 250.0
FALLBACK_SIZE = (1024, 768)


@dataclass
class Recording:
    """An open session, with its small tables in memory."""

    session: Session
    trials: pd.DataFrame
    ratings: np.ndarray
    in_pieces: bool  # It has gaze but no trials, so it is shown piece by piece on the bare screen.

    @property
    def name(self) -> str:
        return self.session.path.name


@dataclass
class Backdrop:
    """A picture as the gaze is drawn on it. `size` is in the pixels that areas of interest use."""

    name: str
    size: tuple[int, int] | None
    image: QImage | None = None
    file_size: tuple[int, int] | None = None  # Read only where the manifest gives no size.
    problem: str = ""


@dataclass
class Trial:
    recording: Recording
    number: int
    backdrop: Backdrop
    size: tuple[int, int]
    events: TrialEvents
    fixations: pd.DataFrame
    duration_ms: float
    px_per_degree: float
    screen_rect: QRectF | None
    task: str
    samples: dict[str, np.ndarray]


def open_recording(path: Path) -> Recording:
    session = Session(path)
    in_pieces = bool(session.sample_count and not len(session.trials) and session.info.screen)
    if in_pieces:
        session.trials = _pieces(session)
    rows = session.trials
    texts = {name: np.strings.decode(rows[name], "utf-8", "replace") for name in ("picture", "sha256", "task")}
    trials = pd.DataFrame({name: texts.get(name, rows[name]) for name in rows.dtype.names or ()})
    trials["task"] = trials["task"].replace("", "free-viewing")
    return Recording(session, trials, session.table("ratings"), in_pieces)


def _pieces(session: Session) -> np.ndarray:
    times_us, screen = session.gaze()["time_us"], session.info.screen
    assert screen is not None
    onsets = times_us[0] + PIECE_US * np.unique((times_us - times_us[0]) // PIECE_US)
    rows = blank_rows("trials", len(onsets))
    rows["trial"], rows["completed"] = np.arange(len(rows)), True
    rows["onset_us"] = rows["baseline_onset_us"] = onsets
    rows["offset_us"] = np.minimum(onsets + PIECE_US, times_us[-1] + 1)
    whole = Placement(0, 0, screen.width_px, screen.height_px, screen.width_px, screen.height_px)
    for name, value in whole._asdict().items():
        rows[name] = value
    return rows


def load_backdrop(study: Study, name: str, sha256: str = "", fit: tuple[int, int] = PICTURE_FIT) -> Backdrop:
    """`sha256` is the hash of the file that was shown, where it is known."""
    listed = next((picture for picture in study.manifest.pictures if picture.name == name), None)
    backdrop = Backdrop(name, study.manifest.size_of(listed) if listed else study.manifest.picture_px)
    if not name:
        return backdrop
    # A name in a session is never followed as a path.
    path = study.picture_path(listed or Picture(path=Picture(path=name).name or "_"))
    if not path.is_file():
        backdrop.problem = "The picture file was not found, so the gaze is shown on grey."
        return backdrop
    try:
        backdrop.image = load_image(path, fit, study.manifest.protocol.background)
        backdrop.file_size = None if backdrop.size else picture_size(path)
        if sha256 and content_hash(path) != sha256:
            backdrop.problem = "This file is not the one that was shown: its contents have changed."
    except FovealError as error:
        backdrop.problem = str(error)
    return backdrop


def with_times(fixations: pd.DataFrame, trials: pd.Series) -> pd.DataFrame:
    """Imported tables give no start times, so their fixations are replayed end to end."""
    lasting = fixations["duration_ms"].fillna(UNTIMED_FIXATION_MS)
    start = fixations["start_ms"].fillna(lasting.groupby(trials).cumsum() - lasting)
    return fixations.assign(start_ms=start, end_ms=start + lasting)


def load_trial(study: Study, recording: Recording, number: int, detector: str) -> Trial:
    session = recording.session
    row = session.trials[session.trials["trial"] == number][0]
    placed, has_gaze = Placement.of_trial(row), bool(session.sample_count)
    name, sha256 = (row[field].decode(errors="replace") for field in ("picture", "sha256"))
    with ThreadPoolExecutor(1) as pool:  # Decoding a picture leaves the interpreter free for the gaze.
        loading = pool.submit(load_backdrop, study, name, sha256)
        events = trial_events(session, number, detector)
        backdrop = loading.result()
    own = (placed.picture_width_px, placed.picture_height_px) if min(placed[4:]) > 0 else None
    # As in the analysis: a hash shows that the recorded size is the file's own, and otherwise the manifest knows best.
    backdrop.size = own if own and (sha256 or not name) else backdrop.size or own
    size = backdrop.size or backdrop.file_size or _size_around(events.fixations)
    if has_gaze and own and size != own:
        for table in (events.fixations, events.samples):
            for column in table.columns.intersection(["x", "y"]):
                table[column] *= size[column == "y"] / own[column == "y"]
    fixations = events.fixations if has_gaze else with_times(events.fixations, events.fixations["trial"])
    shown_ms = (row["offset_us"] - row["onset_us"]) / 1000
    screen, screen_rect = session.info.screen, None
    px_per_degree = assumed_px_per_degree(study, screen, *size)
    if screen and placed.width_px > 0 and placed.height_px > 0:
        across, down = size[0] / placed.width_px, size[1] / placed.height_px
        px_per_degree = screen.px_per_degree * across
        screen_rect = QRectF(
            -placed.left_px * across, -placed.top_px * down, screen.width_px * across, screen.height_px * down
        )
    duration_ms = max(shown_ms, fixations["end_ms"].to_numpy().max(initial=1.0))
    task = row["task"].decode(errors="replace") or "free-viewing"
    samples = {name: events.samples[name].to_numpy() for name in TRACED}
    return Trial(
        recording,
        number,
        backdrop,
        size,
        events,
        fixations,
        float(duration_ms),
        px_per_degree,
        screen_rect,
        task,
        samples,
    )


def _size_around(fixations: pd.DataFrame) -> tuple[int, int]:
    width, height = np.fmax(fixations[["x", "y"]].max().to_numpy(float) * 1.05, FALLBACK_SIZE)
    return int(width), int(height)
