"""The names of bands, such as "bad: above 10%" or "Price: 150,000 to 300,000".

A band is an ordinary class, so its name is all that a stored tree knows of its place.
"""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

SAME, ARROW = "same", " → "
"""A tree that compares two models answers `SAME`, or two classes with `ARROW` between them."""

_EDGE = r"(−?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?%?)"
_BAND = re.compile(rf"(.*): (up to {_EDGE}|above {_EDGE}|{_EDGE} to {_EDGE})", re.S)


def edge_text(edge: float, in_percent: bool) -> str:
    """Return a cut-off with all its digits, such as "8%" or "150,000"."""
    if in_percent:
        return f"{edge * 100:.12g}%"
    digits = f"{abs(edge):{',' if abs(edge) >= 10_000 else ''}.15g}"
    return f"−{digits}" if edge < 0 else digits


def band_spans(edges: Sequence[float], in_percent: bool) -> list[str]:
    """Return what each band spans, from "up to 8%" to "above 20%"."""
    texts = [edge_text(edge, in_percent) for edge in edges]
    return [f"up to {texts[0]}", *map(" to ".join, pairwise(texts)), f"above {texts[-1]}"]


class Band(NamedTuple):
    """The parts of a band's name. An open end is ""."""

    subject: str
    span: str
    low: str
    high: str

    @property
    def short(self) -> str:
        """The edges alone, such as "≤ 8%", "8–20%" or "150k–2M"."""
        low, high = (re.sub(",000$", "k", re.sub(",000,000$", "M", edge)) for edge in self[2:])
        if low and high:
            return f"{low} to {high}" if "−" in low else f"{low.removesuffix('%')}–{high}"
        return f"> {low}" if low else f"≤ {high}"


def band_named(name: object) -> Band | None:
    """Return the parts of a class's name if it is a band's, and otherwise None."""
    if ARROW in str(name) or not (found := _BAND.fullmatch(str(name))):
        return None
    subject, span, top, bottom, low, high = found.groups("")
    return Band(subject, span, bottom or low, top or high)


def renamed(name: str, words: Mapping[str, str]) -> str:
    """Return a class, a band of it, or a change between two, with `words` for the classes."""
    if name in words:
        return words[name]
    if ARROW in name:
        old, new = (renamed(part, words) for part in name.split(ARROW, 1))
        before, after = band_named(old), band_named(new)
        is_one_score = before and after and before.subject == after.subject
        return f"{old}{ARROW}{after.span if after and is_one_score else new}"
    band = band_named(name)
    return f"{words.get(band.subject, band.subject)}: {band.span}" if band else name


def band_places(names: Sequence[object]) -> list[float] | None:
    """Return each band's place from 0 to 1, or None unless every name is a band's."""
    lows, edges = [], {-math.inf}
    for name in names:
        if not (band := band_named(name)):
            return None
        lows.append(_number(band.low))
        edges.update(map(_number, (band.low, band.high)))
    # By the edges, so that a band that no row falls in moves none of the others.
    ranks = sorted(edges)
    return [ranks.index(low) / max(len(ranks) - 1, 1) for low in lows]


def _number(edge: str) -> float:
    return float(re.sub("[,%]", "", edge).replace("−", "-") or "-inf")
