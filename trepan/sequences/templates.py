"""Rules for pairs of strings: atoms, templates with slots, and the sets that fill the slots."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import NamedTuple

SLOT_NAMES, MOST_LETTERS = "xy", 200
Pattern = tuple[str | int, ...]
"""Texts and slots' numbers by turns, with a text at each end. On the left, slots are in order."""


class PairRule(NamedTuple):
    """An atom, such as 4 → four, or a template, such as 1<x> → <x>teen."""

    source: Pattern
    target: Pattern

    @property
    def slots(self) -> int:
        """How many it has. An atom has none."""
        return len(self.source) // 2

    @property
    def left(self) -> str:
        """What it takes, with <x> and <y> for its slots."""
        return _filled(self.source, [f"<{name}>" for name in SLOT_NAMES])

    @property
    def right(self) -> str:
        """What it gives."""
        return _filled(self.target, [f"<{name}>" for name in SLOT_NAMES])

    def __repr__(self) -> str:
        return f"{self.left} → {self.right}"

    def derive(self, parts: Sequence[Derivation]) -> Derivation:
        """Return the pair that it gives with these in its slots."""
        left = _filled(self.source, [part.left for part in parts])
        right = _filled(self.target, [part.right for part in parts])
        return Derivation(left, right, self, tuple(parts))

    def cuts(self, text: str, sets: Sequence[ValiditySet]) -> list[tuple[str, ...]]:
        """Return each way to cut a text into what would fill its slots."""
        head, between, tail = str(self.source[0]), str(self.source[2]), str(self.source[-1])
        if not (text.startswith(head) and text.endswith(tail)):
            return []
        inner = text[len(head) : len(text) - len(tail)]
        if len(sets) == 1:
            return [(inner,)]
        ends = (at for at in sorted(sets[0].lengths) if inner.startswith(between, at))
        halves = ((inner[:at], inner[at + len(between) :]) for at in ends)
        return [each for each in halves if len(each[1]) in sets[1].lengths]


def _filled(pattern: Pattern, texts: Sequence[str]) -> str:
    return "".join([part if isinstance(part, str) else texts[part] for part in pattern])


class Derivation(NamedTuple):
    """A pair, with the rule that gives it and the pairs in that rule's slots."""

    left: str
    right: str
    rule: PairRule
    parts: tuple[Derivation, ...] = ()

    def lines(self) -> Iterator[str]:
        """Yield it in words, with its parts indented below."""
        yield f"{self.left} → {self.right}" + (f", by {self.rule}" if self.parts else ", an atom")
        for name, part in zip(SLOT_NAMES, self.parts, strict=False):
            first, *rest = part.lines()
            yield from (f"    {line}" for line in (f"{name}: {first}", *rest))


Memo = dict[tuple[int, str], list[Derivation]]
"""What each set has read in each text. Without it, aaaa… takes exponential time."""


@dataclass
class ValiditySet:
    """What may fill a slot: atoms, and templates with the sets that they have had in this slot.

    A template does not bring all that it gives elsewhere. If it did, MCI as M and CI would let in
    MI beside CI, and give "one thousand one thousand and one".
    """

    atoms: dict[str, Derivation] = field(default_factory=dict)
    """By what each takes."""
    templates: dict[PairRule, tuple[ValiditySet, ...]] = field(default_factory=dict)
    lengths: set[int] = field(default_factory=set)
    """Of the strings that it may take, so that no others are searched for."""

    def widen(self, by: Derivation) -> bool:
        """Let a pair in, and return whether anything was new."""
        if not by.parts:
            is_new = by.left not in self.atoms
            self.atoms[by.left] = by
            self.lengths.add(len(by.left))
            return is_new
        sets = self.templates.get(by.rule) or tuple(ValiditySet() for _ in by.parts)
        if is_new := sum(map(ValiditySet.widen, sets, by.parts)) > 0:
            self.allow(by.rule, sets)
        return is_new

    def allow(self, template: PairRule, sets: tuple[ValiditySet, ...]) -> None:
        """Let a template in, with these sets in its slots."""
        self.templates[template] = sets
        own = len(_filled(template.source, ("", "")))
        sums = {*map(sum, product(*(each.lengths for each in sets)))}
        self.lengths |= {own + each for each in sums if own + each <= MOST_LETTERS}

    def of_rule(self, rule: PairRule) -> ValiditySet:
        """Return the set that has only this one of its rules, to count or to list."""
        if rule.slots:
            return ValiditySet(templates={rule: self.templates[rule]})
        return ValiditySet({rule.left: self.atoms[rule.left]})

    def size(self) -> int:
        """Return how many derivations it allows."""
        sizes = (prod(each.size() for each in sets) for sets in self.templates.values())
        return len(self.atoms) + sum(sizes)

    def derivations(self) -> Iterator[Derivation]:
        """Yield all that it allows, one at a time, since they may be very many."""
        yield from self.atoms.values()
        for rule, (first, *second) in self.templates.items():
            for part in first.derivations():
                if second:
                    yield from (rule.derive((part, other)) for other in second[0].derivations())
                else:
                    yield rule.derive((part,))

    def readings(self, text: str, target: str = "", memo: Memo | None = None) -> list[Derivation]:
        """Return up to two different translations of a text, or all that lie in a `target`."""
        if len(text) not in self.lengths:
            return []
        memo = {} if memo is None else memo
        if (key := (id(self), text)) in memo:
            return memo[key]
        found = {self.atoms[text].right: self.atoms[text]} if text in self.atoms else {}
        for rule, sets in self.templates.items():
            for first, *rest in rule.cuts(text, sets):
                firsts = sets[0].readings(first, target, memo)
                others = (sets[1].readings(each, target, memo) for each in rest if firsts)
                for each in map(rule.derive, product(firsts, *others)):
                    found.setdefault(each.right, each)
        wanted = [each for each in found.values() if not target or each.right in target]
        return memo.setdefault(key, wanted if target else wanted[:2])
