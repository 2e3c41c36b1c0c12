"""How much of a picture is writing: rows of stroke-like marks of like height on a quiet ground. Nothing is read."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import find_objects, label, uniform_filter
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

GROUND_PX = 141  # A smaller window would hollow out solid objects, and make them look like letters.
INK_CONTRAST = 0.07
MIN_MARKS = 4
MAX_MARKS = 2500
MAX_STROKE = 0.34  # Of a mark's height. A row of discs or squares is not writing.
MAX_MARGIN_CHANGE = 0.22
FULL_AREA = 0.4  # Lines of text that cover this much of a picture fill it.


def text_score(grey: np.ndarray) -> float:
    """From 0 to 1: the share of the picture's edges that lie in lines of text, or of its area if that is more."""
    ground = uniform_filter(grey, GROUND_PX)
    covered = np.zeros(grey.shape, bool)
    busy = np.pad(np.abs(np.diff(grey, append=grey[:, -1:])).cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    for ink in (grey < ground - INK_CONTRAST, grey > ground + INK_CONTRAST):
        for marks in _lines(_marks(ink)):
            if _has_quiet_margins(marks, busy):
                for top, bottom, left, right in marks:
                    pad = 2 + (bottom - top) // 3
                    covered[max(0, top - pad) : bottom + pad, max(0, left - pad) : right + pad] = True
    edges = np.maximum(0, np.hypot(*np.gradient(grey)) - 0.03)
    return min(1.0, max(edges[covered].sum() / max(edges.sum(), 1e-9), covered.mean() / FULL_AREA))


def _has_quiet_margins(marks: np.ndarray, busy: np.ndarray) -> bool:
    """Little changes just above and below letters, unlike in bark or brickwork. `busy` is a summed-area table."""
    top, bottom, left, right = marks.T

    def change(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        first, last = np.clip([first, last], 0, len(busy) - 1)
        total = busy[last, right] - busy[first, right] - busy[last, left] + busy[first, left]
        return total / np.maximum(1, last - first)

    gap = (bottom - top) // 8
    depth = np.maximum(1, (bottom - top) // 4)
    margins = np.maximum(change(top - gap - depth, top - gap), change(bottom + gap, bottom + gap + depth))
    return bool(np.median(margins / (change(top, bottom) + 1e-6)) < MAX_MARGIN_CHANGE)


def _marks(ink: np.ndarray) -> np.ndarray:
    """Top, bottom, left and right of each blot that could be a letter, or a word too small for its letters to part."""
    labels, count = label(ink, np.ones((3, 3)))
    boxes = np.array([(y.start, y.stop, x.start, x.stop) for y, x in find_objects(labels)], int).reshape(-1, 4)
    height = boxes[:, 1] - boxes[:, 0]
    width = boxes[:, 3] - boxes[:, 2]
    area = np.bincount(labels[ink], minlength=count + 1)[1:]
    starts = (labels[:, 1:][ink[:, 1:] & ~ink[:, :-1]], labels[1:][ink[1:] & ~ink[:-1]])
    stroke = area / np.maximum(1, np.bincount(np.concatenate(starts), minlength=count + 1)[1:])
    sized = (height >= 3) & (height < 0.6 * len(ink)) & (width < np.where(height < 20, 12, 4) * height)
    likely = np.flatnonzero(sized & (stroke < MAX_STROKE * height + 0.5))
    return boxes[likely[np.argsort(-area[likely], kind="stable")[:MAX_MARKS]]].astype(np.int16)


def _lines(marks: np.ndarray) -> Iterator[np.ndarray]:
    top, bottom, left, right = marks.T
    height = bottom - top
    gap = left - right[:, None]
    one, other = np.nonzero((gap > -0.2 * height) & (gap < 1.3 * height) & (np.abs(top - top[:, None]) < height))
    shorter = np.minimum(height[one], height[other])
    taller = np.maximum(height[one], height[other])
    misaligned = np.minimum(np.abs(top[one] - top[other]), np.abs(bottom[one] - bottom[other]))
    follows = (taller < 2.1 * shorter) & (misaligned <= np.maximum(1, 0.3 * shorter))
    graph = coo_array((np.ones(follows.sum()), (one[follows], other[follows])), shape=(len(top), len(top)))
    line_of = connected_components(graph, directed=False)[1]
    for line in np.flatnonzero(np.bincount(line_of) >= MIN_MARKS):
        members = line_of == line
        aspects = (right - left)[members] / height[members]
        level = np.ptp(left[members]) > 3 * np.ptp((top + bottom)[members] / 2)
        # Coins and windows repeat one shape, and letters do not.
        if level and aspects.std() > 0.09 * aspects.mean():
            yield marks[members]
