"""A card for each node and a place for each card, in the shape that suits a wide screen."""

from typing import NamedTuple

from trepan.tree.nodes import Tree
from trepan_gui.canvas.cards import checklist_card, leaf_card
from trepan_gui.canvas.figures import Figure
from trepan_gui.canvas.layout import Box, tidy_layout
from trepan_gui.look.class_colours import class_colours
from trepan_gui.look.theme import Theme

# What a title and a caption leave of a 16:9 slide, and about what the window gives the tree.
_ROOM = (1000, 480)
_LONG_CHECKLIST = 6
# One column reads more easily, so two must make the letters clearly larger.
_WORTHWHILE = 1.1


class Arrangement(NamedTuple):
    cards: dict[int, Figure]
    boxes: dict[int, Box]
    area: Box

    @property
    def fitting_zoom(self) -> float:
        return min(1, _ROOM[0] / self.area.width, _ROOM[1] / self.area.height)


def arranged(tree: Tree, theme: Theme, newest: int | None) -> Arrangement:
    """Long checklists are set in two columns where the tree would otherwise be too tall."""
    colours = class_colours(tree)
    cards, wide_cards = {}, {}
    for node in tree.nodes.values():
        is_newest = node.id == newest
        if not node.split:
            cards[node.id] = leaf_card(tree, node, colours, theme, newest=is_newest)
            continue
        test = node.split.test
        cards[node.id] = checklist_card(test, theme, newest=is_newest)
        if len(test.conditions) >= _LONG_CHECKLIST:
            wide_cards[node.id] = checklist_card(test, theme, newest=is_newest, columns=2)
    tall = _placed(tree, cards)
    wide = _placed(tree, cards | wide_cards) if wide_cards else tall
    return wide if wide.fitting_zoom > tall.fitting_zoom * _WORTHWHILE else tall


def _placed(tree: Tree, cards: dict[int, Figure]) -> Arrangement:
    boxes = tidy_layout(tree.root, {id_: (card.width, card.height) for id_, card in cards.items()})
    left = min(box.left for box in boxes.values())
    right = max(box.right for box in boxes.values())
    bottom = max(box.bottom for box in boxes.values())
    return Arrangement(cards, boxes, Box(left, 0, right - left, bottom))
