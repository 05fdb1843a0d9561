"""The chart of a run's fidelity against its size, with the curves of kept runs and their key."""

import math
from collections.abc import Container, Iterable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QPointF, QSize, Qt, Signal
from PySide6.QtWidgets import QScrollArea, QToolButton, QWidget

from trepan.evaluation.curves import MOST_KEPT_RUNS, KeptPoint, KeptRun, what_differs
from trepan.evaluation.shares import Share, percent
from trepan.study.result import size_text
from trepan.study.timeline import Point, Timeline
from trepan.tree.names import Names
from trepan.wording import counted
from trepan_gui.kit.appearance import Appearance, icon
from trepan_gui.kit.chart import (
    DASHED,
    DOTTED,
    SYMBOL_WIDTH,
    ChartPainter,
    Colour,
    KeyEntry,
    KeyStrip,
    LineChart,
    Symbol,
    percent_tick,
    translucent,
)
from trepan_gui.kit.labels import Paragraph
from trepan_gui.kit.layouts import STRETCH, column, frame, row
from trepan_gui.kit.theme import TIGHT, Theme

_WIDEST = 320

STAR = "#e0a100"
# Okabe and Ito's, without the dark blue, which is too near the accent.
_KEPT_COLOURS = ("#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00")
_FAINT, _BAND = 80, 48
_ON_A_POINT, _ONE_SPOT = 7, 2
_LOWEST_END = -0.25


def comparable(curve: KeptRun, kept: Sequence[KeptRun]) -> list[KeptRun]:
    """Return the kept runs that were measured as `curve` was."""
    return [run for run in kept if not run.yardstick.unlike(curve.yardstick)]


def key_for(
    run: KeptRun, curve: KeptRun, kept: Sequence[KeptRun], names: Names, theme: Theme
) -> KeyEntry:
    """Return a run's entry in the key, with what differs in it. `curve` is the present run."""
    name = "This run" if run is curve else f"Run {run.number}"
    if unlike := run.yardstick.unlike(curve.yardstick):
        return KeyEntry(f"{name}, not drawn: {unlike}", theme.disabled, "dashes")
    differs = names.in_sentence(" · ".join(what_differs(run, [curve, *comparable(curve, kept)])))
    if not differs and run is not curve:
        differs = "the same settings"
    colour = theme.accent if run is curve else kept_colour(run)
    return KeyEntry(f"{name} · {differs}" if differs else name, colour, "line")


class _Entry(QWidget):
    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        self._mark, self.words, self.forget = KeyStrip(appearance), Paragraph(), QToolButton()
        self._mark.setFixedWidth(SYMBOL_WIDTH + TIGHT + 2)
        self.forget.setIconSize(QSize(12, 12))
        self.forget.setFixedSize(18, 18)
        self.forget.setAccessibleName("Forget this run")
        line = row(self._mark, self.words, self.forget, gap=0)
        for part in (self._mark, self.forget):
            line.setAlignment(part, Qt.AlignmentFlag.AlignTop)
        self.setLayout(line)

    def show_key(self, key: KeyEntry) -> None:
        self._mark.show_keys([key._replace(text="")])
        # A value stays on the line of its setting.
        self.words.setText(key.text.replace(": ", ":\u00a0"))


class KeptKey(QScrollArea):
    """The key to the kept runs: what differs in each, and a button that forgets it."""

    forgotten = Signal(int)

    def __init__(self, appearance: Appearance) -> None:
        super().__init__(widgetResizable=True)
        self._appearance = appearance
        self._kept: Sequence[KeptRun] = ()
        self.own = _Entry(appearance)
        self.own.forget.hide()
        self.entries = [_Entry(appearance) for _ in range(MOST_KEPT_RUNS)]
        for place, entry in enumerate(self.entries):
            entry.forget.clicked.connect(partial(self._forget, place))
        self.setWidget(frame(column(self.own, *self.entries, STRETCH, gap=TIGHT), "paper"))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMaximumWidth(_WIDEST)
        self.hide()

    def show_runs(self, curve: KeptRun, kept: Sequence[KeptRun], names: Names) -> None:
        """List the present run, which is `curve`, and the kept ones."""
        theme, self._kept = self._appearance.theme, kept
        self.own.show_key(key_for(curve, curve, kept, names, theme))
        for run, entry in zip(kept, self.entries, strict=False):
            entry.show_key(key_for(run, curve, kept, names, theme))
            entry.forget.setIcon(icon("remove", theme.muted, theme.disabled))
            entry.forget.setToolTip(f"Forget run {run.number}")
            entry.forget.setAccessibleName(entry.forget.toolTip())
        for place, entry in enumerate(self.entries):
            entry.setVisible(place < len(kept))
        self.setVisible(bool(kept))

    def _forget(self, place: int, *_: object) -> None:
        self.forgotten.emit(self._kept[place].number)


