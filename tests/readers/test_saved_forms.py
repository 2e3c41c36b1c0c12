"""A table gives the same result however people save it, or a message that names the cause."""

import csv
import gzip
import io
import math

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.readers.files import read_recordings
from analysis.readers.norms.reader import read_norms
from analysis.readers.tables import sources
from analysis.readers.tables.cells import parse_number
from tests.readers.tables import FIXATIONS, SAMPLES, as_text, pro_lab_rows
from tracker.errors import FovealError

NORMS = "picture,valence,category\nCafé 1.jpg,2.5,Animal\nb.jpg,6.125,Scène\n"


def with_commas(text, separator):
    return text.replace(",", separator).replace(".5", ",5").replace(".25", ",25").replace(".125", ",125")


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def as_workbook(text):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in csv.reader(io.StringIO(text)):
        sheet.append([float(cell) if cell.replace(".", "").lstrip("-").isdigit() else cell for cell in row])
    book.save(file := io.BytesIO())
    return file.getvalue()


FORMS = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "doubled returns": lambda text: text.replace("\n", "\r\r\n"),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "excel unicode": lambda text: text.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": lambda text: with_commas(text, ";"),
    "tabs and decimal commas": lambda text: with_commas(text, "\t"),
    "pipes": lambda text: text.replace(",", "|"),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "all quoted": lambda text: each_line(text, lambda line: '"' + line.replace(",", '","') + '"'),
    "header in capitals": lambda text: text.replace(header := text.split("\n")[0], header.upper().replace("_", " ")),
    "title above": lambda text: "Study 3, wave 2\nExported by:,me\n\n" + text,
    "separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "empty rows": lambda text: each_line(text, lambda line: f"{line}\n\n,,\n  "),
    "trailing separators": lambda text: each_line(text, lambda line: line + ",,"),
    "columns reversed": lambda text: each_line(text, lambda line: ",".join(line.split(",")[::-1])),
    "no last line end": lambda text: text.rstrip(),
    "note below": lambda text: text + "\nSource: our own lab\n",
    "header repeated": lambda text: text + text.split("\n")[0] + "\n",
    "row numbers from R": lambda text: "".join(
        f"{i}," * bool(i) + f"{line}\n" for i, line in enumerate(text.splitlines())
    ),
    "gzip": lambda text: gzip.compress(text.encode()),
    "workbook": as_workbook,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_saved_form_reads_the_same(write, form):
    (samples,) = read_recordings(write(FORMS[form](SAMPLES)))
    assert samples.gaze["time_us"].tolist() == list(range(0, 300_000, 10_000))
    assert samples.gaze["left_x_px"].tolist() == [100.5 + i for i in range(30)]
    assert samples.gaze["right_y_px"].tolist() == [200.25 + i for i in range(30)]

    first, second = read_recordings(write(FORMS[form](FIXATIONS)))
    assert first.tables["fixations"][["trial", "x_px", "y_px", "duration_ms"]].tolist() == [
        (0, 10.5, 20, 200),
        (0, 30, 40, 250),
        (1, -5, 60, 300),
    ]
    assert (second.participant, second.trials["picture"].tolist()) == ("s2", [b"b.jpg"])

    rows = read_norms(write(FORMS[form](NORMS)), (1, 9)).rows
    assert [(row.picture, row.norms, row.tags) for row in rows] == [
        ("Café 1.jpg", {"valence": 2.5}, {"category": "Animal"}),
        ("b.jpg", {"valence": 6.125}, {"category": "Scène"}),
    ]


@pytest.mark.parametrize("below", ["", ",,,,\n,,,,\n"])
def test_a_total_labelled_in_an_unused_column_is_no_sample(write, below):
    header, *lines = SAMPLES.splitlines()
    text = f"exported,note,{header}\n" + "".join(f"today,,{line}\n" for line in lines) + "Total,,4350,3450,6442.5\n"
    (samples,) = read_recordings(write(text + below))
    assert samples.gaze["time_us"].tolist() == list(range(0, 300_000, 10_000))


def test_a_no_break_space_makes_no_new_category(write):
    rows = read_norms(write("picture,valence,theme\na.jpg,2,Car crash\nb.jpg,3,Car\xa0crash\n"), (1, 9)).rows
    assert [row.tags["theme"] for row in rows] == ["Car crash"] * 2


@pytest.mark.parametrize(
    ("cell", "mark", "number"),
    [
        ("1,234", ",", 1.234),
        ("1,234", ".", 1234),
        ("1.234,5", ",", 1234.5),
        ("1,234,567.5", ".", 1234567.5),
        ("1\u202f234,5", ",", 1234.5),
        ("1234,567", ".", 1234.567),
        ("−0,5", None, -0.5),
        ("1,5E+03", ",", 1500),
        ("１２", None, 12),
    ],
)
def test_numbers(cell, mark, number):
    assert parse_number(cell, mark) == number


