"""What the Check tab's cards have in common."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QSplitter, QWidget

from trepan_gui.look.theme import NEAR, TIGHT
from trepan_gui.steps.result import Result
from trepan_gui.steps.wording import size_text
from trepan_gui.widgets.boxes import STRETCH, column, frame


def scrolling(*parts: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(frame(column(*parts, STRETCH), "paper"))
    area.setMinimumHeight(40)
    return area


def halves(upper: QWidget, lower: QWidget, upper_share: float) -> QSplitter:
    """The gap between them can be dragged."""
    splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=NEAR + TIGHT)
    splitter.setStyleSheet("QSplitter::handle { background: transparent }")
    splitter.setChildrenCollapsible(False)
    splitter.addWidget(upper)
    splitter.addWidget(lower)
    splitter.setSizes([round(10_000 * share) for share in (upper_share, 1 - upper_share)])
    return splitter


def tree_caption(result: Result) -> str:
    """Says which tree a saved chart is about."""
    provenance = result.timeline.run.provenance
    edited = ", edited by hand" * bool(result.point.snapshot.edits)
    return f"{provenance.model.name} on {provenance.table.name}. {size_text(result.tree)}{edited}."
