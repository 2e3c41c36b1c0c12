"""Tying imported trials to the study's pictures, and to the place where each stood on the screen."""

from functools import cached_property
from pathlib import Path

import numpy as np

from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from analysis.readers.recording.recording import Recording
from analysis.readers.recording.trials import PLACEMENT, Showing, stored_name, trial_rows
from tracker.errors import FovealError
from tracker.session.tables import blank_rows
from tracker.study.manifest import Manifest, Picture
from tracker.study.pictures.matching import NameMatcher
from tracker.study.screen import Placement, Screen, place_picture
from tracker.wording import some_of


class Placer:
    """Looks each written name up once, however many recordings use it."""

    def __init__(self, manifest: Manifest, options: ReadOptions) -> None:
        self._manifest = manifest
        self._options = options
        self._pictures = {picture.name: picture for picture in manifest.pictures}
        self._found: dict[bytes, tuple[bytes, tuple[int, int]]] = {}

    @cached_property
    def _matcher(self) -> NameMatcher:
        return NameMatcher(self._pictures)

    def _find(self, written: bytes, source: Path) -> tuple[bytes, tuple[int, int]]:
        """The study's name for a picture, and its size, which is (0, 0) if unknown."""
        if not written:
            return written, (0, 0)
        if written not in self._found:
            name = written.decode()
            candidates = [name] if name in self._pictures else self._matcher.candidates(name)
            if len(candidates) > 1:
                raise FovealError(f"{source}: {name!r} could be {' or '.join(candidates)}. Write the whole name.")
            size = self._manifest.size_of(self._pictures[candidates[0]]) if candidates else self._manifest.picture_px
            self._found[written] = stored_name((candidates or [name])[0]), size or self._options.picture_px or (0, 0)
        return self._found[written]

    def place(self, recording: Recording) -> np.ndarray:
        """Give the trials the study's names for their pictures, and each picture's size and place.

        Returns rows like them for the other pictures that were on the screen.
        """
        showings = recording.showings or []
        recording.trials = self._placed(recording.trials.copy(), showings, recording)
        if recording.fixations_on_screen and "fixations" in recording.tables:
            recording.tables["fixations"] = _on_pictures(recording, self._options.placement)
        others = [Showing(name, 0, 0, placement=placement) for each in showings for name, placement in each.beside]
        beside = trial_rows(others)
        beside["trial"] = [trial for trial, each in enumerate(showings) for _ in each.beside]
        return self._placed(beside, others, recording) if others else beside

    def _placed(self, trials: np.ndarray, showings: list[Showing], recording: Recording) -> np.ndarray:
        found = [self._find(written, recording.path) for written in trials["picture"].tolist()]
        trials["picture"] = [name for name, _ in found]
        # Gaze is analysed on the study's file, which may be a larger or smaller copy of the one that was shown.
        # A trial from Foveal's own export has the hash and size of its very file.
        sizes = np.array([size for _, size in found], int).reshape(-1, 2)
        takes = sizes.all(axis=1) & ((trials["sha256"] == b"") | (trials["picture_width_px"] == 0))
        trials["picture_width_px"][takes], trials["picture_height_px"][takes] = sizes[takes].T
        if recording.samples or (recording.fixations_on_screen and recording.screen):
            screen = recording.require_screen()
            is_known = np.all([np.isfinite(trials[name]) for name in PLACEMENT[:4]], axis=0) & (not showings)
            for at in np.flatnonzero(~(is_known & (trials["picture_width_px"] > 0))):
                anchor = showings[at].placement if showings else {}
                placement = _placement(trials[at], anchor, screen, self._options.placement, recording)
                for name, value in placement._asdict().items():
                    trials[name][at] = value
        return trials


