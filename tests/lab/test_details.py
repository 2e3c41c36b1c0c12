"""A lab's table of groups and covariates."""

import pytest

from tests.lab.people import add_session, mentions
from tracker.participants.details import details_of
from tracker.participants.identity import read_register

CLEAN = "participant,arm,diagnosis,BDI\np01,A,None,12.5\np02,B,Phobia,\np09,A,Phobia,3\n"
AS_SAVED = "Our people\n\nSubject ID;arm;diagnosis;BDI\nP01;A;None;12,5\n\np02 ;B;Phobia;NA\np09;a;phobia;3\n;;;\n"


@pytest.fixture
def take_in(study, foveal, tmp_path):
    for name in ("p01", "p02", "p03"):
        add_session(study, name)

    def run(text, *flags):
        (tmp_path / "people.csv").write_text(text)
        return foveal("participants", study.folder, tmp_path / "people.csv", *flags)

    return run


def details(study, private):
    return {person.id: row for person, row in details_of(read_register(study), private).items() if row}


@pytest.mark.parametrize("text", [CLEAN, AS_SAVED])
def test_columns_are_private_unless_shared(study, take_in, text):
    done = take_in(text, "--shared", "Arm")
    assert "not recorded yet (1): p09" in done.out and "not listed (1): p03" in done.out
    assert details(study, False) == {"p01": {"arm": "A"}, "p02": {"arm": "B"}}
    assert details(study, True) == {"p01": {"diagnosis": "None", "BDI": "12.5"}, "p02": {"diagnosis": "Phobia"}}
    assert "Phobia" not in (study.folder / "participants.json").read_text()


def test_a_later_table_adds_corrects_and_can_make_a_column_private(study, take_in):
    take_in(CLEAN, "--shared", "arm")
    take_in("id,arm,BDI\nP01,B,\np03,A,7\n")
    assert details(study, False) == {}
    assert details(study, True) == {
        "p01": {"diagnosis": "None", "arm": "B"},
        "p02": {"diagnosis": "Phobia", "arm": "B"},
        "p03": {"arm": "A", "BDI": "7"},
    }


def test_the_same_table_again_does_not_bring_back_who_withdrew(study, take_in, foveal):
    take_in(CLEAN)
    for name in ("p02", "p09"):
        assert foveal("withdraw", study.folder, "--participant", name, "--yes").status == 0
    assert "Withdrawn, and left out (2): p02, p09" in take_in(CLEAN).out
    assert mentions(study.folder, "Phobia") == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("who,arm\np01,A\n", "no column of IDs"),
        ("participant,arm\np01,A\nP01,B\n", "P01 again in line 3"),
        ("participant,arm\np01,A\n,B\n", "no ID in line 3"),
        ("participant,arm,Arm\np01,A,B\n", "2 columns called"),
        ("participant,arm\n", "needs a row"),
    ],
)
def test_a_table_that_is_unclear_changes_nothing(study, take_in, text, cause):
    assert cause in take_in(text).err
    assert details(study, True) == {}
