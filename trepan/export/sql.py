"""The tree as one SQL CASE expression, which gives the tree's class or an error."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, cycle

from trepan.errors import TrepanError
from trepan.export import cells
from trepan.export.readings import TestedColumn, tested_columns
from trepan.export.sql_dialects import DEFAULT, DIALECTS, Dialect, dialect_named
from trepan.export.text import shortened
from trepan.tree.conditions import Condition, MOfN, Value
from trepan.tree.nodes import Node, Tree

_SQLITE, _MYSQL = DIALECTS["sqlite"], DIALECTS["mysql"]
# SQL has no infinity, but only an infinite number or 0 is its own half.
_IS_HIGHEST, _IS_NOT_HIGHEST = "({0} > 1 AND {0} / 2 = {0})", "({0} <= 1 OR {0} / 2 < {0})"
_IS_LOWEST, _IS_NOT_LOWEST = "({0} < -1 AND {0} / 2 = {0})", "({0} >= -1 OR {0} / 2 > {0})"
_WITH_INFINITY = {
    math.inf: {"=": _IS_HIGHEST, "<>": _IS_NOT_HIGHEST, "<=": "{0} = {0}", ">": "{0} <> {0}"},
    -math.inf: {"=": _IS_LOWEST, "<>": _IS_NOT_LOWEST, "<=": _IS_LOWEST, ">": _IS_NOT_LOWEST},
}
_BOOLEANS = {True: ("true", "t", "1", "1.0"), False: ("false", "f", "0", "0.0")}
# SQL Server allows 10 nested CASEs, and a test takes two of its own.
_MOST_NESTING = 6
_LARGEST_EXACT_WHOLE = 2**53

_MIXED_CLASSES = (
    "The classes are not all numbers, and a CASE has one type, so all are given as text."
)
_OTHER_WAY = "or export the tree as Python or JSON"
# Only these three have ISNULL as an operator. Others read "name" as text, or \ as an escape.
_OTHER_DATABASES = (
    "WHEN 1 ISNULL /* Not SQLite, DuckDB or PostgreSQL? Export for your database. */ THEN NULL"
)


def tree_sql(tree: Tree, dialect: str | None = None, *, leaf: bool = False) -> str:
    """Return the CASE expression for a dialect, or refuse a tree that it would get wrong.

    It gives a row's class, or with `leaf` the number of its leaf.
    """
    database, tested = dialect_named(dialect), tested_columns(tree)
    columns = {each.name: _Column(each, database) for each in _checked(tree, tested, database)}
    lines = [f"/* {caution} */" for caution in sql_cautions(tree) if not leaf]
    if database is DEFAULT:
        # Here the tree's own conditions are not SQLite's, and would read '' as 0.
        in_sqlite = replace(_SQLITE, number=DEFAULT.number)
        lines += [_OTHER_DATABASES, *_for_sqlite_alone([_Column(c, in_sqlite) for c in tested])]
    else:
        lines.append(f"/* For {database.title} */")
    lines += _checks(columns.values(), database)
    answers = (
        {node_id: str(node_id) for node_id in tree.nodes} if leaf else _classes(tree, database)
    )
    writer = _Writer(columns, answers, _nesting(tree.root) > _MOST_NESTING)
    if tree.root.split:
        rules = writer.expression(tree.root, "").removeprefix("CASE")
    else:
        rules = f"\n  WHEN 1 = 1 THEN {answers[tree.root.id]}\nEND"
    sql = "CASE" + "".join(f"\n  {line}" for line in [*lines, "/* The tree */"]) + rules
    if "\0" in sql:
        raise TrepanError(
            "A name or category in the tree holds a NUL character, which SQL cannot. "
            f"Remove it from the table, {_OTHER_WAY}."
        )
    return sql


def sql_cautions(tree: Tree) -> list[str]:
    """Return warnings about the SQL. They stand in a comment, so they quote no cell or name."""
    labels = [tree.classes[leaf.label] for leaf in tree.root.leaves]
    numbers = [label for label in labels if isinstance(label, int | float)]
    is_mixed = 0 < len(numbers) < len(labels) or not all(map(math.isfinite, numbers))
    return [_MIXED_CLASSES] if is_mixed else []


def _checked(tree: Tree, tested: list[TestedColumn], dialect: Dialect) -> list[TestedColumn]:
    """Refuses what this database would get wrong."""
    names = [column.name for column in tree.columns]
    for column in tested:
        name = shortened(column.name)
        for other in [] if dialect.heeds_capitals else [*names, column.reading.twin or None]:
            if other and other != column.name and other.lower() == column.name.lower():
                raise TrepanError(
                    f'The database would take the columns "{name}" and "{shortened(other)}" for '
                    f"one. Rename one in the table, {_OTHER_WAY}."
                )
        if any(isinstance(v, float) and 0 < abs(v) < dialect.smallest for v in column.values):
            raise TrepanError(
                f'A threshold on "{name}" is too close to zero for SQL. Set it to 0, {_OTHER_WAY}.'
            )
        if not dialect.name_escapes and '"' in column.name:
            raise TrepanError(
                f'{dialect.title} allows no double quote in a name, and "{name}" has one. '
                f"Rename the column in the table, {_OTHER_WAY}."
            )
    if not dialect.has_empty_text and any(
        "" in values for values in (tree.classes, *(column.values for column in tested))
    ):
        raise TrepanError(
            f"The tree has an empty text as a class or category, which {dialect.title} cannot "
            f"tell from NULL. Give it a name in the table, {_OTHER_WAY}."
        )
    return tested


@dataclass(frozen=True)
class _Column:
    """A tested column, as one database must read it."""

    tested: TestedColumn
    dialect: Dialect

    @property
    def name(self) -> str:
        own, written = self.tested.name, self.tested.reading.written_name
        if not written or re.search(r"[\r\n]|/\*|\*/", written):
            return _name(own, self.dialect)
        if self.dialect is DEFAULT:
            # SQLite keeps a padded name, and DuckDB trims it. See `_for_sqlite_alone`.
            return f"/*/* SQLite: */ {_name(written, DEFAULT)} -- */ {_name(own, DEFAULT)}\n"
        return _name(written if self.dialect.keeps_padded_names else own, self.dialect)

    @property
    def holds_numbers(self) -> bool:
        return self.tested.holds in ("numbers", "codes")

    @property
    def needs_text(self) -> bool:
        """Whether a column of another type would have lost what tells its categories apart."""
        return self.tested.holds == "text" and not self.tested.reading.convertible

    @property
    def marks(self) -> tuple[str, ...]:
        marks = self.tested.reading.marks
        if self.holds_numbers and self.dialect.reads_blank_as_zero:
            return marks or ("",)
        # A float column would write the mark -999 as -999.0.
        return marks if self.holds_numbers else (*marks, *map(str, self._missing_numbers))

    @property
    def _missing_numbers(self) -> list[float]:
        return cells.CellReader("", "numbers", marks=self.tested.reading.marks).missing_numbers

    @property
    def loose_text(self) -> str:
        """Enough to find marks among numbers and booleans."""
        return self.dialect.trimmed.format(self._unquoted(self.dialect.as_text.format(self.name)))

    @property
    def text(self) -> str:
        dialect = self.dialect
        if self.tested.holds == "booleans":
            return f"LOWER({self.loose_text})"
        cell = self.name if self.needs_text else dialect.as_text.format(self.name)
        edges = dialect.trimmed if self.tested.reading.trimmed else dialect.untrimmed
        return edges.format(self._unquoted(dialect.exact.format(cell)))

    @property
    def number(self) -> str:
        dialect, values = self.dialect, self.tested.values
        is_long = any(isinstance(v, int) and abs(v) >= _LARGEST_EXACT_WHOLE for v in values)
        exactly = is_long and self.tested.holds == "codes"
        number = (dialect.long_whole if exactly else dialect.number).format(self.name)
        for mark in self._missing_numbers:
            number = f"NULLIF({number}, {_number(mark, dialect)})"
        if not self.marks:
            return number
        return f"CASE WHEN {self._is_unmarked()} THEN {number} END"

    def meets(self, condition: Condition) -> str:
        """NULL where the cell is missing, unless a missing cell meets the condition."""
        if self.holds_numbers:
            return self._number_meets(condition)
        text, is_positive = self.text, not condition.comparison.is_negation
        own = [spelling for value in condition.named for spelling in self._spellings(value)]
        marks = self._folded(self.marks) if is_positive == condition.holds_when_empty else []
        listed = self._listed(text, [*own, *marks], is_positive)
        if condition.holds_when_empty:
            return f"({listed} OR {text} IS NULL)" if listed else f"{text} IS NULL"
        return listed or f"{text} IS NOT NULL"

    def faults(self) -> Iterator[tuple[str, str]]:
        """Conditions under which a cell would be misread with no error, each with its message."""
        dialect, name, reading = self.dialect, self.name, self.tested.reading
        if self.holds_numbers:
            if dialect.no_number:
                marks = self.marks or (("",) if dialect is _SQLITE else ())
                unmarked = f" AND {self._listed(self.loose_text, marks, False)}" if marks else ""
                yield dialect.no_number.format(name) + unmarked, "must hold plain numbers or NULL"
            if reading.thousands == ".":
                # 1.234 would pass for a fraction, so the cells around it must give it away.
                fraction = f"{self.number} <> ROUND({self.number})"
                comma = f"{self.loose_text} LIKE '%,%'"
                yield fraction if reading.whole else comma, "must be loaded without thousands marks"
        elif self.tested.holds == "booleans":
            words = [*_BOOLEANS[True], *_BOOLEANS[False], *self._folded(self.marks)]
            yield self._listed(self.text, words, False), "must hold true, false or NULL"
        elif self.needs_text and dialect.no_text:
            yield dialect.no_text.format(name), "must be loaded as text"
        elif dialect.folds_text and self.tested.values:
            cell = name if self.needs_text else dialect.as_text.format(name)
            yield (
                dialect.folds_text.format(cell),
                "ignores case or accents: export for this database",
            )
        elif dialect.no_number == _SQLITE.no_number:
            # Naming the column at all makes SQLite say if it is missing.
            yield f"TYPEOF({name}) = 'blob'", "must not hold bytes"

    def _number_meets(self, condition: Condition) -> str:
        number, values = self.number, condition.values
        negated = condition.comparison.is_negation
        if not values:
            return f"{number} IS {'NOT NULL' if negated else 'NULL'}"
        if condition.comparison.is_bound:
            operators, joint = [">" if negated else "<="], ""
        elif condition.comparison.is_range:
            operators, joint = (["<=", ">"], " OR ") if negated else ([">", "<="], " AND ")
        else:
            operators, joint = (["<>"], " AND ") if negated else (["="], " OR ")
        comparison = joint.join(map(self._compared, cycle(operators), values))
        comparison = f"({comparison})" if len(values) > 1 else comparison
        if not condition.or_empty:
            return comparison
        if self.dialect.has_booleans:
            return f"COALESCE({comparison}, TRUE)"
        return f"({comparison} OR {number} IS NULL)"

    def _compared(self, operator: str, value: Value) -> str:
        if isinstance(value, float) and math.isinf(value):
            return _WITH_INFINITY[value][operator].format(self.number)
        return f"{self.number} {operator} {_number(value, self.dialect)}"

    def _is_unmarked(self) -> str:
        return self._listed(self.loose_text, self.marks, False) or f"{self.loose_text} IS NOT NULL"

    def _spellings(self, value: Value) -> Sequence[str]:
        if isinstance(value, bool) and self.tested.holds == "booleans":
            return _BOOLEANS[value]
        others = (text for text, own in self.tested.reading.spellings if own == value)
        return [str(value), *others]

    def _folded(self, texts: Iterable[str]) -> list[str]:
        return [text.lower() if self.tested.holds == "booleans" else text for text in texts]

    def _unquoted(self, text: str) -> str:
        return f"REPLACE({text}, '\"', '')" if self.tested.reading.quoted else text

    def _listed(self, cell: str, texts: Iterable[str], is_among: bool) -> str:
        """Empty where there is no text to list."""
        dialect, reading = self.dialect, self.tested.reading
        is_trimmed = reading.trimmed or self.holds_numbers or self.tested.holds == "booleans"
        ending = "" if is_trimmed else dialect.ending
        texts = (text.replace('"', "") if reading.quoted else text for text in texts)
        kept = [text + ending for text in dict.fromkeys(texts) if text or dialect.has_empty_text]
        literals = ", ".join(_text(text, dialect) for text in kept)
        if len(kept) > 1:
            return f"{cell} {'IN' if is_among else 'NOT IN'} ({literals})"
        return literals and f"{cell} {'=' if is_among else '<>'} {literals}"


def _checks(columns: Iterable[_Column], dialect: Dialect) -> list[str]:
    lines = []
    for column in columns:
        for fault, words in column.faults():
            message = _text(f"[{shortened(column.tested.name)}] {words}", dialect)
            lines.append(f"  WHEN {fault} THEN {dialect.message.format(message)}")
    if not lines:
        return []
    stop = dialect.stop.format("\n  ".join(["CASE", *lines, "END"]))
    return [
        "/* Stops with an error where a cell would be misread */",
        f"WHEN {stop} IS NOT NULL THEN NULL",
    ]


def _for_sqlite_alone(columns: Sequence[_Column]) -> list[str]:
    """SQLite's checks, inside a comment that only SQLite ends at the first */."""
    if not columns:
        return []
    checks = _checks(columns, columns[0].dialect)[1]
    # A name may hold /* or */ itself, which must neither end the comment nor keep it open.
    steps = [1 if mark == "/*" else -1 for mark in re.findall(r"/\*|\*/", checks)]
    spare = -min(accumulate(steps, initial=0))
    return [
        "/* SQLite's checks. The other two nest comments, and skip them. "
        + "/* " * spare
        + "/* */",
        checks,
        "--" + " */" * (1 + spare + sum(steps)),
    ]


