"""The diagram of a network's layers, in which a unit is chosen by a click or the arrow keys."""

from collections.abc import Collection

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainterPath, QPen, QResizeEvent

from trepan.network.units.results import Link, Unit
from trepan.wording import counted
from trepan_gui.features.network.diagram_layout import (
    FOOT,
    SIGNS,
    SWATCH,
    DiagramLayout,
    NodeBox,
    NodeId,
    TierBoxes,
    UnitGraph,
    lay_out,
    least_width,
)
from trepan_gui.features.network.unit_state import LinkCount
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.chart import ORANGE, ChartPainter, ChartWidget, KeyEntry
from trepan_gui.kit.figures import SLACK, Text, TextStyle, font_for, printable, text_width
from trepan_gui.kit.plot_saving import PlotSheet
from trepan_gui.kit.theme import LIGHT, Theme, tint

_NAME, _NUMBER, _NOTE = TextStyle(12), TextStyle(10), TextStyle(11)
_DASH, _DASH_GAP = 7, 2.5

MEANING = (
    "A wider link moves its unit's sum more over the rows used, compared with others between the "
    "same two layers. A more deeply shaded column or unit matters more."
)
_SAVED_WIDTH, _SAVED_HEIGHT, _SAVED_STEP, _SAVED_PITCH = 760, (260, 720), 130, 18
_UNLIT = 0.6


def _name_width(text: str) -> float:
    return text_width(printable(text), _NAME) * SLACK


def link_key(graph: UnitGraph, theme: Theme) -> list[KeyEntry]:
    """Return the key to the kinds of link that this network has."""
    used = {link.sign for link in graph.layout.links}
    return [
        KeyEntry(text.capitalize(), _ink(sign, theme), "dashes" if sign < 0 else "line")
        for sign, text in SIGNS.items()
        if sign in used
    ]


def _paint_links(chart: ChartPainter, plan: DiagramLayout, presence: float = 1) -> None:
    """With less `presence` they fade, so that the lit ones stand out."""
    for link in plan.links:
        _link(chart, plan, link, presence * (0.3 + 0.6 * link.strength))


def _paint_nodes(
    chart: ChartPainter,
    graph: UnitGraph,
    plan: DiagramLayout,
    chosen: Unit | None = None,
    lit: NodeId | None = None,
    named: Collection[NodeId] = (),
) -> None:
    """`lit` shows all its strong links. `named` are those in the chosen unit's M-of-N rule."""
    for link in plan.links_of(graph, lit):
        _link(chart, plan, link, 1)
    columns, *layers, classes = plan.stacks
    if graph.has_output_tier:
        _fan(chart, graph, layers[-1], classes)
    for box in columns.boxes:
        _column(chart, box, box.node.id == lit or box.node.id in named)
    for box in (box for layer in layers for box in layer.boxes):
        node_id = box.node.id
        _unit(chart, box, node_id == chosen, node_id == lit or node_id in named)
    for box in classes.boxes:
        _class(chart, box, box.node.id == chosen, box.node.id == lit)
    for stack in plan.stacks:
        _captions(chart, plan, stack)


def _ink(sign: int, theme: Theme) -> str:
    return {1: theme.accent, -1: ORANGE, 0: theme.muted}[sign]


def _curve(start: NodeBox, end: NodeBox) -> QPainterPath:
    half = (start.right + end.left) / 2
    path = QPainterPath(QPointF(start.right, start.middle))
    path.cubicTo(half, start.middle, half, end.middle, end.left, end.middle)
    return path


def _link(chart: ChartPainter, plan: DiagramLayout, link: Link, depth: float) -> None:
    width = 0.7 + 2.8 * link.strength
    colour = QColor(tint(chart.theme.paper, _ink(link.sign, chart.theme), round(depth, 2)))
    pen = QPen(colour, width, c=Qt.PenCapStyle.FlatCap)
    if link.sign < 0:
        pen.setDashPattern([_DASH / width, _DASH_GAP / width])
    chart.painter.strokePath(_curve(plan.boxes[link.source], plan.boxes[link.target]), pen)


