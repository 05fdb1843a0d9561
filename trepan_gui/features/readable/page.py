"""The Readable models page: all the classifiers' scores, over the one that is being read."""

from dataclasses import replace

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView

from trepan.evaluation.shares import percent
from trepan.readable.charts import comparison_chart
from trepan.readable.results import Contender, Entry, PairedTest
from trepan_gui.document.actions import Actions
from trepan_gui.document.chart_card import KeepButton
from trepan_gui.document.document import Document
from trepan_gui.document.widgets import PageWidget
from trepan_gui.features.readable.plot import ScorePlot
from trepan_gui.features.readable.reader import ClassifierView
from trepan_gui.features.readable.state import ComparisonState, ScoredClassifiers
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.bar_chart import share_text
from trepan_gui.kit.cells import Cell, width_of
from trepan_gui.kit.grid import Grid
from trepan_gui.kit.labels import ElidedLabel, Paragraph
from trepan_gui.kit.layouts import STRETCH, column, frame, row
from trepan_gui.kit.status import StatusLine
from trepan_gui.kit.theme import APART, NEAR, TIGHT

# Room for the line under the table.
_LEAST_WIDTH = 540
_WHAT = {
    Contender.MODEL: "The classifier that is being explained.",
    Contender.TREE: "The tree that is shown under Tree, which learnt from the model's answers.",
    Contender.DIRECT_TREE: (
        "An ordinary decision tree, with at most as many conditions as the model's."
    ),
    Contender.PERCEPTRON: "A sparse perceptron: each condition that a row meets adds points.",
    Contender.NAIVE_BAYES: "Each column adds its own evidence for a class.",
    Contender.BAYESIAN_NETWORK: "A graph of which column depends on which, with the label in it.",
}


class ScoreTable(Grid):
    """Lists the classifiers with their scores. It picks a contender."""

    picked = Signal(Contender)

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("Classifiers. Choose one to read it.", appearance)
        self._chosen: Contender | None = None
        self.wanted_width = 0
        self.verticalHeader().setMinimumSectionSize(self.fontMetrics().height() + TIGHT)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setStretchLastSection(False)
        self.selectionModel().currentRowChanged.connect(self._report)

    def show_scores(self, scored: ScoredClassifiers, chosen: Contender, no_tree: str) -> None:
        """List the scores and select `chosen`. `no_tree` says why the tree has none."""
        found, by_label, self._chosen = scored.found, scored.by_label, chosen
        entries = {entry.who: entry for entry in found.entries}
        titles = ["Classifier", "Size", "Correct" if by_label else "Agrees with model"]
        titles.append(f"of {found.baseline.total:,}")
        titles += [f"Points from {'model' if by_label else 'its tree'}"] * bool(found.gaps)
        blank = [Cell(no_tree, "muted"), Cell(right=True), Cell(right=True), Cell()]
        lines = [
            [Cell(who.value, tip=_WHAT[who]), *_figures(scored, entries[who])]
            if who in entries
            else [Cell(who.value, "muted", _WHAT[who]), *blank]
            for who in Contender
        ]
        self.fill(titles, len(lines), lambda row, column: lines[row][column])
        metrics = self.fontMetrics()
        widths = [
            max(
                metrics.horizontalAdvance(title) * 11 // 10 + APART + TIGHT,
                *(width_of(line[column], metrics) for line in lines),
            )
            for column, title in enumerate(titles)
        ]
        spare = max(_LEAST_WIDTH - sum(widths), 0) // len(widths)
        for place, width in enumerate(widths):
            self.setColumnWidth(place, width + spare)
        self.wanted_width = self.horizontalHeader().length()
        if self.currentIndex().row() != list(Contender).index(chosen):
            self.selectRow(list(Contender).index(chosen))

    def _report(self, index: QModelIndex) -> None:
        if index.isValid() and (who := list(Contender)[index.row()]) is not self._chosen:
            self.picked.emit(who)


def _figures(scored: ScoredClassifiers, entry: Entry) -> list[Cell]:
    share, test = entry.share, scored.found.gaps.get(entry.who)
    size = Cell(entry.size_text, "muted" if entry.size is None else "")
    figure = Cell(
        f"{percent(share.value)} ({share.interval_text})",
        tip=f"{share.count:,} of {share.total:,} held-back rows, with the 95% interval",
        right=True,
    )
    if entry.who is Contender.MODEL and not scored.by_label:
        figure = Cell("100% by definition", "muted", right=True)
    gap = Cell()
    if test:
        first = "the model" if scored.by_label else "the model's tree"
        is_clear = test.is_beyond_noise
        tip = (
            f"In percentage points. Rows that only {first} has right: {test.only_first:,}. "
            f"Rows that only {entry.who.in_sentence} has right: {test.only_rival:,}. "
            + ("The gap is larger than noise." if is_clear else "The gap could be noise.")
        )
        gap = Cell(_gap_text(test, share.total), "" if is_clear else "muted", tip)
    return [size, figure, Cell(f"{share.count:,}", "muted", right=True), gap]


