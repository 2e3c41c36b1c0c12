"""A study as data: visits of blocks, which draw on trial tables and forms."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import Field, model_validator

from tracker.models import Model
from tracker.study.model.forms import Form
from tracker.study.model.names import COLUMN, Cell, Name, refuse_repeats
from tracker.study.model.settings import Colour
from tracker.study.model.slides import SLOTS, Seconds, Slide, Slot

PICTURES = "pictures"  # The table that every study has.
VALENCE_CLASS = "valence class"
MAX_ROWS = 200_000
Row = dict[str, str]


class Condition(Model):
    """A column that is stored with every trial, for the analysis to compare by."""

    name: Name
    """The column."""
    rule: Literal["given", "balance", "rotate"] = "given"
    """`given` is in the table. The others deal the levels evenly to the rows, and move them on by one from each
    participant to the next: `rotate` as one Latin square, and `balance` with a new deal after each full round, and
    also each time that a block runs a row again."""
    levels: list[Cell] = Field(default_factory=list)
    """The values that it takes, such as left and right."""
    within: list[str] = Field(default_factory=lambda: [VALENCE_CLASS])
    """Columns within each of whose values the levels are even too."""
    sets: dict[Name, list[Cell]] = Field(default_factory=dict)
    """Further columns that follow from the level: a cell for each level, which may be a `{column}`."""

    @model_validator(mode="after")
    def _check(self) -> "Condition":
        if self.rule != "given" and len(self.levels) < 2:
            raise ValueError(f"the condition {self.name!r} needs at least two levels to {self.rule}")
        for column, cells in self.sets.items():
            if len(cells) != len(self.levels):
                raise ValueError(f"the condition {self.name!r} needs a cell of {column!r} for each of its levels")
        return self


class TrialTable(Model):
    """The rows that blocks make their trials from."""

    rows: list[dict[Name, Cell]] | None = Field(None, max_length=MAX_ROWS)
    """Empty means a row for each picture. A row with a `picture` also has its `valence class` and tags."""
    conditions: list[Condition] = Field(default_factory=lambda: [Condition(name=VALENCE_CLASS)])
    """Those that are dealt are crossed with each other."""
    per_participant: int | None = Field(None, ge=1)
    """Give each participant this many rows: the least shown so far, in the table's mix of valence classes."""


class _Block(Model):
    name: Name
    """What the block is called in the results. No two in a visit share one."""
    when: dict[str, list[Cell]] = Field(default_factory=dict)
    """Run it only for these groups. A block of trials may also name a column, and then runs only those rows."""

    def applies(self, values: Mapping[str, str]) -> bool:
        return all(values.get(column) in levels for column, levels in self.when.items())


class InstructionsBlock(_Block):
    """A page to read."""

    kind: Literal["instructions"] = "instructions"
    title: str = ""
    """The heading."""
    text: str = ""
    """In Markdown."""


class FormBlock(_Block):
    """A form that is filled in once."""

    kind: Literal["form"] = "form"
    form: str
    """Its name."""


class CalibrationBlock(_Block):
    """A calibration. Without one, the tracker is calibrated before the first trials."""

    kind: Literal["calibration"] = "calibration"


class BreakBlock(_Block):
    """A break between two blocks of trials."""

    kind: Literal["break"] = "break"