def _fan(chart: ChartPainter, graph: UnitGraph, outputs: TierBoxes, classes: TierBoxes) -> None:
    for output in outputs.boxes:
        for box in classes.boxes:
            chart.painter.strokePath(_curve(output, box), QPen(QColor(chart.theme.edge), 1.2))
    if graph.layout.layers[-1][0].stands_for is not None:
        chart.set_font(font_for(_NOTE))
        for box, state, shift in zip(classes.boxes, ("off", "on"), (-7, 8), strict=False):
            chart.write(state, box.left - 6, box.middle + shift, chart.theme.muted, 1)


def _column(chart: ChartPainter, box: NodeBox, is_marked: bool) -> None:
    theme, room = chart.theme, box.width - SWATCH - 2
    ink, border = (theme.accent, theme.accent) if is_marked else (theme.text, theme.edge)
    chart.set_font(font_for(_NAME))
    chart.write(box.node.text, box.left + room, box.middle, ink, 1, room)
    fill = tint(theme.paper, theme.text, 0.05 + 0.6 * box.weight)
    dot = QRectF(box.right - 9, box.middle - 4.5, 9, 9)
    chart.rounded_box(dot, 4.5, fill, border, 1.6 if is_marked else 1)


def _unit(chart: ChartPainter, box: NodeBox, is_chosen: bool, is_marked: bool) -> None:
    theme = chart.theme
    fill = theme.accent if is_chosen else tint(theme.paper, theme.text, 0.02 + 0.24 * box.weight)
    border = theme.accent if is_chosen or is_marked else theme.edge
    chart.rounded_box(_area(box), box.height / 2, fill, border, 1.6 if is_marked else 0.8)
    ink = theme.on_accent if is_chosen else theme.text if box.weight else theme.muted
    chart.set_font(font_for(_NUMBER))
    chart.write(box.node.text, box.left + box.width / 2, box.middle, ink, 0.5)


def _class(chart: ChartPainter, box: NodeBox, is_chosen: bool, is_lit: bool) -> None:
    theme, swatch = chart.theme, QRectF(box.left, box.middle - SWATCH / 2, SWATCH, SWATCH)
    if is_chosen:
        chart.rounded_box(swatch.adjusted(-2.5, -2.5, 2.5, 2.5), 5, theme.paper, theme.accent, 1.6)
    chart.rounded_box(swatch, 3, box.node.colour)
    ink = theme.accent if is_chosen or is_lit else theme.text
    chart.set_font(font_for(_NAME))
    chart.write(box.node.text, box.left + SWATCH + 6, box.middle, ink, 0, box.width - SWATCH - 5)


def _area(box: NodeBox) -> QRectF:
    return QRectF(box.left, box.middle - box.height / 2, box.width, box.height)


def _captions(chart: ChartPainter, plan: DiagramLayout, stack: TierBoxes) -> None:
    box = stack.boxes[0]
    anchor = 1 if stack is plan.stacks[0] else 0 if stack is plan.stacks[-1] else 0.5
    more = f"+{stack.left_out:,} more" if stack.left_out else ""
    for text, top in ((stack.title, 0), (more, plan.height - FOOT + 2)):
        left = box.left + (box.width - text_width(text, _NOTE)) * anchor
        Text(max(left, 0), top, text, _NOTE, chart.theme.muted).paint(chart.painter)


