"""Turning other tools' files into a study's sessions: all of them or none, and none twice."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from analysis.readers.files import is_session, is_table, read_as_written
from analysis.readers.formats.message_tables import is_message_table, unclaimed
from analysis.readers.importing.admitting import admit
from analysis.readers.importing.placing import with_named_pictures
from analysis.readers.importing.preparing import notes_of, prepare
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.recording import Recording
from tracker.errors import FovealError
from tracker.locks import drop_lock, take_lock
from tracker.parallel import in_threads
from tracker.participants.identity import read_register, readmit
from tracker.progress import Progress, no_progress
from tracker.session.info import SessionInfo
from tracker.session.reader import Session
from tracker.session.writer import whole_session
from tracker.staging import staged
from tracker.study.folder import Study
from tracker.study.session_files import unused_session_paths
from tracker.wording import counted, some_of


@dataclass
class ImportResult:
    sessions: list[Path] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """The recordings that the study had already."""
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        names = some_of([path.name for path in self.sessions])
        lines = [f"Imported {counted(len(self.sessions), 'session')}: {names}." if self.sessions else "Nothing is new."]
        if self.skipped:
            lines.append(f"Already in the study, and skipped ({len(self.skipped)}): {some_of(self.skipped)}.")
        return lines + self.notes


def import_files(
    study: Study,
    paths: Sequence[Path],
    screen_fields: Mapping[str, float] | None = None,
    options: ReadOptions | None = None,
    progress: Progress = no_progress,
) -> ImportResult:
    options = options or ReadOptions()
    return import_recordings(study, read_files(paths, options, progress), screen_fields or {}, options, progress)


def read_files(paths: Sequence[Path], options: ReadOptions, progress: Progress = no_progress) -> list[Recording]:
    """Every recording in the files. Tables of messages lend their trials to the gaze tables among them."""
    for path in paths:
        if is_session(path):
            Session(path)  # Names the cause if it is some other HDF5 file.
            raise FovealError(f"{path} is a Foveal session already. Copy it into the study's `sessions` folder.")
    messages = [path for path in paths if len(paths) > 1 and is_table(path) and is_message_table(path)]
    gaze_paths = [path for path in dict.fromkeys(paths) if path not in messages] or paths
    recordings = []
    for path in gaze_paths:
        recordings += read_as_written(path, options, progress, unclaimed(messages, path, gaze_paths))
    return recordings


def import_recordings(
    study: Study,
    recordings: list[Recording],
    screen_fields: Mapping[str, float],
    options: ReadOptions,
    progress: Progress = no_progress,
) -> ImportResult:
    ready = prepare(study, recordings, screen_fields, options)
    result = ImportResult(notes=notes_of(ready))
    with _alone_in(study):
        register = read_register(study)
        admitted = admit(register, ready, options)
        result.skipped = admitted.skipped
        manifest, notes = with_named_pictures(study.manifest, [recording for recording, _ in admitted.new])
        result.notes += notes + admitted.notes()
        changed = study.with_manifest(manifest)

        def last_step() -> None:
            register.require_current()
            participants = [info.participant for _, info in admitted.new]
            result.sessions = unused_session_paths(study.sessions_dir, participants)
            for number, path in enumerate(result.sessions):
                (staging.path / f".{number}").rename(staging.path / path.name)
            if manifest is not study.manifest:
                changed.save()
            readmit(study, admitted.readmitted)

        with staged(study.sessions_dir, study.folder, last_step, overwrite=False) as staging:
            jobs = [(staging.path / f".{number}", *new) for number, new in enumerate(admitted.new)]
            in_threads(lambda job: _write_session(*job), jobs, "Writing sessions", progress)
    study.manifest = changed.manifest
    study.stored = changed.stored
    return result


def _write_session(path: Path, recording: Recording, info: SessionInfo) -> None:
    with whole_session(path, info) as store:
        for name, rows in {"trials": recording.trials, **recording.tables}.items():
            store.append(name, rows)
        for gaze in recording.gaze_pieces():
            store.append("gaze", gaze)


@contextmanager
def _alone_in(study: Study) -> Iterator[None]:
    """Two imports at once would each find a file new, and store it twice."""
    lock = take_lock(study.folder / ".import.lock")
    if lock is None:
        raise FovealError(f"Another import into {study.folder} is running. Try again when it has finished.")
    try:
        yield
    finally:
        drop_lock(lock)
