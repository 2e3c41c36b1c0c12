"""The quality of every session and trial, and everybody's fixations on a picture.

It is loaded without the hand exclusions, which are laid over it afterwards, so excluding a trial shows at once.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.dataset import exclusions as rules
from analysis.dataset.dataset import Dataset, load_dataset
from analysis.dataset.long_tables import UNNAMED_TASK
from analysis.dataset.settings import AnalysisSettings, Exclusion
from analysis.dataset.sittings import KINDS, open_sittings
from app.workspace.review.recording import Recording
from app.workspace.widgets.table_model import natural_key
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.study.folder import Study

# A trial that passes, but beyond this share of a limit, is fair and not good.
FAIR_SHARE_OF_LIMIT = 0.5
# The shares of a session's trials that must pass for it to be good, and fair.
GOOD_SHARE = 0.9
FAIR_SHARE = 0.75
# Each badge has a shape as well as a colour.
BADGES = {"Good": ("●", "good"), "Fair": ("▲", "warning"), "Poor": ("■", "bad"), "Excluded": ("×", "muted")}
_ORDER = pd.CategoricalDtype(["Excluded", "Poor", "Fair", "Good", "–"], ordered=True)  # Sorting puts the worst first.
_QUALITY = ["loss", "calibration_error_deg", "excluded"]
_PERSON = ["participant", "kind"]
_KEYS = ["participant", "session", "trial", "display", "task"]


def badge_text(word: str) -> str:
    return f"{BADGES[word][0]} {word}" if word in BADGES else word


def viewing_settings(settings: AnalysisSettings) -> AnalysisSettings:
    """The settings that the overview rests on. It shows every picture and the whole of each trial."""
    kept = (
        "detector",
        "sigma_deg",
        "sigma_px",
        "weight",
        "max_loss",
        "max_calibration_error_deg",
        "keep_second_viewings",
        "pupil_baseline_ms",
        "pupil_response_ms",
    )
    return AnalysisSettings(group_by=None, **{name: getattr(settings, name) for name in kept})


@dataclass
class Overview:
    sessions: pd.DataFrame  # In the order of recording: session, participant, kind, left_out, visit, sitting.
    trials: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=[*_KEYS, *_QUALITY]))
    datasets: dict[tuple[str, str], Dataset] = field(default_factory=dict)  # By kind and task, which are never pooled.

    @classmethod
    def of_names(cls, names: list[str]) -> "Overview":
        """What is known before any file has been opened."""
        stems = [name.removesuffix(".h5") for name in names]
        unknown = {"kind": "", "left_out": "", "visit": 1, "sitting": 1}
        return cls(pd.DataFrame({"session": names, "participant": stems, **unknown}))

    def participant_of(self, recording: Recording) -> str:
        own = self.sittings_with(recording.name)
        return own["participant"].iloc[0] if own["kind"].any() else recording.session.info.participant

    def sittings_with(self, session: str) -> pd.DataFrame:
        """All the sessions of this one's participant."""
        rows = self.sessions
        own = rows["session"].to_numpy() == session
        if not own.any() or not rows["kind"].to_numpy()[own][0]:
            return rows[own]
        return rows[np.all([rows[name].to_numpy() == rows[name].to_numpy()[own][0] for name in _PERSON], axis=0)]

    def session_showing(self, session: str, picture: str, task: str) -> str:
        """Among this participant's sessions, the first that has the picture in this task."""
        own = self.sittings_with(session)["session"]
        if len(own) < 2:
            return session
        rows = self.trials[self.trials["session"].isin(own)]
        rows = rows[rules.matches(rows, Exclusion(reason="shown", picture=picture))]
        return next(iter([*rows.loc[rows["task"] == task, "session"], *rows["session"]]), session)

    def trial_of(self, picture: str, settings: AnalysisSettings, session: str) -> tuple[str, int] | None:
        """A trial of this picture: of the kind and task that the analysis uses, and analysed, if there is one."""

        def rank(dataset: Dataset) -> tuple[int, bool]:
            usual = rules.gaze_task(dataset.trials, settings)
            return [settings.kind, *KINDS].index(dataset.kind), dataset.task != usual

        for dataset in sorted(self.datasets.values(), key=rank):
            shown = dataset.presentations
            rows = shown[shown["picture"].eq(picture) & shown["task"].eq(dataset.task)]
            if len(rows):
                left_out = rows["excluded"].ne("") | (hand_reasons(rows, settings.exclusions) != "")
                best = rows.loc[(2 * left_out + rows["session"].ne(session)).idxmin()]
                return best["session"], int(best["trial"])
        return None

    def of_picture(self, kind: str, task: str, picture: str, settings: AnalysisSettings) -> Dataset | None:
        """The analysed trials of one picture, with the hand exclusions and areas as they are now."""
        dataset = self.datasets.get((kind, task))
        if dataset is None:
            return None
        shown = dataset.presentations[dataset.presentations["picture"] == picture]
        shown = shown[shown["excluded"].eq("") & (hand_reasons(shown, settings.exclusions) == "")]
        fixations = dataset.fixations[dataset.fixations["presentation_row"].isin(shown.index)]
        trials = dataset.trials.loc[shown["trial_row"].unique()]
        return replace(dataset, settings=settings, trials=trials, presentations=shown, fixations=fixations)


