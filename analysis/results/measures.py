"""The one table of measures. It feeds the tests, the figures, the CSV files and their dictionary."""

from typing import Literal, NamedTuple

from tracker.session.questions import Question


class Measure(NamedTuple):
    column: str
    name: str
    unit: str
    meaning: str
    weight: str | None = None  # The column that counts the events behind a mean, so that events pool evenly.
    per: Literal["picture"] | None = None  # It pools the observers of a whole picture.
    is_shared: bool = False  # Pictures that stand side by side take it from each other.

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})"


_SACCADES = "saccades_on_picture"
_EQUAL = "from an equal number of each picture's observers, drawn at random"

DURATION = Measure(
    "fixation_duration_ms",
    "Fixation duration",
    "ms",
    "mean duration of the fixations marked `timed`",
    "fixations_timed",
)
FIXATIONS = Measure("fixations_per_trial", "Fixation count", "per trial", "mapped fixations in a trial", is_shared=True)
LENGTH = Measure("saccade_length_deg", "Saccade length", "degrees", "mean length of saccades on the picture", _SACCADES)
LENGTH_PX = LENGTH._replace(column="saccade_length_px", unit="picture pixels")
TILT = Measure("saccade_tilt_deg", "Saccade tilt", "degrees", "their mean angle, from 0 level to 90 upright", _SACCADES)
AWAY = Measure("looking_away_percent", "Looking away", "%", "share of fixation time beside the picture", is_shared=True)
IOVC = Measure("iovc_mean", "IOVC", "ROC area", "how well the other observers' map predicts an observer's fixations")
PUPIL = Measure("pupil_change_mm", "Pupil response", "mm", "mean size in the response window, less the baseline")
PUPIL_PERCENT = PUPIL._replace(column="pupil_change_percent", unit="%")
# Each trial has these, and so has each picture and each participant, as the mean.
OF_TRIALS = (DURATION, FIXATIONS, LENGTH, LENGTH_PX, TILT, AWAY, IOVC, PUPIL, PUPIL_PERCENT)

SLOPE = Measure(
    "saccade_slope_deg",
    "Saccade slope",
    "degrees",
    "plain mean of slopes from 0 to 180, only for the ANOVA of Tavakoli et al.; for direction, use the tilt",
    _SACCADES,
)
ENTROPY = Measure("entropy_bits", "Map entropy", "bits", "Shannon entropy of the density map, at one scale for all")
EQUAL_IOVC = Measure("iovc_equal", "IOVC", "ROC area", f"IOVC {_EQUAL}", per="picture", is_shared=True)
EQUAL_ENTROPY = Measure("entropy_equal_bits", "Map entropy", "bits", f"entropy {_EQUAL}", per="picture", is_shared=True)
OF_PICTURES = (SLOPE, ENTROPY, EQUAL_IOVC, EQUAL_ENTROPY)


def scale_range(question: Question) -> str:
    return "points" if question.low is None or question.high is None else f"{question.low:g} to {question.high:g}"


def rating(name: str, question: Question) -> Measure:
    word = "score" if question.kind == "score" else "rating" if question.kind == "scale" else "answer"
    return Measure(f"{name}_{word}", f"{_capital(name)} {word}", scale_range(question), "the answer as a number")


def reaction_time(name: str) -> Measure:
    meaning = "from the slide's onset to the key, without wrong answers"
    return Measure(f"{name}_rt_ms", f"Reaction time to {name}", "ms", meaning)


def accuracy(name: str) -> Measure:
    return Measure(f"{name}_correct", f"Accuracy on {name}", "share", "1 for a right answer and 0 for a wrong one")


def choice(name: str, option: str) -> Measure:
    return Measure(f"{name}_chosen", f"Answering {option} to {name}", "share", "1 for this answer and 0 for the other")


def of_area(name: str) -> dict[str, Measure]:
    """By the column of the areas' own table that each comes from."""
    return {
        "total_fixation_ms": Measure(f"{name}_dwell_ms", f"Dwell on {name}", "ms", "summed fixations in the area"),
        "looked": Measure(f"{name}_looked", f"Looking at {name}", "share", "1 if the area was fixated, and else 0"),
        "time_to_first_fixation_ms": Measure(
            f"{name}_first_ms", f"Time to {name}", "ms", "from onset to the first fixation in the area"
        ),
    }


def _capital(name: str) -> str:
    return (name[:1].upper() + name[1:]).replace("_", " ")
