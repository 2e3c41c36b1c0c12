import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, stats

from analysis.statistics.clusters import compare_curves
from tests.statistics.designs import study


def noise(rng, *units):
    """Smooth curves, with a part for each trial and one for each of some kinds of unit."""
    codes = [pd.factorize(unit)[0] for unit in units]
    parts = [rng.normal(size=(own.max() + 1, 40))[own] for own in (*codes, np.arange(len(codes[0])))]
    return 3 * ndimage.gaussian_filter1d(sum(parts), 2, axis=1)


@pytest.mark.parametrize("by", ["picture", "participant", "rotated"])
def test_a_planted_stretch_is_found(by):
    table = study(0, people=18, by=by, kept=0.8)
    curves = noise(np.random.default_rng(0), table["participant"], table["picture"])
    curves[table["a"] == "class 1", 15:28] += 5
    curves[np.random.default_rng(1).random(curves.shape) < 0.1] = np.nan
    found = [cluster for cluster in compare_curves(table, curves, ["a"]).clusters if cluster.p < 0.05]
    assert [(cluster.start, cluster.stop) for cluster in found] == [
        (pytest.approx(15, abs=1), pytest.approx(28, abs=1))
    ]


def test_accidents_of_pictures_and_of_people_together_are_no_finding():
    table = study(0, classes=2)
    rng = np.random.default_rng(0)
    units = (table["participant"] + table["a"], table["picture"])
    assert sum(compare_curves(table, noise(rng, *units), ["a"]).p < 0.05 for _ in range(60)) <= 6


def test_with_people_alone_it_is_scipys_test_of_signs():
    values = np.random.default_rng(2).normal(0.7, 1, (12, 1))
    (cluster,) = compare_curves(pd.DataFrame({"participant": range(12)}), values, []).clusters
    assert cluster.mass == pytest.approx(stats.ttest_1samp(values[:, 0], 0).statistic ** 2)
    assert cluster.p == pytest.approx(
        stats.permutation_test([values[:, 0]], np.mean, permutation_type="samples").pvalue, abs=0.01
    )


def test_a_covariate_and_main_effects_are_held_fixed():
    table = study(0, pictures=30, classes=2)
    table["x"] += 4 * (table["a"] == "class 1")
    curves = noise(np.random.default_rng(0), table["participant"]) + table[["x"]].to_numpy()
    assert compare_curves(table, curves, ["a"]).p < 0.01
    assert compare_curves(table, curves, ["a"], ["x"]).p > 0.05
    assert compare_curves(table, curves, ["a", "b"]).p > 0.05
    curves[(table["a"] == "class 1") & (table["b"] == "look")] += 2
    assert compare_curves(table, curves, ["a", "b"]).p < 0.01


def test_flat_curves_find_nothing_and_five_people_are_too_few():
    table = study(0)
    assert compare_curves(table, np.full((len(table), 5), 0.1), ["a"]).clusters == []
    table = study(0, people=5)
    assert "needs 6 participants" in compare_curves(table, table[["y"]].to_numpy(), ["a"]).reason
