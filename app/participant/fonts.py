"""Whether this computer can draw what the participant is to read."""

from PySide6.QtGui import QTextLayout

from tracker.study.languages.lookup import LANGUAGES, Language
from tracker.study.languages.translating import participant_texts
from tracker.study.manifest import Manifest
from tracker.wording import some_of


def font_problem(manifest: Manifest, code: str | None) -> str:
    """Qt draws an empty box for a letter that no font has, and says nothing."""
    language = Language(manifest, code)
    letters = {letter for text in participant_texts(manifest) for letter in language.say(text) if letter.isalpha()}
    missing = [letter for letter in sorted(letters) if not letter.isascii() and not _has_glyph(letter)]
    if not missing:
        return ""
    return (
        f"No font on this computer has some letters of the {LANGUAGES.get(language.code, language.code)} text "
        f"({some_of([f'U+{ord(letter):04X}' for letter in missing], 3)}), so participants would see empty boxes. "
        "Install a font for the language, such as Noto."
    )


def _has_glyph(letter: str) -> bool:
    layout = QTextLayout(letter)
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    return all(all(run.glyphIndexes()) for run in layout.glyphRuns())
