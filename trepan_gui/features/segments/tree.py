"""The tree that describes the segments: its growth, and then its picture or its rules."""

from dataclasses import replace

from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from trepan.charts import Chart
from trepan.readable import segments as charts
from trepan.tree.conditions import Value
from trepan.tree.names import Names
from trepan.wording import counted
from trepan_gui.canvas.viewer import TreeViewer
from trepan_gui.document.chart_card import ChartCard, KeepButton
from trepan_gui.document.document import Document
from trepan_gui.features.segments.state import Segmentation, SegmentsState, SegmentsView
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import button
from trepan_gui.kit.labels import Label, Paragraph
from trepan_gui.kit.layouts import CARD_GAP, STRETCH, column, frame, row
from trepan_gui.kit.status import QueryStatus
from trepan_gui.kit.theme import NEAR, TIGHT

_TITLE = "A tree that imitates the segments"
_CHOICE = "It has the suggested size within your Settings."
_PROGRESS_WIDTH = 240


class DescribingTree(QStackedWidget):
    """Shows the growth of the tree that describes the segments, and then the tree or its rules."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__()
        self._document, state = document, document.state(SegmentsState)
        self._worded: tuple[object, Chart] | None = None
        self.status = QueryStatus(state.describing, "Growing this tree was cancelled.")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Growth of the tree that describes the segments")
        self.progress.setFixedWidth(_PROGRESS_WIDTH)
        self.cancel = button("Cancel", state.cancel_tree)
        self.viewer, self.keep = TreeViewer(appearance), KeepButton(document)
        self.agreement = Paragraph()
        self.rules = ChartCard(document, appearance, state.describing.try_again, fills=True)
        under_way = (
            Label(_TITLE, "section"),
            self.status,
            row(self.progress, self.cancel, STRETCH),
        )
        self._growing = frame(column(*under_way, STRETCH, margins=(CARD_GAP, NEAR)), "outline")
        head = row(Label(_TITLE, "section"), STRETCH, self.keep)
        layout = column(head, self.agreement, (self.viewer, 1), gap=TIGHT, margins=(CARD_GAP, NEAR))
        self._views: dict[SegmentsView, QWidget] = {
            SegmentsView.TREE: frame(layout, "outline"),
            SegmentsView.RULES: self.rules,
        }
        for part in (self._growing, *self._views.values()):
            self.addWidget(part)
        document.progressed.connect(self._show_progress)

    def show_tree_of(self, found: Segmentation) -> None:
        """Show the tree of these segments or its rules, or how far its growth has come."""
        document, state = self._document, self._document.state(SegmentsState)
        description, count = state.description, len(found.profiles)
        if not description:
            self._show_growth()
            return
        classes: dict[Value, str] = {n: charts.segment_name(n) for n in range(1, count + 1)}
        names = Names(classes, document.names.columns, is_recorded=document.names.is_recorded)
        tree, fidelity = replace(description.tree, names=names), description.fidelity
        if not self._worded or self._worded[0] != (description, names):
            self._worded = (
                (description, names),
                charts.rules_chart(tree, fidelity, count, found.source),
            )
        agreement, rules = charts.agreement_text(tree, fidelity, count), self._worded[1]
        self.setCurrentWidget(self._views[state.view])
        if state.view is SegmentsView.RULES:
            self.rules.show_chart(rules)
            return
        self.agreement.setText(f"{agreement} {_CHOICE}")
        self.keep.offer(rules)
        caption = f"{agreement} {found.source}"
        self.viewer.show_tree(tree, title=_TITLE, caption=caption, teacher="segmentation")

    def _show_growth(self) -> None:
        state = self._document.state(SegmentsState)
        size = state.growth.state.snapshot.size if state.growth else 0
        growing = f"Growing it with your settings: {counted(size, 'condition')} so far…"
        self.status.refresh(growing)
        for part in (self.progress, self.cancel):
            part.setVisible(not state.describing.has_stopped)
        self.setCurrentWidget(self._growing)
        self._show_progress()

    def _show_progress(self) -> None:
        activity = self._document.activity
        if self.progress.isVisible() and activity and activity[0]:
            share_done = activity[1]
            self.progress.setMaximum(0 if share_done is None else 100)
            self.progress.setValue(round(100 * (share_done or 0)))
