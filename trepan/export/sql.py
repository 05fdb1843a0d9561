"""The tree as one standard SQL CASE expression."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from trepan.errors import TrepanError
from trepan.tree.conditions import Comparison, Condition, MOfN, Value
from trepan.tree.nodes import Node, Tree

_OPERATORS = {
    Comparison.AT_MOST: "<=",
    Comparison.ABOVE: ">",
    Comparison.IS: "=",
    Comparison.IS_NOT: "<>",
}
# SQLite before 3.46 gives up at about 18 nested CASEs, and the query around them takes some.
_MOST_NESTING = 8
# A 32-bit float holds every whole number up to here, so no engine rounds one to suit a column.
_EXACT_IN_ANY_COLUMN = 2**24

_SAME_BUT_FOR_CASE = (
    "A tested column's name differs from another's only in capitals. SQLite and DuckDB take the "
    "two for one column, so rename one there and in the SQL."
)
_MIXED_CLASSES = "The classes are partly text, and a CASE has one type, so all are given as text."


def tree_sql(tree: Tree) -> str:
    mixed = _has_mixed_classes(tree)
    answers = [_answer(str(label) if mixed else label) for label in tree.classes]
    if tree.root.split:
        sql = _expression(tree.root, answers, "", flat=_nesting(tree.root) > _MOST_NESTING)
    else:
        sql = f"CASE WHEN 1 = 1 THEN {answers[tree.root.label]} END"
    if "\0" in sql:
        raise TrepanError(
            "A name or category in the tree holds a NUL character, which SQL cannot. "
            "Remove it from the table, or export the tree as Python or JSON."
        )
    notes = "".join(f"\n  /* {caution} */" for caution in sql_cautions(tree))
    return "CASE" + notes + sql.removeprefix("CASE")


def sql_cautions(tree: Tree) -> list[str]:
    """They stand in a comment, so they hold none of the user's text."""
    spellings = Counter(column.name.lower() for column in tree.columns)
    tested = {each.column.lower() for test in tree.root.tests for each in test.conditions}
    cautions = [_SAME_BUT_FOR_CASE] if any(spellings[name] > 1 for name in tested) else []
    return [*cautions, _MIXED_CLASSES] if _has_mixed_classes(tree) else cautions


def _has_mixed_classes(tree: Tree) -> bool:
    return len({isinstance(tree.classes[leaf.label], str) for leaf in tree.root.leaves}) > 1


def _nesting(root: Node) -> int:
    """How many CASEs stand inside each other when every "yes" side gets its own."""
    levels = {root.id: 0}
    for node in root.walk():
        if node.split:
            levels[node.split.yes.id] = levels[node.id] + 1
            levels[node.split.no.id] = levels[node.id]
    return max(levels.values())


def _expression(node: Node, answers: Sequence[str], indent: str, *, flat: bool) -> str:
    """`flat` nests the smaller side of each test, which at least halves the tree."""
    if not node.split:
        return answers[node.label]
    lines, inner = ["CASE"], indent + "  "
    while split := node.split:
        if flat and len(split.no.leaves) < len(split.yes.leaves):
            when, nested, node = (
                f"{_count(split.test, inner)} < {split.test.m}",
                split.no,
                split.yes,
            )
        else:
            when, nested, node = _test(split.test, inner), split.yes, split.no
        lines.append(f"{inner}WHEN {when} THEN {_expression(nested, answers, inner, flat=flat)}")
    return "\n".join([*lines, f"{inner}ELSE {answers[node.label]}", f"{indent}END"])


def _test(test: MOfN, indent: str) -> str:
    # A comparison with NULL is unknown, which WHEN takes as false, just as the tree does.
    # That holds only while no condition is negated with NOT.
    conditions = [_condition(condition) for condition in test.conditions]
    if test.m == 1:
        return f"\n{indent}  OR ".join(conditions)
    if test.m == len(conditions):
        return f"\n{indent}  AND ".join(conditions)
    return f"{_count(test, indent)} >= {test.m}"


def _count(test: MOfN, indent: str) -> str:
    met = (f"CASE WHEN {_condition(each)} THEN 1 ELSE 0 END" for each in test.conditions)
    return f"\n{indent}   + ".join(met)


def _condition(condition: Condition) -> str:
    column = '"' + condition.column.replace('"', '""') + '"'
    if condition.value is None:
        return f"{column} IS {'NULL' if condition.holds_when_empty else 'NOT NULL'}"
    comparison = f"{column} {_OPERATORS[condition.comparison]} {_constant(condition.value)}"
    return f"({comparison} OR {column} IS NULL)" if condition.or_empty else comparison


def _answer(label: Value) -> str:
    whole = isinstance(label, float) and label.is_integer() and abs(label) < 2**63
    return _constant(int(label) if whole else label)


def _constant(value: object) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        return _double(float(value))
    if isinstance(value, int):
        return str(value)
    return "'" + str(value).replace("'", "''") + "'"


def _double(value: float) -> str:
    """With an exponent, since DuckDB rounds a plain 0.1 to suit a 32-bit column."""
    if math.isinf(value):
        return "1E999" if value > 0 else "-1E999"
    if value.is_integer() and abs(value) <= _EXACT_IN_ANY_COLUMN:
        return str(int(value))
    digits = repr(value)
    # SQLite rounds twice, and misreads a decimal that lies nearly halfway between two doubles.
    if abs(Fraction(digits) - Fraction(value)) / Fraction(math.ulp(value)) > 0.497:
        digits = f"{value:.17e}"
    return digits.upper() if "e" in digits else f"{digits.removesuffix('.0')}E0"
