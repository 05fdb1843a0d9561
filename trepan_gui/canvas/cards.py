"""One node's words, badges and card: a test as a checklist, a leaf as its answer and figures."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from trepan.evaluation.rule_table import RuleRow, RuleTable, class_title
from trepan.evaluation.shares import Share, percent
from trepan.tree.names import Quantity
from trepan.tree.nodes import Node, Tree
from trepan.wording import counted, excerpt
from trepan_gui.canvas.layout import Box
from trepan_gui.kit.class_colours import band_order, class_colours, colour_scale
from trepan_gui.kit.figures import (
    SLACK,
    Figure,
    Mark,
    Shape,
    Stroke,
    Text,
    TextStyle,
    paragraph,
    printable,
    text_width,
    unbroken,
    widest,
    wrapped,
)
from trepan_gui.kit.theme import Theme, tint

_MOST_TOLD = 8

ClassShares = tuple[tuple[str, float], ...]
"""Each class's colour and share."""

FOUND = "#ffd91a"
"""What a search has found, in either theme. No class has this yellow."""
_BADGE, _TICK = 16, 13
_BADGE_STYLE = TextStyle(11, bold=True)

# All words in a tree are of one size, since the smallest decide how far off it can be read.
CONDITION, HEADING = TextStyle(14), TextStyle(14, bold=True)
LINE = CONDITION.line_height
RADIUS = 6
ROW_HEIGHT = LINE + 2
"""Of a card of one line, in a tree that runs from left to right."""
WRAP = 270
"""The width at which a condition usually takes another line."""
_PAD, _PAD_ABOVE, _BETWEEN = 8, 6, 11
_TICK_BOX, _INDENT = 8, 15
_LEAST_WRAP = 130
_BAR, _SHEET, _SCALE_COLUMN = 6, 3.5, 64
_SERIALS = itertools.count()


class SplitText(NamedTuple):
    """The words on a test's card."""

    name: str
    heading: str
    conditions: tuple[str, ...]
    pinned: bool


class LeafText(NamedTuple):
    """The words on the card of a leaf, or of a folded subtree, which has no colour."""

    name: str
    title: str
    weak: str
    """Such as "weak", or "2 weak" for a folded subtree. Else empty."""
    lines: tuple[str, ...]
    """The rows, and then any figures about the `outcome`."""
    outcome: str
    cells: tuple[tuple[str, str], ...]
    """What `lines` say, under the headings of a table's columns."""
    bar: ClassShares
    colour: str | None
    pinned: bool
    places: tuple[float, ...] = ()
    """On a scale of numbers, from 0 to 1: the mean less the spread, the mean, and it plus that."""
    quantity: str = ""
    """The name of that number. It starts the title, and in a table it heads the column instead."""

    @property
    def row_title(self) -> str:
        """The title in a table of leaves."""
        return self.title.removeprefix(f"{self.quantity}: ") if self.quantity else self.title


NodeText = SplitText | LeafText


class ClassPalette(NamedTuple):
    """The colours of a tree's classes, and their order if they have one."""

    colours: Sequence[str]
    order: Sequence[int] | None
    """Of score bands, from the lowest up."""


def palette_of(tree: Tree) -> ClassPalette:
    """Return the colours and the order of a tree's classes."""
    return ClassPalette(class_colours(tree), band_order(tree))


def node_name(node: Node) -> str:
    """Return "Node 3" or "Leaf 3"."""
    return f"{'Node' if node.split else 'Leaf'} {node.id}"


def node_text(
    tree: Tree, node: Node, palette: ClassPalette, rules: RuleTable, *, folded: bool = False
) -> NodeText:
    """Return what a node's card says, in the user's own names."""
    if node.split and not folded:
        test = tree.names.in_test(node.split.test)
        conditions = tuple(map(str, test.conditions))
        return SplitText(node_name(node), test.heading, conditions, node.pinned)
    bar = tuple((palette.colours[at], part) for at, part in _class_parts(node, palette.order))
    if node.split:
        row = RuleRow(tree, node.id, Share(node.real_rows, tree.root.real_rows))
        count = sum(rules.by_leaf[leaf.id].weak for leaf in node.leaves)
        title, weak, colour = _hidden(node), f"{count:,} weak" if count else "", None
    else:
        row = rules.by_leaf[node.id]
        title, weak, colour = row.title, "weak" if row.weak else "", palette.colours[node.label]
    figures = row.figure_lines, outcome_text(rules), tuple(row.figures.items())
    pinned = any(each.pinned for each in node.walk())
    face = LeafText(node_name(node), title, weak, *figures, bar, colour, pinned)
    if (spread := node.spread) is None or not (scale := colour_scale(tree)):
        return face
    places = tuple(scale.place(float(row.answer) + side * spread) for side in (-1, 0, 1))
    if node.split:
        face = face._replace(title=f"{title}, mean {row.class_name}")
    bar, name = ((palette.colours[node.label], 1),), (tree.names.quantity or Quantity()).name
    return face._replace(bar=bar, places=places, quantity=name)


