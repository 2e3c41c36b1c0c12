"""`foveal new`, and the norms that it reads."""

import hashlib
import shutil

import pytest

from analysis.readers.norms.reader import ScaleNeeded, parse_scale, read_norms
from tests.readers.tables import FLAGS, contents, draw_pictures
from tracker.errors import FovealError
from tracker.study.folder import open_study
from tracker.study.new import add_norms, add_pictures, create_study
from tracker.study.pictures.matching import NameMatcher

IAPS = (
    "All subjects, sets 1-20\n\n"
    "desc\tIAPS\tvalmn\tvalsd\taromn\tarosd\tdom1mn\tdom1sd\tdom2mn\tdom2sd\tset\n"
    "Adder\t1001\t3.50\t1.9\t6.25\t2.0\t4.00\t2.1\t.\t.\t1\n"
    "Harbour\t2002.1\t7.00\t1.5\t3.00\t2.2\t.\t.\t5.50\t2.0\t2\n"
    "Adder\t1001\t4.00\t1.8\t6.75\t2.1\t4.50\t2.0\t.\t.\t3\n"
)


def test_new_describes_the_pictures_and_reports_what_did_not_match(tmp_path, write, foveal):
    pictures = draw_pictures(tmp_path / "pictures", "Dog 1.JPG", "more/cat.png", "unrated.png")
    norms = write("picture,valence,theme\ndog_1,2,Dogs\nCAT.png,6,Cats\ngone.jpg,4,\n")
    result = foveal(
        "new", tmp_path / "s", "--pictures", pictures, "--norms", norms, "--scale", "1-7", "--protocol", "sam", *FLAGS
    )
    assert "3 pictures: 1 unpleasant, 0 neutral, 1 pleasant" in result.out
    assert "no class (1): unrated.png" in result.out and "left out (1): gone.jpg" in result.out
    manifest = open_study(tmp_path / "s").manifest
    dog = manifest.pictures[0]
    assert (dog.path, dog.width_px, dog.height_px, dog.tags) == ("../pictures/Dog 1.JPG", 80, 60, {"theme": "Dogs"})
    assert dog.sha256 == hashlib.sha256((pictures / "Dog 1.JPG").read_bytes()).hexdigest()
    assert (manifest.protocol.name, manifest.screen.distance_mm, manifest.norms_scale) == ("sam", 650, (1, 7))


def test_a_moved_study_still_finds_its_pictures(tmp_path):
    create_study(tmp_path / "s", pictures=draw_pictures(tmp_path / "pictures", "a.png"))
    study = open_study(shutil.copytree(tmp_path / "s", tmp_path / "far/away/s"))
    assert study.picture_path(study.manifest.pictures[0]) == (tmp_path / "pictures/a.png").resolve()


def test_new_never_overwrites(study, foveal):
    before = contents(study.folder)
    assert "never overwrites" in foveal("new", study.folder).err
    assert contents(study.folder) == before


def test_published_data_need_no_pictures_and_can_gain_them_later(tmp_path, write):
    norms = read_norms(write("picture,valence\n7,3\n8,8\n"), (1, 9))
    study, notes = create_study(tmp_path / "s", norms=norms, picture_px=(1024, 768), px_per_degree=26)
    assert notes == [] and study.manifest.size_of(study.manifest.pictures[0]) == (1024, 768)
    add_pictures(study, draw_pictures(tmp_path / "pictures", "0007.jpg"))
    first, second = open_study(study.folder).manifest.pictures
    assert (first.name, first.norms.valence, first.width_px, second.sha256) == ("0007.jpg", 3, 80, None)


def test_norms_on_two_scales_are_never_mixed(study, write):
    add_norms(study, read_norms(write("picture,valence\na,3\nb,8\n"), (1, 9)))
    with pytest.raises(FovealError, match="'b' would keep norms on 1-9"):
        add_norms(study, read_norms(write("picture,valence\na,3\n"), (1, 7)))
    assert open_study(study.folder).manifest.norms_scale == (1, 9)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("picture,valence\na.png,8\n", "line 2, column 'valence': 8 is outside the scale 1-7"),
        ("picture,valence\na.png,2\na.png,3\n", "different norms for a.png"),
        ("picture,valence\nA,2\na.jpg,3\n", "both name a.png"),
        ("picture,valence\nb,2\n", "could be b.jpg or b.png"),
        ("picture,valence\nzebra,2\n", "names none of the study's pictures"),
        ("picture,rating\na.png,2\n", "needs the columns `picture` and `valence`"),
    ],
)
def test_bad_norms_make_no_study(tmp_path, write, foveal, table, cause):
    pictures = draw_pictures(tmp_path / "pictures", "a.png", "b.png", "b.jpg")
    result = foveal("new", tmp_path / "s", "--pictures", pictures, "--norms", write(table), "--scale", "1-7")
    assert result.status == 1 and cause in result.err and not (tmp_path / "s").exists()


