"""The path to a node as a plain rule, merged and without redundant conditions.

A rule holds for exactly the rows that reach the node. It does not speak of empty cells in a
column whose `has_empty` is False, nor of other values than a column's `values` where it names
nearly all of those (see `values_to_name`). So it is exact for rows like those that grew the tree.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, groupby, pairwise
from typing import NamedTuple

from trepan.tree.columns import Column
from trepan.tree.conditions import (
    Condition,
    MOfN,
    Value,
    listed,
    m_of_n_heading,
    value_text,
    within,
)
from trepan.tree.names import Names
from trepan.tree.nodes import Tree

Span = tuple[float | None, float | None]
"""low < cell ≤ high. None leaves an end open."""

EVERYTHING: Span = (None, None)

_EMPTY = 1

# The search for a row can take exponential time. Giving up only leaves a rule longer.
_MOST_GUESSES = 200

EVERY_ROW = "every row"
NO_ROW = "no row: the tests on the way rule each other out"


@dataclass(frozen=True, slots=True)
class Clause:
    """All that a rule asks of one column.

    It holds on a cell that is in `values`, or in a span and not in `but`.
    """

    column: str
    spans: tuple[Span, ...] = ()
    """In a category column, only EVERYTHING."""
    but: tuple[Value, ...] = ()
    values: tuple[Value, ...] = ()
    or_empty: bool = False

    @staticmethod
    def of(condition: Condition) -> "Clause":
        """Return the clause that holds on the same cells as a condition."""
        name, or_empty = condition.column, condition.holds_when_empty
        negated = condition.comparison.is_negation
        if span := condition.span:
            low, high = span
            below: tuple[Span, ...] = () if low is None else ((None, low),)
            return Clause(name, (*below, (high, None)) if negated else (span,), or_empty=or_empty)
        if negated:
            return Clause(name, (EVERYTHING,), but=condition.named, or_empty=or_empty)
        return Clause(name, values=condition.named, or_empty=or_empty)

    @property
    def thresholds(self) -> list[float]:
        """The ends of its spans, in rising order."""
        return [end for span in self.spans for end in span if end is not None]

    def holds(self, cell: Value | None) -> bool:
        """None is an empty cell."""
        if cell is None:
            return self.or_empty
        if cell in self.values or cell in self.but:
            return cell in self.values
        return any(span == EVERYTHING or within(float(cell), span) for span in self.spans)

    def text(self, name: str) -> str:
        """Return how it reads, with this name for the column."""
        if self.spans == (EVERYTHING,) and not self.but:
            return f"{name} is {'anything' if self.or_empty else 'not empty'}"
        if self.spans == (EVERYTHING,):
            # "is not rented or empty" could be read as "neither rented nor empty".
            return f"{name} is {_none_of(self.but)}{', or is empty' * self.or_empty}"
        options = [self._span_text(name, span) for span in self.spans]
        several = len(self.values) > 1
        if self.values:
            options.append(f"{name} is {'one of ' * several}{listed(self.values)}")
        if not options:
            return f"{name} is empty"
        return " or ".join(options) + (", or is empty" if several else " or empty") * self.or_empty

    def _span_text(self, name: str, span: Span) -> str:
        low, high = (None if end is None else value_text(end) for end in span)
        text = f"{name} > {low}" if high is None else f"{name} ≤ {high}"
        if low and high:
            text = f"{low} < {text}"
        but = [value for value in self.but if within(float(value), span)]
        return f"{text} (but {_none_of(but)})" if but else text


def _none_of(values: Sequence[Value]) -> str:
    if len(values) > 1:
        return f"none of {listed(values)}"
    # "is not no" reads as a slip of the pen.
    is_denial = str(values[0]).partition(" ")[0].lower() == "no"
    return f'not "{values[0]}"' if is_denial else f"not {listed(values)}"


def values_to_name(column: Column, conditions: Iterable[Condition]) -> tuple[Value, ...]:
    """Return a column's values if a rule of these conditions should take them to be all it has.

    That is so for a tested column of two values, and for one whose values are nearly all named.
    The rule can then say "is Yes" for "is not No", and give the few others for a long list.
    """
    own = [each for each in conditions if each.column == column.name and each.values]
    named = {value for each in own for value in each.named}
    others = len(set(column.values) - named)
    is_shorter = len(column.values) == 2 or 2 * others <= len(named)
    return column.values if own and is_shorter else ()


class CellKinds:
    """Cuts a column into the kinds of cell that some conditions can tell apart.

    They are the empty cell, each value that is named, and all other cells between two thresholds.
    With `only`, the column has those values and no other cells.
    A set of kinds is a bit mask, so "and", "or" and "not" are exact, whatever the conditions are.
    """

    def __init__(
        self, conditions: Sequence[Condition], *, has_empty: bool, only: Sequence[Value] = ()
    ) -> None:
        self._column = conditions[0].column
        named = dict.fromkeys([*(value for each in conditions for value in each.named), *only])
        cuts = sorted({end for each in conditions for end in each.thresholds})
        ends: list[float | None] = [] if only else [None, *cuts, None]
        self._values = {value: 2 << at for at, value in enumerate(named)}
        self._spans = {span: 2 << at for at, span in enumerate(pairwise(ends), len(named))}
        self.everything = sum(self._values.values()) + sum(self._spans.values())
        if has_empty or any(c.value is None for c in conditions):
            self.everything |= _EMPTY

    def meeting(self, condition: Condition) -> int:
        """Return the kinds on which one of the conditions holds."""
        kinds = sum(bit for value, bit in self._values.items() if condition.holds(value))
        for (_, high), bit in self._spans.items():
            is_inside = high is not None and condition.span and within(high, condition.span)
            kinds += bit * (bool(is_inside) != condition.comparison.is_negation)
        return (kinds | _EMPTY * condition.holds_when_empty) & self.everything

    def clause(self, kinds: int, possible: int) -> Clause:
        """Return kinds as a clause, which says nothing of those that are not `possible` anyway."""
        if not kinds & possible & sum(self._spans.values()):
            kinds &= possible
        spans: list[Span] = []
        for chosen, run in groupby(self._spans, lambda span: bool(kinds & self._spans[span])):
            neighbours = list(run)
            if chosen:
                spans.append((neighbours[0][0], neighbours[-1][1]))
        named = [
            (value, bool(kinds & bit)) for value, bit in self._values.items() if possible & bit
        ]
        holding = sum(holds for _, holds in named)
        if not self._spans and holding > max(1, 2 * (len(named) - holding)):
            spans = [EVERYTHING]

        def spanned(value: Value) -> bool:
            return any(span == (None, None) or within(float(value), span) for span in spans)

        return Clause(
            self._column,
            tuple(spans),
            but=tuple(value for value, holds in named if spanned(value) and not holds),
            values=tuple(value for value, holds in named if holds and not spanned(value)),
            or_empty=bool(kinds & possible & _EMPTY),
        )


Term = tuple[str, int]
"""A column, and the kinds of cell in it on which the term holds (see `CellKinds`)."""
Possible = dict[str, int]
"""The kinds of cell that each column may still hold."""


class Count(NamedTuple):
    """An m-of-n test on kinds of cell: at least `m` of the terms hold."""

    m: int
    terms: tuple[Term, ...]

    @property
    def columns(self) -> set[str]:
        """The columns of its terms."""
        return {column for column, _ in self.terms}

    def negation(self) -> "Count":
        """Return the test that holds on exactly the other rows."""
        opposites = tuple((column, ~kinds) for column, kinds in self.terms)
        return Count(len(self.terms) - self.m + 1, opposites)


Reduced = tuple[Possible, list[Count]]


def reduced(everything: Possible, counts: Sequence[Count]) -> Reduced | None:
    """Say with fewer conditions what several tests say together. None if no row can pass.

    It returns what must hold of each column, and the choices that remain.
    """
    found = _settled(everything, counts)
    while found and (term := next(_forced(*found), None)):
        found = _settled(_narrowed(found[0], term), found[1])
    if not found:
        return None
    possible, choices = found
    for at in reversed(range(len(choices))):
        others = choices[:at] + choices[at + 1 :]
        if _implied(choices[at], possible, others):
            choices = others
    return possible, choices


def _settled(possible: Possible, counts: Sequence[Count]) -> Reduced | None:
    """Drops the terms that are decided, and takes in each test that needs all it has left."""
    while True:
        before, choices = possible, []
        for count in counts:
            m, terms = _merged(_undecided(count, possible), possible)
            if m > len(terms):
                return None
            if m == len(terms):
                possible = _narrowed(possible, *terms)
            elif m > 0:
                choices.append(Count(m, terms))
        if not all(possible.values()):
            return None
        if possible == before:
            return possible, choices
        counts = choices


def _undecided(count: Count, possible: Possible) -> Count:
    m, terms = count.m, []
    for column, kinds in count.terms:
        if not possible[column] & ~kinds:
            m -= 1
        elif possible[column] & kinds:
            terms.append((column, kinds))
    return Count(m, tuple(terms))


def _merged(count: Count, possible: Possible) -> Count:
    """Two terms on one column count as much as their "or" and their "and" do together."""
    m, terms = count
    if len(count.columns) == len(terms):
        return count
    for (i, (column, first)), (j, (other, second)) in combinations(enumerate(terms), 2):
        if column != other:
            continue
        either, both = first | second, first & second
        if m == 1 or not possible[column] & both:
            needed, kinds = m, either
        elif not possible[column] & ~either:
            needed, kinds = m - 1, both
        else:
            continue
        fewer = (*terms[:i], (column, kinds), *terms[i + 1 : j], *terms[j + 1 :])
        return _merged(_undecided(Count(needed, fewer), possible), possible)
    return count


def _forced(possible: Possible, choices: list[Count]) -> Iterator[Term]:
    """What follows from several choices together, and from none of them alone."""
    columns = [column for choice in choices for column, _ in choice.terms]
    for choice in choices:
        for column, kinds in choice.terms:
            if columns.count(column) > 1:
                for supposed in (kinds, ~kinds):
                    if not _settled(_narrowed(possible, (column, supposed)), choices):
                        yield column, ~supposed


def _implied(choice: Count, possible: Possible, others: list[Count]) -> bool:
    if not any(choice.columns & other.columns for other in others):
        return False
    waiting = [(possible, [choice.negation(), *others])]
    for _ in range(_MOST_GUESSES):
        if not waiting:
            return True
        if found := _settled(*waiting.pop()):
            narrower, choices = found
            if not choices:
                return False
            column, kinds = choices[0].terms[0]
            waiting += [(_narrowed(narrower, (column, way)), choices) for way in (~kinds, kinds)]
    return False


def _narrowed(possible: Possible, *terms: Term) -> Possible:
    possible = dict(possible)
    for column, kinds in terms:
        possible[column] &= kinds
    return possible


Path = tuple[tuple[MOfN, bool], ...]
"""Tests, each with whether a row passes it or fails it."""


@dataclass(frozen=True, slots=True)
class RulePart:
    """A part of a rule, which holds where `m` of its clauses do: of several, fewer than all."""

    m: int
    clauses: tuple[Clause, ...]

    @property
    def heading(self) -> str:
        """The words that lead its clauses, such as "any of". A single clause needs none."""
        return m_of_n_heading(self.m, len(self.clauses))

    def texts(self, names: Names) -> list[str]:
        """Return how each clause reads, under the user's names."""
        return [clause.text(names.of_column(clause.column)) for clause in self.clauses]

    def is_plain(self, names: Names) -> bool:
        """Whether "or" can join its clauses: one is enough, and none has a list of its own."""
        texts = self.texts(names)
        has_lists = len(texts) > 1 and any(" or " in text or ", " in text for text in texts)
        return self.m == 1 and not has_lists

    def text(self, names: Names) -> str:
        """Return it as one line, such as "a or b" or "at least 2 of (a; b; c)"."""
        texts = self.texts(names)
        return (
            " or ".join(texts) if self.is_plain(names) else f"{self.heading} ({'; '.join(texts)})"
        )


