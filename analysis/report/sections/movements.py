"""Fixations and saccades: their distributions, and how they differ by valence class and by observer group."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.dataset.dataset import Dataset
from analysis.dataset.observers import MIN_GROUP_SIZE
from analysis.dataset.settings import HAND_GROUPS
from analysis.report.content import Chart, ReportTable, Section, Series
from analysis.report.sections.looking import map_figure
from analysis.report.sections.shapes import by_class, class_boxes, means_table, pairs_table, tests_table
from analysis.report.wording import in_sentence, listing, number, p_clause, percent
from analysis.results import measures as gaze
from analysis.results.effects import Effect, compared_groups
from analysis.results.measures import Measures
from analysis.statistics.anova import ALPHA

_MAX_GROUP_MAPS = 5


def movements_section(dataset: Dataset, measures: Measures) -> Section:
    fixations = dataset.fixations
    trials = measures.trials
    saccades = dataset.saccades[dataset.saccades["on_picture"]]
    durations = fixations["duration_ms"][fixations["timed"]]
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
    sample_ms = 1000 / trials["rate_hz"].where(trials["rate_hz"] > 0).fillna(1000).median()
    lengths = saccades[measures.length.column.removeprefix("saccade_")]
    for measure, values in (
        (gaze.DURATION, durations),
        (measures.length, lengths),
        (gaze.SLOPE, saccades["slope_deg"]),
    ):
        if values.count() > 1:
            section.items.append(_histogram(measure, values.dropna().to_numpy(), sample_ms))
    return section


def _histogram(measure: gaze.Measure, values: np.ndarray, sample_ms: float) -> Chart:
    if measure is gaze.SLOPE:
        edges = np.linspace(0, 180, 31)
        caption = "0 and 180 are horizontal, and 90 is vertical."
    else:
        top = max(np.quantile(values, 0.995), 1e-6)
        # Durations come in whole samples, so bins of any other width would show stripes.
        grain = sample_ms if measure is gaze.DURATION else top / 3000
        width = grain * np.ceil(top / 30 / grain)
        edges = np.arange(0, top + 2 * width, width) - grain / 2
        caption = f"Median {number(np.median(values))}, mean {number(values.mean())}, SD {number(values.std(ddof=1))}."
    share = 100 * np.histogram(values, edges)[0] / len(values)
    series = Series("bars", measure.name, (edges[1:] + edges[:-1]) / 2, share)
    return Chart(f"{measure.name}: distribution", measure.label, "Share (%)", [series], caption=caption)


def valence_section(dataset: Dataset, measures: Measures, effects: list[Effect]) -> Section:
    section = Section("Gaze by valence class")
    pictures = measures.pictures
    if not effects:
        section.items.append(
            "Nothing is compared by valence class: that needs gaze on two pictures or more in each of two classes. "
            "Classes come from norms in the manifest, or from the study's own ratings."
        )
        return section
    section.items += [" ".join(verdicts(effects, "valence class")), _class_sizes(measures)]
    for effect in effects:
        if effect.measure is not gaze.PUPIL and (effect.found or effect.measure is not gaze.AWAY):
            test = effect.tests["pictures"]
            parts = f"F({test.df_effect:g}, {test.df_error:g}) = {number(test.f, 2)}", p_clause(test.p)
            caption = "A point for each picture. {}, {}.".format(*(part.replace(" ", "\xa0") for part in parts))
            measure = effect.measure
            section.items.append(class_boxes(pictures, measure.column, measure.name, measure.label, caption))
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


def _class_sizes(measures: Measures) -> ReportTable:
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
    return ReportTable(
        "Classes", pd.DataFrame(rows), caption + (f" {unclassed} pictures have no class." * bool(unclassed))
    )


def verdicts(effects: list[Effect], factor: str) -> list[str]:
    """What the tests found: a sentence for each effect, and one for the rest."""
    sentences = []
    for effect in (effect for effect in effects if effect.found):
        test = next(iter(effect.tests.values()))
        unit = f" {effect.measure.unit}" * (effect.measure is not gaze.IOVC)
        lowest, *_, highest = sorted(test.means, key=lambda mean: mean.mean)
        sentences.append(
            f"{effect.measure.name} differs by {factor}: {number(highest.mean)}{unit} for {highest.level} against "
            f"{number(lowest.mean)} for {lowest.level} "
            f"(η² = {number(test.eta_squared, 2)}, Holm {p_clause(effect.p_holm)})."
        )
    # Figures show the plain p-values, so an effect that only the correction removed is not called absent.
    near = [effect for effect in effects if not effect.found and effect.p < ALPHA]
    if names := [in_sentence(effect.measure.name) for effect in near]:
        sentences.append(f"For {listing(names)}, a difference by {factor} does not survive Holm's correction.")
    if names := [in_sentence(effect.measure.name) for effect in effects if effect.p >= ALPHA]:
        sentences.append(f"There is no evidence that {listing(names, 'or')} differs by {factor}.")
    return sentences


def group_factor(dataset: Dataset) -> str:
    return "group" if dataset.settings.group_by == HAND_GROUPS else str(dataset.settings.group_by)


def groups_section(dataset: Dataset, effects: list[Effect], scores: pd.DataFrame, scaled: pd.DataFrame) -> Section:
    section = Section("Observer groups")
    factor = group_factor(dataset)
    if not effects:
        section.items.append(
            f"Observers are not compared by {factor}: that needs two groups of at least {MIN_GROUP_SIZE} "
            "participants, from the answers in private/ or from groups in the analysis settings."
        )
        return section
    groups = compared_groups(dataset)
    sizes = pd.Series(groups).value_counts().sort_index()
    section.items.append(
        f"Groups by {factor}: {listing(f'{name} ({size} participants)' for name, size in sizes.items())}. "
        + " ".join(verdicts(effects, factor))
    )
    section.items.append(_group_profile(effects, list(sizes.index), factor))
    maps = []
    for name in sizes.index[:_MAX_GROUP_MAPS]:
        own = scaled[scaled["participant"].isin([who for who, group in groups.items() if group == name])]
        if len(own):
            maps.append(map_figure(dataset, own, f"Mean fixation map: {name}"))
    peak = max((float(np.nan_to_num(each.values).max()) for each in maps), default=0)
    section.items += [
        *(replace(each, value_range=(0, peak)) for each in maps),  # One scale, so that colours compare.
        means_table(effects, "participants", "IOVC is scored against equal numbers from every group."),
        tests_table(
            effects,
            "The participant is the unit, since a test across pictures finds differences between any two sets of "
            f"people. Holm p is adjusted for {len(effects)} measures.",
        ),
        pairs_table(effects, "participants"),
    ]
    if len(scores):
        own = scores.groupby(scores.index.map(groups))[["observers", "own"]].mean()
        rows = (
            own.assign(observers=own["observers"].mean())
            .round({"observers": 1, "own": 3})
            .reset_index()
            .set_axis(["Group", "Observers", "IOVC"], axis=1)
        )
        caption = "Each group on its own, cut at random to the size of the smallest on each picture."
        section.items.append(ReportTable("Agreement within each group", rows, caption))
    return section


def _group_profile(effects: list[Effect], groups: list[str], factor: str) -> Chart:
    """Only means: one participant's value, set beside participants.csv, would give their group away."""
    scores = np.full((len(groups), 3, len(effects)), np.nan)
    for place, effect in enumerate(effects):
        means = effect.tests["participants"].means
        centre = np.average([mean.mean for mean in means], weights=[mean.n for mean in means])
        sd = np.sqrt(np.average([mean.sd**2 for mean in means], weights=[mean.n - 1 for mean in means]))
        for mean in means:
            scores[groups.index(mean.level), :, place] = (np.array([mean.mean, mean.low, mean.high]) - centre) / sd
    series = [Series("bars", name, np.arange(len(effects)), *own) for name, own in zip(groups, scores, strict=True)]
    names = [effect.measure.name for effect in effects]
    caption = "Each group's mean and 95% interval, against the mean of all and the SD within groups."
    return Chart(f"Gaze by {factor}", "", "Difference (SDs)", series, names, caption=caption)
