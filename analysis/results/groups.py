"""Where groups of observers looked, and how far each group agrees."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.gaze import congruency
from analysis.gaze.centre_bias import mean_map, scaled_fixations
from analysis.results import measures
from tracker.progress import Progress

MAX_GROUP_MAPS = 5


@dataclass
class Groups:
    members: dict[str, str]  # Each analysed participant's group.
    sizes: dict[str, int]
    maps: dict[str, np.ndarray]
    congruency: pd.DataFrame  # Each participant's IOVC against equal numbers from every group.
    agreement: pd.DataFrame  # Each group's IOVC on its own, at the size of the smallest.


def groups_of(dataset: Dataset, trials: pd.DataFrame, term: list[str], progress: Progress) -> Groups | None:
    """None unless the term is one column of classes, and each participant is in only one of them."""
    if len(term) > 1 or not isinstance(trials[term[0]].dtype, pd.CategoricalDtype):
        return None
    each = trials.groupby("participant")[term[0]]
    is_of_pictures = trials.groupby("picture")[term[0]].nunique().le(1).all() and trials["picture"].notna().any()
    if each.nunique().gt(1).any() or each.first().nunique() < 2 or is_of_pictures:
        return None
    members = each.first().astype(str).to_dict()
    sizes = {str(name): int(size) for name, size in each.first().value_counts(sort=False).items() if size}
    scaled = scaled_fixations(dataset)
    group = scaled["participant"].map(members)
    drawn = [name for name in list(sizes)[:MAX_GROUP_MAPS] if group.eq(name).any()]
    scores = congruency.by_group(dataset, members, progress)
    agreement = scores.groupby(scores.index.map(members))[["observers", "own"]].mean()
    return Groups(
        members=members,
        sizes=sizes,
        maps={name: mean_map(dataset, scaled[group == name]) for name in drawn},
        congruency=pd.DataFrame({"participant": scores.index, measures.IOVC.column: scores["all"].to_numpy()}),
        agreement=agreement.assign(observers=agreement["observers"].mean()),
    )
