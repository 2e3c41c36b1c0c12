"""Published sets of norms, mapped columns, and tables with a row for each rating."""

import json
import subprocess
import sys
from collections import Counter

import pytest

from analysis.readers.norms.reader import ColumnsNeeded, ScaleNeeded, read_norms
from tracker.errors import FovealError
from tracker.study.new import create_study


@pytest.mark.parametrize("name", ["gaped.txt", "naps.xls", "emomadrid.xlsx"])
def test_a_published_set_is_read_as_downloaded(name, data, tmp_path):
    expected = json.loads((data / "norms" / "expected.json").read_text())[name]
    manifest = create_study(tmp_path / "study", norms=read_norms(data / "norms" / name))[0].manifest
    assert list(manifest.norms_scale) == expected["scale"]
    assert [manifest.pictures[0].name, manifest.pictures[0].norms.valence] == expected["first"]
    classes = Counter(map(manifest.valence_class, manifest.pictures))
    assert classes == Counter({key: expected[key] for key in ("unpleasant", "neutral", "pleasant")})


def test_three_header_rows_give_the_mean_of_all_raters(write):
    text = (
        ",,,Women,,Men,,All,,,,\n,,,Valence,,Valence,,Valence,,Resolution,,\n"
        "ID,V/H,Description,M,SD,M,SD,M,SD,Width,,Description\nFaces_001_h,h,Boy,2,1,4,1,3,1,1600,,a legend\n"
    )
    table = read_norms(write(text))
    assert table.scale == (1, 9)
    assert table.rows[0].norms == {"valence": 3, "valence_men": 4, "valence_women": 2}
    assert (table.rows[0].tags["theme"], table.rows[0].tags["width"]) == ("Boy", 1600)


def test_gaped_is_known_by_its_names_unless_it_was_rescaled(write):
    assert read_norms(write("\tValence\tArousal\nSn001.jpg\t41.5\t60\nP002.jpg\t92\t20\n")).scale == (0, 100)
    with pytest.raises(ScaleNeeded):
        read_norms(write("\tValence\tArousal\nSn001.jpg\t4.5\t6\nP002.jpg\t8\t2\n"))


def test_columns_can_be_mapped(write):
    path = write("My norms\nBild;Wert;Erregung\na.jpg;2,5;7\n")
    with pytest.raises(ColumnsNeeded, match="--column picture=NAME --column valence=NAME") as asked:
        read_norms(path, (1, 9))
    assert asked.value.header == ["Bild", "Wert", "Erregung"]
    (row,) = read_norms(path, (1, 9), {"picture": "bild", "valence": "Wert", "arousal": "Erregung"}).rows
    assert (row.picture, row.norms) == ("a.jpg", {"valence": 2.5, "arousal": 7})
    with pytest.raises(FovealError, match="no column 'Foto'"):
        read_norms(path, (1, 9), {"picture": "Foto", "valence": "Wert"})


def test_a_row_for_each_rating_gives_means_and_nothing_of_the_raters(write):
    text = "rater,age,picture,category,valence\nann,31,a,pet,2\nbob,45,a,pet,5\nann,31,b,car,8\nbob,45,b,car,\n"
    first, second = read_norms(write(text), (1, 9)).rows
    assert (first.norms, first.tags) == ({"valence": 3.5}, {"category": "pet", "raters": 2})
    assert (second.norms, second.tags) == ({"valence": 8}, {"category": "car", "raters": 1})


@pytest.mark.parametrize(("code_page", "name"), [("cp1250", "żółć.jpg"), ("cp1251", "кошка.jpg")])
def test_a_table_in_the_computers_own_code_page_keeps_its_names(code_page, name, write):
    path = write(f"picture;valence\n{name};2,5\n".encode(code_page))
    script = (
        f"import locale, pathlib, sys; locale.getencoding = lambda: {code_page!r}\n"
        "from analysis.readers.norms.reader import read_norms\n"
        "print(ascii(read_norms(pathlib.Path(sys.argv[1]), (1, 9)).rows[0].picture))"
    )
    found = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    assert found.stdout.strip() == ascii(name)
