import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtTest import QTest

from analysis.report.content import Chart, Heatmap, Section, Series
from app.workspace.widgets import dialogs
from app.workspace.widgets.charts import is_wide
from app.workspace.widgets.gallery import Gallery, GalleryItem
from app.workspace.widgets.sections import SectionView
from app.workspace.widgets.table import QUICK_ROWS, DataTable
from app.workspace.widgets.table_model import heading_of
from tests.workspace.conftest import new_study
from tests.workspace.fixtures import PATIENCE_MS, click_row, press


@pytest.fixture
def show(window, tmp_path):
    """`show(Widget, name)` makes the widget and puts it in the window."""
    window.show_study(new_study(tmp_path / "study"), step="review")

    def make(kind, *arguments):
        widget = kind(window.steps.context, *arguments)
        widget.setParent(window.steps)
        widget.resize(900, 500)
        widget.show()
        return widget

    return make


def texts(table, field=0):
    return [table.model.text(place, field) for place in range(table.model.rowCount())]


def test_a_table_sorts_naturally_filters_copies_and_saves_what_it_shows(show, answers, tmp_path):
    table = show(DataTable, "People")
    table.set_frame(
        pd.DataFrame({"id": ["P10", "=1+1", "p2", None], "score": [1.5, 20.25, np.nan, 1e-7]}, index=[7, 7, 3, 1])
    )
    assert texts(table, 1) == ["1.50", "20.25", "–", "1e-07"]
    click_row(table, 0)
    table.view.horizontalHeader().setSortIndicator(0, Qt.SortOrder.AscendingOrder)
    assert texts(table) == ["=1+1", "p2", "P10", "–"]
    assert table.current()["id"] == "P10"
    QTest.keyClick(table.view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QGuiApplication.clipboard().text() == "id\tScore\nP10\t1.5"
    QTest.keyClicks(table.filter, "1")
    answers.paths.append(tmp_path / "people.csv")
    press(table, "Save CSV")
    assert pd.read_csv(tmp_path / "people.csv")["id"].tolist() == ["'=1+1", "P10"]


def test_a_table_filters_by_what_it_shows_and_pads_no_rounded_number(show):
    table = show(DataTable, "Pictures")
    frame = pd.DataFrame({"class": ["unpleasant", "pleasant"], "task": ["sam", "other"], "error": [0.35, 0.3]})
    table.set_frame(frame, formats={"task": {"sam": "rate", "other": "view"}.get})
    assert texts(table, 2) == ["0.35", "0.30"]
    for needle, found in (("Pleasant", "pleasant"), ("rate", "unpleasant"), ("unpl", "unpleasant")):
        table.filter.setText(needle)
        assert texts(table) == [found]


def test_a_long_table_is_sorted_in_the_background(show, window, qtbot):
    table = show(DataTable, "Numbers")
    table.set_frame(pd.DataFrame({"n": np.arange(QUICK_ROWS + 1)}))
    window.tasks.synchronous = False
    table.view.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    assert table.value_at(0, "n") == 0
    qtbot.waitUntil(lambda: table.value_at(0, "n") == QUICK_ROWS, timeout=PATIENCE_MS)


@pytest.mark.parametrize(
    ("name", "heading"),
    [("duration_ms", "Duration (ms)"), ("iovc_mean", "IOVC mean"), ("p", "p"), ("df", "df"), ("η² [CI]", "η² [CI]")],
)
def test_headings_spell_out_units_and_leave_symbols_alone(name, heading):
    assert heading_of(name) == heading


def test_a_gallery_loads_only_what_is_in_view(show, qtbot):
    loaded, gallery = [], show(Gallery, "Pictures")
    gallery.set_loader(lambda key, fit: loaded.append(key) or QImage(*fit, QImage.Format.Format_RGB32))
    gallery.set_items([GalleryItem(str(number)) for number in range(4000)])
    qtbot.waitUntil(lambda: "12" in loaded, timeout=PATIENCE_MS)
    assert max(map(int, loaded)) < 40


def test_figures_save_as_png_svg_and_csv_and_say_if_simulated(show, answers, tmp_path):
    bars = Series(
        "bars", "all", np.array([0, 1]), np.array([3.0, np.nan]), np.array([2, np.nan]), np.array([4, np.nan])
    )
    empty = Series("box", "none", np.empty(0), np.empty(0))
    matrix = Heatmap("Matrix", "x", "y", np.array([[1.0, np.nan]]), "Share", row_names=["r"], column_names=["a", "b"])
    view = show(SectionView)
    view.set_sections(
        [Section("S", [Chart("Bars", "Class", "Time (ms)", [bars, empty], ["<a>", "b"], ("{x}", 1)), matrix])],
        "simulated",
    )
    QTest.qWait(1)
    for suffix in ("png", "svg", "csv"):
        answers.paths.append(tmp_path / f"bars.{suffix}")
        press(view, f"Save Bars as {suffix.upper()}")
    with Image.open(tmp_path / "bars.png") as image:
        assert image.width > 600
    assert "SIMULATED" in (tmp_path / "bars.svg").read_text(encoding="utf-8")
    first = pd.read_csv(tmp_path / "bars.csv").iloc[0].to_dict()
    assert first == {"series": "all", "Class": "<a>", "Time (ms)": 3, "low": 2, "high": 4, "kind": "simulated"}


def test_saving_never_replaces_a_file_of_another_kind(window, answers, tmp_path):
    answers.paths.append(tmp_path / "P1.h5")
    assert dialogs.choose_save_path(window, "table", "csv") == tmp_path / "P1.h5.csv"


@pytest.mark.parametrize(
    ("names", "wide"), [(["unpleasant", "neutral", "pleasant"], False), (["Fixation duration"] * 7, True), ([], False)]
)
def test_a_chart_whose_names_would_collide_takes_the_whole_width(names, wide):
    assert is_wide(Chart("Bars", "", "", [], names)) == wide
