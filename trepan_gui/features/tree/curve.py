"""Fidelity against size. It is also the timeline: each point is a tree to look at."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QResizeEvent, QTextLayout
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from trepan.study.result import SEEN_HELD_BACK, Result
from trepan.study.timeline import Point
from trepan.tree.names import Names
from trepan.wording import counted
from trepan_gui.document.actions import Actions, Section
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.inputs import TREE_PAGE
from trepan_gui.features.tree.curve_plot import (
    STAR,
    CurvePlot,
    KeptKey,
    comparable,
    key_for,
    step_name,
)
from trepan_gui.features.tree.state import CurveState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.chart import SYMBOL_WIDTH, KeyEntry, KeyStrip
from trepan_gui.kit.controls import button, enable
from trepan_gui.kit.labels import Label, plain_tip
from trepan_gui.kit.layouts import column, row
from trepan_gui.kit.plot_saving import PlotMenu, PlotSheet
from trepan_gui.kit.theme import APART, NEAR, TIGHT


class TwoLineText(QWidget):
    """What does not fit is in the tooltip. Unlike a label's, a new text lays nothing out anew."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        self._appearance, self._text = appearance, ""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        """Return the whole text, of which two lines are shown."""
        return self._text

    def say(self, text: str) -> None:
        """Show this text."""
        self._text = text
        self.setAccessibleName(text)
        self.setToolTip(plain_tip(text))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, 2 * self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text, metrics = " ".join(self._text.split()), self.fontMetrics()
        layout = QTextLayout(text, self.font())
        layout.beginLayout()
        line = layout.createLine()
        line.setLineWidth(self.width())
        layout.endLayout()
        # Qt counts in UTF-16.
        units, cut = text.encode("utf-16-le", "replace"), 2 * line.textLength()
        with QPainter(self) as painter:
            painter.setPen(self._appearance.theme.muted)
            for place, part in enumerate((units[:cut], units[cut:])):
                words = part.decode("utf-16-le").strip()
                words = metrics.elidedText(words, Qt.TextElideMode.ElideRight, self.width() + 1)
                painter.drawText(0, place * metrics.height() + metrics.ascent(), words)


_FAR = 10**6
_MOVES = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Home: -_FAR, Qt.Key.Key_End: _FAR}
_LOW, _TALL = 80, 150
_KEEPING = "Keep this curve on the plot, to compare it with runs under other settings"


def _measure(names: Names) -> tuple[str, str]:
    """What the curve measures, in short and in full."""
    if names.quantity:
        return "Variation explained", f"Share of the {names.source}'s variation explained"
    return "Agreement", f"Agreement with the {names.source}"


