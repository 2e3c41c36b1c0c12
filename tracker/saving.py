"""Saving settings that somebody else may have changed meanwhile: by hand, in another window or by a command."""

import json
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
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return _merge_mappings(base if isinstance(base, dict) else {}, ours, theirs, path, keys)
    if isinstance(ours, list) and isinstance(theirs, list):
        named = [_by_name(items) for items in (base if isinstance(base, list) else [], ours, theirs)]
        if named[0] is not None and named[1] is not None and named[2] is not None:
            return list(_merge_mappings(named[0], named[1], named[2], path, keys).values())
    raise EditConflict(
        f"`{'.'.join(keys)}` in {path} was changed elsewhere meanwhile, so your change was not saved. "
        "Look at the new value, and change it again if you still want to."
    )


def _merge_mappings(base: dict, ours: dict, theirs: dict, path: Path, keys: tuple[str, ...]) -> dict:
    we_reordered = [key for key in ours if key in base] != [key for key in base if key in ours]
    merged = {}
    for key in ours | theirs if we_reordered else theirs | ours:
        versions = [mapping.get(key, _ABSENT) for mapping in (base, ours, theirs)]
        value = _merge(versions[0], versions[1], versions[2], path, (*keys, key))
        if value is not _ABSENT:
            merged[key] = value
    return merged


def _by_name(items: list) -> dict | None:
    """A list of records by their names, or by their contents if they have none. None if it is no such list."""
    if not all(isinstance(item, dict) for item in items):
        return None
    named = {next((str(item[key]) for key in _NAMING_KEYS if key in item), json.dumps(item)): item for item in items}
    return named if len(named) == len(items) else None
