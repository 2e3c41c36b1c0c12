"""The columns of the tables of time courses, biases and memory."""

from analysis.results.statistics_columns import Columns

_OWN = "the measure's"
_WHO: Columns = {"participant": ("text", "the participant's ID")}
_MEAN: Columns = {
    "participants": ("count", "participants with a value"),
    "mean": (_OWN, "the mean of the participants' means"),
    "low": (_OWN, "lower 95% limit, over participants"),
    "high": (_OWN, "upper 95% limit"),
}
_COURSE: Columns = {
    "factor": ("text", "the term that is compared by, if any"),
    "measure": ("text", "the pupil's change from baseline, or the percentage of fixation time in the area"),
    "area": ("text", "the area's name"),
}
_BIAS: Columns = {
    "role": ("text", "the kind of picture"),
    "reference": ("text", "the kind that it stood beside"),
    "measure": ("text", "first_look or dwell_share (shares), first_look_ms or reaction_time_ms (times)"),
}

TASK_TABLES: dict[str, Columns] = {
    "time_courses": _COURSE
    | {"level": ("text", "the term's class"), "time_ms": ("ms", "from the picture's onset")}
    | _MEAN,
    "clusters": _COURSE
    | {
        "reference": ("text", "with no term, the area that this one is tested against"),
        "start_ms": ("ms", "where the cluster begins, which is no test of when the effect does"),
        "end_ms": ("ms", "where it ends"),
        "mass": ("ratio", "the sum of its F values"),
        "p": ("probability", "of so large a cluster anywhere on the curve, by permutation"),
        "p_holm": ("probability", "p, adjusted for all the curves tested by this term"),
        "found": ("true or false", "p_holm is under 0.05"),
    },
    "bias_scores": _WHO
    | _BIAS
    | {"score": (_OWN, "the role's share of what both got, or the reference's mean time less the role's")},
    "biases": _BIAS
    | _MEAN
    | {
        "unbiased": (_OWN, "the score of somebody who favours neither; a higher one favours the role"),
        "split_half": ("correlation", "reliability: the mean over random splits, with Spearman-Brown's correction"),
        "split_half_low": ("correlation", "2.5% of the splits gave less"),
        "split_half_high": ("correlation", "2.5% of the splits gave more"),
    },
    "probes": _WHO
    | {
        "probes": ("count", "probes that took a picture's place"),
        "accuracy": ("share, 0 to 1", "right answers"),
        "timed": ("count", "right answers that were neither too quick nor too slow to count"),
    },
    "recognition": _WHO
    | {
        "pictures": ("text", "all, or a valence class"),
        "old": ("count", "answers about pictures seen before"),
        "hits": ("count", "those that said so"),
        "new": ("count", "answers about new pictures"),
        "false_alarms": ("count", "those that called them old"),
        "hit_rate": ("share, 0 to 1", "hits among the old"),
        "false_alarm_rate": ("share, 0 to 1", "false alarms among the new"),
        "d_prime": ("SDs", "sensitivity, with half a trial added to each kind of answer"),
        "criterion": ("SDs", "c: above zero, the person leans towards new"),
    },
}
