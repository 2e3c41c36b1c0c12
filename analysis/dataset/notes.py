"""What a reader must know before trusting a dataset: what was left out, what changed, what is missing."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from analysis.dataset import exclusions
from analysis.dataset.pupil_table import LATE_BASELINE_MS
from analysis.dataset.settings import SETTINGS_NAME
from tracker.hashes import content_hash
from tracker.study.folder import Study
from tracker.wording import counted, some_of

if TYPE_CHECKING:
    from analysis.dataset.dataset import Dataset

KIND_WARNINGS = {
    "simulated": "SIMULATED DATA. Foveal made up this gaze and these ratings. They say nothing about people.",
    "pilot": "PILOT DATA. These sessions were marked as pilots.",
    "mouse": "MOUSE DATA. The pointer stood in for gaze.",
    "replay": "REPLAYED DATA. This gaze was recorded elsewhere, and not on these pictures.",
}


def picture_file_states(study: Study, presentations: pd.DataFrame) -> pd.Series:
    """For each picture shown: `same` if the file is the one that was shown, `changed`, `missing`, or `none`."""
    shown = presentations[~presentations["other_version"]].groupby("picture")["sha256"].max()
    states = pd.Series("none", shown.index, object)
    for picture in study.manifest.pictures:
        if picture.name in shown.index and (expected := shown[picture.name] or picture.sha256):
            try:
                states[picture.name] = "same" if content_hash(study.picture_path(picture)) == expected else "changed"
            except OSError:
                states[picture.name] = "missing"
    return states


def dataset_notes(dataset: "Dataset") -> list[str]:
    people = dataset.register.notes(dataset.kind)
    return [*people, *_session_notes(dataset), *_trial_notes(dataset), *_picture_notes(dataset)]


def _files(sessions: pd.DataFrame) -> str:
    return f"{counted(len(sessions), 'session')} ({some_of(list(sessions['session']))})"


def _session_notes(dataset: "Dataset") -> Iterable[str]:
    sessions = dataset.sessions
    for reason, rows in sessions[sessions["left_out"] != ""].groupby("left_out"):
        yield f"Left out {_files(rows)}: {reason.rstrip('.')}."
    for changes, rows in sessions[sessions["protocol_differences"] != ""].groupby("protocol_differences"):
        yield (
            f"{_files(rows)} ran under a different protocol than the study has now: {changes}. "
            "Exclude by hand any that should not be pooled."
        )
    if len(rows := sessions[sessions["screen_assumed"].eq(True) & sessions["left_out"].eq("")]):
        yield f"The screen's size or distance was assumed, not measured, in {_files(rows)}. Degrees are rough there."


def _trial_notes(dataset: "Dataset") -> Iterable[str]:
    trials = dataset.trials
    other = trials[trials["excluded"].eq(exclusions.OTHER_TASK) & (trials["has_gaze"] | trials["has_fixation_table"])]
    if len(other):
        yield (
            f"Gaze is analysed from the task {dataset.task!r} only. Gaze from {some_of(list(other['task'].unique()))} "
            f"({counted(len(other), 'trial')}) is never pooled with it."
        )
    if late := dataset.analysed["pupil_late_baseline"].sum():
        yield (
            f"No pupil size was recorded before the picture in {counted(late, 'imported trial')}, so the baseline "
            f"there is the first {LATE_BASELINE_MS[1]:g} ms after its onset."
        )
    apart = dataset.sessions[dataset.sessions["left_out"] != ""]
    for item in dataset.settings.exclusions:
        set_apart = item.session in set(apart["session"]) or item.participant in set(apart["participant"].dropna())
        # The target goes unnamed, as it may be somebody who has withdrawn.
        if not set_apart and not exclusions.matches(trials, item).any():
            yield f"An exclusion in {SETTINGS_NAME} matches no analysed trial. Check its spelling, or remove it."
            break


def _picture_notes(dataset: "Dataset") -> Iterable[str]:
    pictures = dataset.pictures
    shown = dataset.presentations
    if len(changed := pictures.index[pictures["file"] == "changed"]):
        yield f"The picture file has changed since it was shown, by its hash: {some_of(list(changed))}."
    if len(missing := pictures.index[pictures["file"] == "missing"]):
        yield f"Picture files are missing, so their hashes and brightness are unknown: {some_of(list(missing))}."
    if len(mixed := shown.loc[shown["other_version"], "picture"].unique()):
        yield f"Different files were shown under one name, and only one is analysed: {some_of(list(mixed))}."
    known = {*shown["picture"], *(picture.name for picture in dataset.study.manifest.pictures)}
    if strays := [name for name, areas in dataset.settings.areas.items() if areas and name not in known]:
        yield f"{SETTINGS_NAME} has areas on pictures that the study lacks: {some_of(strays)}."
    seen = pictures.loc[shown.loc[shown["excluded"] == "", "picture"].unique()]
    if unsized := seen["width_px"].isna().sum():
        yield (
            f"The size of {counted(unsized, 'picture')} is unknown, so they have no density map, entropy, IOVC or "
            "centre bias. Set picture_px in the manifest."
        )
    if unscaled := seen["sigma_px"].isna().sum():
        yield (
            f"The pixels in a degree are unknown for {counted(unscaled, 'picture')}, so they have no density map, "
            "entropy or IOVC. Set px_per_degree in the manifest, or give the blur in pixels (--sigma-px)."
        )
