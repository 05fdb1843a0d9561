"""The tree as a Python module that needs no library."""

import inspect
import math
from collections.abc import Iterator

from trepan.export import cells
from trepan.export.readings import TestedColumn, reader_of, tested_columns
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.nodes import Node, Tree

_COMPARISONS = {
    Comparison.AT_MOST: "{cell} <= {0}",
    Comparison.ABOVE: "{cell} > {0}",
    Comparison.BETWEEN: "{0} < {cell} <= {1}",
    Comparison.OUTSIDE: "not {0} < {cell} <= {1}",
    Comparison.IS: "{cell} == {0}",
    Comparison.IS_NOT: "{cell} != {0}",
    Comparison.IS_ONE_OF: "{cell} in [{all}]",
    Comparison.IS_NONE_OF: "{cell} not in [{all}]",
}

_OPENING = '''"""A decision tree that answers almost as a model does. Written by Trepan."""


def predict(row):
    """The tree's class for a dict of cells by column name. None and NaN mean missing."""
    row = {column.name: column.read(column.cell_in(row)) for column in COLUMNS}
'''


def tree_python(tree: Tree) -> str:
    """Return the source of a module whose `predict(row)` gives the tree's class for a dict."""
    statements = "".join(f"{line}\n" for line in _statements(tree, tree.root, "    "))
    reader = inspect.getsource(cells).split('"""', 2)[2]
    columns = "".join(f"    {_column(tree, each)},\n" for each in tested_columns(tree))
    return f"{_OPENING}{statements}{reader}\n\nCOLUMNS = [\n{columns}]\n"


def _column(tree: Tree, column: TestedColumn) -> str:
    options = "".join(f", {key}={value!r}" for key, value in column.reading.options.items())
    return f"CellReader({column.name!r}, {reader_of(tree, column).holds!r}{options})"


def _statements(tree: Tree, node: Node, indent: str) -> Iterator[str]:
    while node.split:
        # Python refuses 100 levels of indentation, and the smaller side at most halves the tree.
        yes, no = node.split.yes, node.split.no
        nested, node_after = (yes, no) if len(yes.leaves) <= len(no.leaves) else (no, yes)
        yield f"{indent}if {_test(node.split.test, nested is yes, indent)}:"
        yield from _statements(tree, nested, indent + "    ")
        node = node_after
    yield f"{indent}return {_constant(tree.classes[node.label])}  # leaf {node.id}"


def _test(test: MOfN, passing: bool, indent: str) -> str:
    if len(test.conditions) == 1:
        condition = _condition(test.conditions[0])
        return condition if passing else f"not ({condition})"
    listed = "".join(f"{indent}    {_condition(each)},\n" for each in test.conditions)
    return f"sum([\n{listed}{indent}]) {'>=' if passing else '<'} {test.m}"


def _condition(condition: Condition) -> str:
    cell = f"row[{condition.column!r}]"
    if condition.value is None:
        return f"{cell} is None" if condition.holds_when_empty else f"{cell} is not None"
    # A category such as a date has no literal, so it is compared as text.
    has_literals = all(isinstance(value, str | int | float) for value in condition.values)
    constants = [_constant(value if has_literals else str(value)) for value in condition.values]
    comparison = _COMPARISONS[condition.comparison].format(
        *constants, cell=cell if has_literals else f"str({cell})", all=", ".join(constants)
    )
    if condition.or_empty:
        return f"{cell} is None or {comparison}"
    return f"{cell} is not None and {comparison}"


def _constant(value: object) -> str:
    if isinstance(value, float) and math.isinf(value):
        return f"float('{value}')"
    if isinstance(value, float):
        return repr(float(value))
    return repr(value if isinstance(value, int) else str(value))