@dataclass(frozen=True, slots=True)
class Rule:
    """What a row must meet to reach a node."""

    parts: tuple[RulePart, ...]
    """They all hold: first those on a single column, then the choices."""
    can_hold: bool = True


def rule_for(tree: Tree, node_id: int, also: Sequence[Condition] = ()) -> Rule:
    """Return the rule of a node. `also` are conditions that the rows must meet besides."""
    path = path_of(tree, node_id)
    conditions = [condition for test, _ in path for condition in test.conditions]
    tested = {each.column for each in conditions} - {each.column for each in also}
    columns = [column for column in tree.columns if column.name in tested]
    full = frozenset(column.name for column in columns if not column.has_empty)
    only = tuple((column.name, values_to_name(column, conditions)) for column in columns)
    return _rule_along((*path, *all_of(also)), full, only)


def rule_of(conditions: Sequence[Condition]) -> Rule:
    """Return the rule that all these conditions hold."""
    return _rule_along(all_of(conditions), frozenset(), ())


def path_of(tree: Tree, node_id: int) -> Path:
    """Return the tests above a node, each with the turn taken."""
    return tuple((node.split.test, turn) for node, turn in tree.path_to(node_id) if node.split)


def all_of(conditions: Sequence[Condition]) -> Path:
    """Return the path on which each of these conditions holds."""
    return tuple((MOfN(1, (condition,)), True) for condition in conditions)