def outcome_text(rules: RuleTable) -> str:
    """Return the quoted class that the leaves' scores and rates are about, or "" without any."""
    is_rated = rules.has_probabilities or rules.has_observed
    return printable(excerpt(rules.rated_name)) if is_rated else ""


def node_tooltip(
    tree: Tree,
    node: Node,
    *,
    folded: bool = False,
    turn: int | None = None,
    teacher: str = "",
    doubts: Sequence[str] = (),
) -> str:
    """Return the counts behind a card. `turn` is the leaf's place in line to be split."""
    teacher = teacher or tree.names.source
    if not node.split:
        lines = [f"{node_name(node)}: {class_title(tree.classes[node.label], tree.names)}"]
    elif folded:
        used = (each.column for test in node.tests for each in test.conditions)
        columns = [f"  • {tree.names.of_column(column)}" for column in dict.fromkeys(used)]
        lines = [f"{node_name(node)} hides {_hidden(node)}. It tests:", *_first_of(columns)]
    else:
        test = tree.names.in_test(node.split.test)
        listed = [f"  • {condition}" for condition in test.conditions if test.heading]
        lines = [f"{node_name(node)}: {test.heading or test}", *listed]
    if doubts:
        lines.append(" ".join(["Weak.", *doubts]))
    if node.pinned:
        lines.append("Pinned: growth and Refine leave it as it is.")
    if turn:
        lines.append(f"Number {turn} in line to be split.")
    lines.append("")
    if node.real_rows:
        lines.append(f"Real rows here: {node.real_rows:,} of the {tree.root.real_rows:,} used")
        lines.append(f"The {teacher} says:")
    else:
        lines.append(f"No real rows arrive here. Of the made-up rows, the {teacher} says:")
    if node.spread is not None:
        mean, spread = tree.class_name(node.label), tree.names.of_error(node.spread)
        return "\n".join([*lines, f"  {mean} on average, give or take {spread}"])
    classes = [
        f"  {tree.class_name(label)}: {percent(part)}"
        + (f" ({node.real_counts[label]:,})" if node.real_rows else "")
        for label, part in _class_parts(node, band_order(tree))
    ]
    return "\n".join([*lines, *_first_of(classes)])


def _hidden(node: Node) -> str:
    return f"{len(node.leaves):,} leaves, {counted(node.size, 'condition')}"