def _gap_text(test: PairedTest, rows: int) -> str:
    """How far the rival is ahead or behind."""
    if not test.lead:
        return "level"
    gap = abs(test.lead) / rows
    size = f"{gap * 100:.1f}" if gap >= 0.0005 else "<0.1"
    way = "behind" if test.lead > 0 else "ahead"
    return f"{size} {way}" + ("" if test.is_beyond_noise else ", may be noise")


_LEAST_HEIGHT, _MOST_HEIGHT, _SHARE_OF_HEIGHT = 220, 300, 0.37
_HEAD_HEIGHT = 64
_QUESTION = "Would a readable classifier do as well as the model?"
_METHOD = (
    "A direct tree, a scorecard, Naive Bayes and a Bayesian network are fitted to the table, and "
    "scored on the same held-back rows as the model and its tree."
)


class ReadablePage(PageWidget):
    """Scores the readable classifiers against the model, and shows one of them to read."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._state = document.state(ComparisonState)
        self.status = StatusLine(lambda: self._state.under_way.try_again())
        self.caution, self.notes = Paragraph(role="warning"), Paragraph(role="muted")
        self.table, self.plot = ScoreTable(appearance), ScorePlot(appearance)
        self.baseline, self.keep = ElidedLabel("muted"), KeepButton(document)
        self.reader = ClassifierView(document, appearance)
        self.table.picked.connect(self._state.choose)
        self.plot.picked.connect(self._state.choose)
        foot = row(NEAR, (self.baseline, 1), self.keep, NEAR, gap=0)
        self._tabled = frame(column(self.table, foot, gap=TIGHT))
        corner = column(row(STRETCH, self.plot.saving.button), STRETCH)
        self.plot.setLayout(corner)
        self._scores = frame(row((self._tabled, 100), (self.plot, 1), gap=APART))
        self._results = frame(column(self.caution, self._scores, self.notes, self.reader))
        layout = column(self.status, (self._results, 1), gap=0)
        layout.setAlignment(self.status, Qt.AlignmentFlag.AlignTop)
        self.set_body(layout)

    def let_go(self) -> None:
        if not self._state.scored:
            self.reader.let_go()

    def refresh(self) -> None:
        scored = self._state.scored
        self.title.setText(scored.found.verdict.headline if scored else _QUESTION)
        self.about.say(scored.found.verdict.sentence if scored else _METHOD)
        self.status.setVisible(not scored)
        self._results.setVisible(bool(scored))
        if scored:
            self._show(scored)
        elif waits := self._state.under_way.waits:
            self.status.say(waits, "muted")
        else:
            doing, cancelled = "Fitting the readable classifiers…", "The comparison was cancelled."
            self.status.say_why_not(self._state.under_way, doing, cancelled)

    def resizeEvent(self, event: QResizeEvent) -> None:
        height = round((self.height() - _HEAD_HEIGHT) * _SHARE_OF_HEIGHT)
        self._scores.setFixedHeight(min(max(height, _LEAST_HEIGHT), _MOST_HEIGHT))

    def _show(self, scored: ScoredClassifiers) -> None:
        document, found = self._document, scored.found
        names = document.names
        who = self._state.chosen or found.verdict.best
        cautions = scored.cautions
        notes = list(filter(None, (scored.why_not_by_label, *found.notices)))
        is_large = self.reader.enlarge.isChecked()
        self.caution.say(names.in_sentence(" ".join(cautions)))
        self.notes.say(
            "" if is_large else names.in_sentence(" ".join([*notes, self._of_tree()])).strip()
        )
        self._scores.setVisible(not is_large)

        chart = comparison_chart(replace(found, notices=(*cautions, *notes)), names)
        chart = replace(chart, source=names.in_sentence(scored.source(with_tree=True)))
        self.keep.offer(chart)
        self.table.show_scores(scored, who, document.tree_absence.brief)
        self._tabled.setMaximumWidth(self.table.wanted_width)
        self.baseline.setText(f"Always the commonest class: {share_text(found.baseline)}")
        caption = f"{chart.sentence} {chart.source}"
        self.plot.show_scores(found, who, found.verdict.headline, caption)
        self.reader.show_entry(scored, who)

    def _of_tree(self) -> str:
        document = self._document
        if document.shown and not self._state.point:
            return document.tree_absence.sentence
        change = document.out_of_date
        return f"The model's tree was grown before the {change} changed." if change else ""
