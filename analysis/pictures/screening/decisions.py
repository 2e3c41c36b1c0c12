"""What the experimenter made of screening. A dropped picture leaves the manifest, never the disk, and can come back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pydantic import Field

from tracker.errors import FovealError
from tracker.files import write_text
from tracker.locks import locked
from tracker.models import Model, read_json, validated
from tracker.study.folder import Study, open_study
from tracker.study.manifest import Picture
from tracker.wording import some_of

if TYPE_CHECKING:  # Design reads this file, and should not wait for the image libraries.
    from analysis.pictures.screening.flags import Flag, Screened

DECISIONS_NAME = "screening.json"


class Dropped(Model):
    entry: Picture
    """As it stood in the manifest."""
    place: int = Field(ge=0)
    norms_scale: tuple[float, float]
    reason: str


class Decisions(Model):
    accepted: dict[str, str] = Field(default_factory=dict)
    """Each accepted picture, with the digest of its file then."""
    dropped: dict[str, Dropped] = Field(default_factory=dict)
    explicit: set[str] = Field(default_factory=set)
    """Every picture that has been flagged as nude or gory."""


def load_decisions(study: Study) -> Decisions:
    path = study.folder / DECISIONS_NAME
    decisions = validated(Decisions, read_json(path), path) if path.exists() else Decisions()
    listed = {picture.name for picture in study.manifest.pictures}
    decisions.dropped = {name: dropped for name, dropped in decisions.dropped.items() if name not in listed}
    return decisions


def note_explicit(study: Study, screened: Screened) -> None:
    """So that the window can blur them wherever it lists pictures, without screening again."""
    flagged = {flag.picture for flag in screened.flags if flag.kind == "explicit"}

    def noted(decisions: Decisions) -> Decisions:
        # What was accepted under such a name may have been another picture.
        lapsed = {name for name in flagged if not is_accepted(name, screened, decisions)}
        accepted = {name: content for name, content in decisions.accepted.items() if name not in lapsed}
        return decisions.model_copy(update={"explicit": decisions.explicit | flagged, "accepted": accepted})

    before = load_decisions(study)
    if noted(before) != before:  # Or a study that may only be read could not be screened again.
        with locked(study.folder):
            _save(study, noted(load_decisions(study)))


def to_blur(study: Study) -> set[str]:
    decisions = load_decisions(study)
    return decisions.explicit - set(decisions.accepted)


def is_accepted(picture: str, screened: Screened, decisions: Decisions) -> bool:
    return decisions.accepted.get(picture) == screened.contents.get(picture, "")


def open_flags(screened: Screened, decisions: Decisions) -> list[Flag]:
    """Those that still need a decision. A duplicate whose original was dropped is a duplicate no more."""
    return [
        flag
        for flag in screened.flags
        if not is_accepted(flag.picture, screened, decisions)
        and flag.picture not in decisions.dropped
        and flag.original not in decisions.dropped
    ]


def accept(study: Study, screened: Screened, names: Iterable[str]) -> None:
    with locked(study.folder):
        decisions = load_decisions(study)
        decisions.accepted.update({name: screened.contents.get(name, "") for name in names})
        _save(study, decisions)


def drop(study: Study, screened: Screened, names: Iterable[str]) -> Study:
    """Returns the study without them."""
    with locked(study.folder):
        study = open_study(study.folder)
        leaving = set(names)
        decisions = load_decisions(study)
        reasons = {flag.picture: flag.detail for flag in screened.flags}
        kept: list[Picture] = []
        for picture in study.manifest.pictures:
            if picture.name in leaving:
                decisions.accepted.pop(picture.name, None)
                decisions.dropped[picture.name] = Dropped(
                    entry=picture,
                    place=len(kept),
                    norms_scale=study.manifest.norms_scale,
                    reason=reasons.get(picture.name, "dropped by name"),
                )
            else:
                kept.append(picture)
        _save(study, decisions)  # First, so that no entry is ever in neither file.
        return _with_pictures(study, kept)


def undo(study: Study, names: Iterable[str]) -> Study:
    """Take back the decisions on these pictures. Returns the study with the dropped ones back in their places."""
    with locked(study.folder):
        study = open_study(study.folder)
        chosen = set(names)
        decisions = load_decisions(study)
        pictures = list(study.manifest.pictures)
        back = [dropped for name, dropped in decisions.dropped.items() if name in chosen]
        if rescaled := [each.entry.name for each in back if each.norms_scale != study.manifest.norms_scale]:
            raise FovealError(
                f"The norms' scale changed after {some_of(rescaled)} left. Add the pictures and norms again."
            )
        for dropped in reversed(back):
            pictures.insert(dropped.place, dropped.entry)
        study = _with_pictures(study, pictures)
        decisions = load_decisions(study)
        decisions.accepted = {name: content for name, content in decisions.accepted.items() if name not in chosen}
        _save(study, decisions)
        return study


def _with_pictures(study: Study, pictures: list[Picture]) -> Study:
    changed = study.with_manifest(study.manifest.model_copy(update={"pictures": pictures}))
    if len(pictures) != len(study.manifest.pictures):
        changed.save()
    return changed


def _save(study: Study, decisions: Decisions) -> None:
    write_text(study.folder / DECISIONS_NAME, decisions.model_dump_json(indent=2) + "\n")
