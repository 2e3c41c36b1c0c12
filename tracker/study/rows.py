"""A trial table's rows, with all that is known of their pictures."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from tracker.errors import FovealError
from tracker.study.manifest import Manifest, Picture
from tracker.study.model.design import VALENCE_CLASS, Design, Row
from tracker.study.model.names import cell_text

_NO = ("", "0", "no", "false")
_UNRATED = 7  # A picture with no norm is used for practice only after the neutral ones.


def table_rows(manifest: Manifest, design: Design, name: str) -> list[Row]:
    rows = design.table(name).rows
    if rows is None:
        return [picture_row(manifest, picture) for picture in manifest.pictures]
    pictures = {picture.name: picture for picture in manifest.pictures}
    blank = dict.fromkeys((column for row in rows for column in row), "")
    named = [pictures.get(row.get("picture", "")) for row in rows]
    return [blank | (picture_row(manifest, each) if each else {}) | row for each, row in zip(named, rows, strict=True)]


def picture_row(manifest: Manifest, picture: Picture) -> Row:
    tags = {name: str(cell_text(tag)) for name, tag in picture.tags.items()}
    valence_class = manifest.valence_class(picture) or ""
    return tags | {"picture": picture.name, VALENCE_CLASS: valence_class, "practice": "yes" if picture.practice else ""}


def is_practice(row: Row) -> bool:
    return row.get("practice", "").strip().lower() not in _NO


def split_practice(manifest: Manifest, design: Design, name: str, rows: list[Row]) -> tuple[list[int], list[int]]:
    """Practice rows and the rest. If none is marked, the most neutral are set aside, so no first look is spoilt."""
    practice = [number for number, row in enumerate(rows) if is_practice(row)]
    blocks = [block for visit in design.visits for block in visit.trial_blocks.values() if block.table == name]
    wanted = max((block.practice_trials for block in blocks), default=0)
    if wanted and not practice:
        valence = {picture.name: manifest.norm(picture, "valence") for picture in manifest.pictures}
        distances = [abs((valence.get(row.get("picture", "")) or _UNRATED) - 5) for row in rows]
        practice = sorted(range(len(rows)), key=distances.__getitem__)[: max(0, min(wanted, len(rows) - 1))]
    rest = sorted(set(range(len(rows))) - set(practice))
    if not rest and design.table(name).rows is None:
        raise FovealError("The study has no pictures to show, practice aside. Add a folder of pictures to it.")
    if not rest and manifest.design is None:  # A template makes its own rows.
        raise FovealError("No trials can be made of the pictures yet. Add pictures, or a table of norms or tags.")
    if not rest:
        raise FovealError(f"The trial table {name!r} has no rows, practice aside. Add some to it.")
    return practice, rest


class Stock:
    """A table as it is before any participant's rows are picked from it."""

    def __init__(self, manifest: Manifest, design: Design, name: str) -> None:
        self._manifest = manifest
        self.name = name
        self.rows = table_rows(manifest, design, name)
        self.practice, self.rest = split_practice(manifest, design, name, self.rows)

    @cached_property
    def pictures(self) -> dict[int, list[str]]:
        known = {picture.name for picture in self._manifest.pictures}
        return {number: [cell for cell in self.rows[number].values() if cell in known] for number in self.rest}

    @cached_property
    def classes(self) -> dict[int, str | None]:
        return {number: self.rows[number].get(VALENCE_CLASS) or None for number in self.rest}

    def label(self, number: int) -> str:
        """A row is known by its pictures, which outlast an edit of the table between two visits."""
        return "|".join(self.pictures[number]) or str(number)

    def labelled(self, labels: Iterable[str]) -> list[int]:
        return sorted(number for label in set(labels) for number in self._by_label.get(label, ()))

    @cached_property
    def _by_label(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number in self.rest:
            numbers[self.label(number)].append(number)
        return numbers


def stocks_of(manifest: Manifest, design: Design, visit: int) -> dict[str, Stock]:
    names = dict.fromkeys(block.table for block in design.visits[visit - 1].trial_blocks.values())
    return {name: Stock(manifest, design, name) for name in names}
