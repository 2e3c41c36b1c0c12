"""How often a study with no effect gets a finding: `python -m benchmarks.statistics_nulls [STUDIES [DESIGN...]]`.

A study has a finding if any of its five measures has one after Holm's correction, as in the report.
"""

import sys
import zlib

import numpy as np

from analysis.statistics.anova import ALPHA, holm
from analysis.statistics.clusters import compare_curves
from analysis.statistics.estimates import MixedTest, NoTest, Outcome
from analysis.statistics.mixed import compare
from benchmarks.statistics_studies import DESIGNS, MEASURES


def main() -> None:
    studies = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    print(f"| Design, {studies} studies each | Any finding | Single tests, uncorrected | Cluster test |")
    print("|---|---|---|---|")
    for name in sys.argv[2:] or DESIGNS:
        findings = []
        single = []
        clusters = []
        for seed in range(studies):
            trials = DESIGNS[name](np.random.default_rng([seed, zlib.crc32(name.encode())]))
            tests = compare(trials, [Outcome(column) for column in MEASURES], ["label"]).values()
            p = [test.p for test in tests if isinstance(test, MixedTest)]
            findings.append((holm(p) < ALPHA).any())
            single += [each < ALPHA for each in p]
            over_time = compare_curves(trials, np.stack(list(trials["curve"])), ["label"])
            if not isinstance(over_time, NoTest):
                clusters.append(over_time.p < ALPHA)
        rates = [f"{np.mean(found):.1%}" if found else "refused" for found in (findings, single, clusters)]
        print(f"| {name} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
