"""Charts and listings as plain values, which the window, a file and a report all draw.

Their words are final, so they can be shown without the model and the table.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from trepan.evaluation.shares import Share

MOST_KEPT, MOST_BARS, MOST_SINGLE_CURVES, MOST_LISTED = 40, 40, 50, 500
MOST_SERIES, MOST_POINTS, MOST_NODES = 6, 300, 30

FIGURE = re.compile(r"([-+−]?\d[\d.,]*%?|[–—])?")


class Ink(StrEnum):
    """The role of a bar's or a line's colour, which a theme turns into a real one."""

    MAIN = "main"
    OPPOSITE = "opposite"
    QUIET = "quiet"


@dataclass(frozen=True)
class Bar:
    """One horizontal bar, from `start` to `end`, with any 95% interval of its end."""

    label: str
    figure: str
    """Its value in words."""
    start: float
    end: float
    interval: tuple[float, float] | None = None
    ink: Ink = Ink.MAIN


@dataclass(frozen=True)
class Curves:
    """A partial dependence plot: the average curve over those of single rows."""

    x_name: str
    points: tuple[tuple[float, float, float], ...]
    """A column's value, the average score there, and its error. The values rise."""
    singles: tuple[tuple[float, ...], ...]
    """Single rows' scores at those values."""
    thresholds: tuple[float, ...]


@dataclass(frozen=True)
class Series:
    """A named line through at most `MOST_POINTS` (x, y) points, or those points as dots.

    One without a name is left out of the key.
    """

    name: str
    points: tuple[tuple[float, float], ...]
    ink: Ink = Ink.MAIN
    is_line: bool = True
    intervals: tuple[tuple[float, float], ...] = ()
    """None, or the 95% interval of each point's y."""


@dataclass(frozen=True)
class Plot:
    """At most `MOST_SERIES` series on two axes, which fit their values."""

    x_name: str
    series: tuple[Series, ...]
    x_in_percent: bool = True
    diagonal: str = ""
    """What the line y = x stands for, if it is drawn."""
    mark: tuple[float, str] | None = None
    """The x of an upright line, and its label."""


@dataclass(frozen=True)
class GraphNode:
    """A column in a graph, with the share of each of its states."""

    name: str
    bars: tuple[tuple[str, float], ...]
    is_fixed: bool = False
    is_marked: bool = False


@dataclass(frozen=True)
class Graph:
    """At most `MOST_NODES` nodes, and arrows that each lead from one's position to another's."""

    nodes: tuple[GraphNode, ...]
    arrows: tuple[tuple[int, int], ...]
    marked: tuple[int, ...] = ()
    """The positions of the arrows that stand out."""


@dataclass(frozen=True)
class Listing:
    """A table of words, such as a scorecard or a list of rules."""

    titles: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    """At most `MOST_LISTED`, each with one text for each title."""

    def holds_figures(self, column: int) -> bool:
        """Return whether a column has only numbers, and so lines up on the right."""
        texts = [row[column] for row in self.rows]
        return any(texts) and all(map(FIGURE.fullmatch, texts))


@dataclass(frozen=True)
class Chart:
    """A titled result: its sentence, and any bars, curves or plot, and listing."""

    title: str
    sentence: str
    axis: str
    """What the bars' lengths and the heights of curves or a plot measure."""
    bars: tuple[Bar, ...] = ()
    curves: Curves | None = None
    key: tuple[tuple[Ink, str], ...] = ()
    in_percent: bool = True
    source: str = ""
    """The model, table and tree that it was measured on."""
    row: tuple[tuple[str, str], ...] = ()
    """Each column and cell of the row that it is about, if it is about one."""
    listing: Listing | None = None
    is_amount: bool = False
    """Whether the axis is in an amount's own units, and so fits its values, however far from 0."""
    plot: Plot | None = None
    """In place of `curves`."""
    graph: Graph | None = None
    """In place of all other drawing."""

    @property
    def is_drawn(self) -> bool:
        """Whether it has a drawing, and not only words."""
        return bool(self.bars or self.curves or self.plot or self.graph)

    def bar_text(self, bar: Bar) -> str:
        """Return one bar in words, with what its colour means."""
        meaning = dict(self.key).get(bar.ink)
        return f"{bar.label}: {bar.figure}." + (f" {meaning}." if meaning else "")

    @property
    def row_text(self) -> str:
        """A sentence on the cells of the row that it is about, or "" if it is about none."""
        cells = "; ".join(f"{column}: {cell}" for column, cell in self.row)
        return f"The row has {cells}." if cells else ""


class Analysis:
    """A result beyond the tree. It prints as its findings, and its charts can go in the report."""

    @property
    def charts(self) -> tuple[Chart, ...]:
        """The one with the main finding first."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(
            f"{c.title}{':' * (c.title[-1:] != '?')} {c.sentence}" for c in self.charts
        )


def share_bar(label: str, share: Share, ink: Ink = Ink.MAIN) -> Bar:
    """Return the bar of a share, with its interval and its count."""
    return Bar(label, share.full_text, 0, share.value, share.interval, ink)


def shared_out(wanted: Sequence[int], room: int) -> list[int]:
    """Return a listing's column widths: narrow ones as wanted, and the rest shared out."""
    if 0 < sum(wanted) <= room:
        # Spread evenly, or one column would part its neighbours by all that is spare.
        spare, left_over = divmod(room - sum(wanted), len(wanted))
        return [width + spare + (place < left_over) for place, width in enumerate(wanted)]
    widths, rising = list(wanted), sorted(range(len(wanted)), key=wanted.__getitem__)
    for done, place in enumerate(rising):
        widths[place] = min(wanted[place], max(room // (len(rising) - done), 1))
        room -= widths[place]
    return widths
