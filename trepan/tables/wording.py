"""The user's own text inside a sentence."""

from collections.abc import Iterable
from difflib import get_close_matches

from trepan.wording import quoted

LONGEST_QUOTE = 60


def excerpt(text: object) -> str:
    """In quotes, and cut short: a cell may hold a whole page."""
    return listed([text])


def listed(texts: Iterable[object], most: int = 4) -> str:
    return quoted(map(_shortened, texts), most)


def closest(name: str, names: Iterable[str]) -> str:
    """A sentence to append, or nothing where no name is near."""
    by_folded = {other.casefold(): other for other in names}
    near = get_close_matches(name.casefold(), by_folded, n=1)
    return f" The closest is {excerpt(by_folded[near[0]])}." if near else ""


def _shortened(text: object) -> str:
    shown = str(text).replace("\n", " ")
    return f"{shown[:LONGEST_QUOTE]}…" if len(shown) > LONGEST_QUOTE else shown
