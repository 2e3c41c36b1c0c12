"""What `foveal check` says about a file."""

import math
from typing import Any

from analysis.readers.recording.message_trials import common_messages
from analysis.readers.recording.plausibility import doubts_about
from analysis.readers.recording.recording import Recording
from tracker.session.tables import blank_rows
from tracker.wording import counted

_SESSION_FACTS = (
    "source",
    "simulated",
    "pilot",
    "complete",
    "recovered",
    "live",
    "end_reason",
    "planned_trials",
)


def summarise(recordings: list[Recording]) -> dict[str, Any]:
    """Totals for the file, and under `recordings` the same facts for each. What is unknown is None."""
    each = [_facts(recording) for recording in recordings]
    facts = {"file": str(recordings[0].path), "format": recordings[0].format}
    if len(each) == 1:
        return facts | each[0] | {"participants": 1, "recordings": each}
    totals = {key: sum(one[key] for one in each) for key in ("samples", "duration_s", "trials", "fixations", "ratings")}
    longest = max(each, key=lambda one: one["samples"])
    measured = [one for one in each if one["loss"] is not None]
    lost = sum(one["loss"] * one["samples"] for one in measured)
    return {
        **facts,
        **totals,
        "duration_s": round(totals["duration_s"], 3),
        "rate_hz": longest["rate_hz"],
        "loss": round(lost / sum(one["samples"] for one in measured), 4) if measured else None,
        "participants": len({one["participant"] for one in each}),
        "pictures": len({name for recording in recordings for name in recording.trials["picture"].tolist()} - {b""}),
        "warnings": list(dict.fromkeys(note for one in each for note in one["warnings"])),
        "recordings": each,
    }


def _facts(recording: Recording) -> dict[str, Any]:
    trials = recording.trials[~recording.trials["practice"]]
    facts = {
        "participant": recording.participant,
        "recording": recording.label,
        "samples": recording.samples,
        "rate_hz": _rounded(recording.rate_hz, 2),
        "duration_s": _rounded(recording.duration_s, 3),
        "loss": _rounded(recording.loss, 4),
        "eyes": recording.eyes,
        "trials": len(trials),
        "practice_trials": len(recording.trials) - len(trials),
        "completed_trials": int(trials["completed"].sum()),
        "pictures": len(set(trials["picture"].tolist()) - {b""}),
        "fixations": len(recording.tables.get("fixations", ())),
        "ratings": _rated_trials(recording),
        "screen": recording.geometry or None,
        "pupil_unit": recording.info.get("pupil_unit", recording.pupil_unit),
        "messages": common_messages(recording.messages),
        "variables": recording.variables,
        "warnings": [*recording.notes, *(f"{doubt.problem} {doubt.advice}" for doubt in doubts_about(recording))],
    }
    if recording.info:
        from tracker.models import validated
        from tracker.session.info import SessionInfo

        stated = {key: value for key, value in recording.info.items() if key != "live"}
        facts["kind"] = validated(SessionInfo, {"participant": recording.participant} | stated, recording.path).kind
    return facts | {key: recording.info[key] for key in _SESSION_FACTS if key in recording.info}


def _rated_trials(recording: Recording) -> int:
    """The trials that have an answer."""
    if recording.showings:
        return sum(bool(showing.answers) for showing in recording.showings)
    responses = recording.tables.get("responses", blank_rows("responses"))
    return len(set(responses["trial"][responses["answer"] != b""].tolist()) - {-1})


def _rounded(value: float, digits: int) -> float | None:
    return round(value, digits) if math.isfinite(value) else None


def describe_gaze(facts: dict[str, Any]) -> str:
    parts = [counted(facts["fixations"], "fixation")] if facts["fixations"] else []
    if facts["ratings"] and not (facts["samples"] or parts):
        return "no gaze"
    if facts["rate_hz"] is not None:
        amount = f"{facts['samples']:,} samples at {facts['rate_hz']:.1f} Hz over {facts['duration_s']:,.1f} s"
        return ", ".join([*parts, amount, f"{facts['loss']:.1%} lost"])
    return ", ".join([*parts, counted(facts["samples"], "sample") if facts["samples"] else "no samples"])
