"""Turns the figures that Qt would paint into a `Diagram`, so that a slide has the same layout."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import dropwhile, groupby

from trepan.export.diagram import Diagram, DiagramBox, DiagramEdge, TextRun
from trepan.tree.nodes import Tree
from trepan_gui.canvas.arrangement import Arrangement
from trepan_gui.canvas.cards import CONDITION, LINE, node_name
from trepan_gui.kit.figures import SLACK, Figure, Mark, Shape, Text, text_width
from trepan_gui.kit.theme import Theme

POINTS = 72 / 96
"""In a pixel."""

Place = tuple[float, float, float]
"""Where a figure's origin is on the page, in pixels, and the figure's scale."""


def diagram_of(
    tree: Tree,
    arrangement: Arrangement,
    place: Place,
    words: Mapping[str, tuple[Figure, Place]],
    theme: Theme,
) -> Diagram:
    """Return a whole tree at `place`, with the named figures of `words` around it."""
    x, y, zoom = place
    names = {way: node_name(tree.nodes[node.id]) for way, node in arrangement.nodes.items()}
    edges, boxes = [], [*_loose("Headings", arrangement.headings.marks, place)]
    for way, (_, card, box, edge, _) in arrangement.nodes.items():
        # Of a folded node's pile of cards, only the top one is kept.
        frame, *marks = dropwhile(lambda mark: isinstance(mark, Shape) and mark.top > 0, card.marks)
        assert isinstance(frame, Shape)
        at, name = (x + box.left * zoom, y + box.top * zoom, zoom), names[way]
        texts = [mark for mark in marks if isinstance(mark, Text)]
        if len(card.ticks) > 1:
            # As letters, the bullets move with the words when those are edited.
            texts += [Text(a - 3, b - LINE / 2, "•", CONDITION, theme.muted) for a, b in card.ticks]
        boxes.append(_box(name, frame, texts, at))
        if not card.ticks:
            boxes += _shapes(f"{name}, bar", marks, at)
        if edge:
            corners = [*edge.points[edge.points[0] == edge.points[1] :]]
            ground = None
            if arrangement.style.sideways:
                # The line runs on under its word, so that it can be tied to the box.
                corners[-1], ground = (box.left, box.middle), theme.paper
            points = tuple(((x + a * zoom) * POINTS, (y + b * zoom) * POINTS) for a, b in corners)
            width = edge.width * zoom * POINTS
            edges.append(DiagramEdge(names[way[:-1]], name, points, width, theme.edge))
            (word,) = _loose(f"{name}, {edge.word}", [edge.label(theme.muted)], place)
            boxes.append(word._replace(fill=ground))
    for name, (figure, at) in words.items():
        boxes += _loose(name, figure.marks, at)
    return Diagram(tuple(edges), tuple(boxes))


def _loose(name: str, marks: Sequence[Mark], place: Place) -> Iterator[DiagramBox]:
    """One box around all the words, and one for each shape."""
    if texts := [mark for mark in marks if isinstance(mark, Text)]:
        left, top = min(text.left for text in texts), min(text.top for text in texts)
        right = max(text.left + text_width(text.text, text.style) * SLACK for text in texts)
        bottom = max(text.top + text.style.line_height for text in texts)
        yield _box(name, Shape(left, top, right - left, bottom - top, None), texts, place)
    yield from _shapes(f"{name}, sign", marks, place)


def _shapes(name: str, marks: Sequence[Mark], place: Place) -> list[DiagramBox]:
    shapes = (mark for mark in marks if isinstance(mark, Shape))
    return [_box(name, shape, (), place) for shape in shapes]


def _box(name: str, frame: Shape, texts: Sequence[Text], place: Place) -> DiagramBox:
    scale = place[2] * POINTS
    left, top = place[0] * POINTS + frame.left * scale, place[1] * POINTS + frame.top * scale
    looks = frame.fill, frame.border, frame.dashed
    box = DiagramBox(name, left, top, frame.width * scale, frame.height * scale, *looks)
    if not texts:
        return box
    first, *_ = texts = sorted(texts, key=lambda text: (text.top, text.left))
    lines = (
        tuple(TextRun((t.left - frame.left) * scale, t.text, t.style.bold, t.colour) for t in line)
        for _, line in groupby(texts, lambda text: text.top)
    )
    return box._replace(
        lines=tuple(lines),
        text_top=(first.top - frame.top) * scale,
        type_size=first.style.pixels * scale,
        line_height=first.style.line_height * scale,
    )
