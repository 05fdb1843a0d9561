"""The user's own text inside a sentence."""

from collections.abc import Iterable
from difflib import get_close_matches

LONGEST_QUOTE = 60


def quoted(text: object) -> str:
    shown = str(text).replace("\n", " ")
    return f'"{shown[:LONGEST_QUOTE]}…"' if len(shown) > LONGEST_QUOTE else f'"{shown}"'


def listed(texts: Iterable[object], most: int = 4) -> str:
    every = list(texts)
    shown = [quoted(text) for text in every[:most]]
    if len(every) > most:
        shown.append(f"{len(every) - most:,} more")
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def closest(name: str, names: Iterable[str]) -> str:
    """A sentence to append, or nothing where no name is near."""
    by_folded = {other.casefold(): other for other in names}
    near = get_close_matches(name.casefold(), by_folded, n=1)
    return f" The closest is {quoted(by_folded[near[0]])}." if near else ""
