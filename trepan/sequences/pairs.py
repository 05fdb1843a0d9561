"""An incremental learner of rules that turn one string into another."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import StrEnum
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd

from trepan.errors import TrepanError
from trepan.frames import as_pandas
from trepan.progress import Progress, unwatched
from trepan.sequences import rule_files
from trepan.sequences.templates import MOST_LETTERS, Derivation, PairRule, Pattern, ValiditySet
from trepan.wording import counted, excerpt, excerpts

MOST_PAIRS, MOST_GENERATED = 500_000, 2_000_000
MOST_TEMPLATES, MOST_NESTING = 2_000, 12
"""Past these, a pair that would need more is kept as an atom."""
_MOST_PARTS, _FEW_TEMPLATES, _FEW_LETTERS = 40, 100, 20

Pair = tuple[str, str]
_Lookup = Callable[[str], Derivation | None]


class PairOutcome(StrEnum):
    """What learning one pair did."""

    ATOM = "Became an atom"
    TEMPLATE = "Made a template"
    WIDENED = "Widened a set"
    KNOWN = "Known already"


class _Part(NamedTuple):
    """A known pair that lies inside a new one, with where it starts and ends on each side."""

    size: int
    left: tuple[int, int]
    right: tuple[int, int]
    pair: Derivation

    def is_apart_from(self, other: _Part) -> bool:
        (a, b), (c, d), (e, f), (g, h) = self.left, other.left, self.right, other.right
        return (b <= c or d <= a) and (f <= g or h <= e)


class PairRules:
    """Learns pairs of strings in order, each as its difference from those that it knows.

    A pair in which no known one lies becomes an atom. Any other makes a template, with a slot for
    each of up to two known pairs, or else widens the sets of a template that it fits. So it
    recombines parts that it has met as pairs of their own, and knows no language.
    """

    def __init__(self) -> None:
        self.validity = ValiditySet()
        """All the rules, each template with the sets of its slots."""
        self.pairs: dict[str, str] = {}
        """Those that it was taught. They settle it where rules give two translations."""
        self._derived: dict[str, Derivation] = {}

    def __repr__(self) -> str:
        atoms, templates = len(self.validity.atoms), len(self.validity.templates)
        kinds = f"{counted(atoms, 'atom')} and {counted(templates, 'template')}"
        return f"{counted(atoms + templates, 'rule')}: {kinds}"

    def fit(self, pairs: Any, progress: Progress = unwatched) -> Self:
        """Forget all, and learn pairs: tuples, a dict, or a table of two columns."""
        vars(self).update(vars(PairRules().partial_fit(pairs, progress)))
        return self

    def partial_fit(self, pairs: Any, progress: Progress = unwatched) -> Self:
        """Go on from what is known. If a pair is refused, none is learnt."""
        checked = self.checked(pairs)
        for done, pair in enumerate(checked):
            progress("Learning the pairs", done / len(checked))
            self.learn(*pair)
        return self

    def checked(self, pairs: Any) -> list[Pair]:
        """Return the pairs as texts, or refuse them if they cannot follow those that are known."""
        if isinstance(pairs := as_pandas(pairs), pd.DataFrame):
            pairs = pairs.itertuples(index=False)
        given = pairs.items() if isinstance(pairs, Mapping | pd.Series) else pairs
        found, new = [], dict[str, str]()
        for number, pair in enumerate(given, 1):
            left, right = _as_texts(pair, number)
            if (earlier := self.pairs.get(left) or new.setdefault(left, right)) != right:
                raise TrepanError(
                    f"{excerpt(left)} gives {excerpt(earlier)}, and in pair {number:,} it gives "
                    f"{excerpt(right)}. One input can have only one output, so remove one of them."
                )
            if max(number, len(self.pairs) + len(new)) > MOST_PAIRS:
                raise TrepanError(f"There are over {MOST_PAIRS:,} pairs, the limit. Give fewer.")
            found.append((left, right))
        return found

    def learn(self, left: str, right: str) -> tuple[PairOutcome, PairRule]:
        """Learn one pair that `checked` has passed. Return what that did, and to which rule."""
        if left in self.pairs and (known := self._taught(left)):
            return PairOutcome.KNOWN, known.rule
        templates = self.validity.templates
        found = self._explained(left, right, self._taught)
        is_small = 0 < len(templates) <= _FEW_TEMPLATES and len(left) <= _FEW_LETTERS
        if found.rule not in templates and is_small:
            # Slower, but a part that was never taught then needs no template of its own.
            found = self._explained(left, right, partial(self.derivation, memo={}))
        is_new = found.rule not in templates
        if (is_new and len(templates) >= MOST_TEMPLATES) or _nesting(found) > MOST_NESTING:
            found = PairRule((left,), (right,)).derive(())
        has_widened = self.validity.widen(found)
        self.pairs[left], self._derived[left] = right, found
        if not found.parts or is_new:
            return PairOutcome.TEMPLATE if found.parts else PairOutcome.ATOM, found.rule
        return PairOutcome.WIDENED if has_widened else PairOutcome.KNOWN, found.rule

    def _explained(self, left: str, right: str, known: _Lookup) -> Derivation:
        """By the one or two known pairs that leave least over. Of equals, by a known template."""
        best, parts = [], _parts(left, right, known, self.validity.lengths)
        for way in _widest(islice(parts, _MOST_PARTS)):
            source, target = [p.left for p in way], [p.right for p in way]
            rule = PairRule(_pattern(left, source), _pattern(right, target))
            # In 44, either 4 could be the "four". The likelier lies at the same end.
            shift = sum(abs(sum(p.left) / len(left) - sum(p.right) / len(right)) for p in way)
            best.append((rule not in self.validity.templates, shift, rule, way))
        *_, rule, way = min(best, key=lambda each: each[:2])
        return Derivation(left, right, rule, tuple(part.pair for part in way))

    def _taught(self, text: str) -> Derivation | None:
        if text not in self._derived and text in self.pairs:
            # A file keeps no derivations.
            found = self.validity.readings(text, self.pairs[text])
            self._derived.update((text, each) for each in found if each.right == self.pairs[text])
        return self._derived.get(text)

    def derivation(self, text: str, memo: dict[Any, Any] | None = None) -> Derivation | None:
        """Return how the rules translate a string, or None if they give no answer, or several."""
        if text in self.pairs:
            return self._taught(text)
        return found[0] if len(found := self.validity.readings(text, "", memo)) == 1 else None

    def why_unknown(self, text: str) -> str:
        """Return a sentence on why a string has no translation."""
        if not (text := str(text)):
            return "An empty string has no translation."
        fixed = (str(part) for rule in self.validity.templates for part in rule.source[::2])
        letters = "".join([*self.validity.atoms, *fixed])
        if unseen := [letter for letter in dict.fromkeys(text) if letter not in letters]:
            return f"No pair had {excerpts(unseen)} on its left side."
        several = [each.right for each in self.validity.readings(text)]
        return f"The rules allow {excerpts(several)}." if several else "No rule gives it."

    def translate(self, text: str) -> str | None:
        """Return a string's translation, or None where it is not known."""
        found = self.derivation(str(text))
        return found.right if found else None

    @property
    def rules_(self) -> list[PairRule]:
        """The atoms, and then the templates, each in the order in which it was made."""
        return [*(atom.rule for atom in self.validity.atoms.values()), *self.validity.templates]

    def generate(self, rule: PairRule | None = None, most: int | None = None) -> list[Pair]:
        """Return every pair that the rules give, or that one of them does, or the first `most`."""
        allowed = self.validity if rule is None else self.validity.of_rule(rule)
        if most is None and (size := allowed.size()) > MOST_GENERATED:
            raise TrepanError(f"The rules give {size:,} pairs. Ask for some, as with most=1000.")
        return self.upheld(islice(allowed.derivations(), most))

    def upheld(self, derivations: Iterable[Derivation]) -> list[Pair]:
        """Return their pairs, but for those that a taught pair or another rule contradicts."""
        pairs = dict.fromkeys(each[:2] for each in derivations)
        return [(left, right) for left, right in pairs if self.translate(left) == right]

    def export_text(self, progress: Progress = unwatched) -> str:
        """Return the rules as lines, each template with its validity sets below it."""
        unsettled = []
        for done, (left, right) in enumerate(self.pairs.items()):
            progress("Writing the rules", done / len(self.pairs))
            if left not in self.validity.atoms and len(self.validity.readings(left)) > 1:
                unsettled.append((left, right))
        return rule_files.as_text(self.validity, unsettled)

    def export_json(self) -> str:
        """Return the rules, and the pairs that were taught, as JSON."""
        return rule_files.as_json(self.validity, self.pairs)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> PairRules:
        """Open rules that were saved as text or as JSON, ready to go on learning."""
        rules = PairRules()
        rules.validity, rules.pairs = rule_files.read(Path(path))
        return rules


