"""What a study's design amounts to, before anybody is recorded: its length, visual angles and balance."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.pictures.extraction.extract import picture_features
from analysis.report.content import Chart, ReportTable, Section, Series
from tracker.progress import Progress, no_progress
from tracker.protocol.preflight import design_warnings
from tracker.study.editing.checks import LARGE_DIFFERENCE, flags, problems, widest_gap
from tracker.study.folder import Study
from tracker.study.manifest import VALENCE_CLASSES, Manifest, Picture
from tracker.study.model.design import VALENCE_CLASS, Design
from tracker.study.model.layout import place_element
from tracker.study.model.slides import SLOTS
from tracker.study.planning.counterbalancing import round_size
from tracker.study.planning.duration import expected_seconds
from tracker.study.planning.example import example_slides
from tracker.study.planning.plan import make_plan
from tracker.study.presets.catalogue import pairing_notes
from tracker.study.presets.designs import design_of
from tracker.study.presets.pairing import Kinds, kinds_of
from tracker.study.rows import picture_row, table_rows
from tracker.study.screen import Screen
from tracker.wording import counted

_MOST_KINDS = 6
_NO_KIND = "no norms"


@dataclass(frozen=True)
class Overview:
    facts: dict[str, str]
    to_do: list[str]
    problems: list[str] = field(default_factory=list)  # These keep a session from starting.
    trial_counts: dict[tuple[int, str], int] = field(default_factory=dict)  # By visit, from 0, and block.


def overview(study: Study, progress: Progress = no_progress) -> Overview:
    """`progress` is called between the steps, so that work on an outdated design can be dropped."""
    manifest = study.manifest
    pictures = [picture for picture in manifest.pictures if not picture.practice]
    if not manifest.pictures and manifest.design is None:
        return Overview({}, ["Add a folder of pictures."])
    spare = len(manifest.pictures) - len(pictures)
    facts = {"Pictures": f"{len(pictures):,}" + (f", and {spare} for practice" if spare else "")}
    kinds = kinds_of(manifest)
    if kinds.pictures:
        counts = [f"{len(kinds.pictures[name]):,} {name}" for name in _in_order(kinds.pictures)]
        title = "Valence classes" if kinds.column == VALENCE_CLASS else kinds.column.capitalize()
        facts[title] = "\n".join(counts[:_MOST_KINDS] + ["…"] * (len(counts) > _MOST_KINDS))
    to_do = _to_do(study, pictures, kinds)
    if blocking := problems(manifest):
        # A template's own account of why it has no trials says more than the planner's.
        return Overview(facts, to_do, pairing_notes(manifest) or blocking)
    progress("", 1, 4)
    design = design_of(manifest)
    plans = [make_plan(manifest, 0, visit=visit + 1) for visit in range(len(design.visits))]
    trials = [Counter(trial.block for trial in plan.trials if not trial.practice) for plan in plans]
    minutes = [f"{expected_seconds(manifest.protocol, plan) / 60:.0f}" for plan in plans]
    facts["Trials"] = " + ".join(f"{counts.total():,}" for counts in trials) + " for each participant"
    facts["Expected length"] = f"About {' + '.join(minutes)} minutes"
    if (size := round_size(design)) > 1:
        facts["Counterbalancing"] = f"Even after every {size} participants"
    if manifest.screen and len(angles := _angles(manifest, manifest.screen, design)):
        facts["Visual angle"] = f"{_span(angles[:, 0])} wide\n{_span(angles[:, 1])} high"
    progress("", 2, 4)
    to_do += flags(manifest) + pairing_notes(manifest)
    progress("", 3, 4)
    to_do += design_warnings(manifest, manifest.screen)
    by_block = {(visit, block): count for visit, counts in enumerate(trials) for block, count in counts.items()}
    return Overview(facts, to_do, [], by_block)


def _in_order(kinds: Collection[str]) -> list[str]:
    return [name for name in dict.fromkeys([*VALENCE_CLASSES, *kinds]) if name in kinds]


def _to_do(study: Study, pictures: list[Picture], kinds: Kinds) -> list[str]:
    manifest = study.manifest
    to_do = []
    unsorted = len(pictures) - sum(map(len, kinds.pictures.values()))
    if unsorted and kinds.column == VALENCE_CLASS:
        to_do.append(f"{counted(unsorted, 'picture')} with no norms: add a table, or collect ratings.")
    if missing := sum(not study.picture_path(picture).is_file() for picture in pictures):
        to_do.append(f"{counted(missing, 'picture')} with no file: add their folder to show them.")
    if manifest.screen is None:
        to_do.append("Measure the screen before you record with a tracker.")
    if manifest.text.consent_is_placeholder:
        to_do.append("Write the consent text. Until then, only pilots can be recorded.")
    return to_do


def _angles(manifest: Manifest, screen: Screen, design: Design) -> np.ndarray:
    """The width and height of each size of picture, in each place that a main slide gives it."""
    sizes = {size for picture in manifest.pictures if (size := manifest.size_of(picture))}
    blocks = [block for visit in design.visits for block in visit.trial_blocks.values()]
    mains = [example_slides(manifest, design, block)[block.main_index] for block in blocks]
    slots = SLOTS | design.slots
    places = [
        place_element(screen, slots[element.slot], element, size, manifest.protocol.picture_width_deg)
        for slide in mains
        for element in slide.elements
        if element.kind == "picture" and element.slot in slots
        for size in sizes
    ]
    return np.array([screen.extent_deg(place.width_px, place.height_px) for place in places])


def _span(degrees: np.ndarray) -> str:
    return "–".join(dict.fromkeys([f"{degrees.min():.1f}", f"{degrees.max():.1f}"])) + "°"


def balance(study: Study, progress: Progress) -> Section:
    """How the classes of the pictures that are shown differ in other things."""
    manifest = study.manifest
    design = design_of(manifest)
    column = kinds_of(manifest).column
    tables = {block.table for visit in design.visits for block in visit.trial_blocks.values()}
    used = {cell for name in tables for row in table_rows(manifest, design, name) for cell in row.values()}
    shown = [picture for picture in manifest.pictures if picture.name in used] or manifest.pictures
    rows = {
        picture.name: (picture_row(manifest, picture).get(column) or _NO_KIND, manifest.norm(picture, "arousal"))
        for picture in shown
        if not picture.practice
    }
    table = pd.DataFrame(rows.values(), list(rows), ["class", "arousal"]).astype({"arousal": float})
    if any(study.picture_path(picture).is_file() for picture in manifest.pictures):
        table = table.join(picture_features(study, ["luminance"], progress=progress)["luminance"])
    labels = {"luminance": "Relative luminance (0–1)", "contrast": "RMS contrast", "arousal": "Arousal (1–9)"}
    measures = [name for name in labels if name in table and table[name].notna().any()]
    groups = {name: table[table["class"] == name] for name in _in_order(sorted(set(table["class"])))}
    summary = pd.DataFrame(
        {"Class": name, "Pictures": len(group)} | {f"Mean {measure}": group[measure].mean() for measure in measures}
        for name, group in groups.items()
    )
    charts = [_by_class(groups, measure, labels[measure], column) for measure in measures]
    advice = "Pupil size follows brightness first and arousal second, so classes should be alike in both."
    if "luminance" not in measures:
        advice += " Brightness cannot be measured without the picture files."
    return Section("Balance between the classes", [advice, ReportTable("The classes", summary), *charts])


def _by_class(groups: dict[str, pd.DataFrame], measure: str, label: str, column: str) -> Chart:
    values = {name: group[measure].dropna() for name, group in groups.items()}
    series = [
        Series("box", name, np.array([place]), each.to_numpy())
        for place, (name, each) in enumerate(values.items())
        if len(each)
    ]
    caption = ""
    if gap := widest_gap({name: each.tolist() for name, each in values.items() if name != _NO_KIND}):
        low, high, size = gap
        verdict = "Unbalanced" if size >= LARGE_DIFFERENCE else "Balanced"
        caption = f"{verdict}: {high} pictures lie {size:.2f} SD above {low} ones."
    return Chart(measure.capitalize(), column.capitalize(), label, series, list(groups), caption=caption)
