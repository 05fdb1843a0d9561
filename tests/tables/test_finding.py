from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from trepan.errors import TrepanError
from trepan.tables.finding import Filter, find_row, search_rows, sort_rows

ROWS = pd.DataFrame(
    {
        "customer": ["C-104420", "C-10442", "C-7", "c-0042", None],
        "name": ["Ann Smithson", "bo (a.*) [", "Émile Smith", "Al", "Zoe\\E"],
        "code": ["00123", "123", "91230", "12345678901234567890123", "12345678901234567890124"],
        "account": [2**60 + 1, 2**60, 55501, 55502, 55503],
        "income": [1200.0, 1.2, np.nan, 10442.0, 1200.0],
        "children": pd.array([2, None, 0, 2, 9], "Int64"),
        "share": np.float32([0.1, 0.25, 0.5, 0.5, 0.75]),
        "opened": pd.to_datetime(
            ["2025-03-31 09:00", None, *["2025-04-01 00:00"] * 2, "2024-01-01 00:00"]
        ),
        "grade": pd.Categorical(["low", "high", None, "low", "high"], ["low", "high"], True),
        "mixed": [True, "word", None, Decimal("8.8"), [6]],
    }
)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("C-10442", [1, 0]),
        (" c-10442 ", [1, 0]),
        ("10442", [3, 1, 0]),
        ("1,200", [0, 4]),
        ("$1 200.00", [0, 4]),
        ("1,2", [1]),
        ("0.1", [0]),
        ("smith", [2, 0]),
        ("éMILE", [2]),
        ("emile smith", [2]),
        ("smíth", []),
        ("00123", [0]),
        ("123", [1, 0, 2, 3, 4]),
        ("12345678901234567890124", [4]),
        (str(2**60 + 1), [0]),
        ("5550", [2, 3, 4]),
        (".*", [1]),
        ("\\e", [4]),
        ("2025-03-31", [0]),
        ("HIGH", [1, 4]),
        ("word", [1]),
        ("nan", []),
        ("9" * 5000, []),
        ("  ", [0, 1, 2, 3, 4]),
    ],
    ids=lambda each: str(each)[:25],
)
def test_rows_are_found_as_people_type_with_the_best_first(text, rows):
    assert search_rows(ROWS, text).tolist() == rows


def test_texts_that_repeat_sort_as_others_do():
    cells = pd.Series(["b", None, "A", "a", "C"] * 4)
    wanted = cells.str.lower().sort_values(kind="stable").index.tolist()
    assert sort_rows(cells, np.arange(20)).tolist() == wanted


@pytest.mark.parametrize("times", [1, 3])
def test_a_number_at_the_end_of_a_text_sorts_by_its_size(times):
    wanted = ["7", "12", "c", "C-", "C-9", "c-10", "C-11", "C-100", "D-1"]
    cells = pd.Series(wanted[::-1] * times)
    assert cells[sort_rows(cells, np.arange(len(cells)))].unique().tolist() == wanted


def test_an_exact_name_is_not_taken_for_one_with_an_accent():
    rows = pd.DataFrame({"name": ["Müller", "Muller", "Łukasz"]})
    assert search_rows(rows, "muller").tolist() == [1, 0]
    assert (find_row(rows, "Muller"), find_row(rows, "lukasz")) == (1, 2)


def test_empty_columns_and_parts_of_tables_are_searched():
    rows = ROWS.assign(nothing=pd.Series([None] * 5, dtype="str"), blank="")
    assert search_rows(rows.iloc[2:], "smith").tolist() == [0]
    assert not search_rows(rows.iloc[:0], "1").size


def test_a_value_that_only_one_row_has_comes_before_a_common_one():
    rows = pd.DataFrame({"age": [17, 17, 40], "id": [5, 6, 17]})
    assert search_rows(rows, "17").tolist() == [2, 0, 1]


def test_a_table_with_decimal_commas_takes_numbers_in_its_own_way():
    assert search_rows(ROWS[["income"]], "1.200", ",").tolist() == [1, 0, 4]
    assert Filter.typed(ROWS["income"], "≥", "1.200", ",").value == 1200


def test_one_row_is_named_by_its_identifier_and_never_by_chance():
    rows = pd.DataFrame({"customer": [f"C-{n}" for n in range(10430, 10460)], "town": "Ely"})
    rows["income"] = [10442, 777, *[900] * 28]
    assert [find_row(rows, text) for text in ("C-10442", "c-10442 ", "10442")] == [12] * 3
    for text in ("C-1044", "777", ""):
        with pytest.raises(TrepanError, match="No row is named"):
            find_row(rows, text)
    with pytest.raises(TrepanError, match=r"30 rows hold .* 1, 2, 3, 4, 5 and more"):
        find_row(rows, "ely")


@pytest.mark.parametrize(
    ("column", "comparison", "text", "rows"),
    [
        ("income", "≥", "1,200", [0, 3, 4]),
        ("income", "≤", "1200", [0, 1, 4]),
        ("income", "is not", "1200", [1, 2, 3]),
        ("income", "is empty", "", [2]),
        ("children", "≤", "0", [2]),
        ("account", "is", str(2**60), [1]),
        ("customer", "is", "c-10442", [1]),
        ("grade", "is not empty", "", [0, 1, 3, 4]),
        ("opened", "≤", "2025-03-31", [0, 4]),
        ("opened", "is", "2025-04-01 00:00:00", [2, 3]),
    ],
)
def test_a_filter_lets_the_right_rows_pass(column, comparison, text, rows):
    cells = ROWS[column]
    assert np.flatnonzero(Filter.typed(cells, comparison, text).passes(cells)).tolist() == rows


@pytest.mark.parametrize(
    ("column", "text", "words"),
    [("income", "lots", "not a number"), ("code", "5", "needs numbers"), ("name", "", "a value")],
)
def test_a_filter_that_has_no_meaning_is_refused(column, text, words):
    with pytest.raises(TrepanError, match=words):
        Filter.typed(ROWS[column], "≥", text)


@pytest.mark.parametrize(
    ("column", "rising", "falling"),
    [
        ("income", [1, 0, 4, 3, 2], [3, 0, 4, 1, 2]),
        ("customer", [2, 3, 1, 0, 4], [0, 1, 3, 2, 4]),
        ("grade", [0, 3, 1, 4, 2], [1, 4, 0, 3, 2]),
        ("opened", [4, 0, 2, 3, 1], [2, 3, 0, 4, 1]),
    ],
)
def test_ties_keep_their_order_and_empty_cells_sort_last(column, rising, falling):
    assert sort_rows(ROWS[column], np.arange(5)).tolist() == rising
    assert sort_rows(ROWS[column], np.arange(5), falling=True).tolist() == falling
    assert not sort_rows(ROWS[column], np.arange(0)).size
