"""The colours, order and short names of classes, including score bands and numbers.

A colour is drawn from the class's name, so that it is the same from tree to tree.
"""

import colorsys
import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

from trepan.tree.bands import ARROW, SAME, band_named, band_places
from trepan.tree.conditions import value_text
from trepan.tree.nodes import Tree
from trepan_gui.kit.theme import tint

# From Okabe and Ito's set, which people with any common colour blindness can tell apart.
SAFE_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
# The two blues, and the two oranges, are too alike in a thin bar to be used while others are free.
_TWINS = ({"#0072b2", "#56b4e9"}, {"#e69f00", "#d55e00"})
# Common verdicts take blue and orange, since a green "decline" would mislead.
_VERDICTS = (
    re.compile(r"no|false|negative|good|benign|healthy|(accept|approv|pass)(e|ed)?", re.I),
    re.compile(r"yes|true|positive|bad|malignant|fraud|(declin|reject|default|fail)(e|ed)?", re.I),
)
# So do the two sides of a threshold, such as "<=50K" and ">50K".
_SIDES = (re.compile(r"[<≤][^:]*"), re.compile(r"[>≥][^:]*"))
_QUIET = "#9aa0a8"
# Score bands and numbers run from that blue to that orange, and grow lighter on the way.
_LOW, _MIDDLE, _HIGH = "#0072b2", "#cc79a7", "#e69f00"


class ColourScale(NamedTuple):
    """The colours of numbers. Those beyond an end have that end's colour."""

    low: float
    high: float

    def place(self, number: float) -> float:
        """Return where a number lies, from 0 to 1."""
        span = self.high - self.low
        return min(max((number - self.low) / span, 0), 1) if span else 0.5

    def colour(self, number: float) -> str:
        """Return a number's colour."""
        return scale_colour(self.place(number))


def colour_scale(tree: Tree) -> ColourScale | None:
    """Return the scale of a tree of numbers, which all trees of one model and table share."""
    if not tree.root.scatter:
        return None
    if (quantity := tree.names.quantity) and quantity.low < quantity.high:
        return ColourScale(quantity.low, quantity.high)
    means = [*map(float, tree.classes)]
    return ColourScale(min(means), max(means))


def shortened(name: str, metrics: QFontMetrics, room: int) -> str:
    """Return a class's name fitted to `room`. A band keeps its edges, which tell it apart."""
    name = " ".join(name.split())
    if metrics.horizontalAdvance(name) > room and (band := band_named(name.partition(ARROW)[0])):
        after = ARROW in name and band_named(f": {name.partition(ARROW)[2]}")
        name = (
            f"{band.short}{ARROW}{after.short}" if after else name if ARROW in name else band.short
        )
    return metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, room)


def class_colours(tree: Tree) -> tuple[str, ...]:
    """Return a colour for each of `tree.classes`."""
    if scale := colour_scale(tree):
        return tuple(scale.colour(float(mean)) for mean in tree.classes)
    return colours_for([value_text(label) for label in tree.classes], tree.root.real_counts)


def band_order(tree: Tree) -> list[int] | None:
    """Return the positions in `tree.classes` from the lowest band up, if they are score bands."""
    places = band_places([value_text(label) for label in tree.classes])
    return sorted(range(len(places)), key=places.__getitem__) if places else None


def colours_for(names: Sequence[str], real_counts: Sequence[int]) -> tuple[str, ...]:
    """Return a colour for each class. Of two names that draw one colour, the later moves on."""
    if places := band_places(names):
        return tuple(map(scale_colour, places))
    # A class met only in made-up rows comes and goes with the seed, so it must displace none.
    order = sorted(
        range(len(names)), key=lambda i: (not real_counts[i], _side(names[i]) is None, names[i])
    )
    colours: dict[int, str] = {}
    if SAME in names and any(ARROW in name for name in names):
        colours[names.index(SAME)] = _QUIET
    for wishes, shunning_twins in (
        (1, True),
        (len(SAFE_COLOURS), True),
        (len(SAFE_COLOURS), False),
    ):
        for label in order:
            taken = set(colours.values())
            if shunning_twins:
                taken.update(*(twins for twins in _TWINS if twins & taken))
            free = [colour for colour in _wishes(names[label])[:wishes] if colour not in taken]
            if free and label not in colours:
                colours[label] = free[0]
    return tuple(colours.get(label) or _spare_colour(name) for label, name in enumerate(names))


def scale_colour(place: float) -> str:
    """Return the colour at a place from 0 to 1 on the ordered scale."""
    return tint(_MIDDLE, _LOW if place < 0.5 else _HIGH, abs(2 * place - 1))


def _side(name: str) -> int | None:
    # A change between two models has the colour of where it leads.
    name = name.rpartition(ARROW)[2]
    pairs = (*enumerate(_VERDICTS), *enumerate(_SIDES))
    return next((side for side, words in pairs if words.fullmatch(name)), None)


def _wishes(name: str) -> tuple[str, ...]:
    number = _side(name)
    if number is None:
        number = int(name) if len(name) < 4 and name.isdecimal() else _checksum(name)
    first = number % len(SAFE_COLOURS)
    return SAFE_COLOURS[first:] + SAFE_COLOURS[:first]


def _spare_colour(name: str) -> str:
    """No set tells a hundred classes apart, which is why every leaf names its class too."""
    number = _checksum(name)
    channels = colorsys.hls_to_rgb(number % 997 / 997, 0.38 + number % 7 * 0.045, 0.5)
    return "#" + "".join(f"{round(channel * 255):02x}" for channel in channels)


def _checksum(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))
