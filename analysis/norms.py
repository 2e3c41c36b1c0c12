"""A study's own ratings as a table of norms, which another study can be made from."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from analysis.dataset.long_tables import free_name
from analysis.dataset.notes import KIND_WARNINGS
from analysis.dataset.questions import Question
from analysis.dataset.ratings import by_rater, picture_ratings, reliability
from analysis.dataset.settings import load_settings
from analysis.dataset.shown import Shown, what_was_shown
from analysis.dataset.sittings import Sitting, open_sittings
from analysis.exports.tables import write_csv
from analysis.readers.norms.formats import SCALE_COLUMNS
from tracker.errors import FovealError
from tracker.locks import locked
from tracker.progress import Progress, no_progress
from tracker.session.info import Kind
from tracker.study.folder import Study
from tracker.wording import counted, some_of

HEADER_START = b"picture,raters,"
_NORMED = ("valence", "arousal", "dominance")


def save_norms(
    study: Study, path: Path, kind: Kind | None = None, min_raters: int | None = None, progress: Progress = no_progress
) -> list[str]:
    """Of all pictures, with the exclusions of the analysis. Returns what the user should be told."""
    settings = load_settings(study)
    choices = {"kind": kind or settings.kind, "min_raters": min_raters or settings.min_raters}
    settings = settings.model_copy(update=choices | {"picture_set": "all", "filters": []})
    kind, sittings, register = open_sittings(study, settings, progress)
    shown = what_was_shown(study, settings, [sitting for sitting in sittings if not sitting.left_out])
    if kind is None or not shown.ratings.scales or by_rater(shown.ratings.table).empty:
        why = [*_left_out(sittings, shown)] or ["Have its pictures rated first, as under the protocol `sam`."]
        raise FovealError(" ".join([f"{study.folder} has no ratings to make norms from.", *why]))
    table = _rated(shown)
    low, high = _common_scale(shown.ratings.scales)
    table = table.assign(**dict(zip(SCALE_COLUMNS, (low, high), strict=True)))
    # A picture with no mean keeps any norms that a study has for it, and must keep the word on where they are from.
    table["norms_from"] = pd.Series(f"{kind} ratings", table.index).where(table["raters"] >= settings.min_raters)
    with locked(study.folder):
        register.require_current()
        write_csv(table.join(_tags(study, table)).reset_index(), path)
    lines = [f"Wrote {path} with {counted(len(table), 'picture')}, from {kind} sessions.", KIND_WARNINGS.get(kind, "")]
    return [*filter(None, lines), *_notes(shown, table), *_left_out(sittings, shown)]


def _normed(scales: dict[str, Question]) -> dict[str, Question]:
    return {name: question for name, question in scales.items() if name.casefold() in _NORMED}


def _span(question: Question) -> tuple[float, float] | None:
    return None if question.low is None or question.high is None else (question.low, question.high)


def _common_scale(scales: dict[str, Question]) -> tuple[float, float] | tuple[None, None]:
    """A table of norms has one scale, which is that of valence."""
    spans = {name.casefold(): _span(question) for name, question in _normed(scales).items()}
    return next(filter(None, map(spans.get, _NORMED)), (None, None))


def _rated(shown: Shown) -> pd.DataFrame:
    scales = shown.ratings.scales
    table = picture_ratings(shown.ratings, shown.settings.min_raters).reindex(shown.pictures.index)
    counts = table.columns.difference([f"{name}_{part}" for name in scales for part in ("mean", "sd")])
    table[counts] = table[counts].fillna(0).astype(int)
    low, high = _common_scale(scales)
    for name, question in _normed(scales).items():
        if low is not None and high is not None and (own := _span(question)):
            stretch = (high - low) / (own[1] - own[0])
            table[f"{name}_mean"] = low + (table[f"{name}_mean"] - own[0]) * stretch
            table[f"{name}_sd"] *= stretch
    # Ratings are stored in single precision, whose last digits could push a mean across a class's boundary.
    return table.round(5).rename(columns={f"{name}_mean": name.casefold() for name in _normed(scales)})


def _tags(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """Without those that came with earlier norms, such as their SDs, which would pass for this study's."""
    pictures = study.manifest.pictures
    tags = pd.DataFrame([picture.tags for picture in pictures], [picture.name for picture in pictures])
    about_norms = {*_NORMED, "norms", "raters"}
    kept = [tag for tag in tags if tag not in table and tag.casefold().partition("_")[0] not in about_norms]
    return tags[kept].rename(columns=lambda tag: free_name(tag, ["picture"], "tag"))


def _notes(shown: Shown, table: pd.DataFrame) -> Iterator[str]:
    scales = _normed(shown.ratings.scales)
    least = shown.settings.min_raters
    if few := int((table["raters"] < least).sum()):
        yield f"With fewer than {counted(least, 'rater')}, and so with no mean yet: {counted(few, 'picture')}."
    if "valence" not in table:
        yield "No scale is called `valence`, so a study made from this table has no valence classes."
    if len({_span(question) for question in scales.values()} - {None}) > 1:
        yield "{} were put on one scale, {:g}-{:g}.".format(", ".join(scales), *_common_scale(scales))
    if pooled := [name for name in shown.conditions if shown.trials.groupby("picture")[name].nunique().max() > 1]:
        yield f"Each mean pools the conditions under which its picture was rated: {some_of(pooled)}."
    answers = by_rater(shown.ratings.table)
    for name in scales:
        if found := reliability(answers[name]):
            yield f"Reliability of the {name} means: ICC(1,k) = {found.mean:.2f}, with k = {found.raters_each:.1f}."


def _left_out(sittings: list[Sitting], shown: Shown) -> Iterator[str]:
    reasons = pd.Series([sitting.left_out for sitting in sittings if sitting.left_out], dtype=object)
    for reason, count in reasons.value_counts().items():
        yield f"Left out {counted(count, 'session')} ({str(reason).rstrip('.')})."
    pages = shown.ratings.table["excluded"]
    for reason, count in pages[~pages.isin(["", "practice"])].value_counts().items():
        yield f"Left out {counted(count, 'rating')} ({reason})."