class TrialsBlock(_Block):
    """A trial for each row of a table."""

    kind: Literal["trials"] = "trials"
    title: str = ""
    """The heading of its instructions."""
    text: str = ""
    """Its instructions, in Markdown."""
    task: Name | None = None
    """Blocks of one task are analysed together. Empty means the block's name."""
    table: str = PICTURES
    """The name of its trial table."""
    slides: list[Slide] = Field(min_length=1)
    """The screens of each trial."""
    order: Literal["random", "table"] = "random"
    """`table` keeps the order of the rows."""
    times: int = Field(1, ge=1, le=1000)
    """How often each row is run. Its balanced conditions, such as the side, move on each time."""
    repeats: int = Field(0, ge=0)
    """How many rows, picked at random, are run once more."""
    max_run: int | None = Field(3, ge=1)
    """The most trials in a row with one value of `run_column`. Empty means no limit."""
    run_column: str = VALENCE_CLASS
    """The column that `max_run` limits."""
    practice_trials: int = Field(0, ge=0, le=1000)
    """Trials that come first and are not analysed. They use the rows whose `practice` cell is filled."""
    lead_in_s: Seconds = 1.0
    """The plain screen between a page and the next trial."""
    rest_colour: Colour | None = None
    """The colour of the lead-in, and of the screen after a skip. Empty means the protocol's `background`."""
    break_every: int | None = Field(None, ge=1)
    """Offer a break after this many trials."""

    @property
    def main_index(self) -> int:
        """The marked slide, else the first with a picture, else the first with a response, else the first."""
        ranks = [
            (slide.main, slide.has_pictures, slide.has_pictures or slide.takes_response, not slide.form)
            for slide in self.slides
        ]
        return ranks.index(max(ranks))

    @property
    def exposed(self) -> range:
        """The slides from the first picture or response to the last, the main one among them."""
        marked = [at for at, slide in enumerate(self.slides) if slide.has_pictures or slide.takes_response]
        return range(min([self.main_index, *marked]), max([self.main_index, *marked]) + 1)

    @model_validator(mode="after")
    def _check(self) -> "TrialsBlock":
        refuse_repeats(f"slides of {self.name!r}", [slide.name for slide in self.slides])
        if sum(slide.main for slide in self.slides) > 1:
            raise ValueError(f"only one slide of {self.name!r} can be main")
        if all(slide.form for slide in self.slides):
            raise ValueError(f"the trials of {self.name!r} need a slide that is not a form")
        return self


Block = Annotated[
    InstructionsBlock | FormBlock | CalibrationBlock | BreakBlock | TrialsBlock, Field(discriminator="kind")
]


class Visit(Model):
    """One appointment. Consent comes before its blocks, and thanks after them."""

    blocks: list[Block] = Field(min_length=1)
    """In the order in which they run."""
    after_days: float = Field(0, ge=0)
    """When it is due, counted from the visit before."""

    @property
    def trial_blocks(self) -> dict[str, TrialsBlock]:
        return {block.name: block for block in self.blocks if isinstance(block, TrialsBlock)}

    @model_validator(mode="after")
    def _check(self) -> "Visit":
        refuse_repeats("blocks of one visit", [block.name for block in self.blocks])
        return self


class Design(Model):
    """All that a participant goes through."""

    visits: list[Visit] = Field(min_length=1)
    """Most studies have one."""
    tables: dict[Name, TrialTable] = Field(default_factory=dict)
    """By name. `pictures`, with a row for each picture, is there without being listed."""
    forms: dict[Name, Form] = Field(default_factory=dict)
    """By name."""
    groups: dict[Name, Annotated[list[Cell], Field(min_length=2)]] = Field(default_factory=dict)
    """Conditions of which each participant is assigned one level, in turn. They are columns of every table."""
    slots: dict[Name, Slot] = Field(default_factory=dict)
    """Places beside centre, left, right, top, bottom and the four corners, such as top-left."""

    def table(self, name: str) -> TrialTable:
        return self.tables.get(name) or TrialTable()

    def slot(self, name: str) -> Slot:
        return self.slots.get(name) or SLOTS[name]

    def check_slide(self, slide: Slide) -> None:
        """Raise ValueError if it refers to something that the design lacks. A `{column}` is let through."""
        slots = [slide.gaze_slot, *(element.slot for element in slide.elements)]
        for slot in slots:
            _require("slot", slot, [*SLOTS, *self.slots])
        if slide.form:
            _require("form", slide.form, list(self.forms))

    @model_validator(mode="after")
    def _check(self) -> "Design":
        for block in (block for visit in self.visits for block in visit.blocks):
            if isinstance(block, TrialsBlock):
                _require("table", block.table, [PICTURES, *self.tables])
                for slide in block.slides:
                    self.check_slide(slide)
                continue
            if isinstance(block, FormBlock):
                _require("form", block.form, list(self.forms))
            for group, levels in block.when.items():
                _require("group", group, list(self.groups))
                for level in levels:
                    _require(f"level of {group!r}", level, self.groups[group])
        return self


def _require(what: str, name: str, known: list[str]) -> None:
    if name not in known and not COLUMN.search(name):
        raise ValueError(f"there is no {what} called {name!r}" + (f", only {', '.join(known)}" if known else ""))
