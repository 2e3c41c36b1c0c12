"""What an import would do, worked out before anything is written."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from analysis.readers.columns.layout import Layout
from analysis.readers.files import is_table
from analysis.readers.formats.tables import draft_layout
from analysis.readers.importing.importer import read_files
from analysis.readers.importing.preparing import notes_of, prepare
from analysis.readers.recording.message_trials import common_messages
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from analysis.readers.recording.recording import Recording
from analysis.readers.summary import describe_gaze, summarise
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.session.tables import blank_rows
from tracker.study.folder import Study
from tracker.wording import counted


@dataclass
class Preview:
    recordings: list[Recording] = field(default_factory=list)
    summary: str = ""
    problem: FovealError | None = None
    """What stands in the way of the import."""
    notes: list[str] = field(default_factory=list)
    names: "Names | None" = None
    geometry: dict[str, float] = field(default_factory=dict)
    """The fields of the screen on which all the recordings agree."""


class Names(NamedTuple):
    """What the files hold, for the user to choose from."""

    messages: list[str]
    variables: list[str]
    stimuli: list[str]
    baselines: list[str]
    conditions: list[str]


def names_in(recordings: Sequence[Recording]) -> Names:
    def distinct(of: Callable[[Recording], Iterable[str]]) -> list[str]:
        return list(dict.fromkeys(name for recording in recordings for name in of(recording)))

    return Names(
        distinct(lambda each: common_messages(each.messages)),
        distinct(lambda each: each.variables),
        distinct(lambda each: each.stimuli),
        distinct(lambda each: each.baselines),
        distinct(lambda each: map(bytes.decode, each.tables.get("conditions", blank_rows("conditions"))["name"])),
    )


def preview_layout(path: Path, options: ReadOptions) -> Layout | None:
    """A table's first rows and the roles of its columns. None for what is not a table."""
    try:
        return draft_layout(path, options) if is_table(path) else None
    except FovealError:
        return None


def preview_files(paths: Sequence[Path], options: ReadOptions, progress: Progress) -> Preview:
    try:
        recordings = read_files(paths, options, progress)
    except FovealError as problem:
        return Preview(problem=problem)
    facts = summarise(recordings)
    people = counted(facts["participants"], "participant")
    trials = counted(facts["trials"], "trial")
    return Preview(recordings, f"{people}, {trials}, {describe_gaze(facts)}.", names=names_in(recordings))


def preview_in_study(read: Preview, study: Study, screen_fields: Mapping[str, float], options: ReadOptions) -> Preview:
    """The same recordings with the answers given so far. The files are not read again."""
    preview = Preview(read.recordings, read.summary, read.problem, names=read.names)
    screens = [
        each.with_geometry(screen_fields, study.manifest.screen).geometry
        for each in read.recordings
        if each.samples or each.fixations_on_screen
    ]
    if screens:
        preview.geometry = {
            key: value for key, value in screens[0].items() if all(s.get(key) == value for s in screens)
        }
    try:
        preview.notes = notes_of(prepare(study, read.recordings, screen_fields, options))
    except FovealError as problem:
        preview.problem = problem
    return preview


def open_questions(preview: Preview) -> tuple[str, ...]:
    return preview.problem.fields if isinstance(preview.problem, NeedsAnswer) else ()
