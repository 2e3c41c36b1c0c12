"""Data quality for each participant, and what was excluded and why."""

import pandas as pd

from analysis.dataset import exclusions
from analysis.dataset.dataset import Dataset
from analysis.report.content import Chart, ReportTable, Section, Series
from analysis.report.wording import number, percent
from analysis.results.quality import candidate_trials, excluded_shares
from analysis.results.results import Results
from tracker.study.manifest import VALENCE_CLASSES
from tracker.wording import counted

_COUNTED = {"gaze": "Trials", "ratings": "Ratings", "keys": "Key presses"}
# Each column's heading, its factor and its decimals.
_SHOWN = {
    "sittings": ("Sittings", 1, 0),
    "trials_shown": ("Trials", 1, 0),
    "trials_analysed": ("Analysed", 1, 0),
    "ratings_analysed": ("Ratings", 1, 0),
    "rate_hz": ("Rate (Hz)", 1, 0),
    "calibration_error_deg": ("Accuracy (°)", 1, 2),
    "closing_error_deg": ("At the end (°)", 1, 2),
    "rms_deg": ("RMS (°)", 1, 2),
    "sd_deg": ("SD (°)", 1, 2),
    "bcea_deg2": ("BCEA (deg²)", 1, 2),
    "loss": ("Loss (%)", 100, 1),
}


def quality_section(results: Results) -> Section:
    dataset = results.dataset
    quality = results.quality
    section = Section("Data quality")
    if quality["loss"].isna().all():
        section.items.append("There are no gaze samples, so sampling rate, accuracy, precision and loss are unknown.")
    elif quality["calibration_error_deg"].isna().all():
        section.items.append("These sessions hold no validation, so their accuracy is unknown.")
    rows = pd.DataFrame({"Participant": quality.index}, quality.index)
    for column, (heading, factor, decimals) in _SHOWN.items():
        # A column that says nothing only takes room.
        if quality[column].fillna(0).ne(column == "sittings").any() or (
            quality[column].notna().any() and column == "loss"
        ):
            values = (factor * quality[column]).round(decimals)
            rows[heading] = values if decimals else values.astype("Int64")
    if quality["overridden"].any():
        rows["Note"] = quality["overridden"].map({True: "failed validation overridden", False: ""})
    both = quality.dropna(subset=["calibration_error_deg", "loss"])
    if len(both) > 1:
        points = Series(
            "points", "participants", both["calibration_error_deg"].to_numpy(), 100 * both["loss"].to_numpy()
        )
        labels = ("Validation error (degrees)", "Loss (%)")
        caption = "A point for each participant."
        section.items.append(Chart("Accuracy and loss", *labels, [points], caption=caption))
    losses = candidate_trials(dataset)["loss"].dropna()
    if len(losses) > 1:
        bins = (losses * 20).clip(upper=19).astype(int).value_counts().reindex(range(20), fill_value=0)
        bars = Series("bars", "trials", 5.0 * bins.index.to_numpy() + 2.5, bins.to_numpy())
        caption = f"Trials over {100 * dataset.settings.max_loss:g}% are excluded."
        section.items.append(Chart("Loss in each trial", "Loss (%)", "Trials", [bars], caption=caption))
    caption = (
        "Accuracy is the mean error at the validation in force. RMS (sample to sample), SD and BCEA are medians "
        "within fixations. Loss counts invalid samples and those that never came; looking away is not loss. "
        "Excluded trials are included here."
    )
    known = quality["loss"].notna().any()
    section.items.append(ReportTable("Each participant", rows.reset_index(drop=True), caption if known else ""))
    return section


def exclusions_summary(dataset: Dataset) -> str:
    trials = candidate_trials(dataset)
    meant = len(trials)
    kept = len(dataset.analysed)
    if not meant:
        return "No trial has gaze to analyse."
    if kept == meant:
        return f"All {counted(meant, 'trial')} passed the exclusion rules."
    gone = trials["participant"].nunique() - dataset.analysed["participant"].nunique()
    whole = f", among them all those of {counted(gone, 'participant')}" if gone and kept else ""
    return f"Of {counted(meant, 'trial')}, {meant - kept:,} ({percent(1 - kept / meant)}) had to be excluded{whole}."


def exclusions_section(results: Results) -> Section:
    dataset = results.dataset
    section = Section("Exclusions", [exclusions_summary(dataset)])
    for data, rows in results.exclusions.groupby("data"):
        table = rows.pivot_table("count", "reason", "valence_class", "sum", fill_value=0)
        table = table[[name for name in VALENCE_CLASSES if name in table]].assign(All=table.sum(axis=1))
        order = sorted(table.index, key=lambda reason: (reason == "analysed", reason not in exclusions.BY_DESIGN))
        caption = "Each is counted under the first reason that applies."
        title = f"{_COUNTED[str(data)]} by reason and valence class"
        shown = table.loc[order].rename_axis(index="Reason", columns=None).reset_index()
        section.items.append(ReportTable(title, shown, caption))
    shares = excluded_shares(dataset)
    if shares.any() and len(shares) > 1:
        # Unlike rates would bias a comparison of the classes.
        rates = ", ".join(f"{number(100 * share, 1)}% of {name}" for name, share in shares.items())
        section.items[0] = f"{section.items[0]} That is {rates} trials."
    left_out = dataset.sessions.loc[dataset.sessions["left_out"] != "", ["session", "left_out"]]
    if len(left_out):
        section.items.append(ReportTable("Sessions left out", left_out.set_axis(["File", "Reason"], axis=1)))
    return section
