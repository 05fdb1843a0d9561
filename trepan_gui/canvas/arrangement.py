"""Arranges a tree's cards and edges, in the shape that suits the room."""

import math
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from trepan.evaluation.rule_table import RuleTable, rule_table
from trepan.study.presentation import Direction
from trepan.tree.nodes import Node, Split, Tree, Turns
from trepan_gui.canvas.cards import (
    CONDITION,
    LINE,
    WRAP,
    LeafColumns,
    LeafText,
    NodeCard,
    card_for,
    node_text,
    outcome_text,
    palette_of,
)
from trepan_gui.canvas.layout import INDENT, LEAF_GAP, Box, around, sideways_layout, tidy_layout
from trepan_gui.kit.figures import Figure, Text, text_width
from trepan_gui.kit.theme import Theme

THINNEST_EDGE, THICKEST_EDGE = 1.3, 9.0
_BEND = 12

Point = tuple[float, float]

# A shape gives way to a less familiar one only if that makes the letters clearly larger.
WORTHWHILE, _HARDLY_MORE = 1.08, 1.03
_LEAST_GAP, _MOST_GAP = 2, 20
# No shape makes a larger tree readable as a whole, and trying would hold the window up.
_MOST_NODES_SHAPED = 200


class Edge(NamedTuple):
    """The line from a test to one of its children, as wide as the child's share of the rows."""

    points: tuple[Point, ...]
    """Always four, so that any edge can glide into any other. The middle two are corners."""
    width: float
    word: str
    word_at: Point

    def paint(
        self, painter: QPainter, colour: str, least_width: float, *, rounded: bool = True
    ) -> None:
        """Draw the line, at least `least_width` thick."""
        start, first, second, end = self.points
        bend = min(_BEND, math.dist(first, second) / 2) if rounded else 0
        path = QPainterPath()
        path.moveTo(*start)
        for before, corner, after in ((start, first, second), (first, second, end)) if bend else ():
            path.lineTo(*_towards(corner, before, bend))
            path.quadTo(*corner, *_towards(corner, after, bend))
        for point in (end,) if bend else (first, second, end):
            path.lineTo(*point)
        pen = QPen(QColor(colour), max(self.width, least_width), c=Qt.PenCapStyle.FlatCap)
        painter.strokePath(path, pen)

    def label(self, colour: str) -> Text:
        """Return the "yes" or "no" at its place."""
        return Text(*self.word_at, self.word, CONDITION, colour)


def downward_edge(parent: Box, child: Box, share: float, *, yes: bool) -> Edge:
    """Return the edge to a child that stands below its parent."""
    side, word, width = _kind(share, yes)
    left = child.centre + side * (width / 2 + 5) - (text_width(word, CONDITION) if yes else 0)
    return Edge(_elbow(parent, child, side), width, word, (left, child.top - LINE - 1))


def sideways_edge(parent: Box, child: Box, share: float, *, yes: bool, to_leaf: bool) -> Edge:
    """Return the edge to a child in a tree that runs from left to right."""
    # The lines lie close together, so they are thinner, and each ends in its word.
    _, word, width = _kind(share / 2, yes)
    if to_leaf:
        x, y = child.left - LEAF_GAP + 10, parent.middle
        start = parent.right, y
    else:
        start = x, y = parent.left + 8, parent.bottom
    left = child.left - text_width(word, CONDITION) - 3
    points = start, (x, y), (x, child.middle), (left - 2, child.middle)
    return Edge(points, width, word, (left, child.middle - LINE / 2 - 1))


def _kind(share: float, yes: bool) -> tuple[int, str, float]:
    width = THINNEST_EDGE + (THICKEST_EDGE - THINNEST_EDGE) * share
    return (-1, "yes", width) if yes else (1, "no", width)


def _elbow(parent: Box, child: Box, side: int) -> tuple[Point, Point, Point, Point]:
    """Down, across and down again, or straight down where the parent is wide."""
    start = parent.centre + side * min(parent.width / 4, abs(child.centre - parent.centre) / 3)
    if parent.left + 14 <= child.centre <= parent.right - 14:
        start = child.centre
    level = parent.bottom + (child.top - parent.bottom) * 0.4
    return (start, parent.bottom), (start, level), (child.centre, level), (child.centre, child.top)


