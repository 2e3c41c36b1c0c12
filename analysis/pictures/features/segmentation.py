"""Segmentation after Li (2011): k-means on colour, connected patches, then staged merging of neighbours.

Every stage works on whole arrays of patches and borders, so its cost does not come from a Python loop over regions.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter
from skimage.measure import label

from analysis.pictures.features.spaces import to_lab

GRAIN_PX = 9
MAX_GRAIN_VARIANCE = 2500.0  # Summed over the channels. Anything stronger is taken for objects.
MAX_COLOURS = 32
COLOUR_RADIUS = 7.0  # In CIELAB units. Clusters are added until every colour is this near to one.
MERGE_BELOW = 10.0  # The cost, also in CIELAB units, under which two large neighbours are one region.
FULL_SPAN = 50.0  # A picture whose colours span less than this has the limit lowered to match.
LARGE_SHARE = 0.02  # Below this share of the picture, a region needs ever more contrast to stay apart.
SPECK_SHARE = 0.0006  # Below this, none is enough.
BAND_PX = 7.0  # The widest blur that an edge may have without becoming a region.
STAGES = (0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 1.0)


class Regions(NamedTuple):
    area: np.ndarray
    colour_sum: np.ndarray  # CIELAB, (3, regions).


class Borders(NamedTuple):
    first: np.ndarray
    second: np.ndarray
    length: np.ndarray
    edge_sum: np.ndarray


def segment(rgb: np.ndarray) -> np.ndarray:
    """Label a (3, height, width) picture's pixels 0 to N-1. The algorithm chooses N, and each region is connected."""
    smooth = _median(_without_grain(_median(rgb)))
    lab = to_lab(smooth)
    patches = label(_colour_clusters(smooth) + 1, connectivity=1) - 1
    flat = patches.ravel()
    regions = Regions(np.bincount(flat).astype(float), np.stack([np.bincount(flat, plane.ravel()) for plane in lab]))
    edge = _edge_strength(lab)
    borders = _borders(patches, edge)
    limit = _merge_limit(lab[:, ::4, ::4], edge[:, ::4, ::4])
    owner = np.arange(len(regions.area))
    for stage in STAGES:
        while (target := _merge_targets(regions, borders, stage * limit, last=stage == STAGES[-1])) is not None:
            owner = target[owner]
            regions = Regions(
                np.bincount(target, regions.area), np.stack([np.bincount(target, row) for row in regions.colour_sum])
            )
            borders = _summed(borders._replace(first=target[borders.first], second=target[borders.second]))
    return owner.astype(np.int32).take(patches)


