"""Cutting a stretch of labelled gaze into slides, all at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.events import quality
from analysis.events.measures import Columns, fixation_measures, saccade_measures
from analysis.events.runs import (
    BLINK,
    FIXATION,
    SACCADE,
    TYPE_NAMES,
    UNKNOWN,
    label_runs,
    ranks,
    ratio,
    run_counts,
    run_means,
    run_rows,
)
from analysis.events.samples import Samples, eye_position
from tracker.session.stamps import expected_rows
from tracker.session.tables import EYES


@dataclass(frozen=True)
class Pieces:
    """The events of one type that overlap a slide. `starts` and `stops` are the whole events' rows."""

    owner: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    def where(self, kept: np.ndarray) -> "Pieces":
        return Pieces(self.owner[kept], self.starts[kept], self.stops[kept])


class Stretch:
    """Some slides with the gaze around them. A sample belongs to the slide in which it was stamped."""

    def __init__(self, slides: np.ndarray, gaze: np.ndarray, samples: Samples, labels: np.ndarray) -> None:
        self.slides = slides
        self.gaze = gaze
        self.samples = samples
        self.labels = labels
        self.onset_ms = slides["onset_us"] / 1000
        self.offset_ms = np.maximum(slides["offset_us"] / 1000, self.onset_ms)
        self.first, self.last = np.searchsorted(samples.time_ms, [self.onset_ms, self.offset_ms])
        starts, stops = label_runs(labels)
        low = np.searchsorted(stops, self.first, side="right")
        high = np.where(self.last > self.first, np.searchsorted(starts, self.last), low)
        runs = run_rows(low, high)
        self._pieces = Pieces(np.repeat(np.arange(len(slides)), high - low), starts[runs], stops[runs])

    def _of_type(self, label: int) -> Pieces:
        return self._pieces.where(self.labels[self._pieces.starts] == label)

    def _rows_inside(self, pieces: Pieces) -> tuple[np.ndarray, np.ndarray]:
        return np.maximum(pieces.starts, self.first[pieces.owner]), np.minimum(pieces.stops, self.last[pieces.owner])

    def _times(self, pieces: Pieces) -> Columns:
        onset = self.onset_ms[pieces.owner]
        offset = self.offset_ms[pieces.owner]
        start, end = (
            (np.clip(self.samples.edges_ms[rows], onset, offset) - onset).round(3)
            for rows in (pieces.starts, pieces.stops)
        )
        slide = self.slides["slide"][pieces.owner]
        return {"slide": slide, "start_ms": start, "end_ms": end, "duration_ms": (end - start).round(3)}

    def _is_cut(self, pieces: Pieces) -> np.ndarray:
        """Still going on at the slide's last sample, or at the recording's."""
        return pieces.stops >= self.last[pieces.owner]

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
        return {
            **self._times(pieces),
            "fixation": ranks(pieces.owner),
            **measures,
            "early": pieces.starts < self.first[pieces.owner],
            "cut": self._is_cut(pieces),
        }

    def saccades(self) -> Columns:
        pieces = self._saccade_pieces
        measures = saccade_measures(self.samples, self.labels, pieces.starts, pieces.stops)
        return {
            **self._times(pieces),
            "saccade": ranks(pieces.owner),
            **measures,
            "cut": self._is_cut(pieces),
        }

    def events(self) -> Columns:
        pieces = self._pieces.where(self.labels[self._pieces.starts] != UNKNOWN)
        return {"type": TYPE_NAMES[self.labels[pieces.starts]], **self._times(pieces)}

    def quality(self) -> Columns:
        samples = self.samples
        span = (self.first, self.last)
        count = len(self.slides)
        expected = expected_rows(samples.time_ms, samples.period_ms, self.onset_ms, self.offset_ms)
        delivered = run_counts(samples.delivered, *span)
        fixations = self._fixation_pieces
        precision = quality.fixation_precision(samples, *self._rows_inside(fixations))
        eyes = {eye: ~np.isnan(samples.spread(eye_position(self.gaze, eye)[0])) for eye in EYES}
        return {
            "slide": self.slides["slide"],
            "samples": delivered,
            "rate_hz": ratio(1000.0 * delivered, self.offset_ms - self.onset_ms),
            "loss": quality.loss(samples.valid, *span, expected),
            **{f"{eye}_loss": quality.loss(seen, *span, expected) for eye, seen in eyes.items()},
            "blink_share": ratio(run_counts(self.labels == BLINK, *span), expected),
            **{name: quality.group_medians(values, fixations.owner, count) for name, values in precision.items()},
            "distance_mm": run_means(samples.distance_mm, *span),
            "fixation_count": np.bincount(fixations.owner, minlength=count),
            "saccade_count": np.bincount(self._saccade_pieces.owner, minlength=count),
            "blink_count": np.bincount(self._of_type(BLINK).owner, minlength=count),
        }
