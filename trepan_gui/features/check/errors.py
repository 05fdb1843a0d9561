"""Where a tree of numbers is far from the model: the plot of both, and the list of leaves."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QSignalBlocker

from trepan.evaluation.fidelity import doubts_about_node
from trepan.evaluation.number_fidelity import NumberFidelity
from trepan.evaluation.shares import percent
from trepan.study.result import Result
from trepan.tree.names import Names, Quantity
from trepan.tree.rules import rule_for, rule_text
from trepan.wording import counted
from trepan_gui.features.check.common import against_tree, tree_caption
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import Cell
from trepan_gui.kit.chart import ORANGE, ChartPainter, KeyEntry, KeyStrip
from trepan_gui.kit.grid import Grid
from trepan_gui.kit.plot_saving import PlotMenu, PlotSheet
from trepan_gui.kit.scatter_plot import ScatterPlot, padded
from trepan_gui.kit.theme import DARK

if TYPE_CHECKING:
    from trepan.evaluation.held_back import HeldBackAnswers

_REACH = 8
"""The pointer picks a row from this many pixels away."""


def error_finding(fidelity: NumberFidelity, names: Names) -> str:
    """Return the page's headline: the typical error, with its rows and its interval."""
    error = names.of_error(fidelity.error.value, *fidelity.error.interval)
    rows = counted(fidelity.error.total, "held-back row")
    return f"Typically {error} away from the {names.source}, on {rows}"


class LeafErrors(Grid):
    """Lists the leaves that held-back rows reach, from the largest typical error down."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("Leaves. Choose one to list its rows.", appearance, opens=True)
        self.ids: list[int] = []
        """Of the leaves, as they are listed."""
        self.set_row_padding(8)

    def show_result(self, result: Result, fidelity: NumberFidelity) -> None:
        """List the leaves of this tree. A leaf's tooltip has its rule, and any doubts."""
        tree, names, tallies = result.tree, result.tree.names, fidelity.leaves
        reached = (leaf for leaf, tally in tallies.items() if tally.rows)
        self.ids = ids = sorted(reached, key=lambda leaf: -(tallies[leaf].error or 0))

        def cell(row: int, column: int) -> Cell:
            leaf, tally = tree.nodes[ids[row]], tallies[ids[row]]
            doubts = doubts_about_node(leaf, fidelity, names)
            if column == 0:
                tip = " ".join([f"{rule_text(rule_for(tree, leaf.id), names)}.", *doubts])
                if doubts:
                    return Cell(f"{leaf.id}, weak", "warning", tip)
                return Cell(str(leaf.id), tip=tip)
            share = percent(tally.squared_error / (fidelity.whole.squared_error or 1))
            figures = (
                tree.class_name(leaf.label),
                f"{tally.rows:,}",
                names.of_error(tally.error or 0),
            )
            tip = f"Leaf {leaf.id} has {share} of the tree's squared error."
            return Cell(figures[column - 1], tip=tip, right=True)

        with QSignalBlocker(self):
            self.fill(("Leaf", "Gives", "Rows", "Error"), len(ids), cell)
        self.fit_columns()

    def show_narrowed(self, leaf: object) -> None:
        """Select the leaf with this id, or none if it is not listed, without a signal."""
        with QSignalBlocker(self):
            if not (isinstance(leaf, int) and leaf in self.ids):
                self.clearSelection()
            elif self.selected_row != self.ids.index(leaf):
                self.selectRow(self.ids.index(leaf))


class NumberPlot(ScatterPlot):
    """Plots the model's numbers against the tree's. It picks a held-back row by its position."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("Plot of the tree's numbers", appearance)
        self.leaves: list[tuple[float, float, float]] = []
        """Each leaf's number, and the mean and the standard deviation of the model's in it."""
        self._answers: HeldBackAnswers | None = None
        self._names, self._caption = Names(), ""
        self._lit: int | None = None
        self.key = KeyStrip(appearance)
        """For the caller to place."""
        self.setMinimumSize(160, 70)
        self.saving = PlotMenu(self, "Plot of the tree's numbers", self._sheet)

    def show_result(
        self, result: Result, fidelity: NumberFidelity, answers: HeldBackAnswers | None
    ) -> None:
        """Plot each leaf's mean and spread, and each row too if there are `answers`."""
        tree, self._answers, self.leaves = result.tree, answers, []
        for leaf in tree.root.leaves:
            own, tally = float(tree.classes[leaf.label]), fidelity.leaves[leaf.id]
            if (mean := tally.mean) is not None:
                variance = tally.squared_error / tally.rows - (mean - own) ** 2
                self.leaves.append((own, mean, math.sqrt(max(variance, 0))))
        ends = [mean + side * spread for _, mean, spread in self.leaves for side in (-1, 1)]
        ends += [answers.by_model.min(), answers.by_model.max()] if answers else []
        across = padded([own for own, _, _ in self.leaves], 0.06)
        rows = (answers.by_tree, answers.by_model) if answers else None
        self.in_percent = bool(tree.names.quantity and tree.names.quantity.is_probability)
        self.show_rows(rows, across, padded([*ends, *across], 0.02))
        self._names = tree.names
        self._caption = f"{tree_caption(result)} {error_finding(fidelity, tree.names)}."
        self.setAccessibleDescription(self._caption)
        self.key.show_keys(self._key())

    def show_lit(self, row: int | None) -> None:
        """Ring the held-back row at this position, or none for None."""
        self._lit = row
        self.update()

    def paint(self, chart: ChartPainter) -> None:
        super().paint(chart)
        x, y = self.scales(chart.size)
        for own, mean, spread in self.leaves:
            chart.interval((x(own), y(mean - spread)), (x(own), y(mean + spread)), ORANGE, 1.2)
            chart.symbol("diamond", (x(own), y(mean)), ORANGE, 0.6)
        if chart.on_screen and self._answers and self._lit is not None:
            given, own = map(float, self._answers.pair(self._lit))
            chart.disc((x(own), y(given)), 6, "", chart.theme.text)

    def item_at(self, point: QPointF) -> int | None:
        if not self.rows:
            return None
        across, up = self.places(self.size())
        squares = (across - point.x()) ** 2 + (up - point.y()) ** 2
        return int(squares.argmin()) if squares.min() <= _REACH**2 else None

    def tip_at(self, point: QPointF) -> str:
        if not self._answers or (row := self.item_at(point)) is None:
            return ""
        given, own = map(self._names.of_class, self._answers.pair(row))
        leaf = self._answers.leaves[row]
        return f"The {self._names.source} gives {given}, and leaf {leaf} gives {own}."

    def _key(self) -> list[KeyEntry]:
        rows = [KeyEntry("Rows", DARK.accent, "dot")] if self._answers else []
        means = KeyEntry("Mean ± standard deviation", ORANGE, "diamond")
        return [*rows, means, KeyEntry("Equal", DARK.text, "dashes")]

    def _sheet(self) -> PlotSheet:
        source, name = self._names.source, (self._names.quantity or Quantity()).name
        axes = f"{name}, as the tree gives it", f"{name}, as the {source} gives it"
        title, key = against_tree(source), self._key()
        return PlotSheet(title, self._caption, *axes, key, self.SAVED_SIZE, self.paint)