def test_a_file_that_is_no_picture_is_named(tmp_path, write, foveal):
    write("not a picture", "broken.jpg")
    assert "broken.jpg cannot be read" in foveal("new", tmp_path / "s", "--pictures", tmp_path).err


def test_a_plain_table_needs_its_scale(write):
    with pytest.raises(ScaleNeeded, match="--scale"):
        read_norms(write("picture,valence\na.jpg,5\n"))
    assert [parse_scale(text) for text in ("1-7", "-3 to 3", "-4-4")] == [(1, 7), (-3, 3), (-4, 4)]


def test_iaps_layout(write):
    table = read_norms(write(IAPS))
    assert table.scale == (1, 9) and "1001.jpg" in table.notes[0]
    assert [(row.picture, row.norms, row.tags["theme"]) for row in table.rows] == [
        ("1001.jpg", {"valence": 3.75, "arousal": 6.5, "dominance": 4.25}, "Adder"),
        ("2002.1.jpg", {"valence": 7, "arousal": 3, "dominance": 5.5}, "Harbour"),
    ]


def test_iaps_as_rich_text(write):
    lines = IAPS.splitlines()[2:]
    text = "{\\rtf1\\mac\n{\\colortbl;}\n\\pard\\tx560\n\n\\f0\\fs24 \\cf0 " + "\\\n".join(lines) + "}"
    assert read_norms(write(text)).rows == read_norms(write(IAPS)).rows


def test_iaps_as_printed(write):
    (row,) = read_norms(
        write("Description;Slide No.;Valence Mean (SD);Arousal Mean (SD)\nAdder;1001;3,50 (1,9);6,25(2,0)\n")
    ).rows
    assert (row.picture, row.norms) == ("1001.jpg", {"valence": 3.5, "arousal": 6.25})


def test_oasis_as_downloaded_agrees_with_the_tidy_table(data):
    tidy = read_norms(data / "oasis/norms.csv", (1, 7)).rows
    for name, measures in (
        ("OASIS.csv", ["valence", "arousal"]),
        ("OASIS_bygender.csv", ["valence_men", "valence_women"]),
    ):
        table = read_norms(data / "oasis" / name)
        rows = {row.picture: row for row in table.rows}
        assert (table.scale, len(rows)) == ((1, 7), 900)
        for row in tidy:
            found = rows[row.picture]
            assert [found.norms[key] for key in measures] == pytest.approx(
                [row.norms[key] for key in measures], abs=1e-4
            )
            assert found.norms["valence"] == pytest.approx(row.norms["valence"], abs=0.1)
            assert {key: found.tags[key] for key in row.tags} == row.tags
    with pytest.raises(FovealError, match="on the scale 1-7"):
        read_norms(data / "oasis/OASIS.csv", (1, 9))


def test_one_category_in_two_spellings_is_one_category(write):
    rows = read_norms(write("picture,valence,Category\na,1,Animal\nb,2,animal \nc,3,Animal\n"), (1, 9)).rows
    assert {row.tags["category"] for row in rows} == {"Animal"}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("C:\\set\\DOG 1.jpeg", "Dog 1.jpg"),
        ("dog1", "Dog 1.jpg"),
        ("Dog 11", None),
        ("2055", "2055.jpg"),
        ("2055.0", "2055.jpg"),
        ("2055,1", "2055.1.jpg"),
        ("20551", None),
        ("Cafe\u0301", "Café.png"),
    ],
)
def test_names_match_as_people_write_them(written, meant):
    assert NameMatcher(["Dog 1.jpg", "Dog 1 1.jpg", "2055.jpg", "2055.1.jpg", "Café.png"]).match(written) == meant
