"""All that participants read, out to one table and back in."""

from collections.abc import Iterator, Mapping

from tracker.errors import FovealError
from tracker.study.languages.lookup import LANGUAGES, Language, base_code
from tracker.study.manifest import Manifest
from tracker.study.model.design import Design
from tracker.study.model.forms import Form
from tracker.study.model.names import COLUMN
from tracker.study.model.texts import PLACEHOLDER_CONSENT, Texts
from tracker.study.presets.designs import design_of
from tracker.wording import counted, some_of


def participant_texts(manifest: Manifest) -> list[str]:
    """Each text once, as it is written. One that is only a number or a `{column}` needs no translation."""
    texts = [*_listed(manifest.text), *_design_texts(design_of(manifest))]
    return [text for text in dict.fromkeys(texts) if any(map(str.isalpha, COLUMN.sub("", text)))]


def _listed(texts: Texts) -> list[str]:
    return [text for _, value in texts for text in ([value] if isinstance(value, str) else value)]


def _design_texts(design: Design) -> Iterator[str]:
    written = [text for form in design.forms.values() for text in _form_texts(form)]
    for block in (block for visit in design.visits for block in visit.blocks):
        if block.kind == "instructions" or block.kind == "trials":
            written += [block.title, block.text]
        if block.kind == "trials":
            elements = [element for slide in block.slides for element in slide.elements]
            written += [element.content for element in elements if element.kind in ("text", "probe")]
    yield from written
    cells: dict[str, list[str]] = {group: list(levels) for group, levels in design.groups.items()}
    columns = {column for text in written for column in COLUMN.findall(text)}
    for table in design.tables.values():
        for condition in table.conditions:
            for column, levels in {condition.name: condition.levels, **condition.sets}.items():
                cells.setdefault(column, []).extend(levels)
        for column in columns:
            cells.setdefault(column, []).extend(row.get(column, "") for row in table.rows or ())
    for column in sorted(columns):
        yield from cells.get(column, ())


def _form_texts(form: Form) -> Iterator[str]:
    yield from (form.title, form.text)
    for question in form.questions:
        yield from (question.text, *question.ends, *(question.labels or question.choices), question.other)


def languages_offered(manifest: Manifest) -> dict[str, str]:
    """Names by code, with the study's own language first."""
    codes = dict.fromkeys([manifest.language, *manifest.translations, *LANGUAGES])
    return {code: LANGUAGES.get(code, code) for code in codes}


def untranslated(manifest: Manifest, code: str) -> list[str]:
    """The texts that a reader of this language would get in another. Foveal's own are written in English."""
    known = Language(manifest, code).translations
    builtin = set(_listed(Texts()))
    written_in = {True: "en", False: base_code(manifest.language)}
    texts = [text for text in participant_texts(manifest) if text not in known and text != PLACEHOLDER_CONSENT]
    return [text for text in texts if written_in[text in builtin] != base_code(code)]


def language_problem(manifest: Manifest, code: str | None) -> str:
    """Nobody is asked to consent, or instructed, in a language that was not chosen for them."""
    missing = untranslated(manifest, code or manifest.language)
    if not missing:
        return ""
    examples = some_of([f"“{text[:40]}”" for text in missing], 2)
    return (
        f"{counted(len(missing), 'text')} of the study have no translation for {code!r}: {examples}. "
        f"Add them in the Design step, or with `foveal texts STUDY --language {code}`."
    )


def with_translations(manifest: Manifest, code: str, said: Mapping[str, str]) -> Manifest:
    """Only what differs from the translations that come with Foveal is kept. An empty one removes the study's own."""
    shipped = Language(manifest.model_copy(update={"translations": {}}), code).translations
    own = dict(manifest.translations.get(code, {}))
    for text, translation in said.items():
        own.pop(text, None)
        if not translation.strip() or translation == shipped.get(text):
            continue
        if lost := set(COLUMN.findall(text)) - set(COLUMN.findall(translation)):
            raise FovealError(f"The translation of “{text[:60]}” lacks {{{min(lost)}}}. Put that back, untranslated.")
        own[text] = translation
    return manifest.model_copy(update={"translations": manifest.translations | {code: own}})
