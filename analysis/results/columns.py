"""The columns of the tables in results/. Only what is named here is written, so each has its unit and meaning."""

import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.results import measures
from analysis.results.measures import Measure, scale_range
from analysis.results.questionnaires import questionnaire_scores
from analysis.results.statistics_columns import TEST_TABLES, Columns
from analysis.results.task_columns import TASK_TABLES
from tracker.study.manifest import Norms

# These are written even when empty. The others appear only if the study has something to put in them.
ALWAYS = ("fixations", "saccades", "trials", "pictures", "presentations", "responses")
DICTIONARY = "data_dictionary"
_PX = "picture pixels from the top left"
_FLAG = "true or false"
_SHARE = "share, 0 to 1"
_NORMED = ("valence", "arousal", "dominance")
# Beside the trials themselves, these tables get the trial's conditions.
_BY_CONDITION = ("presentations", "responses", "area_trials")


def _of(*listed: Measure) -> Columns:
    return {measure.column: (measure.unit, measure.meaning) for measure in listed}


_WHO: Columns = {"participant": ("text", "the participant's ID")}
_PICTURE: Columns = {"picture": ("text", "the picture's file name")}
_CLASS: Columns = {"valence_class": ("text", "unpleasant (valence under 4), neutral or pleasant (over 6)")}
_SESSION: Columns = {"session": ("text", "the session's file name")}
_TRIAL: Columns = _WHO | _SESSION | {"trial": ("count from 0", "the row in the session's trials")} | _PICTURE
_EXCLUDED: Columns = {"excluded": ("text", "why this row is left out of the results; empty if it is analysed")}
_TIMES: Columns = {
    "start_ms": ("ms", "start, from the picture's onset"),
    "end_ms": ("ms", "end, from the picture's onset"),
    "duration_ms": ("ms", "duration within the picture's time"),
}
_QUALITY: Columns = {
    "rate_hz": ("Hz", "sampling rate, from the time stamps"),
    "loss": (_SHARE, "samples that were invalid or never came"),
    "rms_deg": ("degrees", "RMS sample-to-sample distance, median within fixations"),
    "sd_deg": ("degrees", "SD of gaze, median within fixations"),
    "bcea_deg2": ("square degrees", "area of the 68% contour ellipse, median within fixations"),
}
_ACCURACY: Columns = {"calibration_error_deg": ("degrees", "mean error of the eyes at the validation in force")}
_CHECKS: Columns = {
    "closing_error_deg": ("degrees", "mean error at the closing validation"),
    "overridden": (_FLAG, "the experimenter went on after a failed validation"),
}
_VISIT: Columns = {"visit": ("count from 1", "the participant's visit")}
_PLACE: Columns = {"slot": ("text", "the picture's place on the slide"), "role": ("text", "its part in the design")}
_COUNTS: Columns = {
    "fixations_on_picture": ("count", "fixations that go into the map"),
    "fixations_off_picture": ("count", "fixations beside the picture"),
}
_AREA: Columns = {
    "time_to_first_fixation_ms": ("ms", "from onset to the first fixation in the area; empty if none or unknown"),
    "fixations_before": ("count", "fixations before the first one in the area; empty if none fell in it"),
    "first_fixation_ms": ("ms", "duration of the first fixation in the area; empty if none"),
    "fixation_count": ("count", "fixations in the area"),
    "total_fixation_ms": ("ms", "their summed durations, without saccades"),
    "visits": ("count", "unbroken runs of fixations in the area"),
    "revisits": ("count", "visits after the first"),
}
_AREA_MEANS: Columns = {
    "area": ("text", "the area's name"),
    "observers": ("count", "participants who saw it"),
    "share_of_observers": (_SHARE, "those who fixated it"),
} | {name: (unit, f"mean over trials: {meaning}") for name, (unit, meaning) in _AREA.items()}

