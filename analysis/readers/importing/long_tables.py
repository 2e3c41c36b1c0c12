"""The slides, presentations and responses of another program's trials."""

import numpy as np

from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from analysis.readers.recording.recording import Recording
from analysis.readers.recording.trials import text_rows
from tracker.session.plain import plain_tables
from tracker.study.manifest import Manifest


def add_slides(recording: Recording, beside: np.ndarray, manifest: Manifest) -> None:
    """`beside` has a row of `trials` for each picture that shared the screen with its trial's first."""
    if "slides" in recording.tables:  # Foveal's own export has them.
        return
    tables = plain_tables(recording.trials)
    recording.trials = tables.pop("trials")
    if len(beside):
        first = tables["presentations"]
        others = first[np.searchsorted(first["trial"], beside["trial"])]
        others["name"] = beside["picture"]
        for name in ("left_px", "top_px", "width_px", "height_px", "picture_width_px", "picture_height_px"):
            others[name] = beside[name]
        shown = np.concatenate([first, others])
        tables["presentations"] = _with_slots(shown[np.argsort(shown["trial"], kind="stable")], manifest)
    recording.tables = tables | recording.tables


def _with_slots(shown: np.ndarray, manifest: Manifest) -> np.ndarray:
    """As in Foveal's own pairs, a picture's role is its valence class. Without norms it is its place."""
    classes = {picture.name.encode(): manifest.valence_class(picture) for picture in manifest.pictures}
    for screen in np.split(shown, np.flatnonzero(np.diff(shown["trial"])) + 1):
        if len(screen) > 1:
            x = screen["left_px"] + screen["width_px"] / 2
            y = screen["top_px"] + screen["height_px"] / 2
            pair = ["left", "right"] if np.ptp(x) >= np.ptp(y) else ["top", "bottom"]
            order = np.lexsort((x, y)) if len(screen) > 2 or pair[0] == "top" else np.argsort(x)
            screen["slot"][order] = pair if len(screen) == 2 else [f"place {at + 1}" for at in range(len(screen))]
            roles = [classes.get(name) for name in screen["name"].tolist()]
            counts = [roles[: at + 1].count(role) for at, role in enumerate(roles)]
            numbered = [role if count == 1 else f"{role} {count}" for role, count in zip(roles, counts, strict=True)]
            screen["role"] = numbered if all(roles) else screen["slot"]
    return shown


def add_responses(recording: Recording, manifest: Manifest, options: ReadOptions) -> None:
    """Ratings are answers given on each trial's main slide, at unknown times."""
    answers = [
        (trial, *answer) for trial, each in enumerate(recording.showings or ()) for answer in each.answers.items()
    ]
    if not answers:
        return
    low, high = options.scale or manifest.norms_scale
    values = [value for *_, value in answers]
    has_norms = any(picture.norms.valence is not None for picture in manifest.pictures)
    if not (options.scale or has_norms) or min(values) < low or max(values) > high:
        raise NeedsAnswer(
            f"{recording.path} has ratings from {min(values):g} to {max(values):g}. Their scale must hold them all.",
            "Give the lowest and highest possible rating, such as --scale 1-9.",
            "scale",
        )
    if not options.scale:
        recording.notes.append(f"The ratings are taken to be on the norms' scale, {low:g} to {high:g} (--scale).")
    main = recording.tables["slides"]["slide"][recording.tables["slides"]["main"]]
    rows = [(at, main[trial], trial, name, f"{value:g}", value) for at, (trial, name, value) in enumerate(answers)]
    recording.tables["responses"] = text_rows(
        "responses", ("response", "slide", "trial", "question", "answer", "value"), rows
    )
    recording.details = {"questions": {name: ["scale", low, high, []] for _, name, _ in answers}}
