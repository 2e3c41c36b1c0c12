"""Agreement, power and speed beside R's lmerTest: `python -m benchmarks.statistics_peers [agreement|power|speed]`."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.statistics.anova import ALPHA
from analysis.statistics.estimates import MixedTest, Outcome
from analysis.statistics.mixed import compare
from benchmarks.statistics_studies import CLASSES, DESIGNS, dealt, real_trials
from tests.statistics.designs import random_case, study
from tests.statistics.in_r import found_in_r, has_r, run_r, script_for

_WITHIN = "log(duration_ms) ~ label + (1 | participant) + (1 | participant:label) + (1 | picture)"
# Each design with the model that an analyst would write for it, and an effect that is found about two times in three.
_PLANTED = {
    "Within people": (_WITHIN, 0.08),
    "Subsets of pictures": (_WITHIN, 0.10),
    "Unequal loss": (_WITHIN, 0.09),
    "Themes": (f"{_WITHIN} + (1 | theme)", 0.14),
    "People who differ in their effect": (_WITHIN, 0.12),
    "Between people": ("log(duration_ms) ~ label + (1 | participant) + (1 | picture)", 0.2),
}
_LIBRARY = "suppressPackageStartupMessages(library(lmerTest))\n"


def agreement(folder: Path, designs: int = 200) -> None:
    cases = {}
    for seed in range(designs):
        table, column, term, covariates = random_case(seed)
        test = compare(table, [Outcome(column)], term, covariates)[column]
        if isinstance(test, MixedTest):
            cases[str(seed)] = (table, test)
    in_r = found_in_r(folder, script_for(folder, cases))
    gaps = pd.Series(
        {
            (title, effect): np.abs(found / in_r.loc[(title, effect.replace("*", ":"))].to_numpy(float) - 1).max()
            for title, (_, test) in cases.items()
            for effect, found in test.effects.items()
        }
    )
    singular = sum(test.singular for _, test in cases.values())
    print(
        f"{len(cases)} designs, {singular} singular: F, df and p are within 1% in {sum(gaps <= 0.01)} of {len(gaps)}."
    )
    print(f"The median gap is {gaps.median():.4%}, and the largest are:\n{gaps.nlargest(3)}")


def power(folder: Path, studies: int = 200) -> None:
    print(f"| Design, {studies} studies each | Foveal | lmerTest |\n|---|---|---|")
    for name, (formula, effect) in _PLANTED.items():
        found = []
        for seed in range(studies):
            trials = DESIGNS[name](np.random.default_rng([seed, 2])).drop(columns="curve")
            trials["duration_ms"] *= np.exp(effect * (trials["label"] == CLASSES[2]))
            trials.to_csv(folder / f"{seed}.csv")
            test = compare(trials, [Outcome("duration_ms")], ["label"])["duration_ms"]
            found.append(isinstance(test, MixedTest) and test.p < ALPHA)
        each = f"cat(anova(lmer({formula}, read.csv(paste0(seed, '.csv'))))[['Pr(>F)']], '')"
        in_r = np.array(run_r(folder, f"{_LIBRARY}for (seed in 0:{studies - 1}) {each}").split(), float)
        print(f"| {name} | {np.mean(found):.1%} | {np.mean(in_r < ALPHA):.1%} |", flush=True)


def speed(folder: Path) -> None:
    """The least CPU time of three, from the table to the test. Foveal's includes its means and contrasts."""
    emod = real_trials("emod").drop(columns="curve")
    tables = {"EMOd": emod.assign(label=dealt(np.random.default_rng(0), emod["picture"]))}
    for people, pictures, by in (
        (20, 95, "picture"),
        (200, 95, "picture"),
        (63, 300, "picture"),
        (63, 300, "rotated"),
        (20, 382, "picture"),
        (200, 382, "picture"),
    ):
        table = study(0, people, pictures, by=by).rename(columns={"a": "label", "skewed": "duration_ms"})
        tables[f"{people} people, {pictures} pictures{', rotated' * (by == 'rotated')}"] = table
    print("| Study | Trials | Foveal, CPU s | lmerTest, CPU s | Ratio |\n|---|---|---|---|---|")
    for name, table in tables.items():
        times = []
        for _ in range(3):
            start = time.process_time()
            test = compare(table, [Outcome("duration_ms", "log")], ["label"])["duration_ms"]
            times.append(time.process_time() - start)
        assert isinstance(test, MixedTest)
        table.to_csv(folder / "d.csv")
        timed = f"sum(system.time(anova(lmer({test.formula}, d)))[1:2])"
        script = f"{_LIBRARY}d <- read.csv('d.csv', stringsAsFactors = TRUE)\ncat(min(replicate(3, {timed})))"
        in_r = float(run_r(folder, script))
        print(f"| {name} | {len(table):,} | {min(times):.3f} | {in_r:.2f} | {in_r / min(times):.1f} |", flush=True)


def main() -> None:
    if not has_r():
        raise SystemExit("This benchmark needs R with lmerTest and emmeans.")
    parts = {"agreement": agreement, "power": power, "speed": speed}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