def _towards(start: Point, goal: Point, distance: float) -> Point:
    part = distance / max(math.dist(start, goal), distance)
    return start[0] + (goal[0] - start[0]) * part, start[1] + (goal[1] - start[1]) * part


Room = tuple[float, float]
"""The width and the height to fit into."""

# What a caption leaves of a 16:9 slide, at a scale at which the type is 14 points high.
SLIDE: Room = (920, 420)


class PlacedNode(NamedTuple):
    """A node's card, its place and the edge that leads to it."""

    id: int
    card: NodeCard
    box: Box
    edge: Edge | None
    """The one that leads here."""
    opacity: float = 1


class LayoutStyle(NamedTuple):
    """The way in which a tree runs, and the width at which its words take another line."""

    sideways: bool = False
    wrap: float = WRAP
    """Sideways, this is for the root, and the tests that are indented from it get less."""
    gap: int = _LEAST_GAP
    """Sideways, the room between one line and the next."""


# In the order in which they are liked.
_STYLES = (
    *(LayoutStyle(False, wrap) for wrap in (WRAP, 180)),
    *(LayoutStyle(True, wrap) for wrap in range(720, 150, -40)),
)


class Arrangement(NamedTuple):
    """A tree's placed nodes, and the area that they cover."""

    nodes: Mapping[Turns, PlacedNode]
    """By their ways, which outlast a step and Refine. Parents come first."""
    area: Box
    style: LayoutStyle
    headings: Figure
    """What stands over the leaves' figures, where they make a table. Its marks are in place."""

    def zoom_to_fit(self, room: Room) -> float:
        """Return the scale at which the whole area fits."""
        return _zoom(self.area, room)


def _zoom(area: Box, room: Room) -> float:
    return min(room[0] / area.width, room[1] / area.height)


class _Candidate(NamedTuple):
    style: LayoutStyle
    cards: dict[int, NodeCard]
    boxes: dict[int, Box]
    area: Box
    headings: Figure


