"""Each paper's whole table of experiments, on the user's study."""

from contextlib import suppress

import numpy as np
import pandas as pd

from analysis.learning.content_groups import ContentGroups, content_groups, tag_groups
from analysis.learning.experiments import Evaluation, checked_labelling, score_table
from analysis.learning.gaze_features import gaze_predictors
from analysis.learning.inputs import Inputs
from analysis.learning.labelling import NotEnoughData
from analysis.learning.request import GAZE_SETS, Request, Target
from analysis.learning.runs import ALL_PICTURES, Experiment, Run
from analysis.learning.schemes import SCHEMES
from analysis.learning.training import Trainer
from analysis.pictures.extraction.settings import load_feature_settings
from analysis.pictures.sets import CONSTRUCTS, shapeless
from tracker.errors import FovealError
from tracker.study.manifest import VALENCE_CLASSES

PAPER_GAZE = tuple(name for name in GAZE_SETS if name not in ("gaze", "entropy"))
TAVAKOLI_ROWS = (
    *((name,) for name in (*PAPER_GAZE, "entropy")),
    PAPER_GAZE,
    ("density", "slope-histogram"),
    *((name,) for name in ("phow", "vgg16", "vgg19", "classemes")),
    ("density", "vgg16"),
    (*PAPER_GAZE, "vgg16"),
    ("gaze",),
    ("clip",),
)
_CTCF = ("colour", "texture", "composition", "faces")
LU_ROWS = (
    *((name,) for name in ("roundness", "angularity", "simplicity", "constructs")),
    *((name,) for name in ("colour", "texture", "composition", "shape")),
    ("colour", "constructs"),
    (*_CTCF, "shape"),
    (*_CTCF, "constructs"),
)
CURVE_SETS = ("density", "gaze")
CURVE_POINTS = 7
GENDER_AGREED = "pictures on which men and women agree"


def tavakoli_table(inputs: Inputs, request: Request) -> Run:
    everything = inputs.pictures.index
    checked_labelling(inputs, request, "valence", inputs.labelled(request, "valence"))
    narrower = _narrower_sets(inputs, request)
    with suppress(FovealError):  # Its row gives the reason.
        inputs.feature_set("classemes")
    groups = content_groups(inputs, request.group_by)
    experiments = [Experiment(features=features) for features in TAVAKOLI_ROWS]
    score_table(inputs, request, experiments, everything, groups)
    for name, chosen in narrower.items():
        rows = [Experiment(features=features, picture_set=name) for features in TAVAKOLI_ROWS]
        if isinstance(chosen, str):
            for row in rows:
                row.skipped = chosen
        else:
            score_table(inputs, request, rows, chosen, None)
        experiments += rows
    experiments += _observer_curve(inputs, request, experiments)
    within = {name: _categories(inputs, chosen) for name, chosen in narrower.items() if not isinstance(chosen, str)}
    return Run(
        request=request,
        experiments=experiments,
        groups=_name(groups),
        categories=_categories(inputs, everything),
        categories_within={name: counts for name, counts in within.items() if counts},
    )


def lu_table(inputs: Inputs, request: Request) -> Run:
    groups = content_groups(inputs, request.group_by)
    pictures = inputs.pictures.index
    drop_shapeless = load_feature_settings(inputs.study).drop_shapeless
    with suppress(FovealError):  # Its rows give the reason.
        inputs.measure_together([name for features in LU_ROWS for name in features])
        if drop_shapeless:
            index, predictors = inputs.feature_set("constructs")
            dropped = index[shapeless(pd.DataFrame(predictors.items, columns=CONSTRUCTS))]
            pictures = pictures.difference(dropped)
            inputs.notes.append(f"Pictures with neither roundness nor angularity are left out: {len(dropped)}.")
    targets: tuple[Target, ...] = ("valence", "arousal")
    experiments = [Experiment(features=features, target=target) for target in targets for features in LU_ROWS]
    score_table(inputs, request, experiments, pictures, groups)
    return Run(request=request, experiments=experiments, groups=_name(groups))