def _as_texts(pair: Any, number: int) -> Pair:
    cells = () if isinstance(pair, str) or not isinstance(pair, Iterable) else tuple(pair)
    if len(cells) != 2 or any(map(pd.api.types.is_list_like, cells)):
        raise TrepanError(f'Pair {number:,} is not two strings, such as ("4", "four"). Correct it.')
    left, right = ("" if pd.isna(cell) else str(cell) for cell in cells)
    if not (left and right):
        raise TrepanError(f"Pair {number:,} has an empty side. Fill it in, or remove the pair.")
    if (length := max(len(left), len(right))) > MOST_LETTERS:
        raise TrepanError(
            f"Pair {number:,} has a side of {length:,} characters, and the limit is "
            f"{MOST_LETTERS}. Shorten it, or remove the pair."
        )
    return left, right


def _parts(left: str, right: str, known: _Lookup, lengths: set[int]) -> Iterator[_Part]:
    """The longest first."""
    for length in sorted(lengths.intersection(range(1, len(left))), reverse=True):
        for start in range(len(left) - length + 1):
            if pair := known(left[start : start + length]):
                at = -1
                while (at := right.find(pair.right, at + 1)) >= 0:
                    spans = (start, start + length), (at, at + len(pair.right))
                    yield _Part(length + len(pair.right), *spans, pair)


def _widest(parts: Iterable[_Part]) -> list[tuple[_Part, ...]]:
    """The choices of up to two parts that do not overlap, and that cover most."""
    falling = sorted(parts, reverse=True)
    most, ways = 0, [tuple[_Part, ...]()]
    for at, first in enumerate(falling):
        if 2 * first.size < most:
            break
        apart = (each for each in falling[at + 1 :] if each.is_apart_from(first))
        for way in chain(((first, second) for second in apart), [(first,)]):
            if (size := sum(part.size for part in way)) < most:
                break
            ways = [*ways * (size == most), tuple(sorted(way, key=lambda part: part.left))]
            most = size
    return ways


def _pattern(text: str, spans: list[tuple[int, int]]) -> Pattern:
    found: list[str | int] = []
    done = 0
    for slot in sorted(range(len(spans)), key=spans.__getitem__):
        found += text[done : spans[slot][0]], slot
        done = spans[slot][1]
    return (*found, text[done:])


def _nesting(derivation: Derivation) -> int:
    return 1 + max(map(_nesting, derivation.parts), default=0)
