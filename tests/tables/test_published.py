"""Small tables in the shapes that repositories, statistics offices and other programs publish."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from trepan.errors import TrepanError
from trepan.tables import limits
from trepan.tables.reading import load_table, read_table
from trepan.tables.table import Doubt

HEADER = "land,men,rate\n"
ROWS = "north,10,1.5\nsouth,30,2.5\nnorth,35,3.5\neast,12,0.5\n"
TABLE = pd.DataFrame(
    {
        "land": ["north", "south", "north", "east"],
        "men": [10, 30, 35, 12],
        "rate": [1.5, 2.5, 3.5, 0.5],
    }
)
CLEAN = HEADER + ROWS
SPACED = CLEAN.replace(",", " ")
NAMED = {
    "spaces": SPACED,
    "spaces and decimal commas": SPACED.replace(".", ","),
    "a title of as many words": "Men by land\n\n" + SPACED,
    "a title of as many parts": "Men, by land, final\n\n" + CLEAN,
    "a title of fewer parts": "Men, by land\n" + CLEAN,
    "details": "Dataset:,Men,\nUnit,count,\n,,\n" + CLEAN,
    "NumPy's header": "# " + SPACED,
    "a comment between spaces": "# made on a rainy day\n" + SPACED,
    "a note between spaces": SPACED + "\nAll of these are provisional\n",
    "a doubled tab": CLEAN.replace(",", "\t").replace("30\t", "30\t\t"),
    "Markdown": HEADER.replace(",", "|") + "---|---:|---\n" + ROWS.replace(",", "|"),
    "a source with a comma": CLEAN + "\nSource: census, 2024\n",
    "a source right below": CLEAN + "Source: census,,\n",
    "a source in two cells": CLEAN + ",,\nSource:,census,\nNote:,rounded,\n",
    "numbered footnotes": CLEAN + ",,\n1,Provisional,\n2,Revised,\n",
    "many footnotes": CLEAN + "\n" + "Figures are rounded,,\n" * 40,
    "a total and a note": CLEAN + "Total,87,8,\nFigures are rounded,,\n",
}
UNNAMED = {
    "full stops": ROWS.replace("\n", ".\n"),
    "full stops and comments": ROWS.replace("\n", ".|3733\n"),
    "a title apart": "Men by land\n\n" + ROWS,
    "a padded title": "Men by land,,\n" + ROWS,
    "a title with a comma": "Men, by land\n\n" + ROWS.replace(",", ";").replace(".", ","),
    "tabs after commas": ROWS.replace(",", ",\t"),
}


@pytest.mark.parametrize("way", NAMED)
def test_what_stands_around_a_table_is_left_out(load, way):
    pd.testing.assert_frame_equal(load(NAMED[way]).frame, TABLE)


@pytest.mark.parametrize("way", UNNAMED)
def test_a_table_without_names_keeps_every_row(load, way):
    frame = load(UNNAMED[way], "table.data").frame
    pd.testing.assert_frame_equal(frame.set_axis(TABLE.columns, axis=1), TABLE)


def test_full_stops_stay_unless_every_row_of_a_table_without_names_has_one(load):
    assert load("1,admin.\n2,clerk\n4,admin.\n").frame["column 2"][0] == "admin."
    assert load("n,job\n1,admin.\n2,admin.\n").frame["job"][0] == "admin."


def test_decimal_commas_between_spaces_need_no_header(load, cells):
    table = load("7,4 0,7 5\n7,8 0,88 6\n11 0,28 5\n", "table.data")
    assert list(cells(table.frame).values()) == [[7.4, 7.8, 11], [0.7, 0.88, 0.28], [5, 6, 5]]


def test_years_name_the_columns_below_export_details(load):
    rows = "".join(f"land {n},{n}.5,{n}1,7\n" for n in range(9))
    frame = load(f"Source,Bank,\n\nUpdated,May,\n\nland,1960,1961,1962\n{rows}").frame
    assert (list(frame.columns), len(frame)) == (["land", "1960", "1961", "1962"], 9)


@pytest.mark.parametrize(("left", "right"), [("2019", "2020"), ("young", "old")])
def test_merged_header_cells_are_joined_with_the_names_under_them(load, left, right):
    rows = "N,1,2,3,4\nS,5,6,7,9\nE,2,2,2,3\n"
    frame = load(f"land,men,,women,\n,{left},{right},{left},{right}\n{rows}").frame
    names = [f"{group} {name}" for group in ("men", "women") for name in (left, right)]
    assert (list(frame.columns), len(frame)) == (["land", *names], 3)


def test_a_date_in_the_first_row_shows_that_it_is_data(load):
    assert len(load("2024-01-02,Ann\n2024-01-03,Bob\n2024-01-04,Cy\n").frame) == 3


def test_rows_with_few_cells_after_an_empty_row_are_data_among_their_like(load):
    assert len(load("n,name,remark\n1,Ann,late\n2,Bob,\n\n3,Cy,\n4,Di,\n").frame) == 4


@pytest.mark.parametrize("mark", [":", "..", "...", "\\N"])
def test_signs_for_no_figure_are_missing_among_numbers(load, cells, mark):
    table = load(CLEAN.replace("30", mark))
    assert cells(table.frame)["men"] == [10, None, 35, 12]
    assert f'"{mark}" in line 3' in table.notices[0]


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        (
            "n,class\n1,good\n2,bad\n4,good\n5,go",
            'Line 5 ends in "go", where other rows have "good"',
        ),
        ("x\n1\n\n3\n5\n", "Empty rows were left out, the first below line 2"),
        ("Loans, north\njob,class\n" + "a,good\nb,bad\na,bad\nb,good\n", "If it is a title"),
        ("Loans,\n1.5,2\n2.5,3\n3.5,1\n4.5,7\n", "If it is a title"),
    ],
)
def test_what_may_be_a_misreading_has_a_notice(load, content, notice):
    assert notice in " ".join(load(content).notices)


@pytest.mark.parametrize("separator", ":~^")
def test_an_unusual_separator_is_a_doubt_that_the_option_settles(load, separator):
    content = CLEAN.replace(",", separator)
    with pytest.raises(Doubt, match="Choose the separator"):
        load(content)
    pd.testing.assert_frame_equal(load(content, separator=separator).frame, TABLE)


def test_libsvm_is_refused_by_name(load):
    with pytest.raises(TrepanError, match="LIBSVM"):
        load("+1 1:0.7 2:1 3:1\n-1 1:0.5 2:-1 3:0.3\n")


ARFF = "@relation r\n@attribute a real [1.0, 5.0]\n@attribute c {good, bad}\n@inputs a\n@data\n"


def test_keel_marks_missing_values_in_its_own_way(load, cells):
    table = load(ARFF + "1.5, good\n<null>, bad\n", "table.dat")
    assert cells(table.frame) == {"a": [1.5, None], "c": ["good", "bad"]}


def test_an_undeclared_arff_category_is_named(load):
    assert '"go" in line 7' in load(ARFF + "1,bad\n2,go", "table.arff").notices[0]


def test_a_long_arff_is_refused_before_its_rows_are_read(load, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 100)
    with pytest.raises(TrepanError, match="more than 100 rows"):
        load(ARFF + "faulty\n" + "1,good\n" * 2000, "table.arff")


def test_a_named_parquet_index_comes_first(tmp_path):
    TABLE.set_index("land").to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.parquet"), TABLE)


def test_parquet_records_and_text_stored_as_bytes_become_columns(tmp_path, cells):
    columns = {"name": [b"Ann", b"Bob"], "home": [{"rooms": 2}, None], "photo": [b"\xff", b""]}
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    table = load_table(tmp_path / "t.parquet")
    assert cells(table.frame) == {"name": ["Ann", "Bob"], "home.rooms": [2, None]}
    assert '"photo"' in table.notices[0]
