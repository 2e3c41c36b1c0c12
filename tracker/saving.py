"""Saving settings that somebody else may have changed meanwhile: by hand, in another window or by a command."""

import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tracker.errors import FovealError
from tracker.files import make_folder, write_text
from tracker.locks import locked
from tracker.models import M, validated

_ABSENT: Any = object()
_NAMING_KEYS = ("path", "name")


class EditConflict(FovealError):
    """Two people gave one setting different values."""


def save_changes(path: Path, before: M, after: M, load: Callable[[], M]) -> M:
    """Apply what differs between `before` and `after` to the file as it is now, and return what was saved.

    `before` is what the user started from, and `load` reads the file.
    """
    make_folder(path.parent)
    with locked(path.parent):
        stored = load() if path.exists() else before
        merged = _plain(after)
        if stored != before:
            merged = _merge(_plain(before), merged, _plain(stored), path, ())
        # `model_copy` does not validate, and a file that cannot be read back would block the study.
        saved = validated(type(after), merged, path)
        write_text(path, saved.model_dump_json(indent=2) + "\n")
    return saved


def _plain(model: M) -> Any:
    return model.model_dump(mode="json", warnings=False)


def _merge(base: Any, ours: Any, theirs: Any, path: Path, keys: tuple[str, ...]) -> Any:
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    merged: dict | list | None = None
    if isinstance(ours, dict) and isinstance(theirs, dict):
        merged = _merge_mappings(base if isinstance(base, dict) else {}, ours, theirs, path, keys)
    elif isinstance(ours, list) and isinstance(theirs, list):
        merged = _merge_records(base if isinstance(base, list) else [], ours, theirs, path, keys)
    if merged is None:
        raise EditConflict(
            f"`{'.'.join(keys)}` in {path} was changed elsewhere meanwhile, so your change was not saved. "
            "Look at the new value, and change it again if you still want to."
        )
    return merged


def _merge_mappings(base: dict, ours: dict, theirs: dict, path: Path, keys: tuple[str, ...]) -> dict:
    merged = {}
    for key in _interleaved(ours, theirs) if _reorders(base, ours) else _interleaved(theirs, ours):
        versions = [mapping.get(key, _ABSENT) for mapping in (base, ours, theirs)]
        value = _merge(versions[0], versions[1], versions[2], path, (*keys, str(key)))
        if value is not _ABSENT:
            merged[key] = value
    return merged


def _merge_records(base: list, ours: list, theirs: list, path: Path, keys: tuple[str, ...]) -> list | None:
    """Records are matched by name, else by place, else by content. None if that would be a guess."""
    lists = (base, ours, theirs)
    if not all(isinstance(item, dict) for items in lists for item in items):
        return None
    named = all(_name(item) is not None for items in lists for item in items)
    was: dict[Any, Any]
    mine: dict[Any, Any]
    other: dict[Any, Any]
    was, mine, other = ({_name(item) if named else json.dumps(item): item for item in items} for items in lists)
    if not named and _edited_in_place(base, ours) and _edited_in_place(base, theirs):
        was, mine, other = (dict(enumerate(items)) for items in lists)
    elif [len(was), len(mine), len(other)] != [len(items) for items in lists]:
        return None
    elif not named and was.keys() - mine.keys() - other.keys() and (mine.keys() ^ other.keys()) - was.keys():
        return None  # Both may have changed one record, which would then be there twice.
    if _reorders(was, mine) and _reorders(was, other) and _reorders(mine, other):
        return None
    return list(_merge_mappings(was, mine, other, path, keys).values())


def _name(record: dict) -> str | None:
    return next((str(record[key]) for key in _NAMING_KEYS if key in record), None)


def _edited_in_place(base: list, changed: list) -> bool:
    known = set(map(json.dumps, base))
    pairs = zip(base, changed, strict=False)
    return len(base) == len(changed) and all(new == old or json.dumps(new) not in known for old, new in pairs)


def _reorders(base: dict, changed: dict) -> bool:
    return [key for key in changed if key in base] != [key for key in base if key in changed]


def _interleaved(first: dict, second: dict) -> list:
    """The first one's keys, with each of the others behind the key that it follows in the second."""
    behind = defaultdict(list)
    anchor = _ABSENT
    for key in second:
        if key in first:
            anchor = key
        else:
            behind[anchor].append(key)
    return [*behind[_ABSENT], *(each for key in first for each in (key, *behind[key]))]
