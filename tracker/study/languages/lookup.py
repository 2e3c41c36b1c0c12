"""A participant's language. Each text is looked up as it is shown, so what is stored never depends on it."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from tracker.study.manifest import Manifest
from tracker.study.model.forms import Form
from tracker.study.model.names import fill
from tracker.study.model.texts import Texts

# These come with Foveal. All but English are model-translated, and for the lab to check.
LANGUAGES = {
    "en": "English",
    "de": "German",
    "fr": "French",
    "es": "Spanish",
    "zh": "Chinese",
    "ja": "Japanese",
    "ar": "Arabic",
}
_RIGHT_TO_LEFT = ("ar", "dv", "fa", "he", "ps", "ur", "yi")


def base_code(language: str) -> str:
    """`de` for `de-CH`."""
    return language.lower().replace("_", "-").partition("-")[0]


@cache
def shipped_translations(language: str) -> dict[str, str]:
    code = base_code(language)
    if code not in LANGUAGES or code == "en":
        return {}
    return json.loads((files("tracker.study.languages") / "translations" / f"{code}.json").read_text("utf-8"))["texts"]


class Language:
    def __init__(self, manifest: Manifest, code: str | None = None) -> None:
        self.code = code or manifest.language
        self.right_to_left = base_code(self.code) in _RIGHT_TO_LEFT
        own = {text: said for text, said in manifest.translations.get(self.code, {}).items() if said.strip()}
        self.translations = shipped_translations(self.code) | own
        said = {name: self._each(text) for name, text in manifest.text}
        self.texts = Texts.model_validate(said)

    def _each(self, text: str | list[str]) -> str | list[str]:
        return self.say(text) if isinstance(text, str) else [self.say(item) for item in text]

    def say(self, text: str, values: Mapping[str, str] | None = None) -> str:
        """The text in this language, with its `{column}`s filled in, in this language too."""
        said = self.translations.get(text, text)
        return fill(said, {column: self.say(cell) for column, cell in values.items()}) if values else said

    def form(self, form: Form, values: Mapping[str, str]) -> Form:
        """The form as it is shown. Choices get labels, and are stored as they were written."""
        questions = []
        for question in form.questions:
            changes = {
                "text": self.say(question.text, values),
                "ends": [self.say(end, values) for end in question.ends],
                "choices": [fill(choice, values) for choice in question.choices],
                "labels": [self.say(label, values) for label in question.labels or question.choices],
                "other": self.say(question.other, values),
                "correct": fill(question.correct, values),
            }
            questions.append(question.model_copy(update=changes))
        texts = {"title": self.say(form.title, values), "text": self.say(form.text, values)}
        return form.model_copy(update=texts | {"questions": questions})
