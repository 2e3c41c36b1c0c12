"""From a name that the analyst typed to the classes or numbers that results are compared by."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.observers import observer_groups
from analysis.dataset.settings import HAND_GROUPS
from analysis.pictures.sets import CONSTRUCTS, HANDMADE, SETS
from analysis.results import measures
from tracker.errors import FovealError
from tracker.progress import Progress, no_progress
from tracker.study.manifest import VALENCE_CLASSES

VALENCE_CLASS = "valence class"
KEYS = ["participant", "session", "visit", "trial", "trial_row", "presentation_row", "picture"]
_OFFERED_FEATURES = {"luminance": "luminance", "contrast": "luminance"} | dict.fromkeys(CONSTRUCTS, "constructs")
_MAX_VALUES_AS_CLASSES = 6
_HALVES = ["lower half", "upper half"]


class Choosable(NamedTuple):
    kind: str  # picture, trial, participant, feature or private
    is_number: bool


@dataclass(frozen=True)
class Factor:
    column: str
    values: Callable[[pd.DataFrame], pd.Series]  # For rows with any of `KEYS`: a categorical, or numbers.
    is_private: bool = False
    made_from: frozenset[str] = frozenset()  # The measures that it would be circular to test by it.

    @property
    def name(self) -> str:
        return self.column.replace("_", " ")


def factor_choices(dataset: Dataset) -> dict[str, Choosable]:
    """What can be offered, by name. Of two columns of the pictures that are equal, only the shorter name is."""
    pictures = dataset.pictures
    rows = dataset.presentations[KEYS].head(1)
    found: list[tuple[str, Choosable]] = []
    for column, level in dataset.factors.items():
        is_of_pictures = level == "picture" and column in pictures
        values = pictures[column].infer_objects() if is_of_pictures else _of_dataset(dataset, column, rows)
        shorter = (name for name in pictures if len(name) < len(column) and name in dataset.factors)
        if not (is_of_pictures and any(pictures[name].equals(pictures[column]) for name in shorter)):
            is_number = values.dtype.kind in "fi" and not column.endswith("_correct")
            found.append((column, Choosable(level if level in ("picture", "participant") else "trial", is_number)))
    found += [(HAND_GROUPS, Choosable("participant", False))] * bool(dataset.settings.groups)
    if pictures["file"].eq("same").any():
        found += [(name, Choosable("feature", True)) for name in _OFFERED_FEATURES]
    for question in private_questions(dataset):
        found.append((question, Choosable("private", _private_numbers(dataset, question) is not None)))
    choices: dict[str, Choosable] = {}
    for column, choice in sorted(found, key=lambda pair: _key(pair[0]) != _key(VALENCE_CLASS)):
        choices.setdefault(column.replace("_", " "), choice)
    return choices


def has_lone_pictures(dataset: Dataset) -> bool:
    return bool(dataset.trials.loc[dataset.trials["task"] == dataset.task, "pictures"].le(1).all())


def private_questions(dataset: Dataset) -> list[str]:
    return sorted({question for answers in dataset.private_answers.values() for question in answers})


def find_term(dataset: Dataset, term: str, progress: Progress = no_progress) -> list[Factor]:
    """One factor, or two joined by `*`."""
    names = [name.strip() for name in term.split("*")]
    if len(names) > 2 or not all(names) or len(set(map(_key, names))) < len(names):
        raise FovealError(f"{term!r} cannot be compared by. Give one name, or two different ones joined by *.")
    return [find_factor(dataset, name, progress) for name in names]


def find_factor(dataset: Dataset, name: str, progress: Progress = no_progress) -> Factor:
    """`NAME class` takes numbers as classes, and `NAME trend` takes numbered classes as numbers."""
    stem, _, form = _key(name).rpartition("_")
    factor = _named(dataset, _key(name), "", progress)
    if factor is None and form in ("class", "trend"):
        factor = _named(dataset, stem, form, progress)
        factor = factor and replace(factor, column=f"{factor.column}_{form}")
    if factor is None:
        known = ", ".join(factor_choices(dataset))
        way_out = f"Compare by one of: {known}." if known else "Add norms, tags or conditions to compare by."
        raise FovealError(f"The analysed data have nothing called {name!r} that varies. {way_out}")
    return factor


def group_factor(dataset: Dataset, question: str) -> Factor:
    """The analyst's own groups, or those by a private answer. Numbers are split at the median."""
    labels = set(dataset.trials["participant"].unique())
    people = [person for person in dataset.register.people if person.kind == dataset.kind and person.label in labels]
    settings = dataset.settings.model_copy(update={"group_by": question})
    groups = observer_groups(settings, people, dataset.private_answers)
    classes = pd.CategoricalDtype(sorted(set(groups.values())))
    return Factor(question, lambda rows: rows["participant"].map(groups).astype(classes), question != HAND_GROUPS)


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _matching(key: str, names: Iterable[str]) -> str | None:
    return next((name for name in names if _key(name) == key), None)


