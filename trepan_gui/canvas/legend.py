"""The key to a tree's colours, bars and edges."""

from trepan.tree.conditions import value_text
from trepan.tree.nodes import Tree
from trepan_gui.canvas.figures import Figure, Mark, Shape, Type, paragraph, widest, wrapped
from trepan_gui.look.class_colours import band_order, class_colours
from trepan_gui.look.theme import Theme

_STYLE = Type(12)
_SWATCH, _INDENT, _BETWEEN = 10, 15, 16
_NOTES = ("Bar: the model's classes at the leaf", "Line width: share of rows")


def legend(tree: Tree, theme: Theme, width: float, most_classes: int) -> Figure:
    """Entries flow in rows no wider than `width`."""
    colours = class_colours(tree)
    named = _classes_to_name(tree, most_classes)
    entries: list[tuple[str | None, str]] = [
        (colours[label], value_text(tree.classes[label])) for label in named
    ]
    if others := len(tree.classes) - len(named):
        entries.append((None, f"and {others:,} more"))
    entries += [(None, note) for note in _NOTES]

    marks: list[Mark] = []
    left = top = right = bottom = 0.0
    for colour, text in entries:
        indent = _INDENT if colour else 0
        lines = wrapped(text, _STYLE, max(width - indent, 100))
        entry_width = indent + widest(lines, _STYLE) * 1.04
        if left and left + entry_width > width:
            left, top = 0, bottom + 2
        if colour:
            swatch_top = top + (_STYLE.line_height - _SWATCH) / 2
            marks.append(Shape(left, swatch_top, _SWATCH, _SWATCH, colour, 2))
        marks += paragraph(left + indent, top, lines, _STYLE, theme.text if colour else theme.muted)
        right = max(right, left + entry_width)
        bottom = max(bottom, top + len(lines) * _STYLE.line_height)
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