class NetworkDiagram(ChartWidget):
    """Draws a network's columns, units, classes and strong links. It picks a `Unit`."""

    replanned = Signal()

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("Diagram of the network. The arrow keys choose a unit", appearance)
        self.graph: UnitGraph | None = None
        self.plan: DiagramLayout | None = None
        self.chosen: Unit | None = None
        self.hovered: NodeId | None = None
        self._links, self._source = LinkCount.SOME, ""
        self._named: Collection[NodeId] = ()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_graph(
        self,
        graph: UnitGraph,
        links: LinkCount,
        chosen: Unit,
        named: Collection[NodeId],
        source: str,
    ) -> None:
        """Draw a network with the `chosen` unit's links, and mark the `named` nodes.

        `source` starts the caption of the saved plot.
        """
        self._named, self._source = named, source
        if (graph, links, chosen) != (self.graph, self._links, self.chosen):
            self.graph, self._links, self.chosen, self.hovered = graph, links, chosen, None
            self.setMinimumWidth(least_width(graph))
            self.setAccessibleDescription(graph.tip(chosen))
            self._replan()
        self.update()

    def light(self, node_id: NodeId | None) -> None:
        """Show this node's links in place of the chosen unit's, until called with None."""
        if node_id != self.hovered:
            self.hovered = node_id
            self.update()

    def sheet(self) -> PlotSheet:
        """Return the diagram as a plot to save, laid out afresh with no unit chosen."""
        graph = self.graph
        assert graph
        low, high = _SAVED_HEIGHT
        height = min(max(_SAVED_PITCH * max(len(t.nodes) + 2 for t in graph.tiers), low), high)
        width = max(_SAVED_WIDTH, _SAVED_STEP * len(graph.tiers))
        plan = lay_out(graph, width, height, self._links, None, _name_width)

        def paint(chart: ChartPainter) -> None:
            _paint_links(chart, plan)
            _paint_nodes(chart, graph, plan)

        caption = f"{self._source} {links_shown(graph, plan)}. {MEANING}"
        title, size = "The network's strong links", QSize(width, height)
        return PlotSheet(title, caption, key=link_key(graph, LIGHT), size=size, paint=paint)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._replan()

    def paint(self, chart: ChartPainter) -> None:
        if not (self.graph and (plan := self.plan) and self.chosen):
            return
        theme, lit = chart.theme, self.chosen if self.hovered is None else self.hovered
        # Hundreds of smooth curves take too long to paint at each move of the pointer.
        self.paint_cached(chart, self._paint_unlit, (plan.boxes, plan.links))
        if self.hasFocus() and (box := plan.boxes.get(self.chosen)):
            halo = tint(theme.paper, theme.accent, 0.25)
            chart.rounded_box(_area(box).adjusted(-4, -3, 4, 3), 9, halo)
        _paint_nodes(chart, self.graph, plan, self.chosen, lit, self._named)

    def item_at(self, point: QPointF) -> Unit | None:
        node_id = self._node_at(point)
        return self.graph.unit_at(node_id) if self.graph and node_id is not None else None

    def tip_at(self, point: QPointF) -> str:
        node_id = self._node_at(point)
        return self.graph.tip(node_id) if self.graph and node_id is not None else ""

    def step(self, right: int, down: int) -> bool:
        if self.plan and self.chosen:
            self.picked.emit(self.plan.neighbour(self.chosen, right, down))
        return bool(self.plan and self.chosen)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.light(self._node_at(event.position()))
        super().mouseMoveEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.light(None)

    def _node_at(self, point: QPointF) -> NodeId | None:
        return self.plan.node_at(point.x(), point.y()) if self.plan else None

    def _paint_unlit(self, chart: ChartPainter) -> None:
        assert self.plan
        chart.box(0, 0, chart.width, chart.height, chart.theme.paper)
        _paint_links(chart, self.plan, _UNLIT)

    def _replan(self) -> None:
        if self.graph:
            width = max(self.width(), self.minimumWidth())
            self.plan = lay_out(
                self.graph, width, self.height(), self._links, self.chosen, _name_width
            )
            self.replanned.emit()


def links_shown(graph: UnitGraph, plan: DiagramLayout, chosen: Unit | None = None) -> str:
    """Return the sentence that says how many of the network's links are drawn."""
    count = len({*plan.links, *plan.links_of(graph, chosen)})
    return f"Shows {count:,} of {counted(graph.link_count, 'link')}"
