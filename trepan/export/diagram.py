"""A picture of a tree as boxes, words and lines, for a format that draws them itself.

All lengths are in points, from the top left of the picture. Colours are written "#rrggbb".
"""

from typing import NamedTuple


class TextRun(NamedTuple):
    """Words on a line. `left` counts from the left side of their box."""

    left: float
    text: str
    bold: bool
    colour: str


class DiagramBox(NamedTuple):
    """A rectangle with lines of words. Without `fill` and `border`, only the words are seen."""

    name: str
    """Such as "Leaf 3". The name of a node's box is its own."""
    left: float
    top: float
    width: float
    height: float
    fill: str | None = None
    border: str | None = None
    dashed: bool = False
    lines: tuple[tuple[TextRun, ...], ...] = ()
    """They are wrapped already, and fit the box in Arial."""
    text_top: float = 0
    """From the top of the box to the top of the first line."""
    type_size: float = 0
    line_height: float = 0


class DiagramEdge(NamedTuple):
    """A line of right angles from the side of one named box to the side of another."""

    start: str
    end: str
    points: tuple[tuple[float, float], ...]
    """Three for a line with one corner, and four for one with two, which may lie straight."""
    width: float
    colour: str


class Diagram(NamedTuple):
    """The edges, and the boxes that are drawn over them in their order."""

    edges: tuple[DiagramEdge, ...]
    boxes: tuple[DiagramBox, ...]

    @property
    def smallest_type(self) -> float:
        """The size of the smallest words."""
        return min(box.type_size for box in self.boxes if box.lines)
