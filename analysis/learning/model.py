"""A trained classifier as a file: a NumPy .npz archive of plain arrays and one JSON header. Nothing is pickled."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from analysis.learning.archive import not_a_model, read_archive, write_archive
from analysis.learning.experiments import Evaluation
from analysis.learning.inputs import METHOD_VERSION, picture_set_of
from analysis.learning.kernels import Machine
from analysis.learning.predictors import Parameters, Predictors
from analysis.learning.request import GAZE_SETS, Request
from analysis.learning.schemes import SCHEMES
from analysis.learning.viewing import length_unit
from analysis.pictures.extraction.extract import feature_recipes
from tracker import VERSION
from tracker.errors import FovealError
from tracker.models import Model


class Header(Model):
    format: Literal["foveal-classifier"]
    method_version: int
    foveal_version: str
    request: Request
    classes: list[str] = Field(min_length=2)
    class_sizes: list[int]
    fusion_weights: list[float]
    recipes: dict[str, str]
    """How each picture set was measured."""
    length_unit: str | None
    background: str
    simulated: bool


@dataclass
class Classifier:
    header: Header
    members: list[tuple[dict[str, Parameters], Machine]]

    def scores(self, predictor_sets: Mapping[str, Predictors]) -> np.ndarray:
        """Pictures × classes. The highest wins; they are not probabilities."""
        norm = SCHEMES[self.header.request.scheme].row_norm
        each = [
            machine.scores(np.hstack([predictor_sets[name].vectors(state, norm) for name, state in states.items()]))
            for states, machine in self.members
        ]
        return np.tensordot(self.header.fusion_weights, each, 1)


def picture_sets(request: Request) -> list[str]:
    return list(dict.fromkeys(picture_set_of(name) for name in request.features if name not in GAZE_SETS))


def save_model(evaluation: Evaluation, path: Path) -> None:
    inputs = evaluation.inputs
    request = evaluation.request
    trainer = evaluation.trainer
    labelling = evaluation.labelling
    inputs.progress("Training on every picture", 0, 1)
    rows = np.arange(len(labelling.labels))
    members = [
        trainer.train(names, rows, labelling, [request.seed])
        for names in trainer.scheme.members(tuple(request.features))
    ]
    header = Header(
        format="foveal-classifier",
        method_version=METHOD_VERSION,
        foveal_version=VERSION,
        request=request,
        classes=list(labelling.classes),
        class_sizes=labelling.sizes.tolist(),
        fusion_weights=trainer.fusion_weights(members, labelling).tolist(),
        recipes=feature_recipes(inputs.study, picture_sets(request)) if picture_sets(request) else {},
        length_unit=length_unit(inputs.dataset) if {"length", "length-histogram"} & set(request.features) else None,
        background=inputs.study.manifest.protocol.background,
        simulated=inputs.is_simulated(request.features, request.target),
    )
    arrays: dict[str, np.ndarray] = {}
    for index, member in enumerate(members):
        fields = vars(member.fit.machine).items()
        arrays |= {f"machine.{index}.{key}": np.asarray(value) for key, value in fields if value is not None}
        arrays |= {f"set.{name}.{key}": value for name, state in member.states.items() for key, value in state.items()}
    write_archive(path, header, arrays)


def load_model(path: Path) -> Classifier:
    header, arrays = read_archive(path, Header)
    if header.method_version != METHOD_VERSION:
        raise FovealError(
            f"{path} was trained by Foveal {header.foveal_version}, whose features differ from this version's. "
            "Train it again with `foveal classify --save-model`."
        )

    def under(prefix: str) -> dict:
        return {key.removeprefix(prefix): value for key, value in arrays.items() if key.startswith(prefix)}

    needed = SCHEMES[header.request.scheme].members(tuple(header.request.features))
    try:
        members = [
            ({name: under(f"set.{name}.") for name in names}, Machine(**under(f"machine.{index}.")))
            for index, names in enumerate(needed)
        ]
    except TypeError as error:
        raise not_a_model(path) from error
    return Classifier(header, members)