def load_overview(study: Study, settings: AnalysisSettings, progress: Progress) -> Overview:
    settings = viewing_settings(settings)
    rows: list[tuple[str, str, str, str, int, int]] = []
    parts = []
    datasets = {}
    wanted: dict[tuple[str, str], None] = {}
    for sitting in open_sittings(study, settings, progress).files:
        if session := sitting.session:
            tasks = np.unique(session.trials["task"])
            wanted |= {(session.info.kind, task.decode(errors="replace") or UNNAMED_TASK): None for task in tasks}
            rows.append(
                (sitting.name, sitting.participant, session.info.kind, "", session.info.visit, session.info.sitting)
            )
        else:
            rows.append((sitting.name, sitting.name.removesuffix(".h5"), "", sitting.left_out, 1, 1))
    sessions = pd.DataFrame(rows, columns=["session", "participant", "kind", "left_out", "visit", "sitting"]).set_index(
        "session"
    )
    for kind, task in wanted:
        with suppress(FovealError):  # The session says why when it is opened.
            dataset = load_dataset(study, settings.model_copy(update={"kind": kind, "task": task}), progress)
            datasets[kind, task] = dataset
            parts.append(dataset.trials.loc[dataset.trials["task"] == task, [*_KEYS, *_QUALITY]])
            own = dataset.sessions[dataset.sessions["kind"] == kind]
            sessions.loc[own["session"], "left_out"] = own["left_out"].to_numpy()
    overview = Overview(sessions.reset_index(), datasets=datasets)
    if parts:
        overview.trials = pd.concat(parts, ignore_index=True).astype(
            {name: "category" for name in _KEYS if name != "trial"}
        )
    return overview


def hand_reasons(rows: pd.DataFrame, exclusions: list[Exclusion]) -> np.ndarray:
    reasons = np.full(len(rows), "", object)
    sessions = set(rows["session"].unique()) if exclusions else set()
    for item in reversed(exclusions):
        if item.session is None or item.session in sessions:
            reasons[rules.matches(rows, item).to_numpy()] = item.reason
    return reasons


def _judged(rows: pd.DataFrame, settings: AnalysisSettings) -> dict[str, Any]:
    """Columns with a badge, its tone, the reason for it and the figures behind it."""
    by_hand = hand_reasons(rows, settings.exclusions)
    reason = rows["excluded"].to_numpy(object, na_value="")
    loss, error = (rows[name].to_numpy(float) for name in ("loss", "calibration_error_deg"))
    poor = ~pd.Index(reason, dtype=object).isin(["", *rules.BY_DESIGN]) | (loss > settings.max_loss)
    max_error = settings.max_calibration_error_deg or np.inf
    fair = (loss > FAIR_SHARE_OF_LIMIT * settings.max_loss) | (error > FAIR_SHARE_OF_LIMIT * max_error)
    badges = _badges([by_hand != "", poor, fair, np.isfinite(loss)])
    return badges | {"note": np.where(by_hand != "", by_hand, reason), "loss": loss, "error": error}


