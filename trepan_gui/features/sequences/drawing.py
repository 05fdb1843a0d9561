"""The drawings of an automaton: its states and moves, and the network's states in a plane."""

from collections.abc import Sequence
from functools import lru_cache, partial

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QPainterPath

from trepan.errors import TrepanError
from trepan.sequences.automaton import Automaton
from trepan.sequences.extraction_report import ExtractionReport
from trepan.tree.conditions import value_text
from trepan.wording import counted
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.chart import ChartPainter, ChartWidget, Scale, translucent
from trepan_gui.kit.class_colours import colours_for
from trepan_gui.kit.figures import TextStyle, font_for
from trepan_gui.kit.graph_layout import GraphLayout, on_grid, paint_arrow
from trepan_gui.kit.plot_saving import PlotMenu, PlotSheet
from trepan_gui.kit.scatter_plot import padded
from trepan_gui.kit.theme import APART, NEAR, tint

_MOST_STATES, _MOST_ARROWS = 24, 70
_STATE, _GAPS, _LOOP, _LABEL_ROOM, _MOST_NAMED = (84, 42), (116, 84), 36, 150, 3


def why_not_drawn(automaton: Automaton) -> str:
    """Return why an automaton is too large for a picture, or "" if it is not."""
    if automaton.n_states <= _MOST_STATES and len(automaton.arrows()) <= _MOST_ARROWS:
        return ""
    size = f"{counted(automaton.n_states, 'state')} and {counted(len(automaton.arrows()), 'arrow')}"
    return (
        f"With {size}, this automaton is too large to draw. The limits are {_MOST_STATES} and "
        f"{_MOST_ARROWS}. Ask for fewer states, or save it as DOT, JSON or Python."
    )


@lru_cache(maxsize=4)
def _layout(automaton: Automaton) -> tuple[GraphLayout, dict[tuple[int, int], QPainterPath]]:
    edges = [(tail, head) for tail, head in automaton.arrows() if tail != head]
    layout = on_grid([_STATE] * automaton.n_states, edges, _GAPS)
    ways = dict(zip(edges, layout.ways, strict=True))
    ends = [way.pointAtPercent(share) for way in layout.ways for share in (0, 1)]
    for state in (tail for tail, head in automaton.arrows() if tail == head):
        # A loop takes the side at which fewer arrows meet the state.
        box = layout.boxes[state]
        near = [
            end.y() - box.center().y() for end in ends if box.adjusted(-1, -1, 1, 1).contains(end)
        ]
        side = 1 if sum(y < -NEAR * 2 for y in near) > sum(y > NEAR * 2 for y in near) else -1
        foot = box.center() + QPointF(0, side * box.height() / 2)
        ways[state, state] = loop = QPainterPath(foot - QPointF(NEAR, 0))
        loop.cubicTo(
            *(foot + QPointF(x, side * y) for x, y in ((-22, _LOOP), (22, _LOOP), (NEAR, 0)))
        )
    return layout, ways


def _state_colours(automaton: Automaton) -> tuple[str, ...]:
    return colours_for(
        [str(state) for state in range(automaton.n_states)], [1] * automaton.n_states
    )


