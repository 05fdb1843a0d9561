"""The list of segments, beside the profile of the one that is chosen."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from trepan.readable import segments as charts
from trepan.readable.segments import SegmentAnswers
from trepan.study.result import size_text
from trepan.tree.conditions import Value, value_text
from trepan_gui.document.chart_card import ChartCard, KeepButton
from trepan_gui.document.document import Document
from trepan_gui.features.segments.state import Segmentation, SegmentsState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.chart import ChartPainter, in_theme
from trepan_gui.kit.class_colours import colours_for
from trepan_gui.kit.grid import Index
from trepan_gui.kit.labels import Label, Paragraph, plain_tip
from trepan_gui.kit.layouts import CARD_GAP, STRETCH, column, row, scrolling
from trepan_gui.kit.status import QueryStatus
from trepan_gui.kit.theme import NEAR, TIGHT, tint

_BAR, _MARGIN = 6, NEAR + TIGHT


class SegmentEntry(NamedTuple):
    """What the list says of one segment."""

    name: str
    size: str
    summary: str
    shares: Sequence[tuple[float, str]] = ()
    """The model's classes, each with its colour."""
    figures: Sequence[tuple[str, str]] = ()
    """Each under its name."""

    @property
    def text(self) -> str:
        """All its words as plain lines, for the tooltip and a screen reader."""
        figures = (f"{name}: {figure}" for name, figure in self.figures)
        return "\n".join([f"{self.name}: {self.size}", self.summary, *figures])


