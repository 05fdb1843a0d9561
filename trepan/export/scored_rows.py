"""A table's rows as CSV, with what the model and the tree say of each."""

from typing import Any

import pandas as pd
from numpy.typing import NDArray

from trepan.tree.nodes import Tree
from trepan.tree.routing import leaf_ids, predict

_FORMULA = r"[=+\-@\t\r]"
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"


def scored_csv(tree: Tree, table: pd.DataFrame, model_labels: NDArray[Any]) -> bytes:
    added = {"model": model_labels, "tree": predict(tree, table), "leaf": leaf_ids(tree, table)}
    names = [_free_name(name, table) if name in added else name for name in table.columns]
    scored = table.set_axis(names, axis=1).assign(**added)
    header = _as_text(pd.Series(scored.columns)).tolist()
    for name, cells in scored.items():
        if cells.dtype.kind == "O":
            scored[name] = _as_text(cells)
    # With the mark, Excel reads the file as UTF-8.
    return scored.to_csv(index=False, header=header, lineterminator="\r\n").encode("utf-8-sig")


def _free_name(name: str, table: pd.DataFrame) -> str:
    """The added columns keep their names, so a column of the table gives way."""
    while name in table.columns:
        name += " (table)"
    return name


def _as_text(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """An apostrophe before any text that a spreadsheet would run as a formula."""
    text = cells.astype("str")
    runs = text.str.match(_FORMULA, na=False) & ~text.str.fullmatch(_NUMBER, na=False)
    return text.mask(runs, "'" + text)