class CurvePanel(QFrame):
    """The plot of agreement against size, which is also the timeline, and the story of the step."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__()
        self._document, self._appearance = document, appearance
        self._state = document.state(CurveState)
        self._drawn: object = None
        self._marked: Result | None = None
        self.setProperty("role", "curve")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Fidelity curve. The arrow keys show earlier and later trees.")

        self.plot = CurvePlot(appearance)
        self.plot.setMinimumHeight(_LOW)
        self.plot.picked.connect(self._show)
        self.key, self.kept_key = KeyStrip(appearance), KeptKey(appearance)
        self.key_below = KeyStrip(appearance)
        """Takes the key where the heading has no room for all of it."""
        self.kept_key.forgotten.connect(self._forget)
        self.suggestion = button("", self._show_suggested, "link")
        self.suggestion.setToolTip(
            plain_tip(
                "Show the size past which more conditions gain little. "
                "The held-back rows have no part in this choice."
            )
        )
        self.keep_run = actions.add(
            *("&Keep this run", self._state.keep_run, "", self._state.keeping_waits),
            purpose=_KEEPING,
            sections=[Section.CHECKING],
        )
        move, add = document.show_neighbour, partial(actions.add, sections=[Section.TIMELINE])
        self.earlier = add("&Earlier tree", partial(move, -1), "Ctrl+[", Command.LOOK)
        self.later = add("&Later tree", partial(move, 1), "Ctrl+]", Command.LOOK)
        self.keep = button("Keep this run", self._keep, "link")
        self.saving = PlotMenu(self, "Agreement by size", self._sheet)
        self.story = TwoLineText(appearance)

        self.title = Label(role="section")
        links = (self.suggestion, self.keep, self.saving.button)
        heading = row(self.title, (self.key, 1), *links, gap=NEAR + TIGHT)
        plots = row((self.plot, 8), (self.kept_key, 5), gap=TIGHT)
        parts = heading, self.key_below, (plots, 1), self.story
        self.setLayout(column(*parts, gap=0, margins=(APART, TIGHT)))
        self._redraw()
        document.changed.connect(self._refresh)
        appearance.changed.connect(self._redraw)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := _MOVES.get(Qt.Key(event.key())):
            self._document.show_neighbour(move)
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_key()

    def _place_key(self) -> None:
        key, advance = self.plot.key, self.fontMetrics().horizontalAdvance
        width = sum(SYMBOL_WIDTH + TIGHT + advance(each.text) + NEAR + 2 for each in key)
        fits = width <= self.key.width()
        self.key.show_keys(key if fits else ())
        self.key_below.show_keys(key)
        self.key_below.setVisible(not fits)

    def _show(self, point: Point) -> None:
        self.setFocus()
        self._document.show(point)

    def _show_suggested(self) -> None:
        if timeline := self._document.timeline:
            self._show(timeline.suggested)

    def _keep(self) -> None:
        # The link is about to be disabled, and would hand its focus on.
        self.setFocus()
        self._state.keep_run()

    def _forget(self, number: int) -> None:
        self.setFocus()
        self._state.forget_run(number)

    def _redraw(self) -> None:
        self._drawn = None
        self._refresh()

    def _refresh(self) -> None:
        document = self._document
        result = document.result
        if document.page != TREE_PAGE or not (result and (curve := self._state.curve)):
            self._drawn = self._marked = None
            self.plot.clear()
            return
        timeline, kept, names = result.timeline, self._document.kept_runs, result.tree.names
        if (timeline, kept, names) != self._drawn:
            self._drawn = timeline, kept, names
            self.plot.show_runs(timeline, curve, comparable(curve, kept))
            short, full = _measure(names)
            self.title.setText(f"{short} by size")
            self.title.setToolTip(f"{full}, by the tree's count of conditions")
            self.plot.setAccessibleName(self.title.text())
            self.kept_key.show_runs(curve, kept, names)
            self.plot.setMinimumHeight(_TALL if kept else _LOW)
            size = counted(timeline.suggested.snapshot.size, "condition")
            self.suggestion.setText(f"★ Suggested: {size}")
            if layout := self.layout():
                layout.activate()
            self._place_key()
        enable(self.keep, self._state.keeping_waits(), _KEEPING)
        if result is not self._marked:
            self._marked = result
            self.plot.mark(result.point)
            self.story.say(f"{step_name(result.point)}. {result.story}")

    def _sheet(self) -> PlotSheet:
        result = self._document.result
        assert result
        assert self._state.curve
        curve, provenance = self._state.curve, result.timeline.run.provenance
        drawn = comparable(curve, self._document.kept_runs)
        theme, names = self._appearance.theme, result.tree.names
        runs = [key_for(run, curve, drawn, names, theme) for run in (curve, *drawn) if drawn]
        suggested = KeyEntry(self.suggestion.text().removeprefix("★ ").lower(), STAR, "star")
        return PlotSheet(
            title=f"{_measure(names)[1]}, by the size of the tree",
            caption=f"{provenance.model.name} on {provenance.table.name}, measured on "
            f"{counted(curve.yardstick.held_back_rows, 'held-back row')}."
            + (f" {SEEN_HELD_BACK}" if result.timeline.is_edited else ""),
            x_name="Conditions in the tree",
            y_name=_measure(names)[0],
            key=[*runs, *self.plot.key, suggested],
            size=self.plot.SAVED_SIZE,
            paint=self.plot.paint,
        )
