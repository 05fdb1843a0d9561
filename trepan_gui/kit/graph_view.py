"""Paints a chart's `Graph`: a card of bars for each node, and the arrows between them."""

import math
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainterPathStroker

from trepan.charts import Graph, GraphNode
from trepan.evaluation.shares import percent
from trepan_gui.kit.chart import ORANGE, ChartPainter
from trepan_gui.kit.figures import TextStyle, font_for
from trepan_gui.kit.graph_layout import GraphLayout, on_grid, paint_arrow
from trepan_gui.kit.theme import TIGHT, tint

_WIDTH, _TITLE, _LINE, _FIGURE = 164, 20, 15, 42

Spot = tuple[int, int]
"""A node and one of its bars."""


def _layout(graph: Graph) -> GraphLayout:
    return _laid_out(tuple(len(node.bars) for node in graph.nodes), graph.arrows)


@lru_cache(maxsize=16)
def _laid_out(bar_counts: tuple[int, ...], arrows: tuple[tuple[int, int], ...]) -> GraphLayout:
    return on_grid([(_WIDTH, _TITLE + _LINE * n + TIGHT) for n in bar_counts], arrows, (56, 30))


def graph_height(graph: Graph, width: int) -> int:
    """Return the pixels that a graph takes at this width."""
    size = _layout(graph).size
    return math.ceil(size.height() * min(1, width / size.width()))


def item_in(graph: Graph, room: QSize, point: QPointF) -> Spot | int | None:
    """Return the bar at a point, or the position of the arrow there."""
    layout = _layout(graph)
    point = layout.fitted(room).inverted()[0].map(point)
    for node, box in enumerate(layout.boxes):
        if box.contains(point):
            bar = int((point.y() - box.top() - _TITLE) // _LINE)
            return (node, bar) if 0 <= bar < len(graph.nodes[node].bars) else None
    reach = QPainterPathStroker()
    reach.setWidth(10)
    near = (at for at, way in enumerate(layout.ways) if reach.createStroke(way).contains(point))
    return next(near, None)


def item_text(graph: Graph, item: Spot | int | None) -> str:
    """Return a bar or an arrow in words."""
    if isinstance(item, tuple):
        state, share = graph.nodes[item[0]].bars[item[1]]
        return f"{graph.nodes[item[0]].name}: {state}, {percent(share)}"
    return "" if item is None else " → ".join(graph.nodes[at].name for at in graph.arrows[item])


def paint_graph(graph: Graph, chart: ChartPainter, chosen: object = None) -> None:
    """Fill the chart with a graph. The `chosen` bar or arrow stands out."""
    layout, theme = _layout(graph), chart.theme
    chart.painter.setTransform(layout.fitted(chart.size), True)
    chart.width = math.ceil(layout.size.width())
    for at, way in enumerate(layout.ways):
        colour, width = (ORANGE, 2.2) if at in graph.marked else (theme.muted, 1.1)
        paint_arrow(chart, way, *((theme.accent, 3) if at == chosen else (colour, width)))
    for at, (node, box) in enumerate(zip(graph.nodes, layout.boxes, strict=True)):
        _paint_node(node, box, chart)
        if isinstance(chosen, tuple) and chosen[0] == at:
            bar = QRectF(box.left() + 2, box.top() + _TITLE + chosen[1] * _LINE, _WIDTH - 4, _LINE)
            chart.rounded_box(bar, 2, rim=theme.text)


def _paint_node(node: GraphNode, box: QRectF, chart: ChartPainter) -> None:
    theme, left, room = chart.theme, box.left() + TIGHT, box.width() - 2 * TIGHT
    rim = (theme.accent, 2) if node.is_fixed else (ORANGE, 2) if node.is_marked else (theme.edge, 1)
    chart.rounded_box(box, 5, theme.card, *rim)
    chart.set_font(font_for(TextStyle(12, bold=True)))
    chart.write(node.name, left + 2, box.top() + _TITLE / 2 + 1, theme.text, room=room - TIGHT)
    chart.set_font(font_for(TextStyle(11)))
    for at, (state, share) in enumerate(node.bars):
        top, is_set = box.top() + _TITLE + at * _LINE, node.is_fixed and share > 0
        fill = theme.accent if is_set else tint(theme.card, theme.accent, 0.3)
        chart.box(left, top + 1, room * share, _LINE - 2, fill)
        ink, middle = theme.on_accent if is_set else theme.text, top + _LINE / 2
        chart.write(state, left + 2, middle, ink, 0, room - _FIGURE, Qt.TextElideMode.ElideRight)
        chart.write("fixed" if is_set else percent(share), left + room - 2, middle, ink, 1)
