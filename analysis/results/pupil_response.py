"""Taking brightness out of the pupil's response. The pupil follows light first, and feeling a distant second."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from tracker.colour import relative_luminance
from tracker.errors import FovealError
from tracker.progress import Progress

# The room's light, as a share of the screen's white. Without it a black picture would be infinitely dark.
_AMBIENT = 0.02
# The response is curved even in log luminance, and classes of unlike brightness would inherit what a line misses.
_DEGREE_FROM_PICTURES = {1: 0, 2: 12, 3: 30}


class Brightness(NamedTuple):
    luminance: pd.Series  # Each picture's mean relative luminance.
    covariates: pd.DataFrame  # Powers of the log of the whole screen's luminance, for each picture.


def brightness_of(dataset: Dataset, progress: Progress) -> Brightness | None:
    """None with no pupil data, or without the files that were shown."""
    trials = dataset.analysed.dropna(subset="pupil_change_mm")
    intact = dataset.pictures.index[dataset.pictures["file"].isin(["same", "none"])]
    names = sorted(set(trials["picture"]) & set(intact) & {item.name for item in dataset.study.manifest.pictures})
    if not names:
        return None
    from analysis.pictures.extraction.extract import picture_features

    try:
        luminance = picture_features(dataset.study, ["luminance"], progress=progress, pictures=names)["luminance"]
    except FovealError:
        return None
    # Another tool's files do not say what stood around the picture, and black is usual.
    colours = {colour: relative_luminance(colour or "#000000") for colour in trials["background"].unique()}
    surround = trials["background"].map(colours).groupby(trials["picture"]).mean()
    screens = dataset.sessions.set_index("session")
    screen_px = trials["session"].map(screens["screen_width_px"] * screens["screen_height_px"])
    share = (trials["width_px"] * trials["height_px"] / screen_px).clip(upper=1).groupby(trials["picture"]).mean()
    level = np.log10(_AMBIENT + surround + (luminance["luminance"] - surround) * share).dropna()
    if level.empty:
        return None
    powers = [power for power, least in _DEGREE_FROM_PICTURES.items() if len(level) >= least]
    return Brightness(
        luminance["luminance"], pd.DataFrame({power: (level - level.mean()) ** power for power in powers})
    )


def without_brightness(values: pd.DataFrame, trials: pd.DataFrame, brightness: Brightness) -> pd.DataFrame:
    """Each column of trial values, as it would be at the pictures' mean brightness.

    The effect of brightness is fitted over pictures within each valence class, so it absorbs none of valence's.
    """
    light = brightness.covariates - brightness.covariates.mean()
    means = values.groupby(trials["picture"]).mean().reindex(light.index)
    classes = trials.groupby("picture")["valence_class"].first().reindex(light.index)
    design = np.hstack([light, pd.get_dummies([str(name) for name in classes.astype("string")], dtype=float)])
    slopes = np.zeros((light.shape[1], values.shape[1]))
    for column, y in enumerate(means.to_numpy(float).T):
        known = np.isfinite(y)
        slopes[:, column] = np.linalg.lstsq(design[known], y[known], rcond=1e-10)[0][: light.shape[1]]
    return values - (light.reindex(trials["picture"]).to_numpy() @ slopes).astype(np.float32)


def participant_class_means(trials: pd.DataFrame, brightness: Brightness) -> pd.DataFrame:
    """Each participant's response to each class, adjusted by their own response to brightness."""
    light = brightness.covariates - brightness.covariates.mean()
    usable = trials[trials["picture"].isin(light.index)].dropna(subset=["pupil_change_mm", "valence_class"])
    rows = {}
    for participant, own in usable.groupby("participant"):
        members = pd.get_dummies(own["valence_class"], dtype=float)
        design = np.hstack([members, light.loc[own["picture"]]])
        if len(own) > design.shape[1]:
            estimates = np.linalg.lstsq(design, own["pupil_change_mm"].to_numpy(float), rcond=1e-10)[0]
            rows[participant] = pd.Series(estimates[: members.shape[1]], members.columns)
    return pd.DataFrame(rows, dtype=float).T
