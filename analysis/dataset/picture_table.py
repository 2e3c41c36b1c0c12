"""One row a picture: its size, scale, labels and tags, and whether it belongs to the chosen set."""

import operator
import re

import numpy as np
import pandas as pd

from analysis.dataset.event_tables import picture_zoom
from analysis.dataset.long_tables import free_name
from analysis.dataset.questions import Question
from analysis.dataset.ratings import Ratings, picture_ratings
from analysis.dataset.settings import AnalysisSettings
from analysis.dataset.sittings import assumed_px_per_degree
from tracker.errors import FovealError
from tracker.study.folder import Study
from tracker.study.manifest import VALENCE_CLASSES, Norms, valence_class
from tracker.wording import some_of

_FILTER = re.compile(r"\s*(.+?)\s*(<=|>=|!=|==|=|<|>)\s*(.+?)\s*")
_NORMED = ("valence", "arousal", "dominance")
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def picture_table(
    study: Study, settings: AnalysisSettings, presentations: pd.DataFrame, ratings: Ratings
) -> tuple[pd.DataFrame, str]:
    """The chosen pictures, indexed by name, and where their classes come from: `norms` or `ratings`."""
    manifest = study.manifest
    shown = presentations[~presentations["practice"] & ~presentations["other_version"]]
    seen = set(shown["picture"])
    listed = [picture for picture in manifest.pictures if not picture.practice or picture.name in seen]
    unlisted = sorted(seen - {picture.name for picture in manifest.pictures})
    names = pd.Index([picture.name for picture in listed] + unlisted, name="picture", dtype=object)

    sizes = [manifest.size_of(picture) for picture in listed] + [manifest.picture_px] * len(unlisted)
    table = _geometry(study, settings, names, sizes, shown)
    for measure in Norms.model_fields:
        norms = [manifest.norm(picture, measure) for picture in listed] + [None] * len(unlisted)
        table[f"norm_{measure}"] = np.array(norms, float)
    table = table.join(picture_ratings(ratings, settings.min_raters).reindex(names))
    source = _label(table, ratings.scales, settings)

    tags = pd.DataFrame([picture.tags for picture in listed], names[: len(listed)])
    table = table.join(tags.rename(columns=lambda tag: f"tag_{tag}" if tag in table or tag == "picture" else tag))
    return table[_chosen(table, settings)], source


def _geometry(
    study: Study, settings: AnalysisSettings, names: pd.Index, sizes: list[tuple[int, int] | None], shown: pd.DataFrame
) -> pd.DataFrame:
    listed = pd.DataFrame([size or (np.nan, np.nan) for size in sizes], names, ["width_px", "height_px"], float)
    sized = shown[shown["picture_width_px"] > 0]
    seen = sized.groupby("picture")[["picture_width_px", "picture_height_px"]].first().reindex(names).astype(float)
    seen.columns = listed.columns
    # A hash shows that the recorded size is the file's own. Without one, the manifest knows best.
    hashed = names.isin(sized.loc[sized["sha256"] != "", "picture"].unique())
    table = listed.fillna(seen)
    table.loc[hashed] = seen.loc[hashed]
    scales = shown["px_per_degree"] * picture_zoom(shown, table)[0]
    table["px_per_degree"] = scales.groupby(shown["picture"]).median().reindex(names).astype(float)
    unseen = table[table["px_per_degree"].isna()]
    assumed = [assumed_px_per_degree(study, None, *size) for size in unseen[listed.columns].to_numpy()]
    table.loc[unseen.index, "px_per_degree"] = np.array(assumed, float)
    table["sigma_px"] = settings.sigma_px or table["px_per_degree"] * settings.sigma_deg
    return table


