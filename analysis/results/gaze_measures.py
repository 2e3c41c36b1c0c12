"""The gaze measures of each trial, each showing of a picture, and each picture."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.gaze.congruency import picture_congruency
from analysis.results import measures
from analysis.results.measures import Measure
from analysis.results.pupil_response import Brightness, brightness_of, without_brightness
from tracker.progress import Progress

_PUPILS = [measures.PUPIL.column, measures.PUPIL_PERCENT.column]


@dataclass
class GazeMeasures:
    trials: pd.DataFrame  # Those analysed, with a column for each measure.
    presentations: pd.DataFrame  # Likewise.
    pictures: pd.DataFrame
    length: Measure  # In degrees, or in pixels if the scale is not known everywhere.
    pupil: Measure  # In millimetres, or as a share if a tracker has units of its own.
    brightness: Brightness | None


def measure_gaze(dataset: Dataset, progress: Progress) -> GazeMeasures:
    congruency, scores = picture_congruency(dataset, progress)
    shown = dataset.presentations[dataset.presentations["excluded"] == ""]
    shown = shown.assign(**_event_measures(dataset, "presentation_row", shown.index), **{measures.IOVC.column: scores})
    trials = dataset.analysed.assign(**_event_measures(dataset, "trial_row", dataset.analysed.index))
    trials[measures.IOVC.column] = shown.groupby("trial_row")[measures.IOVC.column].mean()
    for rows in (trials, shown):
        # Where a picture's size is unknown, so is whether gaze left it.
        is_sized = rows["picture"].map(dataset.pictures["width_px"]).notna()
        rows[measures.AWAY.column] = rows[measures.AWAY.column].where(is_sized)
    trials["valence_class"] = valence_classes(dataset, trials)

    pupil = next(each for each in (measures.PUPIL, measures.PUPIL_PERCENT) if each.column == dataset.pupil_column)
    brightness = brightness_of(dataset, progress)
    trials["pupil_adjusted"] = np.nan
    if brightness is not None:
        trials["pupil_adjusted"] = without_brightness(trials[[pupil.column]], trials, brightness)[pupil.column]
    # The pupil answers the whole screen, so it says nothing of one picture among several.
    shown = shown.join(trials.loc[trials["pictures"] == 1, _PUPILS], on="trial_row")
    in_degrees = trials[measures.LENGTH.column].count() == trials[measures.LENGTH_PX.column].count()
    length = measures.LENGTH if in_degrees else measures.LENGTH_PX
    return GazeMeasures(trials, shown, _pictures(dataset, shown, congruency, brightness), length, pupil, brightness)


def valence_classes(dataset: Dataset, rows: pd.DataFrame) -> pd.Series:
    """Of the picture that each row is about. A trial with several has no one class."""
    classes = rows["picture"].map(dataset.pictures["valence_class"]).astype(object)
    return classes.where(rows["pictures"] == 1) if "pictures" in rows else classes


def pooled_mean(rows: pd.DataFrame, measure: Measure, by: list[str]) -> pd.Series:
    """The mean over all the events, or all the trials, of each picture, participant or other unit."""
    values = rows[measure.column].astype(float)
    keys = [rows[key] for key in by]
    weights = values.notna() * (1 if measure.weight is None else rows[measure.weight])
    return (values * weights).groupby(keys).sum(min_count=1) / weights.groupby(keys).sum()


def _pictures(
    dataset: Dataset, shown: pd.DataFrame, congruency: pd.DataFrame, brightness: Brightness | None
) -> pd.DataFrame:
    each = shown.groupby("picture")
    own = pd.DataFrame({"observers": each["participant"].nunique()})
    own = own.join(each[["fixations_on_picture", "fixations_off_picture"]].sum())
    for measure in (*measures.OF_TRIALS, measures.SLOPE):
        if measure.column not in congruency:
            own[measure.column] = pooled_mean(shown, measure, ["picture"])
    own = own.join(congruency).reindex(dataset.pictures.index)
    own["observers"] = own["observers"].fillna(0).astype(int)
    own["luminance"] = np.nan if brightness is None else brightness.luminance
    return dataset.pictures.rename(columns=lambda name: f"tag_{name}" if name in own else name).join(own)


def _event_measures(dataset: Dataset, key: str, index: pd.Index) -> dict[str, np.ndarray]:
    """`key` is the events' column that holds this index."""
    fixations = dataset.fixations
    saccades = dataset.saccades
    of_fixation = index.get_indexer(fixations[key])
    of_saccade = index.get_indexer(saccades[key])

    def total(owner: np.ndarray, chosen: pd.Series, values: pd.Series | None = None) -> np.ndarray:
        kept = chosen.to_numpy(bool) & (owner >= 0) & (True if values is None else values.notna().to_numpy())
        return np.bincount(owner[kept], None if values is None else values.to_numpy(float)[kept], len(index))

    def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
        return part / np.where(whole > 0, whole, np.nan)

    def saccade_mean(column: str) -> np.ndarray:
        chosen = saccades["on_picture"] & saccades[column].notna()
        return ratio(total(of_saccade, chosen, saccades[column]), total(of_saccade, chosen))

    durations = fixations["duration_ms"]
    away = ~fixations["on_picture"] & ~fixations["early"]
    mapped = total(of_fixation, fixations["mapped"])
    timed = total(of_fixation, fixations["timed"])
    fixated_ms = total(of_fixation, ~fixations["early"], durations)
    return {
        "fixations_on_picture": mapped,
        "fixations_off_picture": total(of_fixation, away),
        "fixations_timed": timed,
        "saccades_on_picture": total(of_saccade, saccades["on_picture"]),
        measures.FIXATIONS.column: mapped,
        measures.DURATION.column: ratio(total(of_fixation, fixations["timed"], durations), timed),
        measures.AWAY.column: 100 * ratio(total(of_fixation, away, durations), fixated_ms),
        **{
            measure.column: saccade_mean(measure.column.removeprefix("saccade_"))
            for measure in (measures.LENGTH, measures.LENGTH_PX, measures.TILT, measures.SLOPE)
        },
    }
