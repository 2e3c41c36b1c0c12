"""What participants read, in the study's language and in others."""

from itertools import takewhile

from PySide6.QtWidgets import QHeaderView, QTabWidget, QWidget

from analysis.readers.translations import read_translations, write_translations
from app.workspace.design.edits import Edits
from app.workspace.design.form import Form
from app.workspace.design.norms import TABLE_FILTER
from app.workspace.design.rows import Rows, rows_view
from app.workspace.page import Context
from app.workspace.widgets import dialogs
from app.workspace.widgets.basics import STRETCH, Choice, Label, button, column, framed, row, scrolling, set_role
from tracker.study.languages.lookup import Language, shipped_translations
from tracker.study.languages.translating import languages_offered, participant_texts, untranslated, with_translations
from tracker.study.model.texts import Texts
from tracker.study.presets.catalogue import texts_in_use
from tracker.wording import counted

_ABOUT_CONSENT = (
    "The consent text takes Markdown: # Heading, **bold**, *italic*, - list, and an empty line between paragraphs."
)
_OWN_WORDS = "Your blocks' instructions are under Protocol, and your questions under Forms."
_TOPICS = {  # Each runs from the text that it names to the next topic's.
    "consent_title": "Consent",
    "demographics_title": "Demographics",
    "positioning_title": "Calibration",
    "free_viewing_title": "Instructions",
    "rating_feelings": "Ratings and forms",
    "break_title": "Breaks and pauses",
    "thanks_title": "Thanks and debrief",
    "skip": "Online raters",
}


def _texts_of(topic: str) -> list[str]:
    names = list(Texts.model_fields)
    return [topic, *takewhile(lambda name: name not in _TOPICS, names[names.index(topic) + 1 :])]


class TextTab(QTabWidget):
    def __init__(self, context: Context, edits: Edits) -> None:
        super().__init__(documentMode=True)
        self._edits = edits
        self.form = Form(Texts, lambda text, field: edits.set(field, text=text), wide=True)
        self.language = Choice("The study's language")
        self.language.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.language.activated.connect(lambda: edits.set(language=self.language.value()))
        self.topic = Choice("Topic", _TOPICS)
        self.topic.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.topic.activated.connect(self.show_design)
        self._about = Label(role="muted", wrap=True)
        top = row(Label("Text for"), self.topic, self._about, Label("The study's language"), self.language)
        top.setStretch(2, 1)
        self.translations = Translations(context, edits)
        self.addTab(scrolling(framed(column(top, self.form, STRETCH, margin=14))), "What participants read")
        self.addTab(self.translations, "Translations")
        self.currentChanged.connect(self.show_design)

    def show_design(self, *_: object) -> None:
        manifest = self._edits.manifest
        self.language.set_options(languages_offered(manifest))
        self.language.set_value(manifest.language)
        topic = self.topic.value()
        is_consent = _TOPICS[topic] == "Consent"
        self._about.setText(_ABOUT_CONSENT if is_consent else _OWN_WORDS if manifest.design else "")
        self.form.show_only(set(_texts_of(topic)) & set(texts_in_use(manifest)))
        self.form.show_value(manifest.text)
        if self.currentWidget() is self.translations:
            self.translations.show_design()


class Translations(QWidget):
    def __init__(self, context: Context, edits: Edits) -> None:
        super().__init__()
        self._context = context
        self._edits = edits
        self.language = Choice("Language of the translation")
        self.language.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.language.activated.connect(self.show_design)
        self._shown = ""
        self._state = Label(wrap=True)
        self.model = Rows(self, self._translate, editable={"Translation"})
        view = rows_view("Translations", self.model)
        view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        tools = (
            button("Another language…", self._add_language),
            button("Save for a translator…", self._save, tip="All that participants read, as one table."),
            button("Import…", self._import, tip="Take the translator's table back in."),
        )
        top = row(Label("Into"), self.language, self._state, *tools)
        top.setStretch(2, 1)
        self.setLayout(column(top, view, margin=10))

    def show_design(self, *_: object) -> None:
        manifest = self._edits.manifest
        offered = languages_offered(manifest)
        self.language.set_options({code: offered[code] for code in sorted(offered, key=lambda code: code == "en")})
        code = self.language.value()
        said = Language(manifest, code).translations
        missing = untranslated(manifest, code)
        texts = dict.fromkeys([*missing, *participant_texts(manifest)])
        if self.model.rows and {each["Text"] for each in self.model.rows} == set(texts) and self._shown == code:
            texts = dict.fromkeys(each["Text"] for each in self.model.rows)  # Rows stay put while they are filled in.
        self._shown = code
        self.model.show_rows(
            [{"Text": text, "Translation": said.get(text, "")} for text in texts], ["Text", "Translation"]
        )
        notes = [f"Still to translate, at the top: {counted(len(missing), 'text')}."] * bool(missing)
        notes += ["Foveal's own are model-translated, for your lab to check."] * bool(shipped_translations(code))
        self._state.setText(" ".join(notes))
        set_role(self._state, "warning" if missing else "muted")

    def _translate(self, number: int, _: str, translation: str) -> None:
        said = {self.model.rows[number]["Text"]: translation}
        self._edits.replace(with_translations(self._edits.manifest, self.language.value(), said))

    def _add_language(self) -> None:
        if code := dialogs.ask_text(self, "The language's code, such as nl or pt-BR"):
            self._edits.replace(with_translations(self._edits.manifest, code, {}))
            self.language.set_value(code)
            self.show_design()

    def _save(self) -> None:
        code = self.language.value()
        if path := dialogs.choose_save_path(self, f"{self._edits.manifest.title} {code}", "csv"):
            write_translations(self._edits.manifest, code, path)
            self._context.notify(f"Saved {path}.")

    def _import(self) -> None:
        if path := dialogs.choose_file(self, "Choose the table of translations", TABLE_FILTER):
            manifest, notes = read_translations(self._edits.manifest, self.language.value(), path)
            self._edits.replace(manifest)
            self._edits.noted.emit(notes)
