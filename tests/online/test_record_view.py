import pandas as pd

from tests.online.bench import Caller
from tests.workspace.fixtures import *  # noqa: F403
from tests.workspace.fixtures import PATIENCE_MS, press
from tracker.online.settings import load_online_settings


def test_record_serves_shows_the_counts_growing_and_saves_norms(open_page, study, answers, qtbot, tmp_path):
    page = open_page(study, "record")
    press(page, "Rate online…")
    online = page.online
    online.settings.editors["port",].widget.setText("0")
    assert load_online_settings(study).port == 0
    press(page, "Start serving")
    try:
        qtbot.waitUntil(lambda: bool(online.link.text()), timeout=PATIENCE_MS)
        rater = Caller(online.link.text(), "?id=abc").consent()
        for total in (1, 2):
            rater.go(1)
            online.look()
            assert online.pictures.model.frame["raters"].sum() == total
            assert total == 1 or online.pictures.current()["picture"] == "4.png"
            online.pictures.select(picture="4.png")
        assert online.heading.text() == "Raters: 1 at work. For each picture: 0 to 1."
        assert online.raters.row_at(0)["platform_id"] == "abc"
        answers.confirm = False
        assert not page.can_close()
    finally:
        press(page, "Stop serving")
        qtbot.waitUntil(lambda: not online.child.running, timeout=PATIENCE_MS)
    answers.paths.append(tmp_path / "norms.csv")
    press(page, "Save norms…")
    assert pd.read_csv(tmp_path / "norms.csv")["valence_n"].sum() == 2 and "no mean yet" in online.notes.text()
    press(page, "Back to sessions")
    qtbot.waitUntil(lambda: page.people.rows["status"].tolist() == ["1 to go"], timeout=PATIENCE_MS)
