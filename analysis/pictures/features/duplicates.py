"""Near-duplicates: one picture resized, recompressed, changed in tone, mirrored or cropped by up to a quarter."""

from collections.abc import Iterator

import numpy as np

from tracker.progress import Progress, no_progress

THUMBNAIL_PX = 48
MIN_LIKENESS = 0.9
NEIGHBOURS = 8
COARSE = 6  # Cosine frequencies along each side, for the search and for the check.
FINE = 12
# The stretches of a side that a crop may keep.
_SPANS = [(start / 32, 1 - end / 32) for start in range(9) for end in range(9 - start)]


def near_duplicates(thumbnails: np.ndarray, progress: Progress = no_progress) -> dict[tuple[int, int], float]:
    """The likeness of each (earlier, later) pair found among square grey thumbnails."""
    whole = _cosines((0, 1), FINE)
    crops = np.concatenate([_cosines(span, FINE) for span in _SPANS])
    pairs: dict[tuple[int, int], float] = {}
    for index, neighbours in enumerate(_nearest(thumbnails)):
        if index % 50 == 0:
            progress("Looking for duplicates", index, len(thumbnails))
        if not len(neighbours):
            continue
        views = (crops @ thumbnails[index] @ crops.T).reshape(len(_SPANS), FINE, len(_SPANS), FINE).swapaxes(1, 2)
        others = np.concatenate([thumbnails[neighbours], thumbnails[neighbours, :, ::-1]])
        likeness = (_detail(views) @ _detail(whole @ others @ whole.T).T).reshape(-1, len(neighbours)).max(axis=0)
        for other, value in zip(neighbours.tolist(), likeness.tolist(), strict=True):
            pair = min(index, other), max(index, other)
            if value >= pairs.get(pair, MIN_LIKENESS):
                pairs[pair] = min(1.0, value)
    return pairs


def _nearest(thumbnails: np.ndarray) -> Iterator[np.ndarray]:
    """For each picture, the others that are most like it or its middle, either way round."""
    whole = _cosines((0, 1), COARSE)
    middle = _cosines((0.08, 0.92), COARSE)
    known = np.concatenate([_detail(whole @ block @ whole.T) for block in np.array_split(thumbnails, 20)])
    for start in range(0, len(thumbnails), 64):
        block = thumbnails[start : start + 64]
        likeness = np.full((len(block), len(known)), -1, np.float32)
        for cosines in (whole, middle):
            for view in (block, block[:, :, ::-1]):
                np.maximum(likeness, _detail(cosines @ view @ cosines.T) @ known.T, out=likeness)
        for index, row in enumerate(likeness, start):
            row[index] = -1
            likely = np.flatnonzero(row > 0.35)
            yield likely[np.argsort(-row[likely], kind="stable")[:NEIGHBOURS]]


def _cosines(span: tuple[float, float], count: int) -> np.ndarray:
    """Rows that take the cosine transform of one stretch of a side."""
    fine = ((np.arange(THUMBNAIL_PX * 4) + 0.5) / (THUMBNAIL_PX * 4) - span[0]) / (span[1] - span[0])
    waves = np.cos(np.pi * np.arange(count)[:, None] * fine) * ((fine >= 0) & (fine <= 1))
    return waves.reshape(count, THUMBNAIL_PX, 4).mean(axis=2).astype(np.float32)


def _detail(transforms: np.ndarray) -> np.ndarray:
    """Unit vectors in which fine detail weighs as much as layout: most photographs share a bright top."""
    count = transforms.shape[-1]
    rows = (transforms * np.hypot(*np.indices((count, count), np.float32))).reshape(-1, count * count)
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None], 100)
