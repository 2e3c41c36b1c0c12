"""The record of one classification, as it is stored and printed."""

from typing import Any

from pydantic import Field

from analysis.learning.inference import Score
from analysis.learning.request import Request, Target
from tracker import VERSION
from tracker.models import Model

ALL_PICTURES = "all pictures"
DETECTED = "detected ImageNet category"


class Experiment(Model):
    """One row of a table. It has a score, or the reason why it has none."""

    features: tuple[str, ...]
    target: Target = "valence"
    picture_set: str = ALL_PICTURES
    observers: int | None = None
    """Set where only this many observers of each picture were used."""
    usual: Score | None = None
    grouped: Score | None = None
    """With whole content groups held out."""
    skipped: str = ""
    grouped_skipped: str = ""

    @property
    def name(self) -> str:
        return " + ".join(self.features)


class Prediction(Model):
    picture: str
    actual: str
    predicted: str
    share_correct: float


class Run(Model):
    """Outside a paper's table, the first experiment is the one asked for: all its sets together."""

    request: Request
    experiments: list[Experiment]
    groups: str = ""
    """What the content groups are, in words."""
    content_only: Score | None = None
    """From nothing but each picture's content group."""
    permutation_p: float | None = None
    predictions: list[Prediction] = Field(default_factory=list)
    categories: dict[str, list[int]] = Field(default_factory=dict)
    """Pictures in each valence class, for each detected ImageNet category."""
    categories_within: dict[str, dict[str, list[int]]] = Field(default_factory=dict)
    """The same for each of the paper's narrower picture sets."""
    notes: list[str] = Field(default_factory=list)
    simulated: bool = False
    fingerprint: str = ""
    version: str = VERSION

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys(name for experiment in self.experiments for name in experiment.features))

    @property
    def headline(self) -> Score:
        """The score asked for, which holds groups out if `group_by` was given. A table's is its best row."""
        if self.request.paper:
            rows = [each for each in self.experiments if each.observers is None]
            return min(filter(None, map(self.asked_for, rows)), key=lambda score: score.p_value)
        score = self.asked_for(self.experiments[0])
        assert score is not None  # Without it there is an error, and no run.
        return score

    def asked_for(self, experiment: Experiment) -> Score | None:
        return experiment.grouped if self.request.group_by and not self.request.paper else experiment.usual

    def summary(self) -> dict[str, Any]:
        """The headline's keys, then the rest. The best row of a table was picked, so its p-value is corrected."""
        headline = self.headline
        lead = self.experiments[0]
        whole = self.model_dump(mode="json", exclude={"predictions", "fingerprint"})
        if self.request.paper:
            lead = next(each for each in self.experiments if each.usual is headline)
            headline = headline.model_copy(update={"p_value": headline.p_corrected})
        return headline.model_dump(mode="json") | lead.model_dump(mode="json", exclude={"skipped", "observers"}) | whole
