"""How often a study with no effect gets a finding: `python -m benchmarks.statistics_nulls [STUDIES [DESIGN...]]`.

A study has a finding if any of its measures has one after Holm's correction, as in the report.
"""

import sys
import tempfile
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.dataset.dataset import load_dataset
from analysis.gaze.congruency import picture_congruency
from analysis.results.measures import EQUAL_ENTROPY, EQUAL_IOVC
from analysis.statistics.anova import ALPHA, holm
from analysis.statistics.clusters import ClusterTest, compare_curves
from analysis.statistics.estimates import MixedTest, Outcome
from analysis.statistics.mixed import compare
from benchmarks.common import DATA
from benchmarks.statistics_studies import CLASSES, DESIGNS, MEASURES, dealt, pairs
from tests.results.studies import add_fixations, make_study
from tracker.progress import no_progress

_WHOLE_PICTURES = "Unequal loss, in entropy and IOVC"
_PAIRS = "Pairs of pictures, against chance"
Study = tuple[list[float], float | None]  # The measures' p-values, and the cluster test's.


def tested(trials: pd.DataFrame, outcomes: list[Outcome], term: list[str]) -> Study:
    p = [test.p for test in compare(trials, outcomes, term).values() if isinstance(test, MixedTest)]
    over_time = compare_curves(trials, np.stack(list(trials["curve"])), term) if "curve" in trials else None
    return p, over_time.p if isinstance(over_time, ClusterTest) else None


def whole_pictures(generators: Iterable[np.random.Generator]) -> Iterable[Study]:
    """30 of OSIE's pictures, of which one class loses 40 to 67% of its trials."""
    fixations = pd.read_csv(DATA / "osie" / "fixations.csv")
    fixations["picture"] = [f"p{number}.png" for number in pd.factorize(fixations["picture"])[0]]
    with tempfile.TemporaryDirectory() as folder:
        study = make_study(Path(folder), [5] * 100, picture_px=(800, 600), px_per_degree=24)
        for who, own in fixations.groupby("participant"):
            looks = {name: rows[["x", "y", "duration_ms"]].to_numpy() for name, rows in own.groupby("picture")}
            add_fixations(study, who, looks)
        dataset = load_dataset(study)
    outcomes = [Outcome(measure.column, per="picture") for measure in (EQUAL_IOVC, EQUAL_ENTROPY)]
    for rng in generators:
        trials = dataset.trials[dataset.trials["picture"].isin(rng.permutation(dataset.pictures.index)[:30])]
        trials = trials[["participant", "picture"]].assign(label=dealt(rng, trials["picture"]))
        trials = trials[(trials["label"] != CLASSES[0]) | (rng.random(len(trials)) > rng.uniform(0.4, 0.67))]
        kept = dataset.fixations[dataset.fixations["trial_row"].isin(trials.index)]
        measured = picture_congruency(replace(dataset, fixations=kept), no_progress)[0]
        yield tested(trials.join(measured, on="picture"), outcomes, ["label"])


def null_studies(name: str, count: int) -> Iterable[Study]:
    generators = (np.random.default_rng([seed, zlib.crc32(name.encode())]) for seed in range(count))
    if name == _WHOLE_PICTURES:
        return whole_pictures(generators)
    if name == _PAIRS:
        outcomes = [Outcome(column, chance=0.5) for column in ("dwell_share", "first_look")]
        return (tested(pairs(rng), outcomes, []) for rng in generators)
    return (tested(DESIGNS[name](rng), [Outcome(column) for column in MEASURES], ["label"]) for rng in generators)


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    print(f"| Design, {count} studies each | Any finding | Single tests, uncorrected | Cluster test |")
    print("|---|---|---|---|")
    for name in sys.argv[2:] or [*DESIGNS, _PAIRS, _WHOLE_PICTURES]:
        studies = list(null_studies(name, count))
        findings = [min(holm(p), default=1) for p, _ in studies]
        single = [each for p, _ in studies for each in p]
        clusters = [p for _, p in studies if p is not None]
        rates = [f"{np.mean(np.less(p, ALPHA)):.1%}" if p else "no test" for p in (findings, single, clusters)]
        print(f"| {name} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