def _name(groups: ContentGroups | None) -> str:
    return groups.name if groups else ""


def _narrower_sets(inputs: Inputs, request: Request) -> dict[str, pd.Index | str]:
    """The paper's second and third picture sets, or why each cannot be had."""
    agreed = inputs.pictures["gender_agreed"]
    pictures = inputs.pictures
    sets: dict[str, pd.Index | str] = {GENDER_AGREED: "The norms have no valence_men and valence_women."}
    if agreed.notna().any():
        pictures = pictures[agreed.fillna(False).to_numpy(bool)]
        sets[GENDER_AGREED] = pictures.index
    categories = tag_groups(inputs.study, "category")
    values = pd.Series(dtype=object) if categories is None else categories.of_picture.reindex(pictures.index).dropna()
    if request.category and (name := " ".join(request.category.split()).casefold()) not in set(values):
        known = ", ".join(sorted(set(values))) or "none, as they have no category column"
        raise FovealError(f"No picture has the category {request.category!r}. The pictures' categories are: {known}.")
    if values.empty:
        return sets | {"one category": "The pictures have no category column."}
    if not request.category:
        classes = pictures["valence_class"].reindex(values.index)
        filled = {
            value: min((classes[values == value] == each).sum() for each in VALENCE_CLASSES) for value in set(values)
        }
        name = max(sorted(filled), key=filled.__getitem__)
    return sets | {f"the category {name}": values.index[values == name]}


def _observer_curve(inputs: Inputs, request: Request, table: list[Experiment]) -> list[Experiment]:
    """Accuracy from a random few observers of each picture: the paper's set if there is one, else all pictures."""
    scored = {row.picture_set for row in table if row.features == ("density",) and row.usual}
    if not scored:
        return []
    picture_set = GENDER_AGREED if GENDER_AGREED in scored else ALL_PICTURES
    pictures = inputs.having(["density"], inputs.labelled(request, "valence"))
    if picture_set == GENDER_AGREED:
        pictures = pictures[inputs.pictures.loc[pictures, "gender_agreed"].fillna(False).to_numpy(bool)]
    labelling = inputs.labelling(request, "valence", pictures)
    viewings = [inputs.viewings[name] for name in pictures]
    most = int(np.median([len(viewing.observers) for viewing in viewings]))
    curve = []
    for count in np.unique(np.linspace(1, most, CURVE_POINTS).round().astype(int)).tolist():
        rng = np.random.default_rng(request.seed)  # The same draw each time, so that each point adds observers.
        fewer = [viewing.seen_by_some(count, rng) for viewing in viewings]
        predictor_sets = {name: gaze_predictors(name, fewer, inputs.progress) for name in CURVE_SETS}
        points = [Experiment(features=(name,), picture_set=picture_set, observers=count) for name in CURVE_SETS]
        evaluation = Evaluation(inputs, request, pictures, labelling, Trainer(predictor_sets, SCHEMES[request.scheme]))
        evaluation.score(points, None, f"Classifying with {count} of {most} observers")
        curve += points
    return curve


def _categories(inputs: Inputs, pictures: pd.Index) -> dict[str, list[int]]:
    detected = inputs.detected_categories()
    if detected is None:
        return {}
    classes = inputs.pictures.loc[pictures, "valence_class"]
    counts = pd.crosstab(detected, classes).reindex(columns=VALENCE_CLASSES, fill_value=0)
    return {str(name): row.tolist() for name, row in counts.iterrows()}


def require_a_score(run: Run, inputs: Inputs) -> None:
    if not any(experiment.usual for experiment in run.experiments):
        reasons = " ".join(list(dict.fromkeys(experiment.skipped for experiment in run.experiments))[:3])
        raise NotEnoughData(f"None of the paper's experiments can be run on {inputs.study.folder}. {reasons}")
