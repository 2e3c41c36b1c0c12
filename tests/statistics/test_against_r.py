import io

import numpy as np
import pandas as pd
import pytest

from analysis.exports.tables import write_csv
from analysis.statistics.estimates import Outcome
from analysis.statistics.mixed import compare
from analysis.statistics.r_script import r_script
from tests.statistics.designs import random_case, study
from tests.statistics.in_r import found_in_r, run_r, script_for


def fitted(table, outcome, term, covariates=()):
    return table, compare(table, [outcome], term, covariates)[outcome.column]


def test_f_df_and_p_agree_with_lmertest_over_a_range_of_designs(r_folder):
    cases = {}
    for seed in range(21):
        table, column, term, covariates = random_case(seed)
        cases[f"seed {seed}"] = fitted(table, Outcome(column), term, covariates)
    cases["three people"] = fitted(study(1, people=3), Outcome("y"), ["a"])
    cases["yes or no"] = fitted(study(2, classes=2, kept=0.9), Outcome("yes"), ["a"])
    cases["mean"] = fitted(study(3), Outcome("y", chance=0.5), [])
    cases["whole pictures"] = fitted(study(4), Outcome("x", per="picture"), ["a"])
    cases["whole pictures in themes"] = fitted(study(5, themes=9), Outcome("x", per="picture"), ["a"])
    uneven = study(6, slope=0)
    uneven["y"] += 2 * (uneven["a"] == "class 1") * np.sin(pd.factorize(uneven["participant"])[0])
    cases["people differ in one class"] = fitted(uneven, Outcome("y"), ["a"])

    in_r = found_in_r(r_folder, script_for(r_folder, cases))
    for title, (_, test) in cases.items():
        for effect, found in test.effects.items():
            expected = in_r.loc[(title, effect.replace("*", ":") or "1")].to_numpy(float)
            assert found == pytest.approx(expected, rel=0.01), title
    tests = [test for _, test in cases.values()]
    assert {test.singular for test in tests} == {True, False}
    assert {test.scale for test in tests} >= {"linear", "log", "logit"}
    assert any(term.correlated for term in cases["people differ in one class"][1].random)


def test_means_contrasts_and_trends_agree_with_emmeans(r_folder):
    table = study(7, kept=0.7, effect=0.3)
    write_csv(table, r_folder / "d.csv")
    printed = run_r(
        r_folder,
        """library(emmeans); emm_options(lmer.df = "satterthwaite"); d <- read.csv("d.csv")
        m <- lmerTest::lmer(log(skewed) ~ a + z + (1 | participant) + (1 | participant:a) + (1 | picture), d)
        show <- function(x) write.table(x, sep = ",", row.names = FALSE, col.names = FALSE)
        show(summary(emmeans(m, "a", type = "response"))[c("response", "lower.CL", "upper.CL")])
        show(summary(pairs(emmeans(m, "a"), adjust = "bonferroni"))[c("df", "p.value", "estimate")])
        d$s <- as.numeric(scale(d$x))
        m <- lmerTest::lmer(y ~ s + (1 | participant) + (0 + s | participant) + (1 | picture), d)
        show(summary(emtrends(m, ~1, "s"))[c("s.trend", "lower.CL", "upper.CL")] / sd(d$x))""",
    )
    in_r = np.loadtxt(io.StringIO(printed), delimiter=",")
    test = compare(table, [Outcome("skewed")], ["a"], ["z"])["skewed"]
    assert np.array([(mean.mean, mean.low, mean.high) for mean in test.means]) == pytest.approx(in_r[:3], rel=1e-3)
    assert np.array([(pair.df, pair.p) for pair in test.contrasts]) == pytest.approx(in_r[3:6, :2], rel=0.01)
    assert test.contrasts[0].difference == pytest.approx(in_r[1, 0] - in_r[0, 0], rel=1e-3)
    (trend,) = compare(table, [Outcome("y")], ["x"])["y"].trends
    assert (trend.slope, trend.low, trend.high) == pytest.approx(in_r[6], rel=0.01)


def test_the_script_takes_any_text_as_text(r_folder):
    name = 'mood "now"`); stop("x'
    table = study(8).rename(columns={"y": "in"})
    table[name] = table["a"].map({"class 0": "=1+1", "class 1": "NA", "class 2": 'schön \\ "悲"\n😀'})
    table["used"] = table.index % 5 > 0
    table["cued"] = table["b"] == "look"
    write_csv(table, r_folder / "all rows.csv")
    test = compare(table[table["used"]], [Outcome("in")], [name], ["cued"])["in"]
    in_r = found_in_r(r_folder, r_script([(name, "all rows.csv", {"used": True}, test)]))
    assert in_r.loc[(name, "mood_now_stop_x")].to_numpy(float) == pytest.approx(test.effects[name], rel=0.01)
