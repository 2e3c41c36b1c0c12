"""Recordings as a study would store them: on a known screen, under its names for the pictures, and plausible."""

from collections.abc import Mapping

from analysis.readers.importing.long_tables import add_responses, add_slides
from analysis.readers.importing.placing import Placer
from analysis.readers.recording.notes import said_once
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from analysis.readers.recording.plausibility import require_plausible
from analysis.readers.recording.recording import Recording
from tracker.study.folder import Study
from tracker.wording import some_of


def prepare(
    study: Study, recordings: list[Recording], screen_fields: Mapping[str, float], options: ReadOptions
) -> list[Recording]:
    """Raises NeedsAnswer for what is still unknown or in doubt."""
    placer = Placer(study.manifest, options)
    ready = [_prepared(recording, study, screen_fields, options, placer) for recording in recordings]
    if not options.as_is:
        for recording in ready:
            require_plausible(recording)
    if bare := [each.name for each in ready if not len(each.trials)]:
        ready[-1].notes.append(f"Gaze with no pictures named, and so no trials: {some_of(bare)}.")
    if unnamed := [each.name for each in ready if len(each.trials) and (each.trials["picture"] == b"").all()]:
        ready[-1].notes.append(f"Trials with no picture named, and so no maps or valence: {some_of(unnamed)}.")
    return ready


def notes_of(recordings: list[Recording]) -> list[str]:
    return said_once((recording.path, note) for recording in recordings for note in recording.notes)


def _prepared(
    recording: Recording, study: Study, screen_fields: Mapping[str, float], options: ReadOptions, placer: Placer
) -> Recording:
    # Fixations in picture pixels need a screen only if the user wants to give them one.
    needs_screen = bool(recording.samples or screen_fields)
    uses_screen = needs_screen or recording.fixations_on_screen
    ready = recording.with_geometry(screen_fields, study.manifest.screen if uses_screen else None)
    if "fixations" in ready.tables and ready.is_unnamed and not ready.samples:
        raise NeedsAnswer(
            f"{ready.path} has no `participant` column.",
            "Add one, or if it holds one person's fixations, add --participant ID.",
            "participant",
        )
    if ready.fixations_on_screen and (ready.trials["picture"] == b"").any():
        raise NeedsAnswer(
            f"{ready.path} does not say which picture each trial showed.",
            "Name the column that does with --picture-variable NAME.",
            "picture_variable",
        )
    ready.require_units()
    if needs_screen:
        ready.require_screen()
    add_slides(ready, placer.place(ready), study.manifest)
    add_responses(ready, study.manifest, options)
    return ready
