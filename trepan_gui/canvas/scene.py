"""A tree with all that is marked on it on the screen, and the painter of that."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPixmap, QPixmapCache

from trepan.evaluation.rule_table import RuleTable
from trepan.study.presentation import LitRow
from trepan.study.result import Result
from trepan.tree.nodes import Tree, Turns
from trepan_gui.canvas.arrangement import Arranger, PlacedNode
from trepan_gui.canvas.cards import (
    FOUND,
    RADIUS,
    NodeCard,
    fold_badge,
    found_badge,
    node_tooltip,
    tick_badge,
    turn_badge,
)
from trepan_gui.canvas.motion import Nodes
from trepan_gui.kit.figures import Figure, Shape
from trepan_gui.kit.theme import Theme, tint

# Room for the border and a pin.
_BLEED = 8

# Below this zoom a letter is under three pixels high.
_ROUGH = 0.2
_LEAST_WORD_ZOOM = 0.35
# Below this a bend is a few pixels wide, and goes unseen in motion.
_SMALL = 0.6
_DIMMED = 0.42
# How far badges, rings and the words of edges reach beyond a box.
_REACH = 40


@dataclass(frozen=True, eq=False)
class TreeScene:
    """What the view shows: a tree, its folds, the selection, a search and a row's path."""

    tree: Tree
    theme: Theme
    folded: frozenset[int] = frozenset()
    selected: Turns | None = None
    newest: int | None = None
    waiting: tuple[int, ...] = ()
    search: str = ""
    lit_row: LitRow | None = None
    lit_path: Mapping[int, tuple[bool, ...]] = field(default_factory=dict)
    teacher: str = ""
    """What gave the answers that the nodes count, if not the tree's own source."""
    rules: RuleTable | None = None
    """The leaves' figures, if the tree was measured."""

    @staticmethod
    def of(result: Result, theme: Theme) -> "TreeScene":
        """Return the scene of a result, with all that the user has marked."""
        snapshot, viewing = result.point.snapshot, result.viewing
        return TreeScene(
            *(result.tree, theme, result.folded),
            selected=viewing.selected if result.selected else None,
            newest=snapshot.newest,
            waiting=snapshot.waiting,
            search=viewing.search,
            lit_row=viewing.lit_row,
            lit_path=result.lit_path,
            rules=result.rules,
        )

    def draws_as(self, other: "TreeScene") -> bool:
        """Whether the cards and their places are the same."""
        ours, theirs = ((s.theme, s.folded, s.rules and s.rules.rated_class) for s in (self, other))
        return self.tree is other.tree and ours == theirs

    def arranger(self) -> Arranger:
        """Return what lays this scene out."""
        return Arranger(self.tree, self.theme, self.folded, rules=self.rules)

    @cached_property
    def matches(self) -> dict[int, list[int]]:
        """The tests on a column that is searched for, from the top, and which conditions."""
        wanted, names = self.search.strip().casefold(), self.tree.names
        matches: dict[int, list[int]] = {}
        for node in self.tree.nodes.values() if wanted else ():
            for place, each in enumerate(node.split.test.conditions if node.split else ()):
                if any(wanted in n.casefold() for n in (each.column, names.of_column(each.column))):
                    matches.setdefault(node.id, []).append(place)
        return matches

    @cached_property
    def hidden_matches(self) -> Counter[int]:
        """How many matching tests each folded node hides."""
        return Counter(filter(self.folded.__contains__, map(self.standing_for, self.matches)))

    @cached_property
    def standing_out(self) -> frozenset[int]:
        """Where there are any, all other nodes are dimmed."""
        marked = {*self.lit_path, *self.matches, *self.hidden_matches}
        selected = None if self.selected is None else self.tree.node_at(self.selected)
        return frozenset({*marked, selected.id} if marked and selected else marked)

    @cached_property
    def turns(self) -> dict[int, int]:
        """Each waiting leaf's turn, from 1. A folded node has the earliest that it hides."""
        turns: dict[int, int] = {}
        for turn, leaf in enumerate(filter(self.tree.nodes.__contains__, self.waiting), 1):
            turns.setdefault(self.standing_for(leaf), turn)
        return turns

    def standing_for(self, node_id: int) -> int:
        """The node itself, or the folded one that hides it."""
        above = self.tree.path_to(node_id) if self.folded else ()
        return next((node.id for node, _ in above if node.id in self.folded), node_id)

    def story(self, node_id: int) -> str:
        """Return a node's tooltip."""
        folded = node_id in self.folded
        turn = None if folded else self.turns.get(node_id)
        node = self.tree.nodes[node_id]
        doubts = self.rules.by_leaf[node_id].doubts if self.rules and not node.split else ()
        return node_tooltip(
            self.tree, node, folded=folded, turn=turn, teacher=self.teacher, doubts=doubts
        )