def _badges(conditions: list[Any]) -> dict[str, Any]:
    """The first that holds of Excluded, Poor, Fair and Good, with its tone."""
    place = np.select(conditions, range(len(conditions)), len(conditions))
    tones = np.array([BADGES[word][1] if word in BADGES else "" for word in _ORDER.categories], object)
    return {"badge": pd.Categorical.from_codes(place, dtype=_ORDER), "tone": tones[place]}


def trial_list(recording: Recording, overview: Overview, settings: AnalysisSettings) -> pd.DataFrame:
    """Of all the participant's sessions. Built from arrays, as it stands between a click on them and their trial."""
    known = overview.trials
    own = np.flatnonzero(known["session"] == recording.name)
    columns = {name: recording.trials[name].to_numpy() for name in ("trial", "display", "task")}
    at = pd.Index(known["trial"].to_numpy()[own]).get_indexer(columns["trial"])
    columns |= {name: np.append(known[name].iloc[own].to_numpy(), np.nan)[at] for name in _QUALITY}
    rows = pd.DataFrame(columns | {"participant": overview.participant_of(recording), "session": recording.name})
    if len(sittings := overview.sittings_with(recording.name)) > 1:
        parts = [
            rows if name == recording.name else known[known["session"] == name].sort_values("trial")
            for name in sittings["session"]
        ]
        rows = pd.concat([part for part in parts if len(part)] or [rows], ignore_index=True)
        rows = rows.astype({"session": object}).join(sittings.set_index("session")[["visit", "sitting"]], on="session")
    pictures = [names.replace("|", ", ") for names in rows["display"].tolist()]
    return rows.assign(picture=pictures, **_judged(rows, settings))


def participant_list(overview: Overview, settings: AnalysisSettings) -> pd.DataFrame:
    """A row a person, with their first session. A file that cannot be read has a row of its own."""
    sessions = overview.sessions
    owners = [sessions["participant"], sessions["kind"], sessions["session"].where(sessions["kind"] == "", "")]
    people = sessions.groupby(owners, sort=False).ngroup()
    rows = sessions.groupby(people).first()
    rows["left_out"] = rows["left_out"].where(sessions["left_out"].ne("").groupby(people).all(), "")
    trials = overview.trials[overview.trials["excluded"] != rules.PRACTICE]
    trials = trials.assign(**_judged(trials, settings))
    flags = trials.assign(**{word: trials["badge"].eq(word) for word in BADGES}, count=1)
    each = flags.groupby(people.set_axis(sessions["session"]).reindex(trials["session"].astype(object)).to_numpy())
    rows = rows.join(each[[*BADGES, "count"]].sum().join(each[["loss", "error"]].mean()).astype(float))
    judged = rows["Good"] + rows["Fair"] + rows["Poor"]
    passed = (judged - rows["Poor"]) / judged.where(judged > 0)
    reasons = pd.Series(hand_reasons(sessions, whole_exclusions(settings)), sessions.index).groupby(people).min()
    rows["note"] = reasons.where(reasons != "", rows["left_out"])
    fair = (passed < GOOD_SHARE) | (rows["Fair"] > rows["Good"])
    rows = rows.assign(**_badges([rows["note"] != "", passed < FAIR_SHARE, fair, passed.notna()]))
    rows["kept"] = (rows["count"] - rows["Poor"] - rows["Excluded"]) / rows["count"]
    return rows.sort_values("participant", key=natural_key)


def whole_exclusions(settings: AnalysisSettings) -> list[Exclusion]:
    """Those of a participant or a session."""
    return [item for item in settings.exclusions if item.trial is None and item.picture is None]
