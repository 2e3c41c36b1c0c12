"""A trained classifier as a file: a NumPy .npz archive of plain arrays and one JSON header. Nothing is pickled."""

import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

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
from tracker.files import replacing
from tracker.models import Model

MAX_MODEL_BYTES = 4_000_000_000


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


def check_model_path(path: Path) -> None:
    """Saving may replace an earlier model, and nothing else."""
    if path.exists():
        try:
            _read(path)
        except FovealError:
            raise FovealError(f"{path} exists and is not a Foveal model, so it is kept. Choose another name.") from None


def save_model(evaluation: Evaluation, path: Path) -> None:
    check_model_path(path)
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
    arrays = {"header": np.array(header.model_dump_json())}
    for index, member in enumerate(members):
        fields = vars(member.fit.machine).items()
        arrays |= {f"machine.{index}.{key}": np.asarray(value) for key, value in fields if value is not None}
        arrays |= {f"set.{name}.{key}": value for name, state in member.states.items() for key, value in state.items()}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]


def load_model(path: Path) -> Classifier:
    header, arrays = _read(path)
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


def not_a_model(path: Path) -> FovealError:
    return FovealError(f"{path} is not a Foveal model, or is damaged. Make one with `foveal classify --save-model`.")


def _read(path: Path) -> tuple[Header, dict[str, np.ndarray]]:
    if not path.is_file():
        raise FovealError(f"There is no model file {path}. Make one with `foveal classify --save-model`.")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_MODEL_BYTES:
                raise FovealError(f"{path} unpacks to over {MAX_MODEL_BYTES // 10**9} GB. Check that it is a model.")
            return Header.model_validate_json(str(archive["header"])), dict(archive)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, NotImplementedError) as error:
        raise not_a_model(path) from error