def _named(dataset: Dataset, key: str, form: str, progress: Progress) -> Factor | None:
    # A lone picture has today's class. A trial with several has only the one that its design gave it.
    columns = (
        sorted(dataset.factors, key=lambda column: column != key) if has_lone_pictures(dataset) else dataset.factors
    )
    for wanted in (key, f"own_{key}", f"norm_{key}", f"tag_{key}", f"condition_{key}"):
        if column := _matching(wanted, columns):
            factor = Factor(column, partial(_of_dataset, dataset, column), made_from=_made_from(dataset, column))
            return _in_form(dataset, factor, form, dataset.factors[column])
    if key in (HAND_GROUPS, "group") and dataset.settings.groups:
        return group_factor(dataset, HAND_GROUPS)
    # Whether a private answer varies is itself private, so one that does not is still found.
    if question := _matching(key, private_questions(dataset)):
        numbers = _private_numbers(dataset, question)
        if form == "class" or numbers is None:
            return group_factor(dataset, question)
        return Factor(question, lambda rows: rows["participant"].map(numbers).astype(float), is_private=True)
    if key.endswith(("_class", "_trend")):  # No feature is called so, and looking would load every set's libraries.
        return None
    if (feature := _picture_feature(dataset, key, progress)) is not None:
        return _in_form(dataset, Factor(key, lambda rows: rows["picture"].map(feature).astype(float)), form, "picture")
    return None


def _private_numbers(dataset: Dataset, question: str) -> pd.Series | None:
    """By participant, if most of the answers are numbers."""
    answers = pd.Series({who: own[question] for who, own in dataset.private_answers.items() if question in own})
    numbers = pd.to_numeric(answers, errors="coerce")
    return numbers if numbers.count() > len(answers) / 2 else None


def _of_dataset(dataset: Dataset, column: str, rows: pd.DataFrame) -> pd.Series:
    return dataset.with_factors(rows[rows.columns.intersection(KEYS)], [column])[column]


def _picture_feature(dataset: Dataset, key: str, progress: Progress) -> pd.Series | None:
    """Measured now if it never was, but only on files that are still the ones that were shown."""
    intact = dataset.pictures.index[dataset.pictures["file"].isin(["same", "none"])]
    name = _OFFERED_FEATURES.get(key) or next((name for name in HANDMADE if key in SETS[name].module.COLUMNS), None)
    if name is None:
        return None
    from analysis.pictures.extraction.extract import picture_features

    return picture_features(dataset.study, [name], progress, intact)[name].get(key)


def _made_from(dataset: Dataset, column: str) -> frozenset[str]:
    pictures = dataset.pictures
    source = "valence" if column == "valence_class" else column
    circular = {column.removeprefix("own_")}
    for name, question in dataset.questions.items():
        is_mean = source in pictures and pictures[source].equals(pictures.get(f"{name}_mean"))
        if is_mean or column in (name, f"own_{name}"):
            circular |= {measures.rating(name, question).column, measures.choice(name, "").column}
    return frozenset(circular)


def _in_form(dataset: Dataset, factor: Factor, form: str, level: str) -> Factor:
    """Whether the values are classes or numbers is settled once, for every table alike."""
    shown = dataset.presentations[~dataset.presentations["practice"]]
    rows = pd.concat(
        [shown[KEYS], dataset.trials.loc[dataset.trials["pictures"] == 0, KEYS[:4]].reset_index(names="trial_row")]
    )
    rows = rows.drop_duplicates(level) if level in ("picture", "participant") else rows
    values = factor.values(rows.reset_index(drop=True)).dropna()
    numbers = pd.to_numeric(values.astype(object), errors="coerce")
    is_numeric = numbers.notna().all() and not pd.api.types.is_bool_dtype(values)
    if form == "trend" and not is_numeric:
        raise FovealError(f"{factor.name} is not a number, so it has no trend. Compare by {factor.name} itself.")
    is_quantity = pd.api.types.is_numeric_dtype(values.infer_objects()) and is_numeric and numbers.nunique() > 2

    def as_numbers(rows: pd.DataFrame) -> pd.Series:
        return pd.to_numeric(factor.values(rows), errors="coerce").astype(float)

    if form == "trend" or (is_quantity and not form):
        return replace(factor, values=as_numbers)
    if is_quantity and numbers.nunique() > _MAX_VALUES_AS_CLASSES:
        edges = [-float("inf"), numbers.median(), float("inf")]
        return replace(factor, values=lambda rows: pd.cut(as_numbers(rows), edges, labels=_HALVES))
    labels = _class_labels(factor.column, values.unique().tolist(), is_numeric)
    classes = pd.CategoricalDtype(list(dict.fromkeys(labels.values())))
    return replace(factor, values=lambda rows: factor.values(rows).astype(object).map(labels).astype(classes))


def _class_labels(column: str, values: list, is_numeric: bool) -> dict[object, str]:
    """In the order in which the classes are shown. Letter case and stray spaces do not make another class."""
    if set(values) <= {0, 1} and column.endswith(("_correct", "_agreed")):
        return dict(zip((0, 1), ("wrong", "right") if column.endswith("_correct") else ("no", "yes"), strict=True))
    if is_numeric:
        return {value: f"{float(value):g}" for value in sorted(values, key=float)}
    places: dict[str, int] = {name: place for place, name in enumerate(VALENCE_CLASSES)}
    texts = {value: text for value in values if (text := " ".join(str(value).split()))}
    spelling: dict[str, str] = {}
    ordered = sorted(texts, key=lambda value: (places.get(texts[value], len(places)), texts[value].casefold()))
    return {value: spelling.setdefault(texts[value].casefold(), texts[value]) for value in ordered}
