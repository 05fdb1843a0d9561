"""What the Agreement and Stability pages have in common."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QSplitter, QWidget

from trepan.study.result import SEEN_HELD_BACK, Result, size_text
from trepan_gui.document.widgets import PageWidget
from trepan_gui.kit.bar_chart import BarChart
from trepan_gui.kit.labels import set_role
from trepan_gui.kit.layouts import Card, scrolling
from trepan_gui.kit.theme import NEAR, TIGHT


class CheckPage(PageWidget):
    """A page about the tree shown, whose head warns when that tree is out of date."""

    def say(self, title: str, result: Result, about: str = "") -> None:
        """Set the head. Without `about`, the sentence under the title describes the tree."""
        about = about or about_tree(result)
        if change := self._document.out_of_date:
            about = f"Out of date: this tree was grown before the {change} changed. {about}"
        self.title.setText(title)
        self.about.setText(about)
        set_role(self.about, "warning" if change else "muted")


def about_tree(result: Result) -> str:
    """Return the tree's size, and whether it was refined or edited."""
    about = size_text(result.tree) + (", refined." if result.point.polished else ".")
    return f"{about} {SEEN_HELD_BACK}" if result.point.snapshot.edits else about


def against_tree(source: str) -> str:
    """Return the title of the chart that sets a `Names.source` against the tree."""
    return f"{source.capitalize()} against tree"


def low_scrolling(*parts: QWidget) -> QScrollArea:
    """Return an area that scrolls `parts` up and down, and may be very low."""
    area = scrolling(*parts, gap=NEAR)
    area.setMinimumHeight(40)
    return area


class BarCard(Card):
    """A card that scrolls a bar chart, and any widgets under it."""

    def __init__(self, bars: BarChart, *below: QWidget) -> None:
        area = low_scrolling(bars, *below)
        super().__init__(bars.accessibleName(), area, beside=bars.saving.button)


def splitter_of(direction: Qt.Orientation, *parts: QWidget) -> QSplitter:
    """Return a splitter of `parts`, whose gaps can be dragged."""
    splitter = QSplitter(direction, handleWidth=NEAR + TIGHT, childrenCollapsible=False)
    splitter.setStyleSheet("QSplitter::handle { background: transparent }")
    for part in parts:
        splitter.addWidget(part)
    return splitter


def set_shares(splitter: QSplitter, *shares: int) -> None:
    """Size the parts of `splitter` in proportion to `shares`."""
    # Larger than any screen, so that Qt scales them down, whatever the parts would ask for.
    splitter.setSizes([1000 * share for share in shares])


def tree_caption(result: Result) -> str:
    """Return the caption that says which tree a saved chart is about."""
    provenance = result.timeline.run.provenance
    edited = ", edited by hand" if result.point.snapshot.edits else ""
    return f"{provenance.model.name} on {provenance.table.name}. {size_text(result.tree)}{edited}."
