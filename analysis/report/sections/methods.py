"""A methods text for a paper, filled in from what the sessions recorded and not from what was planned."""

import platform
from collections import defaultdict

import numpy as np
import pandas as pd
import scipy

from analysis.dataset.dataset import Dataset
from analysis.dataset.exclusions import BY_HAND
from analysis.dataset.sittings import INATTENTIVE
from analysis.events.detect import DETECTORS
from analysis.report.content import Section
from analysis.report.sections.methods_procedure import participants, procedure, task_name
from analysis.report.sections.methods_statistics import statistics
from analysis.report.sections.pupil import baseline_span, response_span
from analysis.report.sections.quality import exclusions_summary
from analysis.report.wording import listing, number, percent, span
from analysis.results.measures import scale_range
from analysis.results.quality import candidate_trials, measured_distance_mm
from analysis.results.results import Results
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


def methods_section(results: Results, with_private: bool = False) -> Section:
    dataset = results.dataset
    sessions = dataset.sessions[dataset.sessions["left_out"] == ""]
    paragraphs = [
        [*participants(results, with_private), *_online(dataset, sessions), *procedure(results), *_ratings(results)],
        [*_tracking(dataset, sessions, results.quality), *_calibration(sessions, results.quality)],
        [*_analysis(dataset), *_pupil(results)],
        [*statistics(results, with_private), _software(sessions)],
    ]
    texts = [" ".join(filter(None, sentences)) for sentences in paragraphs]
    return Section("Methods", [text for text in texts if text], with_private and results.sample is not None)


def _online(dataset: Dataset, sessions: pd.DataFrame) -> list[str]:
    if not sessions["source"].eq("online").any():
        return []
    failed = dataset.sessions.loc[dataset.sessions["left_out"] == INATTENTIVE, "participant"].nunique()
    return [
        "They took part in their own browsers, so screens and viewing distances were not controlled.",
        f"Not counted among them: {counted(failed, 'rater')} who failed attention checks." * bool(failed),
    ]


def _tracking(dataset: Dataset, sessions: pd.DataFrame, quality: pd.DataFrame) -> list[str]:
    trials = dataset.trials
    sentences = []
    if trials["has_fixation_table"].any():
        sentences.append("Fixations were imported as tables; saccades are the steps between consecutive fixations.")
    tracked = sessions[sessions["session"].isin(trials.loc[trials["has_gaze"], "session"].unique())]
    if tracked.empty:
        return sentences or ["No gaze was recorded."]
    devices = [
        _SOURCES.get(source, source)
        if (not is_hardware(source) and source != "imported") or not device
        else f"a {device}{f' (firmware {firmware})' if firmware else ''}"
        for source, device, firmware in tracked[["source", "device", "firmware"]].drop_duplicates().to_numpy()
    ]
    sentences.append(
        f"Gaze came from {listing(dict.fromkeys(devices))}, at a measured {span(tracked['rate_hz'], 0)} Hz."
    )
    if quality["loss"].notna().any():
        sentences.append(
            f"Mean data loss was {percent(quality['loss'].mean())} ({span(100 * quality['loss'], 1)}% by participant)"
            f", and median RMS sample-to-sample precision was {number(quality['rms_deg'].dropna().median(), 2)}°."
        )
    if np.isfinite(distance_mm := measured_distance_mm(dataset)):
        sentences.append(f"The median measured eye distance was {distance_mm:.0f} mm.")
    detector = dataset.settings.detector
    return [*sentences, f"Events were found with the “{detector}” detector ({DETECTORS[detector]})."]


def _calibration(sessions: pd.DataFrame, quality: pd.DataFrame) -> list[str]:
    sentences = []
    errors = quality["calibration_error_deg"].dropna()
    if len(points := sessions["calibration_targets"].dropna()):
        sentences.append(f"The tracker was calibrated on {span(points, 0)} points.")
    if len(errors):
        sentences.append(
            f"Validation on {span(sessions['validation_targets'], 0)} targets gave a mean error of "
            f"{number(errors.mean(), 2)}° ({span(errors, 2)}° by participant)."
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
        f"Gaze was analysed from {task_name(dataset.task)} only." * (dataset.trials["task"].nunique() > 1),
        f"{left_out} were not analysed, nor were trials that {', '.join(rules[:-1])} or {rules[-1]}."
        * bool(trials["has_gaze"].any()),
        exclusions_summary(dataset),
        f"The analyst excluded {by_hand:,} of them by hand." * bool(by_hand),
        "Fixations off the picture, or known to have begun before it appeared, were in no map or mean."
        * (not dataset.fixations["mapped"].all()),
        "Only gaze from {:g} to {:g} ms after onset was analysed.".format(*settings.window_ms)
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
            "otherwise neutral."
        )
    return sentences


def _pupil(results: Results) -> list[str]:
    if not results.gaze.trials[results.gaze.pupil.column].count():
        return []
    share = ", as a percentage of that baseline" * (results.gaze.pupil.unit == "%")
    return [
        "Pupil size was cleaned after Kret and Sjak-Shie (2019). The response is its mean "
        f"{response_span(results.dataset.settings)}, less its mean {baseline_span(results)}{share}."
    ]


def _ratings(results: Results) -> list[str]:
    dataset = results.dataset
    by_range = defaultdict(list)
    for name, question in dataset.scales.items():
        by_range[scale_range(question)].append(name)
    if not by_range or dataset.ratings.empty:
        return []
    scales = [f"{listing(names)}{f' from {ends}' * (' to ' in ends)}" for ends, names in by_range.items()]
    manikins = sorted(
        {name for each in results.procedures for name in each.manikins}, key=list(dataset.questions).index
    )
    return [
        f"Participants rated {', and '.join(scales)}.",
        f"The scales for {listing(manikins)} had Foveal's own manikins." * bool(manikins),
        f"Ratings after under {dataset.settings.min_viewing_s:g} s of viewing were dropped, unless the picture was "
        f"meant to be that brief, and a picture's mean needed {counted(dataset.settings.min_raters, 'rater')} "
        "(Lu, Adams, Li, Newman and Wang 2017).",
    ]


def _software(sessions: pd.DataFrame) -> str:
    recorded = sorted(set(sessions.loc[sessions["source"] != "imported", "recorded_with"]) - {""})
    foveal, *others = (f"{name} {version}" for name, version in versions().items())
    made = f"Sessions were recorded with Foveal {listing(recorded)}. " * bool(recorded)
    return f"{made}The analysis used {foveal} ({', '.join(others)})."
