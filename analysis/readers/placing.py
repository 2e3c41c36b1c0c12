"""Tying imported trials to the study's pictures, and to the place where each stood on the screen."""

import numpy as np

from analysis.readers.options import NeedsAnswer, ReadOptions
from analysis.readers.recording import Recording
from analysis.readers.stimuli import stored_name
from tracker.errors import FovealError
from tracker.manifest import Manifest, Picture
from tracker.picture_names import NameMatcher
from tracker.screen import Placement, Screen, place_picture
from tracker.wording import some_of

_RECTANGLE = Placement._fields[:4]


def place_trials(recording: Recording, manifest: Manifest, options: ReadOptions) -> np.ndarray:
    """The trials under the study's names for their pictures, with each picture's size and place filled in."""
    trials, pictures = recording.trials.copy(), {picture.name: picture for picture in manifest.pictures}
    matcher, screen = None, recording.screen if recording.samples else None
    for trial in trials:
        name = trial["picture"].decode()
        if name not in pictures:
            matcher = matcher or NameMatcher(pictures)
            if len(candidates := matcher.candidates(name)) > 1:
                raise FovealError(
                    f"{recording.path}: {name!r} could be {' or '.join(candidates)}. Write the whole name."
                )
            name = candidates[0] if candidates else name
            trial["picture"] = stored_name(name)
        picture = pictures.get(name)
        size = (manifest.size_of(picture) if picture else manifest.picture_px) or options.picture_px
        # Gaze is analysed on the study's file, which may be a larger or smaller copy of the one that was shown.
        if size is None or (trial["sha256"] and trial["picture_width_px"]):
            size = int(trial["picture_width_px"]), int(trial["picture_height_px"])
        if screen is not None:
            placement = _placement(trial, size, screen, options.placement, recording)
            for key, value in placement._asdict().items():
                trial[key] = value
        else:
            trial["picture_width_px"], trial["picture_height_px"] = size
    return trials


def _placement(trial: np.void, size: tuple[int, int], screen: Screen, rule: str | None, source: Recording) -> Placement:
    left, top, width, height = (float(trial[key]) for key in _RECTANGLE)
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
    seen = {name.decode(): rest for recording in recordings for name, *rest in recording.trials[columns].tolist()}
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
    if unsized := [name for name, (width, _, _) in seen.items() if not width]:
        notes.append(f"Maps need each picture's size, and {len(unsized)} have none. Set `picture_px` in the manifest.")
    return manifest.model_copy(update={"pictures": list((known | changed).values())}) if changed else manifest, notes
