"""The user's choices that change no tree: names, the picture, the selection, added results."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from trepan.charts import Chart
from trepan.errors import TrepanError
from trepan.tree.conditions import Value
from trepan.tree.names import Names
from trepan.tree.nodes import Tree, Turns
from trepan.wording import listed

if TYPE_CHECKING:
    import pandas as pd


LONGEST_TITLE = 300


class Part(StrEnum):
    """Which part of the tree a picture shows."""

    WHOLE = "whole"
    FOLDED = "folded"
    SUBTREE = "subtree"


class PageSize(StrEnum):
    """The page that a picture fills."""

    DRAWING = "drawing"
    SLIDE = "slide"
    A4 = "a4"


class Direction(StrEnum):
    """The way in which a pictured tree grows. The best is the one that gives the larger type."""

    BEST = "best"
    DOWN = "down"
    RIGHT = "right"


class Background(StrEnum):
    """What lies behind a pictured tree."""

    LIGHT = "light"
    DARK = "dark"
    TRANSPARENT = "transparent"


@dataclass(frozen=True)
class PictureOptions:
    """How the user wants a picture of the tree."""

    part: Part = Part.WHOLE
    page: PageSize = PageSize.DRAWING
    direction: Direction = Direction.BEST
    background: Background = Background.LIGHT
    title: str = ""
    legend: bool = True
    caption: bool = True


_YES_OR_NO = {"yes": True, "no": False}
_CHOICES: dict[str, Mapping[str, object]] = {
    "part": {each.value: each for each in Part},
    "page": {each.value: each for each in PageSize},
    "direction": {each.value: each for each in Direction},
    "background": {each.value: each for each in Background},
    "legend": _YES_OR_NO,
    "caption": _YES_OR_NO,
}


def parse_picture_options(
    pairs: Iterable[str], base: PictureOptions | None = None
) -> PictureOptions:
    """Return `base`, or else the defaults, with each KEY=VALUE put in."""
    changes: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        key = key.strip().lower()
        if not equals or key not in (*_CHOICES, "title"):
            keys = listed((field.name for field in fields(PictureOptions)), "or")
            raise TrepanError(
                f'"{pair}" is not a choice for a picture. Write KEY=VALUE, where KEY is {keys}.'
            )
        changes[key] = _title(text) if key == "title" else _choice(key, text)
    return replace(base or PictureOptions(), **changes)


def _title(text: str) -> str:
    if len(text) > LONGEST_TITLE:
        raise TrepanError(
            f"The picture's title has {len(text):,} characters. Shorten it to {LONGEST_TITLE}."
        )
    return text


def _choice(key: str, text: str) -> object:
    choices, word = _CHOICES[key], text.strip().lower()
    if word not in choices:
        raise TrepanError(f'A picture\'s {key} cannot be "{text}". Use {listed(choices, "or")}.')
    return choices[word]


@dataclass(frozen=True, eq=False)
class LitRow:
    """A row whose way through the tree is highlighted."""

    title: str
    """Which row it is, and what the model says of it."""
    cells: pd.DataFrame
    """One row, with the table's columns."""


@dataclass(frozen=True)
class ViewState:
    """Where the user is looking. A node goes by its way from the root, which outlasts a step."""

    selected: Turns | None = None
    folded: frozenset[Turns] = frozenset()
    depth: int | None = None
    """Every test at this depth is folded. The root's depth is 0."""
    search: str = ""
    lit_row: LitRow | None = None
    rows_of: Turns | None = None
    """The node to whose rows the Rows page is narrowed."""

    def folded_in(self, tree: Tree) -> frozenset[int]:
        """Return the ids of the tests that are folded in a tree."""
        if not self.folded and self.depth is None:
            return frozenset()
        return frozenset(
            node_id
            for node_id, way in tree.turns.items()
            if tree.nodes[node_id].split and (way in self.folded or len(way) == self.depth)
        )

    def revealing(self, way: Turns) -> ViewState:
        """With nothing folded above a node."""
        above = {way[:length] for length in range(len(way))}
        depth = None if self.depth is None else max(self.depth, len(way))
        return replace(self, folded=self.folded - above, depth=depth)


Arrows = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class GraphChoices:
    """How the user wants the Bayesian network of the table's columns."""

    columns: tuple[str, ...] | None = None
    """With None, the most telling ones."""
    has_answer: bool = True
    """Whether the model's answer is a node."""
    protected: str | None = None
    """The column whose paths to the answer are marked."""
    arrows: Arrows | None = None
    """All of them, as the user has left them. With None, they are learnt."""
    drawn_on: int = 0
    """A checksum of the nodes that `arrows` were left on. On other nodes they are learnt again."""
    added: Arrows = ()
    forbidden: Arrows = ()
    """These two bind the learning too."""


@dataclass(frozen=True)
class Presentation:
    """The user's choices that change no tree."""

    names: Names = field(default_factory=Names)
    viewing: ViewState = field(default_factory=ViewState)
    picture: PictureOptions = field(default_factory=PictureOptions)
    total_column: str | None = None
    """The number column that the rules add up for each leaf, such as an exposure."""
    rated_class: Value | None = None
    """The outcome of interest, whose score and rate the leaves give, unless it is the usual one."""
    declined_label: str | None = None
    """A column that the user has turned down as the label, so that it is not proposed again."""
    charts: tuple[Chart, ...] = ()
    """The results, from any page, that the user has added to the report."""
    graph: GraphChoices = field(default_factory=GraphChoices)
