"""Matching the names of pictures as people write them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PureWindowsPath


def file_name(text: str) -> str:
    """The last part of a path from any system."""
    return PureWindowsPath(text.strip()).name or text.strip()


def _spellings(name: str) -> list[str]:
    """A name, then ever looser forms of it: any case, no extension, any spacing, a number without padding."""
    from tracker.study.pictures.files import PICTURE_SUFFIXES  # It loads Pillow, which `foveal check` has no use for.

    exact = unicodedata.normalize("NFC", file_name(name))
    folded = exact.casefold()
    stem, _, suffix = folded.rpartition(".")
    stem = stem.strip() if f".{suffix}" in PICTURE_SUFFIXES else folded
    spaced = re.sub(r"(?<!\d)[\s_-]+|[\s_-]+(?!\d)", "", stem)
    number = re.fullmatch(r"0*(\d+)(?:[.,]0*|[.,_](\d+))?", stem)
    return [exact, folded, stem, spaced, ".".join(filter(None, number.groups())) if number else spaced]


class NameMatcher:
    """Finds which of some known names a written one means."""

    def __init__(self, names: Iterable[str]) -> None:
        self._known: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        for name in names:
            for spelling in enumerate(_spellings(name)):
                self._known[spelling].append(name)

    def candidates(self, written: str) -> list[str]:
        """The known names that match most closely. More than one means that the name is ambiguous."""
        return next((self._known[key] for key in enumerate(_spellings(written)) if key in self._known), [])

    def match(self, written: str) -> str | None:
        candidates = self.candidates(written)
        return candidates[0] if len(candidates) == 1 else None
