"""A card for each node and a place for each card, in the shape that suits the room."""

from typing import NamedTuple

from trepan.tree.nodes import Tree
from trepan_gui.canvas.cards import checklist_card, leaf_card
from trepan_gui.canvas.figures import Figure
from trepan_gui.canvas.layout import Box, tidy_layout
from trepan_gui.look.class_colours import class_colours
from trepan_gui.look.theme import Theme

Room = tuple[float, float]
"""The width and the height to fit into."""

# What a title and a caption leave of a 16:9 slide.
SLIDE: Room = (1000, 480)
_LONG_CHECKLIST = 6
# The plain shape reads most easily, so another must make the letters clearly larger.
_WORTHWHILE = 1.1
# At this zoom a condition is as large as the small print elsewhere in the window.
_READABLE = 0.85
# Over all tries, so that a tree of hundreds of tests does not hold the window up.
_MOST_NODES_PLACED = 2000


class Arrangement(NamedTuple):
    cards: dict[int, Figure]
    boxes: dict[int, Box]
    area: Box

    def zoom_to_fit(self, room: Room) -> float:
        return min(_READABLE, room[0] / self.area.width, room[1] / self.area.height)


def arranged(tree: Tree, theme: Theme, newest: int | None, room: Room = SLIDE) -> Arrangement:
    """The plain shape, unless flanking or other cards let the tree be shown clearly larger."""
    plain = _cards(tree, theme, newest)
    best = _placed(tree, plain, set())
    if best.zoom_to_fit(room) * _WORTHWHILE > _READABLE:
        return best
    to_beat = best.zoom_to_fit(room) * _WORTHWHILE
    wide = _cards(tree, theme, newest, columns=2)
    for cards in (plain, wide, _cards(tree, theme, newest, narrow=True)):
        spread = _spread_out(tree, cards, room)
        if spread.zoom_to_fit(room) > to_beat:
            best, to_beat = spread, spread.zoom_to_fit(room)
    return best


def _cards(
    tree: Tree, theme: Theme, newest: int | None, *, columns: int = 1, narrow: bool = False
) -> dict[int, Figure]:
    """`columns` is for long checklists."""
    colours, cards = class_colours(tree), {}
    for id_, node in tree.nodes.items():
        if node.split:
            test = node.split.test
            own = columns if len(test.conditions) >= _LONG_CHECKLIST else 1
            cards[id_] = checklist_card(
                test, theme, newest=id_ == newest, columns=own, narrow=narrow
            )
        else:
            cards[id_] = leaf_card(tree, node, colours, theme, newest=id_ == newest, narrow=narrow)
    return cards


def _spread_out(tree: Tree, cards: dict[int, Figure], room: Room) -> Arrangement:
    """Flanks one test after another on the way to the lowest leaf, while height is the limit."""
    parents = {child.id: node.id for node in tree.nodes.values() for child in node.children}
    flanked: set[int] = set()
    best = latest = _placed(tree, cards, flanked)
    for _ in range(_MOST_NODES_PLACED // len(cards)):
        if latest.area.height * min(_READABLE, room[0] / latest.area.width) <= room[1]:
            break
        boxes, tests = latest.boxes, []
        at = max(boxes, key=lambda id_: boxes[id_].bottom)
        while at in parents:
            tests.append(at := parents[at])
        # Flanking costs least where the children already stand wide apart.
        gaps = {
            test: boxes[tree.nodes[test].children[1].id].left - boxes[test].right
            for test in tests
            if test not in flanked
        }
        if not gaps:
            break
        flanked.add(max(gaps, key=gaps.__getitem__))
        latest = _placed(tree, cards, flanked)
        best = max(best, latest, key=lambda each: each.zoom_to_fit(room))
    return best


def _placed(tree: Tree, cards: dict[int, Figure], flanked: set[int]) -> Arrangement:
    sizes = {id_: (card.width, card.height) for id_, card in cards.items()}
    boxes = tidy_layout(tree.root, sizes, flanked)
    left = min(box.left for box in boxes.values())
    right = max(box.right for box in boxes.values())
    bottom = max(box.bottom for box in boxes.values())
    return Arrangement(cards, boxes, Box(left, 0, right - left, bottom))
