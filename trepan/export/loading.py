"""A tree that was exported as JSON, back as something that predicts."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.drawing import notebook_bundle
from trepan.errors import TrepanError
from trepan.export.python import tree_python
from trepan.export.readings import frame_of, tidied, with_own_names
from trepan.export.sql import tree_sql
from trepan.export.text import shortened, tree_dot, tree_text
from trepan.export.tree_json import WAY_OUT, parsed, tree_from_data, tree_json
from trepan.frames import Form
from trepan.tree import routing
from trepan.tree.nodes import Tree

MOST_BYTES = 32_000_000


class LoadedTree:
    """A tree that predicts and exports by itself, without the model or the table.

    Rows are a DataFrame or a list of dicts with the tested columns, or an array with all of
    `feature_names_` in that order.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree, self.root_ = tree, tree.root
        self.classes_ = routing.class_array(tree.classes)
        self.feature_names_ = [column.name for column in tree.columns]

    def predict(self, rows: Any) -> NDArray[Any]:
        """Return the tree's class or number for each row."""
        return self._routed(routing.predict, rows)

    def predict_proba(self, rows: Any) -> NDArray[np.float64]:
        """The shares of the model's classes at each row's leaf, in the order of `classes_`."""
        if self.root_.scatter:
            raise TrepanError("This tree gives numbers, so it has no probabilities. Use predict.")
        return self._routed(routing.class_shares, rows)

    def apply(self, rows: Any) -> NDArray[np.intp]:
        """The number of each row's leaf, as `export_text` shows it."""
        return self._routed(routing.leaf_ids, rows)

    def export_text(self) -> str:
        """Return the tree as indented text."""
        return tree_text(self._tree)

    def export_sql(self, dialect: str | None = None, *, leaf: bool = False) -> str:
        """One CASE expression, as `Trepan.export_sql` gives it."""
        return tree_sql(self._tree, dialect, leaf=leaf)

    def export_dot(self) -> str:
        """Return the tree for Graphviz to draw."""
        return tree_dot(self._tree)

    def export_json(self) -> str:
        """Return the whole tree, which `load_tree` reads back."""
        return tree_json(self._tree)

    def export_python(self) -> str:
        """Return a module whose `predict(row)` takes a dict."""
        return tree_python(self._tree)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return notebook_bundle(self._tree, self.export_text())

    def _routed(
        self, route: Callable[[Tree, pd.DataFrame], NDArray[Any]], rows: Any
    ) -> NDArray[Any]:
        return route(self._tree, tidied(self._tree, self._frame(rows)))

    def _frame(self, rows: Any) -> pd.DataFrame:
        if isinstance(rows, list) and rows and all(isinstance(row, Mapping) for row in rows):
            rows = frame_of(self._tree, rows)
        rows = with_own_names(self._tree, rows)
        named = isinstance(rows, pd.DataFrame)
        return (Form.of(rows) if named else Form(tuple(self.feature_names_), None)).frame(rows)


def load_tree(path: str | os.PathLike[str]) -> LoadedTree:
    """Return the tree that was exported as JSON to `path`. No code runs from the file."""
    file = Path(path)
    try:
        with file.open("rb") as stream:
            content = stream.read(MOST_BYTES + 1)
    except OSError as error:
        name = shortened(file.name)
        raise TrepanError(f"{name} could not be read: {error.strerror}. {WAY_OUT}") from error
    if len(content) > MOST_BYTES:
        limit = f"{MOST_BYTES // 1_000_000} MB"
        raise TrepanError(f"{file.name} is larger than {limit}, too large for a tree. {WAY_OUT}")
    return LoadedTree(tree_from_data(parsed(content, file.name)))
