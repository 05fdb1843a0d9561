import csv
import io
import os

import numpy as np
import pandas as pd
import pytest

from tests.random_trees import random_rows, random_tree
from trepan import TrepanError
from trepan.export import scored_rows
from trepan.export.saving import write_atomically
from trepan.export.scored_rows import scored_csv
from trepan.progress import Cancelled
from trepan.tree.routing import leaf_ids, predict


def read_back(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_scored_rows_keep_their_order_and_gain_three_columns():
    tree, (_, rows) = random_tree(1), random_rows(1)
    header, *lines = read_back(scored_csv(tree, rows, np.arange(len(rows))))
    assert header == [*rows.columns, "model", "tree", "leaf"]
    expected = zip(range(len(rows)), predict(tree, rows), leaf_ids(tree, rows), strict=True)
    assert [line[-3:] for line in lines] == [list(map(str, line)) for line in expected]


def test_text_cannot_run_as_a_formula_and_numbers_stay_numbers():
    rows = pd.DataFrame({"=name": ["=1+1", "-5", "@a"], "tree": [-1.5, 2.0, np.nan]})
    data = scored_csv(random_tree(0, depth=0), rows, np.array(["+x", "y", "-2"], object))
    assert [line[:3] for line in read_back(data)] == [
        ["'=name", "tree (table)", "model"],
        ["'=1+1", "-1.5", "'+x"],
        ["-5", "2.0", "y"],
        ["'@a", "", "-2"],
    ]


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    path = tmp_path / "tree.txt"
    write_atomically(path, b"earlier")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(TrepanError, match="No space left"):
        write_atomically(path, b"later")
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [
        ("tree.txt", b"earlier")
    ]


def test_a_long_table_is_written_in_blocks_that_can_be_cancelled(monkeypatch):
    monkeypatch.setattr(scored_rows, "_CELLS_A_BLOCK", 1)
    tree, (_, rows) = random_tree(2), random_rows(2, count=3_500)
    shares = []
    _, *lines = read_back(
        scored_csv(tree, rows, rows.index.to_numpy(), lambda _, s: shares.append(s))
    )
    assert [(int(line[-3]), int(line[-1])) for line in lines] == list(
        enumerate(leaf_ids(tree, rows))
    )
    assert len(shares) > 2
    assert shares == sorted(shares)

    def cancel(_, share):
        if share:
            raise Cancelled

    with pytest.raises(Cancelled):
        scored_csv(tree, rows, rows.index.to_numpy(), cancel)
