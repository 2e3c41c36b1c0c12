"""What a session says about itself: its set-up, its quality over time, its answers and what went wrong."""

import pandas as pd

from analysis.report.content import Chart, ReportTable, Section, Series
from app.workspace.review.overview import Overview
from app.workspace.review.recording import Recording

_OVER_TRIALS = {
    "loss": ("Samples lost in each trial", "Loss (%)", 100),
    "rms_deg": ("Noise in each trial", "RMS sample-to-sample (°)", 1),
    "distance_mm": ("Distance from the tracker", "Distance (mm)", 1),
    "pupil_mm": ("Pupil size in each trial", "Mean diameter (mm)", 1),
}


def _facts(recording: Recording, participant: str) -> pd.DataFrame:
    session = recording.session
    info = session.info
    screen = session.info.screen
    ending = "still being recorded" if session.live else "complete" if info.complete else "incomplete"
    facts = {
        "Participant": participant,
        "Groups": ", ".join(f"{name}: {level}" for name, level in info.groups.items()),
        "File": str(session.path),
        "Kind": f"{info.kind} ({info.source})" if info.kind != info.source else info.kind,
        "Imported" if info.source == "imported" else "Started": info.started_utc.replace("T", " ").replace(
            "+00:00", " UTC"
        ),
        "State": ", ".join(
            dict.fromkeys(filter(None, [ending, info.end_reason, "rebuilt after a crash" * info.recovered]))
        ),
        "Visit": str(info.visit),
        "Language": info.language,
        "Sitting": str(info.sitting),
        "Samples": f"{session.sample_count:,}",
        "Eyes": info.eyes,
        "Device": " ".join(filter(None, [info.device.model, info.device.serial_number, info.device.firmware])),
        "Screen": screen
        and "{width_px}×{height_px} px, {width_mm:g}×{height_mm:g} mm, at {distance_mm:g} mm".format(**dict(screen)),
        "Software": ", ".join(f"{name} {version}" for name, version in info.software.items()),
    }
    return pd.DataFrame([(name, value) for name, value in facts.items() if value], columns=["item", "value"])


def session_sections(recording: Recording, overview: Overview) -> list[Section]:
    session = recording.session
    trials = recording.trials
    section = Section(
        f"Session {recording.name}", [ReportTable("Set-up", _facts(recording, overview.participant_of(recording)))]
    )
    measured = [dataset.trials for (kind, _), dataset in overview.datasets.items() if kind == session.info.kind]
    own = measured[0][measured[0]["session"] == recording.name] if measured else pd.DataFrame()
    for name, (title, label, factor) in _OVER_TRIALS.items():
        if name in own and own[name].notna().any():
            series = Series("line", "", own["trial"].to_numpy(), own[name].to_numpy() * factor)
            section.items.append(Chart(title, "Trial", label, [series]))
    responses = recording.responses
    if len(in_trials := responses[responses["trial"] >= 0]):
        answers = in_trials.assign(answer=in_trials["answer"].str.replace("|", ", "))
        answers = answers.groupby(["trial", "question"], sort=False)["answer"].agg(", ".join).unstack(sort=False)
        answers = answers.rename(columns=lambda name: f"{name} " if name in ("trial", "picture", "session") else name)
        rows = pd.DataFrame({"trial": trials["trial"], "picture": trials["display"].str.replace("|", ", ")})
        rows = rows.join(answers, on="trial", how="inner").assign(session=recording.name)
        section.items.append(ReportTable("Answers", rows, "A click opens the trial."))
    if len(apart := responses[responses["trial"] < 0]):
        section.items.append(ReportTable("Questionnaires", apart[["question", "answer"]]))
    first_us = trials["onset_us"].min() if len(trials) else 0
    if len(notices := session.frame("notices")):
        rows = notices.assign(time_s=(notices["time_us"] - first_us) / 1e6)[["time_s", "kind", "detail"]]
        section.items.append(ReportTable("Notices", rows, "Times count from the first picture."))
    if len(markers := session.frame("markers")):
        rows = markers.assign(time_s=(markers["time_us"] - first_us) / 1e6)[["time_s", "code", "label"]]
        section.items.append(ReportTable("Markers", rows, "Times count from the first picture."))
    if len(pauses := session.frame("pauses")):
        rows = pauses.assign(
            time_s=(pauses["start_us"] - first_us) / 1e6, lasted_s=(pauses["end_us"] - pauses["start_us"]) / 1e6
        )
        section.items.append(
            ReportTable("Pauses", rows[["time_s", "lasted_s", "reason"]], "Times count from the first picture.")
        )
    return [section]
