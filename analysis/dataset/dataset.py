"""A whole study as tables, with the exclusions applied: what every result and gaze feature is computed from."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.dataset import cache, exclusions
from analysis.dataset.event_tables import fixation_table, saccade_table
from analysis.dataset.notes import dataset_notes, picture_file_states
from analysis.dataset.observers import observer_groups
from analysis.dataset.picture_table import picture_table
from analysis.dataset.settings import AnalysisSettings, load_settings
from analysis.dataset.sittings import Sitting, open_sittings, session_row, trial_rows, without_folder
from tracker.errors import FovealError
from tracker.parallel import in_threads
from tracker.progress import Progress, no_progress
from tracker.session.info import Kind
from tracker.session.reader import Session
from tracker.session.tables import blank_rows
from tracker.study.folder import Study

_OF_TRIAL = ["participant", "session", "trial", "picture", "viewing", "practice", "other_version"]


class NothingToAnalyse(FovealError):
    """The study has no usable session."""


@dataclass
class Dataset:
    study: Study
    settings: AnalysisSettings
    kind: Kind
    task: str  # The one task whose gaze is analysed.
    class_source: str
    sessions: pd.DataFrame  # Every file, with `left_out`.
    trials: pd.DataFrame  # Every trial of the analysed sessions, with `excluded`.
    ratings: pd.DataFrame  # Every rating page, with `excluded`.
    pictures: pd.DataFrame  # The chosen set, indexed by name.
    fixations: pd.DataFrame  # Of the analysed trials only. `trial_row` is the index in `trials`.
    saccades: pd.DataFrame
    pupil: pd.DataFrame  # Change from baseline in millimetres, indexed like `trials`, a column for each time in ms.
    groups: dict[str, str]  # Personal data, which must never be written to results/.
    fingerprint: str  # Changes whenever the analysed data, their labels or the settings behind them do.
    notes: list[str] = field(default_factory=list)

    @property
    def simulated(self) -> bool:
        return self.kind == "simulated"

    @cached_property
    def analysed(self) -> pd.DataFrame:
        """The trials whose gaze counts."""
        return self.trials[self.trials["excluded"] == ""]

    @cached_property
    def mapped_rows(self) -> dict[str, np.ndarray]:
        """For each picture, the positions in `fixations` of those that go into its map."""
        rows = np.flatnonzero(self.fixations["mapped"])
        pictures = self.fixations["picture"].iloc[rows]
        return {name: rows[at] for name, at in pictures.groupby(pictures, observed=True).indices.items()}

    def geometry(self, picture: str) -> tuple[tuple[int, int], float] | None:
        """A picture's size and blur in its own pixels, or None if either is unknown."""
        width, height, sigma_px = (self.pictures.at[picture, name] for name in ("width_px", "height_px", "sigma_px"))
        return ((int(width), int(height)), float(sigma_px)) if np.isfinite(width + height + sigma_px) else None


def load_dataset(study: Study, settings: AnalysisSettings | None = None, progress: Progress = no_progress) -> Dataset:
    """Detection is cached for each session, so loading again with other settings is quick."""
    settings = settings or load_settings(study)
    kind, sittings = open_sittings(study, settings, progress)
    cache.prune(study, [sitting.sha256 for sitting in sittings])
    found = _detect(study, sittings, settings.detector, progress)
    if kind is None or not found:
        raise NothingToAnalyse(_nothing_to_analyse(study, settings, sittings))
    used = [sitting for sitting in sittings if sitting.name in found]
    sessions = [sitting.session for sitting in used if sitting.session]
    trials, ratings = _trials_and_ratings(study, settings, sessions)
    measured = pd.concat([events.trials.drop(columns="trial") for events in found.values()], ignore_index=True)
    trials = trials.join(measured.assign(blink_count=measured["blink_count"].where(trials["has_gaze"])))
    pictures, class_source = picture_table(study, settings, trials, ratings)
    pictures = pictures.rename(columns={"file": "tag_file"}).assign(file=picture_file_states(study, trials))

    task = exclusions.gaze_task(trials, settings)
    trials["excluded"] = exclusions.trial_reasons(trials, pictures.index, task, settings)
    if trials["excluded"].eq(exclusions.NO_TIMES).any() and trials["excluded"].ne("").all():
        raise FovealError(
            f"{study.folder} holds imported fixation tables, which do not say when each fixation began, "
            "so no time window can be applied. Analyse the whole trial."
        )
    outside = ~ratings["picture"].isin(pictures.index) & ratings["excluded"].ne(exclusions.PRACTICE)
    ratings.loc[outside, "excluded"] = exclusions.OTHER_PICTURES
    dataset = Dataset(
        study=study,
        settings=settings,
        kind=kind,
        task=task,
        class_source=class_source,
        sessions=_session_table(study, sittings, found),
        trials=trials,
        ratings=ratings,
        pictures=pictures,
        fixations=fixation_table(
            {name: events.fixations for name, events in found.items()}, trials, pictures, settings
        ),
        saccades=saccade_table({name: events.saccades for name, events in found.items()}, trials, pictures, settings),
        pupil=pd.concat([events.pupil for events in found.values()], ignore_index=True).sort_index(axis=1),
        groups=observer_groups(study, settings, sessions),
        fingerprint=_fingerprint(used, settings, trials, pictures),
    )
    if settings.window_ms and dataset.fixations.empty and dataset.analysed["fixation_count"].any():
        raise FovealError(
            "No fixation begins from {:g} to {:g} ms after onset. Choose another time window.".format(
                *settings.window_ms
            )
        )
    dataset.notes = dataset_notes(dataset)
    return dataset


