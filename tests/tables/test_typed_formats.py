import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from trepan.errors import TrepanError
from trepan.tables import limits
from trepan.tables.reading import load_table, preview_table, read_table

ARFF = """\
% it's a comment
@RELATION 'the weather'
@attribute 'sky, today' {sunny, 'partly cloudy',
    "it's wet"}
@Attribute\theat REAL % degrees
@attribute windy{0,1}
@attribute note string
@attribute day date "yyyy-MM-dd"

@data
sunny,021.5,0,NA,2024-01-02
% between rows
'partly cloudy' , ? , 1 , '50% sure, \\'maybe\\'' , ? % trailing
"it's wet",-3e1,?,'?',2024-01-04, {2}
sunny 7 1 'a b' 2024-01-05
{1 4, 3 'x, y'}
"""


@pytest.fixture
def parquet(tmp_path):
    def write(columns):
        pq.write_table(pa.table(columns), tmp_path / "table.parquet", row_group_size=2)
        return tmp_path / "table.parquet"

    return write


def test_arff_with_quotes_comments_weights_and_sparse_rows(load, cells):
    table = load(ARFF, "weather.txt")
    assert cells(table.frame) == {
        "sky, today": ["sunny", "partly cloudy", "it's wet", "sunny", "sunny"],
        "heat": [21.5, None, -30, 7, 4],
        "windy": ["0", "1", None, "1", "0"],
        "note": ["NA", "50% sure, 'maybe'", "?", "a b", "x, y"],
        "day": ["2024-01-02", None, "2024-01-04", "2024-01-05", None],
    }
    assert table.notices == ("The rows' weights were left out.",)
    pd.testing.assert_frame_equal(preview_table(table.path, rows=3).frame, table.frame.head(3))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "sunny,1\n", "Line 17 .* 2 values, and the file declares 5 columns"),
        (ARFF + "sunny,warm,1,x,?\n", '"heat" has "warm" in line 17'),
        (ARFF + "{9 1}\n", "Line 17"),
        (ARFF + "{1 1, 2 1\n", "Line 17 .* cut short"),
        (ARFF.replace("string", "relational"), "Line 7 .* not numeric, nominal"),
        (ARFF.split("@data")[0] + "@data\n", "no rows"),
        ("a,b\n1,2\n", "does not start as an ARFF file"),
    ],
    ids=lambda value: value[-15:],
)
def test_a_faulty_arff_is_refused_with_its_line(load, content, message):
    with pytest.raises(TrepanError, match=message):
        load(content, "table.arff")


def test_parquet_columns_keep_their_types(parquet, cells):
    path = parquet(
        {
            "whole": [1, None, 3],
            "money": [Decimal("0.10"), Decimal("123456789.07"), None],
            "code": ["007", "NA", ""],
            "digits": ["1", "2", "3"],
            "home": pa.array(["own", None, "own"]).dictionary_encode(),
            "ok": [True, None, False],
            "id": [2**60 + 1, None, 5],
            "day": [datetime.date(2024, 1, 31), None, None],
            "nothing": [None, None, None],
            "tags": [[1], [], [2, 3]],
        }
    )
    table = load_table(path)
    assert cells(table.frame) == {
        "whole": [1, None, 3],
        "money": [0.1, 123456789.07, None],
        "code": ["007", "NA", None],
        "digits": ["1", "2", "3"],
        "home": ["own", None, "own"],
        "ok": [True, None, False],
        "id": [str(2**60 + 1), None, "5"],
        "day": ["2024-01-31", None, None],
        "nothing": [None, None, None],
    }
    assert '"tags"' in table.notices[0]
    assert cells(preview_table(path, rows=2).frame) == cells(table.frame.head(2))


def test_a_frame_that_pandas_saved_comes_back_with_plain_row_numbers(tmp_path):
    frame = pd.DataFrame(
        {
            "x": pd.array([0.1, 0.2], "float32"),
            "n": [1, 2],
            "ok": [True, False],
            "at": pd.to_datetime(["2024-01-01 10:00", "2024-01-02 11:00"], utc=True),
        },
        index=[7, 3],
    )
    frame.to_parquet(tmp_path / "t.parquet")
    found = read_table(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(found, frame.reset_index(drop=True))
    found.loc[0, ["x", "n", "ok"]] = [0.5, 9, False]
    assert found["n"].tolist() == [9, 2]


def test_options_apply_to_parquet(parquet, cells):
    path = parquet({"zip": [10, 20], "n": ["1,5", "2"], "age": [-999, 40], "m": ["1,234", "5"]})
    frame = read_table(path, kinds={"zip": "category", "n": "number"}, missing_marks=["-999"])
    assert [cells(frame)[name] for name in ("zip", "n", "age")] == [
        ["10", "20"],
        [1.5, 2],
        [None, 40],
    ]
    with pytest.raises(TrepanError, match="Choose the decimal mark"):
        read_table(path, kinds={"m": "number"})
    assert read_table(path, kinds={"m": "number"}, decimal=".")["m"].tolist() == [1234, 5]


def test_parquet_that_is_cut_empty_or_too_long_is_refused(parquet, saved, monkeypatch):
    with pytest.raises(TrepanError, match="no rows"):
        read_table(parquet({"a": pa.array([], pa.int64())}))
    path = parquet({"a": [1, 2, 3]})
    with pytest.raises(TrepanError, match="cut short"):
        read_table(saved(path.read_bytes()[:-9], "cut.parquet"))
    monkeypatch.setattr(limits, "MOST_ROWS", 2)
    with pytest.raises(TrepanError, match="more than 2 rows"):
        read_table(path)


def test_parquet_with_garbled_text_is_refused(tmp_path, saved):
    pq.write_table(pa.table({"a": ["hello"]}), tmp_path / "t.parquet", compression="none")
    garbled = (tmp_path / "t.parquet").read_bytes().replace(b"hello", b"he\xff\xffo")
    with pytest.raises(TrepanError, match="damaged"):
        read_table(saved(garbled, "garbled.parquet"))
