"""The Segments page: how many segments, and which view of them."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QSizePolicy, QStackedWidget

from trepan.wording import counted
from trepan_gui.document.actions import Actions
from trepan_gui.document.document import Document
from trepan_gui.document.widgets import PageWidget
from trepan_gui.features.segments.state import COUNTS, Segmentation, SegmentsState, SegmentsView
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import Picker, SegmentedButtons, button, enable
from trepan_gui.kit.labels import ElidedLabel, Label
from trepan_gui.kit.layouts import STRETCH, column, frame, row
from trepan_gui.kit.status import QueryStatus

if TYPE_CHECKING:
    from trepan_gui.features.segments.profiles import Profiles
    from trepan_gui.features.segments.tree import DescribingTree

_DESCRIBES = "Grow a tree that gives each row its segment. Your own tree stays as it is."
_QUESTION = "Which kinds of rows are there?"
_ABOUT = "Rows that are alike form a segment. The {} has no part in forming them."
_COUNT_WIDTH = 64


class SegmentsPage(PageWidget):
    """The choice of how many segments, over their profiles or their tree."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._state = document.state(SegmentsState)
        self.count = Picker("The number of segments", self._state.set_count, width=_COUNT_WIDTH)
        self.basis = ElidedLabel("muted")
        self.describe = button("Describe these segments with a tree", self._describe)
        self.views = SegmentedButtons([view.value for view in SegmentsView])
        self.views.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.views.chosen.connect(lambda place: self._state.turn_to(list(SegmentsView)[place]))
        self.status = QueryStatus(self._state.finding, "Finding the segments was cancelled.")
        self._waiting, self._stack = frame(column(self.status, STRETCH)), QStackedWidget()
        self._stack.addWidget(self._waiting)
        controls = row(
            Label("Segments", "muted"), self.count, (self.basis, 1), self.describe, self.views
        )
        self.set_body(column(controls, (self._stack, 1)))

    @cached_property
    def profiles(self) -> Profiles:
        """The view of the profiles, made once the worker has loaded the libraries behind it."""
        from trepan_gui.features.segments.profiles import Profiles

        self._stack.addWidget(made := Profiles(self._document, self._appearance))
        return made

    @cached_property
    def tree(self) -> DescribingTree:
        """The view of the describing tree, which is also made on first use."""
        from trepan_gui.features.segments.tree import DescribingTree

        self._stack.addWidget(made := DescribingTree(self._document, self._appearance))
        return made

    def refresh(self) -> None:
        found, waits = self._state.finding.answer, self._state.finding.waits
        source = self._document.names.source
        self.set_head(_QUESTION, self._finding(found) if found else "", _ABOUT.format(source))
        self.count.offer([(str(count), count) for count in COUNTS], self._state.count)
        self.views.show_chosen(list(SegmentsView).index(self._state.view))
        self.views.setVisible(self._state.wants_tree)
        self.describe.setVisible(not self._state.wants_tree)
        enable(self.describe, waits if found else "Waits for the segments.", _DESCRIBES)
        if not found:
            self.basis.setText("")
            self.status.refresh("Finding the segments…")
            self._stack.setCurrentWidget(self._waiting)
            return
        whose = "the tree may test" if self._document.inputs.answers else "the model gets"
        self.basis.setText(
            f"of the {found.profiles[0].size.total:,} rows used, by "
            f"{counted(len(found.columns), 'column')} that {whose}. Never by the label."
        )
        if self._state.view is SegmentsView.PROFILES:
            self._stack.setCurrentWidget(self.profiles)
            self.profiles.show_segments(found)
        else:
            self._stack.setCurrentWidget(self.tree)
            self.tree.show_tree_of(found)

    def _finding(self, found: Segmentation) -> str:
        from trepan.readable.segments import summary

        if self._state.view is not SegmentsView.PROFILES and (described := self._state.description):
            right = described.fidelity.agreement
            return (
                f"A tree of {counted(described.tree.size, 'condition')} finds the segment of "
                f"{right.count:,} of {counted(right.total, 'held-back row')}"
            )
        largest = found.profiles[0]
        return (
            f"The largest segment holds {largest.size.count:,} of {largest.size.total:,} rows: "
            f"{summary(largest, self._document.names)}"
        )

    def _describe(self) -> None:
        self._state.turn_to(SegmentsView.TREE)
        self.views.buttons[list(SegmentsView).index(SegmentsView.TREE)].setFocus()
