"""Taking brightness out of the pupil's response. The pupil follows light first, and feeling a distant second."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from tracker.colour import relative_luminance
from tracker.errors import FovealError
from tracker.hashes import content_hash
from tracker.parallel import in_threads
from tracker.progress import Progress
from tracker.study.manifest import Picture
from tracker.study.pictures.files import mean_luminance

# The room's light, as a share of the screen's white. Without it a black picture would be infinitely dark.
_AMBIENT = 0.02
# The response is curved even in log luminance, and classes of unlike brightness would inherit what a line misses.
_DEGREE_FROM_DISPLAYS = {1: 0, 2: 12, 3: 30}
# Other programs' files do not say what surrounded the picture.
_ASSUMED_BACKGROUND = "#000000"


class Brightness(NamedTuple):
    luminance: pd.Series  # Each picture's mean relative luminance.
    covariates: pd.DataFrame  # Powers of the log of the whole screen's luminance, centred and indexed by trial.


def brightness_of(dataset: Dataset, progress: Progress) -> Brightness | None:
    """None with no pupil data, or without the files that were shown."""
    trials = dataset.analysed.dropna(subset=dataset.pupil_column)
    shown = dataset.presentations
    shown = shown[shown["slide_row"].isin(trials["slide_row"])]
    luminance = _picture_luminance(dataset, set(shown["picture"]), progress)
    if luminance is None:
        return None
    backgrounds = trials["background"].replace("", _ASSUMED_BACKGROUND)
    surround = backgrounds.map({colour: relative_luminance(colour) for colour in backgrounds.unique()})
    screens = dataset.sessions.set_index("session")
    screen_px = shown["session"].map(screens["screen_width_px"] * screens["screen_height_px"])
    share = (shown["width_px"] * shown["height_px"] / screen_px).clip(upper=1)
    added = (shown["picture"].map(luminance) - shown["trial_row"].map(surround)) * share
    each = added.astype(float).groupby(shown["trial_row"])
    level = np.log10(_AMBIENT + (surround + each.sum().where(each.count() == each.size())).clip(lower=0)).dropna()
    if level.empty:
        return None
    displays = trials.loc[level.index, "display"].nunique()
    # A power that the few levels of brightness cannot tell from the lower ones would only make the model singular.
    distinct = level.round(3).nunique()
    powers = [power for power, least in _DEGREE_FROM_DISPLAYS.items() if displays >= least and power < max(2, distinct)]
    covariates = pd.DataFrame({f"brightness_{power}": (level - level.mean()) ** power for power in powers})
    return Brightness(luminance, (covariates - covariates.mean()).round(9))


def _picture_luminance(dataset: Dataset, shown: set[str], progress: Progress) -> pd.Series | None:
    changed = dataset.pictures.index[~dataset.pictures["file"].isin(["same", "none"])]
    study = dataset.study
    pictures = [each for each in study.manifest.pictures if each.name in shown and each.name not in changed]

    def measure(picture: Picture) -> float:
        path = study.picture_path(picture)
        try:
            return dataset.memo.call(float, _luminance, path, content_hash(path), study.manifest.protocol.background)
        except (FovealError, OSError):
            return np.nan

    measured = in_threads(measure, pictures, "Measuring brightness", progress)
    luminance = pd.Series(measured, [picture.name for picture in pictures], float).dropna()
    return luminance if len(luminance) else None


def _luminance(path: Path, _sha256: str, background: str) -> float:
    return mean_luminance(path, background)


def without_brightness(values: pd.DataFrame, trials: pd.DataFrame, brightness: Brightness) -> pd.DataFrame:
    """Each column of trial values, as it would be at the mean brightness.

    The effect of brightness is fitted over displays within each valence class, so it absorbs none of valence's.
    """
    light = brightness.covariates.reindex(values.index)
    displays = [trials["display"], trials["background"]]
    means = values.groupby(displays).mean()
    classes = trials["valence_class"].fillna("").groupby(displays).first()
    design = np.hstack([light.groupby(displays).mean(), pd.get_dummies(classes, dtype=float)])
    slopes = np.zeros((light.shape[1], values.shape[1]))
    for column, y in enumerate(means.to_numpy(float).T):
        known = np.isfinite(y + design[:, 0])
        slopes[:, column] = np.linalg.lstsq(design[known], y[known], rcond=1e-10)[0][: light.shape[1]]
    return values - (light.to_numpy() @ slopes).astype(np.float32)


def pupil_curves(dataset: Dataset, trials: pd.DataFrame, brightness: Brightness | None) -> pd.DataFrame:
    """Each participant's mean curve for each class, as measured and at mean luminance."""
    trials = trials.dropna(subset=dataset.pupil_column)
    curves = dataset.pupil.loc[trials.index].rename_axis(columns="time_ms")
    if curves.empty:
        return pd.DataFrame()
    keys = [trials["participant"], trials["valence_class"].fillna("")]
    versions = {"change": curves}
    if brightness is not None:
        versions["adjusted"] = without_brightness(curves, trials, brightness)
    means = {name: values.groupby(keys).mean() for name, values in versions.items()}
    cells = means["change"].index.repeat(curves.shape[1])
    long = {name: values.to_numpy().ravel() for name, values in means.items()}
    times = np.resize(curves.columns, len(cells))
    return pd.DataFrame({"time_ms": times} | long, cells).dropna(subset="change").reset_index()
