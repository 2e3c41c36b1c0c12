import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from analysis.gaze.density import density_map, entropy_bits, map_entropy_bits
from analysis.gaze.iovc import centre_baseline, iovc
from benchmarks.iovc import made_up_looks, plain_iovc

seeds = st.integers(0, 10**6)


@given(seeds, st.floats(0.3, 200), st.sampled_from([5, 700]), st.booleans())
def test_density_is_scipys_blur(seed, sigma, count, weighted):
    rng = np.random.default_rng(seed)
    x, y, weights = rng.uniform(0, 60, count), rng.uniform(0, 45, count), rng.uniform(1, 9, count)
    counts = np.zeros((45, 60))
    np.add.at(counts, (y.astype(int), x.astype(int)), weights if weighted else 1)
    expected, weights = gaussian_filter(counts / counts.sum(), sigma), weights if weighted else None
    np.testing.assert_allclose(density_map(x, y, (60, 45), sigma, weights), expected, atol=1e-14)
    cells = expected.repeat(2, 0).reshape(6, 15, 20, 3).sum(axis=(1, 3)) / 2  # 7.5 pixels a cell.
    np.testing.assert_allclose(density_map(x, y, (60, 45), sigma, weights, (6, 20)), cells, atol=1e-12)


def test_off_picture_fixations_are_not_moved_to_the_edge():
    alone = density_map([30.7], [20.2], (60, 45), 3)
    np.testing.assert_array_equal(density_map([30.7, -0.5, 60, np.nan], [20.2, 5, 5, 5], (60, 45), 3), alone)
    assert np.isnan(density_map([-1], [5], (60, 45), 3)).all()
    assert np.isnan(map_entropy_bits([], [], (60, 45), 3))


@pytest.mark.parametrize("sigma", [1.5, 9, 26, 150])
def test_entropy_is_that_of_the_full_map(sigma):
    x, y, _ = made_up_looks(np.random.default_rng(0), 5, 10, (500, 400))
    full = entropy_bits(density_map(x, y, (500, 400), sigma))
    assert map_entropy_bits(x, y, (500, 400), sigma) == pytest.approx(full, abs=0.01)


def test_entropy_of_one_fixation_is_a_gaussians():
    assert map_entropy_bits([400], [300], (800, 600), 20) == pytest.approx(np.log2(2 * np.pi * np.e * 400), abs=0.01)


def nearly_tied(x, y, observers, sigma):
    """For each observer, the share of pixels so like a fixated one that rounding decides their order."""
    shares = []
    for observer in np.unique(observers):
        own = observers == observer
        others = density_map(x[~own], y[~own], (90, 70), sigma)
        hits = others[y[own].astype(int), x[own].astype(int)]
        shares.append((np.isclose(others[..., None], hits, 1e-6, 1e-13) & (hits > 0)).mean())
    return np.array(shares)


@given(seeds, st.sampled_from([0.4, 2, 9, 40, 300]), st.integers(2, 5), st.sampled_from([1, 4, 150]))
def test_iovc_from_every_pixel_is_the_definition(seed, sigma, observers, each):
    looks = made_up_looks(np.random.default_rng(seed), observers, each, (90, 70), spread=0.02)
    error = np.abs(iovc(*looks, (90, 70), sigma, 0) - plain_iovc(*looks, (90, 70), sigma))
    assert (error <= 1e-9 + nearly_tied(*looks, sigma)).all()


@given(seeds, st.sampled_from([2, 6, 15, 30, 70, 250]), st.integers(2, 6), st.sampled_from([1, 3, 12]))
def test_sampled_iovc_is_within_a_thousandth(seed, sigma, observers, each):
    looks = made_up_looks(np.random.default_rng(seed), observers, each, (640, 480), spread=0.04)
    assert iovc(*looks, (640, 480), sigma).mean() == pytest.approx(iovc(*looks, (640, 480), sigma, 0).mean(), abs=1e-3)


@pytest.mark.parametrize("sigma", [1.5, 4, 9])
def test_a_small_blur_gives_the_definition_with_overlaps_and_corners(sigma):
    x, y, observers = made_up_looks(np.random.default_rng(0), 5, 8, (400, 300), spread=0.01)
    x[:2], y[:2], x[-2:], y[-2:] = [0, 399], [0, 299], [2, 396], [1, 298]
    expected = plain_iovc(x, y, observers, (400, 300), sigma)
    np.testing.assert_allclose(iovc(x, y, observers, (400, 300), sigma, 0), expected, atol=1e-4)  # Near ties.


def test_ties_at_zero_count_half():
    empty_share = 1 - 81**2 / (800 * 600)
    assert iovc([100, 700], [100, 500], ["a", "b"], (800, 600), 10) == pytest.approx(empty_share / 2, abs=3e-4)


def test_iovc_needs_two_observers_on_the_picture():
    assert iovc([5, 6, -3], [5, 6, 5], ["a", "a", "b"], (80, 60), 4).size == 0


def test_centre_baseline_is_the_share_of_pixels_farther_out():
    y, x = np.mgrid[0.5:600, 0.5:800]
    distance = np.hypot(x / 400 - 1, y / 300 - 1)
    for column, row in [(400, 300), (250, 200), (790, 300), (30, 40)]:
        expected = (distance > distance[row, column]).mean()
        assert centre_baseline(column + 0.5, row + 0.5, 800, 600) == pytest.approx(expected, abs=1e-3)


def test_osie_matches_the_reference_from_import_to_table(data, foveal, tmp_path, no_drawing):
    study = tmp_path / "osie"
    assert foveal("new", study, "--picture-px", "800x600", "--px-per-degree", 24).status == 0
    assert foveal("import", study, data / "osie" / "fixations.csv").status == 0
    assert foveal("analyze", study, "--sigma-px", 24).status == 0
    found = pd.read_csv(study / "results" / "pictures.csv", index_col="picture")
    expected = pd.read_csv(data / "osie" / "iovc_sigma24.csv", index_col="picture")
    assert (found["iovc_mean"] - expected["iovc_mean"]).abs().max(skipna=False) < 0.001
    assert found["iovc_centre"].mean() == pytest.approx(0.74, abs=0.01)
    assert len(pd.read_csv(study / "results" / "fixations.csv")) == len(pd.read_csv(data / "osie" / "fixations.csv"))
