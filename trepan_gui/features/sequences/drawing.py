"""The drawings of an automaton: its states and moves, and the network's states in a plane."""

from collections.abc import Sequence
from functools import lru_cache, partial
from textwrap import wrap
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF
from PySide6.QtGui import QFontMetricsF, QPainterPath

from trepan.errors import TrepanError
from trepan.sequences.automaton import Automaton
from trepan.sequences.extraction_report import ExtractionReport
from trepan.tree.conditions import value_text
from trepan.wording import counted
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.chart import ChartPainter, ChartWidget, Scale, translucent
from trepan_gui.kit.class_colours import colours_for
from trepan_gui.kit.figures import TextStyle, font_for
from trepan_gui.kit.graph_layout import Edge, GraphLayout, on_grid, paint_arrow
from trepan_gui.kit.plot_saving import PlotMenu, PlotSheet
from trepan_gui.kit.scatter_plot import padded
from trepan_gui.kit.theme import APART, NEAR, tint

_MOST_STATES, _MOST_ARROWS = 24, 70
_STATE, _GAPS, _LOOP, _LABEL_ROOM, _MOST_NAMED = (84, 42), (116, 84), 36, 96, 3
_WIDEST_STATE, _KEY_WIDTH, _KEY_LINE = 170, 480, 16
_LABEL, _ANSWER = TextStyle(12), TextStyle(13, bold=True)
_SHARES = (0.45, 0.55, 0.35, 0.65, 0.25, 0.75, 0.15)


def why_not_drawn(automaton: Automaton) -> str:
    """Return why an automaton is too large for a picture, or "" if it is not."""
    if automaton.n_states <= _MOST_STATES and len(automaton.arrows()) <= _MOST_ARROWS:
        return ""
    size = f"{counted(automaton.n_states, 'state')} and {counted(len(automaton.arrows()), 'arrow')}"
    return (
        f"With {size}, this automaton is too large to draw. The limits are {_MOST_STATES} and "
        f"{_MOST_ARROWS}. Ask for fewer states, or save it as DOT, JSON or Python."
    )


class _Drawing(NamedTuple):
    layout: GraphLayout
    ways: dict[Edge, QPainterPath]
    labels: list[tuple[str, QRectF]]
    key: list[str]
    """The lines below the states, with what is too long to stand on an arrow."""


@lru_cache(maxsize=4)
def _drawing(automaton: Automaton) -> _Drawing:
    arrows, metrics = automaton.arrows(), QFontMetricsF(font_for(_LABEL))
    edges = [(tail, head) for tail, head in arrows if tail != head]
    bold = QFontMetricsF(font_for(_ANSWER))
    widest = max(bold.horizontalAdvance(value_text(each)) for each in automaton.answers) + APART
    sizes = [(min(max(widest, _STATE[0]), _WIDEST_STATE), _STATE[1])] * automaton.n_states
    layout = on_grid(sizes, edges, _GAPS, has_start=True)
    ways = dict(zip(edges, layout.ways, strict=True))
    dots = {ends: [way.pointAtPercent(n / 60) for n in range(61)] for ends, way in ways.items()}
    every = [dot for own in dots.values() for dot in own]
    ways = {(a, b): _loop(layout.boxes[a], every) for a, b in arrows if a == b} | ways
    labels, keyed, taken = [], dict[str, str](), list(layout.boxes)
    for ends, way in ways.items():
        if metrics.horizontalAdvance(text := _label(arrows, ends)) > _LABEL_ROOM:
            text = keyed.setdefault(text, f"[{len(keyed) + 1}]")
        spots = [way.pointAtPercent(way.percentAtLength(way.length() * n)) for n in _SHARES]
        if ends[0] == ends[1]:
            top = way.pointAtPercent(0.5)
            spots = [top + QPointF(0, NEAR if top.y() > layout.boxes[ends[0]].y() else -NEAR)]
        half = QPointF(metrics.horizontalAdvance(text) / 2 + 2, 7)
        others = [dot for other, own in dots.items() if other != ends for dot in own]
        # A label keeps off the states and the other labels, and then off the other arrows.
        rooms = [QRectF(spot - half, spot + half) for spot in spots]
        clashes = [(sum(map(r.intersects, taken)), sum(map(r.contains, others))) for r in rooms]
        taken.append(rooms[clashes.index(min(clashes))])
        labels.append((text, taken[-1]))
    width = max(layout.size.width(), _KEY_WIDTH if keyed else 0)
    key = [line for text, mark in keyed.items() for line in wrap(f"{mark} {text}", int(width / 7))]
    size = QSizeF(width, layout.size.height() + _KEY_LINE * (len(key) + bool(key)))
    return _Drawing(layout._replace(size=size), ways, labels, key)