def rule_lines(rule: Rule, names: Names) -> list[str]:
    """The parts, which all hold. There is always at least one line."""
    if not rule.parts:
        return [EVERY_ROW if rule.can_hold else NO_ROW]
    return [part.text(names) for part in rule.parts]


def rule_text(rule: Rule, names: Names) -> str:
    """Return a rule as one line."""
    lines = rule_lines(rule, names)
    if len(lines) == 1:
        return lines[0]
    # "a or b and c" can be read in two ways, and so can "one of a, b and c".
    return " and ".join(
        f"({line})" if (" or " in line or ", " in line) and part.is_plain(names) else line
        for part, line in zip(rule.parts, lines, strict=True)
    )


_Only = tuple[tuple[str, tuple[Value, ...]], ...]


def _rule_along(path: Path, never_empty: frozenset[str], only: _Only) -> Rule:
    spelt = tuple(repr(condition.value) for test, _ in path for condition in test.conditions)
    return _rule(path, never_empty, only, (*spelt, repr(only)))


@lru_cache(maxsize=2048)
def _rule(path: Path, never_empty: frozenset[str], only: _Only, _spelt: tuple[str, ...]) -> Rule:
    """Most paths outlast a step of growth. `_spelt` keeps "is 1" apart from "is True"."""
    on: defaultdict[str, list[Condition]] = defaultdict(list)
    for test, _ in path:
        for condition in test.conditions:
            on[condition.column].append(condition)
    kinds = {
        name: CellKinds(on[name], has_empty=name not in never_empty, only=dict(only).get(name, ()))
        for name in on
    }
    counts = []
    for test, turn in path:
        terms = tuple((each.column, kinds[each.column].meeting(each)) for each in test.conditions)
        counts.append(Count(test.m, terms) if turn else Count(test.m, terms).negation())
    everything = {name: each.everything for name, each in kinds.items()}
    if not (found := reduced(everything, counts)):
        return Rule((), can_hold=False)
    possible, choices = found
    single = (
        RulePart(1, (kinds[name].clause(possible[name], everything[name]),))
        for name in kinds
        if possible[name] != everything[name]
    )
    several = (
        RulePart(m, tuple(kinds[name].clause(held, possible[name]) for name, held in terms))
        for m, terms in choices
    )
    return Rule((*single, *several))
