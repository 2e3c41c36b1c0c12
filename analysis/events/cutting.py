"""Cutting a stretch of labelled gaze into trials, all at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.events import quality
from analysis.events.measures import Columns, direction_and_slope, fixation_measures, saccade_measures
from analysis.events.pupil import Pupils
from analysis.events.runs import (
    BLINK,
    FIXATION,
    SACCADE,
    TYPE_NAMES,
    UNKNOWN,
    label_runs,
    ratio,
    run_counts,
    run_means,
    run_rows,
)
from analysis.events.samples import Samples, eye_position
from tracker.session.stamps import expected_rows
from tracker.session.tables import EYES
from tracker.study.screen import Placement


def placements(trials: np.ndarray) -> Placement:
    """A placement whose fields are arrays. A picture of unknown place or size is taken in screen pixels."""
    left, top, width, height, own_width, own_height = (trials[name].astype(float) for name in Placement._fields)
    placed = (width > 0) & (height > 0)
    sized = placed & (own_width > 0) & (own_height > 0)
    width, height = np.where(placed, width, 1), np.where(placed, height, 1)
    sizes = width, height, np.where(sized, own_width, width), np.where(sized, own_height, height)
    return Placement(np.nan_to_num(left), np.nan_to_num(top), *sizes)  # type: ignore[arg-type]


def on_picture(trials: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Whether each point in picture pixels lies on its trial's picture. True where the size is unknown."""
    width, height = (
        np.where(trials[f"picture_{side}_px"] > 0, trials[f"picture_{side}_px"], trials[f"{side}_px"])
        for side in ("width", "height")
    )
    return ~((width > 0) & (height > 0)) | ((x >= 0) & (x < width) & (y >= 0) & (y < height))


def ranks(groups: np.ndarray) -> np.ndarray:
    """0, 1, 2... within each group of a sorted array."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def saccade_geometry(trials: np.ndarray, x1: np.ndarray, y1: np.ndarray, x2: np.ndarray, y2: np.ndarray) -> Columns:
    """Of saccades between points in picture pixels."""
    return {
        "start_x": x1,
        "start_y": y1,
        "end_x": x2,
        "end_y": y2,
        "length_px": np.hypot(x2 - x1, y2 - y1),
        **direction_and_slope(x2 - x1, y2 - y1),
        "on_picture": on_picture(trials, x1, y1) & on_picture(trials, x2, y2),
    }


@dataclass(frozen=True)
class Pieces:
    """The events of one type that overlap a trial. `starts` and `stops` are the whole events' rows."""

    owner: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    def where(self, kept: np.ndarray) -> "Pieces":
        return Pieces(self.owner[kept], self.starts[kept], self.stops[kept])


