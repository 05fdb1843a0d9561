"""Rules for pairs of strings as text and as JSON, and back."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal

import msgspec

from trepan.errors import TrepanError, cannot_open
from trepan.sequences.templates import SLOT_NAMES, PairRule, Pattern, ValiditySet

TEXT_START = "# Trepan's rules for pairs of strings, version 1"

_KEY = "# A template with no sets under it stands for all that it gives as a rule of its own."
_INDENT = "    "
# What would be taken for the file's own marks, or be lost in an editor.
_MARKS = r"[\\→\x00-\x1f\x7f-\x9f\u2028\u2029]|<(?=[xy]>)|^[\s#]|\s$"


class _Member(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A rule in a validity set."""

    left: Pattern
    right: Pattern
    sets: list[list[_Member]] = []


class _RuleFile(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal["trepan-pair-rules"]
    version: Literal[1]
    rules: list[_Member]
    pairs: dict[str, str]


def _members(validity: ValiditySet) -> list[_Member]:
    templates = validity.templates.items()
    return [
        *(_Member(*atom.rule) for atom in validity.atoms.values()),
        *(_Member(*rule, [*map(_members, sets)]) for rule, sets in templates),
    ]


def as_json(validity: ValiditySet, pairs: Mapping[str, str]) -> str:
    """Return the rules and the pairs that were taught."""
    content = _RuleFile("trepan-pair-rules", 1, _members(validity), dict(pairs))
    return msgspec.json.encode(content).decode() + "\n"


def as_text(validity: ValiditySet, exceptions: Iterable[tuple[str, str]]) -> str:
    """Return the rules. `exceptions` join the atoms, which settle what templates leave open."""

    def lines(rule: PairRule, sets: Iterable[ValiditySet]) -> Iterator[str]:
        yield f"{_written(rule.source)} → {_written(rule.target)}"
        for name, own in zip(SLOT_NAMES, sets, strict=False):
            if own.atoms:
                atoms = (_written((left,)).replace(",", r"\u002c") for left in own.atoms)
                yield f"{_INDENT}{name}: {', '.join(atoms)}"
            for inner, inner_sets in own.templates.items():
                first, *rest = lines(
                    inner, () if inner_sets == validity.templates[inner] else inner_sets
                )
                yield from (_INDENT + line for line in (f"{name}: {first}", *rest))

    atoms = {left: atom.right for left, atom in validity.atoms.items()} | dict(exceptions)
    rules = {PairRule((left,), (right,)): () for left, right in atoms.items()} | validity.templates
    body = (line for each in rules.items() for line in lines(*each))
    return "".join(f"{line}\n" for line in (TEXT_START, _KEY, *body))


def _written(pattern: Pattern) -> str:
    def marked(text: str, at: int) -> str:
        # A space is safe inside a line.
        padded = "." * (at > 0) + text + "." * (at < len(pattern) - 1)
        safe = re.sub(_MARKS, lambda found: rf"\u{ord(found[0]):04x}", padded)
        return safe[at > 0 : len(safe) - (at < len(pattern) - 1)]

    parts = enumerate(pattern)
    return "".join(marked(p, at) if isinstance(p, str) else f"<{SLOT_NAMES[p]}>" for at, p in parts)


def _pattern(text: str) -> Pattern:
    return tuple(
        SLOT_NAMES.index(part)
        if at % 2
        else re.sub(r"\\u(\w{4})", lambda m: chr(int(m[1], 16)), part)
        for at, part in enumerate(re.split("<([xy])>", text))
    )


def _from_text(text: str) -> list[_Member]:
    rules: dict[tuple[Pattern, ...], _Member] = {}
    atoms: dict[Pattern, _Member] = {}
    above: list[_Member] = []
    referring = []
    for line in (line.rstrip() for line in text.split("\n") if line.strip() and line[0] != "#"):
        depth, sides = (len(line) - len(line.lstrip(" "))) // len(_INDENT), line.lstrip(" ")
        if depth:
            parent, slot, sides = above[depth - 1], SLOT_NAMES.index(sides[0]), sides[3:]
            parent.sets += ([] for _ in range(len(parent.left) // 2 - len(parent.sets)))
            if " → " not in sides:
                parent.sets[slot] += (atoms[_pattern(each)] for each in sides.split(", "))
                continue
        left, right = map(_pattern, sides.split(" → "))
        above[depth:] = [member := _Member(left, right)]
        if depth:
            parent.sets[slot].append(member)
            referring.append(member)
        else:
            rules[left, right] = atoms[left] = member
    for member in referring:
        member.sets = member.sets or rules[member.left, member.right].sets
    return list(rules.values())


def _validity(members: Iterable[_Member]) -> ValiditySet:
    found = ValiditySet()
    for member in members:
        rule, slots = PairRule(member.left, member.right), tuple(range(len(member.sets)))
        texts = (*member.left[::2], *member.right[::2])
        has_slots = member.left[1::2] == slots == tuple(sorted(member.right[1::2]))
        has_texts = [*map(type, texts)] == [str] * (2 * len(slots) + 2)
        if not (has_slots and has_texts and len(slots) <= len(SLOT_NAMES)):
            raise ValueError("a rule's slots do not match its sets")
        if slots:
            found.allow(rule, tuple(map(_validity, member.sets)))
        else:
            found.widen(rule.derive(()))
    return found


def read(path: Path) -> tuple[ValiditySet, dict[str, str]]:
    """Return the rules in a saved file, and the pairs that count as taught."""
    try:
        text = path.read_text("utf-8-sig")
        if not text.startswith(TEXT_START):
            content = msgspec.json.decode(text, type=_RuleFile)
            return _validity(content.rules), content.pairs
        validity = _validity(_from_text(text))
    except OSError as error:
        raise cannot_open(path, error) from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise TrepanError(
            f"{path.name} does not hold rules as this Trepan saves them ({str(error)[:200]}). Open "
            "an unchanged copy, or learn the pairs again."
        ) from error
    return validity, {left: atom.right for left, atom in validity.atoms.items()}
