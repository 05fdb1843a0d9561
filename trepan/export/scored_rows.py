"""A table's rows as CSV, with what the model and the tree say of each."""

import codecs
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from trepan.progress import Progress, unwatched
from trepan.tree.nodes import Tree
from trepan.tree.routing import leaf_ids, predict
from trepan.wording import counted

_ADDED = ("model", "tree", "leaf")
# Japanese spreadsheets run the full-width signs too.
_FORMULA = "[=+\\-@\t\r\n＝＋－＠]"
_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
# pandas keeps every other thread waiting while it writes a block.
_CELLS_A_BLOCK, _LEAST_ROWS_A_BLOCK = 50_000, 200
_BLOCKS_SCORED_AT_ONCE = 16


def scored_csv(
    tree: Tree, table: pd.DataFrame, model_labels: NDArray[Any], progress: Progress = unwatched
) -> bytes:
    names = [_free_name(name, table) if name in _ADDED else name for name in table.columns]
    header = _as_text(pd.Series([*names, *_ADDED])).to_frame().T
    # With the mark, Excel reads the file as UTF-8.
    pieces = [codecs.BOM_UTF8, _csv(header)]
    size = max(_LEAST_ROWS_A_BLOCK, _CELLS_A_BLOCK // header.size)
    writing, stretch = f"Writing {counted(len(table), 'row')}", size * _BLOCKS_SCORED_AT_ONCE
    for first in range(0, len(table), stretch):
        rows = table.iloc[first : first + stretch]
        scored = rows.set_axis(names, axis=1).assign(
            model=model_labels[first : first + stretch],
            tree=predict(tree, rows),
            leaf=leaf_ids(tree, rows),
        )
        for name, cells in scored.items():
            if cells.dtype.kind == "O":
                scored[name] = _as_text(cells)
        for start in range(0, len(scored), size):
            progress(writing, (first + start) / len(table))
            pieces.append(_csv(scored.iloc[start : start + size]))
    return b"".join(pieces)


def _csv(rows: pd.DataFrame) -> bytes:
    return rows.to_csv(index=False, header=False, lineterminator="\r\n").encode()


def _free_name(name: str, table: pd.DataFrame) -> str:
    """The added columns keep their names, so a column of the table gives way."""
    while name in table.columns:
        name += " (table)"
    return name


def _as_text(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """An apostrophe before any text that a spreadsheet would run as a formula."""
    text = cells.astype("str")
    runs = text.str.match(_FORMULA, na=False)
    if not runs.any():
        return text
    return text.mask(runs & ~text.str.fullmatch(_NUMBER, na=False), "'" + text)
