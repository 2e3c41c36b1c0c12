"""An open session, with its small tables in memory."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.dataset.long_tables import UNNAMED_TASK
from analysis.dataset.picture_identity import present_names
from tracker.session.questions import Question, asked_questions
from tracker.session.reader import Session
from tracker.session.tables import make_rows
from tracker.study.folder import Study

PIECE_US = 20_000_000


@dataclass
class Recording:
    """Pictures go by the names that the study gives them today."""

    session: Session
    trials: pd.DataFrame
    slides: np.ndarray
    elements: pd.DataFrame
    responses: pd.DataFrame
    conditions: pd.DataFrame
    questions: dict[str, Question]
    in_pieces: bool  # It has gaze but no trials, so it is shown piece by piece on the bare screen.

    @property
    def name(self) -> str:
        return self.session.path.name


def open_recording(study: Study, path: Path) -> Recording:
    session = Session(path)
    slides = session.table("slides")
    trials, elements, responses = (session.frame(name) for name in ("trials", "presentations", "responses"))
    in_pieces = bool(session.sample_count and not len(trials) and session.info.screen)
    if in_pieces:
        slides = _pieces(session)
        trials = pd.DataFrame({name: slides[name] for name in ("trial", "onset_us")})
        trials = trials.assign(baseline_onset_us=trials["onset_us"], task="", practice=False)
    pictures = elements[elements["kind"].eq("picture") & (elements["trial"] >= 0)]
    elements["picture"] = present_names(study, pictures["name"], pictures["sha256"]).reindex(
        elements.index, fill_value=""
    )
    names: dict[int, dict[str, None]] = {}
    for trial, name in zip(pictures["trial"].tolist(), elements.loc[pictures.index, "picture"].tolist(), strict=True):
        names.setdefault(trial, {})[name] = None
    trials["display"] = ["|".join(names.get(trial, ())) for trial in trials["trial"].tolist()]
    trials["task"] = trials["task"].replace("", UNNAMED_TASK)
    questions = asked_questions(session) if len(responses) else {}
    return Recording(session, trials, slides, elements, responses, session.frame("conditions"), questions, in_pieces)


def _pieces(session: Session) -> np.ndarray:
    times_us = session.gaze()["time_us"]
    onsets = times_us[0] + PIECE_US * np.unique((times_us - times_us[0]) // PIECE_US)
    numbers = np.arange(len(onsets))
    times = {"onset_us": onsets, "offset_us": np.minimum(onsets + PIECE_US, times_us[-1] + 1)}
    return make_rows("slides", {"slide": numbers, "trial": numbers, "main": True, "name": "gaze", **times})
