"""What Foveal has to say about the files that it read."""

import re
from collections.abc import Iterable
from pathlib import Path

from tracker.wording import counted


def said_once(notes: Iterable[tuple[Path, str]]) -> list[str]:
    """What is said of one file after another is said once, so that it hides nothing else."""
    alike: dict[str, dict[Path | None, str]] = {}
    for path, note in notes:
        before, named, after = note.partition(str(path))
        key = re.sub(r"\b\d[\d,]*\b", "", before + after) if named else note
        alike.setdefault(key, {}).setdefault(path if named else None, note)
    return [
        first + (f" Likewise for {counted(len(others), 'more file')}." if others else "")
        for first, *others in (group.values() for group in alike.values())
    ]