class SegmentList(QListWidget):
    """Lists the segments as cards, of which one is selected."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        self.entries: Sequence[SegmentEntry] = ()
        self.setAccessibleName("The segments, the largest first")
        self.setFrameShape(QListWidget.Shape.NoFrame)
        self.setProperty("role", "paper")
        self.setItemDelegate(_SegmentDelegate(self, appearance))
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(20)

    def show_entries(self, entries: Sequence[SegmentEntry], chosen: int) -> None:
        """Show a card for each entry, and select the one at `chosen` without a signal."""
        with QSignalBlocker(self):
            if entries != self.entries:
                self.entries = entries
                if len(entries) != self.count():
                    self.clear()
                    self.addItems([""] * len(entries))
                for place, entry in enumerate(entries):
                    self.item(place).setText(entry.text)
                    self.item(place).setToolTip(plain_tip(entry.text))
                self.doItemsLayout()
            self.setCurrentRow(chosen)


class _SegmentDelegate(QStyledItemDelegate):
    def __init__(self, view: SegmentList, appearance: Appearance) -> None:
        super().__init__(view)
        self._view, self._appearance = view, appearance

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        entry = self._view.entries[index.row()]
        lines = (1 + len(self._summary(entry)) + len(entry.figures)) * (
            option.fontMetrics.height() + 1
        )
        return QSize(0, lines + (_BAR + NEAR) * bool(entry.shares) + 2 * NEAR + TIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        theme, entry = self._appearance.theme, self._view.entries[index.row()]
        painter.save()
        chart, fill, rim = ChartPainter(painter, self._view.size(), theme), "", theme.line
        if option.state & QStyle.StateFlag.State_Selected:
            fill = tint(theme.paper, theme.accent, 0.07)
            rim = tint(theme.paper, theme.accent, 1 if self._view.hasFocus() else 0.5)
        box = QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -TIGHT - 0.5)
        chart.rounded_box(box, NEAR, fill, rim)
        line = option.rect.adjusted(_MARGIN, NEAR, -_MARGIN, 0)
        line.setHeight(option.fontMetrics.height() + 1)
        self._write(chart, line, entry.name, entry.size, strong=True)
        for text in self._summary(entry):
            self._write(chart, line, text)
        if entry.shares:
            parts = ((share * line.width(), in_theme(ink, theme)) for share, ink in entry.shares)
            chart.stacked_bar(line.left(), line.top() + TIGHT, _BAR, parts)
            line.translate(0, _BAR + NEAR)
        for name, figure in entry.figures:
            self._write(chart, line, name, figure)
        painter.restore()

    def _summary(self, entry: SegmentEntry) -> list[str]:
        """On one line or two, parted between traits where it can be."""
        metrics, room = self._view.fontMetrics(), self._view.viewport().width() - 2 * _MARGIN
        text = entry.summary
        if metrics.horizontalAdvance(text) <= room:
            return [text]
        fitting = len(metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)) - 1
        cut = text.rfind("; ", 0, fitting) + 1
        if metrics.horizontalAdvance(text[cut:]) > room:
            cut = text.rfind(" ", 0, fitting) + 1 or fitting
        return [text[:cut], text[cut:]]

    def _write(
        self, chart: ChartPainter, line: QRect, text: str, figure: str = "", *, strong: bool = False
    ) -> None:
        """Moves `line` on to the next."""
        font, theme, middle = self._view.font(), chart.theme, line.top() + line.height() // 2
        chart.set_font(font)
        chart.write(figure, line.left() + line.width(), middle, theme.muted, 1)
        room = line.width() - (chart.text_width(figure) + NEAR if figure else 0)
        if strong:
            font.setWeight(QFont.Weight.DemiBold)
            chart.set_font(font)
        elide = Qt.TextElideMode.ElideRight
        chart.write(" ".join(text.split()), line.left(), middle, theme.text, 0, room + 1, elide)
        line.translate(0, line.height())


class Profiles(QWidget):
    """The list of segments, beside the chosen one's profile and the model's answers in it."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__()
        self._document, state = document, document.state(SegmentsState)
        self.list, self.keep = SegmentList(appearance), KeepButton(document)
        self.list.currentRowChanged.connect(state.choose)
        self.status = QueryStatus(state.measuring, "Reading the answers was cancelled.")
        self.note = Paragraph(role="muted")
        self.profile = ChartCard(document, appearance, state.finding.try_again)
        self.answers = ChartCard(document, appearance, state.measuring.try_again)
        head = row(Label("The largest first", "section"), STRETCH, self.keep)
        left = column(head, self.list, self.status, self.note)
        self.setLayout(row((left, 2), (scrolling(self.profile, self.answers), 3), gap=CARD_GAP))

    def show_segments(self, found: Segmentation) -> None:
        """List the segments, and chart the chosen one's profile and the model's answers."""
        document, state = self._document, self._document.state(SegmentsState)
        names, chosen = document.names, state.chosen
        answers = state.measuring.answer
        self.list.show_entries(self._entries(found, answers or ()), chosen)
        profile = found.profiles[chosen]
        self.profile.show_chart(charts.profile_chart(chosen + 1, profile, names, found.source))
        self.status.refresh("" if answers else "Reading the answers…")
        self.answers.setVisible(bool(answers))
        if not answers:
            self.keep.offer(None)
            self.answers.show_nothing("")
            self.note.say(" ".join(found.notices))
            return
        assert document.inputs.model
        source = f"{found.source} {names.source.capitalize()}: {document.inputs.model.name}."
        note = "Answers and agreement are of held-back rows."
        if result := document.current_result:
            source += f" Tree: {size_text(result.point.snapshot.tree).lower()}."
        else:
            note = f"Answers are of held-back rows. The tree is {document.tree_absence.brief}."
        self.note.say(" ".join([note, *found.notices]))
        self.keep.offer(charts.overview_chart(found.profiles, answers, names, source))
        self.answers.show_chart(charts.answers_chart(chosen + 1, answers, names, source))

    def _entries(
        self, found: Segmentation, answers: Sequence[SegmentAnswers]
    ) -> list[SegmentEntry]:
        names = self._document.names
        entries = [
            SegmentEntry(charts.segment_name(n), each.size.full_text, charts.summary(each, names))
            for n, each in enumerate(found.profiles, 1)
        ]
        totals: Counter[Value] = Counter()
        for each in answers:
            totals.update({label: share.count for label, share in each.classes.items()})
        drawn = colours_for([*map(value_text, totals)], [*totals.values()])
        colours = dict(zip(totals, drawn, strict=True))
        model = self._document.inputs.model
        in_order = dict.fromkeys([*(model.classes if model else ()), *totals])
        for place, each in enumerate(answers):
            shares = [(each.classes[c].value, colours[c]) for c in in_order if c in each.classes]
            entries[place] = entries[place]._replace(shares=shares, figures=each.figures(names))
        return entries
