"""Pairing the names in a model's file with the table's, which a format may have respelt."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from trepan.models.model import Value
from trepan.models.values import meaning, spelt

Spelling = Callable[[Value], Hashable]


def spellings(respells: str) -> list[Spelling]:
    """From the strictest to the loosest that a format with this `Signature.respells` calls for."""
    return [*_STRICT, *(_LOOSE if respells == "signs" else ())]


def pair_off(
    names: Iterable[str], values: Iterable[Value], ways: Sequence[Spelling]
) -> dict[str, Value]:
    """The value for each name. Of two that are spelt alike, neither is guessed at."""
    pairs: dict[str, Value] = {}
    names, values = list(names), list(values)
    for spell in ways:
        alike: dict[Hashable, tuple[list[str], list[Value]]] = defaultdict(lambda: ([], []))
        taken = set(pairs.values())
        for name in names:
            if name not in pairs:
                alike[spell(name)][0].append(name)
        for value in values:
            if value not in taken:
                alike[spell(value)][1].append(value)
        pairs |= {
            ours[0]: theirs[0]
            for ours, theirs in alike.values()
            if len(ours) == len(theirs) == 1
            and (spell in (*_STRICT, folded) or _is_cleaned(ours[0], theirs[0]))
        }
    return pairs


def folded(name: object) -> str:
    """A column's name without its case, spaces and underscores."""
    return re.sub(r"[\s_.-]", "", str(name)).casefold()


def _is_cleaned(name: str, value: Value) -> bool:
    """Whether `name` is `value` with signs dropped or turned into `_`. So "<30" is not ">30"."""
    if not isinstance(meaning(value), str):
        return False
    parts = re.split(r"([\W_]+)", spelt(value))
    pattern = "".join(f"[{re.escape(part)}_]*" if at % 2 else part for at, part in enumerate(parts))
    return bool(re.fullmatch(f"[ _]*{pattern}[ _]*", name))


def _without_spaces(value: Value) -> str:
    return spelt(value).replace(" ", "_").strip("_")


def _without_signs(value: Value) -> str:
    return re.sub(r"[\W_]+", "_", spelt(value)).lstrip("_")


def _without_brackets(value: Value) -> str:
    """XGBoost refuses just these in a name, so ">" may be what is left to tell two apart."""
    return re.sub(r"[\[\]<_]", "", spelt(value))


def _letters_and_digits(value: Value) -> str:
    return re.sub(r"[\W_]+", "", spelt(value))


_STRICT = (spelt, meaning)
_LOOSE = (_without_spaces, _without_brackets, _without_signs, _letters_and_digits)
