"""A card for each node and a place for each card, in the shape that suits the room."""

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import NamedTuple

from trepan.tree.nodes import Node, Split, Tree, Turns
from trepan_gui.canvas.cards import Card, Cut, card_for
from trepan_gui.canvas.edges import Edge, downward_edge, sideways_edge
from trepan_gui.canvas.faces import face_of
from trepan_gui.canvas.layout import Box, around, sideways_layout, tidy_layout
from trepan_gui.look.class_colours import class_colours
from trepan_gui.look.theme import Theme

Room = tuple[float, float]
"""The width and the height to fit into."""

# What a title and a caption leave of a 16:9 slide.
SLIDE: Room = (1000, 480)
# The plain shape reads most easily, so another must make the letters clearly larger.
_WORTHWHILE = 1.1
# At this zoom a condition is as large as the small print elsewhere in the window.
_READABLE = 0.85
# For each cut of card, so that no tree holds the window up.
_MOST_TRIES, _MOST_NODES_PLACED = 8, 1000


class Placed(NamedTuple):
    id: int
    card: Card
    box: Box
    edge: Edge | None
    """The one that leads here."""
    opacity: float = 1


class Style(NamedTuple):
    cut: Cut = Cut.PLAIN
    flanked: frozenset[Turns] = frozenset()


class Arrangement(NamedTuple):
    nodes: Mapping[Turns, Placed]
    """By their ways, which outlast a step and Polish. Parents come first."""
    area: Box
    style: Style

    def zoom_to_fit(self, room: Room) -> float:
        return min(room[0] / self.area.width, room[1] / self.area.height)


class _Try(NamedTuple):
    zoom: float
    style: Style


class Arranger:
    """For the nodes at and below `top`, but for those that a folded node hides."""

    def __init__(
        self,
        tree: Tree,
        theme: Theme,
        folded: Container[int] = (),
        top: Node | None = None,
        *,
        sideways: bool = False,
    ) -> None:
        self._tree, self._theme, self._sideways = tree, theme, sideways
        self._root = _pruned(top or tree.root, folded)
        self._nodes = list(self._root.walk())
        colours = class_colours(tree)
        self._faces = {
            node.id: face_of(tree, tree.nodes[node.id], colours, folded=node.id in folded)
            for node in self._nodes
        }

    def to_fit(self, room: Room) -> Arrangement:
        """The plain shape, unless flanking or other cards let the tree be shown clearly larger."""
        plain = _zoom(around(self._boxes(self._sizes(Cut.PLAIN), ()).values()), room)
        best = _Try(plain * _WORTHWHILE, Style())
        tried = []
        for cut in Cut:
            if best.zoom < _READABLE and (sizes := self._sizes(cut)) not in tried:
                tried.append(sizes)
                best = max(best, self._spread_out(cut, sizes, room), key=lambda each: each.zoom)
        return self.in_style(best.style)

    def in_style(self, style: Style) -> Arrangement:
        tree = self._tree
        flanked = {node.id for node in self._nodes if tree.ways[node.id] in style.flanked}
        boxes = self._boxes(self._sizes(style.cut), flanked)
        edges, placed = {}, {}
        for node in self._nodes:
            box = boxes[node.id]
            for child, yes in zip(node.children, (True, False), strict=False):
                ends = box, boxes[child.id], tree.share_of_rows(child)
                edges[child.id] = (
                    sideways_edge(*ends, yes=yes)
                    if self._sideways
                    else downward_edge(*ends, yes=yes, flanked=node.id in flanked)
                )
            card = card_for(self._faces[node.id], self._theme, style.cut)
            placed[tree.ways[node.id]] = Placed(node.id, card, box, edges.get(node.id))
        return Arrangement(placed, around(boxes.values()), style)

    def _sizes(self, cut: Cut) -> dict[int, tuple[float, float]]:
        cards = ((id_, card_for(face, self._theme, cut)) for id_, face in self._faces.items())
        return {id_: (card.width, card.height) for id_, card in cards}

    def _boxes(
        self, sizes: Mapping[int, tuple[float, float]], flanked: Container[int]
    ) -> dict[int, Box]:
        if self._sideways:
            return sideways_layout(self._root, sizes)
        return tidy_layout(self._root, sizes, flanked)

    def _spread_out(self, cut: Cut, sizes: Mapping[int, tuple[float, float]], room: Room) -> _Try:
        """Flanks more and more tests on the way to the lowest leaf, while height is the limit."""
        flanked: set[int] = set()
        best = _Try(0, Style())
        for _ in range(min(_MOST_TRIES, 1 + _MOST_NODES_PLACED // len(sizes))):
            boxes = self._boxes(sizes, flanked)
            area = around(boxes.values())
            if (zoom := _zoom(area, room)) > best.zoom:
                best = _Try(zoom, Style(cut, frozenset(self._tree.ways[id_] for id_ in flanked)))
            excess = area.height - room[1] / min(_READABLE, room[0] / area.width)
            if (
                self._sideways
                or excess <= 0
                or not (more := self._to_flank(boxes, flanked, excess))
            ):
                break
            flanked |= more
        return best

    def _to_flank(self, boxes: Mapping[int, Box], flanked: set[int], excess: float) -> set[int]:
        """Enough to win a part of the excess height, since the tree widens as it does so."""
        lowest = max(boxes, key=lambda id_: boxes[id_].bottom)
        tests = [n for n, _ in self._tree.path_to(lowest) if n.id in boxes and n.id not in flanked]
        # Flanking costs least where the children already stand wide apart.
        tests.sort(key=lambda test: boxes[test.id].right - boxes[test.children[1].id].left)
        chosen, won = set(), 0.0
        for test in tests:
            if won < excess / 5:
                chosen.add(test.id)
                won += boxes[test.id].height
        return chosen


def _zoom(area: Box, room: Room) -> float:
    return min(_READABLE, room[0] / area.width, room[1] / area.height)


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
