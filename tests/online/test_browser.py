"""The page, in real Chromium."""

import pandas as pd
import pytest

from tests.online.bench import make_study, with_consent
from tests.online.browser import TABLET, Visitor, chromium
from tests.pictures.openverse import openverse
from tracker.session.reader import Session
from tracker.study.folder import open_study

QUICK = {"sam_lead_in_s": 0.05, "demographics": []}
HIDE = """() => {
  Object.defineProperty(document, "hidden", { value: true, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
  delete document.hidden;
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


def test_from_words_to_norms_by_keyboard_alone(tmp_path, monkeypatch, foveal, serve, browser):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words.txt").write_text("joy\nfear\n")
    with openverse({"joy": ["sun"], "fear": ["storm"]}) as service:
        assert foveal("collect", "photos", "--words", "words.txt", "--service", service.url).status == 0
    assert foveal("new", "study", "--pictures", "photos", "--protocol", "sam").status == 0
    study = with_consent(open_study(tmp_path / "study"), sam_picture_s=0.2, **QUICK)
    server = serve(study)
    visitor = Visitor(browser, f"{server.link}?PROLIFIC_PID=abc")
    visitor.keys("consent", "ArrowRight", "Enter")
    visitor.keys("instructions", "Space")
    visitor.keys("form", "8", "Enter")
    visitor.page.wait_for_selector(".missing")
    for key in ("3", "5", "Enter"):
        visitor.page.keyboard.press(key)
    visitor.keys("form", "2", "7", "5", "Enter")
    thanks = visitor.reach("thanks").inner_text()
    server.stop()
    assert not visitor.errors and all(url.startswith((server.link, "blob:")) for url in visitor.requested)
    assert foveal("raters", "study").out.split()[12] in thanks

    trials = Session(study.session_paths()[0]).trials
    # A busy machine can only lengthen it.
    assert trials["completed"].all() and (trials["offset_us"] - trials["onset_us"] > 100_000).all()
    assert foveal("norms", "study", "--out", "norms.csv", "--min-raters", 1).status == 0
    norms = pd.read_csv("norms.csv", index_col="picture").loc[[name.decode() for name in trials["picture"]]]
    assert norms[["valence", "arousal", "valence_n"]].to_numpy().tolist() == [[8, 3, 1], [2, 7, 1]]
    assert set(norms["word"]) == {"joy", "fear"} and set(norms["licence"]) == {"CC BY-NC 2.0"}
    assert (
        "1 unpleasant, 0 neutral, 1 pleasant"
        in foveal("new", "gaze", "--pictures", "photos", "--norms", "norms.csv").out
    )


def test_on_a_tablet_a_reload_a_new_server_a_hidden_tab_and_a_skip_lose_nothing(tmp_path, serve, browser):
    study = make_study(tmp_path, 2, sam_picture_s=3600, sam_lead_in_s=0.05, demographics=["nationality"])
    server = serve(study)
    visitor = Visitor(browser, server.link, TABLET)
    page = visitor.page
    visitor.reach("consent").query_selector("[name=agree]").tap()
    visitor.reach("form")
    page.fill("[name=nationality]", "<img src=x>")
    page.reload()
    visitor.reach("paused").query_selector("[name=on]").tap()
    visitor.reach("form")
    assert page.input_value("[name=nationality]") == "<img src=x>"
    server.stop()
    page.tap("[name=on]")
    page.wait_for_selector("#connection")
    server = serve(study, port=server.port)
    visitor.reach("instructions").query_selector("[name=on]").tap()
    page.wait_for_selector("img")
    page.evaluate(HIDE)
    visitor.reach("paused").query_selector("[name=on]").tap()
    page.tap(".skip")
    assert "completion code" in visitor.reach("thanks").inner_text() and not visitor.errors
    server.stop()
    session = Session(study.session_paths()[-1])
    assert session.trials[["hidden", "skipped", "completed"]].tolist() == [(True, False, False), (False, True, False)]
    assert session.table("pauses")["reason"].tolist() == [b"reload", b"hidden"] and session.info.sitting == 2
    assert "<img src=x>" in (study.private_dir / f"{session.path.stem}.json").read_text()
