"""How far raters agree with each other and with the norms, and which options they chose."""

from dataclasses import dataclass

import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.ratings import Agreement, Reliability, by_rater, norms_agreement, reliability


@dataclass
class RatingResults:
    kept: pd.DataFrame  # The pages that count.
    reliability: dict[str, Reliability]
    latency_ms: dict[str, float]  # The median, for each scale.
    agreement: dict[str, Agreement]
    chosen: pd.DataFrame  # How many raters chose each option for each picture, with its class.


def rating_results(dataset: Dataset) -> RatingResults:
    kept = dataset.ratings[dataset.ratings["excluded"] == ""]
    answers = by_rater(dataset.ratings)
    pictures = dataset.pictures
    normed = [scale for scale in dataset.scales if f"norm_{scale}" in pictures and is_on_norms_scale(dataset, scale)]
    latencies = kept.reindex(columns=[f"{scale}_latency_ms" for scale in dataset.scales]).astype(float)
    return RatingResults(
        kept=kept,
        reliability={scale: found for scale in dataset.scales if (found := reliability(answers[scale]))},
        latency_ms=dict(zip(dataset.scales, latencies.quantile(0.5), strict=True)),
        agreement={
            scale: match
            for scale in normed
            if (match := norms_agreement(pictures[f"{scale}_mean"], pictures[f"norm_{scale}"]))
        },
        chosen=(answers[dataset.ticks] > 0).groupby("picture").sum().join(pictures["valence_class"]),
    )


def is_on_norms_scale(dataset: Dataset, scale: str) -> bool:
    """Norms are mapped onto 1-9, and cannot be set beside ratings on another range."""
    return (dataset.scales[scale].low, dataset.scales[scale].high) == (1, 9)