@dataclass(frozen=True)
class _Writer:
    columns: dict[str, _Column]
    answers: dict[int, str]
    """By the leaf's id."""
    flat: bool
    """Nests the smaller side of each test, which at least halves the tree."""

    def expression(self, node: Node, indent: str) -> str:
        if not node.split:
            return self.answers[node.id]
        lines, inner = ["CASE"], indent + "  "
        while split := node.split:
            if self.flat and len(split.no.leaves) < len(split.yes.leaves):
                when = f"{self._count(split.test, inner)} < {split.test.m}"
                nested, node = split.no, split.yes
            else:
                when, nested, node = self._test(split.test, inner), split.yes, split.no
            lines.append(f"{inner}WHEN {when} THEN {self.expression(nested, inner)}")
        return "\n".join([*lines, f"{inner}ELSE {self.answers[node.id]}", f"{indent}END"])

    def _test(self, test: MOfN, indent: str) -> str:
        # A comparison with NULL is unknown, which WHEN takes as false, just as the tree does.
        # That holds only while no condition is negated with NOT.
        if test.m == 1:
            return f"\n{indent}  OR ".join(self._conditions(test))
        if test.m == len(test.conditions):
            return f"\n{indent}  AND ".join(self._conditions(test))
        return f"{self._count(test, indent)} >= {test.m}"

    def _count(self, test: MOfN, indent: str) -> str:
        met = (f"CASE WHEN {each} THEN 1 ELSE 0 END" for each in self._conditions(test))
        return f"\n{indent}   + ".join(met)

    def _conditions(self, test: MOfN) -> list[str]:
        return [self.columns[each.column].meets(each) for each in test.conditions]


