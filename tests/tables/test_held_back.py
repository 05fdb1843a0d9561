import pandas as pd
import pytest

from trepan.errors import TrepanError
from trepan.tables.held_back import align, load_held_back

FIRST = "zip,Income,home,label\n007,1.5,own,yes\n120,2.5,rent,no\n"


@pytest.fixture
def second(load, saved):
    def read(content, optional=(), **first_options):
        first = load(FIRST, **first_options)
        return load_held_back(saved(content, "second.csv"), first, optional=optional)

    return read


def test_a_second_table_gets_the_names_order_and_kinds_of_the_first(second, cells):
    table = second("label;spare;income;zip;home\nno;1;3;120;\nyes;2;4;120;\n")
    assert cells(table.frame) == {
        "zip": ["120", "120"],
        "Income": [3, 4],
        "home": [None, None],
        "label": ["no", "yes"],
    }
    assert table.frame.dtypes.astype(str).tolist() == ["str", "float64", "str", "str"]
    assert table.notices == ('Columns that the first table lacks were left out: "spare".',)


def test_a_table_without_a_header_is_matched_by_position(second):
    table = second("120,3.5,own,No\n120,4.5,own,Yes\n")
    assert table.frame["Income"].tolist() == [3.5, 4.5]
    assert "by position" in table.notices[1]
    assert '"label" has a value that the first table lacks: "No" and "Yes"' in table.notices[2]
    with pytest.raises(TrepanError, match=r"has 3 columns and table\.csv has 4"):
        second("120,3.5,own\n120,4.5,own\n")


def test_an_absent_column_is_refused_unless_it_is_optional(second):
    content = "zip,Income,home,labels\n120,3,own,no\n"
    with pytest.raises(TrepanError, match=r'lacks 1 column .* "label"\. The closest is "labels"'):
        second(content)
    assert second(content, optional=["label"]).frame["label"].isna().all()


def test_the_first_tables_missing_marks_apply(second, cells):
    table = second("zip,Income,home,label\n120,tbd,own,no\n120,2,own,no\n", missing_marks=("tbd",))
    assert cells(table.frame)["Income"] == [None, 2]


def test_text_where_the_first_table_has_numbers_is_refused(second):
    with pytest.raises(TrepanError, match=r'"Income" holds numbers .* "high" in its row 2'):
        second("zip,Income,home,label\n120,3,own,no\n120,high,own,no\n120,low,own,no\n")


def test_frames_are_aligned_where_no_meaning_changes(cells):
    first = pd.DataFrame({"kids": ["0", "3+"], "ok": [True, False]})
    aligned = align(pd.DataFrame({"kids": [0, None], "ok": [0, 1]}, index=[5, 9]), first)
    assert cells(aligned.frame) == {"kids": ["0", None], "ok": [False, True]}
    assert aligned.frame["ok"].dtype == bool
    with pytest.raises(TrepanError, match="holds true and false"):
        align(pd.DataFrame({"kids": ["0"], "ok": ["yes"]}), first)
