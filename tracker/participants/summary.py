"""How a session went, in a few lines for the experimenter."""

from collections.abc import Sequence

import numpy as np

from tracker.calibration.judging import describe, eyes_in_use
from tracker.session.reader import Session
from tracker.session.stamps import expected_rows, fill_time, sampling_rate_hz
from tracker.wording import counted

HIGH_LOSS = 0.25
_ENDINGS = {
    "finished": "finished",
    "stopped": "stopped early",
    "signal": "stopped early",
    "replay-ended": "ended with the replayed file",
}


def trial_loss(session: Session) -> np.ndarray:
    """The share of each trial in which no eye was measured. Rows that never came count as lost."""
    gaze = session.gaze()
    trials = session.trials
    measured = np.logical_or.reduce([gaze[f"{eye}_gaze_valid"] for eye in eyes_in_use(session.info.eyes)])
    time_ms = gaze["time_us"] / 1000
    period_ms = 1000 / sampling_rate_hz(gaze["time_us"])
    if np.isnan(period_ms):
        return np.ones(len(trials))
    spans_ms = trials["onset_us"] / 1000, trials["offset_us"] / 1000
    first, end = np.searchsorted(time_ms[measured], spans_ms)
    return 1 - (end - first) / np.maximum(1, expected_rows(fill_time(time_ms, period_ms)[0], period_ms, *spans_ms))


def whole_trial_loss(session: Session) -> np.ndarray:
    """That of the trials that count. Empty where no gaze was to be recorded."""
    counting = session.trials["completed"] & ~session.trials["practice"]
    tracked = session.sample_count or session.info.source not in ("none", "imported", "online")
    return trial_loss(session)[counting] if tracked and counting.any() else np.empty(0)


def _trial_responses(session: Session) -> np.ndarray:
    responses = session.table("responses")
    return responses[np.isin(responses["trial"], session.trials["trial"][~session.trials["practice"]])]


def quality_summary(session: Session, earlier: Sequence[Session] = ()) -> str:
    """Counts cover the earlier sittings of the visit too. The checks of the calibration are this sitting's."""
    info = session.info
    sittings = [*earlier, session]
    trials = np.concatenate([each.trials[~each.trials["practice"]] for each in sittings])
    whole = trials["completed"]
    skipped = trials["skipped"]
    kind = "" if info.kind == "real" else f" ({info.kind})"
    over = f", over {len(sittings)} sittings" if earlier else ""
    lines = [
        f"{info.participant}{kind}: {_ENDINGS.get(info.end_reason, 'interrupted')}{over}.",
        f"Trials: {whole.sum()} whole, {skipped.sum()} skipped, {(~whole & ~skipped).sum()} cut short, "
        f"of {info.planned_trials} planned.",
    ]
    if len(responses := np.concatenate([_trial_responses(each) for each in sittings])):
        answered = responses[responses["answer"] != b""]
        judged = responses["correct"][np.isfinite(responses["correct"])]
        right = f", {judged.mean():.0%} right" if len(judged) else ""
        lines.append(f"Responses: {len(answered)} in the trials{right}.")
    loss = np.concatenate([whole_trial_loss(each) for each in sittings])
    if len(loss):
        lines.append(
            f"Gaze: {sum(each.sample_count for each in sittings):,} samples. {loss.mean():.1%} lost during pictures; "
            f"{counted((loss > HIGH_LOSS).sum(), 'trial')} lost over {HIGH_LOSS:.0%}."
        )
    validations = session.table("validations")
    for stored, label in (b"validation", "Validation"), (b"drift", "Drift check"), (b"closing", "Closing validation"):
        if len(rows := validations[validations["kind"] == stored]):
            lines.append(f"{label} {describe(rows[-1], info.eyes)}.")
    if whole.any():
        errors_ms = np.abs(trials["offset_us"] - trials["onset_us"] - trials["planned_duration_us"])[whole] / 1000
        lines.append(
            f"Timing: durations within {errors_ms.max():.1f} ms of plan, "
            f"{counted(trials['late_frames'].sum(), 'late frame')}, "
            f"{'snapped to vertical sync' if trials['vsync'].all() else 'by deadline, without vertical sync'}."
        )
    for flag, what in ("lost_focus", "lost the keyboard"), ("hidden", "was hidden"):
        if trials[flag].any():
            lines.append(f"The window {what} in {counted(trials[flag].sum(), 'trial')}.")
    notices = session.table("notices")
    for cause in notices["detail"][notices["kind"] == b"private_not_saved"][-1:]:
        lines.append(f"Private answers could not all be saved: {cause.decode(errors='replace')}.")
    return "\n".join(lines)
