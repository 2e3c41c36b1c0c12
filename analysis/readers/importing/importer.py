"""Turning other tools' files into a study's sessions: all of them or none, and none twice."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from analysis.readers.columns.messages import is_message_table, unclaimed
from analysis.readers.files import is_bids, is_session, read_as_written
from analysis.readers.formats.sessions import session_fingerprint
from analysis.readers.importing.placing import Placer, with_named_pictures
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.recording import Recording
from tracker.errors import FovealError
from tracker.files import safe_stem, sync_folder
from tracker.models import validated
from tracker.progress import Progress, no_progress
from tracker.session.info import DeviceInfo, SessionInfo
from tracker.session.reader import Session
from tracker.session.recovery import release, try_lock
from tracker.session.stamps import sampling_rate_hz
from tracker.session.writer import whole_session
from tracker.study.folder import Study
from tracker.study.session_files import unused_session_path
from tracker.wording import counted, some_of

_STAGING = ".importing-"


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


def clear_staging(study: Study) -> None:
    """Delete the half-made sessions of an import that was killed."""
    for stale in study.folder.glob(f"{_STAGING}*"):
        shutil.rmtree(stale, ignore_errors=True)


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
    messages = [path for path in paths if len(paths) > 1 and not is_bids(path) and is_message_table(path)]
    gaze_paths = [path for path in dict.fromkeys(paths) if path not in messages] or paths
    recordings = []
    for path in gaze_paths:
        recordings += read_as_written(path, options, progress, unclaimed(messages, path, gaze_paths))
    first: dict[str, Recording] = {}
    for recording in (each for each in recordings if each.is_unnamed):
        if (other := first.setdefault(recording.participant, recording)).fingerprint != recording.fingerprint:
            raise FovealError(
                f"{other.path} and {recording.path} name no participant, and would be taken for one person. "
                "Name each file after its participant, or import them one at a time, each with its ID."
            )
    return recordings


def prepare(
    study: Study, recordings: list[Recording], screen_fields: Mapping[str, float], options: ReadOptions
) -> list[Recording]:
    """The recordings as the study would store them. Raises NeedsAnswer for what is still unknown."""
    placer = Placer(study.manifest, options)
    ready = [_prepared(recording, study, screen_fields, placer) for recording in recordings]
    if bare := [each.name for each in ready if not len(each.trials)]:
        ready[-1].notes.append(f"Gaze with no pictures named, and so no trials: {some_of(bare)}.")
    return ready


def _prepared(recording: Recording, study: Study, screen_fields: Mapping[str, float], placer: Placer) -> Recording:
    # Fixations are in picture pixels, and need a screen only if the user wants to give them one.
    needs_screen = bool(recording.samples or screen_fields)
    ready = recording.with_geometry(screen_fields, study.manifest.screen if needs_screen else None)
    if needs_screen:
        ready.require_units()
        ready.require_screen()
    ready.trials = placer.place(ready)
    return ready


def import_recordings(
    study: Study,
    recordings: list[Recording],
    screen_fields: Mapping[str, float],
    options: ReadOptions,
    progress: Progress = no_progress,
) -> ImportResult:
    ready = prepare(study, recordings, screen_fields, options)
    result = ImportResult(notes=list(dict.fromkeys(note for recording in ready for note in recording.notes)))
    with _alone_in(study):
        new = _new_ones(study, ready, result)
        manifest, notes = with_named_pictures(study.manifest, [recording for recording, _ in new])
        result.notes += notes
        if again := list(dict.fromkeys(info.participant for _, info in new if info.sitting > 1)):
            result.notes.append(f"Participants who now have several sittings ({len(again)}): {some_of(again)}.")
        clear_staging(study)
        with tempfile.TemporaryDirectory(prefix=_STAGING, dir=study.folder) as staging:
            staged = []
            for done, (recording, info) in enumerate(new):
                staged.append((Path(staging) / f"{done}.h5", info.participant))
                with whole_session(staged[-1][0], info) as store:
                    for name, rows in {"trials": recording.trials, **recording.tables}.items():
                        store.append(name, rows)
                    progress("Writing sessions", done, len(new))
                    for gaze in recording.gaze_pieces():
                        store.append("gaze", gaze)
                        progress("Writing sessions", done, len(new))
            result.sessions = _move_in(Study(study.folder, manifest), staged, manifest is not study.manifest)
    study.manifest = manifest
    return result


@contextmanager
def _alone_in(study: Study) -> Iterator[None]:
    """Two imports at once would each find a file new, and store it twice."""
    marker = study.folder / ".import"
    lock = try_lock(marker)
    if lock is None:
        raise FovealError(f"Another import into {study.folder} is running. Try again when it has finished.")
    try:
        yield
    finally:
        release(marker, lock, delete_journal=True)


def _move_in(study: Study, staged: list[tuple[Path, str]], save_manifest: bool) -> list[Path]:
    moved: list[Path] = []
    taken = {path.name.casefold() for path in study.session_paths()}
    try:
        for path, participant in staged:
            study.sessions_dir.mkdir(exist_ok=True)
            # Listing the folder anew for each of thousands of participants would take longer than writing them.
            target = study.sessions_dir / f"{safe_stem(participant)}.h5"
            if target.name.casefold() in taken or target.exists():
                target = unused_session_path(study.sessions_dir, participant)
            moved.append(path.rename(target))
            taken.add(target.name.casefold())
        if save_manifest:
            study.save()
    except BaseException:
        for path in moved:
            path.unlink()
        raise
    sync_folder(study.sessions_dir)
    return moved


def _new_ones(study: Study, recordings: list[Recording], result: ImportResult) -> list[tuple[Recording, SessionInfo]]:
    fingerprints: set[str] = set()
    sittings: defaultdict[str, int] = defaultdict(int)
    fixated: defaultdict[str, set[bytes]] = defaultdict(set)
    wanted = {recording.participant for recording in recordings if not recording.samples}
    for path in study.session_paths():
        with suppress(FovealError):  # A damaged session is for `check` and `analyze` to report.
            session = Session(path)
            info = session.info
            fingerprints.add(session_fingerprint(session))
            sittings[info.participant] = max(sittings[info.participant], info.sitting)
            if info.participant in wanted and len(session.table("fixations")):
                fixated[info.participant] |= set(session.trials["picture"].tolist())
    new = []
    for recording in recordings:
        participant = recording.participant
        if recording.fingerprint in fingerprints:
            result.skipped.append(recording.name)
            continue
        if not recording.samples and len(recording.tables.get("fixations", ())):
            _refuse_overlap(recording, fixated[participant])
        fingerprints.add(recording.fingerprint)
        sittings[participant] += 1
        new.append((recording, _info(recording, sittings[participant])))
    return new


def _refuse_overlap(recording: Recording, fixated: set[bytes]) -> None:
    pictures = set(recording.trials["picture"].tolist())
    if both := sorted(name.decode() for name in pictures & fixated):
        raise FovealError(
            f"{recording.path}: the study has other fixations of {recording.participant!r} on {some_of(both, 2)} "
            "already. If this table replaces them, delete that participant's session first. If it is another person, "
            "give them another ID."
        )
    fixated |= pictures


def _info(recording: Recording, sitting: int) -> SessionInfo:
    rate_hz = sampling_rate_hz(recording.pieces[0]()["time_us"]) if recording.samples else np.nan
    details = {"format": recording.format, "file": recording.path.name, "recording": recording.label}
    fields = {
        "participant": recording.participant,
        "source": "imported",
        "complete": bool(recording.trials["completed"].all()),
        "sitting": sitting,
        "eyes": recording.eyes,
        "screen": recording.screen,
        "device": DeviceInfo(rate_hz=round(rate_hz, 1) if np.isfinite(rate_hz) else None),
        "details": details | {"fingerprint": recording.fingerprint},
    }
    return validated(SessionInfo, fields | recording.info, recording.path)
