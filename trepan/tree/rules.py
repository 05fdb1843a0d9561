"""The path to a node as a plain rule, merged and without redundant conditions.

A rule holds for exactly the rows that reach the node. It does not speak of empty cells in a
column whose `has_empty` is False, so it is exact for rows that have none there.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from trepan.tree.cell_kinds import CellKinds
from trepan.tree.clauses import Clause
from trepan.tree.conditions import Condition, MOfN
from trepan.tree.names import Names
from trepan.tree.nodes import Tree
from trepan.tree.reducing import Count, reduced

Path = tuple[tuple[MOfN, bool], ...]
"""Tests, each with whether a row passes it or fails it."""

EVERY_ROW = "every row"
NO_ROW = "no row: the tests on the way rule each other out"


@dataclass(frozen=True, slots=True)
class Part:
    """It holds where at least `m` of the clauses do. With several, `m` is fewer than all."""

    m: int
    clauses: tuple[Clause, ...]

    @property
    def heading(self) -> str:
        if len(self.clauses) == 1:
            return ""
        return "any of" if self.m == 1 else f"at least {self.m} of"

    def texts(self, names: Names) -> list[str]:
        return [clause.text(names.of_column(clause.column)) for clause in self.clauses]


@dataclass(frozen=True, slots=True)
class Rule:
    parts: tuple[Part, ...]
    """They all hold: first those on a single column, then the choices."""
    can_hold: bool = True


def rule_for(tree: Tree, node_id: int, also: Sequence[Condition] = ()) -> Rule:
    """`also` are conditions that the rows must meet besides."""
    path = path_of(tree, node_id)
    tested = {condition.column for test, _ in path for condition in test.conditions}
    tested -= {condition.column for condition in also}
    full = frozenset(c.name for c in tree.columns if not c.has_empty and c.name in tested)
    return _rule_along((*path, *all_of(also)), full)


def rule_of(conditions: Sequence[Condition]) -> Rule:
    return _rule_along(all_of(conditions), frozenset())


def path_of(tree: Tree, node_id: int) -> Path:
    return tuple((node.split.test, turn) for node, turn in tree.path_to(node_id) if node.split)


def all_of(conditions: Sequence[Condition]) -> Path:
    return tuple((MOfN(1, (condition,)), True) for condition in conditions)


def rule_lines(rule: Rule, names: Names) -> list[str]:
    """The parts, which all hold. There is always at least one line."""
    if not rule.parts:
        return [EVERY_ROW if rule.can_hold else NO_ROW]
    return [
        f"{part.heading} ({'; '.join(part.texts(names))})" if part.heading else part.texts(names)[0]
        for part in rule.parts
    ]


def rule_text(rule: Rule, names: Names) -> str:
    lines = rule_lines(rule, names)
    if len(lines) == 1:
        return lines[0]
    # "a or b and c" can be read in two ways.
    return " and ".join(
        f"({line})" if " or " in line and not part.heading else line
        for part, line in zip(rule.parts, lines, strict=True)
    )


def _rule_along(path: Path, never_empty: frozenset[str]) -> Rule:
    spelt = tuple(repr(condition.value) for test, _ in path for condition in test.conditions)
    return _rule(path, never_empty, spelt)


@lru_cache(maxsize=2048)
def _rule(path: Path, never_empty: frozenset[str], _spelt: tuple[str, ...]) -> Rule:
    """Most paths outlast a step of growth. `_spelt` keeps "is 1" apart from "is True"."""
    on: defaultdict[str, list[Condition]] = defaultdict(list)
    for test, _ in path:
        for condition in test.conditions:
            on[condition.column].append(condition)
    kinds = {name: CellKinds(on[name], has_empty=name not in never_empty) for name in on}
    counts = []
    for test, turn in path:
        terms = tuple((each.column, kinds[each.column].meeting(each)) for each in test.conditions)
        counts.append(Count(test.m, terms) if turn else Count(test.m, terms).negation())
    everything = {name: each.everything for name, each in kinds.items()}
    if not (found := reduced(everything, counts)):
        return Rule((), can_hold=False)
    possible, choices = found
    single = (
        Part(1, (kinds[name].clause(possible[name], everything[name]),))
        for name in kinds
        if possible[name] != everything[name]
    )
    several = (
        Part(m, tuple(kinds[name].clause(held, possible[name]) for name, held in terms))
        for m, terms in choices
    )
    return Rule((*single, *several))