def _paint_cached(painter: QPainter, figure: Figure, name: str, scale: float) -> None:
    """Paint a figure from cached pixels, which in motion is several times faster than its text.

    `scale` is the screen's pixels to one of the figure's. One pixmap serves a range of them.
    """
    step = math.ceil(2 * math.log2(scale))
    pixmap = QPixmap()
    for tried in (step, step + 1, step - 1):
        if QPixmapCache.find(f"{name} {tried}", pixmap):
            step = tried
            break
    else:
        pixmap = _pixmap_of(figure, 2 ** (step / 2))
        QPixmapCache.insert(f"{name} {step}", pixmap)
    area = QRectF(QPointF(-_BLEED, -_BLEED), pixmap.size().toSizeF() / 2 ** (step / 2))
    painter.drawPixmap(area, pixmap, QRectF(pixmap.rect()))


def _pixmap_of(figure: Figure, scale: float) -> QPixmap:
    pixmap = QPixmap(
        *(math.ceil((side + 2 * _BLEED) * scale) for side in (figure.width, figure.height))
    )
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        # The same scale for all figures, so that Qt draws each letter once.
        painter.scale(scale, scale)
        painter.translate(_BLEED, _BLEED)
        figure.paint(painter)
    return pixmap


class Hover(NamedTuple):
    """The node under the pointer."""

    way: Turns
    on_knob: bool
    """On the sign that folds or unfolds a test."""


