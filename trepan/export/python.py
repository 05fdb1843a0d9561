"""The tree as a Python module that needs no library."""

import math
from collections.abc import Collection, Iterator

from trepan.tree.columns import Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.nodes import Node, Tree

_OPERATORS = {
    Comparison.AT_MOST: "<=",
    Comparison.ABOVE: ">",
    Comparison.IS: "==",
    Comparison.IS_NOT: "!=",
}

_OPENING = '''"""A decision tree that answers almost as a model does. Written by Trepan."""


def _empty(cell):
    try:
        return cell is None or bool(cell != cell)
    except TypeError:  # pandas' NA is neither equal nor unequal to itself.
        return True


def predict(row):
    """The tree's class for a dict of cells by column name. None and NaN mean missing."""
'''


def tree_python(tree: Tree) -> str:
    numbers = {column.name for column in tree.columns if column.kind is Kind.NUMBER}
    lines = _statements(tree, tree.root, numbers, "    ")
    return _OPENING + "".join(f"{line}\n" for line in lines)


def _statements(tree: Tree, node: Node, numbers: Collection[str], indent: str) -> Iterator[str]:
    while node.split:
        # Python refuses 100 levels of indentation, and the smaller side at most halves the tree.
        yes, no = node.split.yes, node.split.no
        nested, node_after = (yes, no) if len(yes.leaves) <= len(no.leaves) else (no, yes)
        yield f"{indent}if {_test(node.split.test, nested is yes, numbers, indent)}:"
        yield from _statements(tree, nested, numbers, indent + "    ")
        node = node_after
    yield f"{indent}return {_constant(tree.classes[node.label])}  # leaf {node.id}"


def _test(test: MOfN, passing: bool, numbers: Collection[str], indent: str) -> str:
    if len(test.conditions) == 1:
        condition = _condition(test.conditions[0], numbers)
        return condition if passing else f"not ({condition})"
    listed = "".join(f"{indent}    {_condition(each, numbers)},\n" for each in test.conditions)
    return f"sum([\n{listed}{indent}]) {'>=' if passing else '<'} {test.m}"


def _condition(condition: Condition, numbers: Collection[str]) -> str:
    cell = f"row[{condition.column!r}]"
    if condition.value is None:
        return f"_empty({cell})" if condition.holds_when_empty else f"not _empty({cell})"
    # A float32 or a Decimal would otherwise be compared at its own precision.
    compared = f"float({cell})" if condition.column in numbers else cell
    comparison = f"{compared} {_OPERATORS[condition.comparison]} {_constant(condition.value)}"
    if condition.or_empty:
        return f"_empty({cell}) or {comparison}"
    return f"not _empty({cell}) and {comparison}"


def _constant(value: object) -> str:
    if isinstance(value, float) and math.isinf(value):
        return f"float('{value}')"
    if isinstance(value, float):
        return repr(float(value))
    return repr(value if isinstance(value, int) else str(value))
