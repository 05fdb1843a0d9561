"""The classifier that is chosen in the table, in the form in which it is read."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QWidget

from trepan.charts import MOST_BARS, Chart, Listing, share_bar
from trepan.evaluation.shares import Share
from trepan.readable.charts import evidence_chart, network_chart, scorecard_chart
from trepan.readable.results import Contender, PairedTest
from trepan.tree.conditions import Value
from trepan.tree.names import Names
from trepan.tree.rules import rule_text
from trepan.wording import counted
from trepan_gui.canvas.viewer import TreeViewer
from trepan_gui.document.chart_card import KeepButton
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.features.readable.state import ComparisonState, ScoredClassifiers
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.bar_chart import share_text
from trepan_gui.kit.chart_view import ChartView
from trepan_gui.kit.controls import Picker, SegmentedButtons, button, enable
from trepan_gui.kit.labels import ElidedLabel, Paragraph
from trepan_gui.kit.layouts import CARD_GAP, STRETCH, column, frame, row, scrolling
from trepan_gui.kit.listing_view import ListingView
from trepan_gui.kit.plot_saving import PlotMenu
from trepan_gui.kit.theme import APART, NEAR, TIGHT

if TYPE_CHECKING:
    from trepan.readable import BayesianNetwork, MixedNaiveBayes, SparsePerceptron


def _chart_of(
    scored: ScoredClassifiers, who: Contender, names: Names, label: Value | None
) -> Chart:
    """Return a classifier as a chart. The model's tree has none, since it is in every report."""
    classifier = scored.found.entry(who).classifier
    if who is Contender.PERCEPTRON:
        chart = scorecard_chart(cast("SparsePerceptron", classifier), names, label)
    elif who is Contender.NAIVE_BAYES:
        chart = evidence_chart(cast("MixedNaiveBayes", classifier), names, label)
    elif who is Contender.BAYESIAN_NETWORK:
        chart = network_chart(cast("BayesianNetwork", classifier), names)
    elif who is Contender.DIRECT_TREE:
        chart = _rules(scored, names)
    elif scored.by_label:
        chart = _row_by_row(scored, names)
    else:
        chart = _answers(scored, names)
    return replace(chart, source=names.in_sentence(scored.source(with_tree=who is Contender.MODEL)))


def _rules(scored: ScoredClassifiers, names: Names) -> Chart:
    direct, rows = scored.direct, []
    tree = direct.tree
    for leaf in sorted(tree.root.leaves, key=lambda leaf: -leaf.real_rows):
        share = Share(leaf.real_counts[leaf.label], leaf.real_rows)
        rows.append(
            (
                rule_text(direct.rules[leaf.id], names),
                names.of_class(tree.classes[leaf.label]),
                share_text(share),
            )
        )
    teacher = "the label" if scored.by_label else "the model's answers"
    limit = "like the model's tree" if scored.point else "while the model's tree takes no part"
    return Chart(
        "The direct tree",
        f"An ordinary decision tree, grown from {teacher} on real rows alone. It may have "
        f"{counted(direct.budget, 'condition')}, {limit}. The figures at its leaves are of the "
        "rows that it was grown from, and so they flatter it.",
        "",
        listing=Listing(("If", "Then", "Correct" if scored.by_label else "Agrees"), tuple(rows)),
    )


def _row_by_row(scored: ScoredClassifiers, names: Names) -> Chart:
    rows = tuple(
        (who.value, f"{test.only_first:,}", f"{test.only_rival:,}", _size_of_gap(test))
        for who, test in scored.found.gaps.items()
    )
    sentence = (
        f"Of the {counted(scored.found.baseline.total, 'held-back row')}, only those count "
        "on which just one of two classifiers is correct (McNemar's paired test). So it "
        "can find a gap where the "
        "intervals overlap."
    )
    return Chart(
        "The model against each of the others",
        " ".join([sentence, *map(names.in_sentence, scored.cautions)]),
        "",
        listing=Listing(("Against", "Only the model correct", "Only the other", "The gap"), rows),
    )


def _size_of_gap(test: PairedTest) -> str:
    if not test.lead:
        return "none"
    return "larger than noise" if test.is_beyond_noise else "could be noise"


def _answers(scored: ScoredClassifiers, names: Names) -> Chart:
    answers = scored.fitted.data.model_answers.tolist()
    counts = Counter(answers)
    bars = tuple(
        share_bar(names.of_class(label), Share(count, len(answers)))
        for label, count in counts.most_common(MOST_BARS)
    )
    cut = (
        f" These are the commonest {MOST_BARS} of {len(counts):,}."
        if len(counts) > MOST_BARS
        else ""
    )
    return Chart(
        "The model's answers",
        "The others are scored by how often they give the same answer as the model." + cut,
        f"Share of the {counted(len(answers), 'held-back row')}",
        bars,
    )


_WORDS_WIDTH = 216


