import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.dataset.ratings import norms_agreement, reliability
from analysis.statistics.anova import _tukey_p, between, holm

# R's PlantGrowth (Dobson 1983).
PLANTS = {
    "ctrl": [4.17, 5.58, 5.18, 6.11, 4.50, 4.61, 5.17, 4.53, 5.33, 5.14],
    "trt1": [4.81, 4.17, 4.41, 3.59, 5.87, 3.83, 6.03, 4.89, 4.32, 4.69],
    "trt2": [6.31, 5.12, 5.54, 5.50, 5.37, 5.29, 4.92, 6.15, 5.80, 5.26],
}
# Shrout and Fleiss (1979): six targets and four judges.
JUDGES = pd.DataFrame([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])


def compare(groups):
    labels = pd.Series([name for name, values in groups.items() for _ in values])
    return between(pd.Series(np.concatenate(list(groups.values()))), labels, list(groups))


def test_anova_and_tukey_match_r():
    found = compare(PLANTS)
    assert (found.f, found.df_effect, found.df_error, found.p) == pytest.approx((4.846, 2, 27, 0.01591), rel=1e-3)
    assert found.eta_squared == pytest.approx(3.7663 / (3.7663 + 10.4921), abs=1e-4)
    assert found.pairs[2][2:6] == pytest.approx((0.865, 0.1737839, 1.5562161, 0.0120064), abs=1e-5)
    assert [pair.p for pair in found.pairs[:2]] == pytest.approx([0.3908711, 0.1979960], abs=1e-5)


def test_unequal_groups_match_scipy():
    rng = np.random.default_rng(1)
    groups = {name: rng.normal(mean, 1, count) for name, mean, count in [("a", 0, 5), ("b", 1, 19), ("c", 0.4, 11)]}
    found, tukey = compare(groups), stats.tukey_hsd(*groups.values())
    assert (found.f, found.p) == pytest.approx(tuple(stats.f_oneway(*groups.values())))
    assert [pair.p for pair in found.pairs] == pytest.approx(tukey.pvalue[np.triu_indices(3, 1)])
    assert found.means[0][4:] == pytest.approx(tuple(stats.ttest_1samp(groups["a"], 0).confidence_interval()))


def test_eta_squared_limits_put_f_in_the_tails():
    found = compare(PLANTS)
    for limit, tail in ((found.eta_squared_low, 0.975), (found.eta_squared_high, 0.025)):
        assert stats.ncf.cdf(found.f, 2, 27, 30 * limit / (1 - limit)) == pytest.approx(tail)


@pytest.mark.parametrize("groups", [{"a": [1.0, 2], "b": [3.0]}, {"a": [1.0, 1], "b": [2.0, 2]}, {"a": [], "b": []}])
def test_too_little_data_gives_no_test(groups):
    assert compare(groups) is None


def test_an_overwhelming_effect_stays_finite():
    found = compare({"a": [1, 1.001, 1.002], "b": [50, 50.001, 50.003], "c": [90, 90.001, 90.002]})
    assert found.p < 1e-12
    assert all(0 <= pair.p < 1e-9 for pair in found.pairs)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def by_picture(table):
    return table.melt(ignore_index=False)["value"].rename_axis("picture")


def test_icc_matches_shrout_and_fleiss():
    found = reliability(by_picture(JUDGES))
    assert (found.single, found.mean) == pytest.approx((0.17, 0.44), abs=0.005)
    assert (found.single_low, found.single_high) == pytest.approx((-0.13, 0.72), abs=0.005)


def test_alpha_matches_krippendorffs_example_with_missing_values():
    n = np.nan
    coders = [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, n, n, n],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, n, 3],
        [n, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, n],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, n],
    ]
    assert reliability(by_picture(pd.DataFrame(coders).T)).alpha == pytest.approx(0.849, abs=0.001)


def test_agreement_with_norms_matches_scipy():
    found, expected = norms_agreement(JUDGES[0], JUDGES[3]), stats.pearsonr(JUDGES[0], JUDGES[3])
    assert found[1:5] == pytest.approx((expected.statistic, *expected.confidence_interval(), 1.0), abs=1e-6)


@pytest.mark.parametrize(("t", "levels", "df"), [(0.1, 3, 3), (2.4, 3, 379), (30, 3, 3), (5, 3, 20), (3, 6, 50_000)])
def test_tukeys_tail_is_scipys(t, levels, df):
    expected = stats.studentized_range.sf(t * np.sqrt(2), levels, df)
    assert _tukey_p(t, levels, df) == pytest.approx(expected, abs=1e-8)
