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
from analysis.dataset.settings import AnalysisSettings, Exclusion
from analysis.dataset.sittings import KINDS, open_sittings
from app.workspace.review.trial import Recording
from app.workspace.widgets.table_model import natural_key
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.study.folder import Study

# A trial that passes, but beyond this share of a limit, is fair and not good.
FAIR_SHARE_OF_LIMIT = 0.5
# The shares of a session's trials that must pass for it to be good, and fair.
GOOD_SHARE, FAIR_SHARE = 0.9, 0.75
# Each badge has a shape as well as a colour.
BADGES = {"Good": ("●", "good"), "Fair": ("▲", "warning"), "Poor": ("■", "bad"), "Excluded": ("×", "muted")}
_ORDER = pd.CategoricalDtype(["Excluded", "Poor", "Fair", "Good", "–"], ordered=True)  # Sorting puts the worst first.
_QUALITY = ["loss", "calibration_error_deg", "excluded"]
_KEYS = ["participant", "session", "trial", "picture"]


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
    )
    return AnalysisSettings(group_by=None, **{name: getattr(settings, name) for name in kept})


@dataclass
class Overview:
    sessions: pd.DataFrame  # session, participant, kind, left_out
    trials: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=[*_KEYS, *_QUALITY]))
    datasets: dict[tuple[str, str], Dataset] = field(default_factory=dict)  # By kind and task, which are never pooled.

    @classmethod
    def of_names(cls, names: list[str]) -> "Overview":
        """What is known before any file has been opened."""
        stems = [name.removesuffix(".h5") for name in names]
        return cls(pd.DataFrame({"session": names, "participant": stems, "kind": "", "left_out": ""}))

    def trial_of(self, picture: str, settings: AnalysisSettings, session: str) -> tuple[str, int] | None:
        """A trial of this picture: of the kind and task that the analysis uses, and analysed, if there is one."""
        kinds, tasks = [settings.kind, *KINDS], [settings.task, "free-viewing", "sam"]
        for dataset in filter(None, (self.datasets.get((k or "", t or "")) for k in kinds for t in tasks)):
            rows = dataset.trials[dataset.trials["picture"].eq(picture) & dataset.trials["task"].eq(dataset.task)]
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
        trials = dataset.trials[dataset.trials["picture"].isin([picture])]
        trials = trials[trials["excluded"].eq("") & (hand_reasons(trials, settings.exclusions) == "")]
        fixations = dataset.fixations[dataset.fixations["picture"] == picture]
        fixations = fixations[fixations["trial_row"].isin(trials.index)]
        return replace(dataset, settings=settings, trials=trials, fixations=fixations)


def load_overview(study: Study, settings: AnalysisSettings, progress: Progress) -> Overview:
    settings = viewing_settings(settings)
    rows: list[tuple[str, str, str, str]] = []
    parts, datasets = [], {}
    wanted: dict[tuple[str, str], None] = {}
    for sitting in open_sittings(study, settings, progress)[1]:
        if session := sitting.session:
            tasks = np.unique(session.trials["task"])
            wanted |= {(session.info.kind, task.decode(errors="replace") or "free-viewing"): None for task in tasks}
            rows.append((sitting.name, session.info.participant, session.info.kind, ""))
        else:
            rows.append((sitting.name, sitting.name.removesuffix(".h5"), "", sitting.left_out))
    sessions = pd.DataFrame(rows, columns=["session", "participant", "kind", "left_out"]).set_index("session")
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
    present = {name: set(rows[name].unique()) for name in ("participant", "session", "picture") if exclusions}
    for item in reversed(exclusions):
        if all(value in present[name] for name, value in item.target.items() if name in present):
            reasons[rules.matches(rows, item).to_numpy()] = item.reason
    return reasons


def _judged(rows: pd.DataFrame, settings: AnalysisSettings) -> dict[str, Any]:
    """Columns with a badge, its tone, the reason for it and the figures behind it."""
    by_hand, reason = hand_reasons(rows, settings.exclusions), rows["excluded"].to_numpy(object, na_value="")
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
    """Built from arrays, as it stands between a click on a participant and their trial."""
    known, own = overview.trials, np.flatnonzero(overview.trials["session"] == recording.name)
    columns = {name: recording.trials[name].to_numpy() for name in ("trial", "picture", "task")}
    at = pd.Index(known["trial"].to_numpy()[own]).get_indexer(columns["trial"])
    columns |= {name: np.append(known[name].iloc[own].to_numpy(), np.nan)[at] for name in _QUALITY}
    names = {"participant": recording.session.info.participant, "session": recording.name}
    return pd.DataFrame(columns | names | _judged(pd.DataFrame(columns | names), settings))


def session_list(overview: Overview, settings: AnalysisSettings) -> pd.DataFrame:
    trials = overview.trials[overview.trials["excluded"] != rules.PRACTICE]
    trials = trials.assign(**_judged(trials, settings))
    flags = trials.assign(**{word: trials["badge"].eq(word) for word in BADGES}, count=1)
    each = flags.groupby("session", observed=True)
    sums = each[[*BADGES, "count"]].sum().join(each[["loss", "error"]].mean())
    rows = overview.sessions.join(sums.astype(float), on="session")
    judged = rows["Good"] + rows["Fair"] + rows["Poor"]
    passed = (judged - rows["Poor"]) / judged.where(judged > 0)
    whole = {
        (item.participant, item.session): item.reason
        for item in settings.exclusions
        if item.trial is None and item.picture is None
    }
    reasons = [
        whole.get((who, None)) or whole.get((None, name)) or whole.get((who, name), "")
        for who, name in zip(rows["participant"], rows["session"], strict=True)
    ]
    rows["note"] = np.where(np.array(reasons, object) != "", reasons, rows["left_out"])
    fair = (passed < GOOD_SHARE) | (rows["Fair"] > rows["Good"])
    rows = rows.assign(**_badges([rows["note"] != "", passed < FAIR_SHARE, fair, passed.notna()]))
    rows["kept"] = (rows["count"] - rows["Poor"] - rows["Excluded"]) / rows["count"]
    rows["label"] = rows["participant"].where(~rows["participant"].duplicated(keep=False), rows["session"])
    return rows.sort_values("label", key=natural_key)