TABLES: dict[str, Columns] = {
    "fixations": _TRIAL
    | _PLACE
    | {"fixation": ("count from 0", "place in the trial"), "x": (_PX, "position"), "y": (_PX, "position")}
    | _TIMES
    | {
        "dispersion_deg": ("degrees", "spread of the fixation's samples"),
        "on_picture": (_FLAG, "it lies on the picture"),
        "early": (_FLAG, "it began before the picture appeared"),
        "cut": (_FLAG, "it outlasted the picture or the recording"),
        "mapped": (_FLAG, "it counts in maps, IOVC and centre bias: on the picture and not early"),
        "timed": (_FLAG, "it counts in mean durations: mapped and not cut"),
    },
    "saccades": _TRIAL
    | _PLACE
    | {"saccade": ("count from 0", "place in the trial")}
    | _TIMES
    | {f"{end}_{axis}": (_PX, f"position at the {end}") for end in ("start", "end") for axis in "xy"}
    | {
        "length_px": ("picture pixels", "length"),
        "length_deg": ("degrees", "amplitude"),
        "direction_deg": ("degrees", "0 is right and 90 is up"),
        "slope_deg": ("degrees", "direction folded onto 0 to 180"),
        "tilt_deg": ("degrees", "angle from the level: 0 is level and 90 is upright"),
        "peak_velocity_deg_s": ("degrees a second", "highest speed"),
        "on_picture": (_FLAG, "both ends lie on the picture, so it counts in the means"),
        "cut": (_FLAG, "it outlasted the picture"),
    },
    "trials": _TRIAL
    | _VISIT
    | _CLASS
    | _EXCLUDED
    | {
        "task": ("text", "the task, whose blocks are analysed together"),
        "block": ("text", "the block's name in the design"),
        "pictures": ("count", "pictures in the trial, of which `picture` is the first"),
        "viewing": ("count from 1", "2 for a planned second showing"),
        "practice": (_FLAG, "a practice trial"),
        "completed": (_FLAG, "the picture stayed for its whole time"),
        "skipped": (_FLAG, "the participant skipped the picture"),
        "lost_focus": (_FLAG, "the window lost the keyboard"),
        "shown_ms": ("ms", "how long the picture stood"),
        "late_frames": ("frames", "how late the onset and offset came"),
        "px_per_degree": ("picture pixels", "the picture's scale in this trial"),
    }
    | _ACCURACY
    | _QUALITY
    | {"blink_count": ("count", "blinks"), "distance_mm": ("mm", "eye distance: measured, or else as typed in")}
    | _COUNTS
    | _of(*measures.OF_TRIALS, measures.SLOPE)
    | {"pupil_baseline_mm": ("mm", "pupil size in the baseline window")},
    "presentations": _TRIAL
    | _VISIT
    | _PLACE
    | _CLASS
    | _EXCLUDED
    | {f"{side}_px": ("screen pixels", f"the picture's {side}") for side in ("left", "top", "width", "height")}
    | {
        "shown_ms": ("ms", "how long the picture stood"),
        "dwell_ms": ("ms", "summed fixations on the picture, without saccades"),
        "dwell_share": (_SHARE, "of the dwell on all the slide's pictures"),
        "first_look": ("1 or 0", "it was the first of the slide's pictures to be fixated"),
    }
    | {name: _AREA[name] for name in ("time_to_first_fixation_ms", "first_fixation_ms", "fixation_count", "visits")},
    "responses": _TRIAL
    | _VISIT
    | _EXCLUDED
    | {
        "trial": ("count from 0", "the row in the session's trials, or -1 outside any trial"),
        "picture": ("text", "the picture that the answer is about, if it is about one"),
        "question": ("text", "the name of the question, key slide or score"),
        "answer": ("text", "the answer or key, with several ticks joined by |"),
        "value": ("the question's", "the answer as a number"),
        "latency_ms": ("ms", "from the slide's onset to the first answer"),
        "correct": ("1 or 0", "the answer was right; empty if none is"),
    },
    "pictures": _PICTURE
    | _CLASS
    | dict.fromkeys(_NORMED, ("1 to 9", "the value used in the analysis, from the norms or the ratings"))
    | {"observers": ("count", "participants whose gaze is analysed")}
    | _COUNTS
    | _of(*measures.OF_TRIALS, *measures.OF_PICTURES)
    | {
        "iovc_sd": ("ROC area", "SD of the observers' scores"),
        "iovc_observers": ("count", "observers with a fixation on the picture"),
        "equal_observers": ("count", "observers behind iovc_equal and entropy_equal_bits"),
        "iovc_centre": ("ROC area", "the same fixations scored against a centred Gaussian alone"),
        "luminance": ("0 to 1", "mean relative luminance, where the pupil was analysed"),
        "width_px": ("picture pixels", "width"),
        "height_px": ("picture pixels", "height"),
        "px_per_degree": ("picture pixels", "median scale over trials"),
        "sigma_px": ("picture pixels", "SD of the blur"),
        "file": ("text", "same, changed or missing, by the hash of the file that was shown; none if it had no hash"),
        "gender_agreed": (_FLAG, "men's and women's norms give the same class"),
        "raters": ("count", "participants with a usable rating"),
    }
    | {f"norm_{name}": ("1 to 9", "the published norm, mapped linearly") for name in Norms.model_fields},
    "participants": _WHO
    | {
        "sittings": ("count", "session files"),
        "trials_shown": ("count", "trials of the analysed task and pictures, less practice and second viewings"),
        "trials_analysed": ("count", "those that passed the exclusion rules"),
        "ratings_analysed": ("count", "rating pages that passed them"),
    }
    | _ACCURACY
    | _CHECKS
    | _QUALITY
    | _of(*measures.OF_TRIALS),
    "sessions": _SESSION
    | _WHO
    | {
        "kind": ("text", "real, pilot, simulated, mouse or replay"),
        "left_out": ("text", "why the file is not analysed; empty if it is"),
        "source": ("text", "where the gaze came from"),
        "device": ("text", "the tracker's model"),
        "complete": (_FLAG, "all planned trials ran"),
        "recovered": (_FLAG, "the file was rebuilt after a crash"),
        "protocol_differences": ("text", "settings that differed from the manifest's present ones"),
        "validations": ("count", "validation attempts"),
    }
    | _CHECKS
    | _QUALITY
    | {f"screen_{side}_{unit}": (unit, f"the screen's {side}") for unit in ("px", "mm") for side in ("width", "height")}
    | {"screen_distance_mm": ("mm", "the stated viewing distance")},
    "ratings": _TRIAL
    | _VISIT
    | _EXCLUDED
    | {"viewing_ms": ("ms", "all the time the picture was up, with Reshow"), "timed_out": (_FLAG, "time ran out")},
    "exclusions": {
        "data": ("text", "gaze, ratings or keys"),
        "reason": ("text", "the first that applies, or `analysed`"),
    }
    | _CLASS
    | {"count": ("count", "trials, rating pages or key presses")},
    **TEST_TABLES,
    **TASK_TABLES,
    "centre_bias": {"pictures": ("text", "all, or a valence class"), "fixations": ("count", "mapped fixations")}
    | {
        f"{part}_{axis}": ("half pictures", f"{part} of the fitted Gaussian, with {ends}")
        for part in ("mean", "sd")
        for axis, ends in (("x", "-1 left and 1 right"), ("y", "-1 top and 1 bottom"))
    },
    "pupil": _WHO | _CLASS | {"time_ms": ("ms", "from the picture's onset")},
    "areas": _PICTURE | _AREA_MEANS,
    "pooled_areas": _AREA_MEANS | {"pictures": ("count", "pictures that have an area of this name")},
    "area_trials": _TRIAL | {"area": ("text", "the area's name")} | _AREA,
}
_SIMULATED: Columns = {"simulated": (_FLAG, "Foveal made these data up")}


