"""Sequences, series and pairs from tables as people save them."""

import pytest

from trepan.errors import TrepanError
from trepan.progress import Cancelled, unwatched
from trepan.sequences.reading import TextTable
from trepan.sequences.symbols import typed_sequence


@pytest.fixture
def table(tmp_path):
    def table(*lines, header=None):
        (tmp_path / "t.csv").write_text("\n".join(lines), encoding="utf-8")
        return TextTable.read(tmp_path / "t.csv", None, header, unwatched)

    return table


def read(table):
    return table.sequences(table.guessed_roles())[:2]


def test_strings_keep_their_zeros_and_an_empty_cell_is_the_empty_sequence(table):
    found = read(table("label,string", "1,007", "0,", "1,10", ",1"))
    assert found == ([("0", "0", "7"), (), ("1", "0")], ["1", "0", "1"])


@pytest.mark.parametrize("mark", [" > ", "|", " → ", ";"])
def test_events_in_one_cell_are_split(table, mark):
    found = read(table("path,outcome", f"log in{mark}NA,a", "pay,b", f"pay{mark}pay,a"))
    assert found[0] == [("log in", "NA"), ("pay",), ("pay", "pay")]


@pytest.mark.parametrize(
    "times",
    [
        ("10", "9", "1"),
        ("2024-02-01", "2024-01-30", "2024-01-01"),
        ("01.02.2024", "30.01.2024", "01.01.2024"),
    ],
)
def test_a_long_table_is_put_in_order_and_takes_each_case_s_one_label(table, times):
    rows = (f"7,{times[0]},pay,won", f"7,{times[1]},ask,", f"8,{times[2]},ask,lost")
    assert read(table("case_id,time,activity,result", *rows)) == (
        [("ask", "pay"), ("ask",)],
        ["won", "lost"],
    )


def test_a_series_with_the_newest_first_and_gaps_is_put_in_order(table):
    found = table(
        "Date;Kurs", "2024-01-04;1,5", "2024-01-03;NA", "2024-01-02;2,25", "2024-01-01;3,5"
    )
    assert found.series(found.guessed_roles()).tolist() == [3.5, 2.25, 1.5]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (("1,1,a,x", "1,2,b,y"), 'case "1" has several values'),
        (("1,1,a,x", "1,2,,x"), "Row 2 lacks"),
        (("1,first,a,x", "1,second,b,x"), "neither numbers nor dates"),
        (("1,01/02/2024,a,x", "1,02/01/2024,b,x"), "day or the month first"),
    ],
)
def test_an_unclear_log_is_refused(table, rows, words):
    with pytest.raises(TrepanError, match=words):
        read(table("case,order,event,label", *rows))


def test_pairs_are_taken_as_they_are_written(table):
    found = table("01,null", "NA , Total", "3,?", header=0)
    assert found.pairs() == [("01", "null"), ("NA", "Total"), ("3", "?")]


def test_one_column_keeps_its_spaces_and_mixed_cells_raise_no_doubt(table):
    assert table("day", "Oct 23", "Nov 1").text("day").tolist() == ["Oct 23", "Nov 1"]
    assert (
        table("n;word", *(f"{n};x" for n in (*range(50), "1a", "1,234"))).pairs()[-1][0] == "1,234"
    )


def test_typed_sequences():
    assert typed_sequence("0 1,1", ["0", "1"]) == ("0", "1", "1")
    assert typed_sequence("log in > log, logs", ["log", "log in"]) == ("log in", "log", "logs")


@pytest.mark.parametrize("form", ["\"['log in', 'a, b']\"", "\"['log in' 'a, b']\""])
def test_a_column_of_lists_loses_its_brackets_and_quotes(table, form):
    found = read(table("path,outcome", f"{form},a", "['log in'],b", "[],a"))
    assert found[0] == [("log in", "a, b"), ("log in",), ()]
    assert read(table("path,outcome", '"[1, 20]",a', "[3],b"))[0] == [("1", "20"), ("3",)]


def test_dates_order_a_series_under_any_name_and_two_series_are_not_mixed(table):
    rows = ["Monat,Kurs", "2024-03-01,1.5", "2024-02-01,2.5", "2024-01-01,3.5"]
    assert (found := table(*rows)).series(found.guessed_roles()).tolist() == [3.5, 2.5, 1.5]
    with pytest.raises(TrepanError, match='"2024-01-01" twice'):
        (found := table(*rows, "2024-01-01,90.5")).series(found.guessed_roles())


def test_splitting_cells_can_be_cancelled(table):
    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        (found := table("path,label", "ask > pay,a")).sequences(found.guessed_roles(), cancel)
