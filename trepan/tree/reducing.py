"""Says with fewer conditions what several m-of-n tests say together."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

# The search for a row can take exponential time. Giving up only leaves a rule longer.
_MOST_GUESSES = 200

Term = tuple[str, int]
"""A column, and the kinds of cell in it on which the term holds (cell_kinds.py)."""
Possible = dict[str, int]
"""The kinds of cell that each column may still hold."""


class Count(NamedTuple):
    """At least `m` of the terms hold."""

    m: int
    terms: tuple[Term, ...]

    @property
    def columns(self) -> set[str]:
        return {column for column, _ in self.terms}

    def negation(self) -> "Count":
        opposites = tuple((column, ~kinds) for column, kinds in self.terms)
        return Count(len(self.terms) - self.m + 1, opposites)


Reduced = tuple[Possible, list[Count]]


def reduced(everything: Possible, counts: Sequence[Count]) -> Reduced | None:
    """What must hold of each column, and the choices that remain. None if no row can pass."""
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
