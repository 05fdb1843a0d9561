"""The key to a tree's colours, marks and figures."""

import math
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from trepan.evaluation.fidelity import weak_meaning
from trepan.evaluation.rule_table import RuleTable, class_title
from trepan.tree.names import Names, Quantity
from trepan.tree.nodes import Tree
from trepan_gui.canvas.cards import CONDITION, pin_badge, turn_badge
from trepan_gui.canvas.viewport import TreeViewport
from trepan_gui.kit.class_colours import (
    ColourScale,
    band_order,
    class_colours,
    colour_scale,
    scale_colour,
)
from trepan_gui.kit.figures import (
    SLACK,
    Figure,
    Mark,
    Shape,
    Text,
    TextStyle,
    font_for,
    paragraph,
    printable,
    text_width,
    widest,
    wrapped,
)
from trepan_gui.kit.labels import plain_tip
from trepan_gui.kit.theme import Theme

_CLASSES_IN_LEGEND = 12
_WIDEST_CLASS = 180
# Two lines of legend, so that the tree's room stays the same as keys come and go.
LEGEND_HEIGHT = 34
_SMALL = TextStyle(12)
_SWATCH, _AFTER_SIGN, _BETWEEN = 10, 5, 16
_SCALE_STEPS, _STEP_WIDTH = 12, 7
_LINE_WIDTH = "Line width: share of rows"

_Entry = tuple[Figure | None, str, str]
"""A sign, its meaning, and the colour of the words."""


def legend_notes(
    tree: Tree, rules: RuleTable | None, *, sideways: bool, teacher: str = ""
) -> list[str]:
    """Return what a key says of the figures, bars and lines, the most needed first."""
    notes = rules.notes if rules else {}
    if tree.root.scatter:
        # The scale leaves little room, so each note can go without the others.
        ending = [] if sideways else [_LINE_WIDTH]
        return [*notes.values(), "Bar: the mean and its spread", *ending]
    if sideways:
        # The table's heading names the outcome, and it has the rows that the lines' widths show.
        said = [text for about, text in notes.items() if about != "outcome"]
        return [" ".join(said)] if said else []
    figures = [" ".join(notes.values())] if notes else []
    bar = f"Bar: the {teacher or tree.names.source}'s classes at the leaf"
    return [*figures, bar, _LINE_WIDTH]


def legend(
    tree: Tree,
    theme: Theme,
    width: float,
    most_classes: int,
    notes: Sequence[str] = (),
    *,
    weak: bool = False,
    pins: bool = False,
    turns: bool = False,
    widest_name: float = math.inf,
    style: TextStyle = CONDITION,
) -> Figure:
    """Return a tree's key, in rows no wider than `width`.

    `weak`, `pins` and `turns` add those marks. A key without `notes` is as short as can be.
    """
    colours, scale = class_colours(tree), colour_scale(tree)
    named = [] if scale else _classes_to_name(tree, most_classes)
    titles = {label: class_title(tree.classes[label], tree.names) for label in named}
    entries: list[_Entry] = [
        (_swatch(colours[label]), _shortened(title, style, widest_name), theme.text)
        for label, title in titles.items()
    ]
    if scale:
        entries.append(_scale_entry(scale, tree.names, theme, style, min(widest_name, width / 3)))
    if named and (others := len(tree.classes) - len(named)):
        entries.append((None, f"and {others:,} more", theme.muted))
    if weak:
        sign = Figure(22, 12, (Shape(0, 0, 22, 12, None, 3, theme.text, 1.2, dashed=True),))
        entries.append(
            (sign, f"Weak: {weak_meaning(tree.names)}" if notes else "Weak leaf", theme.warning)
        )
    if turns:
        entries.append((turn_badge(1, theme), "Next to be split", theme.muted))
    if pins:
        entries.append((pin_badge(theme), "Pinned by hand", theme.muted))
    return _flowed([*entries, *((None, note, theme.muted) for note in notes)], style, width)


def _shortened(name: str, style: TextStyle, width: float) -> str:
    if text_width(name, style) <= width:
        return name
    return QFontMetricsF(font_for(style)).elidedText(name, Qt.TextElideMode.ElideMiddle, width)


