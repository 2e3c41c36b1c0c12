"""IOVC against the plain way: blur a full-size map for each observer, and rank every pixel."""

import time

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from analysis.gaze.iovc import iovc
from benchmarks.common import DATA, best_seconds

PLAIN_PICTURES = 3


def plain_iovc(x, y, observers, size, sigma_px):
    """Each observer's ROC area, straight from the definition."""
    on = (x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1])
    pixels, observers = y[on].astype(int) * size[0] + x[on].astype(int), observers[on]
    areas = []
    for observer in np.unique(observers):
        others = np.bincount(pixels[observers != observer], minlength=size[0] * size[1]).astype(float)
        blurred = gaussian_filter(others.reshape(size[::-1]), sigma_px).ravel()
        values, own = np.sort(blurred), blurred[pixels[observers == observer]]
        areas.append(np.mean([values.searchsorted(own, side) for side in ("left", "right")]) / values.size)
    return np.array(areas)


def made_up_looks(rng, observers, each, size, spread=0.06):
    """Fixations around a few places, with some strays."""
    places = rng.uniform(0.2, 0.8, (6, 2))[rng.integers(6, size=observers * each)]
    points = places + rng.normal(0, spread, places.shape)
    stray = rng.random(len(points)) < 0.1
    points[stray] = rng.random((stray.sum(), 2))
    return points[:, 0] * size[0], points[:, 1] * size[1], np.repeat(np.arange(observers), each)


def public_looks(name):
    fixations = pd.read_csv(DATA / name / "fixations.csv")
    return [
        (rows["x"].to_numpy(), rows["y"].to_numpy(), pd.factorize(rows["participant"])[0])
        for _, rows in list(fixations.groupby("picture"))[:100]
    ]


def compare(label, pictures, size, sigma_px):
    def fast(looks):
        return [iovc(*one, size, sigma_px).mean() for one in looks]

    start = time.perf_counter()
    plain = [plain_iovc(*looks, size, sigma_px).mean() for looks in pictures[:PLAIN_PICTURES]]
    plain_s = (time.perf_counter() - start) / PLAIN_PICTURES
    fast_s = best_seconds(lambda: fast(pictures)) / len(pictures)
    error = np.abs(np.subtract(fast(pictures[:PLAIN_PICTURES]), plain)).max()
    print(f"| {label} | {plain_s:.2f} | {1000 * fast_s:.1f} | {plain_s / fast_s:,.0f} | {error:.5f} |")


def main():
    rng, size = np.random.default_rng(0), (1024, 768)
    print(f"| Data | Plain, s a picture | Foveal, ms | Times faster | Worst error on {PLAIN_PICTURES} pictures |")
    print("|---|---|---|---|---|")
    pictures = [made_up_looks(rng, 20, 15, size) for _ in range(20)]
    for sigma_px in (38, 8):
        compare(f"Made up: 1024x768, 20 observers, blur {sigma_px} px", pictures, size, sigma_px)
    if DATA.is_dir():
        compare("OSIE (Xu et al. 2014), blur 24 px", public_looks("osie"), (800, 600), 24)
        compare("EMOd (Fan et al. 2018), blur 26 px", public_looks("emod"), size, 26)


if __name__ == "__main__":
    main()
