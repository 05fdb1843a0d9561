"""The key to the kept runs: what differs in each, and a way to forget it."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QToolButton, QWidget

from trepan.evaluation.kept_runs import MOST_KEPT_RUNS, KeptRun, what_differs
from trepan.tree.names import Names
from trepan_gui.look.appearance import Appearance
from trepan_gui.look.icons import icon
from trepan_gui.look.theme import Theme
from trepan_gui.widgets.boxes import STRETCH, column, frame, row
from trepan_gui.widgets.curve_plot import kept_colour
from trepan_gui.widgets.plot_key import Key, KeyStrip


def comparable(curve: KeptRun, kept: Sequence[KeptRun]) -> list[KeptRun]:
    return [run for run in kept if not run.yardstick.unlike(curve.yardstick)]


def key_for(
    run: KeptRun, curve: KeptRun, kept: Sequence[KeptRun], names: Names, theme: Theme
) -> Key:
    """`curve` is the present run's."""
    name = "This run" if run is curve else f"Run {run.number}"
    if unlike := run.yardstick.unlike(curve.yardstick):
        return Key(f"{name}, not drawn: {unlike}", theme.disabled, "dashes")
    differs = names.in_sentence(" · ".join(what_differs(run, [curve, *comparable(curve, kept)])))
    if not differs and run is not curve:
        differs = "the same settings"
    colour = theme.accent if run is curve else kept_colour(run)
    return Key(f"{name} · {differs}" if differs else name, colour, "line")


class KeptKey(QWidget):
    forgotten = Signal(int)

    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        self._appearance = appearance
        self._kept: Sequence[KeptRun] = ()
        self.own = KeyStrip(appearance)
        self.strips = [KeyStrip(appearance) for _ in range(MOST_KEPT_RUNS)]
        self.forget = [QToolButton() for _ in self.strips]
        self._lines = []
        for place, (strip, cross) in enumerate(zip(self.strips, self.forget, strict=True)):
            cross.setIconSize(QSize(12, 12))
            cross.setFixedSize(20, 20)
            cross.clicked.connect(partial(self._forget, place))
            self._lines.append(frame(row(strip, cross, gap=0)))
        self.setLayout(column(2, self.own, 1, *self._lines, STRETCH, gap=0))

    def show_runs(self, curve: KeptRun, kept: Sequence[KeptRun], names: Names) -> None:
        theme, self._kept = self._appearance.theme, kept
        self.own.show_keys([key_for(curve, curve, kept, names, theme)])
        for run, strip, cross in zip(kept, self.strips, self.forget, strict=False):
            strip.show_keys([key_for(run, curve, kept, names, theme)])
            cross.setIcon(icon("remove", theme.muted, theme.disabled))
            cross.setToolTip(f"Forget run {run.number}")
            cross.setAccessibleName(cross.toolTip())
        for place, line in enumerate(self._lines):
            line.setVisible(place < len(kept))
        self.setVisible(bool(kept))

    def _forget(self, place: int, *_: object) -> None:
        self.forgotten.emit(self._kept[place].number)
