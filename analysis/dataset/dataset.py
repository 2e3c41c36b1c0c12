"""A whole study as tables, with the exclusions applied: what every result and gaze feature is computed from."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.dataset import cache, exclusions
from analysis.dataset.dwell import presentation_measures
from analysis.dataset.event_tables import fixation_table, of_analysed_trials, pooled_events, saccade_table
from analysis.dataset.factors import Factor, Level, find_factors, joined
from analysis.dataset.long_tables import taken
from analysis.dataset.memo import Memo
from analysis.dataset.notes import dataset_notes, picture_file_states
from analysis.dataset.observers import assigned_groups, observer_groups, people_answers
from analysis.dataset.pupil_table import Pupil, pupil_table
from analysis.dataset.questions import Question
from analysis.dataset.settings import AnalysisSettings, load_settings
from analysis.dataset.shown import Shown, what_was_shown
from analysis.dataset.sittings import Sitting, open_sittings, session_row, without_folder
from analysis.events.pupil import PupilTraces
from tracker.errors import FovealError
from tracker.parallel import in_threads
from tracker.participants.identity import Register
from tracker.progress import Progress, no_progress
from tracker.session.info import Kind
from tracker.study.folder import Study

_NOT_IN_FINGERPRINT = {"areas", "groups", "group_by", "exclusions", "compare", "covariates"}


class NothingToAnalyse(FovealError):
    """The study has no usable session."""


@dataclass
class Dataset:
    """`trial_row` and `presentation_row` in any table are the index of `trials` and `presentations`, or -1."""

    study: Study
    settings: AnalysisSettings
    register: Register
    kind: Kind
    task: str  # The one task whose gaze is analysed.
    class_source: str
    sessions: pd.DataFrame  # Every file, with `left_out`.
    trials: pd.DataFrame  # Every trial of the analysed sessions, with `excluded` and a column for each condition.
    conditions: list[str]
    slides: pd.DataFrame  # Every slide shown. `slide_row` is its index.
    presentations: pd.DataFrame  # Every picture in every trial, with `excluded` and how it was looked at.
    elements: pd.DataFrame  # What else the trials showed: words, crosses, probes and masks.
    responses: pd.DataFrame  # Every answer and key that is not private, with `excluded`.
    questions: dict[str, Question]
    ratings: pd.DataFrame  # The answers to forms in trials, side by side.
    scales: dict[str, Question]  # The columns of `ratings` that hold numbers.
    ticks: list[str]  # Those that say whether an option was chosen.
    pictures: pd.DataFrame  # The chosen set, indexed by name.
    fixations: pd.DataFrame  # Of the analysed trials only, in the pixels of the nearest picture.
    saccades: pd.DataFrame
    pupil: pd.DataFrame  # Change from baseline, indexed like `trials`, with a column for each time in ms.
    pupil_unit: str  # `mm`, or `%` where a tracker has units of its own.
    assigned: pd.DataFrame  # Each participant's groups in the design, and what the lab's own table says openly.
    private_answers: dict[str, dict[str, str]]  # By participant and question. They must never reach results/.
    groups: dict[str, str]  # Likewise.
    fingerprint: str  # Changes whenever the analysed data, their labels or the settings behind them do.
    notes: list[str] = field(default_factory=list)
    memo: Memo = field(default_factory=Memo)

    @property
    def pupil_column(self) -> str:
        """The column of `trials` that holds the pupil's response in `pupil_unit`."""
        return "pupil_change_mm" if self.pupil_unit == "mm" else "pupil_change_percent"

    @property
    def factors(self) -> dict[str, Level]:
        """What results can be compared by. Private answers are not among them."""
        return {name: factor.level for name, factor in self._factors.items()}

    def with_factors(self, rows: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
        """Any of these tables, or one made from their rows, with factors as columns."""
        return joined(rows, self._factors, columns)

    @cached_property
    def _factors(self) -> dict[str, Factor]:
        return find_factors(
            self.trials,
            self.conditions,
            self.presentations,
            self.pictures,
            self.responses,
            self.questions,
            self.assigned,
        )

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
        return self._geometries.get(picture)

    @cached_property
    def _geometries(self) -> dict[str, tuple[tuple[int, int], float]]:
        known = self.pictures[["width_px", "height_px", "sigma_px"]].dropna()
        return {name: ((int(width), int(height)), float(sigma)) for name, width, height, sigma in known.itertuples()}


class _Gaze(NamedTuple):
    trials: pd.DataFrame
    fixations: pd.DataFrame
    saccades: pd.DataFrame
    pupil: Pupil


def load_dataset(study: Study, settings: AnalysisSettings | None = None, progress: Progress = no_progress) -> Dataset:
    """Detection is cached for each session, so loading again with other settings is quick."""
    settings = settings or load_settings(study)
    kind, sittings, register = open_sittings(study, settings, progress)
    cache.prune(study, [sitting.sha256 for sitting in sittings])
    found = _detect(study, sittings, settings.detector, progress)
    if kind is None or not found:
        raise NothingToAnalyse(_nothing_to_analyse(study, settings, sittings))
    used = [sitting for sitting in sittings if sitting.name in found]
    shown = what_was_shown(study, settings, used)
    settings = shown.settings
    trials, fixations, saccades, pupil = _gaze(shown, used, list(found.values()))
    pictures = shown.pictures.rename(columns={"file": "tag_file"})
    pictures["file"] = picture_file_states(study, shown.presentations)

    task = exclusions.gaze_task(trials, settings)
    trials["excluded"] = exclusions.trial_reasons(trials, shown.conditions, shown.in_set, task, settings)
    presentations = _measured_presentations(shown.presentations, trials, fixations)
    presentations["excluded"] = exclusions.presentation_reasons(presentations, trials, pictures.index)
    labels = {sitting.participant for sitting in used}
    people = [person for person in register.people if person.kind == kind and person.label in labels]
    private, private_notes = _private_answers(register, kind)
    dataset = Dataset(
        study=study,
        settings=settings,
        register=register,
        kind=kind,
        task=task,
        class_source=shown.class_source,
        sessions=_session_table(study, sittings, found),
        trials=trials,
        conditions=shown.conditions,
        slides=shown.slides,
        presentations=presentations,
        elements=shown.elements,
        responses=shown.responses,
        questions=shown.questions,
        ratings=shown.ratings.table,
        scales=shown.ratings.scales,
        ticks=shown.ratings.ticks,
        pictures=pictures,
        fixations=of_analysed_trials(fixations, trials, presentations),
        saccades=of_analysed_trials(saccades, trials, presentations),
        pupil=pupil.curves,
        pupil_unit=pupil.unit,
        assigned=assigned_groups(register, people),
        private_answers={who: answers for who, answers in private.items() if who in labels},
        groups=observer_groups(settings, people, private),
        fingerprint=_fingerprint(used, settings, trials, pictures),
    )
    _check_window(dataset)
    dataset.notes = [*dataset_notes(dataset), *private_notes]
    return dataset


def load_pictures(study: Study, settings: AnalysisSettings | None = None) -> pd.DataFrame:
    """`Dataset.pictures` without detecting any gaze. It needs no sessions.

    `attrs` holds `class_source`, and the `kind` of the sessions that gave any ratings.
    """
    settings = settings or load_settings(study)
    kind, sittings, _ = open_sittings(study, settings, no_progress)
    shown = what_was_shown(study, settings, [sitting for sitting in sittings if not sitting.left_out])
    shown.pictures.attrs.update(class_source=shown.class_source, kind=kind)
    return shown.pictures


def _gaze(shown: Shown, used: list[Sitting], found: list[cache.Detected]) -> _Gaze:
    """The trials with their quality and pupil, and the events of all of them."""
    trials = shown.trials
    quality = pooled_events([events.slides for events in found], shown.slides)
    at = pd.Index(quality["slide_row"]).get_indexer(trials["slide_row"])
    measured = quality.drop(columns=["slide", "slide_row", "trial_row"]).reindex(at).set_axis(trials.index)
    measured["blink_count"] = measured["blink_count"].where(trials["has_gaze"])
    in_mm = np.array([bool(each.session and each.session.info.pupil_unit == "mm") for each in used])
    traces = PupilTraces.joined([events.pupil for events in found])
    pupil = pupil_table(traces, at, trials, in_mm[trials["session_row"]], shown.settings)
    fixations = pooled_events([events.fixations for events in found], shown.slides)
    saccades = pooled_events([events.saccades for events in found], shown.slides)
    untimed = trials.index.isin(fixations.loc[fixations["start_ms"].isna(), "trial_row"])
    context = trials, shown.presentations, shown.pictures, shown.settings.window_ms
    trials = trials.join([measured, pupil.measures]).assign(untimed=untimed)
    return _Gaze(trials, fixation_table(fixations, *context), saccade_table(saccades, *context), pupil)


def _measured_presentations(presentations: pd.DataFrame, trials: pd.DataFrame, fixations: pd.DataFrame) -> pd.DataFrame:
    has_events = (trials["has_gaze"] | trials["has_fixation_table"]) & trials["excluded"].ne(exclusions.NO_TIMES)
    measures = presentation_measures(presentations, fixations, taken(has_events, presentations["trial_row"], False))
    return presentations.join(measures).assign(presentation_row=presentations.index)


def _check_window(dataset: Dataset) -> None:
    if dataset.analysed.empty and dataset.trials["excluded"].eq(exclusions.NO_TIMES).any():
        raise FovealError(
            f"{dataset.study.folder} holds imported fixation tables, which do not say when each fixation began, "
            "so no time window can be applied. Analyse the whole trial, or import tables with a start_ms column."
        )
    window_ms = dataset.settings.window_ms
    if window_ms and dataset.fixations.empty and dataset.analysed["fixation_count"].any():
        raise FovealError(
            "No fixation lies from {:g} to {:g} ms after onset. Choose another time window.".format(*window_ms)
        )


def _private_answers(register: Register, kind: Kind) -> tuple[dict[str, dict[str, str]], list[str]]:
    """With a note, where this login may not read them."""
    try:
        return people_answers(register, kind), []
    except (FovealError, OSError):
        return {}, ["The answers in private/ cannot be read, so nothing is compared by them."]


def _detect(study: Study, sittings: list[Sitting], detector: str, progress: Progress) -> dict[str, cache.Detected]:
    from analysis.events.detect import check_detector

    detector = check_detector(detector)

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


def _session_table(study: Study, sittings: list[Sitting], found: dict[str, cache.Detected]) -> pd.DataFrame:
    protocol = _flat(study.manifest.protocol.model_dump(mode="json"))
    design = cache.design_hash(study.manifest)
    rows = []
    for sitting in sittings:
        row = session_row(sitting) | {"protocol_differences": ""}
        if sitting.session and (events := found.get(sitting.name)):
            planned = cache.planned(sitting.session.path, sitting.sha256)
            then = _flat(planned.protocol)
            changes = [
                f"{key} was {json.dumps(then[key])}"
                for key in protocol
                if then.get(key, protocol[key]) != protocol[key]
            ]
            changes += ["the design was another"] if then and planned.design != design else []
            row |= events.quality | {"protocol_differences": ", ".join(changes)}
        rows.append(row)
    return pd.DataFrame(rows).sort_values("session", ignore_index=True)


def _flat(protocol: dict) -> dict:
    calibration = {f"calibration.{key}": value for key, value in protocol.get("calibration", {}).items()}
    return {key: value for key, value in protocol.items() if key != "calibration"} | calibration


def _fingerprint(used: list[Sitting], settings: AnalysisSettings, trials: pd.DataFrame, pictures: pd.DataFrame) -> str:
    digest = hashlib.sha256(" ".join([cache.code_hash(), *(each.sha256 + each.participant for each in used)]).encode())
    digest.update(settings.model_dump_json(exclude=_NOT_IN_FINGERPRINT).encode())
    digest.update(trials["excluded"].eq("").to_numpy(bool).tobytes())
    digest.update(pd.util.hash_pandas_object(pictures.drop(columns="file")).to_numpy().tobytes())
    return digest.hexdigest()[:32]
