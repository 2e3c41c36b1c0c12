"""Slides and presentations for trials known only by one picture and its times, as in other programs' files."""

from typing import Any

import numpy as np

Columns = dict[str, Any]
_PLACEMENT = ("left_px", "top_px", "width_px", "height_px", "picture_width_px", "picture_height_px")


def plain_slides(trials: np.ndarray) -> list[Columns]:
    """A row for each trial's picture, after one for the steady screen before it, where there was one."""
    slides = []
    for values in trials.tolist():
        trial = dict(zip(trials.dtype.names or (), values, strict=True))
        shared = {"trial": trial["trial"], "block": trial.get("block") or trial["task"]}
        if trial["baseline_onset_us"] < trial["onset_us"]:
            slides.append(shared | slide_row("baseline", trial["baseline_onset_us"], trial["onset_us"], "time"))
        ended_by = "skip" if trial["skipped"] else "time" if trial["completed"] else ""
        main = slide_row("picture", trial["onset_us"], trial["offset_us"], ended_by)
        planned = {name: trial[name] for name in ("planned_onset_us", "planned_duration_us", "late_frames")}
        slides.append(shared | main | planned | {"main": True})
    return slides


def slide_row(name: str, onset_us: int, offset_us: int, ended_by: str) -> Columns:
    times = {"planned_onset_us": onset_us, "onset_us": onset_us, "offset_us": offset_us, "planned_duration_us": 0}
    return times | {"name": name, "main": False, "ended_by": ended_by, "background": "", "late_frames": 0}


def slide_tables(trials: np.ndarray, slides: list[Columns]) -> dict[str, Columns]:
    """The columns of `slides` and `presentations`. Each slide shows its trial's picture if it is main or a reshow."""
    row_of_trial = {trial: row for row, trial in enumerate(trials["trial"].tolist())}
    showing = [number for number, slide in enumerate(slides) if slide["main"] or slide["name"] == "reshow"]
    showing = [number for number in showing if slides[number]["trial"] in row_of_trial]
    shown = trials[[row_of_trial[slides[number]["trial"]] for number in showing]]
    named = shown["picture"] != b""
    presentations = {
        "slide": np.array(showing, int)[named],
        "kind": "picture",
        "slot": "centre",
        "role": "picture",
        "name": shown["picture"][named],
        **{name: shown[name][named] for name in ("trial", "sha256", *_PLACEMENT)},
    }
    return {"slides": {"slide": range(len(slides)), **columns_of(slides)}, "presentations": presentations}


def columns_of(rows: list[Columns]) -> Columns:
    return {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