def load_pictures(study: Study, settings: AnalysisSettings | None = None) -> pd.DataFrame:
    """`Dataset.pictures` without detecting any gaze. It needs no sessions.

    `attrs` holds `class_source`, and the `kind` of the sessions that gave any ratings.
    """
    settings = settings or load_settings(study)
    kind, sittings = open_sittings(study, settings, no_progress)
    sessions = [sitting.session for sitting in sittings if sitting.session and not sitting.left_out]
    pictures, class_source = picture_table(study, settings, *_trials_and_ratings(study, settings, sessions))
    pictures.attrs.update(class_source=class_source, kind=kind)
    return pictures


def _detect(study: Study, sittings: list[Sitting], detector: str, progress: Progress) -> dict[str, cache.Detected]:
    from analysis.events.detect import DETECTORS

    if detector not in DETECTORS:
        raise FovealError(f"There is no detector called {detector!r}. Choose one of: {', '.join(DETECTORS)}.")

    def detect(sitting: Sitting) -> cache.Detected | None:
        try:
            return cache.detected(study, sitting.session, sitting.sha256, detector) if sitting.session else None
        except FovealError as error:
            sitting.left_out = without_folder(error, study)
            return None

    wanted = [sitting for sitting in sittings if not sitting.left_out]
    found = zip(wanted, in_threads(detect, wanted, "Finding fixations", progress), strict=True)
    return {sitting.name: detected for sitting, detected in found if detected is not None}


def _nothing_to_analyse(study: Study, settings: AnalysisSettings, sittings: list[Sitting]) -> str:
    if not sittings:
        return f"{study.folder} has no sessions yet. Record, simulate or import some first."
    reasons = "; ".join(f"{sitting.name}: {sitting.left_out.rstrip('.')}" for sitting in sittings[:3])
    way_out = "Choose another kind of session." if settings.kind else "Record, simulate or import one."
    return f"{study.folder} has no session that can be analysed ({reasons}). {way_out}"


def _trials_and_ratings(
    study: Study, settings: AnalysisSettings, sessions: list[Session]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if sessions:
        trials = pd.concat([trial_rows(study, session) for session in sessions], ignore_index=True)
    else:
        trials = pd.DataFrame(blank_rows("trials")).astype({"picture": object, "sha256": object})
        trials = trials.assign(participant="", session="", has_gaze=False, px_per_degree=np.nan)
    trials["practice"] |= trials["picture"].isin([item.name for item in study.manifest.pictures if item.practice])
    listed = {picture.name: picture.sha256 for picture in study.manifest.pictures}
    trials["other_version"] = exclusions.other_version(trials, listed)

    pages = [session.table("ratings") for session in sessions]
    ratings = pd.DataFrame(np.concatenate([blank_rows("ratings"), *pages]))
    names = np.array([session.path.name for session in sessions], object)
    ratings["session"] = pd.Series(names.repeat([len(rows) for rows in pages]), dtype=trials["session"].dtype)
    ratings = trials[_OF_TRIAL].merge(ratings, on=["session", "trial"])
    ratings["excluded"] = exclusions.rating_reasons(ratings, settings)
    return trials, ratings


def _session_table(study: Study, sittings: list[Sitting], found: dict[str, cache.Detected]) -> pd.DataFrame:
    planned, rows = _flat(study.manifest.protocol.model_dump(mode="json")), []
    for sitting in sittings:
        row = session_row(sitting) | {"protocol_differences": ""}
        if events := found.get(sitting.name):
            then = _flat(events.protocol or {})
            changes = [
                f"{key} was {json.dumps(then[key])}" for key, now in planned.items() if then.get(key, now) != now
            ]
            row |= events.quality | {"protocol_differences": ", ".join(changes)}
        rows.append(row)
    return pd.DataFrame(rows).sort_values("session", ignore_index=True)


def _flat(protocol: dict) -> dict:
    calibration = {f"calibration.{key}": value for key, value in protocol.get("calibration", {}).items()}
    return {key: value for key, value in protocol.items() if key != "calibration"} | calibration


def _fingerprint(used: list[Sitting], settings: AnalysisSettings, trials: pd.DataFrame, pictures: pd.DataFrame) -> str:
    digest = hashlib.sha256(" ".join([cache.code_hash(), *(sitting.sha256 for sitting in used)]).encode())
    digest.update(settings.model_dump_json(exclude={"areas", "groups", "group_by", "exclusions"}).encode())
    digest.update(trials["excluded"].eq("").to_numpy(bool).tobytes())
    digest.update(pd.util.hash_pandas_object(pictures.drop(columns="file")).to_numpy().tobytes())
    return digest.hexdigest()[:32]
