"""A methods text for a paper, filled in from what the sessions recorded and not from what was planned."""

import platform

import numpy as np
import pandas as pd
import scipy

from analysis.dataset.dataset import Dataset
from analysis.dataset.exclusions import BY_HAND
from analysis.dataset.picture_table import describe_set
from analysis.dataset.settings import AnalysisSettings
from analysis.events.detect import DETECTORS
from analysis.report.content import Section
from analysis.report.sections.quality import candidate_trials, exclusions_summary
from analysis.report.wording import listing, number, percent
from analysis.results.effects import compared_groups
from tracker import VERSION
from tracker.devices.drivers import DRIVERS, is_hardware
from tracker.wording import counted

_SOURCES = {
    **{driver.name: driver.in_methods for driver in DRIVERS.values()},
    "imported": "a tracker that the imported files do not name",
}


def versions() -> dict[str, str]:
    libraries = {"NumPy": np.__version__, "SciPy": scipy.__version__, "pandas": pd.__version__}
    return {"Foveal": VERSION, "Python": platform.python_version(), **libraries}


def methods_section(dataset: Dataset, quality: pd.DataFrame, with_pupil: bool) -> Section:
    sessions = dataset.sessions[dataset.sessions["left_out"] == ""]
    paragraphs = [
        [_participants(dataset, sessions), *_procedure(dataset), *_screens(sessions)],
        [*_tracking(dataset, sessions, quality), *_calibration(sessions, quality)],
        [*_analysis(dataset), _PUPIL if with_pupil else ""],
        [*_ratings(dataset), _software(sessions)],
    ]
    texts = [" ".join(filter(None, sentences)) for sentences in paragraphs]
    return Section("Methods", [text for text in texts if text])


def _span(values: pd.Series, decimals: int) -> str:
    low = number(values.min(), decimals)
    high = number(values.max(), decimals)
    return low if low == high else f"{low} to {high}"


def _participants(dataset: Dataset, sessions: pd.DataFrame) -> str:
    who = counted(
        sessions["participant"].nunique(), "participant" if dataset.kind == "real" else f"{dataset.kind} participant"
    )
    shown = dataset.trials.loc[dataset.trials["picture"].isin(dataset.pictures.index), "picture"].nunique()
    chosen = describe_set(dataset.settings)
    return (
        f"The data come from {who} in {counted(len(sessions), 'session')}, and {counted(shown, 'picture')}"
        f"{'' if chosen == describe_set(AnalysisSettings()) else f' (chosen by: {chosen})'}."
    )


def _procedure(dataset: Dataset) -> list[str]:
    trials = dataset.trials[dataset.trials["completed"] & ~dataset.trials["practice"]].dropna(subset="shown_ms")
    sentences = [
        f"In {task}, pictures stayed for {_span(rows['shown_ms'] / 1000, 1)} s."
        for task, rows in trials.groupby("task")
    ]
    seen = dataset.pictures[dataset.pictures.index.isin(dataset.trials["picture"])].dropna(subset="width_px")
    if len(seen):
        scales = seen["px_per_degree"].dropna()
        sentences.append(
            f"Pictures were {_span(seen['width_px'], 0)} pixels wide and {_span(seen['height_px'], 0)} high"
            + (f", at {_span(scales, 1)} pixels a degree." if len(scales) else ".")
        )
    return sentences


def _screens(sessions: pd.DataFrame) -> list[str]:
    columns = [f"screen_{name}" for name in ("width_px", "height_px", "width_mm", "height_mm", "distance_mm")]
    screens = sessions.reindex(columns=columns).dropna().astype(float).groupby(columns[:4])[columns[4]]
    described = [
        "{:.0f} × {:.0f} pixels ({:.0f} × {:.0f} mm)".format(*size) + f" at {_span(distances, 0)} mm"
        for size, distances in screens
    ]
    if len(described) > 1:
        return [f"The screens were {listing(described)}. Their data were combined in picture coordinates."]
    return [f"The screen was {screen}." for screen in described]


def _tracking(dataset: Dataset, sessions: pd.DataFrame, quality: pd.DataFrame) -> list[str]:
    trials = dataset.trials
    sentences = []
    if trials["has_fixation_table"].any():
        sentences.append("Fixations were imported as tables; saccades are the steps between consecutive fixations.")
    tracked = sessions[sessions["session"].isin(trials.loc[trials["has_gaze"], "session"])]
    if tracked.empty:
        return sentences or ["No gaze was recorded."]
    devices = [
        _SOURCES.get(source, source)
        if (not is_hardware(source) and source != "imported") or not device
        else f"a {device}{f' (firmware {firmware})' if firmware else ''}"
        for source, device, firmware in tracked[["source", "device", "firmware"]].drop_duplicates().to_numpy()
    ]
    sentences.append(
        f"Gaze came from {listing(dict.fromkeys(devices))}, at a measured {_span(tracked['rate_hz'], 0)} Hz."
    )
    if quality["loss"].notna().any():
        sentences.append(
            f"Mean data loss was {percent(quality['loss'].mean())} ({_span(100 * quality['loss'], 1)}% by participant)"
            f", and median RMS sample-to-sample precision was {number(quality['rms_deg'].dropna().median(), 2)}°."
        )
    distances = candidate_trials(dataset)["distance_mm"].dropna()
    if len(distances):
        sentences.append(f"The median measured eye distance was {distances.median():.0f} mm.")
    detector = dataset.settings.detector
    return [*sentences, f"Events were found with the “{detector}” detector ({DETECTORS[detector]})."]