def _label(arrows: dict[Edge, list[str]], ends: Edge) -> str:
    others = [len(own) for other, own in arrows.items() if other[0] == ends[0] and other != ends]
    if len(arrows[ends]) > max(_MOST_NAMED if others else 2, *others, 0):
        return "any other" if others else "any"
    return ", ".join(each.strip() or "␣" for each in arrows[ends])


def _loop(box: QRectF, dots: list[QPointF]) -> QPainterPath:
    """A loop stands above or below its state, where the fewest of the arrows' dots are."""
    feet = [QPointF(box.center().x() + x, y) for x in (0, 28, -28) for y in (box.y(), box.bottom())]
    foot = min(feet, key=lambda f: sum((f - dot).manhattanLength() < _LOOP for dot in dots))
    loop, side = QPainterPath(foot - QPointF(NEAR, 0)), 1 if foot.y() > box.y() else -1
    loop.cubicTo(*(foot + QPointF(x, side * y) for x, y in ((-22, _LOOP), (22, _LOOP), (NEAR, 0))))
    return loop


def _state_colours(automaton: Automaton) -> tuple[str, ...]:
    return colours_for(
        [str(state) for state in range(automaton.n_states)], [1] * automaton.n_states
    )


def paint_automaton(automaton: Automaton, chart: ChartPainter, path: Sequence[int] = ()) -> None:
    """Fill the chart with an automaton. The last state and move of a `path` stand out."""
    (layout, ways, labels, key), theme = _drawing(automaton), chart.theme
    chart.painter.save()
    chart.painter.setTransform(layout.fitted(chart.size), True)
    chart.width, latest = round(layout.size.width()), tuple(path[-2:])
    for ends, way in ways.items():
        paint_arrow(chart, way, *((theme.accent, 2.6) if ends == latest else (theme.muted, 1.2)))
    chart.set_font(font_for(_LABEL))
    for text, room in labels:
        chart.box(room.x(), room.y(), room.width(), room.height(), theme.paper)
        chart.write(text, room.center().x(), room.center().y(), theme.text, 0.5)
    for at, line in enumerate(key, -len(key)):
        chart.write(line, APART, layout.size.height() + at * _KEY_LINE + NEAR, theme.text)
    for state, colour in enumerate(_state_colours(automaton)):
        box, answer = layout.boxes[state], value_text(automaton.answers[state])
        rim = (theme.accent, 4) if path[-1:] == [state] else (colour, 1.5)
        chart.rounded_box(box, 10, tint(theme.paper, colour, 0.2), *rim)
        name, (x, y) = f"{state}" if state else "0: start", box.center().toTuple()
        chart.set_font(font_for(TextStyle(11)))
        chart.write(name, x, y - 9, theme.muted, 0.5)
        chart.set_font(font_for(_ANSWER))
        chart.write(answer, x, y + 7, theme.text, 0.5, box.width() - NEAR)
    chart.painter.restore()


def automaton_sheet(report: ExtractionReport) -> PlotSheet:
    """Return an automaton as a picture to save, or refuse one that is too large."""
    if refusal := why_not_drawn(report.automaton):
        raise TrepanError(refusal)
    size = (_drawing(report.automaton).layout.size * 1.2).toSize().expandedTo(QSize(640, 0))
    caption = f"A sequence gets the answer of the state that it ends in. {report.source}"
    if report.shapes:
        caption += " A, B and C are shapes of four changes, and only the last three days' are read."
    return PlotSheet(
        report.headline,
        f"{caption} {report.verdict}",
        size=size,
        paint=partial(paint_automaton, report.automaton),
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
            self.setFixedHeight(round(_drawing(report.automaton).layout.size.height()) + APART)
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
