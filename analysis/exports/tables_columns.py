"""The columns of the tables in results/. Only what is named here is written, so each has its unit and meaning."""

import pandas as pd

from tracker.session.tables import EMOTIONS, SCALES

Columns = dict[str, tuple[str, str]]

# These are written even when empty. The others appear only if the study has something to put in them.
ALWAYS = ("fixations", "saccades", "trials", "pictures")
_PX, _FLAG, _SHARE = "picture pixels from the top left", "true or false", "share, 0 to 1"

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
_MEANS: Columns = {
    "fixation_duration_ms": ("ms", "mean duration of the fixations marked `timed`"),
    "saccade_length_deg": ("degrees", "mean length of the saccades on the picture"),
    "saccade_length_px": ("picture pixels", "the same in pixels"),
    "saccade_slope_deg": ("degrees", "their mean slope, 0 to 180"),
    "iovc_mean": ("ROC area", "how well the other observers' map predicts an observer's fixations, on average"),
    "pupil_change_mm": ("mm", "mean pupil size from 1 s after onset, less the baseline; not adjusted for luminance"),
}
_PER_TRIAL: Columns = {"fixations_per_trial": ("count", "mean number of mapped fixations in a trial")}
_COUNTS: Columns = {
    "fixations_on_picture": ("count", "fixations that go into the map"),
    "fixations_off_picture": ("count", "fixations beside the picture"),
    "looking_away_percent": ("%", "share of fixation time beside the picture"),
}
_TEST: Columns = {
    "factor": ("text", "what is compared: valence class, or the grouping of observers"),
    "measure": ("text", "the measure's column in trials.csv or pictures.csv"),
    "unit": ("text", "the unit of analysis: pictures or participants"),
}
_INTERVAL: Columns = {
    "low": ("the measure's", "lower 95% limit"),
    "high": ("the measure's", "upper 95% limit"),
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


def _scale(name: str) -> str:
    return "1 to 7" if name == "liking" else "1 to 9"


TABLES: dict[str, Columns] = {
    "fixations": _TRIAL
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
    | {"saccade": ("count from 0", "place in the trial")}
    | _TIMES
    | {f"{end}_{axis}": (_PX, f"position at the {end}") for end in ("start", "end") for axis in "xy"}
    | {
        "length_px": ("picture pixels", "length"),
        "length_deg": ("degrees", "amplitude"),
        "direction_deg": ("degrees", "0 is right and 90 is up"),
        "slope_deg": ("degrees", "direction folded onto 0 to 180"),
        "peak_velocity_deg_s": ("degrees a second", "highest speed"),
        "on_picture": (_FLAG, "both ends lie on the picture, so it counts in the means"),
        "cut": (_FLAG, "it outlasted the picture"),
    },
    "trials": _TRIAL
    | _CLASS
    | _EXCLUDED
    | {
        "task": ("text", "free-viewing or sam"),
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
    | {"blink_count": ("count", "blinks"), "distance_mm": ("mm", "measured eye distance")}
    | _COUNTS
    | _MEANS
    | {
        "pupil_baseline_mm": ("mm", "pupil size just before onset"),
        "pupil_adjusted_mm": ("mm", "pupil_change_mm as it would be at the pictures' mean luminance"),
    },
    "pictures": _PICTURE
    | _CLASS
    | {name: (_scale(name), "the value used in the analysis, from the norms or the ratings") for name in SCALES}
    | {"observers": ("count", "participants whose gaze is analysed")}
    | _COUNTS
    | _PER_TRIAL
    | _MEANS
    | {
        "iovc_sd": ("ROC area", "SD of the observers' scores"),
        "iovc_observers": ("count", "observers with a fixation on the picture"),
        "iovc_centre": ("ROC area", "the same fixations scored against a centred Gaussian alone"),
        "entropy_bits": ("bits", "Shannon entropy of the density map over pixels of the median picture's scale"),
        "luminance": ("0 to 1", "mean relative luminance, where the pupil was analysed"),
        "width_px": ("picture pixels", "width"),
        "height_px": ("picture pixels", "height"),
        "px_per_degree": ("picture pixels", "median scale over trials"),
        "sigma_px": ("picture pixels", "SD of the blur"),
        "file": ("text", "same, changed or missing, by the hash of the file that was shown; none if it had no hash"),
        "gender_agreed": (_FLAG, "men's and women's norms give the same class"),
        "raters": ("count", "participants with a usable rating"),
    }
    | {
        f"norm_{name}": ("1 to 9", "the published norm, mapped linearly")
        for name in (*SCALES[:3], "valence_men", "valence_women")
    }
    | {
        f"{name}_{part}": meaning
        for name in SCALES
        for part, meaning in {
            "mean": (_scale(name), "mean rating in this study; empty with too few raters"),
            "sd": (_scale(name), "SD over raters"),
            "n": ("count", "raters who used this scale"),
        }.items()
    }
    | {f"{name}_count": ("count", "raters who ticked this emotion") for name in EMOTIONS},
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
    | _PER_TRIAL
    | _MEANS,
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
    | _EXCLUDED
    | {name: (_scale(name), "the rating; empty if the scale was not touched") for name in SCALES}
    | dict.fromkeys(EMOTIONS, (_FLAG, "this emotion was ticked"))
    | {f"{name}_latency_ms": ("ms", "from the page's onset to the first answer") for name in (*SCALES, "emotions")}
    | {"viewing_ms": ("ms", "all the time the picture was up, with Reshow"), "timed_out": (_FLAG, "time ran out")},
    "exclusions": {"data": ("text", "gaze or ratings"), "reason": ("text", "the first that applies, or `analysed`")}
    | _CLASS
    | {"count": ("count", "trials or rating pages")},
    "tests": _TEST
    | {
        "f": ("ratio", "the F statistic"),
        "df_effect": ("count", "numerator degrees of freedom, Greenhouse-Geisser in repeated measures"),
        "df_error": ("count", "denominator degrees of freedom, likewise"),
        "p": ("probability", "this test's p-value"),
        "eta_squared": (_SHARE, "effect size; partial in repeated measures and with covariates"),
        "eta_squared_low": (_SHARE, "its lower 95% limit"),
        "eta_squared_high": (_SHARE, "its upper 95% limit"),
        "p_holm": ("probability", "the measure's larger p-value, adjusted for the number of measures"),
        "found": (_FLAG, "p_holm is under 0.05"),
    },
    "means": _TEST
    | {
        "level": ("text", "the class or group"),
        "n": ("count", "units"),
        "mean": ("the measure's", "mean over units; for the pupil, at mean luminance"),
        "sd": ("the measure's", "SD over units"),
    }
    | _INTERVAL,
    "pairs": _TEST
    | {
        "first": ("text", "a class or group"),
        "second": ("text", "another"),
        "difference": ("the measure's", "the second less the first"),
    }
    | _INTERVAL
    | {"p": ("probability", "Tukey-Kramer p-value"), "hedges_g": ("SDs", "the standardised difference")},
    "centre_bias": {"pictures": ("text", "all, or a valence class"), "fixations": ("count", "mapped fixations")}
    | {
        f"{part}_{axis}": ("half pictures", f"{part} of the fitted Gaussian, with {ends}")
        for part in ("mean", "sd")
        for axis, ends in (("x", "-1 left and 1 right"), ("y", "-1 top and 1 bottom"))
    },
    "pupil": _WHO
    | _CLASS
    | {
        "time_ms": ("ms", "from the picture's onset"),
        "change_mm": ("mm", "mean change from baseline"),
        "adjusted_mm": ("mm", "the same at the pictures' mean luminance"),
    },
    "areas": _PICTURE
    | {
        "area": ("text", "the area's name"),
        "observers": ("count", "participants who saw the picture"),
        "share_of_observers": (_SHARE, "those who fixated the area"),
    }
    | {name: (unit, f"mean over trials: {meaning}") for name, (unit, meaning) in _AREA.items()},
    "area_trials": _TRIAL | {"area": ("text", "the area's name")} | _AREA,
}
_SIMULATED: Columns = {"simulated": (_FLAG, "Foveal made these data up")}


def documented(tables: dict[str, pd.DataFrame], simulated: bool) -> dict[str, pd.DataFrame]:
    """The tables with their documented columns in order, and with the data dictionary among them."""
    chosen, dictionary = {}, []
    for name, frame in tables.items():
        if frame.empty and name not in ALWAYS:
            continue
        columns = TABLES[name]
        if name == "pictures":
            frame = frame.rename(columns={"simulated": "tag_simulated"})
            columns = columns | {tag: ("as given", "a tag from the manifest") for tag in frame if tag not in columns}
        chosen[name] = pd.DataFrame({key: frame.get(key, float("nan")) for key in columns}, frame.index, copy=False)
        chosen[name]["simulated"] = frame["kind"].eq("simulated") if name == "sessions" else simulated
        dictionary += [(f"{name}.csv", column, *about) for column, about in (columns | _SIMULATED).items()]
    return chosen | {"data_dictionary": pd.DataFrame(dictionary, columns=["file", "column", "unit", "meaning"])}
