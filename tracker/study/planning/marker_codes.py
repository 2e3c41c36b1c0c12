"""Which marker code stands for what. It follows from the design alone, so it is the same for every participant."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from tracker.errors import FovealError
from tracker.study.manifest import Manifest
from tracker.study.model.design import Design, Row, TrialsBlock
from tracker.study.model.names import COLUMN, fill
from tracker.study.model.slides import Slide
from tracker.study.presets.designs import design_of
from tracker.study.rows import split_practice, table_rows

_FREE_CODES = range(1, 255)  # 255 is the test code.


class Code(NamedTuple):
    code: int
    label: str


class SlideCodes(NamedTuple):
    onset: Code | None
    answers: dict[str, Code]


class _Event(NamedTuple):
    label: str
    own_code: int | None = None  # A slide's `marker`.


class MarkerCodes:
    """A main slide has a code for each condition. Any other slide that shows more than a cross has one, and so has
    each answer by key or click. A form has none, as its answers may be private."""

    def __init__(self, manifest: Manifest) -> None:
        self._design = design_of(manifest)
        events = list(dict.fromkeys(self._every_event(manifest)))
        taken = {event.own_code for event in events}
        free = [code for code in _FREE_CODES if code not in taken]
        automatic = [event for event in events if event.own_code is None]
        if len(automatic) > len(free):
            raise FovealError(
                f"The study's conditions and answers need {len(automatic)} marker codes, and only {len(free)} are "
                "free. Give its main slides a `marker` of their own, or list fewer conditions."
            )
        self._codes = dict(zip(automatic, free, strict=False))
        self.table = sorted(map(self._code, events))

    def of_trial(self, block: TrialsBlock, values: Row, practice: bool) -> list[SlideCodes]:
        codes = []
        for index, slide in enumerate(block.slides):
            onset = self._slide_event(block, index, values, practice)
            answers = {
                each: self._code(_response_event(block, slide, each, practice)) for each in _answers(slide, values)
            }
            codes.append(SlideCodes(None if onset is None else self._code(onset), answers))
        return codes

    def _code(self, event: _Event) -> Code:
        return Code(event.own_code or self._codes[event], event.label)

    def _slide_event(self, block: TrialsBlock, index: int, values: Row, practice: bool) -> _Event | None:
        slide = block.slides[index]
        label = _label(block, slide, practice)
        if own := fill(str(slide.marker or ""), values).strip():
            return _Event(label, _own_code(own, slide))
        if index == block.main_index and not practice:
            names = [condition.name for condition in self._design.table(block.table).conditions]
            return _Event(label + "".join(f", {name}={values[name]}" for name in names if values.get(name)))
        is_event = index == block.main_index or any(element.kind != "cross" for element in slide.elements)
        return _Event(label) if is_event else None

    def _every_event(self, manifest: Manifest) -> Iterator[_Event]:
        """Practice comes last, so that adding it moves no other code."""
        blocks = [block for visit in self._design.visits for block in visit.trial_blocks.values()]
        for practice, block in product((False, True), blocks):
            rows = list(_possible_rows(manifest, self._design, block, practice))
            for index, slide in enumerate(block.slides):
                events = {self._slide_event(block, index, row, practice) for row in rows}
                yield from sorted(filter(None, events), key=lambda event: (event.label, event.own_code or 0))
                answers = {answer for row in rows for answer in _answers(slide, row)}
                yield from (_response_event(block, slide, answer, practice) for answer in sorted(answers))


def _label(block: TrialsBlock, slide: Slide, practice: bool) -> str:
    return f"{block.name}{' practice' * practice}: {slide.name}"


def _response_event(block: TrialsBlock, slide: Slide, answer: str, practice: bool) -> _Event:
    return _Event(f"{_label(block, slide, practice)}, answer={answer}")


def _answers(slide: Slide, values: Row) -> list[str]:
    clickable = slide.elements if slide.ends == "click" else []
    roles = [fill(element.role or "", values) or fill(element.slot, values) for element in clickable]
    return [fill(answer, values) for answer in slide.keys.values()] + roles


def _own_code(cell: str, slide: Slide) -> int:
    if not (cell.isdecimal() and 1 <= int(cell) <= 255):
        raise FovealError(f"The slide {slide.name!r} has the marker {cell!r}. Give a whole number from 1 to 255.")
    return int(cell)


def _possible_rows(manifest: Manifest, design: Design, block: TrialsBlock, practice: bool) -> Iterator[Row]:
    """Each row as any participant might get it: in every group, and with every level that is dealt."""
    if practice and not block.practice_trials:
        return
    rows = table_rows(manifest, design, block.table)
    numbers = split_practice(manifest, design, block.table, rows)[0 if practice else 1]
    conditions = design.table(block.table).conditions
    levels = design.groups | {each.name: each.levels for each in conditions if each.rule != "given"}
    columns = _deciding_columns(design, block)
    distinct = {tuple(rows[number].get(column) for column in columns): rows[number] for number in numbers}
    for given, dealt in product(distinct.values(), product(*levels.values())):
        row = dict.fromkeys(columns, "") | given | dict(zip(levels, dealt, strict=True))
        for condition in conditions:
            if row.get(condition.name) in condition.levels:
                level = condition.levels.index(row[condition.name])
                row |= {column: fill(cells[level], row) for column, cells in condition.sets.items()}
        if practice or block.applies(row):
            yield row


def _deciding_columns(design: Design, block: TrialsBlock) -> set[str]:
    """Rows that agree in these have the same codes, so a large table need not be gone through for every level."""
    conditions = design.table(block.table).conditions
    texts = [text for slide in block.slides for text in (str(slide.marker), *_answers(slide, {}))]
    texts += [element.slot for slide in block.slides for element in slide.elements]
    columns = {*block.when, *(each.name for each in conditions), *COLUMN.findall(" ".join(texts))}
    for condition in reversed(conditions):
        cells = [cell for column in columns & condition.sets.keys() for cell in condition.sets[column]]
        columns.update(COLUMN.findall(" ".join(cells)))
    return columns
