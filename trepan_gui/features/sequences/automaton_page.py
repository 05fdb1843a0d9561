"""The page that extracts an automaton from a recurrent network, and lets the user try it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit

from trepan.errors import TrepanError
from trepan.models.formats import fingerprint
from trepan.sequences.extraction_report import ExtractionReport
from trepan.sequences.measuring import ExtractionOptions, report_on
from trepan.sequences.reading import LAYOUTS, OPTIONAL_ROLES, TextTable
from trepan.sequences.recurrent import REPORTS
from trepan.sequences.samples import AUTOMATON_SAMPLES
from trepan.sequences.symbols import sequence_text, typed_sequence, typed_symbols
from trepan.study.model_host import ModelFiles
from trepan.study.sequence_files import AUTOMATON_FORMATS, text_export
from trepan.tree.conditions import value_text
from trepan.wording import excerpts
from trepan_gui.document.trust import ask_for_trust
from trepan_gui.features.sequences.drawing import AutomatonView, StatesPlot, why_not_drawn
from trepan_gui.features.sequences.page import SequencePage
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.chart_view import ChartView
from trepan_gui.kit.controls import Picker, button, enable
from trepan_gui.kit.files import FileChooser
from trepan_gui.kit.labels import Label, Paragraph, set_role
from trepan_gui.kit.layouts import CARD_GAP, STRETCH, Card, column, frame, row, scrolling
from trepan_gui.kit.listing_view import ListingView
from trepan_gui.kit.loss_plot import LossPlot
from trepan_gui.kit.plot_saving import FORMATS, PlotMenu
from trepan_gui.kit.worker import Worker

_ROLES = ("sequence", "case", "series", "order", "event", "label")
_STATE_COUNTS = (2, 3, 4, 6, 8, 12, 16, 24)
_ABOUT = (
    "Open labelled strings or events, or a series of numbers, and press Extract. Trepan trains a "
    "recurrent network, or takes yours, and draws a small automaton that answers as it does."
)


class AutomatonPage(SequencePage):
    """The table's columns and the network, beside the automaton and its figures."""

    SAMPLES, FORMATS, STEM = AUTOMATON_SAMPLES, AUTOMATON_FORMATS, "automaton"
    _loss_fell = Signal(list)

    def __init__(self, worker: Worker, chooser: FileChooser, appearance: Appearance) -> None:
        super().__init__(worker, chooser, appearance)
        self.report: ExtractionReport | None = None
        self.options = ExtractionOptions()
        self.roles: dict[str, str | None] = {}
        self._shown: ExtractionReport | None = None
        self._read_so_far = 0
        self.rows_are = Picker("What the rows are", self._choose_layout, None)
        self.form.addRow("Rows", self.rows_are)
        self.pickers = {r: Picker(f"The {r}", partial(self._choose, r), None) for r in _ROLES}
        for role, picker in self.pickers.items():
            self.form.addRow(role.capitalize(), picker)
        self.network = Picker("The network", self._choose_network, None)
        self.symbols = QLineEdit(placeholderText="Guessed; or a, b, c")
        self.symbols.setToolTip("The symbols in the order in which the file numbers them, from 0")
        self.states = Picker("The most states", self._limit_states, None)
        self.form.addRow("Network", self.network)
        self.form.addRow("Symbols", self.symbols)
        self.form.addRow("Most states", self.states)
        self.extract = button("Extract", self.start, "primary")

        self.view, self.warning = AutomatonView(appearance), Paragraph(role="warning")
        self.typed, self.story = QLineEdit(), Paragraph(selectable=True)
        self.typed.setAccessibleName("A sequence to try")
        self.typed.textChanged.connect(lambda text: self._walk(len(text)))
        self.back = button("Back", lambda: self._walk(self._read_so_far - 1))
        self.onward = button("Step", lambda: self._walk(self._read_so_far + 1))
        self.rewind = button("From the start", partial(self._walk, 0))
        self.bars, self.differences = ChartView(appearance), ListingView(appearance)
        self.shapes, self.points = ChartView(appearance), StatesPlot(appearance)
        self.loss = LossPlot(appearance, "Round of 25 steps")
        for chart, name in ((self.bars, "agreement"), (self.shapes, "symbols")):
            PlotMenu(chart, name, chart.sheet, in_corner=True)
        self._loss_fell.connect(self._show_losses, Qt.ConnectionType.QueuedConnection)
        self._figures = Card("How far does it hold?", self.bars, self.differences)
        self._shapes = Card("What the symbols mean", self.shapes)
        self._points = Card("The network's states", self.points)
        self._loss = Card("Training loss", self.loss)
        self._points.about.setText("On their two main axes, coloured by the automaton's states.")
        self._loss.about.setText("Lower is better. Of up to three trainings, the best is kept.")
        for plot in (self.points, self.loss):
            plot.setFixedHeight(220)
        trying = row(Label("Try", "muted"), (self.typed, 1), self.rewind, self.back, self.onward)
        self._result = frame(
            column(self.warning, self.view, trying, self.story, self._figures, self._shapes)
        )
        plots = row((self._points, 1), (self._loss, 1), gap=CARD_GAP)
        self.set_body(column(self.extract, STRETCH), (scrolling(self._result, plots), 1))

    def take(self, found: TextTable | ExtractionReport) -> None:
        if isinstance(found, TextTable):
            asked, self.asked_columns = self.asked_columns, {}
            self.table, self.roles, self.report = found, dict(found.guessed_roles(asked)), None
        else:
            self.table, self.roles, self.report = None, {}, found
        self.loss.losses = ()
        self.redraw()

    def start(self) -> None:
        """Train or ask the network, and extract its automaton."""
        if not self.table:
            return
        typed = self.symbols.text() if self.symbols.isVisible() else ""
        options = replace(self.options, symbols=typed_symbols(typed))
        losses: list[float] = []

        def on_loss(loss: float) -> None:
            losses.append(loss)
            self._loss_fell.emit(losses[(len(losses) - 1) // REPORTS * REPORTS :])

        self.report, self.loss.losses = None, ()
        work = partial(report_on, self.table, dict(self.roles), options, on_loss=on_loss)
        self.run(work, partial(setattr, self, "report"))

    def open_network(self, path: Path, *, is_trusted: bool = False) -> None:
        """Use the network in a file. One that holds code is used only once it is trusted."""
        preferences = self.chooser.preferences
        try:
            digest = fingerprint(path) if path.suffix.lower() == ".py" else ""
        except TrepanError as error:
            self.refuse(error)
            return

        def take() -> None:
            self.inputs.add(path)
            self.options = replace(self.options, network=path, trusted=digest)
            self.redraw()

        def answered(trusts: bool, _: bool) -> None:
            if trusts:
                preferences.trust(digest)
                take()

        if is_trusted or not digest or digest in preferences.trusted:
            take()
        else:
            ask_for_trust(self, ModelFiles(path, (), (), {path: digest}), answered)

    def save(self, path: Path) -> None:
        report, ending = self.report, path.suffix.lower()
        assert report
        if ending not in FORMATS:
            self.write(path, self.FORMATS, lambda _: (text_export(report, ending), ""))
        elif refusal := why_not_drawn(report.automaton):
            self.refuse(TrepanError(refusal))
        else:
            self.view.saving.save_as(path)

    def refresh(self) -> None:
        table, report, network = self.table, self.report, self.options.network
        layout = next((name for name, own in LAYOUTS.items() if {*own} == {*self.roles}), None)
        self.rows_are.offer([(name, name) for name in LAYOUTS], layout)
        self.form.setRowVisible(self.rows_are, bool(table))
        columns: list[tuple[str, str | None]] = [(c, c) for c in table.columns] if table else []
        for role, picker in self.pickers.items():
            picker.offer(
                [("None", None)] * (role in OPTIONAL_ROLES) + columns, self.roles.get(role)
            )
            self.form.setRowVisible(picker, role in self.roles)
        own = [(network.name, network)] if network else []
        self.network.offer([("Train one", None), *own, ("Open an .onnx or .py file…", "")], network)
        self.form.setRowVisible(self.symbols, bool(network and network.suffix.lower() == ".onnx"))
        most = self.options.max_states
        counts = [(str(count), count) for count in sorted({*_STATE_COUNTS, most or 2})]
        self.states.offer([("As needed", None), *counts], most)
        enable(self.extract, "" if table else "Waits for a table: open one, or try a sample.")
        self.offer_saving(has_work=report is not None)
        self.title.setText(report.headline if report else "What does a recurrent network do?")
        words = (report.source, report.automaton.method, *report.notices) if report else [_ABOUT]
        self.about.setText(" ".join(words))
        self._result.setVisible(report is not None)
        self._points.setVisible(report is not None)
        if report and report is not self._shown:
            self._show(report)
        self._shown = report
        self._loss.setVisible(bool(self.loss.losses))

    def _show(self, report: ExtractionReport) -> None:
        chart, symbols = report.agreement_chart(), report.automaton.symbols
        doubt = "The network is not clearly better than always giving one answer. "
        self.warning.say((doubt * report.is_doubtful + why_not_drawn(report.automaton)).strip())
        self.view.show_report(report)
        self.bars.show_chart(chart)
        self._figures.about.setText(chart.sentence)
        assert chart.listing
        self.differences.show_listing(chart.listing, "Shortest differences")
        self.differences.setVisible(bool(report.differences))
        self._shapes.setVisible(bool(report.shapes))
        if report.shapes:
            self.shapes.show_chart(report.shapes_chart())
            self._shapes.about.setText(self.shapes.chart.sentence)
        self.points.report = report
        self.points.update()
        self.loss.show_losses(report.losses, REPORTS)
        self.typed.setPlaceholderText(f"Such as {sequence_text((symbols * 3)[:3], symbols)}")
        self.typed.clear()
        self._walk(0)

    def _show_losses(self, losses: list[float]) -> None:
        if self.busy:
            self.loss.show_losses(losses, REPORTS)
            self._loss.show()

    def _walk(self, count: int) -> None:
        """Follow the typed sequence through its first `count` symbols."""
        if not self.report:
            return
        automaton = self.report.automaton
        events = typed_sequence(self.typed.text(), automaton.symbols)
        self._read_so_far = count = min(max(count, 0), len(events))
        try:
            path = automaton.path(events)[: count + 1]
        except TrepanError as error:
            path, words = [], str(error)
        else:
            answer = f'"{value_text(automaton.answers[path[-1]])}"'
            way = "… " * (len(path) > 12) + " → ".join(map(str, path[-12:]))
            words = f"After {count} of {len(events)} symbols the answer is {answer}. States: {way}."
            if not events:
                words = (
                    f"An empty sequence stays at the start, where the answer is {answer}. Type "
                    f"some of {excerpts(automaton.symbols, 8)}."
                )
        self.story.setText(words)
        set_role(self.story, "" if path else "error")
        self.view.path = path if events else []
        self.view.update()
        for each in (self.rewind, self.back):
            each.setEnabled(bool(path and count))
        self.onward.setEnabled(bool(path) and count < len(events))

    def _choose(self, role: str, name: str | None) -> None:
        self.roles[role] = name

    def _limit_states(self, count: int | None) -> None:
        self.options = replace(self.options, max_states=count)

    def _choose_layout(self, layout: str) -> None:
        assert self.table
        self.roles = dict(self.table.guessed_roles(layout=layout))
        self.redraw()

    def _choose_network(self, network: Path | str | None) -> None:
        if network is None:
            self.options = replace(self.options, network=None)
        elif not network:
            kind = ("Recurrent networks", (".onnx", ".py"))
            self.chooser.ask_to_open("Open a recurrent network", kind, self.open_network)
        self.redraw()