def _on_pictures(recording: Recording, rule: str | None) -> np.ndarray:
    """Fixations in screen pixels, turned into picture pixels."""
    fixations = recording.tables["fixations"].copy()
    shown = recording.trials[fixations["trial"]]
    sides = (("x_px", "left_px", "width_px"), ("y_px", "top_px", "height_px"))
    if recording.screen is not None:
        for axis, edge, side in sides:
            fixations[axis] = (fixations[axis] - shown[edge]) * (shown[f"picture_{side}"] / shown[side].astype(float))
    elif (sized := shown["picture_width_px"] > 0).any():
        # Gaze gathers in the middle of the screen. If that is the middle of the picture too, they are of one size.
        shares = np.array([fixations[axis][sized] / shown[f"picture_{side}"][sized] for axis, _, side in sides])
        is_inside = ((shares >= 0) & (shares <= 1)).all(axis=0)
        if rule or is_inside.mean() < 0.95 or np.abs(np.median(shares, axis=1) - 0.5).max() > 0.08:
            recording.require_screen()
        recording.notes.append(
            f"{recording.path} does not give its screen. Its fixations fit pictures that filled the screen at their "
            "own size, so that is assumed. If they did not, give the screen."
        )
    else:
        recording.notes.append(
            f"{recording.path} gives neither its screen nor its pictures' size, so its fixations stay in screen "
            "pixels. That is right only for pictures that filled the screen. Otherwise give both."
        )
    return fixations


def _placement(
    trial: np.void, anchor: dict[str, float], screen: Screen, rule: str | None, source: Recording
) -> Placement:
    left, top, width, height, *stated = Placement.of_trial(trial)
    size = int(stated[0]), int(stated[1])
    for point, share in (("corner", 0), ("centre", 0.5)):
        if f"{point}_x" in anchor and all(size):
            return Placement(
                anchor[f"{point}_x"] - share * size[0], anchor[f"{point}_y"] - share * size[1], *size, *size
            )
    if np.isfinite([left, top, width, height]).all():
        return Placement(
            left, top, width, height, *(size if all(size) else (max(1, round(width)), max(1, round(height))))
        )
    whole = screen.width_px, screen.height_px
    if np.isfinite([width, height]).all() and (rule is not None or (width, height) == whole):
        size = size if all(size) else (max(1, round(width)), max(1, round(height)))
        return Placement((whole[0] - width) / 2, (whole[1] - height) / 2, width, height, *size)
    if not all(size):  # Nothing is known of the picture, so positions stay those on the screen.
        return Placement(0, 0, *whole, *whole)
    if rule == "stretch" or tuple(size) == whole:
        return Placement(0, 0, *whole, *size)
    if rule is None:
        raise NeedsAnswer(
            f"{source.path} does not say where {trial['picture'].decode()!r} stood on the screen.",
            "Export it with the media's position and size, "
            "or add --placement own-size (centred), fit (as large as fits) or stretch.",
            "placement",
        )
    return place_picture(screen, *size, width_deg=179 if rule == "fit" else None)


def with_named_pictures(manifest: Manifest, recordings: list[Recording]) -> tuple[Manifest, list[str]]:
    """A study with no picture files learns its pictures from the data. One with files is only told what it lacks."""
    known = {picture.name: picture for picture in manifest.pictures}
    columns = ["picture", "picture_width_px", "picture_height_px", "practice"]
    seen: dict[str, list] = {}
    for recording in recordings:
        shown = recording.tables.get("presentations", blank_rows("presentations"))
        shown = shown[shown["kind"] == b"picture"][["name", *columns[1:3]]]
        seen |= {name.decode(): [*size, False] for name, *size in shown.tolist() if name.decode() not in seen}
        seen |= {name.decode(): rest for name, *rest in recording.trials[columns].tolist() if name}
    unknown = sorted(name for name in seen if name not in known)
    if any(picture.sha256 for picture in manifest.pictures):
        return manifest, [f"Pictures that the study lacks ({len(unknown)}): {some_of(unknown)}."] if unknown else []
    notes = []
    if unknown and known:
        notes.append(f"Pictures added to the study, with no norms ({len(unknown)}): {some_of(unknown)}.")
    changed = {}
    for name, (width, height, practice) in seen.items():
        picture = known.get(name) or Picture(path=name, practice=practice)
        if width and height and manifest.size_of(picture) is None:
            picture = picture.model_copy(update={"width_px": width, "height_px": height})
        if picture is not known.get(name) and picture.name == name:
            changed[name] = picture
    has_gaze = any(recording.samples or "fixations" in recording.tables for recording in recordings)
    if unsized := [name for name, (width, _, _) in seen.items() if has_gaze and not width]:
        notes.append(
            f"Maps need each picture's size, and it is unknown for {len(unsized)}. Set `picture_px` in the manifest."
        )
    return manifest.model_copy(update={"pictures": list((known | changed).values())}) if changed else manifest, notes
