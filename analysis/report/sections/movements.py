"""Fixations and saccades: their distributions, and how they differ by valence class and by observer group."""

import numpy as np
import pandas as pd

from analysis.gaze import measures as gaze
from analysis.gaze.dataset import Dataset
from analysis.gaze.measures import Measures
from analysis.gaze.observers import MIN_GROUP_SIZE
from analysis.gaze.settings import HAND_GROUPS
from analysis.report.content import Chart, Section, Series, Table
from analysis.report.sections.shapes import by_class, class_boxes, means_table, pairs_table, tests_table
from analysis.report.wording import in_sentence, listing, number, p_clause, percent
from analysis.statistics.anova import ALPHA
from analysis.statistics.effects import Effect, compared_groups


def movements_section(dataset: Dataset, measures: Measures) -> Section:
    fixations, trials = dataset.fixations, measures.trials
    saccades, durations = dataset.saccades[dataset.saccades["on_picture"]], fixations["duration_ms"][fixations["timed"]]
    section = Section("Fixations and saccades")
    section.items.append(
        f"{trials['fixations_on_picture'].sum():,} fixations fell on the pictures and "
        f"{trials['fixations_off_picture'].sum():,} off them, where they are counted apart."
        + (
            f" Another {fixations['early'].sum():,} began before the picture appeared, and are in no map or mean."
            if fixations["early"].any()
            else ""
        )
        + (
            " Where only fixations are known, a saccade is the step from one fixation to the next."
            if not trials["has_gaze"].all()
            else ""
        )
    )
    lengths = saccades[measures.length.column.removeprefix("saccade_")]
    for measure, values in (
        (gaze.DURATION, durations),
        (measures.length, lengths),
        (gaze.SLOPE, saccades["slope_deg"]),
    ):
        if values.count() > 1:
            section.items.append(_histogram(measure, values.dropna().to_numpy()))
    return section


def _histogram(measure: gaze.Measure, values: np.ndarray) -> Chart:
    if measure is gaze.SLOPE:
        edges, caption = np.linspace(0, 180, 31), "0 and 180 are horizontal, and 90 is vertical."
    else:
        top = max(np.quantile(values, 0.995), 1e-6)
        # Measured durations come in whole samples, so bins of any other width would show stripes.
        steps = np.diff(np.unique(values.round(0)))
        grain = np.median(steps[steps > 1]) if measure is gaze.DURATION and (steps > 3).mean() > 0.2 else 0
        width = grain * np.ceil(top / 30 / grain) if grain else top / 30
        edges = np.arange(0, top + width, width) + grain / 2
        caption = f"Median {number(np.median(values))}, mean {number(values.mean())}, SD {number(values.std(ddof=1))}."
    share = 100 * np.histogram(values, edges)[0] / len(values)
    series = Series("bars", measure.name, (edges[1:] + edges[:-1]) / 2, share)
    return Chart(f"{measure.name}: distribution", measure.label, "Share (%)", [series], caption=caption)


def valence_section(dataset: Dataset, measures: Measures, effects: list[Effect]) -> Section:
    section, pictures = Section("Gaze by valence class"), measures.pictures
    if not effects:
        section.items.append(
            "Nothing is compared by valence class: that needs gaze on two pictures or more in each of two classes. "
            "Classes come from norms in the manifest, or from the study's own ratings."
        )
        return section
    section.items += [verdicts(effects, "valence class"), _class_sizes(measures)]
    for effect in effects:
        if effect.measure is not gaze.PUPIL and (effect.found or effect.measure is not gaze.AWAY):
            test = effect.tests["pictures"]
            caption = (
                f"A point for each picture. F({test.df_effect:g},\xa0{test.df_error:g})\xa0=\xa0{number(test.f, 2)}, "
            )
            measure = effect.measure
            section.items.append(
                class_boxes(pictures, measure.column, measure.name, measure.label, f"{caption}{p_clause(test.p)}.")
            )
    adjusted = " Pupil response is adjusted for luminance." if effects[-1].measure is gaze.PUPIL else ""
    section.items += [
        means_table(effects, "pictures", f"Means over pictures.{adjusted}"),
        tests_table(
            effects,
            "Across pictures: one-way ANOVA. Across participants: repeated measures, with Greenhouse-Geisser degrees "
            "of freedom and partial η². A measure differs only if both tests say so: Holm p is the larger of the two "
            f"p-values, adjusted for {len(effects)} measures.{adjusted}",
        ),
        pairs_table(effects, "pictures"),
    ]
    return section


