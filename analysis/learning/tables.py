"""A run's scores as tables: exact for files, and rounded for reading."""

from collections.abc import Sequence

import pandas as pd

from analysis.learning.content import content_share
from analysis.learning.inference import Score
from analysis.learning.papers import row_name
from analysis.learning.runs import Experiment, Run
from analysis.report.wording import p_value, percent


def interval_text(score: Score) -> str:
    return f"{100 * score.interval[0]:.1f}–{percent(score.interval[1])}"


def score_frame(run: Run) -> pd.DataFrame:
    rows = []
    for experiment in run.experiments:
        row = {"features": experiment.name} | experiment.model_dump(include={"target", "picture_set", "observers"})
        for prefix, score in (("", experiment.usual), ("grouped_", experiment.grouped)):
            if score:
                values = {
                    "pictures": sum(score.class_sizes),
                    "mean_accuracy": score.mean_accuracy,
                    "interval_low": score.interval[0],
                    "interval_high": score.interval[1],
                } | score.model_dump(include={"chance", "p_value", "p_corrected", "mcnemar_p"})
                row |= {prefix + name: value for name, value in values.items()}
        rows.append(row | {"skipped": experiment.skipped or experiment.grouped_skipped})
    return pd.DataFrame(rows).assign(scheme=run.request.scheme, groups=run.groups, simulated=run.simulated)


def reading_frame(experiments: Sequence[Experiment]) -> pd.DataFrame:
    """The scored experiments, one a row."""
    rows = []
    for experiment in experiments:
        if (usual := experiment.usual) is None:
            continue
        row = {
            "Features": row_name(experiment),
            "Pictures": str(sum(usual.class_sizes)),
            "Accuracy": percent(usual.mean_accuracy),
            "95% interval": interval_text(usual),
            "p": p_value(usual.p_value),
            "Holm p": p_value(usual.p_corrected),
            "McNemar p": p_value(usual.mcnemar_p),
        }
        if grouped := experiment.grouped:
            share = content_share(usual, grouped)
            row |= {
                "Unseen content": percent(grouped.mean_accuracy),
                "Its Holm p": p_value(grouped.p_corrected),
                "From content": "" if share is None else f"{share:.0%}",
            }
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def scored_tables(run: Run) -> dict[str, list[Experiment]]:
    """The scored experiments under a title for each target and picture set. Points of a curve are left out."""
    tables: dict[str, list[Experiment]] = {}
    for row in run.experiments:
        if row.usual and row.observers is None:
            tables.setdefault(f"{row.target.capitalize()} of {row.picture_set}", []).append(row)
    return tables