class ClassifierView(QFrame):
    """Shows the chosen classifier as a tree, rules, a scorecard, evidence or a graph."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__()
        self.setProperty("role", "outline")
        self._document = document
        self.chart: Chart | None = None
        self._charted: object = None
        self.title, self.words = ElidedLabel("section"), Paragraph(role="muted")
        self.label = Picker("The class to read", document.state(ComparisonState).choose_class)
        self.form = SegmentedButtons(("Picture", "List"))
        self.form.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.form.show_chosen(0)
        self.form.chosen.connect(lambda _: document.announce())
        self.keep = KeepButton(document)
        self.enlarge = button("Enlarge", document.announce, "link")
        self.enlarge.setCheckable(True)
        self.grow = button("Grow the tree", document.grow, "primary")
        self.open_tree = button("Open it under Tree", document.turn_to_tree, "link")

        self.direct_tree, self.own_tree = TreeViewer(appearance), TreeViewer(appearance)
        self.bars, self.lines = ChartView(appearance), ListingView(appearance, fills=True)
        self.saving = PlotMenu(self.bars, "classifier", self.bars.sheet)
        self._bars_area = scrolling(self.bars)
        self._no_tree = frame(column(STRETCH, row(STRETCH, self.grow, STRETCH), STRETCH))
        self._stack = QStackedWidget()
        self._stack.setMinimumHeight(100)
        for part in (self.direct_tree, self.own_tree, self._bars_area, self.lines, self._no_tree):
            self._stack.addWidget(part)

        controls = (self.label, self.form, self.saving.button, self.open_tree, self.keep)
        head = row((self.title, 1), *controls, self.enlarge, gap=CARD_GAP)
        head.addStrut(self.form.sizeHint().height())
        self._margin = scrolling(self.words)
        self._margin.setFixedWidth(_WORDS_WIDTH)
        body = row(self._margin, self._stack, gap=APART)
        self.setLayout(column(head, (body, 1), gap=TIGHT, margins=(CARD_GAP, NEAR)))

    def show_entry(self, scored: ScoredClassifiers, who: Contender) -> None:
        """Show the classifier `who`, in the form and for the class that the user has chosen."""
        is_large = self.enlarge.isChecked()
        self.enlarge.setText("Show the table" if is_large else "Enlarge")
        enable(self.enlarge, "", "" if is_large else "Give it the table's room too")
        names = self._document.names
        label = self._offer_classes(scored, who, names)
        shown = (
            self._show_own(scored)
            if who is Contender.TREE
            else self._show(scored, who, names, label)
        )
        self._stack.setCurrentWidget(shown)
        self._margin.setVisible(not (is_large and isinstance(shown, TreeViewer)))
        chart = self.chart
        self.keep.offer(chart)
        self.keep.setVisible(bool(chart))
        self.open_tree.setVisible(shown is self.own_tree)
        self.saving.button.setVisible(shown is self._bars_area)
        self.form.setVisible(bool(chart and chart.listing and _is_drawn(chart, who)))

    def _offer_classes(
        self, scored: ScoredClassifiers, who: Contender, names: Names
    ) -> Value | None:
        """Gives the class that is read."""
        by_class = who in (Contender.PERCEPTRON, Contender.NAIVE_BAYES)
        classifier = scored.found.entry(who).classifier if by_class else None
        classes: list[Value] = classifier.classes_.tolist() if classifier else []
        entries: list[tuple[str, Value | None]] = [(names.of_class(c), c) for c in classes]
        if who is Contender.PERCEPTRON:
            # Two classes share one card.
            entries = [("All classes", None), *entries] if len(classes) > 2 else []
        self.label.setVisible(len(entries) > 1)
        if not entries:
            return None
        chosen = self._document.state(ComparisonState).label
        label = chosen if chosen in classes else entries[len(entries) == 2][1]
        self.label.offer(entries, label)
        return label

    def _show(
        self, scored: ScoredClassifiers, who: Contender, names: Names, label: Value | None
    ) -> QWidget:
        if not self.chart or self._charted != (scored, who, names, label):
            self._charted = (scored, who, names, label)
            self.chart = _chart_of(scored, who, names, label)
            self._bars_area.verticalScrollBar().setValue(0)
        chart = self.chart
        self.title.setText(chart.title)
        # The chart's own axis and key lie below its last bar, which is often out of sight.
        sides = " To the right: {}. To the left: {}." if who is Contender.NAIVE_BAYES else ""
        key = sides.format(*(text[0].lower() + text[1:] for _, text in chart.key))
        self.words.setText(chart.sentence + (f"\n\n{chart.axis}.{key}" if key else ""))
        self.form.buttons[0].setText("Tree" if who is Contender.DIRECT_TREE else "Bars")
        self.form.buttons[1].setText("Rules" if who is Contender.DIRECT_TREE else "List")
        if chart.listing and (self.form.buttons[1].isChecked() or not _is_drawn(chart, who)):
            self.lines.show_listing(chart.listing, chart.title)
            return self.lines
        if who is not Contender.DIRECT_TREE:
            self.bars.show_chart(chart)
            return self._bars_area
        share, measure = scored.direct.entry.share, scored.found.measure
        self.direct_tree.show_tree(
            replace(scored.direct.tree, names=names),
            title=chart.title,
            caption=f"{measure} on the held-back rows: {share_text(share)}. {chart.source}",
            teacher="label" if scored.by_label else "model",
        )
        return self.direct_tree

    def _show_own(self, scored: ScoredClassifiers) -> QWidget:
        document, result, self.chart = self._document, self._document.result, None
        self.title.setText(Contender.TREE.value)
        if not (scored.point and result):
            self.words.setText(document.tree_absence.sentence)
            enable(self.grow, document.waits_for(Command.GROW))
            return self._no_tree
        self.words.setText(
            f"{result.headline}\n\nIt is the tree that is shown under Tree, and the one in the "
            "report. It learns from the model and never sees the label."
        )
        self.own_tree.show_tree(result.tree, title=Contender.TREE.value, caption=result.headline)
        return self.own_tree

    def let_go(self) -> None:
        """Drop the chart, which would keep an earlier table in memory."""
        self.chart = self._charted = None


def _is_drawn(chart: Chart, who: Contender) -> bool:
    return chart.is_drawn or who is Contender.DIRECT_TREE
