"""Sessions whose every look and key is scripted, under names that no template uses."""

from collections import defaultdict

import numpy as np

from tests.results.studies import SCREEN, SIZE
from tracker.plain_trials import slide_row
from tracker.session.info import SessionInfo
from tracker.session.tables import EYES, blank_rows, make_row
from tracker.session.writer import whole_session
from tracker.study.session_files import unused_session_path

CENTRES = {"west": (150, 300), "east": (650, 300), "north": (400, 100), "centre": (400, 300)}
VIEW_MS = 2000
_TRIAL_MS = 4000


def write_session(study, participant, trials, **info):
    """Each trial has `pictures`, as (slot, role, name), and may have any of these.

    `looks`: (from_ms, slot). `probe`: a slot. `key`: (answer, latency_ms, correct). `pupil`: a function of time.
    `conditions` and `task`.
    """
    tables = defaultdict(list)
    hashes = {picture.name: picture.sha256 or "" for picture in study.manifest.pictures}

    def add(table, **values):
        tables[table].append(make_row(table, **values))

    for number, trial in enumerate(trials):
        onset_us = 1000 * (1000 + number * _TRIAL_MS)
        offset_us = onset_us + 1000 * VIEW_MS
        task = trial.get("task", "looking")
        at = {"trial": number, "slide": len(tables["slides"])}
        add("slides", **at | slide_row("view", onset_us, offset_us, "time") | {"main": True, "block": task})
        for slot, role, name in trial["pictures"]:
            add(
                "presentations",
                **at,
                kind="picture",
                slot=slot,
                role=role,
                name=name,
                sha256=hashes[name],
                **_place(slot),
            )
        slot, _, name = trial["pictures"][0]
        times = {"onset_us": onset_us, "baseline_onset_us": onset_us - 500_000, "offset_us": offset_us}
        flags = {"viewing": 1, "completed": True, "task": task, "block": task, "planned_duration_us": 1000 * VIEW_MS}
        add("trials", trial=number, picture=name, sha256=hashes[name], **times, **flags, **_place(slot))
        if "probe" in trial:
            at["slide"] += 1
            add("slides", **at, **slide_row("dot", offset_us, offset_us + 900_000, "key"), block=task)
            add("presentations", **at, kind="probe", slot=trial["probe"])
        if "key" in trial:
            key = dict(zip(("answer", "latency_ms", "correct"), trial["key"], strict=True))
            add("responses", **at, response=len(tables["responses"]), question="taste", **key)
        for name, value in trial.get("conditions", {}).items():
            add("conditions", trial=number, name=name, value=value)
        tables["gaze"].append(_gaze(onset_us, trial))
    info = SessionInfo(participant=participant, source="tobii", screen=SCREEN, **info)
    with whole_session(unused_session_path(study.sessions_dir, participant), info, study.manifest) as store:
        for name, rows in tables.items():
            if rows:
                store.append(name, np.concatenate(rows))


def _place(slot):
    x, y = CENTRES[slot]
    own = {"picture_width_px": SIZE[0], "picture_height_px": SIZE[1]}
    return {"left_px": x - 100, "top_px": y - 75, "width_px": 200, "height_px": 150} | own


def _gaze(onset_us, trial):
    times_ms = np.arange(-1000, _TRIAL_MS - 1000, 10)
    starts_ms, slots = zip((-1000, "centre"), *trial.get("looks", ()), strict=True)
    places = np.array([CENTRES[slot] for slot in slots])[np.searchsorted(starts_ms, times_ms, "right") - 1]
    places = places + np.random.default_rng(0).normal(0, 0.3, places.shape)
    gaze = blank_rows("gaze", len(times_ms))
    gaze["time_us"] = onset_us + 1000 * times_ms
    for eye in EYES:
        gaze[f"{eye}_x_px"], gaze[f"{eye}_y_px"] = places.T
        gaze[f"{eye}_gaze_valid"] = True
        if "pupil" in trial:
            gaze[f"{eye}_pupil_mm"] = trial["pupil"](times_ms)
            gaze[f"{eye}_pupil_valid"] = True
    return gaze
