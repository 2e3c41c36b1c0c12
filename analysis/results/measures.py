"""Gaze measures for each trial and each picture."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.gaze.congruency import picture_congruency
from analysis.results.pupil_response import Brightness, brightness_of, without_brightness
from tracker.progress import Progress


class Measure(NamedTuple):
    column: str
    name: str
    unit: str
    weight: str | None = None  # The trial column that counts the events behind a mean, so that events pool evenly.

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})"


DURATION = Measure("fixation_duration_ms", "Fixation duration", "ms", "fixations_timed")
FIXATIONS = Measure("fixations_per_trial", "Fixation count", "per trial")
LENGTH = Measure("saccade_length_deg", "Saccade length", "degrees", "saccades_on_picture")
LENGTH_PX = Measure("saccade_length_px", "Saccade length", "picture pixels", "saccades_on_picture")
SLOPE = Measure("saccade_slope_deg", "Saccade slope", "degrees", "saccades_on_picture")
AWAY = Measure("looking_away_percent", "Looking away", "% of fixation time")
IOVC = Measure("iovc_mean", "IOVC", "ROC area")
ENTROPY = Measure("entropy_bits", "Map entropy", "bits")
PUPIL = Measure("pupil_change_mm", "Pupil response", "mm")


@dataclass
class Measures:
    trials: pd.DataFrame  # The analysed trials, with a column for each measure.
    pictures: pd.DataFrame  # The dataset's pictures, likewise.
    length: Measure  # In degrees, or in pixels if the scale is not known everywhere.
    brightness: Brightness | None


def measure_study(dataset: Dataset, progress: Progress) -> Measures:
    congruency, trial_scores = picture_congruency(dataset, progress)
    trials = dataset.analysed.join(_event_measures(dataset)).assign(**{IOVC.column: trial_scores})
    trials["valence_class"] = trials["picture"].map(dataset.pictures["valence_class"]).astype(object)
    # Where a picture's size is unknown, so is whether gaze left it.
    trials[AWAY.column] = trials[AWAY.column].where(trials["picture"].map(dataset.pictures["width_px"]).notna())
    brightness = brightness_of(dataset, progress)
    trials["pupil_adjusted_mm"] = np.nan
    if brightness is not None:
        trials["pupil_adjusted_mm"] = without_brightness(trials[[PUPIL.column]], trials, brightness)[PUPIL.column]

    each = trials.groupby("picture")
    own = pd.DataFrame({"observers": each["participant"].nunique()})
    own = own.join(each[["fixations_on_picture", "fixations_off_picture"]].sum())
    for measure in (DURATION, FIXATIONS, LENGTH, LENGTH_PX, SLOPE, AWAY, PUPIL):
        own[measure.column] = pooled_mean(trials, measure, ["picture"])
    own = own.join(congruency).reindex(dataset.pictures.index)
    own["observers"] = own["observers"].fillna(0).astype(int)
    own["luminance"] = np.nan if brightness is None else brightness.luminance
    pictures = dataset.pictures.rename(columns=lambda name: f"tag_{name}" if name in own else name).join(own)
    in_degrees = trials[LENGTH.column].count() == trials[LENGTH_PX.column].count()
    return Measures(trials, pictures, LENGTH if in_degrees else LENGTH_PX, brightness)


def pooled_mean(trials: pd.DataFrame, measure: Measure, by: list[str]) -> pd.Series:
    """The mean over all the events, or all the trials, of each picture, participant or other unit."""
    values = trials[measure.column].astype(float)
    keys = [trials[key] for key in by]
    weights = values.notna() * (1 if measure.weight is None else trials[measure.weight])
    return (values * weights).groupby(keys).sum(min_count=1) / weights.groupby(keys).sum()


def _event_measures(dataset: Dataset) -> pd.DataFrame:
    fixations = dataset.fixations
    saccades = dataset.saccades
    index = dataset.trials.index

    def mean(rows: pd.DataFrame, column: str, chosen: pd.Series) -> pd.Series:
        return rows[column].where(chosen).groupby(rows["trial_row"]).mean().reindex(index)

    def count(rows: pd.DataFrame, chosen: pd.Series) -> np.ndarray:
        return np.bincount(rows["trial_row"][chosen], minlength=len(index))

    away = ~fixations["on_picture"] & ~fixations["early"]
    return pd.DataFrame(
        {
            "fixations_on_picture": count(fixations, fixations["mapped"]),
            "fixations_off_picture": count(fixations, away),
            "fixations_timed": count(fixations, fixations["timed"]),
            "saccades_on_picture": count(saccades, saccades["on_picture"]),
            FIXATIONS.column: count(fixations, fixations["mapped"]),
            DURATION.column: mean(fixations, "duration_ms", fixations["timed"]),
            LENGTH.column: mean(saccades, "length_deg", saccades["on_picture"]),
            LENGTH_PX.column: mean(saccades, "length_px", saccades["on_picture"]),
            SLOPE.column: mean(saccades, "slope_deg", saccades["on_picture"]),
            AWAY.column: _share_of_time(fixations, away).reindex(index),
        },
        index,
    )


def _share_of_time(fixations: pd.DataFrame, chosen: pd.Series) -> pd.Series:
    durations = fixations["duration_ms"].where(~fixations["early"])
    trial = fixations["trial_row"]
    return 100 * durations.where(chosen).groupby(trial).sum() / durations.groupby(trial).sum()
