"""Lays a graph out on a grid, with short arrows that go round the nodes.

Layers would be the custom. But a learnt graph is mostly one long chain, which no screen holds.
"""

import heapq
import math
import random
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, QSizeF
from PySide6.QtGui import QColor, QPainterPath, QPen, QTransform

from trepan_gui.kit.chart import ChartPainter, Colour

Edge = tuple[int, int]
_HEAD, _CORNER, _TRIES_A_NODE = 8, 16, 300


class GraphLayout(NamedTuple):
    """Where each node stands, and the way of each arrow, in the order in which they were given."""

    size: QSizeF
    boxes: list[QRectF]
    ways: list[QPainterPath]

    def fitted(self, room: QSize, most: float = 1.3) -> QTransform:
        """Return what centres it in a room, as large as fits, up to a zoom of `most`."""
        zoom = min(room.width() / self.size.width(), room.height() / self.size.height(), most)
        spare = room.toSizeF() - self.size * zoom
        return QTransform(zoom, 0, 0, zoom, spare.width() / 2, spare.height() / 2)


def on_grid(
    sizes: Sequence[tuple[float, float]],
    edges: Sequence[Edge],
    gaps: tuple[float, float],
    *,
    has_start: bool = False,
) -> GraphLayout:
    """Place nodes of these sizes, with `gaps` across and down. No edge may be a loop.

    With `has_start`, the first node is drawn towards the top left.
    """
    cells = _cells(len(sizes), edges, has_start)
    middles, whole = [], []
    for axis, gap in enumerate(gaps):
        places = [cell[axis] for cell in cells]
        lines = sorted(set(places))
        rooms = [
            gap + max(size[axis] for size, at in zip(sizes, places, strict=True) if at == line)
            for line in lines
        ]
        ends = list(accumulate(rooms))
        middles.append([ends[at] - rooms[at] / 2 for at in map(lines.index, places)])
        whole.append(ends[-1])
    boxes = [
        QRectF(x - width / 2, y - height / 2, width, height)
        for x, y, (width, height) in zip(*middles, sizes, strict=True)
    ]
    ways, detours = [], 0
    for tail, head in edges:
        # Each detour keeps its own distance, so that two in one gap can be told apart.
        corners = _route(boxes, tail, head, min(gaps) * (0.25 + 0.1 * (detours % 3)))
        detours += len(corners) > 2
        if (head, tail) in edges and len(corners) == 2:
            # Two arrows between one pair bow apart.
            line = QLineF(*corners)
            normal = line.normalVector().unitVector()
            corners.insert(1, line.center() + (normal.p2() - normal.p1()) * _CORNER * 1.3)
        ways.append(_way(corners, boxes[tail], boxes[head]))
    return GraphLayout(QSizeF(*whole), boxes, ways)


