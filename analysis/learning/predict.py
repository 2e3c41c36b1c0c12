"""Score new pictures with a saved model."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.learning.archive import AnyHeader, not_a_model, read_archive
from analysis.learning.inputs import Inputs, picture_predictors, picture_set_of
from analysis.learning.model import Classifier, load_model, picture_sets
from analysis.learning.norms_model import FORMAT, load_norms_model
from analysis.learning.predictors import Predictors
from analysis.learning.request import GAZE_SETS
from analysis.learning.viewing import length_unit
from analysis.pictures.extraction.cache import open_cache
from analysis.pictures.extraction.extract import feature_recipes, file_features, picture_features
from analysis.pictures.extraction.store import FeatureStore
from analysis.pictures.sets import SETS
from tracker.errors import FovealError
from tracker.progress import Progress, no_progress
from tracker.study.folder import MANIFEST_NAME, open_study
from tracker.study.pictures.files import find_pictures

Measured = tuple[pd.Index, dict[str, Predictors], bool]  # The pictures, their sets, and whether gaze was simulated.


def predict(
    model_path: Path, paths: Sequence[Path], progress: Progress = no_progress
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each picture, and notes on those left out. `paths` are pictures and folders, or one study."""
    if read_archive(model_path, AnyHeader)[0].format == FORMAT:
        return _predict_norms(model_path, paths, progress)
    model = load_model(model_path)
    notes = list[str]()
    if _is_study(paths):
        inputs = Inputs(open_study(paths[0]), progress)
        (pictures, predictor_sets, simulated) = _from_study(model, model_path, inputs)
        notes = inputs.notes
    else:
        pictures, predictor_sets, simulated = _from_files(model, model_path, paths, progress, notes.append)
    if pictures.empty:
        raise FovealError(" ".join([f"No picture in {paths[0]} could be measured.", *notes[:3]]))
    try:
        scores = model.scores(predictor_sets)
        columns = {
            f"score_{name.replace(' ', '_')}": each for name, each in zip(model.header.classes, scores.T, strict=True)
        }
    except (KeyError, ValueError, TypeError) as error:
        raise not_a_model(model_path) from error
    predicted = np.array(model.header.classes)[scores.argmax(axis=1)]
    table = pd.DataFrame({"picture": pictures, "predicted": predicted} | columns)
    return table.assign(simulated=simulated or model.header.simulated), notes


def _is_study(paths: Sequence[Path]) -> bool:
    return len(paths) == 1 and (paths[0].name == MANIFEST_NAME or (paths[0] / MANIFEST_NAME).is_file())


def _predict_norms(model_path: Path, paths: Sequence[Path], progress: Progress) -> tuple[pd.DataFrame, list[str]]:
    """Of a study, only for the pictures that have no norms, so that taking the table in replaces none."""
    model = load_norms_model(model_path)
    header = model.header
    sets = [header.features]
    notes = header.lines()
    if header.features not in SETS:
        raise not_a_model(model_path)
    if _is_study(paths):
        study = open_study(paths[0])
        unrated = [picture.name for picture in study.manifest.pictures if picture.norms.valence is None]
        if not unrated:
            raise FovealError(f"Every picture of {study.folder} has norms. To predict them anyway, give their folder.")
        _require_same_recipes({header.features: header.recipe}, model_path, feature_recipes(study, sets))
        tables = picture_features(study, sets, progress, unrated, lambda _, message: notes.append(message))
    else:
        _require_same_recipes({header.features: header.recipe}, model_path, _default_recipes(sets))
        files = _named_files(paths)
        tables = file_features(
            files, sets, progress, header.background, on_problem=lambda _, message: notes.append(message)
        )
    try:
        return model.predict(tables[header.features]).assign(simulated=header.simulated), notes
    except (KeyError, ValueError, TypeError) as error:
        raise not_a_model(model_path) from error


def _default_recipes(sets: Sequence[str]) -> dict[str, str]:
    with open_cache(None) as cache:
        return {name: FeatureStore(cache, {}).recipe(SETS[name]) for name in sets}


def _from_study(model: Classifier, model_path: Path, inputs: Inputs) -> Measured:
    header = model.header
    features = model.header.request.features
    if sets := picture_sets(header.request):
        _require_same_recipes(header.recipes, model_path, feature_recipes(inputs.study, sets))
    if header.length_unit and header.length_unit != (unit := length_unit(inputs.dataset)):
        raise FovealError(
            f"{model_path} knows saccade lengths in {header.length_unit}, and {inputs.study.folder} has them in "
            f"{unit}. Give both studies a screen or px_per_degree, and train again."
        )
    inputs.measure_together(features)
    pictures = inputs.having(features, inputs.pictures.index)
    if lacking := len(inputs.pictures) - len(pictures):
        inputs.notes.append(f"{lacking} pictures are left out, as they have no analysed gaze or no readable file.")
    simulated = any(name in GAZE_SETS for name in features) and inputs.dataset.simulated
    return pictures, inputs.predictor_sets(features, pictures), simulated


def _from_files(
    model: Classifier, model_path: Path, paths: Sequence[Path], progress: Progress, note: Callable[[str], None]
) -> Measured:
    features = model.header.request.features
    sets = picture_sets(model.header.request)
    if any(name in GAZE_SETS for name in features):
        raise FovealError(f"{model_path} needs gaze as well as pictures. Give it one study folder that has sessions.")
    _require_same_recipes(model.header.recipes, model_path, _default_recipes(sets))
    tables = file_features(
        _named_files(paths), sets, progress, model.header.background, on_problem=lambda _, message: note(message)
    )
    pictures = tables[sets[0]].index
    for table in tables.values():
        pictures = pictures[pictures.isin(table.index)]
    return (
        pictures,
        {name: picture_predictors(name, tables[picture_set_of(name)].loc[pictures]) for name in features},
        False,
    )


def _named_files(paths: Sequence[Path]) -> dict[str, Path]:
    """By file name, or by whole path where two files share a name."""
    files: list[Path] = []
    for path in paths:
        found = find_pictures(path) if path.is_dir() else [path] if path.exists() else []
        if not found:
            raise FovealError(f"There is no picture at {path}. Give picture files, a folder of them, or a study.")
        files += found
    files = list(dict.fromkeys(files))
    names = Counter(file.name for file in files)
    return {file.name if names[file.name] == 1 else str(file): file for file in files}


def _require_same_recipes(trained: Mapping[str, str], model_path: Path, recipes: Mapping[str, str]) -> None:
    for name, recipe in recipes.items():
        if recipe != trained.get(name):
            raise FovealError(
                f"{model_path} was trained on {name} measured as {trained.get(name)!r}, and here it is "
                f"{recipe!r}. Score a study that uses the same weights, or train the model again."
            )