def test_a_workbook_is_never_read_in_part(write):
    book = openpyxl.load_workbook(io.BytesIO(as_workbook(FIXATIONS)))
    book.copy_worksheet(book["Data"])
    book.save(path := write("", "two.xlsx"))
    with pytest.raises(FovealError, match="several sheets"):
        read_recordings(path)


def test_a_comma_that_could_mean_either_is_refused_with_its_line(write):
    path = write("participant;picture;x;y;duration_ms\ns1;a.jpg;1000;2;999\ns1;a.jpg;1;2;1,002\n")
    with pytest.raises(FovealError, match=r"line 3.*'1,002' could have a decimal mark or a thousands separator"):
        read_recordings(path)


POSITION = st.integers(1, 4_000_000).map(lambda thousandths: thousandths / 1000 + 2)
ROWS = st.lists(st.tuples(st.integers(250, 50_000), st.none() | st.tuples(POSITION, POSITION)), min_size=1, max_size=60)


@given(
    ROWS,
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "NaN", "NA", "."]),
)
def test_samples_survive_any_dialect(tmp_path_factory, rows, separator, mark, line_end, lost):
    times_us = np.cumsum([step for step, _ in rows])
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end)
    writer.writerow(["time_ms", "x", "y"])
    for time_us, (_, point) in zip(times_us, rows, strict=True):
        cells = [f"{value:.4f}".replace(".", mark) for value in (time_us / 1000, *(point or ()))]
        writer.writerow([*cells, lost, lost][:3])
    path = tmp_path_factory.getbasetemp() / "dialect.txt"
    path.write_bytes(text.getvalue().encode())

    gaze = read_recordings(path)[0].gaze
    assert gaze["time_us"].tolist() == times_us.tolist()
    np.testing.assert_allclose(gaze["left_y_px"], [point[1] if point else math.nan for _, point in rows], rtol=1e-6)
    assert gaze["right_gaze_valid"].tolist() == [point is not None for _, point in rows]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("blocks") / "blocks.tsv"
    path.write_text(as_text(pro_lab_rows("A") + pro_lab_rows("B")), encoding="utf-8")
    return read_recordings(path)


@given(st.integers(1500, 9000))
def test_where_blocks_end_changes_nothing(whole, block_bytes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "BLOCK_BYTES", block_bytes)
        parts = read_recordings(whole[0].path)
    assert [each.samples for each in parts] == [100, 100]
    for one, other in zip(whole, parts, strict=True):
        assert (one.gaze.tobytes(), one.trials.tobytes()) == (other.gaze.tobytes(), other.trials.tobytes())
        assert one.fingerprint == other.fingerprint


NAME = st.text(st.characters(categories=["Ll", "Nd", "Po", "Sm"], max_codepoint=0x17F), min_size=1, max_size=8)


@given(st.lists(st.tuples(NAME, st.integers(0, 3), POSITION, st.integers(1, 900)), min_size=1, max_size=20))
def test_every_fixation_is_kept_whatever_the_ids(tmp_path_factory, rows):
    rows = [(f"id{name}".casefold(), f"{picture}.jpg", x, 5.5, duration) for name, picture, x, duration in rows]
    path = tmp_path_factory.getbasetemp() / "ids.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([["participant", "picture", "x", "y", "duration_ms"], *rows])
    found = [
        (each.participant, each.trials["picture"][trial].decode(), x, y, duration)
        for each in read_recordings(path)
        for trial, x, y, duration in each.tables["fixations"][["trial", "x_px", "y_px", "duration_ms"]].tolist()
    ]
    assert sorted(found) == sorted(rows)


@given(
    st.sampled_from([SAMPLES, FIXATIONS, as_text(pro_lab_rows()[18:30]), "{'a': 1}\n"]),
    st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 40),
            st.binary(max_size=6) | st.sampled_from([b'"', b"\n", b"\t", b"e99", b"-"]),
        ),
        max_size=4,
    ),
)
def test_damage_gives_a_result_or_a_message_and_never_a_crash(tmp_path_factory, text, edits):
    data = text.encode()
    for share, length, replacement in edits:
        at = int(share * len(data))
        data = data[:at] + replacement + data[at + length :]
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(data)
    try:
        assert all(each.samples or len(each.trials) for each in read_recordings(path))
    except FovealError as error:
        assert "damaged.csv" in str(error)
