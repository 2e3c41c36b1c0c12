"""Pictures that were shown together, as contests for attention between one role and a reference."""

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset

NEUTRAL = "neutral"
FASTEST_MS = 200  # A key that comes sooner was decided before the probe was seen.
SLOWEST_SDS = 3
_KEYS = ["participant", "session", "visit", "trial", "trial_row", "presentation_row"]


def in_company(dataset: Dataset) -> pd.DataFrame:
    """The presentations that shared a slide. `neutral 2` beside `neutral` is a second picture of the same role."""
    shown = dataset.presentations
    by_design = shown["practice"] | ~shown["picture"].isin(dataset.pictures.index)
    shown = shown[shown.duplicated("slide_row", keep=False) & ~by_design.groupby(shown["slide_row"]).transform("any")]
    roles = shown["role"].where(shown["role"] != "", shown["slot"]).astype(str)
    plain = roles.str.replace(r" \d+$", "", regex=True)
    return shown.assign(area=roles, role=plain.where(plain.isin(roles), roles))


def contests(dataset: Dataset, shown: pd.DataFrame) -> pd.DataFrame:
    """A row for each slide of `in_company` and each role that stood beside the reference.

    `first_look` and `dwell_share` are the role's part of what the two got together, and `chance` is its part of their
    pictures. `picture` is the role's, and `partner` the reference's.
    """
    analysed = shown["excluded"] == ""
    shown = shown.assign(
        first_look=shown["first_look"].where(analysed),
        dwell_ms=shown["dwell_ms"].where(analysed),
        first_look_ms=shown["time_to_first_fixation_ms"].where(analysed & shown["first_look"].eq(1)),
    )
    each = shown.groupby(["slide_row", "role"])
    roles = each[[*_KEYS, "picture", "slot"]].first().assign(pictures=each.size())
    roles = roles.join(each[["first_look", "dwell_ms", "first_look_ms"]].sum(min_count=1)).reset_index()
    ranked = roles.sort_values("role", key=lambda names: names.map(_reference_order(shown)), kind="stable")
    reference = ranked.drop_duplicates("slide_row").set_index("slide_row").reindex(roles["slide_row"])
    reference = reference.set_axis(roles.index)

    def part(column: str) -> pd.Series:
        return roles[column] / (roles[column] + reference[column])

    rows = roles[[*_KEYS, "slide_row", "role", "picture", "slot"]].assign(
        reference=reference["role"],
        partner=reference["picture"],
        chance=part("pictures"),
        first_look=part("first_look"),
        first_look_on=part("first_look").map({1: "role", 0: "reference"}),
        first_look_ms=roles["first_look_ms"].fillna(reference["first_look_ms"]),
        dwell_share=part("dwell_ms"),
    )
    rows = rows[rows["role"] != rows["reference"]]
    rows = rows.join(_probes(dataset, shown), on="slide_row")
    sides = [rows["probe_behind"] == rows[side] for side in ("role", "reference")]
    rows["probe_behind"] = pd.Series(np.select(sides, ["role", "reference"], ""), rows.index).where(sides[0] | sides[1])
    return rows.reset_index(drop=True)


def _reference_order(shown: pd.DataFrame) -> dict[str, int]:
    """Neutral is the reference, and otherwise the role that the design names last."""
    last = shown.drop_duplicates("slide_row", keep="last")["role"].value_counts()
    ordered = sorted(set(shown["role"]), key=lambda role: (role.lower() != NEUTRAL, -last.get(role, 0), role))
    return {role: place for place, role in enumerate(ordered)}


def _probes(dataset: Dataset, shown: pd.DataFrame) -> pd.DataFrame:
    """By the pictures' slide: whose place a probe took, and the answer to it. Lost gaze never costs an answer."""
    probes = dataset.elements.loc[dataset.elements["kind"] == "probe", ["trial_row", "slide_row", "slot"]]
    responses = dataset.responses
    keys = responses[responses["excluded"].eq("") & responses["question"].map(_is_key(dataset)).astype(bool)]
    rows = shown[["participant", "trial_row", "slide_row", "slot", "role"]].merge(
        probes.drop_duplicates("trial_row"), on=["trial_row", "slot"], suffixes=("", "_of_probe")
    )
    answers = keys[["trial_row", "slide_row", "correct", "latency_ms"]].rename(
        columns={"slide_row": "slide_row_of_key"}
    )
    rows = rows.merge(answers, on="trial_row")
    rows = rows[
        (rows["slide_row"] <= rows["slide_row_of_probe"]) & (rows["slide_row_of_probe"] <= rows["slide_row_of_key"])
    ]
    rows = rows.sort_values(["slide_row", "slide_row_of_key"], ascending=[False, True]).drop_duplicates("trial_row")
    times_ms = rows["latency_ms"].astype(float).where(rows["correct"].ne(0) & (rows["latency_ms"] >= FASTEST_MS))
    own = times_ms.groupby(rows["participant"])
    is_lapse = times_ms > own.transform("mean") + SLOWEST_SDS * own.transform("std")
    rows = rows.assign(probe_behind=rows["role"], reaction_time_ms=times_ms.mask(is_lapse)).set_index("slide_row")
    return rows[["probe_behind", "correct", "reaction_time_ms"]]


def _is_key(dataset: Dataset) -> dict[str, bool]:
    return {name: question.kind == "key" for name, question in dataset.questions.items()}
