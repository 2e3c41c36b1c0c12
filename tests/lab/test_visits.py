"""People come back, each in their own group and language."""

from datetime import date, timedelta

import pytest

from analysis.dataset.roster import roster
from tests.lab.people import mentions
from tests.protocol.bench import make_study, sit
from tests.workspace.fixtures import *  # noqa: F403
from tests.workspace.fixtures import choose, press
from tracker.errors import FovealError
from tracker.progress import no_progress
from tracker.study.presets.designs import design_of


def two_visits(folder, after_days=0, **changes):
    design = design_of(make_study(folder / "plain", picture_s=0.2, mask_s=0.1).manifest)
    visits = [design.visits[0], design.visits[0].model_copy(update={"after_days": after_days})]
    return make_study(folder / "study", 3, design=design.model_copy(update={"visits": visits, **changes}))


def statuses(study):
    return roster(study, no_progress).rows["status"].tolist()


def take_in(foveal, study, text, *flags):
    (study.folder / "people.csv").write_text(text)
    return foveal("participants", study.folder, study.folder / "people.csv", *flags)


def test_the_list_says_who_is_due_and_withdrawal_covers_every_visit(tmp_path, foveal):
    study = two_visits(tmp_path)
    for participant in ("leaver", "stayer"):
        sit(study, participant=participant, source="none")
    foveal("rename", study.folder, "--participant", "leaver", "--to", "renamed")
    sit(study, participant="renamed", source="none", visit=2)
    assert statuses(study) == ["Done", f"Visit 2 due since {date.today()}"]
    assert foveal("withdraw", study.folder, "--participant", "renamed", "--yes").out.count(".h5") == 2
    assert mentions(study.folder, "leaver") == [] and len(study.session_paths()) == 1


def test_the_table_of_participants_gives_group_and_language(tmp_path, foveal):
    study = two_visits(tmp_path, groups={"arm": ["drug", "placebo"]})
    table = "participant,Arm,language\np1,Placebo,German\np2,placebo,ja\np3,neither,\n"
    assert "Shared, so written into results (2)" in take_in(foveal, study, table, "--shared", "language").out
    infos = [sit(study, participant=name, trials=1, rate_hz=60).session.info for name in ("P1", "p2", "unlisted")]
    assert [(info.groups["arm"], info.language) for info in infos] == [
        ("placebo", "de"),
        ("placebo", "ja"),
        ("drug", "en"),
    ]
    with pytest.raises(FovealError, match="'neither' as the arm of p3"):
        sit(study, participant="p3")


def test_a_private_column_never_reaches_a_session(tmp_path, foveal):
    study = two_visits(tmp_path)
    take_in(foveal, study, "participant,diagnosis,language\np1,phobia,de\n")
    assert sit(study, participant="p1", source="none").session.info.language == "en"
    study.manifest.design.groups = {"diagnosis": ["phobia", "none"]}
    with pytest.raises(FovealError, match="is private"):
        sit(study, participant="p1", source="none", visit=2)


def test_choosing_somebody_in_record_sets_their_visit_and_language(tmp_path, open_page):
    study = two_visits(tmp_path, after_days=7)
    sit(study, participant="p1", language="fr", trials=1, rate_hz=60)
    day = date.today() + timedelta(7)
    assert statuses(study) == [f"Visit 2 on {day}"]
    page = open_page(study, "record")
    page.people.table.view.selectRow(0)
    assert page.setup.record_arguments()[:4] == [
        "--participant=p1",
        "--visit=2",
        "--language=fr",
        "--tracker=simulated",
    ]
    choose(page.setup.language, "en")
    assert page.start.isEnabled() and page.hint.text() == f"This is 7 days early: it is due on {day}."
    choose(page.setup.visit, 1)
    assert not page.start.isEnabled() and "choose visit 2" in page.hint.text()
    choose(page.setup.visit, 2)
    page.setup.participant.setText("new")
    assert not page.start.isEnabled() and "Visit 1 comes first" in page.hint.text()
    press(page, "New participant")
    assert page.setup.participant.text().startswith("p02-")
    assert page.setup.record_arguments()[1:4] == ["--visit=1", "--language=en", "--tracker=tobii"]


def test_nobody_real_is_started_in_a_language_that_lacks_the_consent(tmp_path, open_page):
    page = open_page(two_visits(tmp_path), "record")
    page.setup.tracker.set_value("none")
    assert page.start.isEnabled()
    choose(page.setup.language, "de")
    assert not page.start.isEnabled() and "no translation" in page.hint.text()
