"""Comparisons as tidy tables, and as a script that fits their models again in R."""

import re
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from analysis.results.comparisons import Comparison, Effect
from analysis.statistics.estimates import MixedTest
from analysis.statistics.r_script import r_script

MODELS_FOLDER = "models"


def comparison_tables(comparisons: Sequence[Comparison]) -> dict[str, pd.DataFrame]:
    rows: dict[str, list[dict]] = defaultdict(list)
    for comparison in comparisons:
        for effect in comparison.effects:
            keys = {"factor": comparison.term, "measure": effect.measure.column, "unit": effect.unit}
            for name, own in _rows_of(effect).items():
                rows[name] += [keys | row for row in own]
        for measure, reason in comparison.untested.items():
            verdict = {"found": False, "verdict": "not tested", "reason": reason}
            rows["tests"].append({"factor": comparison.term, "measure": measure.column} | verdict)
    return {name: pd.DataFrame(own) for name, own in rows.items()}


def _rows_of(effect: Effect) -> dict[str, list[dict]]:
    test = effect.test
    numbers = {name: getattr(test, name) for name in ("f", "df_effect", "df_error", "p", "scale", "singular", "rows")}
    verdict = {"p_holm": effect.p_holm, "found": effect.found, "verdict": "found" if effect.found else "no evidence"}
    counts = {f"{unit}s": count for unit, count in test.counts.items()}
    return {
        "tests": [numbers | verdict | counts | {"model": test.formula}],
        "main_effects": [
            {"effect": name} | each._asdict() for name, each in test.effects.items() if len(test.effects) > 1
        ],
        "means": [
            mean._asdict() | dict(zip(("level", "second_level"), map(_text, mean.at), strict=False))
            for mean in test.means
        ],
        "pairs": [contrast._asdict() for contrast in test.contrasts],
        "trends": [trend._asdict() for trend in test.trends],
    }


def _text(level: str | float) -> str:
    return level if isinstance(level, str) else f"{level:.6g}"


def model_files(comparisons: Sequence[Comparison]) -> tuple[dict[str, pd.DataFrame], str]:
    """The rows of every model by their file's path, and the script that reads them."""
    tables = {}
    models: list[tuple[str, str, dict[str, object], MixedTest]] = []
    for number, comparison in enumerate(comparisons, 1):
        stem = re.sub(r"[^a-z0-9]+", "-", comparison.term.lower()).strip("-")[:40]
        for effect in comparison.effects:
            path = f"{MODELS_FOLDER}/{number}-{stem}-{effect.unit}.csv"
            tables[path] = comparison.rows[effect.unit]
            models.append((f"{effect.measure.column} by {comparison.term}", path, {}, effect.test))
    return tables, r_script(models)
