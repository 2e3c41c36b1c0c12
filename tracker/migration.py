"""All that Foveal knows of what earlier releases stored: their frozen layouts, and pure upgrades to today's.

Nothing is rewritten. Documents are upgraded as dictionaries before they are validated, and tables as they are read.
"""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

from tracker.plain_trials import Columns, columns_of, plain_slides, slide_row, slide_tables

_SCALES_1 = ("valence", "arousal", "dominance", "liking")
_EMOTIONS_1 = ("amusement", "awe", "contentment", "excitement", "anger", "disgust", "fear", "sadness", "other")


def _typed(dtype: str, *names: str) -> list[tuple[str, str]]:
    return [(name, dtype) for name in names]


# The key and the columns of each table that format 2 changed or dropped. The rest are as they are today.
COLUMNS_1: dict[str, tuple[str | None, list[tuple[str, str]]]] = {
    "trials": (
        "trial",
        [
            *_typed("i4", "trial", "plan_index"),
            ("picture", "S256"),
            ("sha256", "S64"),
            ("task", "S16"),
            ("viewing", "i2"),
            *_typed("?", "practice", "completed", "skipped"),
            *_typed("i8", "baseline_onset_us", "planned_onset_us", "onset_us", "offset_us", "planned_duration_us"),
            *_typed("f4", "left_px", "top_px", "width_px", "height_px"),
            *_typed("i4", "picture_width_px", "picture_height_px"),
            ("vsync", "?"),
            ("late_frames", "i4"),
            *_typed("?", "lost_focus", "hidden"),
        ],
    ),
    "ratings": (
        "trial",
        [
            ("trial", "i4"),
            *_typed("i8", "onset_us", "offset_us"),
            *_typed("f4", *_SCALES_1),
            *_typed("?", *_EMOTIONS_1),
            *_typed("f4", *(f"{name}_latency_ms" for name in (*_SCALES_1, "emotions")), "viewing_ms"),
            *_typed("?", "submitted", "timed_out"),
        ],
    ),
    "reshows": (None, [("trial", "i4"), *_typed("i8", "start_us", "end_us")]),
    "fixations": (None, [("trial", "i4"), *_typed("f8", "x_px", "y_px", "duration_ms")]),
}
TABLES_NEW_IN_2 = ("slides", "presentations", "responses", "conditions", "markers")
UPGRADED_TABLES = ("trials", "fixations", *TABLES_NEW_IN_2)


def upgrade_tables(stored: Callable[[str], np.ndarray], manifest: Any = None) -> dict[str, Columns]:
    """The columns of each of `UPGRADED_TABLES`, from a function that gives format 1's tables by name."""
    trials = stored("trials")
    ratings = stored("ratings")
    fixations = stored("fixations")
    slides = plain_slides(trials)
    blocks = {slide["trial"]: slide["block"] for slide in slides}

    def add_slide(trial: int, *row: Any) -> None:
        slides.append({"trial": trial, "block": blocks.get(trial, b"")} | slide_row(*row))

    for page in ratings:
        ended_by = "form" if page["submitted"] else "limit" if page["timed_out"] else ""
        add_slide(int(page["trial"]), "rating", page["onset_us"], page["offset_us"], ended_by)
    for trial, start_us, end_us in stored("reshows").tolist():
        add_slide(trial, "reshow", start_us, end_us, "key")
    slides.sort(key=lambda slide: slide["trial"])
    if isinstance(manifest, dict):
        _colour_slides(slides, manifest.get("protocol", {}))
    pages = {slide["trial"]: number for number, slide in enumerate(slides) if slide["name"] == "rating"}
    return {
        "trials": {name: trials[name] for name, _ in COLUMNS_1["trials"][1]} | {"block": trials["task"], "row": -1},
        "fixations": {name: fixations[name] for name, _ in COLUMNS_1["fixations"][1]},
        **slide_tables(trials, slides),
        "responses": _responses(ratings, pages),
        "conditions": {},
        "markers": {},
    }


def _colour_slides(slides: list[Columns], protocol: dict[str, Any]) -> None:
    background = protocol.get("background", "#000000")
    for slide in slides:
        masked = protocol.get("baseline_s") or (slide["block"] == b"free-viewing" and protocol.get("mask_s", 2))
        if slide["name"] == "baseline" and masked:
            slide["background"] = protocol.get("mask_colour", "#808080")
        elif slide["name"] != "rating":
            slide["background"] = background


def _responses(ratings: np.ndarray, pages: dict[int, int]) -> Columns:
    rows: list[Columns] = []
    for page in ratings:
        # A float32 in tenths, such as 7.3, is to stay 7.3 as a float64.
        values = {name: float(str(page[name])) for name in _SCALES_1 if np.isfinite(page[name])}
        answers = {name: f"{value:g}" for name, value in values.items()}
        ticked = "|".join(name for name in _EMOTIONS_1 if page[name])
        if ticked or np.isfinite(page["emotions_latency_ms"]):
            answers["emotions"] = ticked
        for question, answer in answers.items():
            latency_ms = page[f"{question}_latency_ms"]
            rows.append(
                {
                    "response": len(rows),
                    "slide": pages[page["trial"]],
                    "trial": page["trial"],
                    "question": question,
                    "answer": answer,
                    "value": values.get(question, np.nan),
                    "time_us": page["onset_us"] + round(1000 * float(np.nan_to_num(latency_ms))),
                    "latency_ms": latency_ms,
                }
            )
    return columns_of(rows)


def upgrade_manifest(manifest: Any) -> Any:
    """Version 2 only adds keys. It has a number of its own so that an older Foveal asks to be upgraded."""
    return manifest | {"version": 2} if isinstance(manifest, dict) and manifest.get("version") == 1 else manifest


def upgrade_info(info: Any, version: int) -> Any:
    """Format 1 planned rows of picture, task, viewing and practice. The presets name their blocks as those tasks."""
    details = info.get("details") if version == 1 and isinstance(info, dict) else None
    if not isinstance(details, dict) or not isinstance(details.get("plan"), list):
        return info
    plan = []
    for index, (picture, task, viewing, practice) in enumerate(details["plan"]):
        jitter = random.Random(f"{info.get('order_seed')}:{index}").random()
        plan.append([task, -1, {"picture": picture}, viewing, practice, [jitter]])
    return info | {"details": details | {"plan": plan}}


def upgrade_private(private: Any) -> Any:
    """Answers were kept as `demographics` by question, and as `other_emotions` by trial."""
    if not isinstance(private, dict) or "answers" in private:
        return private
    rest = dict(private)
    demographics = rest.pop("demographics", {})
    other_emotions = rest.pop("other_emotions", {})
    if not isinstance(demographics, dict) or not isinstance(other_emotions, dict):
        return private
    answers = [{"block": "demographics", "question": name, "answer": text} for name, text in demographics.items()]
    for trial, text in other_emotions.items():
        answers.append({"block": "sam", "trial": trial, "question": "emotions_other", "answer": text})
    return rest | {"answers": answers}
