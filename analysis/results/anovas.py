"""The ANOVAs of Tavakoli, Laaksonen and Rahtu (2017), kept for comparison with the paper. They give no verdict."""

from typing import NamedTuple

import pandas as pd

from analysis.results import measures
from analysis.results.gaze_measures import GazeMeasures
from analysis.results.measures import Measure
from analysis.statistics import anova
from tracker.study.manifest import VALENCE_CLASSES

ALL = "all"
GENDER_AGREED = "gender-agreed"


class PaperAnova(NamedTuple):
    picture_set: str
    measure: Measure
    test: anova.Anova


def paper_anovas(gaze: GazeMeasures) -> list[PaperAnova]:
    """Across pictures' means, on all pictures and on those that men and women put in the same class."""
    pictures = gaze.pictures
    sets = {ALL: pictures}
    if not (agreed := pictures["gender_agreed"].fillna(False).astype(bool)).all():
        sets[GENDER_AGREED] = pictures[agreed]
    return [
        PaperAnova(name, measure, test)
        for name, rows in sets.items()
        for measure in (measures.DURATION, gaze.length, measures.SLOPE)
        if (test := anova.between(rows[measure.column], rows["valence_class"], VALENCE_CLASSES))
    ]


def anova_tables(anovas: list[PaperAnova]) -> dict[str, pd.DataFrame]:
    tests = []
    means = []
    pairs = []
    for picture_set, measure, test in anovas:
        keys = {"picture_set": picture_set, "measure": measure.column}
        tests.append(keys | vars(test))
        means += [keys | mean._asdict() for mean in test.means]
        pairs += [keys | pair._asdict() for pair in test.pairs]
    return {"anova": pd.DataFrame(tests), "anova_means": pd.DataFrame(means), "anova_pairs": pd.DataFrame(pairs)}


def pupil_drivers(gaze: GazeMeasures) -> dict[str, anova.Anova]:
    """How the valence classes differ in the two things known to move the pupil."""
    pictures = gaze.pictures.dropna(subset=gaze.pupil.column)
    tests = {
        column: anova.between(pictures[column], pictures["valence_class"], VALENCE_CLASSES)
        for column in ("luminance", "arousal")
    }
    return {column: test for column, test in tests.items() if test}
