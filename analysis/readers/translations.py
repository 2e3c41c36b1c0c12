"""The table in which a study's texts go to a translator, and come back."""

import csv
import io
from contextlib import suppress
from pathlib import Path

from analysis.readers.tables.cells import name_key, unguarded
from analysis.readers.tables.sources import sources_of
from tracker.errors import FovealError
from tracker.files import write_text
from tracker.study.languages.lookup import Language
from tracker.study.languages.translating import participant_texts, untranslated, with_translations
from tracker.study.manifest import Manifest
from tracker.study.model.texts import PLACEHOLDER_CONSENT
from tracker.wording import counted, some_of

MAX_BYTES = 50_000_000
_COLUMNS = ("text", "translation")
_FORMULA_STARTS = ("=", "+", "-", "@")


def write_translations(manifest: Manifest, code: str, path: Path) -> int:
    """Returns how many translations are missing."""
    if path.exists():
        raise FovealError(f"{path} exists already, and may hold a translator's work. Choose another name.")
    language = Language(manifest, code)
    missing = set(untranslated(manifest, code))
    own = manifest.translations.get(code, {})
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow([*_COLUMNS, "note"])
    for text in participant_texts(manifest):
        shipped = text in language.translations and text not in own
        note = "missing" if text in missing else "model-translated: please check" if shipped else ""
        if text != PLACEHOLDER_CONSENT:
            writer.writerow([_guarded(text), "" if text in missing else _guarded(language.say(text)), note])
    write_text(path, "\ufeff" + table.getvalue())  # Without the mark, Excel reads it in the computer's own code page.
    return len(missing)


def read_translations(manifest: Manifest, code: str, path: Path) -> tuple[Manifest, list[str]]:
    """The manifest with the table's translations, and what there is to say about them."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise FovealError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB. Check that it is the right file.")
    known = {_spaced(text): text for text in participant_texts(manifest)}
    said: dict[str, str] = {}
    unknown = []
    for written, cell in _pairs(path):
        text = known.get(_spaced(unguarded(written)))
        translation = unguarded(cell).replace("\r\n", "\n").strip()
        if text is None:
            unknown += [f"“{written[:40]}”"] if translation else []
        elif translation and said.setdefault(text, translation) != translation:
            raise FovealError(f"{path} translates “{text[:60]}” in two ways. Keep one of them.")
    if not said:
        raise FovealError(f"{path} translates none of the study's texts. Check that it is this study's file.")
    changed = with_translations(manifest, code, said)
    notes = [f"Took in {counted(len(said), 'translation')} for {code!r}."]
    if unknown:
        notes.append(f"Left out, as the study has no such text ({len(unknown)}): {some_of(unknown, 3)}.")
    if missing := untranslated(changed, code):
        notes.append(f"Still missing ({len(missing)}): {some_of([f'“{text[:40]}”' for text in missing], 3)}.")
    return changed, notes


def _pairs(path: Path) -> list[tuple[str, str]]:
    """The readers of data tables take a cell of several lines and commas for a stray quote. Here it is a paragraph."""
    for source in sources_of(path):
        text = b"".join(chunk.data for chunk in source()).decode("utf-8-sig", "replace")
        for separator in ",;\t":
            with suppress(csv.Error):
                rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
                for row in rows:
                    header = [name_key(cell) for cell in row]
                    if set(_COLUMNS) <= set(header):
                        cells = [dict(zip(header, row, strict=False)) for row in rows]
                        return [(each.get("text", ""), each.get("translation", "")) for each in cells]
    raise FovealError(f"{path} lacks the columns `text` and `translation`. Start from a table that Foveal wrote.")


def _spaced(text: str) -> str:
    """A spreadsheet may change line ends and spaces."""
    return " ".join(text.split())


def _guarded(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