def _scale_entry(
    scale: ColourScale, names: Names, theme: Theme, style: TextStyle, widest_name: float
) -> _Entry:
    name = _shortened(printable((names.quantity or Quantity()).name), style, widest_name)
    low, high = map(names.of_number, scale)
    start = Text(0, 0, f"{name}: ≤ {low}", style, theme.text)
    left, top = text_width(start.text, style) * SLACK + _AFTER_SIGN, style.line_height - _SWATCH
    width = _SCALE_STEPS * _STEP_WIDTH
    # Each step runs on under the next, so that no seam shows at any zoom.
    steps = (
        Shape(left + at, top / 2, width - at, _SWATCH, scale_colour(at / (width - _STEP_WIDTH)))
        for at in range(0, width, _STEP_WIDTH)
    )
    return Figure(left + width, style.line_height, (start, *steps)), f"≥ {high}", theme.text


def _swatch(colour: str) -> Figure:
    return Figure(_SWATCH, _SWATCH, (Shape(0, 0, _SWATCH, _SWATCH, colour, 2),))


def _flowed(entries: Sequence[_Entry], style: TextStyle, width: float) -> Figure:
    marks: list[Mark] = []
    left = top = right = bottom = 0.0
    for sign, text, ink in entries:
        indent = sign.width + _AFTER_SIGN if sign else 0
        lines = wrapped(text, style, max(width - indent, 100) / SLACK)
        entry_width = indent + widest(lines, style) * SLACK
        if left and left + entry_width > width:
            left, top = 0, bottom
        if sign:
            marks += sign.moved(left, top + (style.line_height - sign.height) / 2)
        marks += paragraph(left + indent, top, lines, style, ink)
        right = max(right, left + entry_width)
        bottom = max(bottom, top + len(lines) * style.line_height)
        left += entry_width + _BETWEEN
    return Figure(right, bottom, tuple(marks))


def _classes_to_name(tree: Tree, most: int) -> list[int]:
    """Where there are too many, those that leaves give go first, then the commonest."""
    given = {leaf.label for leaf in tree.root.leaves}
    ranked = sorted(
        range(len(tree.classes)),
        key=lambda label: (label not in given, -tree.root.real_counts[label]),
    )
    named = set(ranked[:most])
    return [label for label in band_order(tree) or sorted(named) if label in named]


class LegendStrip(QWidget):
    """Shows as much of the key to a view's tree as fits on two lines."""

    def __init__(self, view: TreeViewport) -> None:
        super().__init__()
        self._view = view
        self.figure = Figure(0, 0, ())
        self.setAccessibleName("Legend")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        view.arranged.connect(self._lay_out)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.figure.paint_at(painter, 1, round((self.height() - self.figure.height) / 2))

    def _lay_out(self) -> None:
        """What does not fit on two lines is left to the tooltip."""
        scene, arrangement = self._view.scene, self._view.arrangement
        if not (scene and arrangement):
            return
        sideways = arrangement.style.sideways
        tree, turns = scene.tree, bool(scene.turns)
        pins = any(node.pinned for node in tree.nodes.values())
        weak = bool(scene.rules and any(row.weak for row in scene.rules.rows))
        notes = legend_notes(tree, scene.rules, sideways=sideways, teacher=scene.teacher)
        self.setToolTip(plain_tip("\n".join([f"Weak: {weak_meaning(tree.names)}"] * weak + notes)))
        classes = min(len(tree.classes), _CLASSES_IN_LEGEND)
        fewer_notes = ((classes, notes[:count]) for count in range(len(notes), 0, -1))
        fewer_classes = ((count, notes[:0]) for count in range(classes, -1, -1))
        for most, said in (
            *fewer_notes,
            *([(0, notes[:1])] if scene.rules else []),
            *fewer_classes,
        ):
            figure = legend(
                *(tree, scene.theme, self.width() - 2, most, said),
                weak=weak,
                pins=pins,
                turns=turns,
                widest_name=_WIDEST_CLASS,
                style=_SMALL,
            )
            if figure.height <= LEGEND_HEIGHT:
                break
        self.setFixedHeight(max(round(figure.height), LEGEND_HEIGHT))
        if figure != self.figure:
            self.figure = figure
            self.update()