def _label(table: pd.DataFrame, scales: dict[str, Question], settings: AnalysisSettings) -> str:
    """Add the values that pictures are classed and compared by."""
    own = {name: _on_norms_scale(table, name, scales.get(name)) for name in _NORMED}
    source: str = settings.classes
    if source == "auto":
        source = "ratings" if table["norm_valence"].isna().all() and own["valence"].notna().any() else "norms"
    for name, means in own.items():
        norms = table[f"norm_{name}"]
        # Norms and ratings are never mixed within a column, but a scale that the norms lack can still be had.
        table[name] = norms if source == "norms" and (name == "valence" or norms.notna().any()) else means
    for name in scales:
        if name not in _NORMED:
            table[free_name(name, table.columns, "rated")] = table[f"{name}_mean"]
    table["valence_class"] = _classes(table["valence"])
    men = _classes(table["norm_valence_men"])
    women = _classes(table["norm_valence_women"])
    table["gender_agreed"] = (men == women).astype("boolean").where(men.notna() & women.notna())
    return source


def _on_norms_scale(table: pd.DataFrame, name: str, question: Question | None) -> pd.Series:
    """A study may ask for valence from 0 to 100, and the classes' boundaries are on 1 to 9."""
    means = table.get(f"{name}_mean", pd.Series(np.nan, table.index))
    if question is None or question.low is None or question.high is None or (question.low, question.high) == (1, 9):
        return means
    return 1 + (means - question.low) * (8 / (question.high - question.low))


def _classes(valence: pd.Series) -> pd.Series:
    # Ratings are stored in single precision, which must not push a mean of 4 or 6 across its boundary.
    return pd.Series([valence_class(value) for value in valence.round(6)], valence.index, object)


def _chosen(table: pd.DataFrame, settings: AnalysisSettings) -> np.ndarray:
    chosen = np.ones(len(table), bool)
    if settings.picture_set == "gender-agreed":
        if table["gender_agreed"].isna().all():
            raise FovealError(
                "The gender-agreed picture set needs norms with valence_men and valence_women, and this study "
                "has none. Add those norms, or choose the set of all pictures."
            )
        chosen &= table["gender_agreed"].fillna(False).to_numpy(bool)
    for condition in settings.filters:
        chosen &= meets(table, condition)
    if len(table) and not chosen.any():
        raise FovealError(f"No picture is in the set ({describe_set(settings)}). Loosen the filters.")
    return chosen


def describe_set(settings: AnalysisSettings) -> str:
    agreed = ["men's and women's norms give the same class"] if settings.picture_set == "gender-agreed" else []
    return "; ".join([*agreed, *settings.filters]) or "all pictures"


def meets(table: pd.DataFrame, condition: str) -> np.ndarray:
    """Which pictures meet `column=value|value`, `column!=value` or `column>number`. Letter case is ignored."""
    parsed = _FILTER.fullmatch(condition)
    if parsed is None:
        raise FovealError(f"The filter {condition!r} is not a comparison. Write it like category=Animal or arousal>5.")
    name, sign, wanted = parsed.groups()
    filled = table.reset_index().dropna(axis=1, how="all")
    columns = {label.removeprefix("norm_").casefold(): label for label in filled} | {c.casefold(): c for c in filled}
    if name.casefold() not in columns:
        raise FovealError(f"The filter {condition!r} names no column of the pictures. Use one of: {', '.join(filled)}.")
    values = filled[columns[name.casefold()]]
    numbers = pd.to_numeric(values.astype(object), errors="coerce").astype(float)
    options = pd.Series([option.strip().strip("\"'").casefold() for option in wanted.split("|")])
    limits = pd.to_numeric(options.str.replace(",", "."), errors="coerce").dropna()
    if sign in _ORDERINGS:
        if len(options) != 1 or limits.empty or numbers.isna().all():
            raise FovealError(f"The filter {condition!r} can order only numbers. Use = or != for text.")
        return _ORDERINGS[sign](numbers, limits.iloc[0]).to_numpy(bool)
    texts = values.astype(str).str.strip().str.casefold()
    # A misspelt value would quietly leave its pictures out, or in.
    if unknown := sorted(set(options.drop(limits.index)) - {*texts, *VALENCE_CLASSES}):
        known = some_of(sorted(values.dropna().astype(str).unique()))
        raise FovealError(f"No picture has {unknown[0]!r} as its {name}, as {condition!r} asks. They have: {known}.")
    equal = texts.isin(options) | numbers.isin(limits)
    return (~equal if sign == "!=" else equal).to_numpy(bool)