def _nesting(root: Node) -> int:
    """How many CASEs stand inside each other when every "yes" side gets its own."""
    levels = {root.id: 0}
    for node in root.walk():
        if node.split:
            levels[node.split.yes.id] = levels[node.id] + 1
            levels[node.split.no.id] = levels[node.id]
    return max(levels.values())


def _classes(tree: Tree, dialect: Dialect) -> dict[int, str]:
    as_text = bool(sql_cautions(tree))
    as_booleans = dialect.has_booleans and all(isinstance(label, bool) for label in tree.classes)

    def answer(label: Value) -> str:
        if as_text or not isinstance(label, int | float) or not math.isfinite(label):
            return _text(str(label), dialect)
        return str(label).upper() if as_booleans else _number(label, dialect)

    return {leaf.id: answer(tree.classes[leaf.label]) for leaf in tree.root.leaves}


def _name(name: str, dialect: Dialect) -> str:
    return dialect.name.format(name.translate(str.maketrans(dict(dialect.name_escapes))))


def _text(text: str, dialect: Dialect) -> str:
    if dialect is _MYSQL and "\\" in text:
        # What a backslash means depends on the server's mode.
        return f"_utf8mb4 X'{text.encode().hex()}'"
    return dialect.literal.format(text.translate(str.maketrans(dict(dialect.escapes))))


def _number(value: Value, dialect: Dialect) -> str:
    number = float(value)
    if isinstance(value, int) or (number.is_integer() and abs(number) <= _LARGEST_EXACT_WHOLE):
        return str(int(value))
    digits = repr(number)
    # SQLite rounds twice, and misreads a decimal that lies nearly halfway between two doubles.
    if abs(Fraction(digits) - Fraction(number)) / Fraction(math.ulp(number)) > 0.497:
        digits = f"{number:.17e}"
    # Without an exponent it is a decimal, and a long one would be rounded on its way to a float.
    if "e" not in digits and (len(digits) > 15 or dialect.needs_exponents):
        digits += "e0"
    return digits.upper()
