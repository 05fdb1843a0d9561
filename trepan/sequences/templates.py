"""Rules for pairs of strings: atoms, templates with slots, and the sets that fill the slots."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

SLOT_NAMES = "xy"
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


@dataclass
class ValiditySet:
    """What may fill a slot: atoms, and templates with the sets that they have had in this slot.

    A template does not bring all that it gives elsewhere. If it did, MCI as M and CI would let in
    MI beside CI, and give "one thousand one thousand and one".
    """

    atoms: dict[str, Derivation] = field(default_factory=dict)
    """By what each takes."""
    templates: dict[PairRule, tuple[ValiditySet, ...]] = field(default_factory=dict)

    def widen(self, by: Derivation) -> bool:
        """Let a pair in, and return whether anything was new."""
        if not by.parts:
            is_new = by.left not in self.atoms
            self.atoms[by.left] = by
            return is_new
        if by.rule not in self.templates:
            self.templates[by.rule] = tuple(ValiditySet() for _ in by.parts)
        return sum(map(ValiditySet.widen, self.templates[by.rule], by.parts)) > 0

    def of_rule(self, rule: PairRule) -> ValiditySet:
        """Return the set that has only this one of its rules."""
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

    def readings(self, text: str) -> dict[str, Derivation]:
        """Return each translation that it allows for a text, with one way to it."""
        found = [self.atoms[text]] if text in self.atoms else []
        for rule, sets in self.templates.items():
            head, tail = str(rule.source[0]), str(rule.source[-1])
            if not (text.startswith(head) and text.endswith(tail)):
                continue
            if not (inner := text[len(head) : len(text) - len(tail)]):
                continue
            if len(sets) == 1:
                found += (rule.derive([part]) for part in sets[0].readings(inner).values())
                continue
            between = str(rule.source[2])
            for at in range(1, len(inner) - len(between)):
                if inner.startswith(between, at):
                    for first in sets[0].readings(inner[:at]).values():
                        seconds = sets[1].readings(inner[at + len(between) :]).values()
                        found += (rule.derive((first, second)) for second in seconds)
        return {each.right: each for each in reversed(found)}
