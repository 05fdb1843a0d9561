"""One result: its question, its sentence and its chart, which can be saved and kept."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QPushButton

from trepan.charts import Chart
from trepan.study.project.file import cut_to_fit, why_not_kept
from trepan_gui.document.document import Document
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.chart_view import ChartView
from trepan_gui.kit.controls import enable
from trepan_gui.kit.labels import ElidedLabel, Paragraph
from trepan_gui.kit.layouts import CARD_GAP, STRETCH, column, row
from trepan_gui.kit.listing_view import ListingView
from trepan_gui.kit.plot_saving import PlotMenu
from trepan_gui.kit.status import StatusLine
from trepan_gui.kit.theme import NEAR, TIGHT

_HOLDS_CELLS = "This row's cells go with it, into the report and the project."
_KEEPS = "Put it in the report, and keep it in the project"


class KeepButton(QPushButton):
    """Adds a result to the report and the project, or takes it out again."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setProperty("role", "link")
        self._presenter = document.presenter
        self._chart: Chart | None = None
        self.clicked.connect(self._keep_or_remove)
        self.offer(None)

    @property
    def is_kept(self) -> bool:
        """Whether the offered chart is in the report already."""
        return self._chart in self._presenter.presentation.charts

    def offer(self, chart: Chart | None) -> None:
        """Set the chart to add or remove. Call it at every redraw, as the report changes."""
        self._chart = chart = chart and cut_to_fit(chart)
        if self.is_kept:
            self.setText("Remove from report")
            enable(self, "", "Take it out of the report and the project")
            return
        of_row = bool(chart and chart.row)
        self.setText("Add to report, with the row's cells" if of_row else "Add to report")
        kept = self._presenter.presentation.charts
        waits = why_not_kept(chart, kept) if chart else "Waits for a result."
        enable(self, waits, _HOLDS_CELLS if of_row else _KEEPS)

    def _keep_or_remove(self) -> None:
        kept = self._presenter.presentation.charts
        others = tuple(chart for chart in kept if chart != self._chart)
        self._presenter.present(charts=others if self.is_kept else (*kept, self._chart))


class ChartCard(QFrame):
    """A result's title, sentence and chart or table, which can be saved or added to the report."""

    def __init__(
        self,
        document: Document,
        appearance: Appearance,
        try_again: Callable[[], None],
        *,
        fills: bool = False,
    ) -> None:
        """A card that `fills` has a page to itself, and its table takes what room is left."""
        super().__init__()
        self.setProperty("role", "outline")
        self._document = document
        self.chart: Chart | None = None
        self.title, self.status = ElidedLabel("section"), StatusLine(try_again)
        self.view, self.note = ChartView(appearance), Paragraph(role="muted")
        self.table, self.keep = ListingView(appearance, fills=fills), KeepButton(document)
        self.menu = PlotMenu(self.view, "explanation", self.view.sheet)
        head = row((self.title, 1), self.keep, self.menu.button)
        parts = head, self.status, TIGHT, self.view, (self.table, 1000 * fills), self.note
        self.setLayout(column(*parts, STRETCH, gap=TIGHT, margins=(CARD_GAP, NEAR)))
        self.table.hide()

    def show_nothing(self, title: str, reason: str = "") -> None:
        """Show a title without a chart, and the `reason` why there is none."""
        self.chart = None
        self.title.setText(title)
        self.status.say(reason, "muted")
        self.keep.offer(None)
        for part in (self.view, self.table, self.note, self.keep, self.menu.button):
            part.hide()

    def show_chart(self, chart: Chart, note: str = "") -> None:
        """Show a result's title, sentence, plot and table, with a `note` under them."""
        self.chart = chart
        self.title.setText(chart.title)
        self.status.say(chart.sentence)
        self.view.show_chart(chart)
        for part in (self.view, self.menu.button):
            part.setVisible(chart.is_drawn)
        if chart.listing:
            self.table.show_listing(chart.listing, chart.title)
        self.table.setVisible(bool(chart.listing and chart.listing.rows))
        self.keep.offer(chart)
        self.keep.show()
        self.note.say(note or (_HOLDS_CELLS if chart.row and self.keep.is_kept else ""))
