"""One participant's recording, as read from any file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.readers.recording.messages import Message
from analysis.readers.recording.options import NeedsAnswer
from analysis.readers.recording.pieces import Piece
from analysis.readers.recording.trials import Showing
from tracker.session.stamps import missing_rows, sampling_rate_hz
from tracker.session.tables import EYES, TABLES, blank_rows

if TYPE_CHECKING:  # Pydantic takes longer to load than most files take to check.
    from tracker.study.screen import Screen

PIXELS = ("width_px", "height_px")
MILLIMETRES = ("width_mm", "height_mm")
DISTANCE = ("distance_mm",)
_BETWEEN_TRIALS_MS = 100
_ASK = {PIXELS: "--screen-px WxH", MILLIMETRES: "--screen-mm WxH", DISTANCE: "--distance-mm D"}
_WORDS = {PIXELS: "the screen's resolution", MILLIMETRES: "the screen's size", DISTANCE: "the viewing distance"}
_UNIT_NEEDS: dict[str, list[tuple[str, ...]]] = {"mm": [MILLIMETRES], "deg": [MILLIMETRES, DISTANCE]}
# Where each origin lies, as shares of the screen from its top left, and which way y runs.
_ORIGINS = {"top-left": (0, 0, 1), "centre": (0.5, 0.5, 1), "centre-up": (0.5, 0.5, -1), "bottom-left": (0, 1, -1)}


@dataclass
class Recording:
    path: Path
    format: str
    participant: str
    name: str = ""
    """The file's stem, and the participant and label too if the file holds several recordings."""
    label: str = ""
    """What the file calls this recording."""
    is_unnamed: bool = False
    """Neither the file nor the user gave an ID, so the file's name serves as one."""
    samples: int = 0
    pieces: list[Piece] = field(default_factory=list)
    """Gaze rows in the file's own unit and origin."""
    unit: str | None = "px"
    origin: str | None = "top-left"
    eye_origin: str | None = None
    eyes: str = "both"
    pupil_unit: str = "mm"
    """Or `arbitrary`. Either way the pupil's columns hold a diameter, never an area."""
    showings: list[Showing] | None = None
    """What the file says was on the screen. None if its reader gives the trials whole."""
    messages: list[Message] = field(default_factory=list)
    blocks: list[tuple[int, int]] = field(default_factory=list)
    """The start and end of each stretch, where the experiment turns the tracker on and off."""
    is_cut_off: bool = False
    trial_variables: list[dict[str, str]] = field(default_factory=list)
    """A row for each trial, where the file keeps them apart and with no times."""
    variables: list[str] = field(default_factory=list)
    """The names of all that the file says about its trials."""
    stimuli: list[str] = field(default_factory=list)
    """The names of all that was shown, commonest first, whether or not it became a trial."""
    baselines: list[str] = field(default_factory=list)
    """Those among them that were taken as a baseline."""
    fixations_on_screen: bool = False
    """Its fixations are in screen pixels, until it is known where each picture stood."""
    trials: np.ndarray = field(default_factory=lambda: blank_rows("trials"))
    """The placement is NaN where the file does not give it."""
    tables: dict[str, np.ndarray] = field(default_factory=dict)
    """Other tables of a session, such as `fixations`."""
    geometry: dict[str, float] = field(default_factory=dict)
    """The fields of a Screen that are known."""
    info: dict[str, Any] = field(default_factory=dict)
    """The fields of a SessionInfo that the file gives."""
    details: dict[str, Any] = field(default_factory=dict)
    """What its session should hold in `details`."""
    fingerprint: str = ""
    """The same for the same data, however the file was saved or named."""
    notes: list[str] = field(default_factory=list)

    @property
    def screen(self) -> "Screen | None":
        return self.require_screen() if set(self.geometry) >= {*PIXELS, *MILLIMETRES, *DISTANCE} else None

    def require_screen(self) -> "Screen":
        from tracker.models import validated
        from tracker.study.screen import Screen

        self._require(PIXELS, MILLIMETRES, DISTANCE)
        return validated(Screen, self.geometry, f"The screen of {self.path}")

    def with_geometry(self, given: Mapping[str, float], usual: "Screen | None" = None) -> "Recording":
        settled = replace(self, notes=list(self.notes), tables=dict(self.tables))
        settled.settle_geometry(given, usual)
        return settled

    def settle_geometry(self, given: Mapping[str, float], usual: "Screen | None" = None) -> None:
        """What the user gave comes first, then the file, then the study's screen if it may be the same monitor."""
        own = dict(self.geometry)
        self.geometry = own | dict(given)
        if "width_px" in own:  # The file's pixel positions are on the screen that it names.
            size = {key: own[key] for key in PIXELS}
            if any(given.get(key, value) != value for key, value in size.items()):
                self.notes.append(
                    "{} gives its screen as {:g}x{:g}, so that is used.".format(self.path, *size.values())
                )
            self.geometry |= size
        if usual is not None and all(
            self.geometry.get(key, getattr(usual, key)) == getattr(usual, key) for key in PIXELS
        ):
            self.geometry = usual.model_dump() | self.geometry

    @cached_property
    def gaze(self) -> np.ndarray:
        """Every sample, in screen pixels."""
        return self._joined(self.gaze_pieces())

    def raw_gaze(self) -> np.ndarray:
        return self._joined(piece() for piece in self.pieces)

    def _joined(self, pieces: Iterator[np.ndarray]) -> np.ndarray:
        if len(self.pieces) == 1:
            return next(pieces)
        gaze = np.empty(self.samples, TABLES["gaze"].dtype)
        at = 0
        rows = gaze.view(f"V{gaze.itemsize}")  # NumPy would copy one column at a time.
        for piece in pieces:
            rows[at : at + len(piece)] = piece.view(rows.dtype)
            at += len(piece)
        return gaze

    def gaze_pieces(self, every: int = 1) -> Iterator[np.ndarray]:
        changes = self.conversions() if self.samples else {}
        for piece in self.pieces[::every]:
            gaze = piece()
            for eye in EYES:
                for column, (scale, shift) in changes.items():
                    gaze[f"{eye}_{column}"] = gaze[f"{eye}_{column}"].astype(float) * scale + shift
            yield gaze

    def conversions(self) -> dict[str, tuple[float, float]]:
        """The scale and shift that bring each column to a session's units. Asks for whatever they depend on."""
        self.require_units()
        known = self.geometry
        changes = {}
        if (self.unit, self.origin) != ("px", "top-left"):
            self._require(PIXELS, *_UNIT_NEEDS.get(self.unit or "", ()))
            left, top, down = _ORIGINS[self.origin or ""]
            for column, side, start, sign in (("x_px", "width", left, 1), ("y_px", "height", top, down)):
                changes[column] = sign * known[f"{side}_px"] / self._span(side), start * known[f"{side}_px"]
        if self.eye_origin is not None:  # The tracker is taken to sit at the middle of the screen's lower edge.
            changes["eye_x_mm"] = 1, -known.get("width_mm", np.nan) / 2
            changes["eye_y_mm"] = (-1, known.get("height_mm", np.nan)) if self.eye_origin == "top-left" else (1, 0)
        return {column: change for column, change in changes.items() if change != (1, 0)}

    def _span(self, side: str) -> float:
        """The screen's width or height in the file's unit. PsychoPy's degrees are all as wide as the middle one."""
        known = self.geometry
        if self.unit == "height":
            return known[f"{side}_px"] / known["height_px"]
        if self.unit == "deg":
            return known[f"{side}_mm"] / (known["distance_mm"] * np.radians(1))
        return {"normalised": 1, "norm": 2}.get(self.unit or "") or known[f"{side}_{self.unit}"]

    def require_units(self) -> None:
        if not self.samples:
            if self.unit is None and "fixations" in self.tables:
                raise NeedsAnswer(
                    f"{self.path} may not be in picture pixels from the top left.",
                    "Convert it, or if it is, add --position-unit px.",
                    "position_unit",
                )
            return
        if self.unit is not None and self.unit.startswith("picture"):
            raise NeedsAnswer(
                f"{self.path} gives gaze relative to the picture, but not where the picture stood.",
                "Export it again with the media's position and size, or with gaze in screen pixels. "
                f"If every picture filled the screen, add --position-unit {self.unit.removeprefix('picture-')}.",
                "position_unit",
            )
        asks = {"position_unit": (self.unit, "--position-unit px|mm|normalised|height|norm|deg")}
        asks["origin"] = self.origin, "--origin top-left|centre|centre-up|bottom-left"
        if unknown := {name: flag for name, (value, flag) in asks.items() if value is None}:
            what = " or ".join(name.removeprefix("position_") for name in unknown)
            raise NeedsAnswer(
                f"{self.path} does not give the {what} of its positions.",
                f"Add {' and '.join(unknown.values())}.",
                *unknown,
            )

    def _require(self, *groups: tuple[str, ...]) -> None:
        if unknown := [group for group in groups if not set(group) <= set(self.geometry)]:
            known = "width_px" in self.geometry and " It was recorded at {width_px:g}x{height_px:g}."
            *first, last = (_WORDS[group] for group in unknown)
            raise NeedsAnswer(
                f"{self.path} does not give {' or '.join(filter(None, (', '.join(first), last)))}."
                f"{(known or '').format(**self.geometry)}",
                f"Add {' '.join(_ASK[group] for group in unknown)}.",
                *(name for group in unknown for name in group),
            )

    @cached_property
    def _clock(self) -> tuple[np.ndarray, int]:
        """Every stamp, and the number of samples in which an eye was found."""
        stamps = [np.zeros(0, np.int64)]
        found = 0
        for piece in self.pieces:
            gaze = piece()
            stamps.append(gaze["time_us"].copy())
            found += int(np.count_nonzero(gaze["left_gaze_valid"] | gaze["right_gaze_valid"]))
        return np.concatenate(stamps), found

    @cached_property
    def rate_hz(self) -> float:
        """From the stamps. NaN with fewer than two."""
        return sampling_rate_hz(self._clock[0])

    @cached_property
    def span_us(self) -> tuple[int, int]:
        """The first and last stamps."""
        return (int(self.pieces[0]()["time_us"][0]), int(self.pieces[-1]()["time_us"][-1])) if self.pieces else (0, 0)

    @property
    def duration_s(self) -> float:
        stamps = self._clock[0]
        return float(stamps[-1] - stamps[0]) / 1e6 if len(stamps) else 0.0

    @property
    def loss(self) -> float:
        """The share of samples that have neither eye or never came. A silence of over a second is a pause."""
        stamps, found = self._clock
        if np.isnan(self.rate_hz):
            return np.nan
        after, omitted = missing_rows(stamps / 1000, 1000 / self.rate_hz)
        is_pause = omitted > self.rate_hz
        if len(self.trials) and self.info.get("source", "imported") == "imported":
            # Other programs stop the tracker between trials.
            middle_us = (stamps[after] + stamps[after + 1]) // 2
            ended = np.searchsorted(np.sort(self.trials["offset_us"]), middle_us)
            is_between = np.searchsorted(np.sort(self.trials["onset_us"]), middle_us) == ended
            is_pause |= is_between & (omitted > self.rate_hz * _BETWEEN_TRIALS_MS / 1000)
        if self.blocks:
            is_pause |= np.isin(stamps[after + 1], [start_us for start_us, _ in self.blocks])
        return 1 - found / (len(stamps) + int(omitted[~is_pause].sum()))