class NodePainter:
    """Paints the nodes that are in view, with the selection and the other marks."""

    def __init__(
        self,
        painter: QPainter,
        scene: TreeScene,
        zoom: float,
        pointer: Hover | None,
        *,
        moving: bool,
    ) -> None:
        self._painter, self._scene, self._theme = painter, scene, scene.theme
        self._pointer, self._zoom = pointer, zoom
        self._pixel, self._rough = 1 / zoom, zoom < _ROUGH
        # From nearer, few cards are in view.
        self._from_cache = moving and zoom < 1
        self._scale = zoom * painter.device().devicePixelRatioF()
        self._on_the_way = tint(scene.theme.edge, scene.theme.accent, 0.55)

    def paint(self, nodes: Nodes, seen: QRectF) -> None:
        """Paint those of the nodes and their edges that reach into `seen`."""
        seen = seen.adjusted(-_REACH, -_REACH, _REACH, _REACH)
        left, top, right, bottom = seen.left(), seen.top(), seen.right(), seen.bottom()
        # Edges run straight down and across, so in motion their rough corners go unseen.
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing, not self._from_cache)
        for way, node in nodes.items():
            if node.edge and node.opacity:
                (x, y), _, _, (end_x, end_y) = node.edge.points
                across = min(x, end_x) < right and max(x, end_x) > left
                if across and min(y, end_y) < bottom and max(y, end_y) > top:
                    self._edge(way, node)
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        # Parents last, since children glide out from under them.
        for way, node in sorted(nodes.items(), key=lambda each: -len(each[0])):
            box = node.box
            in_view = (
                box.top < bottom and box.bottom > top and box.left < right and box.right > left
            )
            if in_view and node.opacity:
                self._fade(node)
                self._painter.translate(box.left, box.top)
                self._node(way, node)
                self._painter.translate(-box.left, -box.top)
        self._painter.setOpacity(1)

    def _fade(self, node: PlacedNode, *, dims: bool = True) -> None:
        marked = self._scene.standing_out
        dimmed = dims and marked and node.id not in marked
        self._painter.setOpacity(node.opacity * (_DIMMED if dimmed else 1))

    def _edge(self, way: Turns, node: PlacedNode) -> None:
        assert node.edge
        theme, selected = self._theme, self._scene.selected
        # However far the view is zoomed out, an edge keeps a whole pixel.
        colour, ink, least = theme.edge, theme.muted, self._pixel
        if node.id in self._scene.lit_path:
            colour, ink, least = theme.accent, theme.accent, max(3, 2.5 * self._pixel)
        elif selected and selected[: len(way)] == way:
            colour, least = self._on_the_way, 2 * self._pixel
        self._fade(node, dims=bool(self._scene.lit_path))
        node.edge.paint(
            self._painter, colour, least, rounded=not (self._from_cache and self._zoom < _SMALL)
        )
        if self._zoom >= _LEAST_WORD_ZOOM:
            node.edge.label(ink).paint(self._painter)

    def _node(self, way: Turns, node: PlacedNode) -> None:
        scene, theme, card = self._scene, self._theme, node.card
        # One that is fading away belongs to an earlier tree, whose ids may mean other nodes.
        present = scene.tree.turns.get(node.id) == way
        if present and (node.id in scene.matches or node.id in scene.hidden_matches):
            self._halo(card, FOUND, max(3.5, 2.5 * self._pixel))
        elif present and node.id == scene.newest and way != scene.selected:
            self._halo(card, tint(theme.paper, theme.accent, 0.25), 4.5)
        if self._rough:
            card.paint_roughly(self._painter)
        elif self._from_cache:
            _paint_cached(self._painter, card, f"card {card.serial}", self._scale)
        else:
            card.paint(self._painter)
        if not present:
            return
        pointer = self._pointer if self._pointer and self._pointer.way == way else None
        if node.id in scene.lit_path:
            self._ring(card, theme.accent, 0, max(1.6, self._pixel))
        if way == scene.selected:
            self._painter.setOpacity(1)
            self._ring(card, theme.accent, max(3.5, 3 * self._pixel), max(2.5, 2 * self._pixel))
        elif pointer:
            self._ring(card, theme.accent, 0, max(1.4, self._pixel))
        if not self._rough:
            self._conditions(node)
            self._badges(way, node, pointer)

    def _conditions(self, node: PlacedNode) -> None:
        painter, card = self._painter, node.card
        opacity = painter.opacity()
        for place in self._scene.matches.get(node.id, ()) if card.entries else ():
            entry = card.entries[place]
            painter.setOpacity(opacity * 0.3)
            Shape(entry.left - 2, entry.top, entry.width + 3, entry.height, FOUND, 3).paint(painter)
        painter.setOpacity(opacity)
        for (x, y), met in zip(card.ticks, self._scene.lit_path.get(node.id, ()), strict=False):
            self._badge(tick_badge(self._theme, met=met), x, y)

    def _badges(self, way: Turns, node: PlacedNode, pointer: Hover | None) -> None:
        scene, theme, card = self._scene, self._theme, node.card
        folded = node.id in scene.folded
        if turn := scene.turns.get(node.id):
            self._badge(turn_badge(turn, theme), *card.tag)
        if hidden := scene.hidden_matches.get(node.id):
            badge = found_badge(hidden)
            self._badge(badge, badge.width / 2 - 4, -3)
        if folded or (card.entries and (pointer or way == scene.selected)):
            knob = fold_badge(theme, folded=folded, hot=bool(pointer and pointer.on_knob))
            self._badge(knob, *card.knob)

    def _badge(self, badge: Figure, x: float, y: float) -> None:
        left, top = x - badge.width / 2, y - badge.height / 2
        self._painter.translate(left, top)
        if self._from_cache:
            _paint_cached(self._painter, badge, f"badge {hash(badge)}", self._scale)
        else:
            badge.paint(self._painter)
        self._painter.translate(-left, -top)

    def _halo(self, card: NodeCard, colour: str, reach: float) -> None:
        Shape(*_outside(card, reach), colour, RADIUS + reach).paint(self._painter)

    def _ring(self, card: NodeCard, colour: str, reach: float, width: float) -> None:
        Shape(*_outside(card, reach), None, RADIUS + reach, colour, width).paint(self._painter)


def _outside(card: NodeCard, reach: float) -> tuple[float, float, float, float]:
    return -reach, -reach, card.width + 2 * reach, card.height + 2 * reach
