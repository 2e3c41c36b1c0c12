"""Studies cut from real gaze, with labels dealt at random, so that any finding is false unless it is planted."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.common import DATA

CLASSES = np.array(["unpleasant", "neutral", "pleasant"])
MEASURES = ["duration_ms", "fixations", "length_px", "tilt_deg", "began_left"]
_WIDTH_PX = {"osie": 800, "emod": 1024}
_BIN_STARTS_MS = np.arange(0, 2500, 50)


@cache
def real_trials(name: str) -> pd.DataFrame:
    """A row for each trial. `curve` says whether gaze lay in the picture's left half, in each bin of time."""
    fixations = pd.read_csv(DATA / name / "fixations.csv")
    each = fixations.groupby(["participant", "picture"])
    steps = each[["x", "y"]].diff().abs()
    fixations["length_px"] = np.hypot(steps["x"], steps["y"])
    fixations["tilt_deg"] = np.degrees(np.arctan2(steps["y"], steps["x"]))
    fixations["left"] = (fixations["x"] < _WIDTH_PX[name] / 2).astype(float)
    fixations["end_ms"] = each["duration_ms"].cumsum()
    each = fixations.groupby(["participant", "picture"])
    trials = each[["duration_ms", "length_px", "tilt_deg"]].mean().assign(fixations=each.size())
    ends = fixations["end_ms"].to_numpy()
    left = fixations["left"].to_numpy()
    sides = [(np.append(left[rows], np.nan), ends[rows]) for rows in (each.indices[key] for key in trials.index)]
    trials["began_left"] = [side[1] for side, _ in sides]
    trials["curve"] = [side[np.searchsorted(own, _BIN_STARTS_MS, "right")] for side, own in sides]
    return trials.reset_index()


def sample(rng: np.random.Generator, pictures: int = 60, people: int = 15) -> pd.DataFrame:
    """Some of the trials of OSIE or EMOd."""
    trials = real_trials(rng.choice(list(_WIDTH_PX)))
    for unit, count in (("picture", pictures), ("participant", people)):
        sizes = trials[unit].value_counts().sort_index()
        regular = sizes.index[sizes > sizes.max() / 2]
        trials = trials[trials[unit].isin(rng.permutation(regular)[:count])]
    return trials.reset_index(drop=True)


def dealt(rng: np.random.Generator, units: pd.Series, classes: int = 3) -> np.ndarray:
    codes, names = pd.factorize(units)
    return CLASSES[rng.permutation(len(names)) % classes][codes]


def within_people(rng: np.random.Generator, pictures: int = 60, people: int = 15) -> pd.DataFrame:
    trials = sample(rng, pictures, people)
    return trials.assign(label=dealt(rng, trials["picture"]))


def between_people(rng: np.random.Generator) -> pd.DataFrame:
    """Each person sees one class. In half of the studies each class has its own pictures."""
    trials = sample(rng)
    trials["label"] = dealt(rng, trials["participant"])
    return trials if rng.random() < 0.5 else trials[trials["label"] == dealt(rng, trials["picture"])]


def themes(rng: np.random.Generator) -> pd.DataFrame:
    """Pictures that drew similar gaze make a theme, and a theme has one label."""
    trials = sample(rng)
    means = trials.groupby("picture")[MEASURES].mean()
    likeness = ((means - means.mean()) / means.std()) @ rng.normal(size=len(MEASURES))
    trials["theme"] = trials["picture"].map(likeness.rank(method="first") // 4).astype(str)
    return trials.assign(label=dealt(rng, trials["theme"]))


def subsets(rng: np.random.Generator) -> pd.DataFrame:
    """Each person sees 25 of the pictures."""
    return within_people(rng, 90).sample(frac=1, random_state=rng).groupby("participant").head(25)


def unequal_loss(rng: np.random.Generator) -> pd.DataFrame:
    trials = within_people(rng)
    return trials[(trials["label"] != CLASSES[0]) | (rng.random(len(trials)) > rng.uniform(0.4, 0.67))]


def differing_people(rng: np.random.Generator, people: int = 15) -> pd.DataFrame:
    """Each person has an effect of their own, and these average zero. In half of the studies it is of one class."""
    trials = within_people(rng, people=people)
    who = pd.factorize(trials["participant"])[0]
    own = rng.normal(size=(who.max() + 1, 3)) * ([1, 1, 1] if rng.random() < 0.5 else [1.5, 0, 0])
    shift = own[who, pd.Categorical(trials["label"], CLASSES).codes]
    for column in ("duration_ms", "length_px"):
        trials[column] *= np.exp(0.3 * np.log(trials[column].clip(lower=1)).std() * shift)
    trials["tilt_deg"] += 0.3 * trials["tilt_deg"].std() * shift
    trials["curve"] += 0.1 * shift
    return trials


def rotated(rng: np.random.Generator) -> pd.DataFrame:
    """A condition that each picture has for half of the people."""
    trials = sample(rng, 40)
    return trials.assign(label=(dealt(rng, trials["participant"], 2) == dealt(rng, trials["picture"], 2)))


def continuous(rng: np.random.Generator) -> pd.DataFrame:
    trials = sample(rng, 40)
    return trials.assign(label=rng.exponential(size=40)[pd.factorize(trials["picture"])[0]])


def pairs(rng: np.random.Generator) -> pd.DataFrame:
    """Trials on two pictures stand for one on a pair. In half of the studies each person has other partners."""
    trials = sample(rng, 48)
    trials["is_own"] = dealt(rng, trials["picture"], 2) == CLASSES[0]
    order = rng.random(len(trials)) if rng.random() < 0.5 else pd.factorize(trials["picture"])[0]
    trials["pair"] = pd.Series(order).groupby([trials["participant"], trials["is_own"]]).rank()
    both = trials[trials["is_own"]].merge(
        trials[~trials["is_own"]], on=["participant", "pair"], suffixes=("", "_other")
    )
    return both[["participant", "picture"]].assign(
        partner=both["picture_other"],
        dwell_share=both["duration_ms"] / (both["duration_ms"] + both["duration_ms_other"]),
        first_look=np.sign(both["length_px"] - both["length_px_other"]).map({1: 1.0, -1: 0.0}),
        curve=both["curve"] - both["curve_other"],
    )


DESIGNS: dict[str, Callable[[np.random.Generator], pd.DataFrame]] = {
    "Within people": within_people,
    "Between people": between_people,
    "Themes": themes,
    "Subsets of pictures": subsets,
    "Unequal loss": unequal_loss,
    "People who differ in their effect": differing_people,
    "Three participants": lambda rng: within_people(rng, people=3),
    "Three participants who differ": lambda rng: differing_people(rng, people=3),
    "Six participants who differ": lambda rng: differing_people(rng, people=6),
    "Twelve pictures": lambda rng: within_people(rng, pictures=12),
    "A rotated condition": rotated,
    "A continuous factor": continuous,
}
