"""Fidelity against size. It is also the timeline: each point is a tree to look at."""

import math
from collections.abc import Sequence
from functools import partial

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QLabel, QToolTip

from trepan.evaluation.shares import percent
from trepan.tree.snapshots import Event
from trepan.wording import counted
from trepan_gui.actions import Actions
from trepan_gui.look.appearance import Appearance
from trepan_gui.look.theme import APART, TIGHT, tint
from trepan_gui.session import Session
from trepan_gui.steps.timeline import Point, Timeline
from trepan_gui.steps.wording import size_text
from trepan_gui.widgets.boxes import STRETCH, button, column, row
from trepan_gui.widgets.plain import Label, Paragraph, plain_tip
from trepan_gui.widgets.plot import dress_plot, new_plot, plot_pen

_FAR = 10**6
_MOVES = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Home: -_FAR, Qt.Key.Key_End: _FAR}
_STAR = "#e0a100"


class CurvePanel(QFrame):
    def __init__(self, session: Session, actions: Actions, appearance: Appearance) -> None:
        super().__init__()
        self._session, self._appearance = session, appearance
        self._drawn: Timeline | None = None
        self.setProperty("role", "curve")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Fidelity curve. The arrow keys show earlier and later trees.")

        self.plot = new_plot("Fidelity against size", "{:g}".format, _percent_tick)
        self.plot.setMinimumHeight(80)
        self.plot.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.plot.viewport().installEventFilter(self)
        self._low, self._high = pg.PlotCurveItem(), pg.PlotCurveItem()
        self._band = pg.FillBetweenItem(self._low, self._high)
        self._cursor = pg.InfiniteLine()
        self.rows_used, self.held_back, self._leaps = (
            pg.PlotCurveItem(antialias=True) for _ in range(3)
        )
        self._intervals = pg.PlotCurveItem()
        self._ring, self.dots, self.star = (pg.ScatterPlotItem(antialias=True) for _ in range(3))
        lines = (self.rows_used, self.held_back, self._intervals, self._leaps)
        for item in (self._band, self._cursor, *lines, self._ring, self.dots, self.star):
            self.plot.addItem(item)

        self._key = QLabel(textFormat=Qt.TextFormat.RichText)
        self._key.setMinimumWidth(1)
        self.suggestion = button("", self._show_suggested, "link")
        self.suggestion.setToolTip(
            plain_tip(
                "Show the smallest tree that is within noise of the best. "
                "The held-back rows have no part in this choice."
            )
        )
        self.story = Paragraph(role="muted")
        title = Label("Agreement by size, in conditions", "section")
        heading = row(title, self._key, STRETCH, self.suggestion, gap=APART)
        layout = column(heading, self.plot, self.story, gap=0, margins=(APART, TIGHT + 2))
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        self._dress()
        session.changed.connect(self._refresh)
        appearance.changed.connect(self._dress)

    def position_of(self, point: Point) -> QPointF:
        """In the pixels of the plot."""
        in_scene = self.plot.getViewBox().mapViewToScene(QPointF(*_spot(point)))
        return QPointF(self.plot.mapFromScene(in_scene))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            if event.buttons() & Qt.MouseButton.LeftButton:
                self.setFocus()
                self._session.show(self._nearest(event.position()))
            return True
        if isinstance(event, QHelpEvent):
            tip = _figures(self._nearest(QPointF(event.pos())))
            QToolTip.showText(event.globalPos(), plain_tip(tip), self)
            return True
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := _MOVES.get(Qt.Key(event.key())):
            self._session.show_neighbour(move)
        else:
            event.ignore()

    def _nearest(self, pointer: QPointF) -> Point:
        def distance(point: Point) -> float:
            offset = self.position_of(point) - pointer
            # A drag runs along the sizes, so height only tells neighbours apart.
            return math.hypot(offset.x(), offset.y() / 4)

        assert self._drawn
        return min(reversed(self._drawn.points), key=distance)

    def _show_suggested(self) -> None:
        if self._drawn:
            self._session.show(self._drawn.suggested)
            self.setFocus()

    def _dress(self) -> None:
        theme = self._appearance.theme
        dress_plot(self.plot, theme)
        pen = partial(plot_pen, self.plot)
        soft = tint(theme.paper, theme.accent, 0.35)
        band = QColor(theme.accent)
        band.setAlpha(48)
        self._band.setBrush(band)
        self._cursor.setPen(pen(soft, 1))
        self.held_back.setPen(pen(theme.accent, 2))
        self.rows_used.setPen(pen(theme.muted, 1.2, Qt.PenStyle.DashLine))
        self._leaps.setPen(pen(theme.accent, 1.2, Qt.PenStyle.DotLine))
        self._intervals.setPen(pen(band, 6))
        keys = (
            (theme.accent, "●", "held-back rows, with 95% interval"),
            (theme.muted, "– –", "rows used"),
            (theme.accent, "◇", "polished"),
        )
        self._key.setText(
            ("&nbsp;" * 5).join(
                f'<span style="color: {colour}">{sign}</span> '
                f'<span style="color: {theme.muted}">{meaning}</span>'
                for colour, sign, meaning in keys
            )
        )
        self._drawn = None
        self._refresh()

    def _refresh(self) -> None:
        timeline, shown = self._session.timeline, self._session.shown
        if not (timeline and shown):
            return
        if timeline is not self._drawn:
            self._drawn = timeline
            self._draw(timeline)
        theme = self._appearance.theme
        ring = plot_pen(self.plot, theme.accent, 1.4)
        self._ring.setData(pos=[_spot(shown)], size=19, pen=ring, brush=theme.paper)
        self._cursor.setValue(shown.snapshot.size)
        origin, snapshot = shown.origin, shown.snapshot
        when = f"From step {origin.snapshot.step}" if origin else f"Step {snapshot.step}"
        self.story.setText(f"{when}. {snapshot.story}")

    def _draw(self, timeline: Timeline) -> None:
        theme = self._appearance.theme
        grown = [p for p in timeline.steps if p.snapshot.event in (Event.START, Event.SPLIT)]
        sizes = [point.snapshot.size for point in grown]
        self.held_back.setData(sizes, [_spot(point)[1] for point in grown])
        self.rows_used.setData(sizes, [_on_rows_used(point) for point in grown])
        for side, edge in enumerate((self._low, self._high)):
            edge.setData(sizes, [point.fidelity.agreement.interval[side] for point in grown])

        polished = [(point.origin, point) for point in timeline.points if point.origin]
        _set_pairs(self._leaps, [_spot(point) for pair in polished for point in pair])
        ends = [(p.snapshot.size, y) for _, p in polished for y in p.fidelity.agreement.interval]
        _set_pairs(self._intervals, ends)
        plain = [p for p in timeline.points if _spot(p) != _spot(timeline.suggested)]
        self.dots.setData(
            x=[point.snapshot.size for point in plain],
            y=[point.fidelity.agreement.value for point in plain],
            symbol=["d" if point.polished else "o" for point in plain],
            size=[12 if point.polished else 6 for point in plain],
            brush=[pg.mkBrush(theme.paper if point.polished else theme.accent) for point in plain],
            pen=plot_pen(self.plot, theme.accent, 1.2),
        )
        star = [_spot(timeline.suggested)]
        self.star.setData(pos=star, symbol="star", size=14, pen=pg.mkPen(_STAR), brush=_STAR)
        size = counted(timeline.suggested.snapshot.size, "condition")
        self.suggestion.setText(f"★ Suggested: {size}")
        self._frame(timeline)

    def _frame(self, timeline: Timeline) -> None:
        points = timeline.points
        # While it grows, the axis already has room for the rest, so the curve does not lurch.
        room = (
            0 if timeline.finished else min(timeline.run.settings.max_feature_references or 0, 60)
        )
        self.plot.setXRange(0, max(room, 4, *(p.snapshot.size for p in points)), padding=0.025)
        heights = [y for p in points for y in (*p.fidelity.agreement.interval, _on_rows_used(p))]
        self.plot.setYRange(min(0.95, *heights), 1, padding=0.18)


def _set_pairs(curve: pg.PlotCurveItem, ends: Sequence[tuple[float, float]]) -> None:
    curve.setData([x for x, _ in ends], [y for _, y in ends], connect="pairs")


def _spot(point: Point) -> tuple[float, float]:
    return point.snapshot.size, point.fidelity.agreement.value


def _on_rows_used(point: Point) -> float:
    return point.snapshot.real_rows_agreeing / point.snapshot.real_rows


def _percent_tick(share: float) -> str:
    return f"{round(share * 100, 2):g}%" if 0 <= share <= 1.00001 else ""


def _figures(point: Point) -> str:
    snapshot, agreement = point.snapshot, point.fidelity.agreement
    return (
        f"{size_text(snapshot.tree)}{', polished' if point.polished else ''}\n"
        f"{percent(agreement.value)} of {agreement.total:,} held-back rows "
        f"({agreement.interval_text})\n"
        f"{percent(_on_rows_used(point))} of the {snapshot.real_rows:,} rows used"
    )