class Arranger:
    """Makes arrangements of the nodes from `top` down, without those that a fold hides.

    Without `rules`, the leaves give only their rows.
    """

    def __init__(
        self,
        tree: Tree,
        theme: Theme,
        folded: Container[int] = (),
        top: Node | None = None,
        *,
        rules: RuleTable | None = None,
        direction: Direction = Direction.BEST,
    ) -> None:
        self._tree, self._theme = tree, theme
        self._root = _pruned(top or tree.root, folded)
        self._nodes = list(self._root.walk())
        barred = {Direction.DOWN: True, Direction.RIGHT: False}.get(direction)
        self._styles = [style for style in _STYLES if style.sideways is not barred]
        self._tried: dict[LayoutStyle, _Candidate] = {}
        self._tables: dict[float, LeafColumns] = {}
        palette, rules = palette_of(tree), rules or rule_table(tree, None)
        self._outcome = outcome_text(rules)
        self._faces = {
            node.id: node_text(tree, tree.nodes[node.id], palette, rules, folded=node.id in folded)
            for node in self._nodes
        }

    def to_fit(
        self,
        room: Room,
        liked: LayoutStyle | None = None,
        gain: float = WORTHWHILE,
        *,
        sideways: bool | None = None,
    ) -> Arrangement:
        """Return the first shape that fits `room` at full size, or else the one nearest to that.

        A style that is `liked` stays while it is about as good as any, and its direction stays
        unless the other makes the type `gain` times as large.
        `sideways` narrows the choice to one direction.
        """

        def zoom(style: LayoutStyle) -> float:
            return min(1, _zoom(self._try(style).area, room))

        styles = [style for style in self._styles if sideways in (None, style.sideways)]
        chosen = liked._replace(gap=_LEAST_GAP) if liked else styles[0]

        def merit(style: LayoutStyle) -> float:
            turned = gain if style.sideways != chosen.sideways else 1
            return zoom(style) / (turned * _HARDLY_MORE if liked and style != chosen else 1)

        if len(self._nodes) <= _MOST_NODES_SHAPED and zoom(chosen) < 1:
            chosen = max(styles, key=merit)
        elif chosen.sideways and zoom(chosen) == 1:
            # Words that were wrapped for a narrow room spread out again in a wider one.
            chosen = next((s for s in styles if s.sideways and zoom(s) == 1), chosen)
        if chosen.sideways:
            # The lines move apart into the height that is left over.
            area = self._try(chosen).area
            spare = room[1] / _zoom(area, room) - area.height
            gap = _LEAST_GAP + int(spare / max(len(self._nodes) // 2, 1))
            chosen = chosen._replace(gap=min(gap, _MOST_GAP))
        return self.in_style(chosen)

    def in_style(self, style: LayoutStyle) -> Arrangement:
        """Return the arrangement in one style, whatever room it takes."""
        (_, cards, boxes, area, headings), tree = self._try(style), self._tree
        edges, placed = {}, {}
        for node in self._nodes:
            box = boxes[node.id]
            for child, yes in zip(node.children, (True, False), strict=False):
                ends = box, boxes[child.id], tree.share_of_rows(child)
                edges[child.id] = (
                    sideways_edge(*ends, yes=yes, to_leaf=not child.split)
                    if style.sideways
                    else downward_edge(*ends, yes=yes)
                )
            placed[tree.turns[node.id]] = PlacedNode(
                node.id, cards[node.id], box, edges.get(node.id)
            )
        return Arrangement(placed, area, style, headings)

    def _try(self, style: LayoutStyle) -> _Candidate:
        if style not in self._tried:
            self._tried[style] = self._sideways(style) if style.sideways else self._down(style)
        return self._tried[style]

    def _down(self, style: LayoutStyle) -> _Candidate:
        cards = {id_: card_for(face, self._theme, style.wrap) for id_, face in self._faces.items()}
        boxes = tidy_layout(self._root, _sizes(cards))
        return _Candidate(style, cards, boxes, around(boxes.values()), Figure(0, 0, ()))

    def _sideways(self, style: LayoutStyle) -> _Candidate:
        theme, ways = self._theme, self._tree.turns
        leaves = {id_: face for id_, face in self._faces.items() if isinstance(face, LeafText)}
        titles = WRAP if style.wrap > WRAP else 180
        if titles not in self._tables:
            self._tables[titles] = LeafColumns.of(leaves.values(), titles)
        table = self._tables[titles]
        cards = {id_: card_for(face, theme, titles, table) for id_, face in leaves.items()}
        for id_ in self._faces.keys() - leaves.keys():
            indent = INDENT * (len(ways[id_]) - len(ways[self._root.id]))
            cards[id_] = card_for(self._faces[id_], theme, style.wrap - indent, True)
        boxes = sideways_layout(self._root, _sizes(cards), style.gap)
        words = table.headings(theme, self._outcome)
        # Headings that are wider than the table must also clear the tests.
        below = around([boxes[id_] for id_ in (boxes if words.width > table.width else leaves)])
        over = Box(
            below.right - words.width, below.top - words.height - 3, words.width, words.height
        )
        headings = Figure(0, 0, tuple(words.moved(over.left, over.top)))
        return _Candidate(style, cards, boxes, around([over, *boxes.values()]), headings)


def _sizes(cards: Mapping[int, NodeCard]) -> dict[int, tuple[float, float]]:
    return {id_: (card.width, card.height) for id_, card in cards.items()}


def _pruned(top: Node, folded: Container[int]) -> Node:
    if not folded:
        return top
    kept: dict[int, Node] = {}
    for node in reversed(list(top.walk())):
        split = None
        if node.split and node.id not in folded:
            split = Split(node.split.test, kept[node.split.yes.id], kept[node.split.no.id])
        kept[node.id] = replace(node, split=split)
    return kept[top.id]
