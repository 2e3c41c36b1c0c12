"""Changes to a design. Each returns a new, checked design and shares whatever it leaves alone."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, Literal

from pydantic import Field, model_validator

from tracker.models import M, Model
from tracker.study.model.design import MAX_ROWS, VALENCE_CLASS, Condition, Design, FormBlock, TrialsBlock
from tracker.study.model.forms import Form, Question
from tracker.study.model.names import COLUMN, Cell, Name, refuse_repeats

Place = tuple[str | int, ...]  # The way from a design to one of its parts, such as ("visits", 0, "blocks").


def part_at(whole: Any, place: Place) -> Any:
    for step in place:
        whole = getattr(whole, str(step)) if isinstance(whole, Model) else whole[step]
    return whole


def replaced(whole: Any, place: Place, part: Any) -> Any:
    """Raises ValidationError if the part does not suit anything that holds it."""
    if not place:
        return part
    step = place[0]
    inner = replaced(part_at(whole, (step,)), place[1:], part) if place[1:] else part
    if isinstance(whole, Model):
        return with_fields(whole, **{str(step): inner})
    changed = whole.copy()
    changed[step] = inner
    return changed


def with_fields(model: M, **fields: Any) -> M:
    return type(model).model_validate(vars(model) | fields)


def free_name(wanted: str, taken: Collection[str]) -> str:
    names = (wanted if number == 1 else f"{wanted} {number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _form_users(design: Design) -> Iterator[tuple[Place, str, str]]:
    """The place, the block's name and the form of each block or slide that shows one."""
    for v, visit in enumerate(design.visits):
        for b, block in enumerate(visit.blocks):
            place = "visits", v, "blocks", b
            if isinstance(block, FormBlock):
                yield place, block.name, block.form
            for s, slide in enumerate(block.slides if isinstance(block, TrialsBlock) else ()):
                yield (*place, "slides", s), block.name, slide.form


def users_of_form(design: Design, name: str) -> list[str]:
    return list(dict.fromkeys(block for _, block, form in _form_users(design) if form == name))


def renamed_form(design: Design, old: str, new: str) -> Design:
    """In every block and slide that shows it too."""
    refuse_repeats("forms", [new, *(name for name in design.forms if name != old)])
    changed = with_fields(design, forms=design.forms | {new: design.forms[old]})
    for place, _, form in _form_users(design):
        if form == old:
            changed = replaced(changed, (*place, "form"), new)
    return with_fields(changed, forms={new if name == old else name: form for name, form in design.forms.items()})


def with_forms_of(design: Design, parts: Sequence[Model], blank: Form) -> Design:
    """With a blank form for each that these blocks or slides name and the design lacks."""
    named = [getattr(part, "form", "") for part in parts]
    missing = [name for name in named if name and name not in design.forms and not COLUMN.search(name)]
    return with_fields(design, forms=design.forms | dict.fromkeys(missing, blank))


def with_questions(form: Form, questions: Sequence[Question]) -> Form:
    """Scores follow a question that is renamed, and lose one that is removed."""
    before = [question.name for question in form.questions]
    after = [question.name for question in questions]
    refuse_repeats("questions", after)
    renamed = dict(zip([n for n in before if n not in after], [n for n in after if n not in before], strict=False))

    def follow(items: list[str]) -> list[str]:
        return [renamed.get(item, item) for item in items if renamed.get(item, item) in after]

    scores = [
        with_fields(score, items=follow(score.items), reversed=follow(score.reversed))
        for score in form.scores
        if follow(score.items)
    ]
    return with_fields(form, questions=list(questions), scores=scores)


def with_table(design: Design, name: str, **fields: Any) -> Design:
    """Rows that the table has already are not checked again, so that editing a cell of a long one is quick."""
    table = design.table(name)
    rows = fields.pop("rows", table.rows)
    if rows is not None and len(rows) > MAX_ROWS:
        raise ValueError(f"a table can have at most {MAX_ROWS:,} rows")
    known = set(map(id, table.rows or ()))
    changed = with_fields(table, rows=[row for row in rows or () if id(row) not in known], **fields)
    return with_fields(design, tables=design.tables | {name: changed.model_copy(update={"rows": rows})})


class Factor(Model):
    """A table's condition or one of the design's groups, which a user thinks of as one thing with four rules."""

    name: Name
    """It is stored with every trial, for the analysis to compare by."""
    rule: Literal["given", "balance", "rotate", "assign"] = "given"
    """Given: as the table says. Balance: evenly within each person. Rotate: a Latin square across people. Assign:
    each person gets one level throughout."""
    levels: list[Cell] = Field(default_factory=list)
    """The values that it takes, such as left and right."""
    within: list[str] = Field(default_factory=lambda: [VALENCE_CLASS])
    """Keep the levels even inside each value of these columns too."""
    sets: dict[Name, list[Cell]] = Field(default_factory=dict)
    """Other columns that follow from this one, with a value for each level."""

    @model_validator(mode="after")
    def _check(self) -> "Factor":
        refuse_repeats(f"levels of {self.name!r}", self.levels)
        if self.rule != "given" and len(self.levels) < 2:
            raise ValueError(f"list at least two levels to {self.rule}")
        return self


def factors_of(design: Design, table: str) -> list[Factor]:
    own = {condition.name: Factor(**vars(condition)) for condition in design.table(table).conditions}
    for name, levels in design.groups.items():
        own[name] = Factor(name=name, rule="assign", levels=levels, sets=own[name].sets if name in own else {})
    return list(own.values())


def with_factors(design: Design, table: str, factors: Sequence[Factor]) -> Design:
    refuse_repeats("conditions", [factor.name for factor in factors])
    groups = {factor.name: factor.levels for factor in factors if factor.rule == "assign"}
    conditions = [
        Condition(**vars(factor) | ({"rule": "given"} if factor.name in groups else {}))
        for factor in factors
        if factor.name not in groups or factor.sets  # A group needs a condition only to fill further columns.
    ]
    tables = design.tables | {table: design.table(table).model_copy(update={"conditions": conditions})}
    return with_fields(design, tables=tables, groups=groups)
