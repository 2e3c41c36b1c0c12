"""What a study's design amounts to, before anybody is recorded: its length, visual angles and balance."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.pictures.extraction.extract import picture_features
from analysis.report.content import Chart, ReportTable, Section, Series
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.protocol.preflight import design_warnings
from tracker.study.design import PICTURES
from tracker.study.duration import expected_seconds
from tracker.study.folder import Study
from tracker.study.manifest import VALENCE_CLASSES, Manifest, Picture
from tracker.study.plan import make_plan
from tracker.study.presets import design_of
from tracker.study.rows import split_practice, table_rows
from tracker.study.screen import place_picture
from tracker.wording import counted

# A difference between classes of this many pooled SDs is large enough to explain a pupil effect by itself.
LARGE_DIFFERENCE = 0.5


@dataclass(frozen=True)
class Overview:
    facts: dict[str, str]
    to_do: list[str]


def overview(study: Study) -> Overview:
    manifest = study.manifest
    practice, pictures = _split(manifest)
    if not pictures:
        return Overview({}, ["Add a folder of pictures."])
    plan = make_plan(manifest, seed=0)
    classes = Counter(map(manifest.valence_class, pictures))
    facts = {
        "Pictures": f"{len(pictures):,}" + (f", and {len(practice)} for practice" if practice else ""),
        "Valence classes": "\n".join(f"{classes[name]:,} {name}" for name in VALENCE_CLASSES),
        "Trials": f"{sum(not planned.practice for planned in plan.trials):,} for each participant",
        "Expected length": f"About {expected_seconds(manifest.protocol, plan) / 60:.0f} minutes",
    }
    to_do = []
    if classes[None]:
        to_do.append(f"{counted(classes[None], 'picture')} with no norms: add a table, or collect ratings.")
    if missing := sum(not study.picture_path(picture).is_file() for picture in pictures):
        to_do.append(f"{counted(missing, 'picture')} with no file: add their folder to show them.")
    sizes = Counter(size for picture in pictures if (size := manifest.size_of(picture)))
    if manifest.screen is None:
        to_do.append("Measure the screen before you record with a tracker.")
    elif sizes:
        screen, wanted_deg = manifest.screen, manifest.protocol.picture_width_deg
        places = {size: place_picture(screen, *size, wanted_deg) for size in sizes}
        angles = np.array([screen.extent_deg(place.width_px, place.height_px) for place in places.values()])
        facts["Visual angle"] = f"{_span(angles[:, 0])} wide\n{_span(angles[:, 1])} high"
    if manifest.text.consent_is_placeholder:
        to_do.append("Write the consent text. Until then, only pilots can be recorded.")
    return Overview(facts, to_do + design_warnings(manifest, manifest.screen))


def _split(manifest: Manifest) -> tuple[list[Picture], list[Picture]]:
    design = design_of(manifest).model_copy(update={"tables": {}})
    try:
        parts = split_practice(manifest, design, PICTURES, table_rows(manifest, design, PICTURES))
    except FovealError:
        return [], []
    return [manifest.pictures[row] for row in parts[0]], [manifest.pictures[row] for row in parts[1]]


def _span(degrees: np.ndarray) -> str:
    return "–".join(dict.fromkeys([f"{degrees.min():.1f}", f"{degrees.max():.1f}"])) + "°"


def balance(study: Study, progress: Progress) -> Section:
    """How the valence classes differ in things other than valence."""
    manifest = study.manifest
    rows = {
        picture.name: (manifest.valence_class(picture) or "no norms", manifest.norm(picture, "arousal"))
        for picture in _split(manifest)[1]
    }
    table = pd.DataFrame(rows.values(), list(rows), ["class", "arousal"]).astype({"arousal": float})
    if any(study.picture_path(picture).is_file() for picture in manifest.pictures):
        table = table.join(picture_features(study, ["luminance"], progress=progress)["luminance"])
    labels = {"luminance": "Relative luminance (0–1)", "contrast": "RMS contrast", "arousal": "Arousal (1–9)"}
    measures = [name for name in labels if name in table and table[name].notna().any()]
    groups = {name: table[table["class"] == name] for name in (*VALENCE_CLASSES, "no norms")}
    groups = {name: group for name, group in groups.items() if len(group)}
    summary = pd.DataFrame(
        {"Class": name, "Pictures": len(group)} | {f"Mean {measure}": group[measure].mean() for measure in measures}
        for name, group in groups.items()
    )
    charts = [_by_class(groups, measure, labels[measure]) for measure in measures]
    advice = "Pupil size follows brightness first and arousal second, so classes should be alike in both."
    if "luminance" not in measures:
        advice += " Brightness cannot be measured without the picture files."
    return Section("Balance between the classes", [advice, ReportTable("The classes", summary), *charts])


def _by_class(groups: dict[str, pd.DataFrame], measure: str, label: str) -> Chart:
    values = {name: group[measure].dropna() for name, group in groups.items()}
    series = [
        Series("box", name, np.array([place]), each.to_numpy())
        for place, (name, each) in enumerate(values.items())
        if len(each)
    ]
    rated = {name: each for name, each in values.items() if name in VALENCE_CLASSES and len(each) > 1}
    caption = ""
    spread = np.sqrt(
        np.average([v.var() for v in rated.values()], weights=[len(v) - 1 for v in rated.values()]) if rated else 0
    )
    if len(rated) > 1 and spread > 0:
        low, *_, high = sorted(rated, key=lambda name: rated[name].mean())
        gap = (rated[high].mean() - rated[low].mean()) / spread
        verdict = "Unbalanced" if gap >= LARGE_DIFFERENCE else "Balanced"
        caption = f"{verdict}: {high} pictures lie {gap:.2f} SD above {low} ones."
    return Chart(measure.capitalize(), "Valence class", label, series, list(groups), caption=caption)