def paint_automaton(automaton: Automaton, chart: ChartPainter, path: Sequence[int] = ()) -> None:
    """Fill the chart with an automaton. The last state and move of a `path` stand out."""
    (layout, ways), theme, arrows = _layout(automaton), chart.theme, automaton.arrows()
    chart.painter.save()
    chart.painter.setTransform(layout.fitted(chart.size), True)
    chart.width, latest = round(layout.size.width()), tuple(path[-2:])
    for ends, way in ways.items():
        paint_arrow(chart, way, *((theme.accent, 2.6) if ends == latest else (theme.muted, 1.2)))
    chart.set_font(font_for(TextStyle(12)))
    for (tail, head), way in ways.items():
        symbols = arrows[tail, head]
        others = [len(each) for ends, each in arrows.items() if ends[0] == tail and ends[1] != head]
        text = ", ".join(each.strip() or "␣" for each in symbols)
        if len(symbols) > max(_MOST_NAMED if others else 2, *others, 0):
            text = "any other" if others else "any"
        spot = way.pointAtPercent(0.5 if tail == head else way.percentAtLength(way.length() * 0.42))
        if tail == head:
            spot += QPointF(0, NEAR if spot.y() > layout.boxes[tail].center().y() else -NEAR)
        width = min(chart.text_width(text), _LABEL_ROOM) + 4
        chart.box(spot.x() - width / 2, spot.y() - 7, width, 14, theme.paper)
        chart.write(text, spot.x(), spot.y(), theme.text, 0.5, _LABEL_ROOM)
    for state, (box, colour) in enumerate(
        zip(layout.boxes, _state_colours(automaton), strict=True)
    ):
        rim = (theme.accent, 4) if path[-1:] == [state] else (colour, 1.5)
        chart.rounded_box(box, 10, tint(theme.paper, colour, 0.2), *rim)
        name, (x, y) = f"{state}" if state else "0: start", box.center().toTuple()
        chart.set_font(font_for(TextStyle(11)))
        chart.write(name, x, y - 9, theme.muted, 0.5)
        chart.set_font(font_for(TextStyle(13, bold=True)))
        chart.write(
            value_text(automaton.answers[state]), x, y + 7, theme.text, 0.5, box.width() - NEAR
        )
    chart.painter.restore()


def automaton_sheet(report: ExtractionReport) -> PlotSheet:
    """Return an automaton as a picture to save, or refuse one that is too large."""
    if refusal := why_not_drawn(report.automaton):
        raise TrepanError(refusal)
    size = (_layout(report.automaton)[0].size * 1.2).toSize().expandedTo(QSize(640, 0))
    caption = f"A sequence gets the answer of the state that it ends in. {report.source}"
    return PlotSheet(
        report.headline, caption, size=size, paint=partial(paint_automaton, report.automaton)
    )


class AutomatonView(ChartWidget):
    """Shows an automaton, and how far a typed sequence has come."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("The automaton", appearance)
        self.report: ExtractionReport | None = None
        self.path: list[int] = []
        self.saving = PlotMenu(self, "automaton", self._sheet, in_corner=True)

    def show_report(self, report: ExtractionReport) -> None:
        """Draw a report's automaton, or hide if it is too large."""
        self.report = None if why_not_drawn(report.automaton) else report
        self.setVisible(self.report is not None)
        if self.report:
            self.setFixedHeight(round(_layout(report.automaton)[0].size.height()) + APART)
            moves = report.automaton.arrows().items()
            self.setAccessibleDescription(
                " ".join(f"{a} to {b}: {', '.join(s)}." for (a, b), s in moves)
            )
        self.update()

    def paint(self, chart: ChartPainter) -> None:
        if self.report:
            paint_automaton(self.report.automaton, chart, self.path)

    def _sheet(self) -> PlotSheet:
        assert self.report
        return automaton_sheet(self.report)


class StatesPlot(ChartWidget):
    """The network's states on their two main axes, in the colours of the automaton's states."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("The network's states", appearance)
        self.report: ExtractionReport | None = None
        sheet = PlotSheet(size=QSize(560, 400), paint=self.paint)
        self.saving = PlotMenu(self, self.accessibleName(), lambda: sheet, in_corner=True)

    def paint(self, chart: ChartPainter) -> None:
        if not (self.report and self.report.points):
            return
        points, colours = self.report.points, _state_colours(self.report.automaton)
        x = Scale(*padded([each[0] for each in points], 0.06), 0, chart.width)
        y = Scale(*padded([each[1] for each in points], 0.08), chart.height, 0)
        chart.rounded_box(
            QRectF(0.5, 0.5, chart.width - 1, chart.height - 1), 4, rim=chart.theme.line
        )
        spots: dict[int, list[complex]] = {}
        for across, up, state in points:
            spots.setdefault(state, []).append(spot := complex(x(across), y(up)))
            chart.disc((spot.real, spot.imag), 3, translucent(colours[state % len(colours)], 130))
        for state, own in spots.items() if len(spots) <= _MOST_STATES else ():
            middle = sum(own) / len(own)
            spot = min(own, key=lambda each: abs(each - middle)) + 12
            chart.disc((spot.real, spot.imag), 9, chart.theme.paper, colours[state % len(colours)])
            chart.write(str(state), spot.real, spot.imag, chart.theme.text, 0.5)
