"""What is to be told apart, and how the pictures are split to test it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from tracker.errors import FovealError

MIN_PER_CLASS = 10
MIN_TRAINING_PER_CLASS = 3
MAX_DRAWS = 50
# A picture rated near a class boundary counts partly for both classes in training. In rating points, on 1-9.
BOUNDARY_BLUR = 0.7

Fold = tuple[np.ndarray, np.ndarray]


class NotEnoughData(FovealError):
    """The pictures cannot carry this experiment. A table of experiments gives the message in place of a score."""


@dataclass(frozen=True)
class Labelling:
    """Classes run from low to high ratings, and `labels` index them. With `groups`, each group is held out whole."""

    classes: tuple[str, ...]
    boundaries: tuple[float, ...]
    labels: np.ndarray
    ratings: np.ndarray
    groups: np.ndarray | None = None

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.classes))

    def describe_sizes(self) -> str:
        return ", ".join(f"{size} {name}" for name, size in zip(self.classes, self.sizes, strict=True))

    def take(self, rows: np.ndarray) -> "Labelling":
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, labels=self.labels[rows], ratings=self.ratings[rows], groups=groups)

    def shuffled(self, rng: np.random.Generator) -> "Labelling":
        """Labels dealt at random. Groups pass theirs on as a run, since pictures of one group tend to share a class."""
        if self.groups is None:
            return self.take(rng.permutation(len(self.labels)))
        ranks = (rng.permutation(self.groups.max() + 1)[self.groups] for _ in range(2))
        givers, takers = (np.lexsort((rng.random(len(rank)), rank)) for rank in ranks)
        return replace(self.take(givers[np.argsort(takers)]), groups=self.groups)

    def targets(self) -> np.ndarray:
        """Class membership over the class's share, less one. The largest expected value maximises mean recall."""
        below = ndtr((np.array(self.boundaries) - self.ratings[:, None]) / BOUNDARY_BLUR)
        membership = np.diff(below, axis=1, prepend=0, append=1)
        return membership / membership.mean(axis=0) - 1

    def balanced(self, rng: np.random.Generator, at_most: int | None = None) -> np.ndarray:
        """Rows drawn without replacement, equally many of each class, in turn: 0, 1, 2, 0, 1, 2 and so on."""
        each = min(self.sizes.min(), (at_most or len(self.labels)) // len(self.classes))
        drawn = [rng.permutation(np.flatnonzero(self.labels == label))[:each] for label in range(len(self.classes))]
        return np.column_stack(drawn).ravel()

    def require_enough(self) -> None:
        if self.sizes.min() < MIN_PER_CLASS:
            raise NotEnoughData(
                f"Too few pictures: {self.describe_sizes()}. Each class needs at least {MIN_PER_CLASS}."
            )


def make_folds(labelling: Labelling, count: int, rng: np.random.Generator) -> list[Fold]:
    """Training and test rows. Every picture is tested once."""
    labelling.require_enough()
    for _ in range(MAX_DRAWS):  # By bad luck, one fold may get every group of a class.
        fold_of = (
            _by_class(labelling.labels, count, rng)
            if labelling.groups is None
            else _by_group(labelling.groups, count, rng)
        )
        folds = [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in np.unique(fold_of)]
        left = np.min([labelling.take(train).sizes for train, _ in folds], axis=0)
        if left.min() >= MIN_TRAINING_PER_CLASS:
            return folds
    raise NotEnoughData(
        f"The {labelling.classes[left.argmin()]} pictures lie in too few groups: with those held out, {left.min()} are "
        "left to learn from. Content and class cannot be told apart with these groups."
    )


def _by_class(labels: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    fold_of = np.empty(len(labels), int)
    fold_of[np.lexsort((rng.random(len(labels)), labels))] = np.arange(len(labels)) % count
    return fold_of


def _by_group(groups: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Groups join the smallest fold in random order, so that repeats differ and labels play no part."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    filled = np.zeros(count, int)
    fold_of = np.empty(len(sizes), int)
    for group in rng.permutation(len(sizes)):
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    return fold_of[group_of]
