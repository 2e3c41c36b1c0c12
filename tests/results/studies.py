"""Small studies whose right answers are known, written straight into session files."""

import numpy as np
from PIL import Image

from tracker.files import sha256_of
from tracker.plain_trials import plain_slides, slide_row, slide_tables
from tracker.session.info import SessionInfo
from tracker.session.tables import EYES, blank_rows, make_row, make_rows
from tracker.session.writer import whole_session
from tracker.study.folder import Study
from tracker.study.manifest import Manifest, Norms, Picture
from tracker.study.screen import Screen, place_picture
from tracker.study.session_files import unused_session_path

SIZE = (400, 300)
SCREEN = Screen(width_px=800, height_px=600, width_mm=400, height_mm=300, distance_mm=600)
# Where the made-up eyes rest on each picture, for half a second each. The first began before the onset.
LOOKS = [(200, 150), (60, 60), (340, 60), (340, 240)]
TRIAL_US, VIEW_US = 3_000_000, 2_000_000


def make_study(folder, valences=(2, 5, 8), files=False, **fields):
    pictures = [
        Picture(
            path=f"p{number}.png", norms=Norms(valence=valence), tags={"category": "Animal" if number % 2 else "Scene"}
        )
        for number, valence in enumerate(valences)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    for number, picture in enumerate(pictures if files else []):
        Image.new("RGB", SIZE, (40 + 10 * number,) * 3).save(folder / picture.path)
        picture.sha256 = sha256_of(folder / picture.path)
    study = Study(folder, Manifest(**{"picture_px": SIZE, "px_per_degree": 20, "pictures": pictures} | fields))
    study.save()
    return study


def _write(study, info, tables):
    path = unused_session_path(study.sessions_dir, info.participant)
    with whole_session(path, info, study.manifest) as store:
        for name, rows in tables.items():
            if rows:
                store.append(name, np.concatenate(rows))
    return path


def _trial(study, number, picture, **fields):
    hashes = {item.name: item.sha256 or "" for item in study.manifest.pictures}
    usual = {"task": "free-viewing", "viewing": 1, "completed": True, "sha256": hashes.get(picture, "")}
    return make_row("trials", trial=number, picture=picture, **usual | fields)


def add_fixations(study, participant, looks, **info):
    """`looks` maps each picture to rows of x, y and duration."""
    trials = [_trial(study, number, picture) for number, picture in enumerate(looks)]
    fixations = [
        make_row("fixations", trial=number, x_px=x, y_px=y, duration_ms=duration)
        for number, rows in enumerate(looks.values())
        for x, y, duration in rows
    ]
    slides = [slide for trial in trials for slide in plain_slides(trial)]
    info = SessionInfo(participant=participant, source="imported", **info)
    return _write(study, info, {"trials": trials, "fixations": fixations} | _slide_tables(trials, slides))


def add_recording(study, participant, shown, screen=SCREEN, width_deg=None, error_deg=None, **info):
    """`shown` holds a dict for each trial: its columns, and perhaps `lost` (a share) and `rating` (its columns)."""
    info = SessionInfo(**{"participant": participant, "source": "tobii", "screen": screen} | info)
    placed = place_picture(screen, *SIZE, width_deg)
    tables = {"trials": [], "gaze": [], "validations": []}
    slides = []
    answers = []
    for number, fields in enumerate(map(dict, shown)):
        onset_us, lost, rating = 1_000_000 + number * TRIAL_US, fields.pop("lost", 0), fields.pop("rating", None)
        times = {"onset_us": onset_us, "baseline_onset_us": onset_us, "offset_us": onset_us + VIEW_US}
        tables["trials"].append(_trial(study, number, **times, **placed._asdict(), **fields))
        if info.source != "none":
            tables["gaze"].append(_gaze(placed, onset_us, lost))
        slides += plain_slides(tables["trials"][-1])
        if rating is not None:
            answers += _rate(slides, number, onset_us + VIEW_US, **rating)
    tables |= _slide_tables(tables["trials"], slides)
    tables["responses"] = [make_row("responses", response=at, **answer) for at, answer in enumerate(answers)]
    if error_deg is not None:
        errors = {f"{eye}_accuracy_deg": error for eye, error in zip(EYES, np.resize(error_deg, 2), strict=True)}
        tables["validations"].append(make_row("validations", kind="validation", end_us=1, **errors))
    return _write(study, info, tables)


def _slide_tables(trials, slides):
    columns = slide_tables(np.concatenate([blank_rows("trials"), *trials]), slides)
    return {name: [make_rows(name, each)] for name, each in columns.items()}


def _rate(slides, trial, at_us, viewing_ms=6000, submitted=True, timed_out=False, **given):
    """Add a rating page, with the picture shown again for as long as it takes to make up `viewing_ms`."""
    shared = {"trial": trial, "block": slides[-1]["block"]}
    ended_by = "form" if submitted else "limit" if timed_out else ""
    page = {"slide": len(slides), "trial": trial}
    slides.append(shared | slide_row("rating", at_us, at_us + 1, ended_by))
    slides.append(shared | slide_row("reshow", at_us, at_us + 1000 * viewing_ms - VIEW_US, "key"))
    ticked = [name for name, value in given.items() if value is True]
    answers = [{"question": name, "answer": str(given[name]), "value": given[name]} for name in given.keys() - ticked]
    answers += [{"question": "emotions", "answer": "|".join(ticked)}] if ticked else []
    return [page | answer for answer in answers]


def _gaze(placed, onset_us, lost):
    after_us = np.arange(-500_000, TRIAL_US - 500_000, 10_000)
    x, y = placed.to_screen(*np.array(LOOKS)[(after_us // 500_000).clip(0, len(LOOKS) - 1)].T)
    valid = ~((after_us >= 0) & (after_us < lost * VIEW_US))
    noise = np.random.default_rng(0).normal(0, 0.3, (2, len(x)))
    gaze = blank_rows("gaze", len(x))
    gaze["time_us"] = onset_us + after_us
    for eye in EYES:
        gaze[f"{eye}_x_px"], gaze[f"{eye}_y_px"] = np.where(valid, noise + np.array([x, y]), np.nan)
        gaze[f"{eye}_gaze_valid"] = valid
    return gaze


def everything_in(folder):
    return b"".join(path.name.encode() + path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file())


def every_picture(study, **fields):
    return [{"picture": picture.name, **fields} for picture in study.manifest.pictures]


def add_crowd(study, count, seed=0):
    rng = np.random.default_rng(seed)
    for number in range(count):
        looks = {
            picture.name: np.column_stack([rng.normal((200, 150), 50, (6, 2)), rng.uniform(150, 400, 6)])
            for picture in study.manifest.pictures
        }
        add_fixations(study, f"P{number}", looks)