class Stretch:
    """Some trials with the gaze around them. A sample belongs to the trial in which it was stamped."""

    def __init__(self, trials: np.ndarray, gaze: np.ndarray, samples: Samples, labels: np.ndarray) -> None:
        self.trials, self.gaze, self.samples, self.labels = trials, gaze, samples, labels
        self.onset_ms = trials["onset_us"] / 1000
        self.offset_ms = np.maximum(trials["offset_us"] / 1000, self.onset_ms)
        self.first, self.last = np.searchsorted(samples.time_ms, [self.onset_ms, self.offset_ms])
        starts, stops = label_runs(labels)
        low = np.searchsorted(stops, self.first, side="right")
        high = np.where(self.last > self.first, np.searchsorted(starts, self.last), low)
        runs = run_rows(low, high)
        self._pieces = Pieces(np.repeat(np.arange(len(trials)), high - low), starts[runs], stops[runs])

    def _of_type(self, label: int) -> Pieces:
        return self._pieces.where(self.labels[self._pieces.starts] == label)

    def _rows_inside(self, pieces: Pieces) -> tuple[np.ndarray, np.ndarray]:
        return np.maximum(pieces.starts, self.first[pieces.owner]), np.minimum(pieces.stops, self.last[pieces.owner])

    def _times(self, pieces: Pieces) -> Columns:
        onset, offset = self.onset_ms[pieces.owner], self.offset_ms[pieces.owner]
        start, end = (
            (np.clip(self.samples.edges_ms[rows], onset, offset) - onset).round(3)
            for rows in (pieces.starts, pieces.stops)
        )
        trial = self.trials["trial"][pieces.owner]
        return {"trial": trial, "start_ms": start, "end_ms": end, "duration_ms": (end - start).round(3)}

    def _is_cut(self, pieces: Pieces) -> np.ndarray:
        """Still going on at the trial's last sample, or at the recording's."""
        return pieces.stops >= self.last[pieces.owner]

    def to_picture(self, owner: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return Placement(*(np.asarray(field)[owner] for field in placements(self.trials))).to_picture(x, y)

    @cached_property
    def _fixation_pieces(self) -> Pieces:
        pieces = self._of_type(FIXATION)
        return pieces.where(run_counts(self.samples.valid, *self._rows_inside(pieces)) > 0)

    @cached_property
    def _saccade_pieces(self) -> Pieces:
        pieces = self._of_type(SACCADE)
        return pieces.where(pieces.starts >= self.first[pieces.owner])

    def fixations(self) -> Columns:
        pieces = self._fixation_pieces
        measures = fixation_measures(self.samples, *self._rows_inside(pieces))
        x, y = self.to_picture(pieces.owner, measures["x"], measures["y"])
        return {
            **self._times(pieces),
            "fixation": ranks(pieces.owner),
            **measures,
            "x": x,
            "y": y,
            "on_picture": on_picture(self.trials[pieces.owner], x, y),
            "early": pieces.starts < self.first[pieces.owner],
            "cut": self._is_cut(pieces),
        }

    def saccades(self) -> Columns:
        pieces = self._saccade_pieces
        measures = saccade_measures(self.samples, self.labels, pieces.starts, pieces.stops)
        start = self.to_picture(pieces.owner, measures["start_x"], measures["start_y"])
        end = self.to_picture(pieces.owner, measures["end_x"], measures["end_y"])
        return {
            **self._times(pieces),
            "saccade": ranks(pieces.owner),
            **measures,
            **saccade_geometry(self.trials[pieces.owner], *start, *end),
            "cut": self._is_cut(pieces),
        }

    def blinks(self) -> Columns:
        return self._times(self._of_type(BLINK))

    def events(self) -> Columns:
        pieces = self._pieces.where(self.labels[self._pieces.starts] != UNKNOWN)
        return {"type": TYPE_NAMES[self.labels[pieces.starts]], **self._times(pieces)}

    def quality(self) -> Columns:
        samples, span, count = self.samples, (self.first, self.last), len(self.trials)
        expected = expected_rows(samples.time_ms, samples.period_ms, self.onset_ms, self.offset_ms)
        delivered = run_counts(samples.delivered, *span)
        fixations = self._fixation_pieces
        precision = quality.fixation_precision(samples, *self._rows_inside(fixations))
        eyes = {eye: ~np.isnan(samples.spread(eye_position(self.gaze, eye)[0])) for eye in EYES}
        return {
            "trial": self.trials["trial"],
            "samples": delivered,
            "rate_hz": ratio(1000.0 * delivered, self.offset_ms - self.onset_ms),
            "loss": quality.loss(samples.valid, *span, expected),
            **{f"{eye}_loss": quality.loss(seen, *span, expected) for eye, seen in eyes.items()},
            "blink_share": ratio(run_counts(self.labels == BLINK, *span), expected),
            "off_picture_share": ratio(self._rows_off_picture(), run_counts(samples.valid, *span)),
            **{name: quality.group_medians(values, fixations.owner, count) for name, values in precision.items()},
            "distance_mm": run_means(samples.distance_mm, *span),
            "fixation_count": np.bincount(fixations.owner, minlength=count),
            "saccade_count": np.bincount(self._saccade_pieces.owner, minlength=count),
            "blink_count": np.bincount(self._of_type(BLINK).owner, minlength=count),
        }

    def _rows_off_picture(self) -> np.ndarray:
        rows, counts = run_rows(self.first, self.last), self.last - self.first
        left, top, width, height = (np.repeat(self.trials[name], counts) for name in Placement._fields[:4])
        x, y = self.samples.x[rows] - left, self.samples.y[rows] - top
        off = (width > 0) & ((x < 0) | (x >= width) | (y < 0) | (y >= height))
        return run_counts(off, np.cumsum(counts) - counts, np.cumsum(counts))

    @cached_property
    def pupils(self) -> Pupils:
        return Pupils(self.trials, self.gaze)
