"""The tree as one standard SQL CASE expression."""

import math

from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.nodes import Node, Tree

_OPERATORS = {
    Comparison.AT_MOST: "<=",
    Comparison.ABOVE: ">",
    Comparison.IS: "=",
    Comparison.IS_NOT: "<>",
}


def tree_sql(tree: Tree) -> str:
    if not tree.root.split:
        return f"CASE WHEN 1 = 1 THEN {_expression(tree, tree.root, '')} END"
    return _expression(tree, tree.root, "")


def _expression(tree: Tree, node: Node, indent: str) -> str:
    # A comparison with NULL is unknown, which WHEN takes as false, just as the tree does.
    # That holds only while no condition is negated with NOT.
    if not node.split:
        return _constant(tree.classes[node.label])
    lines, inner = ["CASE"], indent + "  "
    while node.split:
        answer = _expression(tree, node.split.yes, inner)
        lines.append(f"{inner}WHEN {_test(node.split.test, inner)} THEN {answer}")
        node = node.split.no
    return "\n".join([*lines, f"{inner}ELSE {_expression(tree, node, inner)}", f"{indent}END"])


def _test(test: MOfN, indent: str) -> str:
    conditions = [_condition(condition) for condition in test.conditions]
    if test.m == 1:
        return f"\n{indent}  OR ".join(conditions)
    if test.m == len(conditions):
        return f"\n{indent}  AND ".join(conditions)
    counted = (f"CASE WHEN {condition} THEN 1 ELSE 0 END" for condition in conditions)
    return f"\n{indent}   + ".join(counted) + f" >= {test.m}"


def _condition(condition: Condition) -> str:
    column = '"' + condition.column.replace('"', '""') + '"'
    if condition.value is None:
        return f"{column} IS {'NULL' if condition.holds_when_empty else 'NOT NULL'}"
    comparison = f"{column} {_OPERATORS[condition.comparison]} {_constant(condition.value)}"
    return f"({comparison} OR {column} IS NULL)" if condition.or_empty else comparison


def _constant(value: object) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float) and math.isfinite(value):
        return repr(value).removesuffix(".0")
    return "'" + str(value).replace("'", "''") + "'"
