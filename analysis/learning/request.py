"""What the user asks for. Light to import, so that forms and `--help` can list the choices."""

from typing import Literal

from pydantic import Field, field_validator, model_validator

from analysis.pictures.sets import CONSTRUCTS, SETS, chosen_sets
from tracker.errors import FovealError
from tracker.models import Model

Paper = Literal["tavakoli", "lu"]
Target = Literal["valence", "arousal"]

GAZE_SETS = {
    "gaze": "Timing, movement, agreement and revisiting over the viewing",
    "density": "Fixation density map, 20 × 15",
    "entropy": "Entropy of the density map",
    "duration": "Mean and SD of fixation duration",
    "length": "Mean and SD of saccade length",
    "slope": "Mean and SD of saccade slope",
    "duration-histogram": "Fixation durations in 60 bins",
    "length-histogram": "Saccade lengths in 50 bins",
    "slope-histogram": "Saccade slopes in 30 bins",
    "iovc": "Mean and SD of the observers' IOVC",
    "fisher": "Fisher kernel learning over fixation sequences",
}
PAPERS: dict[Paper, str] = {"tavakoli": "Tavakoli et al. (2017)", "lu": "Lu et al. (2017)"}


class Request(Model):
    features: list[str] = Field(default_factory=list)
    """Each set is scored alone, and all of them together. A paper's table chooses its own."""
    paper: Paper | None = None
    """Run this paper's whole table of experiments."""
    scheme: Literal["default", "tavakoli", "lu"] = "default"
    target: Target = "valence"
    """Three classes of valence. Arousal, and anything under the `lu` scheme, is high against low."""
    valence_cuts: tuple[float, float] = (4.5, 6.63)
    arousal_cuts: tuple[float, float] = (3.7, 6.4)
    """Low is under the first and high is over the second, on 1-9."""
    group_by: str | None = None
    """The manifest column whose groups are held out whole."""
    category: str | None = None
    """The one content category of Tavakoli's third picture set. The default is the best filled."""
    repeats: int | None = Field(None, ge=1, le=100)
    permutations: int = Field(0, ge=0, le=10_000)
    """How often to redo the headline experiment on shuffled labels."""
    seed: int = Field(0, ge=0)

    @field_validator("features")
    @classmethod
    def _known_sets(cls, typed: list[str]) -> list[str]:
        names = [name for each in typed if each.strip() for name in _sets_called(each)]
        return list(dict.fromkeys(names))

    @field_validator("valence_cuts", "arousal_cuts")
    @classmethod
    def _ordered(cls, cuts: tuple[float, float]) -> tuple[float, float]:
        if not 1 <= cuts[0] <= cuts[1] <= 9:
            raise ValueError("the cut-offs must lie between 1 and 9, the lower one first")
        return cuts

    @model_validator(mode="after")
    def _one_job(self) -> "Request":
        if self.paper is None and not self.features:
            raise ValueError("name feature sets, such as --features gaze, or a paper, such as --paper tavakoli")
        if self.paper is not None:
            if self.features or self.permutations or self.target != "valence":
                raise ValueError("a paper's table fixes its own features and targets, and takes no permutations")
            if self.scheme not in ("default", self.paper):
                raise ValueError("a paper's table uses that paper's scheme")
            self.scheme = self.paper
        return self

    def cuts(self, target: Target) -> tuple[float, float] | None:
        """The gap between low and high, or None for the three valence classes."""
        if target == "arousal":
            return self.arousal_cuts
        return self.valence_cuts if self.scheme == "lu" else None


def _sets_called(typed: str) -> list[str]:
    name = typed.strip().lower().replace("_", "-")
    if name in GAZE_SETS or name in CONSTRUCTS:
        return [name]
    try:
        return [each.name for each in chosen_sets([typed])]
    except FovealError:
        raise ValueError(
            f"there is no set {typed.strip()!r}. Gaze sets are {', '.join(GAZE_SETS)}. "
            f"Picture sets are {', '.join([*SETS, *CONSTRUCTS])}"
        ) from None