def _class_sizes(measures: Measures) -> Table:
    seen = measures.pictures[measures.pictures["observers"] > 0]
    parts = by_class(seen)
    total = sum(part["fixations_on_picture"].sum() for part in parts.values())
    rows = [
        {
            "Class": name,
            "Pictures": len(part),
            "Valence, mean (SD)": f"{number(part['valence'].mean(), 2)} ({number(part['valence'].std(), 2)})",
            "Fixations": int(part["fixations_on_picture"].sum()),
            "Share of fixations": percent(part["fixations_on_picture"].sum() / total if total else np.nan),
        }
        for name, part in parts.items()
    ]
    unclassed = seen["valence_class"].isna().sum()
    caption = "On 1-9, under 4 is unpleasant and over 6 is pleasant."
    return Table("Classes", pd.DataFrame(rows), caption + (f" {unclassed} pictures have no class." * bool(unclassed)))


def verdicts(effects: list[Effect], factor: str) -> str:
    """What the tests found, in a few sentences."""
    sentences = []
    for effect in (effect for effect in effects if effect.found):
        test = next(iter(effect.tests.values()))
        strongest = min(test.pairs, key=lambda pair: (pair.p, -abs(pair.difference)))
        higher, lower = (strongest.second, strongest.first)[:: 1 if strongest.difference > 0 else -1]
        where = f", and is higher for {higher} than for {lower}" if strongest.p < ALPHA else ""
        sentences.append(
            f"{effect.measure.name} differs by {factor} (η² = {number(test.eta_squared, 2)}, "
            f"Holm {p_clause(effect.p_holm)}){where}."
        )
    if others := [in_sentence(effect.measure.name) for effect in effects if not effect.found]:
        sentences.append(f"There is no evidence that {listing(others, 'or')} differs by {factor}.")
    return " ".join(sentences)


def groups_section(dataset: Dataset, effects: list[Effect], scores: pd.DataFrame) -> Section:
    section, question = Section("Observer groups"), dataset.settings.group_by
    factor = "group" if question == HAND_GROUPS else question
    if not effects:
        section.items.append(
            f"Observers are not compared by {factor}: that needs two groups of at least {MIN_GROUP_SIZE} "
            "participants, from the answers in private/ or from groups in the analysis settings."
        )
        return section
    sizes = pd.Series(compared_groups(dataset)).value_counts().sort_index()
    section.items.append(
        f"Groups by {factor}: {listing(f'{name} ({size} participants)' for name, size in sizes.items())}. "
        + verdicts(effects, str(factor))
    )
    for effect in effects:
        # Only means: one participant's value, set beside participants.csv, would give their group away.
        means = effect.tests["participants"].means
        _, _, mean, _, low, high = (np.array(values) for values in zip(*means, strict=True))
        series = Series("points", "mean", np.arange(len(means)), mean, low, high)
        label, names = effect.measure.label, [item.level for item in means]
        caption = f"Mean and 95% interval over participants, {p_clause(effect.tests['participants'].p)}."
        section.items.append(
            Chart(
                f"{effect.measure.name} by {factor}", str(factor).capitalize(), label, [series], names, caption=caption
            )
        )
    section.items += [
        means_table(effects, "participants", "IOVC is scored against equal numbers from every group."),
        tests_table(
            effects,
            "The participant is the unit, since a test across pictures finds differences between any two sets of "
            f"people. Holm p is adjusted for {len(effects)} measures.",
        ),
        pairs_table(effects, "participants"),
    ]
    if len(scores):
        own = scores.groupby(scores.index.map(compared_groups(dataset)))[["observers", "own"]].mean()
        rows = own.round({"observers": 1, "own": 3}).reset_index().set_axis(["Group", "Observers", "IOVC"], axis=1)
        caption = "Each group on its own, cut at random to the size of the smallest on each picture."
        section.items.append(Table("Agreement within each group", rows, caption))
    return section
