"""The tree under its headline, or what is still needed to grow one."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from trepan.tree.nodes import Tree
from trepan_gui.actions import Actions
from trepan_gui.canvas.figures import Figure
from trepan_gui.canvas.legend import legend
from trepan_gui.canvas.view import TreeView
from trepan_gui.look.appearance import Appearance
from trepan_gui.look.theme import APART, LIGHT, NEAR, TIGHT, Theme
from trepan_gui.session import Session
from trepan_gui.state.availability import Command
from trepan_gui.state.lane import Place
from trepan_gui.state.view import View
from trepan_gui.steps.wording import size_text
from trepan_gui.widgets.boxes import STRETCH, button, column, frame, row, tool_button
from trepan_gui.widgets.notice import Notice
from trepan_gui.widgets.plain import Label, Paragraph, plain_tip

_CLASSES_IN_LEGEND = 12
_HEADLINE_HELP = (
    "The held-back rows had no part in growing the tree. The brackets hold the 95% interval."
)


class TreePage(QWidget):
    def __init__(self, session: Session, actions: Actions, appearance: Appearance) -> None:
        super().__init__()
        self._session, self._appearance = session, appearance
        self.notices = {
            place: Notice(session, place, actions.choose_python) for place in (Place.TREE,)
        }
        self.stale = Paragraph(role="warning")
        self._stale_frame = frame(row(self.stale, margins=(NEAR, TIGHT + 2)), "warning box")
        self.headline = Paragraph(role="headline")
        self.headline.setToolTip(plain_tip(_HEADLINE_HELP))
        self.baseline = Paragraph(role="muted")
        self.view = TreeView()
        self.next_step = NextStep(session, actions)
        self._legend = LegendStrip()
        self._zoom = Label(role="muted")
        self.view.zoomed.connect(self._show_zoom)
        actions.zoom_in.triggered.connect(self.view.zoom_in)
        actions.zoom_out.triggered.connect(self.view.zoom_out)
        actions.fit.triggered.connect(self.view.fit)

        zooms = map(tool_button, (actions.zoom_out, actions.zoom_in, actions.fit))
        foot = row(self._legend, self._zoom, TIGHT, *zooms, gap=0, margins=(APART, 2))
        self._result = frame(column(self.view, foot, gap=0))
        words = column(self.headline, self.baseline, gap=2)
        head = column(*self.notices.values(), self._stale_frame, words)
        head.setContentsMargins(APART, NEAR, APART, 0)
        layout = column(head, self._result, self.next_step, gap=0)
        layout.setStretch(1, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        session.changed.connect(self._refresh)
        appearance.changed.connect(self._refresh)

    def _show_zoom(self, zoom: float) -> None:
        self._zoom.setText(f"{zoom:.0%}")

    def _refresh(self) -> None:
        session, theme = self._session, self._appearance.theme
        shown = session.shown
        self.next_step.setVisible(not shown)
        for part in (self._result, self.headline, self.baseline):
            part.setVisible(bool(shown))
        self._stale_frame.setVisible(bool(session.out_of_date))
        if not (shown and session.timeline):
            return
        run, snapshot = session.timeline.run, shown.snapshot
        change = session.out_of_date
        files = f" ({run.provenance.model.name}, {run.provenance.table.name})"
        source = files if change in ("table", "model") else ""
        self.stale.setText(
            f"Out of date: this tree was grown before the {change} changed{source}. "
            "Grow starts a new one."
        )
        agreement, _, baseline = shown.fidelity.headline.partition("). ")
        self.headline.setText(f"{agreement}).")
        size = size_text(snapshot.tree) + (", polished." if shown.polished else ".")
        self.baseline.setText(f"{baseline} {size} {snapshot.remark}".strip())
        self.view.show_tree(snapshot.tree, snapshot.newest, theme)
        self._legend.show_tree(snapshot.tree, theme)


class NextStep(QWidget):
    """Stands in for the tree until there is one."""

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self.title, self._advice = Paragraph(role="title"), Paragraph(role="muted")
        for label in (self.title, self._advice):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.grow = button("Grow the tree", session.grow, "primary")
        self.open_model = button("Open a model…", actions.open_model.trigger, "primary")
        self.train = button("Train a network…", partial(session.turn_to, View.TRAINING))
        self.match = button("Show the matching", partial(session.turn_to, View.MODEL), "primary")
        buttons = row(STRETCH, self.grow, self.open_model, self.train, self.match, STRETCH)
        self.setLayout(
            column(
                STRETCH, self.title, self._advice, NEAR, buttons, STRETCH, margins=(APART, APART)
            )
        )
        session.changed.connect(self._refresh)

    def _refresh(self) -> None:
        session = self._session
        busy = session.is_opening or session.is_training or session.is_growing
        waits, model = session.waits_for(Command.GROW), session.inputs.model
        host = session.inputs.host
        if busy:
            title, advice = "One moment", "The tree will appear here."
        elif model:
            title = "Ready to grow"
            advice = waits or "The tree learns by asking the model about real and made-up rows."
        elif host:
            title, advice = "Now the matching", "The model does not fit the table's columns yet."
        else:
            title = "Now the model"
            advice = (
                "Open the classifier to explain. If you have none, train a network on this table."
            )
        self.title.setText(title)
        self._advice.setText(advice)
        self.grow.setVisible(not waits)
        for offer in (self.open_model, self.train):
            offer.setVisible(not (busy or model or host))
        self.match.setVisible(bool(host) and not (busy or model))


class LegendStrip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._tree: Tree | None = None
        self._theme = LIGHT
        self._figure = Figure(0, 0, ())
        self.setAccessibleName("Legend")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def show_tree(self, tree: Tree, theme: Theme) -> None:
        self._tree, self._theme = tree, theme
        self._lay_out()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._figure.paint(painter)

    def _lay_out(self) -> None:
        if self._tree:
            self._figure = legend(self._tree, self._theme, self.width() - APART, _CLASSES_IN_LEGEND)
            self.setFixedHeight(round(self._figure.height))
            self.update()
