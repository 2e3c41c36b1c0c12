"""Score a list of experiments on a study. Those on the same pictures share folds and trained classifiers."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.learning.content_groups import ContentGroups
from analysis.learning.inference import correct_for_number, score_votes
from analysis.learning.inputs import Inputs
from analysis.learning.labelling import Labelling, NotEnoughData
from analysis.learning.request import Request, Target
from analysis.learning.runs import Experiment
from analysis.learning.schemes import SCHEMES
from analysis.learning.training import Trainer
from analysis.learning.validation import Features, cross_validate
from tracker.errors import FovealError


@dataclass
class Evaluation:
    """One set of pictures with their labels and features, ready to be cross-validated."""

    inputs: Inputs
    request: Request
    pictures: pd.Index
    labelling: Labelling
    trainer: Trainer

    @property
    def repeats(self) -> int:
        return self.request.repeats or self.trainer.scheme.repeats_for(len(self.pictures))

    def grouped_labelling(self, groups: ContentGroups) -> Labelling:
        codes = groups.codes(self.pictures)
        if codes.max() == 0:
            raise NotEnoughData(f"All these pictures have the same {groups.name}, so none can be held out.")
        if codes.max() + 1 == len(codes):
            raise NotEnoughData(f"No two of these pictures share a {groups.name}, so it forms no groups.")
        return replace(self.labelling, groups=codes)

    def score(
        self, experiments: Sequence[Experiment], groups: ContentGroups | None, stage: str
    ) -> dict[Features, np.ndarray]:
        """Fill in the usual scores or, with `groups`, the held-out ones. Returns the votes behind them."""
        labelling = self.labelling if groups is None else self.grouped_labelling(groups)
        features = [experiment.features for experiment in experiments]
        votes = cross_validate(
            self.trainer, features, labelling, self.repeats, self.request.seed, self.inputs.progress, stage
        )
        for experiment in experiments:
            score = score_votes(labelling, votes[experiment.features], self.repeats)
            setattr(experiment, "usual" if groups is None else "grouped", score)
        return votes

    def score_grouped_if_possible(self, experiments: Sequence[Experiment], groups: ContentGroups, stage: str) -> None:
        try:
            self.score(experiments, groups, f"{stage}, holding out each {groups.name}")
        except NotEnoughData as error:
            for experiment in experiments:
                experiment.grouped_skipped = str(error)


def checked_labelling(inputs: Inputs, request: Request, target: Target, pictures: pd.Index) -> Labelling:
    labelling = inputs.labelling(request, target, pictures)
    try:
        labelling.require_enough()
    except NotEnoughData as error:
        cuts = request.cuts(target)
        way_out = f"Add pictures, or narrow the gap from {cuts[0]:g} to {cuts[1]:g}." if cuts else "Add pictures."
        raise NotEnoughData(f"{error} {way_out}") from None
    return labelling


def make_evaluation(
    inputs: Inputs, request: Request, target: Target, features: Sequence[str], pictures: pd.Index
) -> Evaluation:
    labelling = checked_labelling(inputs, request, target, pictures)
    return Evaluation(
        inputs,
        request,
        pictures,
        labelling,
        Trainer(inputs.predictor_sets(features, pictures), SCHEMES[request.scheme]),
    )


def score_table(
    inputs: Inputs, request: Request, experiments: Sequence[Experiment], chosen: pd.Index, groups: ContentGroups | None
) -> None:
    """Give each experiment its scores on the chosen pictures, or the reason why it has none."""
    batches: dict[tuple[Target, tuple[str, ...]], list[Experiment]] = {}
    for experiment in experiments:
        try:
            labelled = inputs.labelled(request, experiment.target)
            pictures = labelled[labelled.isin(chosen)]
            checked_labelling(inputs, request, experiment.target, pictures)  # Before any slow measuring.
            pictures = inputs.having(experiment.features, pictures)
            checked_labelling(inputs, request, experiment.target, pictures)
        except FovealError as error:
            experiment.skipped = _reason(error, inputs)
        else:
            batches.setdefault((experiment.target, tuple(pictures)), []).append(experiment)
    for (target, names), batch in batches.items():
        features = list(dict.fromkeys(name for experiment in batch for name in experiment.features))
        evaluation = make_evaluation(inputs, request, target, features, pd.Index(names))
        stage = f"Classifying {target} of {batch[0].picture_set}"
        evaluation.score(batch, None, stage)
        if groups:
            evaluation.score_grouped_if_possible(batch, groups, stage)


def correct_table(experiments: Sequence[Experiment]) -> None:
    correct_for_number([experiment.usual for experiment in experiments if experiment.usual])
    correct_for_number([experiment.grouped for experiment in experiments if experiment.grouped])


def _reason(error: FovealError, inputs: Inputs) -> str:
    """The error for a report, whose readers need not learn the analyst's folders."""
    message = str(error).replace(f"{inputs.study.folder.resolve()}{os.sep}", "")
    folder = f"{inputs.study.folder} "
    return f"This study {message.removeprefix(folder)}" if message.startswith(folder) else message