Spot = tuple[float, float]
"""A tree's size and a share."""
_Link = tuple[int, int]
"""The positions of a tree and of one that was made from it."""


def kept_colour(run: KeptRun) -> str:
    """Return the colour of a kept run's curve."""
    return _KEPT_COLOURS[(run.number - 1) % len(_KEPT_COLOURS)]


def on_rows_used(point: Point) -> float:
    """Return a tree's agreement, or the variation that it explains, on the real rows used."""
    return point.snapshot.tree.root.real_fidelity


def spot_of(point: KeptPoint) -> Spot:
    """Return a tree's size and its agreement on the held-back rows."""
    return point.size, point.agreement.value


def left_behind(points: Sequence[KeptPoint]) -> set[int]:
    """Return the trees where the curve runs twice.

    They are larger than one that an edit then cut them back to, or were bettered at every size.
    """
    behind, smallest = set(), float("inf")
    for place, point in reversed(list(enumerate(points))):
        if point.size > smallest or point.superseded:
            behind.add(place)
        elif point.edited:
            smallest = point.size
    return behind


def step_name(point: Point) -> str:
    """Return the step that a tree is, or was made from, as in "Step 3"."""
    origin = point.origin
    if point.is_best_at_size:
        return "Refined"
    return f"From step {origin.snapshot.step}" if origin else f"Step {point.snapshot.step}"