def _first_of(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_TOLD
    return [*lines[:_MOST_TOLD], f"  and {more:,} more"] if more > 0 else lines


def _class_parts(node: Node, bands: Sequence[int] | None) -> list[tuple[int, float]]:
    """The classes present and their shares: the largest first, or the lowest band."""
    rows = node.real_rows
    shares = [count / rows for count in node.real_counts] if rows else node.class_shares
    order = bands or sorted(range(len(shares)), key=lambda label: -shares[label])
    return [(label, shares[label]) for label in order if shares[label]]


@lru_cache(maxsize=1000)
def turn_badge(turn: int, theme: Theme) -> Figure:
    """Return the badge, such as "2nd", of a leaf that waits to be split."""
    ending = (
        "th" if turn % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(turn % 10, "th")
    )
    if turn == 1:
        return _pill("1st", theme.accent, theme.accent, theme.on_accent)
    border = tint(theme.paper, theme.accent, 0.5)
    return _pill(f"{turn}{ending}", theme.paper, border, theme.accent)


def found_badge(tests: int) -> Figure:
    """Return the badge of a folded node that hides tests which a search has found."""
    return _pill(f"{tests:,} found", FOUND, FOUND, "#1c2030")


def pin_badge(theme: Theme) -> Figure:
    """Return the badge of a pinned node."""
    ink = theme.paper
    return Figure(
        _BADGE,
        _BADGE,
        (
            Shape(0, 0, _BADGE, _BADGE, theme.text, _BADGE / 2),
            Shape(6, 3.5, 4, 5.5, ink, 0.6),
            Stroke(((5.7, 3.8), (10.3, 3.8)), ink, 1.2),
            Stroke(((4.7, 9), (11.3, 9)), ink, 1.4),
            Stroke(((8, 9), (8, 13)), ink, 1.1),
        ),
    )


def fold_badge(theme: Theme, *, folded: bool, hot: bool) -> Figure:
    """Return a plus that unfolds, or a minus that folds. It is `hot` under the pointer."""
    fill, ink = (theme.accent, theme.on_accent) if hot else (theme.card, theme.muted)
    disc = Shape(0, 0, _BADGE, _BADGE, fill, _BADGE / 2, theme.accent if hot else theme.muted)
    across, down = Stroke(((4.5, 8), (11.5, 8)), ink, 1.4), Stroke(((8, 4.5), (8, 11.5)), ink, 1.4)
    return Figure(_BADGE, _BADGE, (disc, across, down) if folded else (disc, across))


def tick_badge(theme: Theme, *, met: bool) -> Figure:
    """Return the tick or the cross that says whether a row meets a condition."""
    if met:
        tick = Stroke(((3, 6.8), (5.5, 9.3), (10, 3.9)), theme.on_accent, 1.8)
        return Figure(_TICK, _TICK, (Shape(0, 0, _TICK, _TICK, theme.accent, 3), tick))
    box = Shape(0.5, 0.5, _TICK - 1, _TICK - 1, theme.card, 3, theme.edge)
    cross = (Stroke(((x, 4.3), (_TICK - x, 8.7)), theme.muted, 1.2) for x in (4.3, 8.7))
    return Figure(_TICK, _TICK, (box, *cross))


def _pill(text: str, fill: str, border: str, ink: str) -> Figure:
    width = text_width(text, _BADGE_STYLE) + 12
    ground = Shape(0, 0.5, width, _BADGE - 1, fill, _BADGE / 2 - 0.5, border)
    return Figure(width, _BADGE, (ground, Text(6, 1, text, _BADGE_STYLE, ink)))


@dataclass(frozen=True)
class NodeCard(Figure):
    """A node as a figure that is ready to be painted."""

    fill: str
    border: str
    knob: tuple[float, float]
    """The middle of the sign that folds or unfolds it."""
    tag: tuple[float, float]
    """The middle of the badge of a leaf that waits to be split."""
    entries: tuple[Box, ...] = ()
    """Where each condition's words stand."""
    ticks: tuple[tuple[float, float], ...] = ()
    """The middle of each condition's tick."""

    @cached_property
    def serial(self) -> int:
        """A number that no other card has, under which its pixels are cached."""
        return next(_SERIALS)

    def paint_roughly(self, painter: QPainter) -> None:
        """From so far away that letters would be only a slow blur."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.fillRect(QRectF(-3, -3, self.width + 6, self.height + 6), QColor(self.border))
        painter.fillRect(QRectF(2, 2, self.width - 4, self.height - 4), QColor(self.fill))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(self.border))
        painter.drawRects(self._bars)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    @cached_property
    def _bars(self) -> list[QRectF]:
        return [mark.as_bar() for mark in self.marks if isinstance(mark, Text)]


class LeafColumns(NamedTuple):
    """The table in which leaves of one line stand: where titles start and end, and then figures."""

    start: float
    title_end: float
    ends: tuple[tuple[str, float], ...]
    quantity: str
    """In a tree of numbers, the heading of the titles, after which comes a scale."""

    @staticmethod
    def of(faces: Collection[LeafText], wrap: float) -> "LeafColumns":
        """Return columns just wide enough for these leaves, whose titles wrap at `wrap`."""
        title = max(
            widest(_lines(face.row_title, HEADING, wrap), HEADING) * SLACK + _weak_width(face)
            for face in faces
        )
        cells: dict[str, list[str]] = {}
        # The leaf with the most figures has them all, in their order.
        for face in sorted(faces, key=lambda face: -len(face.cells)):
            for heading, text in face.cells:
                cells.setdefault(heading, [heading]).append(text)
        widths = (_BETWEEN + widest(texts, CONDITION) for texts in cells.values())
        first, *more = _lines(next(iter(faces)).quantity, CONDITION, WRAP)
        quantity = f"{first}…" if more else first
        start = 2 * _PAD + widest([*map(_number, faces), "Leaf" if quantity else ""], CONDITION)
        scale = max(_SCALE_COLUMN, text_width(quantity, CONDITION) - title) if quantity else 0
        _, *ends = itertools.accumulate(widths, initial=start + title + scale)
        return LeafColumns(start, start + title, tuple(zip(cells, ends, strict=True)), quantity)

    @property
    def width(self) -> float:
        """Of each leaf's card."""
        return self.ends[-1][1] + _PAD

    def headings(self, theme: Theme, outcome: str) -> Figure:
        """Return what stands over the table, flush right. The scores and rates are of `outcome`."""
        lines = [f"{outcome} on held-back rows"] if outcome else []
        width, top = max(self.width, widest(lines, HEADING) + _PAD), len(lines) * LINE
        marks = [_flush_right(width - _PAD, 0, line, theme.muted, HEADING) for line in lines]
        marks.append(Text(width - self.width + _PAD, top, "Leaf", CONDITION, theme.muted))
        if self.quantity:
            left = width - self.width + self.start
            marks.append(Text(left, top, self.quantity, CONDITION, theme.muted))
        for heading, end in self.ends:
            marks.append(_flush_right(width - self.width + end, top, heading, theme.muted))
        return Figure(width, top + LINE, tuple(marks))


@lru_cache(maxsize=5000)
def card_for(
    face: NodeText, theme: Theme, wrap: float = WRAP, table: LeafColumns | bool = False
) -> NodeCard:
    """Return the card that shows these words, in lines of about `wrap` pixels at most.

    Beside a `table` of leaves a test is as low as it can be. A leaf needs the table's columns.
    """
    if isinstance(face, SplitText):
        card = _test_card(face, theme, wrap, low=bool(table))
    elif isinstance(table, LeafColumns):
        card = _leaf_row(face, theme, wrap, table)
    else:
        card = _leaf_card(face, theme, wrap)
    if not face.pinned:
        return card
    pin = pin_badge(theme)
    return replace(card, marks=(*card.marks, *pin.moved(card.width - pin.width + 8, -7)))


def _test_card(face: SplitText, theme: Theme, wrap: float, *, low: bool) -> NodeCard:
    """A `low` card has no number, and its heading stands beside the conditions."""
    edge = (ROW_HEIGHT - LINE) / 2 if low else _PAD_ABOVE
    heading = face.heading.replace("least ", "least\n") if low else face.heading
    marks: list[Mark] = [*paragraph(_PAD, edge, heading.splitlines(), HEADING, theme.accent)]
    head = widest(heading.splitlines(), HEADING) * SLACK + _PAD if heading else 0
    lead = (head if low else 0) + (_INDENT if heading else 0)
    left, top = _PAD + lead, edge if low else edge + LINE
    entries, ticks = [], []
    for condition in face.conditions:
        lines = _lines(condition, CONDITION, max(wrap - lead, _LEAST_WRAP) if low else wrap)
        entries.append(Box(left, top, widest(lines, CONDITION) * SLACK, len(lines) * LINE))
        x, y = left - _INDENT + 4.5 if heading else 0, top + LINE / 2
        ticks.append((x, y))
        if heading:
            corner = x - _TICK_BOX / 2, y - _TICK_BOX / 2
            marks.append(Shape(*corner, _TICK_BOX, _TICK_BOX, None, 1.5, theme.muted))
        marks += paragraph(left, top, lines, CONDITION, theme.text)
        top += len(lines) * LINE
    right, height = max(entry.right for entry in entries), top + edge
    if not low:
        right = max(right, _PAD + head + text_width(face.name, CONDITION) * SLACK)
        marks.append(_flush_right(right, edge, face.name, theme.muted))
    width, colours = right + _PAD, (theme.card, theme.edge)
    frame = Shape(0, 0, width, height, theme.card, RADIUS, theme.edge, 1.2)
    knob = (width + 4, height / 2) if low else (width / 2, height + 2)
    return NodeCard(
        width, height, (frame, *marks), *colours, knob, knob, tuple(entries), tuple(ticks)
    )


def _leaf_card(face: LeafText, theme: Theme, wrap: float) -> NodeCard:
    title = _lines(face.title, HEADING, wrap * 2 / 3)
    marks: list[Mark] = [*paragraph(_PAD, _PAD_ABOVE, title, HEADING, theme.text)]
    top: float = _PAD_ABOVE + len(title) * LINE
    rows, *rates = face.lines
    # Without this, they would be read as the rates of the leaf's own class.
    about = _lines(f"Of {face.outcome}:", CONDITION, wrap * 2 / 3) if rates and face.outcome else ()
    for lines, ink in (([rows], theme.text), (about, theme.muted), (rates, theme.text)):
        marks += paragraph(_PAD, top, lines, CONDITION, ink)
        top += len(lines) * LINE
    last = text_width(face.name, CONDITION) + _weak_width(face)
    inner = max(widest(title, HEADING), widest((*face.lines, *about), CONDITION), last) * SLACK
    marks.append(Text(_PAD, top, face.name, CONDITION, theme.muted))
    if face.weak:
        marks.append(_flush_right(_PAD + inner, top, face.weak, theme.warning, HEADING))
    top += LINE + 2
    marks += _bar(face, theme, _PAD, top, inner)
    width, height = inner + 2 * _PAD, top + _BAR + _PAD
    frame = _leaf_frame(face, theme, width, height)
    # A folded subtree is a pile of cards.
    sheets = range(0 if face.colour else 2, -1, -1)
    pile = [frame._replace(left=5 * n, top=_SHEET * n, width=width - 10 * n) for n in sheets]
    height += sheets[0] * _SHEET
    knob, tag = (width / 2, height + 2), (width / 2 if face.colour else width - 20, height + 1)
    return NodeCard(width, height, (*pile, *marks), *_leaf_colours(face, theme), knob, tag)


def _leaf_row(face: LeafText, theme: Theme, wrap: float, table: LeafColumns) -> NodeCard:
    title, top = _lines(face.row_title, HEADING, wrap), (ROW_HEIGHT - LINE) / 2
    width, height, ends = table.width, len(title) * LINE + 2 * top, dict(table.ends)
    marks: list[Mark] = [_leaf_frame(face, theme, width, height)]
    marks.append(Text(_PAD, top, _number(face), CONDITION, theme.muted))
    marks += paragraph(table.start, top, title, HEADING, theme.text)
    if face.weak:
        marks.append(_flush_right(table.title_end, top, face.weak, theme.warning, HEADING))
    if face.places:
        left, room = table.title_end + _PAD, _SCALE_COLUMN - _PAD
        marks += _bar(face, theme, left, (ROW_HEIGHT - _BAR) / 2, room)
    marks += [_flush_right(ends[heading], top, text, theme.text) for heading, text in face.cells]
    knob, tag = (width + 4, height / 2), (width + 7 if face.colour else width - 22, height / 2)
    return NodeCard(width, height, tuple(marks), *_leaf_colours(face, theme), knob, tag)


def _bar(face: LeafText, theme: Theme, left: float, top: float, width: float) -> Iterator[Shape]:
    """The shares of the classes, or the whole scale with a mean and its spread marked on it."""
    if face.places:
        low, mean, high = (left + place * width for place in face.places)
        yield Shape(left, top + _BAR / 2 - 0.75, width, 1.5, theme.edge)
        yield Shape(low, top, high - low, _BAR, face.bar[0][0])
        yield Shape(mean - 1, top - 2, 2, _BAR + 4, theme.text)
        return
    for colour, part in face.bar:
        yield Shape(left, top, part * width, _BAR, colour)
        left += part * width


def _number(face: LeafText) -> str:
    return face.name.removeprefix("Leaf ")


def _leaf_colours(face: LeafText, theme: Theme) -> tuple[str, str]:
    if not face.colour:
        return theme.window, theme.edge
    return theme.paper if face.weak else tint(theme.paper, face.colour, 0.16), face.colour


def _leaf_frame(face: LeafText, theme: Theme, width: float, height: float) -> Shape:
    fill, border = _leaf_colours(face, theme)
    return Shape(0, 0, width, height, fill, RADIUS, border, 1.2, bool(face.colour and face.weak))


def _weak_width(face: LeafText) -> float:
    return text_width(face.weak, HEADING) + _PAD if face.weak else 0


def _flush_right(
    right: float, top: float, text: str, ink: str, style: TextStyle = CONDITION
) -> Text:
    return Text(right - text_width(text, style), top, text, style, ink)


def _lines(text: str, style: TextStyle, width: float) -> tuple[str, ...]:
    """A narrow card takes more lines, but breaks no word of a usual length."""
    return wrapped(text, style, max(width, min(WRAP, widest(unbroken(text).split(" "), style) + 1)))
