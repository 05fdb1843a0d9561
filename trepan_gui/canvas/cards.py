"""How one node looks: a test as a checklist, a leaf as its class over a bar."""

import math
from collections.abc import Sequence

from trepan.evaluation.shares import percent
from trepan.tree.conditions import MOfN, value_text
from trepan.tree.nodes import Node, Tree
from trepan_gui.canvas.figures import (
    Figure,
    Mark,
    Shape,
    Text,
    Type,
    paragraph,
    text_width,
    widest,
    wrapped,
)
from trepan_gui.look.class_colours import band_order
from trepan_gui.look.theme import Theme, tint

CONDITION = Type(14)
HEADING = Type(13, bold=True)
CLASS_NAME = Type(15, bold=True)
SMALL = Type(12)

_PAD, _PAD_ABOVE, _RADIUS = 10, 7, 7
_TICK_BOX, _INDENT = 8, 15
_BAR = 7
_CONDITION_WRAP, _CLASS_WRAP = 270, 170
# An SVG is drawn in the reader's font, which may run a little wider.
_SLACK = 1.04
_MOST_CLASSES_TOLD = 8


def checklist_card(
    test: MOfN, theme: Theme, *, newest: bool, columns: int = 1, narrow: bool = False
) -> Figure:
    entries = [_lines(str(each), CONDITION, _CONDITION_WRAP, narrow) for each in test.conditions]
    marks: list[Mark] = []
    if not test.heading:
        inner = widest(entries[0], CONDITION)
        width = inner * _SLACK + 2 * _PAD
        marks += paragraph((width - inner) / 2, _PAD_ABOVE, entries[0], CONDITION, theme.text)
        bottom: float = _PAD_ABOVE + len(entries[0]) * CONDITION.line_height
    else:
        marks.append(Text(_PAD, _PAD_ABOVE, test.heading, HEADING, theme.accent))
        width, bottom = 0, 0
        length = math.ceil(len(entries) / columns)
        for first in range(0, len(entries), length):
            width, end = _add_list(marks, entries[first : first + length], width + _PAD, theme)
            bottom = max(bottom, end)
        width = max(width, _PAD + text_width(test.heading, HEADING) * _SLACK) + _PAD
    height = bottom + _PAD_ABOVE
    frame = _frame(width, height, theme.card, theme.edge, theme, newest)
    return Figure(width, height, (*frame, *marks))


def _lines(text: str, style: Type, width: float, narrow: bool) -> tuple[str, ...]:
    """A narrow card takes more lines, but breaks no further word."""
    if narrow:
        width = min(width, max(width * 2 / 3, widest(text.split(), style) + 1))
    return wrapped(text, style, width)


def _add_list(
    marks: list[Mark], entries: Sequence[Sequence[str]], left: float, theme: Theme
) -> tuple[float, float]:
    """One column of a checklist. Gives its right and its bottom."""
    top = _PAD_ABOVE + HEADING.line_height + 2
    for lines in entries:
        box_top = top + (CONDITION.line_height - _TICK_BOX) / 2
        marks.append(Shape(left + 0.5, box_top, _TICK_BOX, _TICK_BOX, None, 1.5, theme.muted))
        marks += paragraph(left + _INDENT, top, lines, CONDITION, theme.text)
        top += len(lines) * CONDITION.line_height
    return left + _INDENT + max(widest(lines, CONDITION) for lines in entries) * _SLACK, top


def leaf_card(
    tree: Tree,
    leaf: Node,
    colours: Sequence[str],
    theme: Theme,
    *,
    newest: bool,
    narrow: bool = False,
) -> Figure:
    lines = _lines(value_text(tree.classes[leaf.label]), CLASS_NAME, _CLASS_WRAP, narrow)
    name = f"Leaf {leaf.id}"
    share = f"{percent(tree.share_of_rows(leaf))} of rows" if leaf.real_rows else "no real rows"
    class_width, share_width = widest(lines, CLASS_NAME), text_width(share, SMALL)
    number_width = text_width(name, SMALL)
    # The leaf's number stands beside the shorter of the two, or on a line of its own.
    beside = 0 if narrow else min(class_width, share_width) + 8
    inner = max(class_width, share_width, beside + number_width) * _SLACK

    top: float = _PAD_ABOVE
    marks: list[Mark] = [*paragraph(_PAD, top, lines, CLASS_NAME, theme.text)]
    top += len(lines) * CLASS_NAME.line_height
    marks.append(Text(_PAD, top, share, SMALL, theme.muted))
    if narrow:
        top += SMALL.line_height
        marks.append(Text(_PAD, top, name, SMALL, theme.muted))
    else:
        number_top = _PAD_ABOVE + 3 if class_width < share_width else top
        marks.append(Text(_PAD + inner - number_width, number_top, name, SMALL, theme.muted))
    top += SMALL.line_height + 3
    left: float = _PAD
    for label, part in _class_parts(tree, leaf):
        marks.append(Shape(left, top, part * inner, _BAR, colours[label]))
        left += part * inner

    width, height = inner + 2 * _PAD, top + _BAR + _PAD
    colour = colours[leaf.label]
    frame = _frame(width, height, tint(theme.paper, colour, 0.14), colour, theme, newest)
    return Figure(width, height, (*frame, *marks))


def node_story(tree: Tree, node: Node) -> str:
    """The counts behind a card."""
    if node.split:
        test = node.split.test
        listed = [f"  • {condition}" for condition in test.conditions]
        lines = [test.heading, *listed, ""] if test.heading else [str(test), ""]
    else:
        lines = [f"Leaf {node.id}: {value_text(tree.classes[node.label])}", ""]
    if node.real_rows:
        lines.append(f"Real rows here: {node.real_rows:,} of the {tree.root.real_rows:,} used")
        lines.append("The model says:")
    else:
        lines.append("No real rows arrive here. Of the made-up rows, the model says:")
    parts = _class_parts(tree, node)
    for label, part in parts[:_MOST_CLASSES_TOLD]:
        count = f" ({node.real_counts[label]:,})" if node.real_rows else ""
        lines.append(f"  {value_text(tree.classes[label])}: {percent(part)}{count}")
    if len(parts) > _MOST_CLASSES_TOLD:
        lines.append(f"  and {len(parts) - _MOST_CLASSES_TOLD} more")
    return "\n".join(lines)


def _class_parts(tree: Tree, node: Node) -> list[tuple[int, float]]:
    """The classes present and their shares: the largest first, or the lowest band."""
    rows = node.real_rows
    shares = [count / rows for count in node.real_counts] if rows else node.class_shares
    order = band_order(tree) or sorted(range(len(shares)), key=lambda label: -shares[label])
    return [(label, shares[label]) for label in order if shares[label]]


def _frame(
    width: float, height: float, fill: str, border: str, theme: Theme, newest: bool
) -> list[Shape]:
    if not newest:
        return [Shape(0, 0, width, height, fill, _RADIUS, border, 1.2)]
    glow = tint(theme.paper, theme.accent, 0.22)
    return [
        Shape(-3, -3, width + 6, height + 6, glow, _RADIUS + 3),
        Shape(0, 0, width, height, fill, _RADIUS, theme.accent, 1.8),
    ]
