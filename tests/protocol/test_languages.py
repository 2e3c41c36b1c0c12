import csv

import pytest

from tests.protocol.bench import make_study, sit
from tracker.errors import FovealError
from tracker.participants.booking import book
from tracker.participants.private import read_demographics
from tracker.session.info import SessionInfo
from tracker.study.folder import open_study
from tracker.study.languages.lookup import LANGUAGES, shipped_translations
from tracker.study.languages.translating import participant_texts
from tracker.study.manifest import Manifest
from tracker.study.model.names import COLUMN
from tracker.study.model.texts import PLACEHOLDER_CONSENT

CONSENT = '# Study\n\n- It takes 20 minutes; you may stop, "at any time".\n- No more.'


@pytest.mark.parametrize("code", sorted(set(LANGUAGES) - {"en"}))
def test_each_shipped_language_has_every_text_with_its_placeholders(code):
    said = shipped_translations(code)
    assert set(said) == set(participant_texts(Manifest())) - {PLACEHOLDER_CONSENT}
    assert all(set(COLUMN.findall(text)) == set(COLUMN.findall(said[text])) for text in said)


def test_the_language_changes_what_is_read_and_not_what_is_stored(tmp_path):
    studies = [make_study(tmp_path / code, 2, name="sam") for code in ("en", "ja")]
    english, japanese = (sit(study, language=study.folder.name, source="simulated") for study in studies)
    assert (japanese.pages("rating")[0].options[-1].label, japanese.session.info.language) == ("次へ", "ja")
    assert japanese.pages("demographics")[0].form.question("gender").labels[0] == "女性"
    assert japanese.column("responses", "answer") == english.column("responses", "answer")
    assert read_demographics(studies[0]) == read_demographics(studies[1])


def test_no_real_participant_is_asked_to_consent_in_another_language(tmp_path):
    study = make_study(tmp_path, 1)
    with pytest.raises(FovealError, match=r"no translation for 'de': “Our own consent"):
        book(study, SessionInfo(participant="P01", source="none", language="de"), {})
    study.manifest.language = "de"  # The study's own texts are then German.
    assert book(study, SessionInfo(participant="P01", source="none"), {}).info.language == "de"


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8-sig"), (";", "utf-8"), ("\t", "utf-16")])
def test_texts_go_out_to_one_table_and_come_back(tmp_path, foveal, separator, encoding):
    study = make_study(tmp_path, 1)
    study.manifest.text.consent = CONSENT
    study.manifest.text.debrief = "=Thanks"
    study.save()
    path = tmp_path / "de.csv"
    assert foveal("texts", tmp_path, "--language", "de", "--out", path).status == 0
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert [row[0] for row in rows if row[2] == "missing"] == [CONSENT, "'=Thanks"]
    own = {CONSENT: "# Studie\n\n- Größe; „ja“, nein", "'=Thanks": "'=Danke", "Start": "Los"}
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows([text, own.get(text, said), note] for text, said, note in rows)
    assert foveal("texts", tmp_path, "--language", "de", "--out", path).status != 0
    assert foveal("texts", tmp_path, "--language", "de", "--in", path).status == 0
    expected = {CONSENT: own[CONSENT], "=Thanks": "=Danke", "Start": "Los"}
    assert open_study(tmp_path).manifest.translations == {"de": expected}


def test_a_translation_that_drops_a_placeholder_is_refused(tmp_path, foveal):
    make_study(tmp_path, 1)
    (tmp_path / "de.csv").write_text('text,translation\n"If a picture upsets you, press {key} to skip it.",Taste\n')
    assert "lacks {key}" in foveal("texts", tmp_path, "--language", "de", "--in", tmp_path / "de.csv").err
