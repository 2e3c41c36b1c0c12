from app.workspace.design.collecting import CollectDialog
from tests.pictures.openverse import openverse
from tracker.study.folder import open_study
from tracker.study.new import create_study


def test_the_dialog_collects_into_the_study(open_page, qtbot, tmp_path, monkeypatch):
    study = create_study(tmp_path / "study")[0]
    page = open_page(study, "design")
    with openverse({"joy": ["a", "b", "c"], "fear": ["d"]}) as service:
        monkeypatch.setenv("OPENVERSE_URL", service.url)
        page.pictures.collect()
        dialog = page.findChild(CollectDialog)
        assert not dialog.start.isEnabled()
        dialog.words.setPlainText("joy\nfear")
        dialog.each.setValue(2)
        dialog.start.click()
        qtbot.waitUntil(lambda: len(open_study(study.folder).manifest.pictures) == 3, timeout=30_000)
    assert [picture.tags["word"] for picture in open_study(study.folder).manifest.pictures] == ["fear", "joy", "joy"]
