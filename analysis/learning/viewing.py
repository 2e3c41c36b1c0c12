"""How one picture was viewed: every observer's fixations and saccades, as plain arrays."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from analysis.dataset.dataset import Dataset

FIXATION_FIELDS = ("observer", "x_px", "y_px", "duration_ms", "mapped", "timed")
SACCADE_FIELDS = ("saccade_observer", "length", "slope_deg")


@dataclass(frozen=True)
class Viewing:
    """Fixations stand in viewing order, one observer after another. Positions are picture pixels."""

    size_px: tuple[int, int]
    sigma_px: float  # NaN where the study's geometry is unknown.
    observer: np.ndarray
    x_px: np.ndarray
    y_px: np.ndarray
    duration_ms: np.ndarray
    mapped: np.ndarray  # Whether the fixation counts in maps.
    timed: np.ndarray  # Whether its whole duration is known.
    saccade_observer: np.ndarray
    length: np.ndarray  # In degrees where the study's geometry is known, else in picture pixels.
    slope_deg: np.ndarray

    @property
    def observers(self) -> np.ndarray:
        return np.unique(self.observer)

    def seen_by(self, observers: np.ndarray) -> "Viewing":
        fixations = np.isin(self.observer, observers)
        saccades = np.isin(self.saccade_observer, observers)
        return replace(
            self,
            **{name: getattr(self, name)[fixations] for name in FIXATION_FIELDS},
            **{name: getattr(self, name)[saccades] for name in SACCADE_FIELDS},
        )

    def seen_by_some(self, count: int, rng: np.random.Generator) -> "Viewing":
        return self.seen_by(rng.permutation(self.observers)[:count])


def length_unit(dataset: "Dataset") -> str:
    return "deg" if dataset.saccades["length_deg"].notna().all() else "px"


def viewings_of(dataset: "Dataset") -> dict[str, Viewing]:
    """Each picture that somebody fixated. A fixation that began before the picture appeared says nothing about it."""
    fixations = dataset.fixations[~dataset.fixations["early"]].sort_values("participant", kind="stable")
    saccades = dataset.saccades
    people = fixations["participant"].astype(str).drop_duplicates()
    codes = {participant: code for code, participant in enumerate(people)}
    observer, saccade_observer = (
        table["participant"].astype(str).map(codes).fillna(-1).to_numpy(int) for table in (fixations, saccades)
    )
    x, y, duration = (fixations[name].to_numpy(float) for name in ("x", "y", "duration_ms"))
    mapped, timed = (fixations[name].to_numpy(bool) for name in ("mapped", "timed"))
    length, slope = (saccades[name].to_numpy(float) for name in (f"length_{length_unit(dataset)}", "slope_deg"))
    saccade_rows = saccades.groupby("picture", observed=True).indices
    geometry = (
        dataset.pictures[["width_px", "height_px", "sigma_px"]]
        .dropna(subset=["width_px", "height_px"])
        .to_dict("index")
    )
    viewings = {}
    for name, rows in fixations.groupby("picture", observed=True).indices.items():
        if name in geometry and mapped[rows].any():
            picture = geometry[name]
            moves = saccade_rows.get(name, np.empty(0, int))
            viewings[str(name)] = Viewing(
                (int(picture["width_px"]), int(picture["height_px"])),
                float(picture["sigma_px"]),
                *(column[rows] for column in (observer, x, y, duration, mapped, timed)),
                *(column[moves] for column in (saccade_observer, length, slope)),
            )
    return viewings