def _calibration(sessions: pd.DataFrame, quality: pd.DataFrame) -> list[str]:
    sentences = []
    errors = quality["calibration_error_deg"].dropna()
    if len(points := sessions["calibration_targets"].dropna()):
        sentences.append(f"The tracker was calibrated on {_span(points, 0)} points.")
    if len(errors):
        sentences.append(
            f"Validation on {_span(sessions['validation_targets'], 0)} targets gave a mean error of "
            f"{number(errors.mean(), 2)}° ({_span(errors, 2)}° by participant)."
        )
    if overridden := int(quality["overridden"].sum()):
        sentences.append(f"The experimenter overrode a failed validation for {counted(overridden, 'participant')}.")
    return sentences


def _analysis(dataset: Dataset) -> list[str]:
    settings = dataset.settings
    trials = candidate_trials(dataset)
    if trials.empty:
        return []
    rules = ["were broken off", f"lost over {100 * settings.max_loss:g}% of their samples"]
    if settings.max_calibration_error_deg and trials["calibration_error_deg"].notna().any():
        rules.append(f"followed a validation error over {settings.max_calibration_error_deg:g}°")
    left_out = "Practice trials" if settings.keep_second_viewings else "Practice trials and second viewings"
    by_hand = int(trials["excluded"].str.startswith(BY_HAND).sum())
    sentences = [
        f"Gaze was analysed from {dataset.task} only." * (dataset.trials["task"].nunique() > 1),
        f"{left_out} were not analysed, nor were trials that {', '.join(rules[:-1])} or {rules[-1]}."
        * bool(trials["has_gaze"].any()),
        exclusions_summary(dataset),
        f"The analyst excluded {by_hand:,} of them by hand." * bool(by_hand),
        "Fixations off the picture, or known to have begun before it appeared, were in no map or mean."
        * (not dataset.fixations["mapped"].all()),
        "Only events that began from {:g} to {:g} ms after onset were analysed.".format(*settings.window_ms)
        if settings.window_ms
        else "",
    ]
    if any(map(dataset.geometry, dataset.mapped_rows)):
        blur = f"{settings.sigma_px:g} picture pixels" if settings.sigma_px else f"{settings.sigma_deg:g}°"
        sentences.append(
            f"Density maps summed fixations by {settings.weight} under a Gaussian of SD {blur}. Inter-observer "
            "visual congruency is the ROC area of each observer's fixations on the map of all the others, averaged "
            "over observers (Tavakoli, Laaksonen and Rahtu 2017)."
        )
    if dataset.pictures["valence_class"].notna().any():
        source = "the pictures' norms" if dataset.class_source == "norms" else "the study's own ratings"
        sentences.append(
            f"Pictures were classed by mean valence in {source}, on 1-9: unpleasant under 4, pleasant over 6 and "
            "otherwise neutral. Classes were compared by ANOVA with Tukey-Kramer tests, across pictures and across "
            "participants, with Holm's correction over measures."
        )
    if compared_groups(dataset):
        sentences.append("Groups of observers were compared by ANOVA with the participant as the unit.")
    return sentences


_PUPIL = (
    "Pupil size was cleaned after Kret and Sjak-Shie (2019), and the baseline before onset was subtracted. Tests of "
    "valence used a polynomial in the log of the screen's mean luminance as a covariate."
)


def _ratings(dataset: Dataset) -> list[str]:
    if dataset.ratings.empty:
        return []
    return [
        "Valence, arousal and dominance were rated from 1 to 9 on Foveal's own manikins, and liking from 1 to 7. "
        f"Ratings after under {dataset.settings.min_viewing_s:g} s of viewing were dropped, and a picture's mean "
        f"needed {counted(dataset.settings.min_raters, 'rater')} (Lu, Adams, Li, Newman and Wang 2017)."
    ]


def _software(sessions: pd.DataFrame) -> str:
    recorded = sorted(set(sessions.loc[sessions["source"] != "imported", "recorded_with"]) - {""})
    foveal, *others = (f"{name} {version}" for name, version in versions().items())
    made = f"Sessions were recorded with Foveal {listing(recorded)}. " * bool(recorded)
    return f"{made}The analysis used {foveal} ({', '.join(others)})."