def _cells(count: int, edges: Sequence[Edge], has_start: bool) -> list[tuple[int, int]]:
    """Anneal the cells, so that arrows are short, lead right, and cross few nodes or others."""
    import numpy as np

    columns = 4 if count <= 16 else 5
    total = columns * max(math.ceil(1.15 * count / columns), 3)
    spots = np.array([complex(at % columns, at // columns) for at in range(total)])
    along = spots[None] - spots[:, None]
    # For a line from a first cell to a second: how far along it a third is, and how far aside.
    seen = along[:, None] / np.where(along, along, 1)[:, :, None]
    aside = seen.imag * abs(along)[:, :, None]
    blocks = (seen.real > 0.01) & (seen.real < 0.99) & (abs(aside) < 0.5)
    sides, lengths = np.sign(aside.round(6)), abs(along) + 0.4 * (along.real < 0)
    tails, heads = np.array(edges, int).reshape(-1, 2).T

    def cost(order: list[int]) -> float:
        taken = np.array(order[:count])
        starts, ends = taken[tails], taken[heads]
        side = sides[starts, ends]
        parts = side[:, starts] * side[:, ends] < 0
        clutter = 3 * blocks[starts, ends][:, taken].sum() + 0.4 * (parts & parts.T).sum()
        clutter += has_start * (2 * spots[order[0]].real + 0.2 * spots[order[0]].imag)
        # The last term keeps nodes without arrows together, and the picture low.
        return float(lengths[starts, ends].sum() + clutter + 0.15 * spots[taken].imag.sum())

    order, dice, tries = list(range(total)), random.Random(0), _TRIES_A_NODE * min(count, 16)
    now = cost(order)
    for done in range(tries):
        tried, a, b = order.copy(), dice.randrange(count), dice.randrange(total)
        tried[a], tried[b] = tried[b], tried[a]
        if (new := cost(tried)) < now + dice.expovariate(1) * 1.2 * (1 - done / tries):
            order, now = tried, new
    return [(at % columns, at // columns) for at in order[:count]]


def _route(boxes: Sequence[QRectF], tail: int, head: int, clearance: float) -> list[QPointF]:
    """The shortest line between two nodes' middles that keeps clear of the others, by A*."""
    others = [box for at, box in enumerate(boxes) if at not in (tail, head)]
    wide = (box.adjusted(-clearance, -clearance, clearance, clearance) for box in others)
    points = [boxes[tail].center(), boxes[head].center()]
    points += (
        p for b in wide for p in (b.topLeft(), b.topRight(), b.bottomLeft(), b.bottomRight())
    )
    walls = [box.adjusted(-3, -3, 3, 3) for box in others]
    # A line through a box meets one of its diagonals.
    diagonals = [QLineF(b.topLeft(), b.bottomRight()) for b in walls]
    diagonals += [QLineF(b.topRight(), b.bottomLeft()) for b in walls]
    waiting, reached = [(0.0, 0.0, [0, 0])], set[int]()
    while waiting:
        _, length, way = heapq.heappop(waiting)
        if way[-1] in reached:
            continue
        step, meeting = QLineF(points[way[-2]], points[way[-1]]), QLineF.IntersectionType
        if any(step.intersects(each)[0] == meeting.BoundedIntersection for each in diagonals):
            continue
        if way[-1] == 1:
            return [points[at] for at in way[1:]]
        reached.add(way[-1])
        for at in set(range(len(points))) - reached:
            so_far = length + QLineF(step.p2(), points[at]).length() + 1
            guess = so_far + QLineF(points[at], points[1]).length()
            heapq.heappush(waiting, (guess, so_far, [*way, at]))
    return points[:2]


def _way(corners: Sequence[QPointF], start: QRectF, end: QRectF) -> QPainterPath:
    """The line through the corners, rounded at them, from the rim of one box to the other's."""

    def rim(box: QRectF, towards: QPointF) -> QPointF:
        out = towards - box.center()
        return box.center() + out / (
            2 * max(abs(out.x()) / box.width(), abs(out.y()) / box.height())
        )

    points = [rim(start, corners[1]), *corners[1:-1], rim(end, corners[-2])]
    way = QPainterPath(points[0])
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        legs = QLineF(corner, before), QLineF(corner, after)
        into, out_of = (leg.pointAt(min(0.5, _CORNER / (leg.length() or 1))) for leg in legs)
        way.lineTo(into)
        way.quadTo(corner, out_of)
    way.lineTo(points[-1])
    return way


def paint_arrow(chart: ChartPainter, way: QPainterPath, colour: Colour, width: float) -> None:
    """Paint a way with a head at its end."""
    tip = way.pointAtPercent(1)
    back = QLineF(tip, way.pointAtPercent(way.percentAtLength(max(way.length() - _HEAD, 0))))
    chart.painter.strokePath(way, QPen(QColor(colour), width))
    sides = (QLineF.fromPolar(_HEAD + width, back.angle() + turn).p2() + tip for turn in (24, -24))
    chart.polygon(((corner.x(), corner.y()) for corner in (tip, *sides)), colour)