def documented(tables: dict[str, pd.DataFrame], dataset: Dataset) -> dict[str, pd.DataFrame]:
    """The tables with their documented columns in order, and with the data dictionary among them."""
    chosen = {}
    dictionary = []
    for name, frame in tables.items():
        if frame.empty and name not in ALWAYS:
            continue
        columns = TABLES[name] | {
            key: about for key, about in _own_columns(name, dataset).items() if key not in TABLES[name]
        }
        if name == "pictures":
            frame = frame.rename(columns={"simulated": "tag_simulated"})
            columns |= {tag: ("as given", "a tag from the manifest") for tag in frame if tag not in columns}
        if name in _BY_CONDITION:
            frame = frame.join(dataset.trials[[key for key in dataset.conditions if key not in frame]], on="trial_row")
        chosen[name] = pd.DataFrame({key: frame.get(key, float("nan")) for key in columns}, frame.index, copy=False)
        chosen[name]["simulated"] = frame["kind"].eq("simulated") if name == "sessions" else dataset.simulated
        dictionary += [(f"{name}.csv", column, *about) for column, about in (columns | _SIMULATED).items()]
    return chosen | {DICTIONARY: pd.DataFrame(dictionary, columns=["file", "column", "unit", "meaning"])}


def _own_columns(table: str, dataset: Dataset) -> Columns:
    """Those that come from the study's own conditions, groups, questions and units."""
    ranges = {name: scale_range(question) for name, question in dataset.scales.items()}
    conditions = dict.fromkeys(dataset.conditions, ("as given", "a condition of the trial"))
    suffix = dataset.pupil_column.rpartition("_")[2]
    adjusted = dataset.pupil_unit, "the pupil's change as it would be at the mean luminance"
    if table == "trials":
        return {f"pupil_adjusted_{suffix}": adjusted} | conditions
    if table == "pupil":
        return {f"change_{suffix}": (dataset.pupil_unit, "mean change from baseline"), f"adjusted_{suffix}": adjusted}
    if table in _BY_CONDITION:
        return conditions
    if table == "participants":
        groups = dict.fromkeys(dataset.assigned, ("as given", "a group in the design, or a detail that is not private"))
        return groups | dict.fromkeys(questionnaire_scores(dataset), ("points", "a questionnaire's score"))
    if table == "ratings":
        timed = [name for name in dataset.ratings if name.endswith("_latency_ms")]
        return (
            {name: (unit, "the rating; empty if the scale was not touched") for name, unit in ranges.items()}
            | dict.fromkeys(dataset.ticks, (_FLAG, "this option was chosen"))
            | dict.fromkeys(timed, ("ms", "from the page's onset to the first answer"))
        )
    if table != "pictures":
        return {}
    columns = {f"{name}_count": ("count", "raters who chose this option") for name in dataset.ticks}
    for name, unit in ranges.items():
        columns[f"{name}_mean"] = unit, "mean rating in this study; empty with too few raters"
        columns[f"{name}_sd"] = unit, "SD over raters"
        columns[f"{name}_n"] = "count", "raters who used this scale"
        if name in dataset.pictures and dataset.pictures[name].equals(dataset.pictures[f"{name}_mean"]):
            columns[name] = columns[f"{name}_mean"]
    return columns