def _median(rgb: np.ndarray) -> np.ndarray:
    """The 3x3 median by a sorting network, which is fifty times quicker than SciPy's or Pillow's."""

    def middle(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
        return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))

    def across(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return plane[..., :-2], plane[..., 1:-1], plane[..., 2:]

    padded = np.pad(rgb, ((0, 0), (1, 1), (1, 1)), mode="edge")
    above = padded[:, :-2]
    here = padded[:, 1:-1]
    below = padded[:, 2:]
    low = across(np.minimum(np.minimum(above, here), below))
    high = across(np.maximum(np.maximum(above, here), below))
    return middle(
        np.maximum(np.maximum(low[0], low[1]), low[2]),
        middle(*across(middle(above, here, below))),
        np.minimum(np.minimum(high[0], high[1]), high[2]),
    )


def _without_grain(rgb: np.ndarray) -> np.ndarray:
    """Lee's filter: flatten what varies no more than most of the picture does. A clean picture is left alone."""
    pixels = rgb.astype(np.float32)
    mean = uniform_filter(pixels, (1, GRAIN_PX, GRAIN_PX))
    variance = uniform_filter(np.square(pixels).sum(axis=0), GRAIN_PX) - np.square(mean).sum(axis=0)
    grain = min(1.5 * np.median(variance[::4, ::4]), MAX_GRAIN_VARIANCE)
    kept = np.clip(1 - grain / np.maximum(variance, 1), 0, 1)
    return (mean + kept * (pixels - mean) + 0.5).astype(np.uint8)


def _colour_clusters(rgb: np.ndarray) -> np.ndarray:
    """K-means over the occupied cells of a 32x32x32 colour cube, seeded far apart so that rare colours get one."""
    red, green, blue = (rgb >> 3).astype(np.uint16)
    cell = red << 10 | green << 5 | blue
    counts = np.bincount(cell.ravel(), minlength=1 << 15)
    used = np.flatnonzero(counts)
    colours = to_lab((np.stack([used >> 10, used >> 5 & 31, used & 31]) << 3) + 4).T
    weights = np.sqrt(counts[used])
    seeds = [weights.argmax()]
    distance = np.full(len(used), np.inf)
    while len(seeds) < MAX_COLOURS:
        distance = np.minimum(distance, np.square(colours - colours[seeds[-1]]).sum(axis=1))
        if distance.max() < COLOUR_RADIUS**2:
            break
        seeds.append((np.where(distance < COLOUR_RADIUS**2, 0, distance) * weights).argmax())
    centres = colours[seeds]
    for _ in range(4):
        nearest = (np.square(centres).sum(axis=1) - 2 * colours @ centres.T).argmin(axis=1)
        mass = np.bincount(nearest, weights)
        centres = np.stack([np.bincount(nearest, weights * axis) for axis in colours.T], axis=1)[mass > 0]
        centres = centres / mass[mass > 0, None]
    cluster_of = np.zeros(1 << 15, np.uint8)
    cluster_of[used] = nearest
    return cluster_of.take(cell)


def _edge_strength(lab: np.ndarray) -> np.ndarray:
    """The colour difference across four pixels, sideways and downwards. At a sharp edge it is the whole step."""
    padded = np.pad(lab, ((0, 0), (2, 2), (2, 2)), mode="edge")
    across = padded[:, 2:-2, 4:] - padded[:, 2:-2, :-4]
    down = padded[:, 4:, 2:-2] - padded[:, :-4, 2:-2]
    return np.sqrt([np.einsum("cij,cij->ij", step, step) for step in (across, down)])


def _merge_limit(lab: np.ndarray, edge: np.ndarray) -> float:
    """Lower for a faint picture, so that its objects are found, unless all that varies in it is grain."""
    span = np.linalg.norm(np.ptp(lab, axis=(1, 2)))
    return float(np.clip(max(MERGE_BELOW * span / FULL_SPAN, 3 * np.median(edge)), 0.4 * MERGE_BELOW, MERGE_BELOW))


def _borders(patches: np.ndarray, edge: np.ndarray) -> Borders:
    width = patches.shape[1]
    flat = patches.ravel()
    (across, down) = edge.reshape(2, -1)
    changes = flat[:-1] != flat[1:]
    changes[width - 1 :: width] = False
    left = np.flatnonzero(changes)
    upper = np.flatnonzero(flat[:-width] != flat[width:])
    one = np.concatenate([left, upper])
    other = np.concatenate([left + 1, upper + width])
    strength = np.concatenate([across[left] + across[left + 1], down[upper] + down[upper + width]]) / 2
    return _summed(Borders(flat[one], flat[other], np.ones(len(one)), strength))


def _summed(borders: Borders) -> Borders:
    """One border for each pair of different regions."""
    apart = np.flatnonzero(borders.first != borders.second)
    first = borders.first[apart].astype(np.int64)
    second = borders.second[apart].astype(np.int64)
    pairs, pair = np.unique(np.minimum(first, second) << 32 | np.maximum(first, second), return_inverse=True)
    length, edge_sum = (np.bincount(pair, values[apart]) for values in (borders.length, borders.edge_sum))
    return Borders(pairs >> 32, pairs & 0xFFFFFFFF, length, edge_sum)


def _unlikeness_and_firmness(regions: Regions, borders: Borders) -> tuple[np.ndarray, np.ndarray]:
    """How unlike each border's two regions are, and the share of that which each region can hold on to.

    Neighbours are unlike only if their colours differ and an edge runs between them, so shading merges.
    """
    first = borders.first
    second = borders.second
    count = len(regions.area)

    def around(of_first: np.ndarray, of_second: np.ndarray) -> np.ndarray:
        return np.bincount(first, of_first, count) + np.bincount(second, of_second, count)

    mean = regions.colour_sum / regions.area
    step = mean.take(second, axis=1) - mean.take(first, axis=1)
    difference = np.sqrt(np.einsum("ci,ci->i", step, step))
    # A blurred edge leaves a thin band whose colour lies between its neighbours', so that their pulls cancel.
    # A thin object differs from all its neighbours in the same direction.
    pull = np.sqrt(sum(np.square(around(axis, -axis)) for axis in step * borders.length))
    contrast = difference * borders.length
    stands_out = pull / (around(contrast, contrast) + 1e-9)
    thickness = 2 * regions.area / around(borders.length, borders.length)
    solid = np.square(np.minimum(1, np.maximum(stands_out, thickness / BAND_PX)))
    size = np.minimum(1, regions.area / (LARGE_SHARE * regions.area.sum())) ** 0.3
    edge = borders.edge_sum / borders.length
    return 2 * difference * edge / (difference + edge + 1e-9), solid * size


def _merge_targets(regions: Regions, borders: Borders, limit: float, last: bool) -> np.ndarray | None:
    """Each region's number after a round of merging, or None if the stage is over.

    A region joins its cheapest neighbour only if that is the larger, so a speck never bridges two objects.
    """
    if not len(borders.first):
        return None
    count = len(regions.area)
    (cost, firmness) = _unlikeness_and_firmness(regions, borders)
    cheapest = np.full(count, np.inf)
    np.minimum.at(cheapest, borders.first, cost)
    np.minimum.at(cheapest, borders.second, cost)
    swap = regions.area[borders.first] > regions.area[borders.second]
    small = np.where(swap, borders.second, borders.first)
    large = np.where(swap, borders.first, borders.second)
    joins = (cost == cheapest[small]) & (cost * np.minimum(firmness[small], firmness[large]) < limit)
    if last and not joins.any():
        cheapest[:] = np.inf
        np.minimum.at(cheapest, small, cost)
        joins = (cost == cheapest[small]) & (regions.area[small] < SPECK_SHARE * regions.area.sum())
    if joins.sum() <= (0 if last else count // 10):  # The stragglers of an early stage go with the next.
        return None
    target = np.arange(count)
    target[small[joins]] = large[joins]
    while not np.array_equal(further := target[target], target):
        target = further
    return (np.cumsum(target == np.arange(count)) - 1)[target]
