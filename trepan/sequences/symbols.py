"""Sequences as the user gives them, and as the positions of their symbols."""

import re
from collections.abc import Iterable, Sequence, Set
from typing import Any

import numpy as np

from trepan.errors import TrepanError
from trepan.wording import excerpt, excerpts

MOST_SEQUENCES, MOST_LENGTH, MOST_SYMBOLS, MOST_ANSWERS = 100_000, 200, 100, 20
SEPARATORS = ("→", "->", ">", ";", "|", ",")

Events = tuple[str, ...]
Codes = tuple[int, ...]


def sequences_in(given: Any, *, limited: bool = True) -> list[Events]:
    """Return each string as its characters, and each list as its events, which become text."""
    if isinstance(given, str) or not isinstance(given, Iterable) or hasattr(given, "columns"):
        raise TrepanError('Give a list of sequences, such as ["01", "110"], or one column of them.')
    found = []
    for number, each in enumerate(given, 1):
        if not isinstance(each, Iterable):
            raise TrepanError(
                f"Sequence {number:,} is {each!r}, and neither text nor a list of events. Read the "
                "column as text, so that leading zeros and empty sequences are kept."
            )
        found.append(_events(each, number))
        if limited and len(found[-1]) > MOST_LENGTH:
            raise TrepanError(
                f"Sequence {number:,} has {len(found[-1]):,} symbols, and the limit is "
                f"{MOST_LENGTH}. Keep only the last ones of each."
            )
        if limited and number > MOST_SEQUENCES:
            raise TrepanError(
                f"There are over {MOST_SEQUENCES:,} sequences, the limit. Give fewer."
            )
    return found


def _events(given: Iterable[Any], number: int) -> Events:
    events = tuple(given)
    if not isinstance(given, Set):
        if {*map(type, events)} <= {str}:
            return events
        if all(np.isscalar(each) and each == each for each in events):
            # A column of whole numbers is easily a column of floats.
            return tuple(e if isinstance(e, str) else str(e).removesuffix(".0") for e in events)
    raise TrepanError(
        f"Sequence {number:,} has no order, or an event that is missing or is itself a list. Give "
        "each sequence as a list of names or numbers, without padding."
    )


def symbols_of(sequences: Iterable[Events]) -> tuple[str, ...]:
    """Return the symbols that occur, sorted, with whole numbers by their size."""
    found = {symbol for sequence in sequences for symbol in sequence}
    if not found:
        raise TrepanError("Every sequence is empty. Give some symbols.")
    if len(found) > MOST_SYMBOLS:
        raise TrepanError(
            f"There are {len(found):,} different symbols, and the limit is {MOST_SYMBOLS}. Merge "
            "the rare ones, or choose another column."
        )
    return tuple(sorted(found, key=lambda s: (len(s) * all(map(str.isdecimal, found)), s)))


def coded(sequences: Iterable[Events], symbols: Sequence[str]) -> list[Codes]:
    """Return each symbol's position among `symbols`, or refuse one that is not there."""
    places = {symbol: at for at, symbol in enumerate(symbols)}
    try:
        return [tuple(map(places.__getitem__, sequence)) for sequence in sequences]
    except KeyError as error:
        raise TrepanError(
            f"The symbol {excerpt(error.args[0])} was never seen. Use only {excerpts(symbols, 12)}."
        ) from None


def sequence_text(sequence: Iterable[str], symbols: Sequence[str]) -> str:
    """Return a sequence as `typed_sequence` reads it."""
    return ("" if max(map(len, symbols)) == 1 else " → ").join(sequence)


def typed_symbols(text: str) -> list[str] | None:
    """Read symbols with commas between them, or return None for a blank text."""
    return [each.strip() for each in text.split(",")] if text.strip() else None


def typed_sequence(text: str, symbols: Sequence[str]) -> Events:
    """Read typed symbols, with any usual separator between them or none, and the longest first."""
    known = "|".join(map(re.escape, sorted(symbols, key=len, reverse=True)))
    between = "|".join([*map(re.escape, SEPARATORS), r"\s"])
    whole = rf"(?:{known})(?!\w)" if max(map(len, symbols)) > 1 else known
    found = re.findall(rf"({whole})|{between}|(\w+|.)", text)
    return tuple(symbol or unknown for symbol, unknown in found if symbol or unknown)
