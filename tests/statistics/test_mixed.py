import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.statistics.estimates import Outcome
from analysis.statistics.mixed import compare
from tests.statistics.designs import study


def fit(table, term=("a",), column="y", covariates=(), **outcome):
    return compare(table, [Outcome(column, **outcome)], term, covariates)[column]


@pytest.mark.parametrize(
    ("design", "term", "random"),
    [
        ({}, ["a"], "(1 | participant) + (1 | participant:a) + (1 | picture)"),
        ({"by": "participant"}, ["a"], "(1 | participant) + (1 | picture) + (1 | picture:a)"),
        ({"by": "rotated"}, ["a"], "(1 | participant) + (1 | participant:a) + (1 | picture) + (1 | picture:a)"),
        ({"themes": 9}, ["a"], "(1 | participant) + (1 | participant:a) + (1 | picture) + (1 | theme)"),
        ({}, ["x"], "(1 | participant) + (0 + x | participant) + (1 | picture)"),
    ],
)
def test_the_design_is_read_from_the_rows(design, term, random):
    assert fit(study(0, **design), term).formula == f"y ~ {term[0]} + {random}"


def test_balanced_designs_give_the_t_tests_of_the_participants_means():
    table = study(1, classes=2, slope=0.8, participant=2).drop(columns=["picture", "theme"])
    means = table.groupby(["participant", "a"])["y"].mean().unstack()
    paired = stats.ttest_rel(means["class 1"], means["class 0"])
    test = fit(table)
    assert (test.f, test.df_error, test.p) == pytest.approx((paired.statistic**2, 11, paired.pvalue), rel=1e-3)
    assert (test.contrasts[0].low, test.contrasts[0].high) == pytest.approx(paired.confidence_interval(), rel=1e-3)

    table = study(1, classes=2, by="participant").drop(columns=["picture", "theme"])
    means = table.groupby(["a", "participant"])["y"].mean()
    assert fit(table).p == pytest.approx(stats.ttest_ind(means["class 0"], means["class 1"]).pvalue, rel=1e-3)


def test_a_skewed_measure_is_tested_as_logs_and_reported_in_its_own_units():
    table = study(2)
    test = fit(table, column="skewed")
    assert test.scale == "log"
    assert test.p == pytest.approx(fit(table).p, rel=1e-3)
    assert [mean.mean for mean in test.means] == pytest.approx(list(table.groupby("a")["skewed"].agg(stats.gmean)))


def test_a_skewed_share_is_set_against_chance_as_it_is_and_so_is_a_rating():
    table = study(2)
    table["share"] = np.random.default_rng(0).beta(0.3, 0.9, len(table))
    test = fit(table, [], "share", chance=table["share"].mean())
    assert (test.scale, test.f) == ("linear", pytest.approx(0, abs=1e-9))
    assert fit(table.assign(y=1 + (8 * table["share"]).round())).scale == "linear"


def test_a_study_too_large_for_memory_is_refused():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 8000, (40_000, 2)), columns=["participant", "picture"])
    assert "too many" in fit(table.assign(a=table["picture"] % 2 == 0, y=rng.normal(size=len(table)))).reason


def test_yes_or_no_gives_proportions_even_if_a_class_always_says_yes():
    table = study(3, effect=0.8)
    test = fit(table, column="yes")
    assert test.scale == "logit"
    assert all(0 < mean.low < mean.mean < mean.high < 1 for mean in test.means)
    table.loc[table["a"] == "class 2", "yes"] = 1
    assert fit(table, column="yes").means[2].mean == pytest.approx(1)


def test_a_measure_of_a_whole_picture_counts_each_picture_once():
    table = study(4)
    pictures = table.drop_duplicates("picture")
    test = fit(table, column="x", scale="linear", per="picture")
    assert (test.rows, test.df_error) == (18, 15)
    assert test.p == pytest.approx(stats.f_oneway(*(rows["x"] for _, rows in pictures.groupby("a"))).pvalue)


def test_units_and_the_order_of_rows_do_not_matter():
    table = study(5, kept=0.7)
    moved = table.assign(y=1e6 + 1e-3 * table["y"], x=1e9 * table["x"]).sample(frac=1, random_state=0)
    assert fit(moved, ["a", "x"], scale="linear").p == pytest.approx(fit(table, ["a", "x"]).p, rel=1e-3)


def test_a_class_of_one_picture_is_left_out_and_a_blank_is_no_class():
    table = study(6)
    table.loc[table["picture"] == "0.jpg", "a"] = "odd"
    table.loc[table["picture"].isin(["1.jpg", "2.jpg"]), "a"] = ""
    test = fit(table)
    assert (test.left_out, test.counts["picture"], len(test.means)) == (["odd"], 15, 3)


def each_class_has_its_own_observers():
    table = study(0)
    return table[pd.factorize(table["participant"])[0] % 3 == pd.factorize(table["a"])[0]]


@pytest.mark.parametrize(
    ("table", "options", "reason"),
    [
        (study(0, people=2), {}, "needs 3 participants"),
        (study(0, people=3, by="participant"), {}, "2 participants or more in each"),
        (study(0, pictures=3), {}, "2 pictures or more in each"),
        (study(0, themes=3), {}, "2 themes or more in each"),
        (study(0, classes=1), {}, "a does not vary"),
        (study(0).assign(y=3.0), {}, "it does not vary"),
        (study(0).assign(y=np.nan), {}, "no values"),
        (study(0).assign(copy=lambda rows: rows["a"]), {"covariates": ["copy"]}, "cannot be told apart"),
        (study(0).query("a != 'class 0' or b != 'look'"), {"term": ["a", "b"]}, "do not occur"),
        (study(0), {"column": "x", "per": "picture", "term": ["b"]}, "not a property of pictures"),
        (each_class_has_its_own_observers(), {"column": "x", "per": "picture"}, "who they were depends on a"),
        (study(0).assign(y=lambda rows: rows.index < 3), {}, "5 cases of both"),
        (study(0).assign(y=lambda rows: 2.0 * (rows["a"] == "class 1")), {}, "fits it exactly"),
    ],
)
def test_a_design_that_cannot_support_a_test_is_refused(table, options, reason):
    assert reason in fit(table, **options).reason