class CurvePlot(LineChart):
    """Draws each tree of the timeline as a point. A click or a drag picks one."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("Agreement by size", appearance)
        self.timeline: Timeline | None = None
        self.points: Sequence[KeptPoint] = ()
        self.kept: Sequence[KeptRun] = ()
        self.star: Spot = (0, 0)
        self._shown: Point | None = None
        self._behind: set[int] = set()
        self._passed_over: set[int] = set()
        """The points that the present drag does not stop at."""
        self._pressed: QPointF | None = None
        self._version, self._lowest_tick = 0, 0.0

    @property
    def key(self) -> list[KeyEntry]:
        """For the marks that are drawn, the most needed first."""
        accent, muted = self.appearance.theme.accent, self.appearance.theme.muted
        key = [KeyEntry("held-back rows", accent, "dot"), KeyEntry("rows used", muted, "dashes")]
        if any(point.edited for point in self.points):
            key.append(KeyEntry("edit", accent, "square"))
        if any(point.polished for point in self.points):
            key.append(KeyEntry("refined", accent, "diamond"))
        if self._behind:
            grown = any(point.superseded for point in self.points)
            name = "before refining" if grown else "before a cut"
            key.append(KeyEntry(name, translucent(accent, _FAINT), "line"))
        return [*key, KeyEntry("95% interval", translucent(accent, _BAND))]

    def show_runs(self, timeline: Timeline, curve: KeptRun, kept: Sequence[KeptRun]) -> None:
        """`curve` is the timeline's own."""
        self.timeline, self.points, self.kept = timeline, curve.points, kept
        self._behind = left_behind(curve.points)
        self.star = spot_of(curve.points[timeline.points.index(timeline.suggested)])
        spots = [spot_of(point) for run in (curve, *kept) for point in run.points] + self._used()
        # While it grows, the axis already has room for the rest, so the curve does not lurch.
        limit = min(timeline.run.settings.size_limit or 0, 60)
        largest = max(0 if timeline.finished else limit, 4, *(size for size, _ in spots))
        # On few rows the variation explained has an interval far below 0, which would hide all.
        lows = [max(point.agreement.interval[0], _LOWEST_END) for point in curve.points]
        lowest = min(0.95, *lows, *(share for _, share in spots))
        self._lowest_tick = min(0, lowest)
        self.x_range = -0.035 * largest, 1.035 * largest
        self.y_range = lowest - 0.2 * (1 - lowest), 1 + 0.2 * (1 - lowest)
        self._version += 1
        self.update()

    def mark(self, point: Point) -> None:
        """Ring the tree that is shown."""
        self._shown = point
        self.update()

    def clear(self) -> None:
        """Let go of the run, which may hold a whole table."""
        self.timeline = self._shown = None

    def position_of(self, point: Point) -> QPointF:
        """Return where a tree is drawn, in pixels."""
        x, y = self.scales(self.size())
        return QPointF(x(point.snapshot.size), y(point.fidelity.agreement.value))

    def paint(self, chart: ChartPainter) -> None:
        if not self.timeline:
            return
        # Only the ring and its line move along the timeline. The rest is not painted again.
        self.paint_cached(chart, self._paint_lines, self._version)
        if chart.on_screen and self._shown:
            at, (_, y), theme = self.position_of(self._shown), self.scales(chart.size), chart.theme
            chart.line([(at.x(), y.start), (at.x(), y.end)], translucent(theme.accent, 90))
            chart.disc((at.x(), at.y()), 9.5, theme.paper, theme.accent)
        self.paint_cached(chart, self._paint_points, self._version)

    def cursor_at(self, point: QPointF) -> Qt.CursorShape:
        return Qt.CursorShape.PointingHandCursor

    def can_drag(self, point: QPointF) -> bool:
        return self.timeline is not None

    def drag(self, point: QPointF, *, starting: bool) -> None:
        if not self.timeline:
            return
        if starting:
            self._pressed, place = point, self._clicked(point, self.timeline.points)
            is_behind = place in self._behind and not self.points[place].superseded
            self._passed_over = set() if is_behind else self._behind
        elif self._pressed and (point - self._pressed).manhattanLength() <= _ONE_SPOT:
            return
        else:
            self._pressed, place = None, self._nearest(point, self._passed_over)
        self.picked.emit(self.timeline.points[place])

    def tip_at(self, point: QPointF) -> str:
        if not self.timeline:
            return ""
        under = self._under(self.points, point)
        for run in () if under else self.kept:
            if places := self._under(run.points, point):
                kept = run.points[places[0]]
                return f"Run {run.number}: {counted(kept.size, 'condition')}{_figures(kept)}"
        place = under[0] if under else self._nearest(point, self._behind)
        found = self.timeline.points[place]
        more = f"\n{len(under)} trees are here. Click again for the next." if under[1:] else ""
        return (
            f"{step_name(found)}: {size_text(found.snapshot.tree)}{_figures(self.points[place])}\n"
            f"{percent(on_rows_used(found))} {_of(self.points[place])} the "
            f"{found.snapshot.real_rows:,} rows used{more}"
        )

    def _used(self) -> list[Spot]:
        assert self.timeline
        return [(point.snapshot.size, on_rows_used(point)) for point in self.timeline.points]

    def _paint_lines(self, chart: ChartPainter) -> None:
        self.paint_axes(chart, percent_tick, (self._lowest_tick, 1))
        accent, points, (x, y) = chart.theme.accent, self.points, self.scales(chart.size)

        def join(spots: Sequence[Spot], links: Iterable[_Link], *pen: Any) -> None:
            for chain in _chains(links):
                chart.line([(x(spots[at][0]), y(spots[at][1])) for at in chain], *pen)

        def ends(side: int, places: Iterable[int]) -> list[Spot]:
            found = ((points[at].size, points[at].agreement.interval[side]) for at in places)
            return [(x(size), y(max(end, y.low))) for size, end in found]

        grown, leaps = _links(points)
        behind = [link for link in grown + leaps if link[1] in self._behind]
        grown, leaps = ([link for link in links if link not in behind] for links in (grown, leaps))
        for chain in _chains(grown):
            chart.polygon(ends(0, chain) + ends(1, reversed(chain)), translucent(accent, _BAND))
        for run in self.kept:
            spots = [spot_of(point) for point in run.points]
            solid, dotted = (
                [link for link in links if not run.points[link[1]].superseded]
                for links in _links(run.points)
            )
            join(spots, solid, kept_colour(run), 1.5)
            join(spots, dotted, kept_colour(run), 1.5, DOTTED)
            for point in (point for point in run.points if not point.superseded):
                self._paint_point(chart, point, kept_colour(run), 0.75)
        for _, to in leaps:
            chart.line(ends(0, [to]) + ends(1, [to]), translucent(accent, _BAND), 6)
        spots = [spot_of(point) for point in points]
        join(self._used(), grown, chart.theme.muted, 1.2, DASHED)
        join(spots, behind, translucent(accent, _FAINT), 1.2)
        join(spots, grown, accent, 2)
        join(spots, leaps, accent, 1.2, DOTTED)

    def _paint_points(self, chart: ChartPainter) -> None:
        x, y = self.scales(chart.size)
        # The hollow ones go on top.
        for at, point in sorted(enumerate(self.points), key=lambda each: _symbol(each[1]) != "dot"):
            if spot_of(point) != self.star:
                alpha = _FAINT if at in self._behind else 255
                self._paint_point(chart, point, translucent(chart.theme.accent, alpha))
        chart.symbol("star", (x(self.star[0]), y(self.star[1])), STAR)

    def _paint_point(
        self, chart: ChartPainter, point: KeptPoint, colour: Colour, scale: float = 1
    ) -> None:
        x, y = self.scales(chart.size)
        chart.symbol(_symbol(point), (x(point.size), y(point.agreement.value)), colour, scale)

    def _distances(self, points: Sequence[KeptPoint], to: QPointF, upright: float) -> list[float]:
        x, y = self.scales(self.size())
        return [
            math.hypot(x(size) - to.x(), (y(share) - to.y()) * upright)
            for size, share in map(spot_of, points)
        ]

    def _nearest(self, pointer: QPointF, passed_over: Container[int]) -> int:
        # A drag runs along the sizes, so height only tells neighbours apart.
        far = self._distances(self.points, pointer, 0.25)
        places = [place for place in range(len(far)) if place not in passed_over]
        return min(reversed(places), key=far.__getitem__)

    def _under(self, points: Sequence[KeptPoint], pointer: QPointF) -> list[int]:
        """The trees at the spot under the pointer, the latest first."""
        far = self._distances(points, pointer, 1)
        near = min(min(far, default=0) + _ONE_SPOT / 2, _ON_A_POINT)
        return [place for place in reversed(range(len(far))) if far[place] <= near]

    def _clicked(self, pointer: QPointF, points: Sequence[Point]) -> int:
        """Where several trees share a spot, as after an edit, each click takes the next."""
        if not (under := self._under(self.points, pointer)):
            return self._nearest(pointer, self._behind)
        shown = points.index(self._shown)
        return under[(under.index(shown) + 1) % len(under) if shown in under else 0]


def _links(points: Sequence[KeptPoint]) -> tuple[list[_Link], list[_Link]]:
    """From a tree to the next: those that growth made, and those that Polish or an edit did."""
    links = [(point.source, at) for at, point in enumerate(points) if point.source is not None]
    leaps = {at for at, point in enumerate(points) if point.polished or point.edited}
    return [each for each in links if each[1] not in leaps], [e for e in links if e[1] in leaps]


def _chains(links: Iterable[_Link]) -> list[list[int]]:
    """Links that follow on from each other, as one line each."""
    chains: list[list[int]] = []
    for one, other in links:
        if not chains or chains[-1][-1] != one:
            chains.append([one])
        chains[-1].append(other)
    return chains


def _symbol(point: KeptPoint) -> Symbol:
    return "diamond" if point.polished else "square" if point.edited else "dot"


def _of(point: KeptPoint) -> str:
    return "of" if isinstance(point.agreement, Share) else "of the variation on"


def _figures(point: KeptPoint) -> str:
    agreement = point.agreement
    made = (", refined" if point.polished else "") + (", edited by hand" if point.edited else "")
    return (
        f"{made}\n{percent(agreement.value)} {_of(point)} {agreement.total:,} held-back rows "
        f"({agreement.interval_text})"
    )
