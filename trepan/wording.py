"""Pieces of sentences that every part of the product needs."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

_LONGEST_EXCERPT = 60


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(values: Iterable[object], most: int = 5) -> str:
    """Return the values in quotes, as `"a", "b" and "c"`, or as `"a", "b" and 7 more`."""
    return listed((f'"{value}"' for value in values), most=most)


def listed(phrases: Iterable[str], conjunction: str = "and", most: int | None = None) -> str:
    """Return the phrases as `a, b and c`, or beyond the first `most`, as `a, b and 7 more`."""
    words = list(phrases)
    if most is not None and len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def capitalised(text: str) -> str:
    """Return the text with a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def rounded_cell(cell: Any) -> Any:
    """Return a fraction to the digits that a reader can use, and any other cell as it is.

    Seven digits drop what arithmetic or a 32-bit float has added, as in 0.054000000000000006.
    """
    if not isinstance(cell, float):
        return cell
    return float(f"{cell:.7g}") if abs(cell) < 100_000 else round(cell, 2)


def excerpt(text: object) -> str:
    """Return the user's text in quotes and cut short, since a cell may hold a whole page."""
    return excerpts([text])


def excerpts(texts: Iterable[object], most: int = 4) -> str:
    """Return a few of the user's texts as a list of excerpts."""
    return quoted(map(_shortened, texts), most)


def closest(name: object, names: Iterable[object]) -> str:
    """Return a sentence to append that gives the nearest of `names`, or "" if none is near."""
    by_folded = {str(other).casefold(): other for other in names}
    near = get_close_matches(str(name).casefold(), by_folded, n=1)
    return f" The closest is {excerpt(by_folded[near[0]])}." if near else ""


def _shortened(text: object) -> str:
    shown = str(text).replace("\n", " ")
    return f"{shown[:_LONGEST_EXCERPT]}…" if len(shown) > _LONGEST_EXCERPT else shown


def one_line(text: str) -> str:
    """Spells out line breaks and control characters in a name, which would break a layout."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda found: repr(found[0])[1:-1], text)


def dot_text(text: str) -> str:
    """Return text to stand between the quotes of a Graphviz label."""
    # Graphviz reads entities such as &lt; even in a plain label.
    return one_line(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
